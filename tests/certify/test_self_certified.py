import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.stats import beta

from certboost import InputError, Refused
from certboost._certificate.design import Design
from certboost._certificate.terms import Terms
from certboost._certify.route import follow
from certboost._certify.rows import Rows
from certboost._certify.votes import Vote
from certboost._sampling.split import draw_pilot
from certboost._training.votes.grid import Split, make_grid
from certboost._training.votes.margin_search import boost_on_grid, margin_bound, vote_margins
from certboost._training.votes.occam_search import CONSTANT, _Search
from certboost._training.votes.self_certified import PilotedRows, fit_vote
from certboost._training.votes.stumps import merged_vote, to_ensemble, whole_points
from tests.simulation import assert_breaks_delta, assert_keeps_delta, simulate

METHODS = ("margin", "occam")
TERMS = {"delta": 0.05, "n_attempts": 1, "seed": 0}
both_methods = pytest.mark.parametrize("method", METHODS)


def loans(n=3000, seed=0):
    rng = np.random.default_rng(seed)
    income, debt, job = *rng.normal(size=(2, n)), rng.integers(0, 12, n)
    debt[rng.random(n) < 0.2] = np.nan
    risk = 2 * np.nan_to_num(debt, nan=-1) - 3 * income + 4 * (job % 3 == 0) - 1
    jobs = np.where(job == 11, None, [f"job {chr(97 + j)}" for j in job])
    X = pd.DataFrame({"income": income, "debt": debt, "job": jobs})
    return X, np.where(risk + rng.logistic(size=n) > 0, "bad", "good")


def recount(model, X, y, *, method, seed, **terms):
    design = Design(method=method, seed=seed)
    return follow(Terms(**terms), design, [Vote(lambda: model)], Rows.of(X, y)).certificate


def fit(X, y, method, delta=0.05, n_attempts=1, seed=0, **options):
    Rows.of(X, y)
    model = fit_vote(X, y, method=method, level=delta / n_attempts, seed=seed, **options)
    return model, recount(model, X, y, method=method, seed=seed, delta=delta, n_attempts=n_attempts)


def piloted(model, X, y):
    schema = model.schema
    return PilotedRows.of(schema.encode(X), schema.encode_labels(y), schema, *draw_pilot(y, 0))


@pytest.fixture(scope="module", params=METHODS)
def fitted(request):
    return fit(*loans(), request.param)


@pytest.fixture(scope="module")
def card():
    return fit(*loans(), "occam")


@both_methods
def test_keeps_delta_where_the_training_count_does_not(method):
    # The labels are coin flips, so every model errs on exactly half of the population.
    def trial(rng):
        X, y = rng.normal(size=(60, 2)), rng.integers(0, 2, 60)
        _, certificate = fit(X, y, method, n_rounds=1, row_sketch=False)
        return certificate.error_bound < 0.5, certificate.unpaid_bound < 0.5

    paid, unpaid = simulate(trial).T
    assert_keeps_delta(paid)
    assert_breaks_delta(unpaid)


def test_counts_the_deployed_model_on_all_but_the_pilot(fitted):
    (model, certificate), (X, y) = fitted, loans()
    pilot, counted = draw_pilot(y, 0)
    wrong = model.labels(model.scores(X)) != y
    assert sorted([*pilot, *counted]) == list(range(3000))
    assert (certificate.n, certificate.n_errors) == (len(counted), wrong[counted].sum())
    assert certificate.model_hash == model.digest
    assert model.sketch.n_rows == 3000
    assert len(model.history.errors) == len(model.history.log_losses) == model.ensemble.n_rounds
    X, y = loans(20_000, seed=1)
    assert np.mean(model.labels(model.scores(X)) != y) < certificate.error_bound < 0.35


def test_counted_rows_move_neither_the_schema_nor_the_grid(fitted):
    (model, certificate), (X, y) = fitted, loans()
    counted = draw_pilot(y, 0)[1]
    other_X, other_y = X.copy(), y.copy()
    other_X.loc[counted, ["income", "debt"]] *= 7
    other_X.loc[counted[::2], "job"] = "astronaut"
    other_y[counted] = y[counted[::-1]]
    other, _ = fit(other_X, other_y, certificate.method, n_rounds=3)
    assert other.schema == model.schema
    assert piloted(other, other_X, other_y).grid == piloted(model, X, y).grid


def test_the_pilot_runs_on_until_it_holds_both_classes():
    order = np.concatenate(draw_pilot(np.arange(400) % 2, 0))
    y = np.isin(np.arange(400), order[[250, 300]])
    assert draw_pilot(y, 0)[0].tolist() == order[:251].tolist()


