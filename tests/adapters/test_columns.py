"""A model is certified on the columns that it was trained on, or not at all."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xgboost
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

from certboost import BoostClassifier, CertifiedClassifier, InputError, certify

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CELLS = np.random.default_rng(0).normal(size=(400, 3))
TRAIN, ROWS = (pd.DataFrame(part, columns=["a b", "c", "d"]) for part in np.split(CELLS, 2))
Y_TRAIN, Y = np.split((CELLS[:, 0] > 0).astype(int), 2)
SWAPPED = ROWS[["c", "a b", "d"]]
TABLES = [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas]


def lgbm():
    return lightgbm.LGBMClassifier(n_estimators=3, n_jobs=1, verbose=-1)


def xgb():
    return xgboost.XGBClassifier(n_estimators=3, n_jobs=1)


def cat(**options):
    quiet = {"verbose": False, "allow_writing_files": False, "thread_count": 1}
    return catboost.CatBoostClassifier(iterations=3, depth=2, **quiet, **options)


class Homemade:
    def __init__(self, inner, columns=None):
        self.parts, self.columns = {"inner": inner}, columns

    def fit(self, X, y):
        self.parts["inner"].fit(X, y)
        return self

    def predict(self, X):
        return self.parts["inner"].predict(X[self.columns] if self.columns else X)


WRAPPERS = {
    "none": lambda inner: inner,
    "threshold": FixedThresholdClassifier,
    "frozen": lambda inner: FrozenEstimator(inner.fit(TRAIN, Y_TRAIN)),
    "calibrated": lambda inner: CalibratedClassifierCV(inner, cv=2),
    "voting": lambda inner: VotingClassifier([("only", inner)]),
    "stacking": lambda inner: StackingClassifier([("only", inner)], cv=2),
    "one against the rest": OneVsRestClassifier,
    "search": lambda inner: GridSearchCV(inner, {"max_depth": [2]}, cv=2),
    "idle steps": lambda inner: make_pipeline("passthrough", FunctionTransformer(), inner),
    "nested": lambda inner: make_pipeline(FixedThresholdClassifier(OneVsRestClassifier(inner))),
    "homemade": Homemade,
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("inner", [lgbm, xgb])
def test_swapped_columns_are_refused_through_any_wrapper_and_table(inner, wrapper):
    model = WRAPPERS[wrapper](inner()).fit(TRAIN, Y_TRAIN)
    for table in TABLES:
        assert certify(model, table(ROWS), Y).n_errors == np.sum(model.predict(ROWS) != Y)
        with pytest.raises(InputError, match=r"would take 'c' for 'a_b'|[Ff]eature.names"):
            certify(model, table(SWAPPED), Y)


@pytest.mark.parametrize("table", TABLES)
def test_bare_boosters_and_other_names(table):
    boosters = lgbm().fit(TRAIN, Y_TRAIN).booster_, xgb().fit(TRAIN, Y_TRAIN).get_booster()
    for model in *boosters, FixedThresholdClassifier(lgbm()).fit(TRAIN, Y_TRAIN):
        for rows in SWAPPED, ROWS.rename(columns={"a b": "id"}):
            with pytest.raises(InputError, match=r"by position|feature_names mismatch"):
                certify(model, table(rows), Y)


def test_columns_named_by_numbers_and_rows_without_names():
    years = {"a b": 2020, "c": 2021, "d": 2022}
    model = lgbm().fit(TRAIN.rename(columns=years), Y_TRAIN)
    with pytest.raises(InputError, match="would take '2021' for '2020'"):
        certify(model, SWAPPED.rename(columns=years), Y)
    unnamed = lgbm().fit(TRAIN.to_numpy(), Y_TRAIN)
    counts = {certify(unnamed, ROWS, Y).n_errors, certify(model, ROWS.to_numpy(), Y).n_errors}
    assert counts == {certify(model, pd.DataFrame(ROWS.to_numpy()), Y).n_errors}


@pytest.mark.parametrize("method", ["predict", "predict_proba", "answers"])
def test_a_certified_model_of_another_library_refuses_swapped_columns(method):
    years = {"a b": 2020, "c": 2021, "d": 2022}
    for estimator, names in (lgbm(), {}), (LogisticRegression(), years):
        model = CertifiedClassifier(estimator).fit(TRAIN.rename(columns=names), Y_TRAIN)
        assert len(getattr(model, method)(ROWS.rename(columns=names))) == len(ROWS)
        with pytest.raises(InputError, match="reads columns by position"):
            getattr(model, method)(SWAPPED.rename(columns=names))
    by_name = CertifiedClassifier(cat()).fit(TRAIN, Y_TRAIN)
    assert np.array_equal(getattr(by_name, method)(SWAPPED), getattr(by_name, method)(ROWS))


def test_models_that_pick_columns_by_name_take_any_order():
    picker = make_column_transformer(("passthrough", ["d", "a b", "c"]))
    picker.set_params(verbose_feature_names_out=False).set_output(transform="pandas")
    by_name = make_pipeline(picker, lgbm()), Homemade(lgbm(), list(TRAIN)), cat()
    for model in *by_name, FixedThresholdClassifier(BoostClassifier(n_estimators=2)):
        model.fit(TRAIN, Y_TRAIN)
        assert certify(model, SWAPPED, Y).n_errors == np.sum(model.predict(ROWS) != Y)


def test_the_boosters_of_a_cross_validation_are_certified_one_by_one():
    settings = {"objective": "binary", "verbose": -1, "num_threads": 1}
    found = lightgbm.cv(
        settings, lightgbm.Dataset(TRAIN, Y_TRAIN), 3, nfold=2, return_cvbooster=True
    )
    with pytest.raises(InputError, match=r"CVBooster.*\.boosters"):
        certify(found["cvbooster"], ROWS, Y)
    assert certify(found["cvbooster"].boosters, ROWS, Y).n_models == 2


def test_a_model_with_several_labels_for_a_row_names_the_remedy():
    both = np.column_stack([Y_TRAIN, TRAIN["c"] > 0])
    plain = DecisionTreeClassifier(), xgb(), cat(loss_function="MultiLogloss")
    wrapped = OneVsRestClassifier(LogisticRegression()), ClassifierChain(LogisticRegression())
    models = [model.fit(TRAIN, both) for model in (*plain, *wrapped, make_pipeline(xgb()))]
    for model in *models, models[1].get_booster():
        for labels in Y, both:
            with pytest.raises(InputError, match=r"multi-label.*certify_predictions"):
                certify(model, ROWS, labels)
