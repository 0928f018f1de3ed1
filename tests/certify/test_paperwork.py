"""Any certificate is saved, loaded and counted again, from Python and by the commands."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, roc_curve

import certboost
from certboost import (
    BoostClassifier,
    Holdout,
    InputError,
    Refused,
    certify,
    certify_predictions,
    certify_scores,
    load,
)
from certboost._storage.document import checksum
from tests.samples import certified, run

RNG = np.random.default_rng(0)
ALL = pd.DataFrame({"x": RNG.normal(size=800), "z": RNG.normal(size=800)})
ALL["y"] = np.where(ALL.x + RNG.normal(size=800) / 2 > 0.5, "bad", "good")
ALL["site"], ALL["client"] = RNG.choice(["north", "south", "east"], 800), np.arange(800) // 2
ALL["w"], ALL["day"] = RNG.uniform(1, 3, 800), np.arange(800) // 4
ALL["score"], ALL["older"] = 1 / (1 + np.exp(2 - 4 * ALL.x)), 1 / (1 + np.exp(-ALL.x))
ALL["said"] = np.where(ALL.score > 0.5, "bad", "good")
ALL["right"] = ALL.said == ALL.y
OLD, T = ALL[:300], ALL[300:].reset_index(drop=True)
X = T[["x", "z"]]
MODEL, OTHER = (LogisticRegression(C=C).fit(OLD[["x", "z"]], OLD.y) for C in (1, 0.01))
ASKED = {"pos_label": "bad", "require": {"recall": 0.5}, "metrics": ["auc"]}
SCORED = (
    "--scores",
    "t.csv",
    "--target",
    "y",
    "--use",
    "score",
    "--cutoff",
    0.5,
    "--pos-label",
    "bad",
)
STUMPS = "--algorithm", "discrete", "--depth", 1, "--rounds", 8


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    T.to_csv("t.csv", index=False)
    return tmp_path


def saved(certificate):
    certificate.save("c.json")
    return load("c.json")


def save_models():
    for name, n in ("m.json", 8), ("old.json", 1):
        BoostClassifier(n_estimators=n).fit(OLD[["x", "z"]], OLD.y).save(name)


def verified(*arguments):
    result = run("verify", *arguments)
    assert result.stdout.startswith("NOT VERIFIED" if result.exit_code else "VERIFIED"), (
        result.output
    )
    return result.exit_code == 0


CALLS = {
    "model": (certify, (MODEL, X, T.y), {"by": T.site, "against": OTHER}, ASKED),
    "models": (certify, ([OTHER, MODEL], X, T.y), {"groups": T.client}, {"n_candidates": 9}),
    "weights": (certify, (MODEL, X, T.y), {"weights": T.w}, {"max_weight": 2}),
    "prevalence": (certify, (MODEL, X, T.y), {}, {"prevalence": (0.01, 0.1), "pos_label": "bad"}),
    "abstaining": (certify, (MODEL, X, T.y), {}, {"max_answer_error": 0.1, "per_class": True}),
    "scores": (certify_scores, (T.score, T.y), {"against": T.older}, ASKED | {"cutoff": 0.4}),
    "classes": (certify_scores, (MODEL.predict_proba(X), T.y), {}, {"classes": MODEL.classes_}),
    "anytime": (certify_predictions, (T.said, T.y), {}, {"anytime": True, "require": 0.16}),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_certificate_comes_back_the_same_and_verifies_only_its_own_rows(name):
    function, data, per_row, options = CALLS[name]
    made = function(*data, **per_row, **options)
    loaded = saved(made)
    assert (loaded, loaded.basis, repr(loaded)) == (made, made.basis, repr(made))
    loaded.verify(*data, **per_row)
    labels = T.y.copy()
    labels[7] = "bad" if labels[7] == "good" else "good"
    with pytest.raises(Refused, match="labels are not the certified ones"):
        loaded.verify(*data[:-1], labels, **per_row)
    for option in per_row:
        with pytest.raises(Refused, match=f"made with {option} .* pass that too"):
            loaded.verify(*data, **per_row | {option: None})


def test_what_changes_no_figure_is_still_found():
    certificate = saved(certify(MODEL, X, T.y, against=OTHER))
    nearly = LogisticRegression(C=0.999).fit(OLD[["x", "z"]], OLD.y)
    assert (nearly.predict(X) == MODEL.predict(X)).all()
    for model, rows, against, cause in [
        (nearly, X, OTHER, "another model"),
        (OTHER, X, OTHER, "another model"),
        (MODEL, X.assign(z=X.z + 1e-9), OTHER, "features are not the certified"),
        (MODEL, X, MODEL, "The reference"),
    ]:
        with pytest.raises(Refused, match=cause):
            certificate.verify(model, rows, T.y, against=against)
    with pytest.raises(InputError, match=r"verify\(model, X, y\), and 2 arguments"):
        certificate.verify(X, T.y)


@pytest.mark.parametrize("learner", [BoostClassifier(n_estimators=8), LogisticRegression()])
@pytest.mark.parametrize(
    "options", [{"min_recall": 0.6}, {"costs": {"bad": 4}}, {"method": "folds"}]
)
def test_the_certificate_of_a_fit_verifies_with_its_classifier(learner, options):
    model = certified(learner, pos_label="bad", **options).fit(X, T.y, by=T.site)
    certificate = saved(model.certificate_)
    certificate.verify(model, X, T.y, by=T.site)
    moved = X.copy()
    moved.loc[np.setdiff1d(T.index, model.holdout_indices_)[0], "z"] += 1
    with pytest.raises(Refused, match=r"value or label differs|features are not"):
        certificate.verify(model, moved, T.y, by=T.site)
    other = certified(learner, pos_label="bad", random_state=1, **options).fit(X, T.y)
    with pytest.raises(Refused, match="another model"):
        certificate.verify(other, X, T.y, by=T.site)


def test_the_file_keeps_counts_that_agree_with_scikit_learn_and_no_rows():
    certify(MODEL, X, T.y).save("c.json")
    with open("c.json") as file:
        kept = json.load(file)["basis"]["description"]
    counts = np.array(kept["confusion"]["counts"])[:2, :2]
    np.testing.assert_array_equal(counts, confusion_matrix(T.y, MODEL.predict(X)))
    ranking, is_bad = kept["ranking"], T.y == "bad"
    alarms, recalls, _ = roc_curve(is_bad, MODEL.predict_proba(X)[:, 0], drop_intermediate=False)
    possible = set(
        zip(np.rint(recalls * is_bad.sum()), np.rint(alarms * (~is_bad).sum()), strict=True)
    )
    points = set(zip(ranking["positives"], ranking["negatives"], strict=True))
    assert (ranking["label"], 30 < len(points) < 70) == ("bad", True)
    assert tuple(counts[:, 0]) in points <= possible


def test_free_text_answers_are_not_quoted(folder):
    answers = [f"secret {i}" for i in range(300)] + ["yes"] * 20
    certify_predictions(answers[1:2] + answers[1:], answers).save("c.json")
    assert "secret" not in (folder / "c.json").read_text()
    assert load("c.json").basis.description.confusion.counts == ((20, 0), (0, 300))


@pytest.mark.parametrize("fresh_checksum", [False, True])
@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("certificate error_bound", 0.05),
        ("certificate n_errors", 1),
        ("certificate delta", 0.01),
        ("certificate passed", True),
        ("certificate claims 1 bound", 0.9),
        ("certificate claims 1 count", 1),
        ("certificate claims 4 bound", 0.01),
        ("certificate claims 4 slice", "west"),
        ("certificate requirements 0 met", True),
        ("certificate requirements 0 value", 0.1),
        ("certificate requirements", []),
        ("basis terms require", []),
        ("basis terms n_models", 3),
        ("basis provenance cutoff", 0.3),
        ("basis provenance hashes", {}),
        ("basis description confusion counts 0 0", 1),
        ("basis description ranking", None),
    ],
)
def test_a_tampered_file_does_not_verify(place, value, fresh_checksum, folder):
    made = run("certify", *SCORED, "--require", "recall=0.99", "--by", "site", "-o", "c.json")
    assert (made.exit_code, verified("c.json", "t.csv")) == (1, True)
    inner = document = json.loads((folder / "c.json").read_bytes())
    *steps, last = (int(step) if step.isdigit() else step for step in place.split())
    for step in steps:
        inner = inner[step]
    inner[last] = value
    if fresh_checksum:
        document["checksum"] = checksum(document)
    (folder / "c.json").write_text(json.dumps(document))
    assert not verified("c.json", "t.csv")
    assert run("report", "c.json", "t.csv", "-o", "r.html").exit_code
    assert not (folder / "r.html").exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: data[:400], "damaged or cut short"),
        (lambda data: data.replace(b'"version": 1', b'"version": 9'), "from a newer certboost"),
        (lambda data: data.replace(b'"n": 500', b'"n": 900', 1), "checksum does not match"),
    ],
)
def test_a_bad_file_is_told_by_its_cause(change, cause, folder):
    certify_predictions(T.said, T.y).save("c.json")
    assert "It holds a certificate alone" in run("predict", "c.json", "t.csv").stderr
    (folder / "c.json").write_bytes(change((folder / "c.json").read_bytes()))
    with pytest.raises(InputError, match=cause):
        load("c.json")


@pytest.mark.parametrize(
    "flags",
    [
        "--scores t.csv --target y --use score --cutoff 0.5 --pos-label bad --against older",
        "--scores t.csv --target y --use older,score --cutoff 0.5 --pos-label bad --group client",
        "--scores t.csv --target y --use score,older --classes bad,good --by site",
        "--predictions t.csv --target y --use said --weight w --max-weight 2 --by site",
        "--data t.csv --correct right --by site",
        "m.json --data t.csv --against old.json --by site --cost bad=3",
        "old.json m.json --data t.csv --group client",
    ],
)
def test_the_command_verifies_with_no_flags(flags, folder):
    save_models()
    text = T.to_csv(index=False, sep="|", decimal=",")
    (folder / "t.csv").write_text(text + "Exported on Monday\nby the risk team\n")
    assert run("certify", *flags.split(), "--skip-footer", 2, "-o", "c.json").exit_code == 0
    assert verified("c.json", "t.csv")
    T.to_parquet("again.parquet")
    assert verified("c.json", "again.parquet")
    T[:-1].to_parquet("fewer.parquet")
    assert not verified("c.json", "fewer.parquet")


def test_a_column_for_each_class_is_found_by_its_name_and_never_mixed_up():
    nested = [{"bad": score, "good": 1 - score} for score in T.score]
    T[["y", "site"]].assign(p=nested).to_json("t.jsonl", orient="records", lines=True)
    line = "certify --scores t.jsonl --target y --classes good,bad -o c.json"
    assert run(*line.split()).exit_code == 0
    assert (load("c.json").n_errors, verified("c.json", "t.jsonl")) == ((~T.right).sum(), True)
    assert "in another order" in run(*line.split(), "--use", "p.bad,p.good").stderr


def test_python_and_the_command_verify_each_others():
    run("certify", *SCORED, "--by", "site", "-o", "c.json")
    read = pd.read_csv("t.csv")
    load("c.json").verify(read.score, read.y, by=read.site)
    run("certify", "--data", "t.csv", "--correct", "right", "-o", "c.json")
    load("c.json").verify(T.right)
    certify_predictions(T.said, T.y, by=T.site).save("c.json")
    assert verified("c.json", "t.csv")
    save_models()
    certify(load("m.json"), X, T.y).save("c.json")
    assert verified("c.json", "t.csv", "--model", "m.json")
    for certificate in certify(MODEL, X, T.y), certify_predictions(list(T.said), list(T.y)):
        certificate.save("c.json")
        result = run("verify", "c.json", "t.csv")
        assert (result.exit_code, "call its verify method" in result.stderr) == (2, True)


def test_the_model_is_found_from_the_certificates_folder(folder):
    save_models()
    (folder / "papers").mkdir()
    run("certify", folder / "m.json", "--data", "t.csv", "-o", "papers/c.json")
    assert verified("papers/c.json", "t.csv")
    load("papers/c.json").verify(load("m.json"), X, T.y)
    shutil.move("m.json", "moved.json")
    assert "with --model" in run("verify", "papers/c.json", "t.csv").stderr
    assert verified("papers/c.json", "t.csv", "--model", "moved.json")
    assert "another model" in run("verify", "papers/c.json", "t.csv", "--model", "old.json").stdout


@pytest.mark.parametrize(
    "flags",
    [
        "--min-recall 0.6 --by site --weight w --max-weight 2",
        "--cost bad=4 --prevalence 0.05 --metrics precision",
        "--time day --by site --min-recall 0.5",
    ],
)
def test_a_model_file_verifies_with_no_flags(flags, folder):
    table = T.drop(columns=["score", "older", "said", "right", "client"])
    (folder / "t.csv").write_text(table.to_csv(index=False) + "0,0,good,north,1,1\n")
    line = "fit t.csv --target y -o m.json --pos-label bad --skip-footer 1 " + flags
    assert run(*line.split(), *STUMPS).exit_code == 0
    assert verified("m.json", "t.csv")
    load("m.json").certificate_.save("c.json")
    table.to_csv("clean.csv", index=False)
    assert verified("m.json", "clean.csv")
    assert verified("c.json", "clean.csv", "--model", "m.json")


def test_a_ledgers_certificate_tells_nothing_of_its_rows_and_is_not_recounted(folder):
    certificate = saved(Holdout(X, T.y).certify(MODEL))
    assert (certificate.basis.description, certificate.basis.provenance) == (None, None)
    with pytest.raises(Refused, match="A ledger gave this"):
        certificate.verify(MODEL, X, T.y)
    assert run("verify", "c.json", "t.csv").exit_code == 1
    for flag in "-o", "--report":
        result = run("certify", *SCORED, "--ledger", "l.json", "--require", 0.3, flag, "out")
        assert (result.exit_code, "would show the count" in result.stderr) == (1, True)
    assert not any((folder / name).exists() for name in ("l.json", "out"))


@pytest.mark.parametrize("flags", ["-o t.csv", "-o c --report c", "--ledger l.json -o l.json"])
def test_no_input_is_overwritten(flags):
    result = run("certify", *SCORED, *flags.split())
    assert (result.exit_code, "would overwrite" in result.stderr) == (2, True)


def test_a_model_whose_scores_fail_is_certified_without_curves():
    class Rule:
        classes_ = np.array(["bad", "good"])

        def predict(self, X):
            return MODEL.predict(X)

        def predict_proba(self, X):
            raise NotImplementedError

    certificate = saved(certboost.certify(Rule(), X, T.y))
    assert certificate.basis.description.ranking is None
    certificate.verify(Rule(), X, T.y)
