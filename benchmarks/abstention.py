"""The share of rows answered at a certified error, beside MAPIE's risk control.

    python benchmarks/abstention.py --data FOLDER

Both get the same LightGBM scores, rows, target and δ = 0.05. Each split trains on 40% of the rows,
certifies on 30% and measures on the other 30%. MAPIE runs with its default correction on 100
cut-offs of the probability, once at δ, and once at the δ/3 that certboost has left for this claim
after bounding the overall error and the share answered.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
from datasets import load
from lightgbm import LGBMClassifier
from mapie.risk_control import BinaryClassificationController, BinaryRisk, abstention_rate

from certboost import certify_scores

TARGET_ERRORS = {
    "adult": (0.02, 0.05),
    "magic": (0.05, 0.1),
    "phishing": (0.01, 0.02),
    "spambase": (0.02, 0.04),
}
DELTA, N_SPLITS = 0.05, 10
ANSWER_ERROR = BinaryRisk(
    risk_occurrence=lambda y, answers: y != answers,
    risk_condition=lambda y, answers: ~np.isnan(answers),
    higher_is_better=False,
)


def splits(X, y):
    """Log-odds and labels, for the rows to certify on and for the rows to measure on."""
    X.columns = [f"x{j}" for j in range(X.shape[1])]  # LightGBM rejects some of the names.
    rng = np.random.default_rng(0)
    for _ in range(N_SPLITS):
        train, held_out, test = np.split(rng.permutation(len(y)), len(y) * np.array([4, 7]) // 10)
        model = LGBMClassifier(n_jobs=1, verbose=-1).fit(X.iloc[train], y[train])
        scores = model.predict(X, raw_score=True)
        yield scores[held_out], y[held_out], scores[test], y[test]


def certboost_answers(scores, y, new_scores, target):
    certificate = certify_scores(scores, y, delta=DELTA, max_answer_error=target)
    return certificate.answers(np.abs(new_scores))


def mapie_answers(scores, y, new_scores, target, delta):
    def predict(scores, cutoff):
        return np.where(np.abs(np.tanh(scores / 2)) >= cutoff, scores > 0, np.nan)

    controller = BinaryClassificationController(
        predict,
        ANSWER_ERROR,
        target,
        confidence_level=1 - delta,
        best_predict_param_choice=abstention_rate,
        list_predict_params=np.linspace(0, 0.99, 100)[:, None],
    ).calibrate(scores, y)
    if controller.best_predict_param is None:
        return np.zeros(len(new_scores), bool)
    return ~np.isnan(predict(new_scores, *controller.best_predict_param))


def describe(answered, wrong):
    return f"{answered.mean():.1%}" + (f" ({wrong[answered].mean():.1%})" if answered.any() else "")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    folder = parser.parse_args().data
    warnings.simplefilter("ignore")  # Both warn when they answer nothing, which the table shows.
    methods = {
        "certboost": certboost_answers,
        "MAPIE at δ": lambda *job: mapie_answers(*job, DELTA),
        "MAPIE at δ/3": lambda *job: mapie_answers(*job, DELTA / 3),
    }
    print("Share of test rows answered (and the error on them)\n")
    print(f"| Data | Rows certified on | Target | {' | '.join(methods)} |\n{'|---' * 6}|")
    for name, targets in TARGET_ERRORS.items():
        runs = list(splits(*load(folder, name)))
        wrong = np.array([(scores > 0) != y for _, _, scores, y in runs])
        for target in targets:
            cells = [
                describe(np.array([method(*run[:3], target) for run in runs]), wrong)
                for method in methods.values()
            ]
            print(f"| {name} | {len(runs[0][1]):,} | {target:.0%} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
