"""The compiled trainer: the same bits on every path, and an exception for all that goes wrong."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from scipy import sparse

from certboost import BoostClassifier, _core
from certboost._base.progress import listening
from certboost._training.fit import train
from certboost._training.settings import Settings
from tests.training.test_options import RULES, messy


@pytest.mark.parametrize("depth", [1, 4])
@pytest.mark.parametrize(
    ("algorithm", "n_classes"), [*((rule, 2) for rule in RULES), ("discrete", 3), ("logit", 3)]
)
def test_no_instruction_set_changes_a_digit(algorithm, n_classes, depth, instruction_set):
    X, y = messy(n_classes)
    X[:, 20:] *= np.random.default_rng(1).random((len(X), 20)) > 0.9
    model = BoostClassifier(algorithm=algorithm, max_depth=depth, n_estimators=8)
    model.set_params(categorical_features=[1], min_samples_leaf=depth)
    scores = model.fit(X, y).decision_function(X)
    _core.use_instruction_set(_core.InstructionSet.portable)
    np.testing.assert_array_equal(model.fit(X, y).decision_function(X), scores)


@pytest.mark.parametrize("width", [3, 12, 20, 40])
@pytest.mark.parametrize(
    ("algorithm", "n_classes", "depth"),
    [("discrete", 2, 1), ("discrete", 3, 5), ("real", 2, 5), ("gentle", 3, 7), ("logit", 2, 5)],
)
def test_folded_histograms_give_the_trees_of_full_ones(algorithm, n_classes, depth, width):
    """Only a dense table's are folded."""
    X, y = messy(n_classes)
    X, levels = X[:, :width], np.where(np.arange(width) == 1, 300 if width == 12 else 10, 0)
    ways = (1, 0, -1) + (0,) * (width - 3) if algorithm == "real" else None
    settings = Settings(algorithm, 5, 0.5, depth, min_rows=1 + width % 3, directions=ways)
    settings = Settings(**vars(settings) | {"splitter": "random", "max_features": 0.8})
    folded, full = (
        train(rows, y, n_classes, levels, settings)[0] for rows in (X, sparse.csr_array(X))
    )
    for name in "feature", "threshold", "missing_left", "levels", "value":
        np.testing.assert_array_equal(getattr(folded, name), getattr(full, name))


@pytest.fixture
def ctrl_c():
    """A process that was started in the background ignores the signal."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_ctrl_c_ends_a_fit_that_has_shown_progress(n_jobs, eager_threads, ctrl_c):
    shown = []

    def interrupt(task, done, total):
        shown.append(done)
        if done and len(shown) > 1:
            os.kill(os.getpid(), signal.SIGINT)

    model = BoostClassifier(n_estimators=10**6, max_depth=3, learning_rate=1e-6, n_jobs=n_jobs)
    with listening(interrupt), pytest.raises(KeyboardInterrupt):
        model.fit(*messy())
    assert 0 < shown[-1] < 10**5
    assert model.set_params(n_estimators=3).fit(*messy()).n_estimators_ == 3


OUT_OF_MEMORY = """
import resource, numpy as np
from certboost._base.threads import Threads
from certboost._training.fit import TrainingSet
from certboost._training.settings import Settings

X, y = np.random.default_rng(0).random((40_000, 16)), np.arange(40_000) % 2
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
for megabytes in 1, 2, 4, 8, 12, 16, 24, 32, 2000:
    resource.setrlimit(resource.RLIMIT_AS, (used + megabytes * 2**20, -1))
    try:
        rows = TrainingSet(X, y, 2, np.zeros(16, int), 5000, Threads(2))
        print(rows.start(Settings("gentle", max_depth=8)).advance(1).n_rounds)
    except MemoryError:
        print("MemoryError")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
@pytest.mark.skipif("LD_PRELOAD" in os.environ, reason="sanitizers reserve the address space")
def test_running_out_of_memory_is_an_exception():
    run = subprocess.run([sys.executable, "-c", OUT_OF_MEMORY], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    assert (run.stdout.split()[0], run.stdout.split()[-1]) == ("MemoryError", "1")


ODD_NUMBERS = [0.0, -1.0, 5e-324, 1e-300, 0.5, 1.0, 1e99, 1e299, np.inf, -np.inf, np.nan]


def test_no_arguments_crash_the_trainer(eager_threads):
    """Each argument is mostly sound and sometimes not. A run gives a model or an exception."""
    rng, n_models = np.random.default_rng(0), 0

    def mostly(sound, *odd):
        return sound if rng.random() < 0.96 else odd[rng.integers(len(odd))]

    def spoil(values, odd=ODD_NUMBERS, chance=0.04):
        values = np.array(values)
        if values.size and rng.random() < chance:
            values.flat[rng.integers(values.size, size=3)] = rng.choice(odd, 3)
        return values

    for _ in range(1500):
        n, p, n_classes = rng.choice([1, 2, 9, 70]), rng.choice([1, 3, 35]), rng.choice([2, 2, 4])
        X = rng.integers(rng.choice([2, 400]), size=(n, p)) * (rng.random((n, p)) < rng.random())
        X = spoil(X.astype(float), chance=0.5)
        columns = sparse.csc_array(X)
        matrix = [X, spoil(np.arange(n), [0, n, 2**31]).astype(np.uint32)]
        if rng.random() < 0.3:
            places = (spoil(each, [0, n, 10**6]) for each in (columns.indices, columns.indptr))
            matrix = [columns.data, *places, n]
        levels = spoil(rng.choice([0, 0, 0, 2, 300], p), [1, 65_534, 2**31]).astype(np.uint32)
        depth, cuts = rng.choice([1, 3, 30]), [spoil([0.5, 7.0]) for _ in range(mostly(p, 0))]
        max_bins = mostly([None, 2, 255, 1000][rng.integers(depth > 1, 4)], None, 0, 10**6)
        starts = spoil([0, *np.sort(rng.integers(n + 1, size=n_classes - 1)), n], [0, n + 1])
        weights = spoil(np.exp(rng.normal(size=mostly(n, 0, n + 1)) * rng.choice([0, 1, 60])))
        n_scores = mostly(rng.choice([0, n * (n_classes if n_classes > 2 else 1)]), 1)
        scores = spoil(rng.normal(size=n_scores) * rng.choice([1, 1e3]), chance=0.2)
        rate, largest, share, smoothing, n_counted, total, *drawn = spoil(
            [0.5, 1, rng.choice([0, 0.2]), 1, n, 0, *rng.choice([0.4, 1, 1], 2)], chance=0.2
        )
        ways = rng.integers(-1, 2, mostly(p * (n_classes == 2) * rng.integers(2), p, p + 1))
        settings = _core.Settings(
            *(list(_core.Algorithm)[rng.integers(5)], rng.random() < 0.3, rate, largest),
            *(mostly(depth, 0, 31), mostly(0, 1, 3), mostly(rng.choice([1, 3]), 0, 2**40)),
            *(share, smoothing, ways.tolist(), *drawn, rng.random() < 0.4, 0),
        )
        n_threads = mostly(1, 0, 3)
        with suppress(ValueError):
            given = cuts if rng.random() < 0.2 else None
            table = _core.Table(_core.Matrix(*matrix), levels, max_bins, given, None, n_threads)
            rows = table, starts.astype(np.uint32), weights, scores
            run = _core.Booster.local(*rows, settings, n_counted, total, 0, n_threads)
            assert run.advance(3, n_threads, lambda _: None)[0]["feature"].max(initial=0) < p
            n_models += 1
    assert 500 < n_models < 1400
