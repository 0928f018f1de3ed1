"""The figures in a certificate, against published values and SciPy, and what is turned away."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import beta

from certboost import (
    CertboostWarning,
    InputError,
    Refused,
    certify,
    certify_predictions,
    certify_scores,
)
from certboost._certificate.terms import Terms
from certboost.bounds._mean import mean_upper
from tests.tallies import certify_tally, tally_rows

pytestmark = pytest.mark.filterwarnings("error")


def noisy(n, seed=0):
    rng = np.random.default_rng(seed)
    scores = 2 * rng.normal(size=n)
    return scores, (rng.random(n) < 1 / (1 + np.exp(-2 * scores))).astype(int)


def exact(claim, n_choices):
    level, count, n = claim.delta / n_choices, claim.count, claim.n
    if claim.side == "upper":
        return beta.isf(level, count + 1, n - count)
    return beta.ppf(level, count, n - count + 1)


class Column:
    classes_ = (0, 1)

    def __init__(self, column):
        self.column = column

    def decision_function(self, X):
        return X[:, self.column]

    def predict(self, X):
        return (self.decision_function(X) > 0).astype(int)


@pytest.fixture
def hundred_candidates():
    """Candidate 37 gets 8 of 200 rows wrong, and the others 20."""
    scores = np.full((200, 100), 2.0)
    scores[:20] = -1
    scores[8:20, 37] = 2
    return scores, np.ones(200, int)


@pytest.mark.parametrize(
    ("thresholds", "n_thresholds", "bound"),
    [(None, 1, 0.1071914901), (np.arange(10) / 10, 10, 0.1224270424), ("all", None, 0.1317872414)],
)
def test_the_worked_example(hundred_candidates, thresholds, n_thresholds, bound):
    scores, y = hundred_candidates
    for certificate in (
        certify_scores(scores, y, margin_thresholds=thresholds),
        certify([Column(j) for j in range(100)], scores, y, margin_thresholds=thresholds),
    ):
        assert certificate.error_bound == pytest.approx(bound, abs=1e-9)
        assert (certificate.selected, certificate.n_errors, certificate.n) == (37, 8, 200)
        assert (certificate.n_models, certificate.n_thresholds) == (100, n_thresholds)
        assert certificate.unpaid_bound == pytest.approx(beta.isf(0.05, 9, 192))
        assert "Unpaid, the error bound would read 7.2%" in str(certificate)


def test_a_declared_list_is_paid_for(hundred_candidates):
    scores, y = hundred_candidates
    certificate = certify_predictions(scores[:, 37] > 0, y, n_candidates=100)
    assert certificate.error_bound == pytest.approx(0.1071914901, abs=1e-9)
    assert any("All 100 candidates" in sentence for sentence in certificate.assumptions)
    assert certify_predictions(scores[:, 37] > 0, y, n_candidates=10**400).error_bound > 0.98


def test_selection_goes_by_the_lowest_margin_threshold():
    scores, y = np.array([[1.1, 3]] * 9 + [[1.1, -2]]), np.ones(10)
    assert certify_scores(scores, y).selected == 0
    assert certify_scores(scores, y, margin_thresholds=[4, 2]).selected == 1
    models = {"timid": Column(0), "bold": Column(1)}
    assert certify(models, scores, y, margin_thresholds=[2]).selected_name == "bold"


def test_every_joint_claim_pays_for_every_choice():
    scores, y = noisy(2500)
    cutoffs = (0.0, 0.5, 1.0, 1.5, 2.0)
    terms = Terms(n_models=3, n_attempts=2, per_class=True, max_answer_error=0.07)
    predicted = (scores > 0).astype(int)
    tally = tally_rows(terms, y, predicted, leads=abs(scores), cutoffs=cutoffs)
    certificate = certify_tally(tally, terms)
    answered, wrong = certificate.answers(abs(scores)), predicted != y
    assert 0 < answered.mean() < 1
    assert len(certificate.claims) == 11
    assert sum(claim.delta for claim in certificate.claims) == pytest.approx(0.05)
    for claim in certificate.claims:
        rows = np.full(len(y), True) if claim.label is None else y == claim.label
        hits = {
            "error": wrong,
            "class_error": wrong[rows],
            "precision": ~wrong[predicted == claim.label],
            "answer_error": wrong[rows & answered],
            "answered": answered[rows],
        }[claim.kind]
        assert (claim.count, claim.n) == (hits.sum(), len(hits))
        n_choices = 6 * (len(cutoffs) if claim.kind.startswith("answer") else 1)
        assert claim.bound == pytest.approx(exact(claim, n_choices), rel=1e-9)


def test_cutoffs_from_the_rows_count_only_rows_above_them_and_use_a_band():
    scores, y = noisy(6000)
    scores = scores.round(1) + 0.05
    certificate = certify_scores(scores, y, max_answer_error=0.05, n_candidates=4)
    _, error, share, *_ = certificate.claims
    setter = abs(scores)[abs(scores) < certificate.answer_cutoff].max()
    assert certificate.answer_cutoff == pytest.approx(setter + 0.005, rel=1e-5)
    assert error.n == share.count == np.sum(abs(scores) > setter)
    assert error.bound == pytest.approx(exact(error, 4 * 78), rel=1e-9)
    assert error.bound <= 0.05
    # At this size, the band is the union over all 6,000 ranks.
    assert share.bound == pytest.approx(exact(share, 4 * 6000), rel=1e-9)
    assert f"at least {certificate.answer_cutoff!r}," in str(certificate)


def test_with_no_safe_cutoff_nothing_is_answered():
    scores, y = noisy(100)
    with pytest.warns(CertboostWarning, match="answers no rows"):
        certificate = certify_scores(scores, y, max_answer_error=0.001)
    assert [claim.kind for claim in certificate.claims] == ["error"]
    assert certificate.error_bound == pytest.approx(exact(certificate.claims[0], 1))
    assert not certificate.answers(abs(scores)).any()


def test_with_an_easy_target_everything_is_answered():
    scores, y = noisy(500)
    certificate = certify_scores(scores, y, max_answer_error=0.4)
    assert certificate.answers([0.0, 1.0]).all()
    assert certificate.claims[2].bound == 1


def test_tallies_of_parts_add_up_to_the_whole():
    scores, y = noisy(900)
    terms = Terms(per_class=True, max_answer_error=0.1, margin_thresholds=(0, 1))

    def tally(rows, terms=terms, cutoffs=(0, 1, 2)):
        s = scores[rows]
        return tally_rows(
            terms, y[rows], 1 * (s > 0), leads=abs(s), margins=abs(s), cutoffs=cutoffs
        )

    parts = tally(slice(0)) + tally(slice(7)) + tally(slice(7, None))
    assert certify_tally(parts, terms) == certify_tally(tally(slice(None)), terms)
    by_rank = Terms(max_answer_error=0.1)
    with pytest.raises(ValueError, match="fixed in advance"):
        tally(slice(450), by_rank, ()) + tally(slice(450, None), by_rank, ())


def test_a_class_unseen_in_training_is_an_error():
    tally = tally_rows(Terms(), np.array([-1, -1, 1]), np.array([-1, 0, 1]))
    assert certify_tally(tally, Terms()).n_errors == 2


def test_each_group_counts_once():
    sizes = [1] * 5 + [2] * 44 + [500]
    groups = np.repeat([f"p{i}" for i in range(50)], sizes)
    certificate = certify_predictions(np.arange(593) < 5, np.zeros(593, bool), groups=groups)
    assert certificate.error_bound == pytest.approx(0.2337837375, abs=1e-9)
    assert (certificate.n, certificate.n_errors) == (50, None)
    assert "Each group counts once" in str(certificate)


def test_selection_with_groups_goes_by_groups():
    predictions = np.array([[0, 1]] * 10 + [[1, 0]] * 2)
    assert certify_predictions(predictions, [0] * 12).selected == 0
    assert certify_predictions(predictions, [0] * 12, groups=[0] * 10 + [1, 2]).selected == 1


def test_class_claims_with_groups_are_means_over_the_groups_that_have_the_class():
    scores, y = noisy(600)
    frame = pd.DataFrame({"y": y, "predicted": 1 * (scores > 0), "group": np.arange(600) % 250})
    frame["wrong"] = frame.y != frame.predicted
    claims = certify_scores(scores, y, per_class=True, groups=frame.group).claims
    assert len(claims) == 5
    for claim in claims[1:]:
        rows = frame[frame["y" if claim.kind == "class_error" else "predicted"] == claim.label]
        shares = rows.groupby("group").wrong.mean()
        limit = mean_upper(shares.to_numpy(), 1, claim.delta)
        assert claim.bound == pytest.approx(limit if claim.side == "upper" else 1 - limit)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rows": "training"}, "fitted to these rows"),
        ({"rows": "training", "n_candidates": 10**6}, "whatever the number of candidates"),
        ({"rows": "unknown"}, "not known whether"),
        ({"groups": [0, 0, 1, 1], "margin_thresholds": "all"}, "List the thresholds"),
        ({"groups": [0, 0, 1, 1], "max_answer_error": 0.1}, "Use CertifiedClassifier"),
    ],
)
def test_what_has_no_theorem_is_refused(options, message):
    scores, y = noisy(4)
    with pytest.raises(Refused, match=message):
        certify_scores(scores, y, **options)
    with pytest.raises(Refused, match=message):
        certify(Column(0), scores[:, None], y, **options)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scores": [0.2, 0.9, 1.0]}, r"all lie in \[0, 1\]"),
        ({"scores": [1.0, np.nan, -1.0]}, "missing or infinite"),
        ({"scores": [1.0, None, -1.0]}, "missing or infinite"),
        ({"scores": [1.0, np.inf, -1.0]}, "missing or infinite"),
        ({"scores": ["a", "b", "c"]}, "must be numbers"),
        ({"scores": [[1], [2, 3], [4]]}, "differ in length"),
        ({"scores": np.zeros((3, 0))}, "a column for each candidate"),
        ({"scores": [-1.0, 2.0]}, "2 rows and 3 labels"),
        ({"scores": [], "y": []}, "no held-out rows"),
        ({"y": [1, 2, 2]}, "pos_label"),
        ({"y": ["a", "b", "b"], "pos_label": "B"}, "pos_label is 'B'"),
        ({"y": [1, 1, 1], "pos_label": "1"}, "pos_label is '1'"),
        ({"y": ["yes"] * 3, "pos_label": "Yes"}, "pos_label is 'Yes'"),
        ({"pos_label": [1]}, "one label"),
        ({"y": [0, 1, 2]}, "certify_predictions"),
        ({"y": [0, 1, None]}, "no label"),
        ({"cutoff": np.nan}, "one finite number"),
        ({"cutoff": [0.3, 0.5]}, "one finite number"),
        ({"delta": 5}, "delta must be"),
        ({"rows": "test"}, "rows must be one of"),
        ({"scores": -np.ones((3, 4)), "n_candidates": 3}, "4 candidates were passed"),
        ({"n_candidates": 2.5}, "whole number"),
        ({"margin_thresholds": [0.1, -0.1]}, "each at least 0"),
        ({"margin_thresholds": []}, "each at least 0"),
        ({"margin_thresholds": "any"}, "'all' or a list"),
        ({"margin_thresholds": 10}, "'all' or a list"),
        ({"max_answer_error": 0}, "max_answer_error must be"),
        ({"per_class": "no"}, "True or False"),
        ({"groups": [1, 2]}, "3 rows and 2 groups"),
        ({"groups": ["a", None, "b"]}, "none missing"),
    ],
)
def test_bad_scores_and_options(change, message):
    with pytest.raises(InputError, match=message):
        certify_scores(**{"scores": [-1.0, 2.0, 3.0], "y": [0, 1, 1]} | change)


@pytest.mark.parametrize(
    ("predictions", "options", "message"),
    [
        (["0", "1"], {}, "different kinds"),
        ([0.2, 0.9], {}, "look like scores"),
        ([0, np.nan], {}, "none missing"),
        (pd.array([0, None]), {}, "none missing"),
        ([0, 1], {"max_answer_error": 0.1}, "no margins"),
    ],
)
def test_bad_predictions(predictions, options, message):
    with pytest.raises(InputError, match=message):
        certify_predictions(predictions, [0, 1], **options)


@pytest.mark.parametrize("models", [[], None, Column, np.zeros(2)])
def test_what_is_not_a_model(models):
    with pytest.raises(InputError, match=r"no models|Expected a fitted classifier"):
        certify(models, np.zeros((2, 1)), [0, 1])


@pytest.mark.parametrize(
    ("y", "pos_label"),
    [([0, 1, 1], None), ([-1, 1, 1], None), ([False, True, True], None), (["z", "a", "a"], "a")],
)
def test_a_score_on_the_cutoff_is_an_error(y, pos_label):
    assert certify_scores([0.5, 0.5, 0.6], y, cutoff=0.5, pos_label=pos_label).n_errors == 2
    assert certify_scores([0.4, 0.5, 0.6], y, cutoff=0.5, pos_label=pos_label).n_errors == 1


def test_one_class_is_a_legitimate_sample():
    certificate = certify_scores([-1, -1, 1], ["no"] * 3, pos_label="yes", per_class=True)
    empty = certificate.claims[2]
    assert (certificate.n_errors, empty.label, empty.n, empty.bound) == (1, "yes", 0, 1)


def test_scores_that_look_like_something_else_warn():
    with pytest.warns(CertboostWarning, match="all 0 or 1"):
        assert certify_scores([0, 1], [0, 1], cutoff=0).n_errors == 1
    with pytest.warns(CertboostWarning, match="Some candidates"):
        certify_scores([[0.2, -3], [0.9, 3]], [0, 1])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_columns_of_a_frame_keep_their_names(frame):
    y = ["a", "b", "c"]
    certificate = certify_predictions(frame({"old": ["a", "a", "d"], "new": y}), y)
    assert (certificate.selected_name, certificate.n_errors) == ("new", 0)
    assert certify_scores(frame({"u": [2, 2], "v": [-1.0, 1.0]}), [0, 1]).selected_name == "v"


def test_useful_weak_and_vacuous_never_look_alike():
    y = np.arange(1000) < 100
    useful, weak, vacuous = (certify_predictions(p, y) for p in (y, y & False, ~y))
    assert str(useful).startswith("CERTIFICATE\nWith 95% confidence, at most 0.30% of new rows")
    assert str(weak).startswith("WEAK CERTIFICATE")
    assert "no better than always guessing" in " ".join(str(weak).split())
    assert str(vacuous).startswith("VACUOUS CERTIFICATE")
    assert [c.vacuous for c in (useful, weak, vacuous)] == [False, False, True]


def test_labels_stay_text_in_a_terminal_a_notebook_and_json():
    label = "<script>\x1b[31m"
    frame = pd.DataFrame({label: [label, "b"], "other": ["b", "b"]})
    certificate = certify_predictions(frame, [label, "b"], per_class=True)
    assert "\x1b" not in str(certificate)
    assert "<script>" not in certificate._repr_html_()
    fields = json.loads(json.dumps(certificate.to_dict(), allow_nan=False))
    assert fields["claims"][1]["label"] == fields["selected_name"] == label
    assert {"error_bound", "n_thresholds", "vacuous", "assumptions"} <= fields.keys()


def test_answering_takes_no_doubtful_lead():
    certificate = certify_scores(*noisy(2000), max_answer_error=0.05)
    assert not certificate.answers([np.nan]).any()
    with pytest.raises(InputError, match="never negative"):
        certificate.answers([-3.0])


@pytest.mark.parametrize("tied", [0.0, 1e-3, 0.7, 123.456])
def test_rows_tied_under_the_cutoff_stay_unanswered_when_their_last_digits_change(tied):
    scores = np.float32([tied] * 500 + [200] * 500)
    certificate = certify_scores(scores, [0, 1] * 250 + [1] * 500, max_answer_error=0.05)
    counted = np.arange(1000) >= 500
    assert certificate.claims[1].n == 500
    assert np.array_equal(scores >= certificate.answer_cutoff, counted)  # Compared in 32 bits.
    for leads in (np.nextafter(scores, np.inf), scores.astype(float) + 1e-13):
        assert np.array_equal(certificate.answers(leads), counted)


@pytest.mark.parametrize("cutoff", [0.3, 0.7])
def test_a_32_bit_score_that_spells_the_cutoff_is_on_it(cutoff):
    scores = np.full((100, 2), [cutoff, 0.9], np.float32)
    assert certify_scores(scores[:, 0], [0, 1] * 50, cutoff=cutoff).n_errors == 100
    assert certify_scores(scores, [1] * 100, cutoff=cutoff).selected == 1
