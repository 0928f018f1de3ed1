import json
import os
import stat
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from certboost import BoostClassifier, CertifiedClassifier, InputError, Refused, load
from certboost._base.atomic import write_atomically
from certboost._storage import model_file
from certboost._storage.document import checksum
from tests.samples import certified, loans

X, Y = loans()


@pytest.fixture(scope="module")
def fitted():
    return certified(BoostClassifier(n_estimators=8, max_depth=2), per_class=True).fit(X, Y)


@pytest.fixture
def path(fitted, tmp_path):
    fitted.save(tmp_path / "model.json")
    return tmp_path / "model.json"


def edit(path, place, value, *, sign=False):
    document = json.loads(path.read_bytes())
    part = document
    for key in place[:-1]:
        part = part[key]
    part[place[-1]] = value(part[place[-1]]) if callable(value) else value
    if sign:
        document["checksum"] = checksum(document)
    path.write_text(json.dumps(document))


@pytest.mark.parametrize(
    "labels", [("no", "yes"), (False, True), (-1, 1), (0.5, 2.0), ("a", "b", "ü"), (3, 10, 200)]
)
@pytest.mark.parametrize("algorithm", ["discrete", "logit"])
def test_a_loaded_model_predicts_bit_for_bit(labels, algorithm, tmp_path):
    X, y = loans(labels=labels)
    learner = BoostClassifier(algorithm=algorithm, n_estimators=10, max_depth=3)
    model = certified(learner, max_answer_error=0.3).fit(X, y)
    model.save(tmp_path / "m.json")
    loaded, new = load(tmp_path / "m.json"), loans(seed=1)[0]
    assert loaded.predict_proba(new).tobytes() == model.predict_proba(new).tobytes()
    np.testing.assert_array_equal(loaded.predict(new), model.predict(new), strict=True)
    np.testing.assert_array_equal(loaded.answers(new), model.answers(new))
    assert loaded.certificate_ == model.certificate_
    loaded.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == (tmp_path / "m.json").read_bytes()


@pytest.mark.filterwarnings("ignore:No learner is better")
@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        ([[1], [2], [3], [4]], [0, 0, 1, 1]),
        ([[1e308], [1.2e308], [1.6e308], [1.7e308]], [0, 0, 1, 1]),
        ([[1 + 2**-52], [1 + 2**-51]], [0, 1]),
        ([[-5e-324], [0.0], [np.nan], [np.nan]], [0, 0, 1, 1]),
        ([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]),
    ],
)
def test_perfect_extreme_and_empty_models_are_plain_json(rows, labels, tmp_path):
    model = BoostClassifier().fit(rows, labels)
    model.save(tmp_path / "m.json")
    json.loads((tmp_path / "m.json").read_bytes(), parse_constant=pytest.fail)
    loaded = load(tmp_path / "m.json")
    assert type(loaded) is BoostClassifier
    assert loaded.decision_function(rows).tobytes() == model.decision_function(rows).tobytes()


def test_load_restores_the_parameters_that_repeat_the_fit(fitted, path):
    loaded = load(path)
    assert type(loaded) is CertifiedClassifier
    assert loaded.fit(X, Y).certificate_ == fitted.certificate_


def test_layout_key_order_and_line_endings_are_free(fitted, path):
    text = json.dumps(json.loads(path.read_bytes()), indent=8, sort_keys=True)
    path.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load(path).certificate_ == fitted.certificate_


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (("certificate", "error_bound"), 0.01),
        (("certificate", "claims", 1, "bound"), 0.01),
        (("certificate", "assumptions"), []),
        (("certificate",), None),
        (("origin", "seed"), 1),
        (("ensemble", "threshold", 0), lambda t: float(np.nextafter(t, np.inf))),
        (("schema", "classes"), ["yes", "no"]),
        (("sketch",), None),
        (("checksum",), None),
    ],
)
def test_any_edit_is_noticed(path, place, value):
    edit(path, place, value)
    with pytest.raises(InputError, match=r"model\.json' was edited or damaged.*Restore it"):
        load(path)


