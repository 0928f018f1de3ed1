"""No class of a file disappears unannounced, and none is merged with another."""

import json

import numpy as np
import pandas as pd
import pytest

import certboost
from certboost._cli.reading_conditions import reading_conditions
from certboost._cli.tables import read_labelled
from certboost._schema.notation import Notation
from certboost._tables.reading import Reading
from tests.samples import run

FIXED = "--algorithm discrete --depth 2 --rounds 5 --seed 0"


@pytest.fixture(autouse=True)
def _in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(line, status=0):
    result = run(*line.split())
    assert result.exit_code == status, result.output
    return result


def write(name, labels, **columns):
    """Each label 100 times, and an x that tells which."""
    x = np.arange(100 * len(labels)) % len(labels)
    cells = {key: np.array(values, object)[x] for key, values in columns.items()}
    pd.DataFrame((cells or {"x": x}) | {"y": np.array(labels)[x]}).to_csv(name, index=False)


def fit(labels, options=""):
    write("d.csv", labels)
    result = command(f"fit d.csv --target y -o m.json {FIXED} {options}")
    return certboost.load("m.json").classes_.tolist(), result.stderr


def model_that_misses_the_last(classes):
    x = np.arange(90) % 3
    model = certboost.BoostClassifier(n_estimators=5, max_depth=2, row_sketch=False)
    model.fit(
        pd.DataFrame({"x": np.where(x == 2, 9, x)}), pd.Series(np.array(classes)[x], name="y")
    )
    model.save("m.json")


@pytest.mark.parametrize(
    ("classes", "options"),
    [
        (["AS", "EU", "NA"], ""),
        (["high", "low", "null"], ""),
        (["a", "b", "other"], "--missing other"),
        ([1, 2, -1], "--missing -1"),
        (["1.2", "1.1", "1.10"], ""),
    ],
)
def test_every_class_that_the_model_knows_is_counted(classes, options):
    model_that_misses_the_last(classes)
    write("new.csv", classes)
    found = json.loads(
        command(f"certify m.json --data new.csv --require 0.05 --json {options}", 1).stdout
    )
    assert (found["n"], found["n_errors"]) == (300, 100)


@pytest.mark.parametrize("labels", [["AS", "EU", "NA"], ["1.2", "1.1", "1.10"], ["2", "1", "01"]])
def test_predictions_that_miss_a_class_do_not_pass(labels):
    write("p.csv", labels, guess=[*labels[:2], labels[1]])
    line = "certify --predictions p.csv --target y --require 0.05 --json"
    found = json.loads(command(line, 1).stdout)
    assert (found["n"], found["n_errors"]) == (300, 100)


@pytest.mark.parametrize("labels", [["AS", "EU", "NA"], ["1.1", "1.10", "1.2"], ["01", "1", "2"]])
def test_fit_keeps_these_classes_and_verify_finds_them_again(labels):
    assert fit(labels)[0] == labels
    command("verify m.json d.csv")


def test_a_final_zero_makes_no_new_class():
    assert fit(["1", "1.0", "2"])[0] == [1, 2]


@pytest.mark.parametrize(
    ("labels", "options"),
    [(["NO", "YES", "NA"], ""), (["AS", "EU", "NA"], "--missing NA"), ([1, 2, 0], "--missing 0")],
)
def test_a_mark_that_is_left_out_is_named_and_can_be_kept(labels, options):
    classes, said = fit(labels, options)
    assert classes == labels[:2]
    assert f"100 have '{labels[2]}'; if that is a class, name it with --class" in " ".join(
        said.split()
    )
    assert fit(labels, f"{options} --class {labels[2]}")[0] == sorted(labels)
    command("verify m.json d.csv")


def test_a_class_that_the_model_lacks_is_not_taken_for_another_or_for_none():
    for known, fresh in (["AS", "EU"], "NA"), (["1.1", "1.2"], "1.10"):
        fit(known)
        write("new.csv", [*known, fresh], x=[5, 6, 7])
        assert f"know the label '{fresh}'" in command("certify m.json --data new.csv", 2).stderr


def test_a_mark_that_is_predicted_or_is_the_only_other_label_needs_an_option():
    write("p.csv", ["red", "blue", "null"], guess=["red", "blue", "null"])
    line = "certify --predictions p.csv --target y --json"
    assert "--class 'null' or --missing 'null'" in command(line, 2).stderr
    assert json.loads(command(f"{line} --class null").stdout)["n"] == 300
    assert json.loads(command(f"{line} --missing null").stdout)["n"] == 200
    write("s.csv", ["alt", "null"], score=[-1, 1])
    assert (
        "could be a class" in command("certify --scores s.csv --target y --pos-label alt", 2).stderr
    )
    line = "certify --scores s.csv --target y --pos-label null --json"
    assert json.loads(command(line).stdout)["n"] == 200


