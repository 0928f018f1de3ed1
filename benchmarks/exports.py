"""Count the rows of real tables on which an exported model differs from the certified one.

python -m benchmarks.exports --data FOLDER
"""

import argparse
import tempfile
import warnings
from pathlib import Path

import pandas as pd

from benchmarks.datasets import TARGETS
from certboost import BoostClassifier, CertboostWarning, CertifiedClassifier
from tests.export.postgresql import find_programs
from tests.export.runtimes import DATABASES, run_onnx

LEARNERS = {
    "200 stumps": {"algorithm": "discrete", "n_estimators": 200},
    "20 rounds of depth 4": {"algorithm": "real", "n_estimators": 20, "max_depth": 4},
}


def differences(model, X, file, folder):
    """For each runtime, the rows whose prediction, answer or any bit of a score differs."""
    model.export(folder / "model.onnx", to="onnx")
    model.export(folder / "model.sql", to="sql")
    query = (folder / "model.sql").read_text("utf-8")
    results = {"onnxruntime": run_onnx(folder / "model.onnx", X)}
    for database, run in DATABASES.items():
        if database == "postgresql" and not find_programs():
            continue
        for source, rows in ("typed", X), ("CSV", file):
            found = run(query, rows)
            results[f"{database} {source}"] = {**found, "scores": found.filter(regex="^score")}
    scores, labels = model.decision_function(X).reshape(len(X), -1), model.predict(X)
    return {
        runtime: sum(
            (found["scores"] != scores).any(axis=1)
            | (found["prediction"] != labels)
            | (found["answered"] != model.answers(X))
        )
        for runtime, found in results.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    data, lines = parser.parse_args().data, []
    warnings.simplefilter("ignore", CertboostWarning)
    for name, target in TARGETS.items():
        X = pd.read_csv(file := data / f"{name}.csv", na_values="?")
        y = X.pop(target)
        for learner, settings in LEARNERS.items():
            model = CertifiedClassifier(
                BoostClassifier(**settings), max_answer_error=0.1, random_state=0
            ).fit(X, y)
            with tempfile.TemporaryDirectory() as folder:
                counts = differences(model, X, file, Path(folder))
            lines.append({"data": name, "model": learner, "rows": len(X)} | counts)
    print(pd.DataFrame(lines).to_string(index=False))


if __name__ == "__main__":
    main()
