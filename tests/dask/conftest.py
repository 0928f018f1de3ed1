"""One real cluster for all these tests: a scheduler here, and workers in processes of their own."""

import logging
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster


def pytest_collection_modifyitems(items):
    """The scheduler's thread lives until the end, and can upset Python 3.11's parser in others."""
    items.sort(key=lambda item: item.path.parent.name == "dask")


class Workers:
    """With no supervisor, so that a killed one stays dead."""

    def __init__(self, client, folder):
        self.client, self.processes, self._folder = client, [], folder

    def bring_to(self, n):
        options = ["--no-nanny", "--no-dashboard", "--host", "127.0.0.1", "--nthreads", "2"]
        options += ["--local-directory", self._folder]
        command = [sys.executable, "-m", "distributed.cli.dask_worker"]
        while len(self.processes) < n:
            arguments = [*command, self.client.scheduler.address, *options]
            self.processes.append(subprocess.Popen(arguments, stderr=subprocess.DEVNULL))
        self.client.wait_for_workers(n, timeout=120)

    def kill(self, n=1):
        for _ in range(n):
            process = self.processes.pop()
            process.kill()
            process.wait()


@pytest.fixture(scope="session")
def _workers(tmp_path_factory):
    no_dashboard = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(
        n_workers=0, host="127.0.0.1", scheduler_kwargs=no_dashboard, silence_logs=logging.CRITICAL
    )
    with cluster, Client(cluster, set_as_default=False) as client:
        workers = Workers(client, str(tmp_path_factory.mktemp("workers")))
        yield workers
        workers.kill(len(workers.processes))


@pytest.fixture
def workers(_workers):
    _workers.bring_to(2)
    return _workers


@pytest.fixture
def client(workers):
    return workers.client


@pytest.fixture(scope="session")
def loans():
    """Numbers, a date, categories of words and of numbers, gaps in each, and labels as text."""
    random, n = np.random.default_rng(7), 3000
    frame = pd.DataFrame(
        {
            "income": random.lognormal(size=n),
            "age": random.integers(18, 80, n),
            "town": random.choice(["Ayr", "Bath", "Cork", "Derry", "Ely"], n),
            "branch": pd.Categorical(random.choice([10, 20, 30, 40], n)),
            "opened": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(900, size=n), "D"),
        }
    )
    risk = np.log(frame.income) * (frame.age > 40) + frame.town.isin(["Ayr", "Ely"])
    risk += (frame.branch == 20) + (frame.opened > "2021-06-01") * 0.5
    for name in "income", "town", "opened":
        frame[name] = frame[name].mask(random.random(n) < 0.05)
    return frame.assign(repaid=np.where(risk + random.normal(size=n) / 2 > 0.8, "no", "yes"))