def test_every_split_is_listed_once_and_its_rung_agrees_with_the_model(card):
    rows = piloted(card[0], *loans())
    splits, rungs = rows.grid.splits, rows.grid.rungs(rows.X)
    assert len(set(splits)) == len(splits)
    assert any(s.missing_left for s in splits)
    assert any(len(s.levels) > 1 for s in splits)
    every = to_ensemble([(split, 1.0) for split in splits], [0.5] * len(splits))
    goes_left = every.value[every.leaves(rows.X)] > 0
    by_rung = [rungs[:, [j]] <= np.arange(len(steps)) for j, steps in enumerate(rows.grid.ladders)]
    assert np.array_equal(goes_left, np.hstack(by_rung))


def test_recount_repeats_the_certificate_and_refuses_other_rows(fitted):
    model, certificate = fitted
    terms = TERMS | {"method": certificate.method}
    assert recount(model, *loans(), **terms) == certificate
    with pytest.raises(Refused, match="not on the grid"):
        recount(model, *loans(seed=1), **terms)
    value = model.ensemble.value.copy()
    value[-1] *= 2
    uneven = replace(model, ensemble=replace(model.ensemble, value=value))
    with pytest.raises(Refused, match="±1 stumps"):
        recount(uneven, *loans(), **terms)


def test_attempts_divide_delta(fitted):
    model, certificate = fitted
    terms = TERMS | {"method": certificate.method}
    four = recount(model, *loans(), **terms | {"n_attempts": 4})
    quarter = recount(model, *loans(), **terms | {"delta": 0.0125})
    assert four.error_bound == quarter.error_bound > certificate.error_bound


def test_occam_bound_recomputed_by_hand(card):
    model, certificate = card
    size = 2 * len(piloted(model, *loans()).grid.splits) + 2
    weights = np.abs(list(whole_points(model.ensemble).values()))
    k, total, errors = len(weights), int(weights.sum()), certificate.n_errors
    rest = total - k + 1
    descriptions = (
        k * (k + 1) * math.comb(size, k) * rest * (rest + 1) * math.comb(total - 1, k - 1)
    )
    expected = beta.isf(0.05 / descriptions, errors + 1, certificate.n - errors)
    assert certificate.error_bound == pytest.approx(expected, rel=1e-9)
    assert total < 60


def test_ties_stay_ties_and_go_to_the_first_class():
    X = np.random.default_rng(0).integers(0, 2, (600, 3))
    y = X.sum(axis=1) == 3
    model, certificate = fit(X, y, "occam")
    scores = model.scores(X)
    assert certificate.n_errors == 0
    assert (scores == 0).any()
    assert np.array_equal(model.labels(scores), y)


def test_a_person_following_the_points_card_gets_the_models_labels(card):
    (model, certificate), (X, _) = card, loans(seed=2)
    X.loc[:50, "job"] = "astronaut"
    head, *rules = certificate.notes[2:]
    points = np.zeros(len(X))
    for rule in rules:
        worth, name, test = re.fullmatch(r"\+(\d+) if '(\w+)' (.*)", rule).groups()
        if test.startswith("is "):
            met = X[name].isna() if "missing" in test else X[name].isin(test.split("'")[1::2])
            met ^= test.startswith("is not")
        else:
            cut = float(test.split()[1])
            met = X[name] <= cut if test[0] == "≤" else X[name] > cut
            met |= X[name].isna() & test.endswith("(or missing)")
        points += int(worth) * met
    needed = int(re.search(r"predict 'good' at (\d+) or more", head)[1])
    assert np.array_equal(points >= needed, model.labels(model.scores(X)) == "good")


def test_the_local_search_counts_errors_as_a_plain_loop_does(card):
    rows = piloted(card[0], *loans())
    search = _Search(rows.grid, *rows.for_search(), len(rows.y), 0.05)

    def bound(vote):
        scores = sum(weight * search.column(member) for member, weight in vote.items())
        sizes = np.abs([weight for weight in vote.values() if weight])
        counts = np.sum((scores > 0) != rows.y), len(sizes), sizes.sum()
        return search.bounds(*np.array(counts)[:, None])[0]

    start = {CONSTANT: 1, 4: -1, 9: -3, 22: 1}
    found, vote = search._best_addition(start, 1)
    free = set(range(len(rows.grid.splits))) - set(start)
    moves = [{m: w, CONSTANT: c} for m in free for w in (-1, 0, 1) for c in (0, 1, 2)]
    assert found == pytest.approx(bound(vote))
    assert found == pytest.approx(min(bound(start | move) for move in moves))