def test_predictions_are_compared_as_the_labels_are_spelled():
    write("p.csv", ["1.10", "1.2"], guess=["1.1", "1.2"])
    line = "certify --predictions p.csv --target y"
    assert "read '1.1' as '1.10'" in command(line).stderr
    write("p.csv", ["1.1", "1.1", "2"], guess=["1.1", "1.10", "2"])
    assert "more than one way" in command(line, 2).stderr
    assert json.loads(command(f"{line} --class 1.1 --class 1.10 --json").stdout)["n_errors"] == 100


def test_a_declared_category_keeps_its_spellings_apart():
    write("d.csv", ["a", "b", "a", "a"], version=["1.1", "1.10", "2", "2.0"])
    command(f"fit d.csv --target y -o m.json --categorical version {FIXED}")
    model = certboost.load("m.json")
    assert len(model.model_.schema.features[0].levels) == 3
    for cell, label in ("1.10", "b"), ("1.1", "a"), (1.1, "a"):
        assert model.predict(pd.DataFrame({"version": [cell]})).tolist() == [label]


def test_truth_values_with_gaps_stay_truth_values():
    rows = pd.DataFrame({"x": np.arange(90) % 3, "y": pd.array([False, True, None] * 30)})
    rows.to_parquet("d.parquet")
    command(f"fit d.parquet --target y -o m.json {FIXED}")
    assert certboost.load("m.json").classes_.dtype == bool


@pytest.mark.parametrize(
    ("cells", "notation", "option"),
    [
        (["-999", "1"], Notation(("-999",)), "--missing -999"),
        (["0", "1"], Notation(("-999",)), None),
        (["1.500", "1"], Notation(decimal=","), "--decimal comma"),
        (["0,5", "1"], Notation(decimal=","), None),
    ],
)
def test_an_option_is_a_condition_if_it_changes_the_inputs(cells, notation, option):
    fit(["a", "b"])
    schema = certboost.load("m.json").model_.schema
    write("new.csv", ["a", "b"], x=cells)
    rows = read_labelled("new.csv", Reading(notation=notation), schema)
    conditions = reading_conditions(rows.X, [schema])
    assert [option in text for text in conditions] == [True] * bool(option)


def test_marks_for_a_missing_value_are_in_the_hash():
    hashes = set()
    for options in "", "--missing -999":
        fit(["a", "b"], options)
        hashes.add(certboost.load("m.json").certificate_.model_hash)
    assert len(hashes) == 2


@pytest.mark.parametrize(
    "names",
    [
        ["AS", "EU", "NA"],
        ["1.1", "1.10", "1.2"],
        ["007", "7", "8"],
        [1, 617700169958293503, 617700169958293504],
        ["1", "16177001699582935031", "16177001699582935032"],
    ],
)
def test_slices_and_groups_are_kept_apart_as_classes_are(names):
    write("p.csv", ["a", "b", "b"], guess=["a", "b", "a"], part=names)
    line = "certify --predictions p.csv --target y --use guess"
    claims = json.loads(command(f"{line} --by part --json").stdout)["claims"]
    assert [(c["slice"], c["count"]) for c in claims[1:]] == list(
        zip(names, [0, 0, 100], strict=True)
    )
    grouped = command(f"{line} --group part")
    assert "over 3 held-out groups" in grouped.stdout
    assert ("are separate groups" in grouped.stderr) == (names[0] in ("1.1", "007"))


@pytest.mark.parametrize(
    ("names", "options", "slices"),
    [
        (["Asia", "NA", ""], "", ["Asia", "NA", "missing"]),
        (["Asia", "NA", ""], "--missing NA", ["Asia", "missing"]),
        (["Asia", "NA", "?"], "", ["Asia", "missing"]),
        (["1", "NA", ""], "", [1, "missing"]),
        (["1", "1.0", "2.5"], "", [1, 2.5]),
    ],
)
def test_na_is_a_slice_only_where_it_may_be_a_name(names, options, slices):
    write("p.csv", ["a", "b", "b"], guess=["a", "b", "a"], part=names)
    line = f"certify --predictions p.csv --target y --use guess --by part --json {options}"
    assert [claim["slice"] for claim in json.loads(command(line).stdout)["claims"][1:]] == slices
