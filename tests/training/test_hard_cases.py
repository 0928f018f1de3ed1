"""Small inputs on which boosting libraries have failed. Expected values are closed forms."""

import numpy as np
import pandas as pd
import pytest

from certboost import BoostClassifier, CertboostWarning, InputError, load
from certboost._training.settings import Settings
from certboost._training.table import Bins
from certboost.dask._shards import Shard

RULES = ["discrete", "real", "gentle", "logit", "arc-gv"]
FOUR, FIVE = [0, 0, 1, 1], [0, 0, 1, 0, 1]


def column(values):
    return np.array(values, dtype=float)[:, None]


def counting(n):
    return column(range(1, n + 1))


def test_three_rounds_by_hand():
    model = BoostClassifier(n_estimators=3).fit(counting(5), FIVE)
    errors = np.array([1 / 5, 1 / 8, 3 / 14])
    np.testing.assert_allclose(model.estimator_errors_, errors)
    np.testing.assert_allclose(model.estimator_weights_, np.log(1 / errors - 1) / 2)
    scores = np.array([-1.016460763, -1.016460763, 0.369833598, -0.929449386, 1.016460763])
    np.testing.assert_allclose(model.decision_function(counting(5)), scores, atol=1e-9)
    margins = [0.438934906, 0.438934906, 0.159704025, 0.401361069, 0.438934906]
    np.testing.assert_allclose(model.margins(counting(5), FIVE), margins, atol=1e-9)
    first = model.history_[0]
    assert (first["feature"], first["threshold"]) == ("x0", 2.5)
    assert (first["left"], first["loss"]) == pytest.approx((-np.log(2), 0.8))
    weights = list(model.staged_sample_weights(counting(5), FIVE))
    np.testing.assert_allclose(weights[:2], [[0.2] * 5, [1 / 8, 1 / 8, 1 / 8, 1 / 2, 1 / 8]])


@pytest.mark.parametrize("rate", [2, 3, 1000, 0, -1, np.nan, np.inf, "1"])
def test_a_step_that_cannot_lower_the_loss_is_refused(rate):
    with pytest.raises(InputError, match=r"learning_rate.*below 2"):
        BoostClassifier(learning_rate=rate).fit(counting(5), FIVE)


def test_weights_survive_thousands_of_rounds():
    model = BoostClassifier(n_estimators=4000).fit(counting(5), FIVE)
    assert model.estimator_errors_[-1] == pytest.approx(0.190983005625, abs=1e-11)
    assert model.margins(counting(5), FIVE).min() == pytest.approx(0.3330398502, abs=1e-9)
    assert model.history_[-1]["log_of_loss"] + np.log(5) == pytest.approx(-960.9405909, abs=1e-6)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("depth", [1, 3])
@pytest.mark.parametrize("algorithm", RULES[:4])
def test_separable_rows_stay_finite_and_right(algorithm, depth, n_classes):
    y = np.array([0, 0, 1, 0, 1, 1, n_classes - 1, n_classes - 1])
    model = BoostClassifier(algorithm=algorithm, max_depth=depth, n_estimators=900)
    model.fit(counting(8), y)
    assert np.isfinite([entry["log_of_loss"] for entry in model.history_]).all()
    assert np.isfinite(model.predict_proba(counting(8))).all()
    assert (model.predict(counting(8)) == y).all()


def test_a_tiny_weight_is_not_floored():
    model = BoostClassifier(n_estimators=1).fit(counting(5), FIVE, [1, 1, 1, 1e-30, 1])
    assert model.estimator_errors_[0] == pytest.approx(2.5e-31, rel=1e-12, abs=0)
    assert model.estimator_weights_[0] == pytest.approx(35.2319235755)


@pytest.mark.parametrize("algorithm", RULES)
@pytest.mark.parametrize("scale", [1e-320, 1e-300, 1e307])
def test_only_the_ratios_of_weights_matter(algorithm, scale):
    weights, model = (
        np.array([1, 2, 4, 8, 16.0]),
        BoostClassifier(algorithm=algorithm, n_estimators=5),
    )
    expected = model.fit(counting(5), FIVE, weights).decision_function(counting(5))
    found = model.fit(counting(5), FIVE, weights * scale).decision_function(counting(5))
    np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("algorithm", RULES)
