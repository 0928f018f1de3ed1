"""Each claim keeps its δ on a population whose truth is known, where a shortcut does not.

The populations are the hardest for each claim: all candidates, classes or cut-offs are equally
good, so that whichever looks best owes it to luck.
"""

from functools import cache

import numpy as np
import pytest
from scipy.stats import beta

from certboost import Holdout, certify_predictions, certify_scores
from certboost._certificate import shares
from certboost._certificate.claims import answering, margins
from certboost._certificate.terms import Terms
from tests.simulation import assert_breaks_delta, assert_keeps_delta, simulate
from tests.tallies import certify_tally, tally_rows

pytestmark = pytest.mark.filterwarnings("ignore::certboost.CertboostWarning")


@pytest.fixture(autouse=True)
def remembered_limits(monkeypatch):
    """The same limits, looked up when their counts come again, since each takes a millisecond."""

    def remembered(limit):
        @cache
        def table(n, delta, price):
            return limit(np.arange(n + 1), n, delta, price)

        return lambda k, n, delta, price=0.0: table(n, delta, price)[k]

    for name in ("binomial_upper", "binomial_lower"):
        monkeypatch.setattr(shares, name, remembered(getattr(shares, name)))
    for kind in answering, margins:
        monkeypatch.setattr(kind, "equal_level_band", remembered(kind.equal_level_band))
    yield
    shares._share_limit.cache_clear()


@cache
def unpaid(count, n, delta=0.05):
    return beta.isf(delta, count + 1, n - count) if count < n else 1.0


def check(trial):
    paid, shortcut = simulate(trial).T
    assert_keeps_delta(paid)
    assert_breaks_delta(shortcut)


def misses(claim, truth):
    return claim.bound < truth if claim.side == "upper" else claim.bound > truth


def test_picking_the_best_candidate():
    def trial(rng):
        certificate = certify_predictions(rng.random((100, 20)) < 0.3, np.zeros(100, bool))
        return certificate.error_bound < 0.3, certificate.unpaid_bound < 0.3

    check(trial)


@pytest.mark.parametrize("thresholds", [[0, 0.2, 0.4, 0.6, 0.8], "all"])
def test_picking_a_margin_threshold(thresholds):
    def trial(rng):
        margins = rng.uniform(-0.25, 1, 100)
        claims = certify_scores(margins, np.ones(100), margin_thresholds=thresholds).claims
        truths = [(claim.threshold + 0.25) / 1.25 for claim in claims]
        return (
            any(map(misses, claims, truths)),
            any(unpaid(c.count, c.n) < truth for c, truth in zip(claims, truths, strict=True)),
        )

    check(trial)


def test_errors_and_precisions_of_every_class():
    def trial(rng):
        y = rng.integers(4, size=160)
        predictions = (y + (rng.random(160) < 0.3)) % 4
        claims = certify_predictions(predictions, y, per_class=True).claims
        wrong = [c.count if c.side == "upper" else c.n - c.count for c in claims]
        return (
            any(misses(claim, 0.3 if claim.side == "upper" else 0.7) for claim in claims),
            any(unpaid(count, claim.n) < 0.3 for count, claim in zip(wrong, claims, strict=True)),
        )

    check(trial)


@pytest.mark.parametrize("cutoffs", [(), tuple(np.arange(10) / 10)], ids=["ranks", "fixed"])
def test_a_target_that_no_cutoff_meets_is_seldom_certified(cutoffs):
    terms = Terms(max_answer_error=0.3)

    def trial(rng):
        leads, wrong = rng.random(200), (rng.random(200) < 0.301).astype(int)
        tally = tally_rows(terms, np.zeros(200, int), wrong, leads=leads, cutoffs=cutoffs)
        shares = list(tally.counts.values())[1].shares
        errors = [share for (kind, _, _), share in shares.items() if kind == "answer_error"]
        return (
            certify_tally(tally, terms).answer_cutoff is not None,
            min(unpaid(share.count, share.n) for share in errors) <= 0.3,
        )

    check(trial)


