import os

import joblib
import pytest

from certboost._base import threads
from certboost._base.threads import count_threads
from tests.samples import loans, run


@pytest.fixture
def eight_cores(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 8)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


@pytest.mark.parametrize(
    ("share", "expected"), [("3", 3), ("3,2", 3), ("64", 8), ("", 8), ("0", 8), ("many", 8)]
)
def test_all_cores_keeps_within_a_given_share(eight_cores, monkeypatch, share, expected):
    monkeypatch.setenv("OMP_NUM_THREADS", share)
    assert [count_threads(n) for n in (-1, -2, -99, None, 5)] == [expected, expected - 1, 1, 1, 5]


def test_all_cores_keeps_within_the_limit_that_joblib_finds(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert count_threads(-1) == 1


def test_joblib_workers_share_the_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    counts = joblib.Parallel(2)(joblib.delayed(count_threads)(-1) for _ in range(2))
    assert counts == [max(joblib.cpu_count() // 2, 1)] * 2


def test_a_command_keeps_to_its_threads(eight_cores, monkeypatch, tmp_path):
    found, usable = [], threads._usable_cores
    monkeypatch.setattr(threads, "_usable_cores", lambda: found.append(usable()) or found[-1])
    X, y = loans()
    X.with_columns(repaid=y).write_csv(tmp_path / "loans.csv")
    fit = "fit", tmp_path / "loans.csv", "--target", "repaid", "--rounds", 5, "-o", tmp_path / "m"
    assert run(*fit, "--threads", 3).exit_code == 0
    assert set(found) == {3}
    assert run(*fit, "--threads", 0).exit_code == 2
    assert run(*fit, "--threads", 2, "--delta", "small").exit_code == 2
    assert "OMP_NUM_THREADS" not in os.environ
