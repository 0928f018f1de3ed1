"""Shards and the driver's rows, in one process, against one machine with the same cuts."""

import numpy as np
import pytest

from certboost._model.ensemble import join
from certboost._training.booster import NO_EDGE, PERFECT
from certboost._training.fit import train
from certboost._training.settings import Settings
from certboost._training.table import Bins
from certboost.dask._crew import add_replies
from certboost.dask._rows import start_on_shards
from certboost.dask._shards import Shard
from tests.dask.comparing import assert_same_trees

N = 1500
N_LEVELS = np.array([0, 0, 0, 7, 0])
CUTS = [np.linspace(-2, 2, 21)] * 3 + [[], [0.5]]


def make_rows(n_classes, seed=0):
    random = np.random.default_rng(seed)
    X = np.column_stack([random.normal(size=(N, 3)), random.integers(7, size=N), random.random(N)])
    signal = X[:, 0] * X[:, 1] + X[:, 2] + X[:, 3] % 3 + random.normal(size=N)
    y = np.searchsorted(np.quantile(signal, np.arange(1, n_classes) / n_classes), signal)
    X[random.random(X.shape) < 0.05] = np.nan
    return X, y


def partitionings(y):
    yield np.array_split(np.arange(len(y)), 3)
    by_class = np.argsort(y, kind="stable")
    yield np.split(by_class, [1, 200, int(np.sum(y == 0))])


def start(X, y, parts, settings, weights=None, so_far=None, cuts=CUTS, n_levels=N_LEVELS):
    bins, n_classes = Bins([np.array(own, float) for own in cuts], n_levels), y.max() + 1
    scores = None if so_far is None else so_far.scores(X)
    shards = [Shard(X, y, rows, n_classes, bins, settings, weights, scores) for rows in parts]
    requests = []

    def ask(request):
        requests.append(request)
        return add_replies(shard.answer(request) for shard in shards)

    return start_on_shards(ask, bins, settings, n_classes, len(y), len(y), so_far), requests


SHAPES = [
    {},
    {"max_depth": 3},
    {"max_depth": 6, "max_leaves": 9, "min_rows": 20, "learning_rate": 0.5},
]


@pytest.mark.parametrize("shape", SHAPES, ids=["stumps", "trees", "leaves"])
@pytest.mark.parametrize(
    ("algorithm", "n_classes"),
    [(name, k) for name in ("discrete", "real", "gentle", "logit") for k in (2, 3)]
    + [("arc-gv", 2)],
)
def test_any_partitioning_gives_one_machines_model(algorithm, n_classes, shape):
    X, y = make_rows(n_classes)
    settings = Settings(algorithm, 20, n_jobs=1, **shape)
    expected, history = train(X, y, n_classes, N_LEVELS, settings, cuts=CUTS)
    for parts in partitionings(y):
        booster, _ = start(X, y, parts, settings)
        assert_same_trees(booster.advance(20), expected)
        np.testing.assert_allclose(booster.errors, history.errors, 1e-8)
        np.testing.assert_allclose(booster.log_losses, history.log_losses, 1e-8)


@pytest.mark.parametrize("algorithm", ["discrete", "real", "gentle", "logit", "arc-gv"])
@pytest.mark.parametrize("depth", [1, 2])
def test_other_shards_go_on_from_the_rounds_so_far(algorithm, depth):
    X, y = make_rows(2)
    weights = np.random.default_rng(1).exponential(size=N)
    weights /= weights.mean()
    settings = Settings(algorithm, 16, max_depth=depth, directions=(0, 0, 1, 0, 0), n_jobs=1)
    before, after = partitionings(y)
    first = start(X, y, before, settings, weights)[0].advance(7)
    rest = start(X, y, after, settings, weights, first)[0].advance(9)
    assert_same_trees(join([first, rest]), train(X, y, 2, N_LEVELS, settings, weights, CUTS)[0])


@pytest.mark.parametrize("depth", [1, 3])
def test_a_tree_takes_one_round_trip_for_each_level(depth):
    X, y = make_rows(2)
    booster, requests = start(X, y, next(partitionings(y)), Settings("real", max_depth=depth))
    booster.advance(10)
    assert len(requests) == 1 + 10 * depth


@pytest.mark.parametrize(
    ("labels", "reason"), [([0, 0, 1, 1], PERFECT), ([0, 1, 0, 1], NO_EDGE)], ids=str
)
def test_training_stops_where_one_machine_stops(labels, reason):
    X, y, plain = np.array([[0.0], [0], [1], [1]]), np.array(labels), np.array([0])
    parts, settings = np.split(np.arange(4), 4), Settings()
    booster, _ = start(X, y, parts, settings, cuts=[[0.5]], n_levels=plain)
    assert_same_trees(booster.advance(5), train(X, y, 2, plain, settings, cuts=[[0.5]])[0])
    assert booster.stop_reason == reason


def test_shards_of_one_class_last_through_thousands_of_rounds():
    """Their weights drift apart by far more than a float can hold."""
    X = np.random.default_rng(0).integers(2, size=(40, 3)).astype(float)
    X, y = np.vstack([X, np.ones((5, 3))]), np.append(X.sum(axis=1) >= 2, [1] * 5).astype(int)
    parts = [np.flatnonzero(y[:40] == 0), np.flatnonzero(y[:40] == 1), np.arange(40, 45)]
    form = {"cuts": [[0.5]] * 3, "n_levels": np.zeros(3, int)}
    settings = Settings(n_rounds=3000)
    ours = start(X, y, parts, settings, **form)[0].advance(3000)
    theirs = train(X, y, 2, form["n_levels"], settings, cuts=form["cuts"])[0]
    assert theirs.scores(X).max() > 1500
    np.testing.assert_allclose(ours.scores(X), theirs.scores(X), 1e-6)
