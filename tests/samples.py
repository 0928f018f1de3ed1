"""Small tables with every kind of column, and quick models of them."""

import numpy as np
import polars as pl
from click.testing import CliRunner

from certboost import BoostClassifier, CertifiedClassifier
from certboost._cli import main


def loans(n=600, seed=0, labels=("no", "yes")):
    rng = np.random.default_rng(seed)
    income, age = rng.normal(50, 15, n).round(1), rng.integers(18, 80, n)
    region = rng.choice(["north", "south", "east", "west"], n)
    score = (income - 50) / 10 + (region == "south") + (age - 49) / 30 + rng.normal(0, 0.6, n)
    income[rng.random(n) < 0.05] = np.nan
    X = pl.DataFrame({"income": income, "age": age, "region": region}, nan_to_null=True)
    cuts = np.linspace(-1.5, 2, len(labels) + 1)[1:-1]
    return X, pl.Series("repaid", np.array(labels)[np.digitize(score, cuts)])


def certified(learner=None, **options):
    learner = BoostClassifier(n_estimators=20) if learner is None else learner
    return CertifiedClassifier(learner, **{"random_state": 0, **options})


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
