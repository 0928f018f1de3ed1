import contextlib
import json
import multiprocessing
import os
import shutil
import signal
import time
import warnings
from pathlib import Path

import numpy as np
import pytest

from certboost import InputError, Monitor, Refused

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state.json"


def add(monitor, n_errors=50, **known_by):
    monitor.update(np.ones(500, int), 1 * (np.arange(500) >= n_errors), **known_by)


def stored(path):
    return Monitor(0.1, state=path).to_dict()


def start(job):
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        process = multiprocessing.get_context("fork").Process(target=job)
        process.start()
    return process


def finish(*processes):
    for process in processes:
        process.join()
    return [process.exitcode for process in processes]


def test_runs_carry_on_from_the_file_and_the_alarm_stays(path):
    assert stored(path)["n_batches"] == 0
    assert not path.exists()
    for n_errors in 50, 65, 80:
        add(Monitor(0.1, state=path), n_errors)
    assert stored(path)["evidence"] == pytest.approx(512.1172542)
    add(Monitor(0.1, state=path), 0)
    assert Monitor(0.1, state=path).alarm


def test_a_file_of_the_first_format_opens_and_knows_its_rows(path):
    """It holds batches of 50 and 65 errors. Never write this fixture again."""
    shutil.copy(Path(__file__).with_name("state-v1.json"), path)
    monitor = Monitor(0.1, state=path)
    for rows in np.arange(500), np.arange(1000):
        with pytest.raises(InputError, match="already counted"):
            monitor.update(rows % 2, rows % 2, X=rows[:, None] / 7)
    add(monitor, 80)
    assert monitor.evidence == pytest.approx(512.1172542)


@pytest.mark.parametrize("other", [{"limit": 0.2}, {"delta": 0.1}, {"label": 1}, {"model": "v2"}])
def test_another_watch_is_refused(path, other):
    options = {"limit": 0.1, "model": "v1", "state": path}
    opened_early = Monitor(**options | other)
    add(Monitor(**options))
    before = path.read_bytes()
    for attempt in lambda: Monitor(**options | other), lambda: add(opened_early):
        with pytest.raises(Refused, match=f"another {next(iter(other))}"):
            attempt()
    assert path.read_bytes() == before


def test_a_label_typed_as_text_is_the_same_label(path):
    add(Monitor(0.1, label=np.int64(1), state=path))
    add(Monitor(0.1, label="1", state=path))
    assert json.loads(path.read_text())["watch"]["label"] == 1


def test_it_holds_no_rows_and_a_repeat_leaves_it_unchanged(path):
    X = [[f"secret {k}"] for k in range(500)]
    add(Monitor(0.1, state=path), X=X)
    before = path.read_bytes()
    assert b"secret" not in before
    assert len(before) < 1200
    with pytest.raises(InputError, match="already counted"):
        add(Monitor(0.1, state=path), X=X)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: "", "damaged"),
        (lambda text: text[:200], "damaged"),
        (lambda text: text.replace('"n_errors": 50', '"n_errors": 5'), "edited or damaged"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "upgrade"),
        (lambda text: '{"format": "certboost-ledger"}', "not a certboost monitor state"),
    ],
)
def test_a_damaged_state_is_never_started_afresh(path, damage, message):
    add(monitor := Monitor(0.1, state=path))
    path.write_text(text := damage(path.read_text()))
    for attempt in lambda: Monitor(0.1, state=path), lambda: add(monitor):
        with pytest.raises(InputError, match=message):
            attempt()
    assert path.read_text() == text


def test_a_state_that_lost_batches_is_refused(path):
    add(monitor := Monitor(0.1, state=path))
    earlier = path.read_bytes()
    add(monitor)
    for lose in lambda: path.write_bytes(earlier), path.unlink:
        lose()
        with pytest.raises(Refused, match="lost batches"):
            add(monitor)


@needs_fork
def test_two_writers_lose_no_batch_and_count_none_twice(path, tmp_path):
    (tmp_path / "link").symlink_to(path)

    def write(name):
        monitor = Monitor(0.1, state=tmp_path / name)
        for k in range(15):
            add(monitor, batch=f"{name} {k}")
            with contextlib.suppress(InputError):
                add(monitor, batch=f"both {k}")

    assert finish(start(lambda: write("link")), start(lambda: write(path.name))) == [0, 0]
    names = [batch["name"] for batch in stored(path)["batches"]]
    assert len(names) == len(set(names)) == 45


@needs_fork
def test_a_writer_that_is_killed_leaves_a_whole_state_and_no_lock(path):
    def write_for_ever():
        monitor = Monitor(0.1, state=path)
        while True:
            add(monitor)

    counts = [0]
    for pause in np.linspace(0, 0.01, 8):
        writer = start(write_for_ever)
        while stored(path)["n_batches"] == counts[-1] and writer.is_alive():
            time.sleep(0.002)
        time.sleep(pause)
        writer.kill()
        assert finish(writer) == [-signal.SIGKILL]
        counts.append(stored(path)["n_batches"])
    unbroken = Monitor(0.1)
    for _ in range(counts[-1]):
        add(unbroken)
    assert stored(path) == unbroken.to_dict()


@needs_fork
def test_a_write_that_runs_out_of_room_counts_nothing(path):
    add(monitor := Monitor(0.1, state=path))
    before = path.read_bytes()

    def write_without_room():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))
        with pytest.raises(InputError, match="that has room"):
            add(monitor, 400, batch="june")
        assert not monitor.alarm

    assert finish(start(write_without_room)) == [0]
    assert path.read_bytes() == before
    assert {file.name for file in path.parent.iterdir()} <= {"state.json", "state.json.lock"}
    add(monitor, 400, batch="june")
