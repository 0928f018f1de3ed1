import csv
import math
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_classification

from certboost import BoostClassifier, CertifiedClassifier, InputError
from certboost._model.explain import reasons
from certboost._schema import Feature
from tests.export.models import KINDS, fitted, from_trees, hard_rows, mixed_table

STUMPS = [kind for kind in KINDS if kind[1] == 1]


def expected_scores(ensemble, row, known):
    """The mean score when only the `known` features of an encoded row are given."""

    def below(node):
        j, left = ensemble.feature[node], ensemble.left[node]
        if j < 0:
            return np.eye(ensemble.n_outputs)[ensemble.output[node]] * ensemble.points[node]
        if j not in known:
            return (
                sum(ensemble.cover[c] * below(c) for c in (left, left + 1)) / ensemble.cover[node]
            )
        if len(levels := ensemble.levels_of(node)):
            return below(left + (row[j] not in levels))
        gap = np.isnan(row[j]) and ensemble.missing_left[node]
        return below(left + (not (gap or row[j] <= ensemble.threshold[node])))

    return sum(map(below, ensemble.tree_start[:-1]))


def shapley_by_definition(ensemble, row):
    n = len(row)
    subsets = [frozenset(s) for size in range(n + 1) for s in combinations(range(n), size)]
    worth = {known: expected_scores(ensemble, row, known) for known in subsets}
    values = [
        sum(
            (worth[s | {j}] - worth[s]) / n / math.comb(n - 1, len(s))
            for s in subsets
            if j not in s
        )
        for j in range(n)
    ]
    return np.squeeze([*values, worth[frozenset()]])


@pytest.mark.parametrize("kind", [*KINDS, ("real", 7, 2)])
def test_contributions_are_shapley_values_and_sum_to_the_score(kind):
    model = fitted(*kind)
    X = hard_rows(model)
    parts = model.contributions(X)
    np.testing.assert_allclose(parts.sum(axis=1), model.decision_function(X), atol=1e-11)
    for at in 0, 13, len(X) - 1:
        row = model.model_.schema.encode(X.iloc[[at]])[0]
        twin = shapley_by_definition(model.model_.ensemble, row)
        np.testing.assert_allclose(parts[at], twin, atol=1e-11)


@pytest.mark.parametrize("kind", KINDS)
def test_the_base_is_the_mean_training_score(kind):
    model, (X, _) = fitted(*kind), mixed_table(600, kind[2], seed=0)
    mean = model.decision_function(X).mean(axis=0)
    np.testing.assert_allclose(model.contributions(X[:1])[0, -1], mean, atol=1e-11)


def test_sparse_rows_get_the_same_contributions():
    X, y = make_classification(300, 30, random_state=0)
    X[np.abs(X) < 1] = 0
    model = BoostClassifier(max_depth=3, n_estimators=3).fit(X, y)
    np.testing.assert_array_equal(model.contributions(sparse.csr_array(X)), model.contributions(X))


@pytest.mark.parametrize(("trees", "base"), [([], 0), ([0.25], 0.25)])
def test_a_model_without_splits_is_all_base(trees, base):
    model = from_trees(trees)
    assert model.contributions([[1.0]]).tolist() == [[0, base]]
    assert [(line["rule"], line["points"]) for line in model.scorecard()] == [("base", base)]
    assert reasons(model.model_, [[1.0]], 1) == {"reason_1": [None]}


def test_reasons_favour_the_predicted_class_and_come_largest_first():
    features = "age", Feature("job", "category", ("cook", "pilot")), Feature("since", "date")
    model = from_trees([(0, 30.0, -1, 1), (1, [1], 3, -3), (2, 0.5, -0.5, 0.5)], features)
    X = pd.DataFrame({"age": [40, 20.5], "job": ["pilot", "poet"], "since": ["1969-01-01"] * 2})
    assert reasons(model.model_, X, 9) == {
        "reason_1": ["job = pilot (+3)", "job is missing or unseen (+3)"],
        "reason_2": ["age = 40 (+1)", "age = 20.5 (+1)"],
        "reason_3": [None, "since = 1969-01-01 (+0.5)"],
    }


def test_reasons_among_many_classes_compare_with_the_runner_up():
    trees = [(0, 0.0, (4, 0), (4, 2)), (1, 0.0, (3, 1), (3, 2)), (2, 0.0, (0, 1), (1, 1))]
    model = from_trees(trees, ["a", "b", "c"], classes=(0, 1, 2))
    assert reasons(model.model_, [[-1, -1, -1]], 3) == {
        "reason_1": ["a = -1 (+2)"],
        "reason_2": ["c = -1 (+0.5)"],
        "reason_3": [None],
    }


def line_for(lines, cell):
    """The one line of a feature's that fits a cell, found as a reader of the file would."""
    *cases, missing = lines
    if pd.isna(cell):
        return missing
    read = pd.Timestamp if isinstance(cell, pd.Timestamp) else type(cell)
    if cases[0]["level"]:
        found = [line for line in cases if read(line["level"]) in (cell, f"'{cell}")]
    else:
        found = [
            line
            for line in cases
            if not (line["above"] and cell <= read(line["above"]))
            and not (line["up_to"] and cell > read(line["up_to"]))
        ]
    (line,) = found or [missing]
    return line


@pytest.mark.parametrize("kind", STUMPS)
def test_the_scorecard_file_adds_up_to_the_score_exactly(kind, tmp_path):
    model = fitted(*kind)
    model.export(tmp_path / "card.csv", "scorecard")
    with open(tmp_path / "card.csv", newline="", encoding="utf-8") as file:
        lines = list(csv.DictReader(file))
    columns = [name for name in lines[0] if name.startswith("points")]
    X = hard_rows(model)
    totals = np.zeros((len(X), len(columns))) + [float(lines[0][name]) for name in columns]
    for feature in X:
        if own := [line for line in lines if line["feature"] == feature]:
            found = [line_for(own, cell) for cell in X[feature].tolist()]
            totals += [[float(line[name]) for name in columns] for line in found]
    np.testing.assert_array_equal(totals.squeeze(), model.decision_function(X))
    assert not any(cell.startswith("=") for line in lines for cell in line.values())


def test_scorecard_points_are_the_contributions():
    model = fitted("real", 1, 2)
    X = hard_rows(model)
    own = [line for line in model.scorecard() if line["feature"] == X.columns[0]]
    points = [line_for(own, cell)["points"] for cell in X.iloc[:, 0].tolist()]
    np.testing.assert_allclose(points, model.contributions(X)[:, 0], atol=1e-12)


def test_an_occam_scorecard_has_small_whole_points():
    X, y = make_classification(1500, 6, random_state=0)
    card = pd.DataFrame(CertifiedClassifier(method="occam", random_state=0).fit(X, y).scorecard())
    step = card["points"].max() / card["whole_points"].max()
    assert (card["whole_points"] * step == card["points"]).all()
    assert 0 < card["whole_points"].abs().max() < 1000


def test_trees_have_no_scorecard():
    with pytest.raises(InputError, match=r"needs a model of stumps.*--depth 1"):
        fitted("real", 4, 2).scorecard()
