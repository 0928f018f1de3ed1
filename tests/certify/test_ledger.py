import json
import math
import multiprocessing
import os
import shutil
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import beta

from certboost import Holdout, InputError, Refused
from certboost._certify import looks
from certboost._certify.reuse import MAX_LOOKS, REFUSAL_ANSWERS, reuse_price

X = pd.DataFrame({"number": np.arange(1000), "word": ["a", "b", None, "c"] * 250})
Y = np.arange(1000) % 2


class Wrong:
    """Errs on the first `n_errors` rows."""

    classes_ = (0, 1)

    def __init__(self, n_errors=100):
        self.n_errors = n_errors

    def predict(self, X):
        number = np.asarray(X["number"])
        return (number + (number < self.n_errors)) % 2


def limit(n_errors, n_shares):
    return pytest.approx(beta.isf(0.05 / n_shares, n_errors + 1, 1000 - n_errors), rel=1e-9)


def stored_looks(path):
    return json.loads(path.read_text())["looks"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "ledger.json"


def test_published_values(path):
    holdout = Holdout(X, Y)
    assert holdout.certify(Wrong()).error_bound == pytest.approx(0.1202879365, abs=1e-9)
    assert holdout.certify(Wrong()).error_bound == pytest.approx(0.1464349183, abs=1e-9)
    assert Holdout(X, Y, ledger=path).meets(Wrong(), 0.1203) is True
    assert Holdout(X, Y, ledger=path).meets(Wrong(), 0.1203) is False
    third = Holdout(X, Y, ledger=path).certify(Wrong())
    assert third.error_bound == pytest.approx(0.1324008850, abs=1e-9)


def test_a_choice_among_models_is_paid_now_and_later():
    holdout = Holdout(X, Y)
    first = holdout.certify([Wrong(120), Wrong(90), Wrong(300)])
    assert (first.selected, first.error_bound) == (1, limit(90, 2 * 3))
    assert holdout.certify(Wrong()).error_bound == limit(100, 6 * 3 * 1001)
    with pytest.raises(InputError, match="one model"):
        holdout.meets([Wrong(), Wrong()], 0.2)


def test_the_shares_of_all_histories_with_refusals_fit_in_delta():
    growth = 1 + 2 / REFUSAL_ANSWERS
    assert math.fsum(growth ** (k - 1) / (k * (k + 1)) for k in range(1, MAX_LOOKS + 1)) < 1
    assert reuse_price([2, 1001]) == pytest.approx(math.log(12 * 2002))


def test_the_looks_run_out(monkeypatch):
    monkeypatch.setattr(looks, "MAX_LOOKS", 1)
    holdout = Holdout(X, Y)
    holdout.meets(Wrong(), 0.5)
    with pytest.raises(Refused, match="fresh rows"):
        holdout.meets(Wrong(), 0.5)


def test_the_file_is_the_same_whatever_the_answers(tmp_path):
    for n_errors in (0, 700):
        holdout = Holdout(X, Y, ledger=tmp_path / str(n_errors))
        assert holdout.meets(Wrong(n_errors), 0.1) == (n_errors == 0)
        holdout.certify(Wrong(n_errors))
    assert (tmp_path / "0").read_bytes() == (tmp_path / "700").read_bytes()


def test_a_certificate_shows_nothing_but_the_count():
    class Chatty(Wrong):
        def predict(self, X):
            warnings.warn("row 3 is odd", stacklevel=1)
            return super().predict(X)

    other_rows = pd.DataFrame({"number": [0] * 100 + [101] * 900})
    with warnings.catch_warnings(action="error"):
        certificate = Holdout(X, Y).certify(Chatty())
        assert certificate == Holdout(other_rows, other_rows.number % 2).certify(Chatty())


def test_a_failure_is_paid_for_and_tells_nothing_of_the_rows(path):
    class Broken(Wrong):
        def predict(self, X):
            raise ValueError("row 3 is odd")

    holdout = Holdout(X, Y, ledger=path)
    with pytest.raises(InputError, match="could not predict") as failure:
        holdout.meets(Broken(), 0.2)
    assert failure.value.__context__ is None
    assert "row 3" not in str(failure.value)
    assert holdout.certify(Wrong()).error_bound == limit(100, 6 * REFUSAL_ANSWERS)


def test_a_mistake_that_needs_no_rows_is_free(path):
    holdout = Holdout(X, Y, ledger=path)
    for model, bound in ((None, 0.2), (Wrong(), 20)):
        with pytest.raises(InputError):
            holdout.meets(model, bound)
    assert stored_looks(path) == []


def test_the_rows_and_delta_are_fixed(path):
    Holdout(X, Y, ledger=path).meets(Wrong(), 0.2)
    for rows, labels in ((X[:999], Y[:999]), (X, 1 - Y), (X.replace("c", "d"), Y)):
        with pytest.raises(Refused, match="other rows"):
            Holdout(rows, labels, ledger=path)
    with pytest.raises(Refused, match=r"delta=0\.05"):
        Holdout(X, Y, delta=0.1, ledger=path)
    as_polars = pl.DataFrame({"number": X.number * 1.0, "word": ["a", "b", None, "c"] * 250})
    Holdout(as_polars.reverse(), Y[::-1], ledger=path).meets(Wrong(), 0.2)
    assert len(stored_looks(path)) == 2


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: "", "damaged"),
        (lambda text: text[:200], "damaged"),
        (lambda text: text.replace("1001", "2"), "edited or damaged"),
        (lambda text: text.replace("1001", '"x"'), "edited or damaged"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "upgrade"),
        (lambda text: '{"format": "certboost-model"}', "not a certboost ledger"),
        (lambda text: "a,b\n1,2\n", "not a ledger"),
    ],
)
def test_a_damaged_ledger_is_never_started_afresh(path, damage, message):
    Holdout(X, Y, ledger=path).certify(Wrong())
    path.write_text(text := damage(path.read_text()))
    with pytest.raises(InputError, match=message):
        Holdout(X, Y, ledger=path)
    assert path.read_text() == text