@pytest.mark.parametrize("depth", [1, 2])
def test_weights_that_span_all_floats_give_finite_scores(algorithm, depth):
    model = BoostClassifier(algorithm=algorithm, max_depth=depth, n_estimators=30)
    model.fit(counting(5), FIVE, [1e300, 1e-300, 1e300, 1, 5e-324])
    assert np.isfinite(model.decision_function(counting(5))).all()
    assert model.predict(column([1, 3])).tolist() == [0, 1]


def test_a_row_of_weight_zero_places_no_threshold():
    model = BoostClassifier().fit(column([1, 2, 2.2, 3, 4]), [0, 0, 1, 1, 1], [1, 1, 0, 1, 1])
    assert model.history_[0]["threshold"] == 2.5


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 1, -1, 1], "position 2"),
        ([1, np.nan, 1, 1], "finite"),
        ([0, 0, 0, 0], "zero"),
        ([1, 1, 0, 0], "one class"),
        ([1, 1], "each of 4 rows"),
        (list("abcd"), "numbers"),
    ],
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(InputError, match=message):
        BoostClassifier().fit(counting(4), FOUR, weights)


@pytest.mark.parametrize("copies", [1, 10])
def test_a_perfect_first_stump_is_finite_and_loads(copies, tmp_path):
    X, y = np.tile(counting(4), (copies, 1)), FOUR * copies
    BoostClassifier().fit(X, y).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert [entry["threshold"] for entry in model.history_] == [2.5]
    assert "every training row" in model.stop_reason_
    assert np.isfinite(model.estimator_weights_).all()
    assert (model.margins(X, y) == 1).all()


def test_a_perfect_tree_in_a_later_round_outvotes_the_earlier_ones():
    model = BoostClassifier(max_depth=2).fit(counting(5), FIVE)
    assert model.n_estimators_ > 1
    assert model.estimator_errors_[-1] == 0
    assert model.estimator_weights_[-1] > model.estimator_weights_[:-1].sum()


@pytest.mark.parametrize("algorithm", RULES)
@pytest.mark.parametrize("copies", [1, 3, 5, 7])
def test_exclusive_or_defeats_stumps_and_not_trees(algorithm, copies):
    X, y = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (copies, 1)), [0, 1, 1, 0] * copies
    with pytest.warns(CertboostWarning, match="better than chance"):
        model = BoostClassifier(algorithm=algorithm).fit(X, y)
    assert model.n_estimators_ == 0
    assert (model.margins(X, y) == 0).all()
    assert (model.predict_proba(X) == 0.5).all()
    assert model.predict(X).tolist() == [0] * len(y)
    assert model.set_params(max_depth=2, n_estimators=1).fit(X, y).score(X, y) == 1


def test_constant_columns_give_the_constant_voter():
    model = BoostClassifier().fit(np.c_[np.ones(4), np.full(4, np.nan)], [0, 1, 1, 1])
    assert [entry["feature"] for entry in model.history_] == [None]
    assert "better than chance" in model.stop_reason_
    np.testing.assert_allclose(model.predict_proba([[7, 7]]), [[0.25, 0.75]])


def test_one_class_is_an_error():
    with pytest.raises(InputError, match="one class"):
        BoostClassifier().fit(counting(4), [1] * 4)


def test_probabilities_are_the_class_shares():
    X, y = column([0] * 10 + [1] * 10), [1] * 4 + [0] * 10 + [1] * 6
    model = BoostClassifier().fit(X, y)
    np.testing.assert_allclose(model.decision_function(column([0, 1])), [-0.202732554, 0.202732554])
    np.testing.assert_allclose(model.predict_proba(column([0, 1]))[:, 1], [0.4, 0.6])


@pytest.mark.parametrize(
    ("criterion", "threshold", "error"), [("loss", 7.5, 0.2), ("gini", 4.5, 0.3)]
)
def test_the_criterion_picks_the_stump(criterion, threshold, error):
    y = [0, 0, 0, 0, 1, 0, 0, 1, 1, 0]
    (entry,) = BoostClassifier(n_estimators=1, criterion=criterion).fit(counting(10), y).history_
    assert (entry["threshold"], entry["error"]) == pytest.approx((threshold, error))


@pytest.mark.parametrize("max_bins", ["auto", 255])
@pytest.mark.parametrize(
    "values",
    [
        1_700_000_000 + np.arange(4),
        [1e-9, 2e-9, 3e-9, 4e-9],
        [1e308, 1.2e308, 1.6e308, 1.7e308],
        [-np.finfo(float).max, -1e308, 1e308, np.finfo(float).max],
        [1, 1 + 2**-52, 1 + 2**-51, 2],
        [-0.0, 0.0, 5e-324, 1e-323],
        [1, 2, np.nan, np.nan],
        [np.nan, -np.nan, 1, 2],
    ],
)
def test_extreme_and_missing_values_are_separated(values, max_bins):
    model = BoostClassifier(max_bins=max_bins).fit(column(values), FOUR)
    assert model.estimator_errors_.tolist() == [0]
    assert model.predict(column(values)).tolist() == FOUR