def test_repeats_merge_and_opposites_cancel_before_margins_are_normalised():
    a, b = Split(0, 0.5), Split(0, 1.5)
    ensemble = to_ensemble([(a, 1.0), (b, 2.0), (a, 2.0), (b, -2.0), (None, 1.0)], [0.5] * 5)
    assert merged_vote(ensemble) == {a: 3.0, None: 1.0}
    assert vote_margins(ensemble, np.array([[0.0], [1.0]]), np.array([1, 1])).tolist() == [1, -0.5]


def test_the_margin_method_picks_its_rounds_by_the_bound():
    model, certificate = fit(*loans(), "margin")
    rows = piloted(model, *loans())
    boosted, _ = boost_on_grid(rows.grid, *rows.for_search(), 200, 1.0)
    assert (
        merged_vote(model.ensemble).keys()
        == merged_vote(boosted.first(model.ensemble.n_rounds)).keys()
    )
    for rounds in (1, 200):
        other = margin_bound(boosted.first(rounds), rows.grid, rows.X, rows.y, 0.05)
        assert certificate.error_bound < other.value


@both_methods
def test_sparse_rows_give_the_dense_model(method):
    X = np.random.default_rng(0).normal(size=(500, 4)).clip(0)
    y = X[:, 0] > X[:, 1]
    assert fit(csr_array(X), y, method)[1] == fit(X, y, method)[1]


@both_methods
@pytest.mark.parametrize(
    ("column", "learnable"),
    [
        ([0.0, 1.0], True),
        ([1.0, np.nan], True),
        ([1 + 2**-52, 1 + 2**-51], True),
        ([-1.7e308, 1.7e308], True),
        ([1.0, 1.0], False),
        ([np.nan, np.nan], False),
    ],
)
def test_perfect_and_useless_features(method, column, learnable):
    _, certificate = fit(np.array(column * 200)[:, None], [0, 1] * 200, method)
    assert certificate.error_bound < 0.05 if learnable else certificate.error_bound > 0.5


def test_the_grid_rules_are_those_that_saved_certificates_rest_on():
    assert len(draw_pilot(np.arange(10_000) % 2, 0)[0]) == 400
    X = np.array([[1, 0], [2, 1], [10, 2], [np.nan, 2]])
    grid = make_grid(X, np.array([0, 1, 0, 1]), np.array([0, 5]), 100)
    assert grid.ladders == (
        (Split(0, 1.5), Split(0, 6.0), Split(0, np.finfo(float).max)),
        (Split(0, 1.5, True), Split(0, 6.0, True)),
        (Split(1, levels=(0,)), Split(1, levels=(0, 2))),
        (Split(1, levels=(2,)),),
    )
    x = np.arange(400.0)
    (ladder,) = make_grid(x[:, None], (x > 7).astype(int), np.array([0]), 3600).ladders
    gaps = sorted([7, *range(10, 400, 40), *range(29, 400, 40)])
    assert [split.threshold for split in ladder] == [gap + 0.5 for gap in gaps]


def test_a_wide_table_keeps_the_features_that_the_pilot_likes():
    X = np.random.default_rng(0).normal(size=(40, 700))
    grid = make_grid(X, (X[:, 650] > 0).astype(int), np.zeros(700, int), 400)
    assert len(grid.ladders) == 512
    assert 650 in {split.feature for split in grid.splits}


@both_methods
def test_what_cannot_be_certified_says_why(method):
    X = np.arange(90.0)[:, None]
    with pytest.raises(Refused, match=r"two classes, and there are 3.*holdout"):
        fit(X, np.arange(90) % 3, method)
    with pytest.raises(InputError, match="only one class"):
        fit(X, np.zeros(90), method)
    with pytest.raises(InputError, match="none is left to count"):
        fit(X[:2], [0, 1], method)
    with pytest.raises(InputError, match="90 rows and 2 labels"):
        fit(X, [0, 1], method)


def test_a_type_that_the_pilot_misjudged_can_be_declared():
    y = np.arange(400) % 2
    X = pd.DataFrame({"code": y.astype(str)})
    X.loc[draw_pilot(y, 0)[1][0], "code"] = "3a"
    with pytest.raises(InputError, match=r"pilot rows.*categorical_features"):
        fit(X, y, "occam")
    assert fit(X, y, "occam", categorical=["code"])[1].n_errors <= 1
