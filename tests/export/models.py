"""Tables and models with every kind of column and split."""

from functools import cache

import numpy as np
import pandas as pd

from certboost import BoostClassifier
from certboost._model import History, Model
from certboost._model.ensemble import Ensemble
from certboost._schema import Feature, Schema

WORDS = ["O'Brien", 'say "hi"', "'); DROP TABLE data; --", "=1+1", "Zürich", "a\\b", "*/ new\nline"]
LABELS = ["it's", 'a "b"', "=c", "d"]
KINDS = [
    (algorithm, depth, n_classes)
    for algorithm in ("discrete", "real")
    for depth in (1, 4)
    for n_classes in (2, 4)
]


def mixed_table(n_rows, n_classes, seed):
    rng = np.random.default_rng(seed)
    x, gappy, word = rng.normal(size=n_rows), rng.normal(size=n_rows), rng.integers(7, size=n_rows)
    code, minutes = rng.integers(4, size=n_rows), rng.integers(10**6, size=n_rows)
    absent = rng.random((4, n_rows)) < 0.15
    when = pd.Series(pd.Timestamp("2020-01-01") + pd.to_timedelta(minutes, unit="min"))
    X = pd.DataFrame(
        {
            'the "x"': x,
            "it's gappy": np.where(absent[0], np.nan, gappy.round(2)),
            "prediction": pd.Series(np.array(WORDS)[word]).mask(absent[1]),
            "code": pd.Series(np.array([1, 2.5, 7, 30])[code]).mask(absent[2]).astype("category"),
            "when": when.mask(absent[3]),
            "constant": 1.0,
        }
    )
    signal = x + np.where(absent[0], 2, gappy / 2) + word % 2 + code % 2 + minutes / 4e5
    signal += rng.normal(size=n_rows) / 2
    edges = np.quantile(signal, np.arange(1, n_classes) / n_classes)
    return X, np.array(LABELS)[np.searchsorted(edges, signal)]


@cache
def fitted(algorithm, depth, n_classes):
    rounds = 60 if depth == 1 else 8
    model = BoostClassifier(algorithm=algorithm, max_depth=depth, n_estimators=rounds)
    return model.fit(*mixed_table(600, n_classes, seed=0))


def hard_rows(model):
    """Fresh rows with unseen levels, and with values on and beside every threshold."""
    ensemble = model.model_.ensemble
    cuts = [np.unique(ensemble.threshold[ensemble.feature == j]) for j in range(5)]
    X, _ = mixed_table(300 + 3 * max(map(len, cuts)), 2, seed=1)
    X["code"] = X["code"].astype(float)
    X.loc[::11, "code"], X.loc[::13, "prediction"] = 8.0, "unseen"
    for j in 0, 1:
        values = around(cuts[j][cuts[j] < 1e300])
        X.iloc[: len(values), j] = values
    instants = np.rint(cuts[4][cuts[4] < 1e300] * 86_400e6).astype("datetime64[us]")
    instants = (instants[:, None] + np.array([-1, 0, 1], "timedelta64[us]")).ravel()
    X.iloc[: len(instants), 4] = instants
    return X


def around(values):
    return np.concatenate([np.nextafter(values, -np.inf), values, np.nextafter(values, np.inf)])


def from_trees(trees, features=("x0",), classes=(0, 1), missing=(), **schema):
    """A model of nested tuples: (feature, threshold or list of levels, left, right).

    A leaf is its points, or (points, output). Missing numbers go right.
    """
    nodes, starts = [], [0]
    for tree in trees:
        waiting = [(tree, 1.0)]
        for node, cover in waiting:
            node = node if isinstance(node, tuple) else (node, 0)
            if len(node) == 2:
                nodes.append((-1, 0.0, [], -1, *node, cover))
                continue
            feature, test, left, right = node
            threshold, levels = (0.0, test) if isinstance(test, list) else (test, [])
            nodes.append((feature, threshold, levels, starts[-1] + len(waiting), 0.0, 0, cover))
            waiting += [(left, cover / 2), (right, cover / 2)]
        starts.append(len(nodes))
    feature, threshold, levels, left, value, output, cover = (
        [node[at] for node in nodes] for at in range(7)
    )
    ensemble = Ensemble(
        n_outputs=1 if len(classes) == 2 else len(classes),
        trees_per_round=1,
        tree_start=starts,
        feature=feature,
        threshold=threshold,
        missing_left=np.zeros(len(nodes)),
        left=left,
        level_start=np.cumsum([0, *map(len, levels)]),
        levels=[level for own in levels for level in own],
        value=value,
        output=output,
        cover=cover,
        gain=np.zeros(len(nodes)),
    )
    features = tuple(Feature(f) if isinstance(f, str) else f for f in features)
    schema = Schema(features, classes, named=True, missing=missing, **{"version": 2} | schema)
    return BoostClassifier._from_model(Model(schema, ensemble, History((), (), ""), {}))


def with_threshold(model, score, pos_label):
    return BoostClassifier._from_model(model.model_.with_threshold(score, pos_label))