def test_many_values_that_differ_in_their_last_bits_are_sorted():
    steps = np.random.default_rng(0).permutation(3000)
    model = BoostClassifier().fit(column(1 + steps * 2.0**-52), steps > 1234)
    assert model.estimator_errors_.tolist() == [0]
    assert model.history_[0]["threshold"] == 1 + 1234 * 2.0**-52


def test_a_threshold_is_compared_in_float64():
    model = BoostClassifier().fit(counting(4), FOUR)
    assert model.predict(column([2.5, 2.50000001])).tolist() == [0, 1]


@pytest.mark.parametrize("heavier", [0, 1])
def test_gaps_and_levels_new_at_predict_go_to_the_heavier_side(heavier):
    weights = np.where(np.array(FOUR) == heavier, 2, 1)
    numbers = BoostClassifier().fit(counting(4), FOUR, weights)
    assert numbers.predict(column([np.nan])).tolist() == [heavier]
    words = BoostClassifier().fit(pd.DataFrame({"c": list("abcd")}), FOUR, weights)
    assert words.predict(pd.DataFrame({"c": ["new", None]})).tolist() == [heavier] * 2


def test_columns_are_matched_by_name_and_a_wrong_width_is_an_error():
    y = np.array(FOUR * 10)
    frame = pd.DataFrame({"a": y, "b": 1 - y})
    model = BoostClassifier().fit(frame, y)
    assert (model.predict(frame[["b", "a"]]) == y).all()
    with pytest.raises(InputError, match="3 features"):
        model.predict(np.zeros((2, 3)))


@pytest.mark.parametrize("labels", [("no", "yes"), (-1, 1), (1, 2), (False, True)])
def test_any_two_labels_come_back_as_given(labels):
    y = np.array(labels)[FOUR]
    model = BoostClassifier(class_weight={labels[1]: 2, labels[0]: 1}).fit(counting(4), y)
    np.testing.assert_array_equal(model.predict(counting(4)), y, strict=True)
    assert (model.margins(counting(4), y) > 0).all()
    with pytest.raises(InputError, match="does not know"):
        model.margins(counting(4), ["other"] * 4)


@pytest.mark.parametrize("scale", [5e-324, 1e-300, 1.0, 1.7e306])
@pytest.mark.parametrize("n_cuts", [0, 1, 2, 254])
def test_unsorted_values_fall_into_the_bins_that_a_plain_search_finds(scale, n_cuts):
    rng = np.random.default_rng(n_cuts)
    drawn = np.clip(rng.standard_cauchy(3000), -100, 100) * scale
    cuts = np.unique(drawn[:n_cuts])
    values = np.concatenate([drawn, np.nextafter(cuts, np.inf), [0, -0.0, 1.7e308, -1.7e308]])
    X, rows = column([*values, np.nan]), np.arange(len(values) + 1)
    bins = Bins([cuts], np.zeros(1, int))
    shard = Shard(X, rows % 2, rows, 2, bins, Settings(min_rows=2))
    (histogram,) = shard.answer((0, *[np.zeros(0, int)] * 4, 0.0)).sums
    expected = np.bincount(np.searchsorted(cuts, values), minlength=len(cuts) + 1)
    assert histogram[-1].tolist() == [1, *expected]


@pytest.mark.parametrize("layout", ["full", "mostly zeros"])
def test_cuts_from_a_sample_are_applied_to_every_row(layout, monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.integers(1, 9, size=(3000, 300)) * 1.0
    X[rng.random(X.shape) < (0.1 if layout == "full" else 0.8)] = 0
    X[rng.random(X.shape) < 0.02] = np.nan
    y = np.nansum(X[:, ::50], axis=1) + rng.normal(size=len(X)) > np.nanmean(X) * 6
    exact = BoostClassifier(n_estimators=20).fit(X, y)
    monkeypatch.setattr("certboost._training.table._SAMPLE", 2000)
    sampled = BoostClassifier(n_estimators=20, max_bins=255).fit(X, y)
    np.testing.assert_array_equal(sampled.decision_function(X), exact.decision_function(X))
