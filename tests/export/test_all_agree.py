"""On random tables and models, Python, the command, SQL and ONNX give the same predictions."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from certboost import BoostClassifier
from certboost._cli import main
from tests.export.models import WORDS, with_threshold
from tests.export.runtimes import DATABASES, run_onnx

pytestmark = pytest.mark.filterwarnings("ignore::certboost.CertboostWarning")

N_ROWS = 240
# Each turns whole numbers below 40 into the cells of a column.
COLUMNS = {
    "count": lambda k, rng: pd.array(k - 20, "Int64"),
    "price": lambda k, rng: (k * 10.0 ** rng.integers(-3, 4) + 0.01).round(4),
    "huge": lambda k, rng: (k - 20) * 8e306,
    "tiny": lambda k, rng: k * 1e-300,
    "flag": lambda k, rng: pd.array(k % 2 == 0, "boolean"),
    "word": lambda k, rng: np.array(WORDS)[k % len(WORDS)],
    "answer": lambda k, rng: np.array(["yes", "no"])[k % 2],
    "code": lambda k, rng: pd.Categorical(k % 5 * 11),
    "long code": lambda k, rng: pd.Categorical(617700169958293503 + k % 4),
    "band": lambda k, rng: pd.cut(k, [-1, 2.5, 10, 20, np.inf]),
    "day": lambda k, rng: (np.datetime64("1700-01-01") + 9_000 * k).astype("M8[us]"),
    "moment": lambda k, rng: np.datetime64("2024-02-29T23:59:59", "us") + 50_001 * k,
}
CLASSES = [[0, 1], ["no", "yes"], [False, True], ["a", "b b", "c'"], [-1, 0, 7]]


def random_problem(rng):
    names = rng.choice(list(COLUMNS), 5, replace=False)
    codes = rng.integers(40, size=(len(names), N_ROWS))
    X = pd.DataFrame(
        {str(name): COLUMNS[name](k, rng) for name, k in zip(names, codes, strict=True)}
    )
    signal = (codes / 40 + codes % 2).sum(axis=0) + rng.normal(size=N_ROWS) / 2
    classes = np.array(CLASSES[rng.integers(len(CLASSES))])
    y = classes[signal.argsort().argsort() * len(classes) // N_ROWS]
    return X.mask(rng.random(X.shape) < 0.08), y


def random_model(rng, X, y):
    algorithm, depth = rng.choice(["discrete", "real", "gentle"]), rng.choice([1, 3])
    model = BoostClassifier(algorithm=str(algorithm), max_depth=int(depth), n_estimators=12)
    model.fit(X[::2], y[::2])
    if len(model.classes_) > 2:
        return model
    flagged, score = rng.integers(2), np.quantile(model.decision_function(X), 0.5, method="lower")
    return with_threshold(model, score if flagged else -score, model.classes_[flagged])


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("runtime", ["command", "onnx", *DATABASES])
def test_every_runtime_predicts_as_python_does(runtime, seed, tmp_path):
    rng = np.random.default_rng(seed)
    X, y = random_problem(rng)
    model, path, rows = random_model(rng, X, y), tmp_path / "model", tmp_path / "rows.csv"
    X.to_csv(rows, index=False)
    expected = model.predict(X)
    for name in {"band", "long code"} & set(X):  # pandas would cast long codes through floats.
        X[name] = X[name].cat.rename_categories(str).astype("string")
    if runtime == "command":
        model.save(path)
        printed = CliRunner().invoke(main, ["predict", str(path), str(rows), "--json"]).stdout
        results = [pd.DataFrame(json.loads(printed))]
    elif runtime == "onnx":
        model.export(path, "onnx")
        results = [run_onnx(path, X)]
    else:
        model.export(path, "sql")
        results = [DATABASES[runtime](path.read_text("utf-8"), table) for table in (X, rows)]
    assert len(set(expected)) > 1
    for found in results:
        # The command spells truth values out, and SQLite has none.
        assert [{"False": 0, "True": 1}.get(p, p) for p in found["prediction"]] == list(expected)
