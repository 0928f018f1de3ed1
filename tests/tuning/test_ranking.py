import numpy as np
import pandas as pd
import pytest

import certboost
from certboost import BoostClassifierCV
from certboost._base.threads import Threads
from certboost._estimators.options import read_problem
from certboost._training.settings import Settings
from certboost._tuning.ranking import bin_rows


def towns(n_rows=600):
    rng = np.random.default_rng(0)
    town, shop, x = (
        rng.integers(30, size=n_rows),
        rng.integers(300, size=n_rows),
        rng.random(n_rows),
    )
    y = np.sin(town) + 2 * x + rng.normal(size=n_rows) > 1
    X = pd.DataFrame({"town": town, "x": x, "shop": shop, "day": np.arange(n_rows) % 7})
    X = X.astype(dict.fromkeys(["town", "shop", "day"], "category"))
    return X.assign(town=X["town"].where(town != 3)), y


@pytest.mark.parametrize("splitter", ["best", "random"])
def test_cuts_on_rates_and_sets_of_levels_are_one_function(splitter):
    problem = read_problem(BoostClassifierCV(), *towns(), None)
    rows = np.flatnonzero(problem.X[:, 0] != 5)
    binned = bin_rows(problem, True, 63, Threads(), rows)
    assert list(binned.rates) == [0, 3]
    on_rates = binned.rows.start(Settings("gentle", max_depth=5, splitter=splitter)).advance(20)
    X = problem.X.copy()
    X[:50, 3] = np.nan
    rates = X.copy()
    for column, own in binned.rates.items():
        rates[:, column] = [own[-1 if np.isnan(code) else int(code)] for code in X[:, column]]
    on_levels = binned.on_levels(on_rates)
    np.testing.assert_array_equal(on_levels.scores(X), on_rates.scores(rates))
    reached = np.bincount(on_levels.leaves(problem.X[rows]).ravel()) / len(rows)
    leaves = on_levels.feature < 0
    np.testing.assert_allclose(on_levels.cover[leaves], reached[leaves])


def test_the_labels_of_other_rows_do_not_move_a_rank():
    X, y = towns()
    rows, changed = np.arange(400), np.append(y[:400], ~y[400:])
    problems = (read_problem(BoostClassifierCV(), X, labels, None) for labels in (y, changed))
    one, other = (bin_rows(each, True, 63, Threads(), rows).rates[0] for each in problems)
    np.testing.assert_array_equal(one, other)


def test_a_blend_on_categories_survives_its_file(tmp_path):
    X, y = towns()
    model = BoostClassifierCV(random_state=0, n_jobs=1).fit(X, y)
    assert any(run["max_depth"] in (4, 9) for run in model.blend_)
    model.save(tmp_path / "model.json")
    scores = certboost.load(tmp_path / "model.json").decision_function(X)
    np.testing.assert_array_equal(scores, model.decision_function(X))
    np.testing.assert_allclose(model.contributions(X)[0, -1], scores.mean())
