"""Nothing that reaches the core may crash it. `make sanitize` runs many more mutations."""

import json
import os
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from certboost import BoostClassifier, InputError, load
from certboost._core import CartOptions, CartTable, Rows
from certboost._model.ensemble import DTYPES
from certboost._model.explain import contributions
from certboost._storage.document import checksum
from tests.core.forests import random_ensemble, random_rows
from tests.samples import loans

N_MUTATIONS = int(os.environ.get("CERTBOOST_MUTATIONS", 200))
ODD_WHOLES = [-(2**31), -2, -1, 0, 1, 2, 5, 6, 255, 256, 2**16, 2**31 - 1]
ODD_FLOATS = [np.nan, np.inf, -np.inf, 0.0, -1.0, 1e308, -1e308, 5e-324, 2.0**31, 0.5]


def mutated(rng, values):
    """One value changed, dropped or repeated."""
    values, at = np.array(values), rng.integers(len(values))
    odd = ODD_FLOATS if values.dtype.kind == "f" else ODD_WHOLES
    match rng.integers(8):
        case 0:
            return np.delete(values, at)
        case 1:
            return np.insert(values, at, values[at])
        case 2 | 3 | 4:
            values[at] = rng.choice(values)
        case _:
            values[at] = rng.choice(odd)
    return values


def use(ensemble, X):
    assert ensemble.scores(X).shape == (X.shape[0], ensemble.n_outputs)
    ensemble.scores(X[:2])
    ensemble.leaves(X)
    list(ensemble.staged_scores(X))
    contributions(ensemble, X[:2])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_damaged_trees_are_refused_or_run():
    rng = np.random.default_rng(0)
    ensemble, X = random_ensemble(rng, [1, 2, 2, 2, 5, 9], 3), random_rows(rng, 20)
    X[:10] = rng.choice(ODD_FLOATS, (10, X.shape[1]))
    n_refused = 0
    for _ in range(N_MUTATIONS):
        name = rng.choice(list(DTYPES))
        damaged = replace(ensemble, **{name: mutated(rng, getattr(ensemble, name))})
        try:
            use(damaged, X if rng.random() < 0.5 else sparse.csr_array(X))
        except (ValueError, IndexError):
            n_refused += 1
    assert 0.1 < n_refused / N_MUTATIONS < 0.9


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_damaged_files_with_a_fresh_checksum_are_refused_or_run(tmp_path):
    rng, (X, y), path = np.random.default_rng(0), loans(200), tmp_path / "model.json"
    model = BoostClassifier(n_estimators=3, max_depth=3, row_sketch=False).fit(X, y)
    model.save(path)
    text, X, n_refused = path.read_text(), model.model_.schema.encode(X), 0
    for _ in range(N_MUTATIONS):
        document, name = json.loads(text), rng.choice(list(DTYPES))
        values = np.nan_to_num(mutated(rng, document["ensemble"][name] or [0]))
        document["ensemble"][name] = values.tolist()
        path.write_text(json.dumps(document | {"checksum": checksum(document)}))
        try:
            damaged = load(path).model_.ensemble
        except InputError:
            n_refused += 1
        else:
            use(damaged, X)
    assert 0.1 < n_refused / N_MUTATIONS < 0.9


def test_damaged_sparse_rows_are_refused_or_run():
    rng = np.random.default_rng(0)
    trees, X = random_ensemble(rng, [2, 9]).trees, sparse.csr_array(random_rows(rng, 4))
    n_refused = 0
    for _ in range(N_MUTATIONS):
        arrays, which = [X.data, X.indices, X.indptr], rng.integers(3)
        arrays[which] = mutated(rng, arrays[which])
        try:
            rows = Rows(*arrays, 6)
            trees.score(rows, np.zeros((4, 1)), True)
            rows.add_hashes(np.zeros(4, np.uint64), np.ones(6, np.uint64))
        except ValueError:
            n_refused += 1
    assert 0.1 < n_refused / N_MUTATIONS < 0.9


def test_damaged_input_to_the_drop_ins_trees_is_refused_or_run():
    rng, n_refused = np.random.default_rng(0), 0
    X = sparse.csc_array(np.nan_to_num(random_rows(rng, 40)), dtype=np.float32)
    for _ in range(N_MUTATIONS):
        arrays = [X.data, X.indices, X.indptr, np.arange(40, dtype=np.int32) // 15, np.ones(40)]
        which, (depth, leaves, least) = rng.integers(5), rng.choice([0, 1, 3, 2**62], 3)
        with np.errstate(over="ignore"):
            arrays[which] = mutated(rng, arrays[which])
        options = CartOptions(bool(which % 2), depth, leaves, least, 2, 0, rng.choice(ODD_FLOATS))
        try:
            *_, masses, reached = CartTable(*arrays[:4], 3, 2).grow(arrays[4], options, 2)
        except ValueError:
            n_refused += 1
        else:
            assert 0 <= reached.min() <= reached.max() < len(masses)
    assert 0.1 < n_refused / N_MUTATIONS < 0.9


def test_rows_and_results_must_fit_the_trees():
    rng = np.random.default_rng(0)
    ensemble, X = random_ensemble(rng, [40]), random_rows(rng, 4)
    with pytest.raises(ValueError, match="lack a column"):
        ensemble.scores(X[:, :5])
    with pytest.raises(ValueError, match="wrong shape"):
        ensemble.trees.score(Rows(X), np.zeros((3, 1)), False)
    with pytest.raises(TypeError):
        ensemble.trees.score(Rows(X), np.zeros((4, 1), np.float32), False)
    askew = np.frombuffer(b"." + X.tobytes(), offset=1).reshape(X.shape)
    assert np.array_equal(ensemble.scores(askew), ensemble.scores(X))
