"""A decision threshold is part of the model, wherever the model runs."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from certboost import BoostClassifier, InputError, load
from certboost._adapters import read_out
from certboost._cli import main
from certboost._model.profile import profile_rows
from certboost._storage.document import checksum
from tests.export.models import from_trees, with_threshold

X = pd.DataFrame({"x0": [0.0, 1.0, 2.0, 3.0]})
# The rows score -1.5, -0.5, 0.5 and 1.5.
PLAIN = from_trees([(0, cut, -0.5, 0.5) for cut in (0.5, 1.5, 2.5)], classes=("a", "b"))
CASES = [(-0.5, "b", "abbb"), (-0.49, "b", "aabb"), (-0.5, "a", "aaab"), (1.5, "a", "abbb")]


@pytest.mark.parametrize(("score", "label", "expected"), CASES)
def test_a_row_on_the_threshold_is_flagged_everywhere(score, label, expected, tmp_path):
    model, expected = with_threshold(PLAIN, score, label), list(expected)
    model.save(tmp_path / "model.json")
    for copy in model, load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
        assert copy.predict(X).tolist() == list(copy.staged_predict(X))[-1].tolist() == expected
    X.to_csv(tmp_path / "rows.csv", index=False)
    files = [str(tmp_path / name) for name in ("model.json", "rows.csv")]
    printed = CliRunner().invoke(main, ["predict", *files, "--json"]).stdout
    assert [row["prediction"] for row in json.loads(printed)] == expected
    for subject in model, model.model_:
        readout = read_out(subject, X, with_leads=True)
        assert [readout.classes[at] for at in readout.predicted] == expected
    profile = profile_rows(model.model_, X, X.to_numpy(), model.model_.scores(X))
    assert profile.predicted == (expected.count("a"), expected.count("b"))
    wrong = ["b" if label == "a" else "a" for label in expected]
    assert model.margins(X, wrong).max() <= 0 <= model.margins(X, expected).min()
    np.testing.assert_array_equal(model.predict_proba(X), PLAIN.predict_proba(X))


@pytest.mark.parametrize(("label", "column", "row"), [("b", 1, 1), ("a", 0, 2)])
def test_it_is_reported_as_the_least_probability_that_is_flagged(label, column, row):
    threshold = PLAIN.model_.with_threshold(-0.5, label).threshold
    assert threshold.probability == PLAIN.predict_proba(X)[row, column]
    assert threshold.probability == pytest.approx(1 / (1 + np.e))


def test_the_hash_tells_every_threshold_apart():
    models = [PLAIN.model_.with_threshold(score, label) for score, label, _ in CASES]
    assert len({model.digest for model in [PLAIN.model_, *models]}) == len(CASES) + 1


@pytest.mark.parametrize(
    ("edit", "message"), [({"score": 0.25}, "match its hash"), ({"positive": 2}, "not valid")]
)
def test_a_file_with_another_threshold_is_refused(edit, message, tmp_path):
    with_threshold(PLAIN, 0.5, "b").save(path := tmp_path / "model.json")
    document = json.loads(path.read_text())
    document["threshold"] |= edit
    path.write_text(json.dumps(document | {"checksum": checksum(document)}))
    with pytest.raises(InputError, match=message):
        load(path)


def test_impossible_thresholds_are_refused():
    three = BoostClassifier(n_estimators=1).fit([[0], [1], [2]], [0, 1, 2])
    for model, score, label in (PLAIN, np.nan, "a"), (PLAIN, 0.0, "c"), (three, 0.0, 1):
        with pytest.raises(InputError, match="A threshold"):
            with_threshold(model, score, label)
