"""Each kind of claim against values that were computed elsewhere, and against scikit-learn."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy.stats import beta
from sklearn import metrics

from certboost import InputError, certify_predictions, certify_scores
from certboost._certificate import claims
from certboost._certificate.claims.kind import Kind, Words
from certboost._certificate.shares import Counts, claim_of

# 80 true positives, 20 false negatives, 45 false positives and 855 true negatives.
Y = np.repeat([1, 1, 0, 0], [80, 20, 45, 855])
SAID = np.repeat([1, 0, 1, 0], [80, 20, 45, 855])
# With the error as the one other family, the claim under test then has the level 0.05.
HALF = {"delta": 0.1}


def near(value):
    return pytest.approx(value, rel=1e-8)


def scored(n=3000, seed=0):
    rng = np.random.default_rng(seed)
    chances = rng.beta(1, 3, n).round(2)
    return chances, (rng.random(n) < chances).astype(int)


@pytest.mark.parametrize(
    ("metric", "bound", "observed"),
    [
        ("recall", 0.7227997503, metrics.recall_score(Y, SAID)),
        ("specificity", 0.9363500033, metrics.recall_score(Y, SAID, pos_label=0)),
        ("precision", 0.5634086221, metrics.precision_score(Y, SAID)),
        ("npv", 0.9669585775, metrics.precision_score(Y, SAID, pos_label=0)),
        ("f1", 0.6486668663, metrics.f1_score(Y, SAID)),
        ("balanced_error", 0.1790887346, 1 - metrics.balanced_accuracy_score(Y, SAID)),
    ],
)
def test_a_metric(metric, bound, observed):
    claim = certify_predictions(SAID, Y, metrics=[metric], **HALF).claim(metric)
    assert (claim.bound, claim.observed, claim.delta) == near((bound, observed, 0.05))


def test_cost():
    claim = certify_predictions(SAID, Y, costs={1: 10}, **HALF).claim("cost")
    assert (claim.bound, claim.observed) == near((0.3734111047, (200 + 45) / 1000))


def test_auc():
    scores = np.concatenate([np.full(100, 809.5), np.arange(900)])
    claim = certify_scores(scores, Y, metrics=["auc"], **HALF).claim("auc")
    assert (claim.bound, claim.observed) == near((0.8111706622, 0.9))


def test_auc_and_brier_are_scikit_learns_on_tied_scores():
    chances, y = scored()
    certificate = certify_scores(chances, y, cutoff=0.505, metrics=["auc", "brier"])
    assert certificate.claim("auc").observed == near(metrics.roc_auc_score(y, chances))
    assert certificate.claim("brier").observed == near(metrics.brier_score_loss(y, chances))


def test_the_brier_bound_is_rounded_up_to_a_fine_grid():
    chances = np.full(50, 1 - np.sqrt(0.1))
    claim = certify_scores(chances, [1] * 50, cutoff=0.5, metrics=["brier"], **HALF).claim("brier")
    assert 0.1523395712 <= claim.bound <= 0.1523395712 + 2**-15


def test_a_column_for_each_class():
    rng = np.random.default_rng(0)
    chances, classes = rng.dirichlet([1, 1, 1], 900), ["c", "a", "b"]
    y = np.array([rng.choice(classes, p=row) for row in chances])
    wanted = ["brier", "recall", "balanced_error"]
    certificate = certify_scores(chances, y, classes=classes, metrics=wanted, pos_label="a")
    said = np.array(classes)[chances.argmax(axis=1)]
    assert certificate.n_errors == np.sum(said != y)
    assert certificate.claim("recall").observed == near(np.mean(said[y == "a"] == "a"))
    squares = np.square(chances - (y[:, None] == classes)).sum(axis=1)
    assert certificate.claim("brier").observed == near(squares.mean() / 2)
    with pytest.raises(InputError, match="sum to 1"):
        certify_scores(2 * chances, y, classes=classes, metrics=["brier"])


def test_a_class_with_no_row_stays_in_the_balanced_error():
    certificate = certify_scores([1.5] * 500, [1] * 500, metrics=["balanced_error"])
    assert certificate.claim("balanced_error").bound > 0.5


def test_slices_and_their_gap():
    by = np.repeat(["a", "b", "c"], [500, 300, 200])
    wrong = np.concatenate([np.arange(n) < e for e, n in [(30, 500), (24, 300), (20, 200)]])
    certificate = certify_predictions(wrong, [False] * 1000, by=by, metrics="error_gap", delta=0.15)
    bounds = [certificate.claim("error", slice=name).bound for name in "abc"]
    assert bounds == near([0.08675329133, 0.1199865766, 0.1546991652])
    assert certificate.claim("error_gap").bound == near(0.1093686061)
    assert sum(claim.delta for claim in certificate.claims) == near(0.15)


def test_only_the_largest_slices_are_reported_and_the_rest_are_named():
    by = np.repeat(np.arange(53.0), np.arange(53) + 1)
    by[by == 52] = np.nan
    certificate = certify_predictions(by > 60, [False] * len(by), by=by)
    assert [claim.slice for claim in certificate.claims] == [None, *range(3, 52), "missing"]
    assert "Nothing is claimed for 0, 1, 2." in " ".join(certificate.notes)


def test_a_slice_with_no_positive_makes_the_recall_gap_vacuous_and_is_named():
    by = np.where(np.arange(1000) < 900, "mixed", "clean")
    certificate = certify_predictions(SAID, Y, by=by, metrics=["recall_gap"])
    assert certificate.claim("recall_gap").bound == 1
    assert "slice 'clean'" in " ".join(certificate.notes)


@pytest.mark.parametrize(
    ("only_ours", "only_theirs", "bound"),
    [(15, 40, -0.008257738583), (30, 35, 0.01316145076), (0, 0, 0.004594582648)],
)
def test_the_difference_from_a_reference(only_ours, only_theirs, bound):
    row = np.arange(1000)
    both = row >= 950
    ours, theirs = both | (row < only_ours), both | ((row >= 100) & (row < 100 + only_theirs))
    certificate = certify_predictions(ours, [False] * 1000, against=theirs, **HALF)
    claim = certificate.claim("error_difference")
    assert (claim.bound, claim.observed) == near((bound, (only_ours - only_theirs) / 1000))


def test_a_references_tie_is_not_held_against_it():
    certificate = certify_scores([2.0] * 100, [1] * 100, against=[0.0] * 50 + [2.0] * 50)
    assert certificate.claim("error_difference").observed == 0


def test_another_prevalence():
    expected = {"error": 0.06858985918, "precision": 0.09733719, "npv": 0.9968525895}
    expected |= {"f1": 0.1711496296, "recall": 1 - 0.2918426891, "specificity": 1 - 0.06633478009}
    certificate = certify_predictions(SAID, Y, prevalence=0.01, metrics=list(expected))
    assert {c.kind: c.bound for c in certificate.claims} == pytest.approx(expected, rel=1e-7)
    assert certificate.error_bound == near(expected["error"])
    assert (certificate.observed_error, certificate.baseline_error) == near((0.0515, 0.01))
    assert "where 1% of the rows are 1" in str(certificate).replace("\n", " ")


def test_a_range_of_prevalences_takes_the_worse_end_of_each_claim():
    low, high, both = (
        certify_predictions(SAID, Y, prevalence=p, metrics=["precision"])
        for p in (0.005, 0.02, (0.005, 0.02))
    )
    assert both.error_bound == high.error_bound > low.error_bound
    assert both.claim("precision").bound == low.claim("precision").bound


@pytest.mark.parametrize("heavy", [4, 1000])
def test_weights_are_capped(heavy):
    wrong = np.concatenate([np.arange(100) < 5, np.arange(400) < 40])
    weights = np.repeat([heavy, 1], [100, 400])
    certificate = certify_predictions(wrong, [False] * 500, weights=weights, max_weight=4)
    assert (certificate.error_bound, certificate.observed_error) == near((0.1147642014, 60 / 800))
    assert "with weights capped at 4" in str(certificate).replace("\n", " ")
    assert certificate.notes[0].startswith("100 of the 500 counted rows reach the cap")


def test_groups_take_the_tighter_bound_on_a_mean():
    wrong, groups = np.arange(500) % 10 == 0, np.arange(500) // 10
    certificate = certify_predictions(wrong, [False] * 500, groups=groups)
    assert certificate.error_bound == near(0.1523395712)


def test_every_family_has_an_equal_part_and_every_claim_pays_for_the_candidates():
    by = np.arange(1000) % 2
    certificate = certify_predictions(SAID, Y, metrics=["recall", "npv"], by=by, n_candidates=7)
    assert [claim.delta for claim in certificate.claims] == near([0.05 / 4] * 3 + [0.05 / 24] * 6)
    for claim in certificate.claims:
        k, n, level = claim.count, claim.n, claim.delta / 7
        upper = claim.side == "upper"
        exact = beta.isf(level, k + 1, n - k) if upper else beta.ppf(level, k, n - k + 1)
        assert claim.bound == near(exact)


def test_requirements_are_judged_on_the_bounds():
    assert certify_predictions(SAID, Y).passed is None
    assert certify_predictions(SAID, Y, require=0.08).passed is True
    certificate = certify_predictions(SAID, Y, require={"recall": 0.75, "error": 0.1})
    assert certificate.claim("recall").observed > 0.75 > certificate.claim("recall").bound
    assert certificate.passed is certificate.to_dict()["passed"] is False
    assert [each.met for each in certificate.requirements] == [False, True]
    text = str(certificate)
    assert text.endswith("Failed: a recall of 1 of at least 75% is not certified.")
    assert "at least 75%  NOT MET" in text


def test_a_candidate_that_meets_the_requirement_is_preferred():
    eager = np.repeat([1, 0, 1, 0], [98, 2, 200, 700])
    both = np.column_stack([SAID, eager])
    assert certify_predictions(both, Y, metrics=["recall"]).selected == 0
    assert certify_predictions(both, Y, require={"recall": 0.85}).selected == 1


def test_a_claim_is_found_by_its_kind_class_and_slice():
    certificate = certify_predictions(SAID, Y, metrics=["precision"], per_class=True)
    both = [c.bound for c in certificate.claims if (c.kind, c.label) == ("precision", 1)]
    assert certificate.claim("precision").bound == max(both) > min(both)
    assert certificate.claim("precision", 0).count == 855
    for missing in ("auc",), ("precision", 2), ("error", None, "north"):
        with pytest.raises(KeyError, match="makes no claim"):
            certificate.claim(*missing)


def test_a_class_that_is_almost_never_predicted_is_pointed_out():
    (advice,) = certify_predictions(np.zeros(1000, int), Y).advice
    assert all(words in advice for words in ("never predicts 1", "min_recall", "--cost"))
    assert not certify_predictions(SAID, Y).advice


def test_a_new_kind_is_one_class_and_one_line(monkeypatch):
    @dataclass(frozen=True)
    class Flagged(Kind):
        names = {"flagged": "upper"}  # noqa: RUF012
        is_metric = by_slice = True

        def count(self, outcomes):
            return Counts({"flagged": outcomes.share(outcomes.predicted == 1)})

        def claims(self, counts, level):
            yield claim_of("flagged", "upper", counts["flagged"], level)

        @staticmethod
        def words(claim):
            return Words("Rows flagged")

    monkeypatch.setattr(claims, "KINDS", (*claims.KINDS[:-2], Flagged, *claims.KINDS[-2:]))
    certificate = certify_predictions(SAID, Y, require={"flagged": 0.2}, by=np.arange(1000) % 2)
    assert certificate.claim("flagged").bound == near(beta.isf(0.05 / 3, 126, 875))
    assert certificate.passed
    assert "Rows flagged in 1" in str(certificate)