@pytest.mark.parametrize("step", [1e-9, 0.125], ids=["smooth", "tied"])
def test_the_error_when_answering_and_the_share_answered(step):
    """Leads are uniform on a grid, and a row with the lead t is wrong with chance (1 - t)/2."""
    n_answering = 0

    def trial(rng):
        nonlocal n_answering
        leads, y = np.floor(rng.random(120) / step) * step, np.tile([0, 1], 60)
        predicted = y ^ (rng.random(120) < (1 - leads) / 2)
        terms = Terms(max_answer_error=0.35)
        certificate = certify_tally(tally_rows(terms, y, predicted, leads=leads), terms)
        if certificate.answer_cutoff is None:
            return False, False
        n_answering += 1
        lowest = np.ceil(certificate.answer_cutoff / step) * step
        truths = {"error": (1 + step) / 4, "answer_error": (1 - lowest + step) / 4}
        truths["answered"] = 1 - lowest
        claims = certificate.claims
        return (
            any(misses(claim, truths[claim.kind]) for claim in claims),
            any(1 - unpaid(c.n - c.count, c.n) > 1 - lowest for c in claims[2:])
            or unpaid(claims[1].count, claims[1].n) < truths["answer_error"],
        )

    check(trial)
    assert n_answering > 1000


def test_groups():
    """A patient's ten rows are all right or all wrong."""
    groups = np.repeat(np.arange(30), 10)

    def trial(rng):
        wrong = (rng.random(30) < 0.3)[groups]
        certificate = certify_predictions(wrong, np.zeros(300, bool), groups=groups)
        return certificate.error_bound < 0.3, unpaid(wrong.sum(), 300) < 0.3

    check(trial)


def test_groups_with_joint_claims():
    groups = np.repeat(np.arange(60), 5)
    terms = Terms(per_class=True, max_answer_error=0.6)

    def trial(rng):
        y, wrong = rng.integers(2, size=60)[groups], (rng.random(60) < 0.3)[groups]
        rows = {"leads": rng.random(300), "groups": groups, "cutoffs": (0.0, 0.5)}
        tally = tally_rows(terms, y, y ^ wrong, **rows)
        certificate = certify_tally(tally, terms)
        truths = {"precision": 0.7, "answered": 1 - (certificate.answer_cutoff or 0)}
        return (
            any(misses(claim, truths.get(claim.kind, 0.3)) for claim in certificate.claims),
            any(unpaid(wrong[y == c].sum(), np.sum(y == c)) < 0.3 for c in (0, 1)),
        )

    check(trial)


class Guesses:
    """Knows nothing: it looks up a guess for each row number."""

    classes_ = (0, 1)

    def __init__(self, guesses):
        self.guesses = guesses

    def predict(self, X):
        return self.guesses[X[:, 0]]


def test_an_adaptive_user_overfits_an_unpriced_holdout_but_not_the_ledger():
    """The labels are coin flips, so every model errs half the time on new rows.

    The user tries random guesses, then votes among them, weighted by how well each did. That
    defeats even the common repair of dividing δ by the number of looks.
    """
    n, n_probes = 20, 8
    rows = np.arange(n)[:, None]

    def trial(rng):
        holdout = Holdout(rows, rng.integers(2, size=n))
        probes = rng.integers(2, size=(n_probes, n))
        answers = [holdout.certify(Guesses(probe)) for probe in probes]
        edges = np.array([n / 2 - answer.n_errors for answer in answers])
        answers.append(holdout.certify(Guesses((edges @ (2 * probes - 1) > 0).astype(int))))
        return (
            any(answer.error_bound < 0.5 for answer in answers),
            unpaid(answers[-1].n_errors, n, 0.05 / len(answers)) < 0.5,
        )

    check(trial)
