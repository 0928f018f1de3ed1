"""Training on a real cluster gives one machine's model."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.base import clone
from sklearn.datasets import make_classification

import certboost
from certboost import BoostClassifier, InputError
from certboost.dask import DaskBoostClassifier, _survey, predict
from certboost.dask._collections import partitions_of
from certboost.dask._draw import Draw
from tests.dask.comparing import apart, assert_same_model, cut_at


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"algorithm": "logit", "max_depth": 3, "min_samples_leaf": 10, "max_bins": 40},
        {"algorithm": "real", "class_weight": "balanced", "monotonic_cst": {"age": 1}},
        {"algorithm": "gentle", "categorical_features": ["age"]},
    ],
    ids=lambda settings: settings.get("algorithm", "discrete"),
)
def test_frames_with_empty_and_one_class_partitions(client, loans, settings):
    rows = loans.sort_values("repaid")
    X, y = cut_at(rows, [0, 500, 500, 501, 2500])
    ours = DaskBoostClassifier(n_estimators=6, client=client, **settings).fit(X, y)
    theirs = BoostClassifier(n_estimators=6, **{"max_bins": 255, **settings}).fit(*apart(rows))
    assert_same_model(ours.model_, theirs.model_)
    assert ours.model_.settings == theirs.model_.settings


def test_arrays_with_weights_and_three_classes(client):
    X, y = make_classification(1200, 6, n_informative=4, n_classes=3, random_state=0)
    weights = np.random.default_rng(0).integers(4, size=1200) * (np.arange(1200) >= 300)
    settings = {"algorithm": "real", "n_estimators": 3, "max_bins": 32, "class_weight": {0: 2}}
    chunked = da.from_array(X, (300, 4)), da.from_array(y, 500), da.from_array(weights, 700)
    ours = DaskBoostClassifier(client=client, **settings).fit(*chunked)
    theirs = BoostClassifier(**settings).fit(X, y, weights)
    assert_same_model(ours.model_, theirs.model_)
    assert ours.score(*chunked) == pytest.approx(theirs.score(X, y, weights))


def test_the_result_is_an_ordinary_model(client, loans, tmp_path):
    (X, y), local = cut_at(loans, [1000, 1000]), apart(loans)[0]
    model = DaskBoostClassifier(n_estimators=4, client=client).fit(X, y)
    model.save(tmp_path / "model.json")
    loaded = certboost.load(tmp_path / "model.json")
    for method in "predict", "predict_proba", "decision_function":
        expected = getattr(loaded, method)(local)
        for lazy in getattr(model, method)(X), predict(loaded, X, method=method):
            np.testing.assert_array_equal(client.compute(lazy).result(), expected)
        for copy in model, model.to_local(), pickle.loads(pickle.dumps(model)):
            np.testing.assert_array_equal(getattr(copy, method)(local), expected)
    assert type(model.to_local()) is BoostClassifier
    assert clone(model).get_params() == model.get_params()
    assert repr(DaskBoostClassifier(max_depth=2)) == "DaskBoostClassifier(max_depth=2)"


def test_a_sample_gives_the_cuts_and_all_rows_give_the_levels(client):
    n, random = 260_000, np.random.default_rng(0)
    rare = np.where(np.arange(n) % 2000 == 0, np.arange(n) + 10, random.integers(3, size=n))
    frame = pd.DataFrame({"x": random.random(n), "code": rare, "y": random.random(n) < 0.5})
    surveys = []
    for ends in [100_000], [7, 90_000, 200_001]:
        partitions = partitions_of(client, *cut_at(frame, ends)).census()
        surveys.append(_survey.survey(partitions, Draw(0, n), ["code"]))
    one, other = (survey.bins(10).cuts for survey in surveys)
    np.testing.assert_array_equal(one, other)
    np.testing.assert_allclose(one, np.arange(1, 10) / 10, atol=0.005)
    sample, schema = surveys[0].sample, surveys[0].schema
    assert sample["code"].n_unique() < len(schema.features[1].levels)
    assert schema.features[1].levels == tuple(np.unique(rare))
    assert np.count_nonzero(np.diff(sample["x"]) < 0) == 1  # Sorted within each partition.


def test_a_faulty_cell_is_named_by_its_partition_and_row(client, loans):
    rows = loans.assign(income=loans.income.mask(loans.index == 1203, np.inf))
    with pytest.raises(InputError, match=r"Partition 1: In column 'income', row 203 .* infinite"):
        DaskBoostClassifier(client=client).fit(*cut_at(rows, [1000]))
    rows = loans.assign(repaid=loans.repaid.mask(loans.index == 5))
    with pytest.raises(InputError, match="Partition 0: y has no label"):
        DaskBoostClassifier(client=client).fit(*cut_at(rows, [1000]))


def test_labels_must_be_partitioned_as_the_rows_are(client, loans):
    X, y = cut_at(loans, [1000])
    for labels, message in [
        (cut_at(loans, [1001])[1], "X has [12],000 rows and y 1,(001|999)"),
        (cut_at(loans[::-1], [1000])[1], "different indexes"),
        (y.repartition(npartitions=1), "X has 2 partitions and y 1"),
    ]:
        with pytest.raises(InputError, match=message):
            DaskBoostClassifier(client=client).fit(X, labels)


UNREADABLE = da.map_blocks(lambda: 1 / 0, chunks=((4,), (2,)), meta=np.empty((0, 0)))


@pytest.mark.parametrize(
    ("settings", "X", "message"),
    [
        ({"n_iter_no_change": 5}, UNREADABLE, "n_iter_no_change is not supported on a cluster"),
        ({"subsample": 0.5}, UNREADABLE, "subsample=0.5 is not supported on a cluster"),
        ({"splitter": "random"}, UNREADABLE, "splitter='random' is not supported on a cluster"),
        ({"algorithm": "lp"}, UNREADABLE, "'lp' is not supported on a cluster"),
        ({"warm_start": True}, UNREADABLE, "warm_start is not supported.*checkpoint"),
        ({"algorithm": "best"}, UNREADABLE, "algorithm is 'best'"),
        ({"checkpoint": "no/such/folder.json"}, UNREADABLE, "Cannot write"),
        ({}, np.ones((4, 2)), "not a Dask array or frame"),
        ({}, da.ones((4, 2)).map_blocks(scipy.sparse.csr_array), "dense NumPy chunks only"),
        ({}, UNREADABLE, "There is no Dask client"),
    ],
)
def test_what_cannot_be_done_is_refused_before_any_work(settings, X, message):
    with pytest.raises(InputError, match=message):
        DaskBoostClassifier(**settings).fit(X, da.arange(4) % 2)