@pytest.mark.parametrize(
    ("place", "value", "fault"),
    [
        (("ensemble", "feature", 0), 3, "unknown feature"),
        (("ensemble", "feature", 0), 2**40, "out of bounds"),
        (("ensemble", "feature", 0), 0.5, "Expected `int`"),
        (("ensemble", "left", 0), 0, "outside its tree"),
        (("ensemble", "left", 0), 2**31 - 1, "outside its tree"),
        (("ensemble", "left", 0), 2, "not trees"),
        (("ensemble", "left", -1), 5, "leaf"),
        (("ensemble", "output", -1), 1, "leaf"),
        (("ensemble", "value"), lambda values: values[:-1], "lengths"),
        (("ensemble", "value", -1), None, "Expected `float`"),
        (("ensemble", "value", -1), 1e308, "overflow"),
        (("ensemble", "value", -1), 0.25, "does not match its hash"),
        (("ensemble", "cover", 0), -1, "shares of rows"),
        (("ensemble", "tree_start"), [], "lengths"),
        (("ensemble", "tree_start", 1), 10**6, "lengths"),
        (("ensemble", "level_start", 1), -1, "lengths"),
        (("ensemble", "levels", 0), 4, "levels are unknown"),
        (("ensemble", "n_outputs"), 2, "do not match the classes"),
        (("ensemble", "trees_per_round"), 0, "do not match the classes"),
        (("ensemble",), {}, "missing"),
        (("schema", "classes"), ["no"], "classes"),
        (("schema", "label_dtype"), "int8", "classes"),
        (("schema", "features", 2, "kind"), "number", "features"),
        (("certificate", "model_hash"), "0" * 64, "issued for another model"),
        (("certificate", "n_errors"), 10**6, "not possible"),
        (("certificate", "claims"), [], "not possible"),
        (("origin", "holdout"), 1.5, "split"),
        (("profile", "missing"), {"7": 1}, "profile"),
        (("sketch", "counts"), "", "sketch"),
    ],
)
def test_a_fresh_checksum_gets_nothing_unsafe_past_the_checks(path, place, value, fault):
    edit(path, place, value, sign=True)
    with pytest.raises(InputError, match=fault):
        load(path)


def test_no_flipped_bit_or_cut_changes_the_model_silently(fitted, path):
    data, rng = path.read_bytes(), np.random.default_rng(0)
    refused = 0
    for at in rng.integers(len(data), size=300):
        flipped = data[:at] + bytes([data[at] ^ (1 << rng.integers(8))]) + data[at + 1 :]
        for damaged in flipped, data[: min(at, len(data) - 2)]:
            try:
                saved = model_file.decode_model(damaged, "it")
            except InputError:
                refused += 1
            else:  # The 17th digit of a number can change and leave its value as it was.
                assert model_file.encode_model(saved) == data
    assert refused > 580


def test_a_newer_file_asks_for_an_upgrade_whatever_it_holds(path):
    path.write_text('{"format": "certboost-model", "version": 3, "ensemble": "anything"}')
    with pytest.raises(InputError, match=r"version 3.*upgrade certboost"):
        load(path)


@pytest.mark.parametrize("data", [b"", b"a,b\n1,2\n", b"[]", b"\x80\x04\x95", b"[" * 100_000])
def test_other_files_are_named_as_such(data, tmp_path):
    (tmp_path / "m").write_bytes(data)
    with pytest.raises(InputError, match="not a certboost model file"):
        load(tmp_path / "m")


def test_a_missing_or_oversized_file(path, monkeypatch):
    with pytest.raises(InputError, match="Cannot read the model"):
        load(path.with_name("absent.json"))
    monkeypatch.setattr("certboost._storage.document.MAX_MODEL_BYTES", 1000)
    with pytest.raises(InputError, match="the limit is 1,000"):
        load(path)


def test_a_certificate_cannot_be_saved_with_another_model(fitted):
    shorter = replace(fitted.model_, ensemble=fitted.model_.ensemble.first(3))
    with pytest.raises(Refused, match="another model"):
        model_file.SavedModel(shorter, fitted.certificate_)


def test_reading_needs_no_scikit_learn(path):
    code = (
        "import sys; from certboost._storage.model_file import read_model;"
        "read_model(sys.argv[1]); sys.exit('sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code, path], check=False).returncode == 0


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "m").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        write_atomically(tmp_path / "m", b"new")
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"m": b"old"}


@pytest.mark.parametrize("name", ["absent/m.json", "."])
def test_a_place_that_cannot_be_written(name, tmp_path):
    with pytest.raises(InputError, match="Cannot write"):
        write_atomically(tmp_path / name, b"new")


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_a_write_keeps_the_link_and_the_permissions(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    write_atomically(tmp_path / "link", b"new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_bytes() == b"new"
    assert stat.S_IMODE((tmp_path / "real").stat().st_mode) == 0o600
