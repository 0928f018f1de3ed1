import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csr_array, random_array

from certboost import CertboostWarning, certify
from certboost._sampling.independence import signs_of_dependence

pytestmark = pytest.mark.filterwarnings("error")


def measurements(n=400):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n, 3)), rng.integers(2, size=n)


class Constant:
    classes_ = (0, 1)

    def predict(self, X):
        return np.zeros(X.shape[0], int)


@pytest.mark.parametrize("table", [np.asarray, csr_array, pd.DataFrame, pl.DataFrame])
def test_oversampled_measurements_warn_and_the_certificate_says_so(table):
    X, y = measurements()
    rows = np.random.default_rng(1).integers(400, size=600)
    with pytest.warns(CertboostWarning, match=f"{600 - len(set(rows))} of the 600 rows repeat"):
        certificate = certify(Constant(), table(X[rows]), y[rows])
    assert "repeat another row" in certificate.notes[-1]
    assert not certify(Constant(), table(X[rows]), y[rows], groups=rows).notes
    assert not certify(Constant(), table(X), y).notes


@pytest.mark.parametrize("n_copies", [2, 5])
def test_a_table_of_categories_appended_to_itself_warns(n_copies):
    X, y = np.random.default_rng(0).choice(["a", "b"], (500, 10)), measurements(500)[1]
    assert not signs_of_dependence(X, y)
    (sign,) = signs_of_dependence(np.tile(X, (n_copies, 1)), np.tile(y, n_copies))
    assert re.search("repeat another row", sign)


def test_rows_that_are_equal_by_chance_never_warn():
    rng = np.random.default_rng(0)
    for _ in range(100):
        n, width, levels = rng.integers([20, 1, 2], [3000, 12, 12])
        assert not signs_of_dependence(rng.integers(levels, size=(n, width)), rng.random(n) < 0.5)


@pytest.mark.parametrize("name", ["patient_id", "PatientID", "subject", "customer no"])
def test_a_repeating_id_warns(name):
    X, y = measurements()
    (sign,) = signs_of_dependence(pd.DataFrame({name: np.arange(400) // 4, "x": X[:, 0]}), y)
    assert re.search(f"'{name}' looks like an ID.*400 rows share 100", sign)


def test_other_columns_do_not():
    X, y = measurements()
    counter = np.arange(400)
    columns = {"id": counter, "region_id": counter % 5, "paid": counter // 4, "x": X[:, 0]}
    assert not signs_of_dependence(pd.DataFrame(columns), y)


@pytest.mark.parametrize(
    "rows", [[{"a": 1}, {"b": 2}], np.zeros((2, 3, 3)), pd.DataFrame({"tags": [[1], [2, 3]]})]
)
def test_rows_that_only_another_library_can_read_pass(rows):
    assert signs_of_dependence(rows, [0, 1]) == ()


@pytest.mark.parametrize("seed", range(5))
def test_zeros_and_caps_that_tie_by_chance_never_warn(seed):
    rng, y = np.random.default_rng(seed), measurements(300)[1]
    cells = random_array((300, 3), density=0.5, random_state=seed).tocsr()
    whole_rows = rng.normal(size=(300, 3)) * (rng.random((300, 1)) < 0.6)
    with_levels = np.column_stack([whole_rows, rng.integers(6, size=300)])
    for X in (
        cells,
        cells.toarray(),
        whole_rows,
        with_levels,
        rng.normal(size=(300, 2)).clip(0, 2),
    ):
        assert not signs_of_dependence(X, y)
        assert not signs_of_dependence(X, np.zeros(300))


def test_an_oversampled_rare_class_warns():
    X, _ = measurements()
    rows = np.append(np.arange(400), np.random.default_rng(1).integers(15, size=370))
    (sign,) = signs_of_dependence(X[rows], rows < 15)
    assert re.search("370 of the 770 rows repeat", sign)
