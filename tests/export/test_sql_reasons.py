"""Reason codes and the scaled score in SQL."""

import numpy as np
import pandas as pd
import pytest

from certboost import InputError
from certboost._model.explain import reasons
from tests.export.models import fitted, from_trees, hard_rows, with_threshold
from tests.export.runtimes import DATABASES

databases = pytest.mark.parametrize("run", DATABASES.values(), ids=DATABASES)


def result_of(run, model, rows, folder, **options):
    model.export(folder / "model.sql", "sql", **options)
    return run((folder / "model.sql").read_text("utf-8"), rows)


@databases
@pytest.mark.parametrize("algorithm", ["discrete", "real"])
def test_the_codes_are_the_features_that_predict_names(algorithm, run, tmp_path):
    model = with_threshold(fitted(algorithm, 1, 2), -0.4, "it's")
    X = hard_rows(model)
    found = result_of(run, model, X, tmp_path, reasons=4, pdo=20)
    for column, sentences in reasons(model.model_, X, 4).items():
        names = [(text or "").split(" = ")[0].split(" is missing")[0] for text in sentences]
        assert found[column].fillna("").tolist() == names
    assert 0 < found["reason_4"].count() < found["reason_1"].count()
    assert found["prediction"].tolist() == model.predict(X).tolist()
    other, event = model.predict_proba(X).T
    np.testing.assert_allclose(found["scaled_score"], 600 + 20 * np.log2(other / event / 50))


@databases
def test_ties_unreadable_rows_and_models_without_features(run, tmp_path):
    rows = pd.DataFrame({"a": ["1", "1", "?!"], "b": [1, -1, 1]})
    model = from_trees([(0, 0.0, -1, 1), (1, 0.0, -1, 1)], ["a", "b"])
    found = result_of(run, model, rows, tmp_path, reasons=5).filter(like="reason").fillna("")
    assert found.to_numpy().tolist() == [["a", "b"], ["b", ""], ["", ""]]
    assert result_of(run, from_trees([1.0]), rows, tmp_path, reasons=1)["reason_1"].isna().all()


@pytest.mark.parametrize(
    ("kind", "to", "options", "message"),
    [
        (("real", 4, 2), "sql", {"reasons": 2}, "stumps on two classes"),
        (("real", 1, 4), "sql", {"reasons": 2}, "stumps on two classes"),
        (("real", 1, 2), "onnx", {"reasons": 2}, "Only SQL has reasons"),
        (("real", 1, 2), "onnx", {"pdo": 20}, "pdo is for a scorecard"),
        (("real", 1, 2), "sql", {"decimals": 0}, "decimals is for a scorecard"),
    ],
)
def test_what_a_form_cannot_hold_is_refused(kind, to, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        fitted(*kind).export(tmp_path / "model", to, **options)