def test_a_ledger_that_lost_looks_is_refused(path):
    holdout = Holdout(X, Y, ledger=path)
    empty = path.read_bytes()
    holdout.certify(Wrong())
    for lose in (lambda: path.write_bytes(empty), path.unlink):
        lose()
        with pytest.raises(Refused, match="lost looks"):
            holdout.certify(Wrong())


def test_a_path_that_cannot_be_a_ledger(tmp_path):
    for path in (tmp_path, tmp_path / "absent" / "ledger.json"):
        with pytest.raises(InputError, match="folder that exists"):
            Holdout(X, Y, ledger=path)


def test_no_answer_is_given_unless_the_look_is_stored(path, monkeypatch):
    holdout = Holdout(X, Y, ledger=path)

    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space"):
        holdout.meets(Wrong(), 0.2)
    assert stored_looks(path) == []


def in_processes(*jobs):
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        processes = [multiprocessing.get_context("fork").Process(target=job) for job in jobs]
        for process in processes:
            process.start()
    for process in processes:
        process.join()
    return [process.exitcode for process in processes]


needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


@needs_fork
def test_a_crash_in_mid_write_leaves_the_ledger_whole_and_unlocked(path):
    holdout = Holdout(X, Y, ledger=path)
    holdout.meets(Wrong(), 0.2)

    def crash():
        os.replace = lambda *_: os._exit(9)
        holdout.certify(Wrong())

    assert in_processes(crash) == [9]
    assert Holdout(X, Y, ledger=path).certify(Wrong()).error_bound == limit(100, 6 * 2)


@needs_fork
def test_processes_at_once_lose_no_look_and_share_no_price(path, tmp_path):
    (tmp_path / "link").symlink_to(path)

    def job(name):
        holdout = Holdout(X, Y, ledger=tmp_path / name)
        return lambda: np.save(
            tmp_path / f"{name}.npy", [holdout.certify(Wrong()).error_bound for _ in range(20)]
        )

    assert in_processes(job("link"), job(path.name)) == [0, 0]
    assert len(stored_looks(path)) == 40
    assert len({bound for file in tmp_path.glob("*.npy") for bound in np.load(file)}) == 40


def test_threads_lose_no_look():
    holdout = Holdout(X, Y)
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: holdout.certify(Wrong()).error_bound, range(20)))) == 20


def test_a_ledger_from_the_first_release_opens(path):
    """It holds a count and a pass-or-fail look. Never write this fixture again."""
    shutil.copy(Path(__file__).with_name("ledger-v1.json"), path)
    assert Holdout(X, Y, ledger=path).certify(Wrong()).error_bound == limit(100, 12 * 1001 * 2)
