import json

import numpy as np
import polars as pl
import pytest
from scipy.optimize import brentq
from scipy.stats import binom

from certboost import CertifiedClassifier, InputError, Refused, certify_predictions, certify_scores
from tests.samples import run
from tests.simulation import allowed_failures


def interval(count, n, delta):
    """The definition, by a general root finder."""

    def excess(m):
        return np.log(n + 1) + binom.logpmf(count, n, m) - np.log(delta)

    return brentq(excess, 1e-12, count / n), brentq(excess, count / n, 1 - 1e-12)


def look(n_errors, n, **options):
    return certify_predictions(1 * (np.arange(n) >= n_errors), [1] * n, anytime=True, **options)


# 80 true positives, 20 misses, 45 false alarms and 855 true negatives.
Y = np.repeat([1, 1, 0, 0], [80, 20, 45, 855])
SCORES = np.repeat([1.0, -1.0, 1.0, -1.0], [80, 20, 45, 855])


def test_reference_values_and_no_bound_for_a_single_look():
    certificate = look(100, 1000)
    assert certificate.error_bound == pytest.approx(0.1383668024)
    assert certificate.claim("error").other_end == pytest.approx(0.06878042063)
    assert certificate.unpaid_bound == certificate.error_bound
    assert "add rows and look again" in " ".join(repr(certificate).split())


def test_every_limit_is_an_end_of_its_interval():
    metrics = ["recall", "f1", "balanced_error"]
    certificate = certify_scores(
        SCORES, Y, metrics=metrics, per_class=True, n_candidates=2, anytime=True
    )
    part = 0.05 / 5 / 2

    def ends(*arguments):
        claim = certificate.claim(*arguments)
        return pytest.approx(sorted([claim.bound, claim.other_end]))

    assert ends("error") == interval(65, 1000, part)
    assert ends("class_error", 0) == interval(45, 900, part / 4)
    assert ends("recall") == interval(80, 100, part)
    assert ends("f1") == [2 * q / (1 + q) for q in interval(80, 145, part)]
    both = interval(20, 100, part / 2), interval(45, 900, part / 2)
    assert ends("balanced_error") == np.mean(both, axis=0).tolist()


@pytest.mark.parametrize(
    ("required", "passed", "words"),
    [
        (0.14, True, "Passed"),
        (0.12, None, "Not yet decided"),
        (0.08, None, "Not yet decided"),
        (0.06, False, "it is at least 6.8%"),
    ],
)
def test_three_verdicts(required, passed, words):
    certificate = look(100, 1000, require=required)
    assert certificate.passed is certificate.to_dict()["passed"] is passed
    assert words in " ".join(repr(certificate).split())


@pytest.mark.parametrize(
    ("require", "passed"),
    [
        ({"recall": 0.6}, True),
        ({"recall": 0.8, "error": 0.2}, None),
        ({"recall": 0.8, "npv": 0.999}, False),
    ],
)
def test_verdicts_on_lower_bounds_and_on_several_requirements(require, passed):
    assert certify_scores(SCORES, Y, require=require, anytime=True).passed is passed


@pytest.mark.parametrize(("n_errors", "required"), [(100, 0.12), (100, 0.08), (0, 0.002)])
def test_the_rows_that_it_asks_for_would_decide(n_errors, required):
    more = look(n_errors, 1000, require=required).requirements[0].more_rows
    short, enough = 1000 + int(0.85 * more), 1000 + int(1.05 * more)
    assert look(n_errors * short // 1000, short, require=required).passed is None
    assert look(n_errors * enough // 1000, enough, require=required).passed is (required != 0.08)


def test_rows_that_sit_on_the_requirement_give_no_estimate():
    assert "cannot tell" in " ".join(repr(look(100, 1000, require=0.1)).split())


@pytest.mark.parametrize("require", [{"error": 0.1}, {"recall": 0.9}, {"precision": 0.9}])
def test_ties_rule_nothing_out(require):
    """Decided one way, the ties make no error; decided the other, they make 30%."""
    y, scores = (
        np.repeat([1, 1, 0, 0], [350, 150, 150, 350]),
        np.repeat([1, 0, -1], [350, 300, 350]),
    )
    certificate = certify_scores(scores, y, require=require, anytime=True)
    assert (certificate.passed, certificate.requirements[0].more_rows) == (None, None)
    assert certificate.claim("error").other_end == 0


def test_an_open_candidate_is_preferred_to_one_that_is_ruled_out():
    timid = np.repeat([1, 0], [40, 960])
    both = np.column_stack([timid, SCORES > 0])
    certificate = certify_predictions(both, Y, require={"recall": 0.8}, anytime=True)
    assert (certificate.selected, certificate.passed) == (1, None)


@pytest.mark.parametrize(
    "options",
    [
        {"groups": np.arange(1000)},
        {"by": Y},
        {"against": -SCORES},
        {"costs": {1: 5}},
        {"prevalence": 0.01},
        {"weights": np.ones(1000), "max_weight": 1},
        {"max_answer_error": 0.05},
        {"margin_thresholds": [0]},
        {"metrics": ["auc"]},
        {"require": {"brier": 0.2}},
    ],
    ids=lambda options: next(iter(options)),
)
def test_what_no_theorem_covers_at_every_look_is_refused(options):
    with pytest.raises(Refused, match=r"anytime \(--anytime\) is refused with"):
        certify_scores(SCORES, Y, anytime=True, **options)


@pytest.mark.parametrize("options", [{"per_class": True}, {"metrics": ["balanced_error"]}])
def test_classes_that_are_read_off_the_rows_are_refused(options):
    with pytest.raises(Refused, match="listed in advance"):
        certify_predictions(1 * (SCORES > 0), Y, anytime=True, **options)


def test_it_is_a_switch_and_not_for_fitting():
    with pytest.raises(InputError, match="anytime must be True or False"):
        certify_scores(SCORES, Y, anytime="no")
    assert "anytime" not in CertifiedClassifier().get_params()


def test_labelling_until_it_passes_keeps_delta_only_with_anytime():
    """The error is just above the requirement. Each run's most favourable look is certified."""
    sizes, runs = np.arange(1, 41) * 50, 200
    errors = np.random.default_rng(0).binomial(50, 0.2001, (runs, len(sizes))).cumsum(axis=1)
    passes = np.zeros(2)
    for counts in errors:
        best = binom.cdf(counts, sizes, 0.2).argmin()
        y, said = [1] * sizes[best], 1 * (np.arange(sizes[best]) >= counts[best])
        looks = (certify_predictions(said, y, anytime=anytime) for anytime in (True, False))
        passes += [certificate.error_bound <= 0.2 for certificate in looks]
    assert passes[0] <= allowed_failures(runs) < passes[1]


def test_the_command(tmp_path):
    pl.DataFrame({"y": Y, "score": SCORES}).write_csv(tmp_path / "rows.csv")
    command = "certify", "--scores", tmp_path / "rows.csv", "--target", "y", "--anytime"
    for required, passed in (0.2, True), (0.08, None), (0.02, False):
        result = run(*command, "--require", required, "--json")
        assert (result.exit_code, json.loads(result.stdout)["passed"]) == (not passed, passed)
    refused = run(*command, "--ledger", tmp_path / "ledger.json")
    assert (refused.exit_code, "--anytime" in refused.stderr) == (1, True)
