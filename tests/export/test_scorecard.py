"""A scorecard for review: its scale, its counts, its rounding and the size of its bands."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from certboost import BoostClassifier, BoostClassifierCV, CertboostWarning, InputError
from tests.export.models import fitted, from_trees, with_threshold


def loans(n_rows=1000, seed=0):
    rng = np.random.default_rng(seed)
    shares = [0.4, 0.3, 0.26, 0.02, 0.02]
    X = pd.DataFrame(
        {
            "age": np.where(rng.random(n_rows) < 0.1, np.nan, rng.integers(18, 80, n_rows)),
            "debt": rng.exponential(size=n_rows).round(2) * (rng.random(n_rows) < 0.6),
            "job": rng.choice(["cook", "nurse", "pilot", "diver", "judge"], n_rows, p=shares),
        }
    )
    risk = (X["age"] < 30) + X["debt"] + X["job"].isin(["cook", "diver"]) + rng.normal(size=n_rows)
    return X, np.where(risk > 1.7, "bad", "good")


X, Y = loans()


@pytest.fixture(scope="module")
def model():
    return BoostClassifier(algorithm="logit", n_estimators=40).fit(X, Y)


def rows_of_each_line(card, rows):
    """Read the card as a person would."""
    taken = {}
    for line in card:
        if line["feature"] is None:
            yield np.ones(len(rows), bool)
            continue
        cells = rows[line["feature"]]
        if line["rule"].startswith("missing"):
            fits = ~taken[line["feature"]]
        elif line["level"] is not None:
            fits = cells == line["level"]
        else:
            low, high = np.array([line["above"], line["up_to"]], float)
            fits = cells.notna() & ~(cells <= low) & ~(cells > high)
        taken[line["feature"]] = taken.get(line["feature"], False) | fits
        yield fits.to_numpy()


def totals(card, rows, column):
    pairs = zip(card, rows_of_each_line(card, rows), strict=True)
    return sum(line[column] * fits for line, fits in pairs)


@pytest.mark.parametrize(("event", "place"), [("bad", 0), ("good", 1)])
def test_scaled_totals_are_the_odds_against_the_event(model, event, place):
    card = model.scorecard(pos_label=event, base_score=500, base_odds=10, pdo=40)
    chances = model.predict_proba(X)
    odds = chances[:, 1 - place] / chances[:, place]
    np.testing.assert_allclose(totals(card, X, "scaled_points"), 500 + 40 * np.log2(odds / 10))
    assert [line["points"] for line in card] == [line["points"] for line in model.scorecard()]


def test_the_usual_scale_has_600_points_at_50_to_1_and_620_at_100():
    model = from_trees([(0, 0.0, -np.log(50) / 2, -np.log(100) / 2)])
    found = totals(model.scorecard(pdo=20), pd.DataFrame({"x0": [-1, 1]}), "scaled_points")
    np.testing.assert_allclose(found, [600, 620])


def test_each_band_counts_its_rows_and_events(model):
    rows, labels = loans(150, seed=1)
    rows.loc[:3, "job"], rows["debt"] = "unseen", rows["debt"].round(1) + 0.005
    card = model.scorecard(rows, labels, pos_label="bad")
    for line, fits in zip(card, rows_of_each_line(card, rows), strict=True):
        bad = labels[fits] == "bad"
        rate = bad.mean() if fits.any() else None
        assert (line["rows"], line["events"], line["event_rate"]) == (fits.sum(), bad.sum(), rate)
    assert [line["rows"] for line in model.scorecard(rows)] == [line["rows"] for line in card]


def test_sparse_rows_are_counted():
    card = from_trees([(0, 0.5, -1, 1)]).scorecard(csr_array([[0.0], [0.5], [2]]), [1, 0, 1])
    assert [line["event_rate"] for line in card] == [2 / 3, 0.5, 1, None]


@pytest.mark.parametrize("threshold", [None, (0.2, "bad"), (0.2, "good")])
def test_rounded_points_decide_as_the_model_outside_the_totals_named(model, threshold, tmp_path):
    model = with_threshold(model, *threshold) if threshold else model
    options = {"X": X, "pos_label": "bad", "pdo": 2, "decimals": 0}
    with pytest.warns(CertboostWarning, match="not the certified model") as caught:
        model.export(tmp_path / "card.csv", "scorecard", **options)
    rule = pd.read_csv(tmp_path / "card.csv")["rule"].iloc[-1]
    low, high = (int(word) for word in rule.split() if word.isdigit())
    with warnings.catch_warnings(action="ignore"):
        found, predicted = totals(model.scorecard(**options), X, "scaled_points"), model.predict(X)
    assert set(predicted[found <= low]) == {"bad"}
    assert set(predicted[found >= high]) == {"good"}
    between = (low < found) & (found < high)
    assert len(set(zip(found[between], predicted[between], strict=True))) > len(set(found[between]))
    assert f"above {low} and below {high} ({between.sum()} of these" in str(caught[0].message)


@pytest.mark.parametrize(
    ("label", "rule"),
    [
        (1, "predict 1 if the total is at least 0.25, else 0"),
        (0, "predict 0 if the total is at most -0.25, else 1"),
    ],
)
def test_the_last_line_applies_a_threshold(label, rule, tmp_path):
    with_threshold(from_trees([(0, 0.5, -1, 1)]), 0.25, label).export(tmp_path / "c", "scorecard")
    assert pd.read_csv(tmp_path / "c")["rule"].iloc[-1] == rule


@pytest.mark.parametrize(
    "learner",
    [
        BoostClassifier(algorithm="real", n_estimators=100, min_band_size=0.08),
        BoostClassifier(n_estimators=100, min_band_size=80, class_weight="balanced"),
        BoostClassifierCV(algorithms="gentle", max_depths=1, min_band_size=0.08, random_state=0),
    ],
)
def test_no_band_is_thinner_than_asked(learner, model):
    def sizes(fitted):
        return [line["rows"] for line in fitted.scorecard(X) if "missing" not in line["rule"]]

    learner.fit(X, Y)
    assert min(sizes(model)) < 80 <= min(sizes(learner))
    card = learner.scorecard()
    assert len(card) > 10
    np.testing.assert_array_equal(totals(card, X, "points"), learner.decision_function(X))


@pytest.mark.parametrize("size", [0, 1.5, True, "5%", 0.6])
def test_an_impossible_band_size_is_refused(size):
    with pytest.raises(InputError, match="min_band_size is"):
        BoostClassifier(min_band_size=size).fit(X, Y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pdo": 20}, "Say with pos_label"),
        ({"pdo": 20, "pos_label": "late"}, "but the classes are 'bad', 'good'"),
        ({"base_odds": 0, "pos_label": "bad"}, "base_odds is 0"),
        ({"pdo": np.nan, "pos_label": "bad"}, "pdo is nan"),
        ({"decimals": -1, "pos_label": "bad"}, "decimals must be"),
        ({"y": Y}, "need the rows X"),
        ({"X": X, "y": Y[1:], "pos_label": "bad"}, "a label for each row"),
    ],
)
def test_bad_options_name_their_remedy(model, options, message):
    with pytest.raises(InputError, match=message):
        model.scorecard(**options)


def test_more_classes_have_no_scale():
    with pytest.raises(InputError, match="pdo scales the odds between two classes"):
        fitted("real", 1, 4).scorecard(pdo=20)
