"""One simulated run for each kind of claim: is it false, and is the shortcut that skips its price?

Every population here can be listed, so each true figure is a finite sum. The tests run some of
these, and benchmarks/validity.py runs them all.
"""

from functools import cache

import numpy as np
from scipy.stats import beta, norm

from certboost import certify_predictions, certify_scores
from certboost._certificate.terms import Terms
from tests.tallies import certify_tally, tally_rows

DELTA = 0.05
# Twenty tied scores, each the true chance of a positive.
SCORES = (np.arange(20) + 0.5) / 20
MASSES = (1 - SCORES) ** 2 / np.sum((1 - SCORES) ** 2)
METRICS = ["recall", "specificity", "precision", "npv", "f1", "balanced_error", "brier", "auc"]


@cache
def upper(count, n, delta=DELTA):
    return beta.isf(delta, count + 1, n - count) if count < n else 1.0


def lower(count, n, delta=DELTA):
    return 1 - upper(n - count, n, delta)


def draw(rng, n):
    scores = rng.choice(SCORES, n, p=MASSES)
    return scores, 1 * (rng.random(n) < scores)


def truths(cutoff=0.4, prevalence=None, weights=1.0):
    """Each figure for the rule "score above cutoff", if a missed positive costs 5."""
    positive, negative = MASSES * SCORES * weights, MASSES * (1 - SCORES) * weights
    share = prevalence or positive.sum() / (positive + negative).sum()
    positive, negative = share * positive / positive.sum(), (1 - share) * negative / negative.sum()
    flagged = cutoff < SCORES
    tp, fn, fp, tn = (side @ rows for side in (positive, negative) for rows in (flagged, ~flagged))
    wins = np.tril(np.ones((20, 20)), -1) + np.eye(20) / 2
    return {
        "error": fn + fp,
        "recall": tp / (tp + fn),
        "specificity": tn / (tn + fp),
        "precision": tp / (tp + fp),
        "npv": tn / (tn + fn) if tn else 1.0,
        "f1": 2 * tp / (2 * tp + fp + fn),
        "balanced_error": (fn / (tp + fn) + fp / (tn + fp)) / 2,
        "cost": 5 * fn + fp,
        "brier": positive @ (1 - SCORES) ** 2 + negative @ SCORES**2,
        "auc": positive @ wins @ negative / share / (1 - share),
        "error_gap": 0.0,
        "recall_gap": 0.0,
    }


def is_false(claims, truth):
    return any(
        c.bound < truth[c.kind] if c.side == "upper" else c.bound > truth[c.kind] for c in claims
    )


def one_metric(name):
    """The claim alone has the level δ. The shortcut reports the observed figure."""

    def trial(rng):
        options = {"costs": {1: 5}} if name == "cost" else {"metrics": [name]}
        claim = certify_scores(*draw(rng, 200), cutoff=0.4, delta=2 * DELTA, **options).claim(name)
        truth = truths()[name]
        return is_false([claim], truths()), (claim.observed < truth) == (claim.side == "upper")

    return trial


def all_at_once(rng):
    """The shortcut gives each share that is counted the whole of δ."""
    options = {"metrics": [*METRICS, "error_gap", "recall_gap"], "costs": {1: 5}}
    claims = certify_scores(*draw(rng, 300), cutoff=0.4, by=np.arange(300) % 2, **options).claims
    truth = truths()
    unpaid = (
        upper(c.count, c.n) < truth[c.kind]
        if c.side == "upper"
        else lower(c.count, c.n) > truth[c.kind]
        for c in claims
        if c.count is not None
    )
    return is_false(claims, truth), any(unpaid)


def slices(rng):
    """The shortcut is a loop over 13 slices."""
    wrong, by = rng.random(1300) < 0.2, rng.integers(13, size=1300)
    claims = certify_predictions(wrong, np.zeros(1300, bool), by=by).claims
    return is_false(claims, {"error": 0.2}), any(upper(c.count, c.n) < 0.2 for c in claims[1:])


def gap(rng):
    """The shortcut reports the observed gap."""
    by = rng.integers(2, size=400)
    wrong = rng.random(400) < np.where(by, 0.3, 0.1)
    options = {"by": by, "metrics": ["error_gap"], "delta": 3 * DELTA}
    claim = certify_predictions(wrong, np.zeros(400, bool), **options).claim("error_gap")
    return claim.bound < 0.2, claim.observed < 0.2


def difference(rng):
    """The model errs alone on 2% of rows, and the reference on 0.5%. The shortcut is Wald's."""
    who = rng.choice([1, -1, 0], 100, p=[0.02, 0.005, 0.975])
    certificate = certify_predictions(
        who > 0, np.zeros(100, bool), against=who < 0, delta=2 * DELTA
    )
    wald = who.mean() + norm.isf(DELTA) * who.std() / 10
    return certificate.claim("error_difference").bound < 0.015, wald < 0.015


def prevalence(rng):
    """A sample of 100 rows from each class. The shortcut certifies it as it is."""
    chances = [MASSES * (1 - SCORES), MASSES * SCORES]
    scores = np.concatenate([rng.choice(SCORES, 100, p=p / p.sum()) for p in chances])
    y, options = np.repeat([0, 1], 100), {"metrics": METRICS[:6], "costs": {1: 5}, "cutoff": 0.4}
    claims, truth = certify_scores(scores, y, prevalence=0.05, **options).claims, truths(0.4, 0.05)
    return is_false(claims, truth), lower(y[scores > 0.4].sum(), np.sum(scores > 0.4)) > truth[
        "precision"
    ]


def weights(rng):
    """A few rows, mostly missed, weigh 100 times as much. The shortcut shrinks the sample size."""
    by_score = np.where(SCORES > 0.8, 100.0, 1.0)
    scores, y = draw(rng, 150)
    w = by_score[np.searchsorted(SCORES, scores)]
    options = {"weights": w, "max_weight": 100, "metrics": ["recall"], "cutoff": 0.9}
    certificate, truth = certify_scores(scores, y, **options), truths(0.9, weights=by_score)
    size = w.sum() ** 2 / (w @ w)
    shortcut = upper(certificate.observed_error * size, size)
    return is_false(certificate.claims, truth), shortcut < truth["error"]


def groups(rng):
    """A group is one row, five times over. The shortcut counts the rows."""
    scores, y = (np.repeat(values, 5) for values in draw(rng, 80))
    options = {"metrics": ["recall", "precision", "brier"], "costs": {1: 5}, "cutoff": 0.4}
    certificate, truth = certify_scores(scores, y, groups=np.arange(400) // 5, **options), truths()
    shortcut = lower(np.sum(y[scores > 0.4]), np.sum(y))
    return is_false(certificate.claims, truth), shortcut > truth["recall"]


def threshold(target, rate, least):
    """The shortcut takes the boldest threshold at which the observed rate meets the target."""
    thresholds = tuple(np.arange(20) / 20)
    terms = Terms(**{target: 1 - least if target.startswith("max") else least}, metrics=["f1"])

    def trial(rng):
        scores, y = draw(rng, 300)
        tally = tally_rows(terms, y, y, scores=scores, thresholds=thresholds)
        chosen = tally.threshold
        paid = chosen is not None and is_false(certify_tally(tally, terms).claims, truths(chosen))
        flags = scores[:, None] >= thresholds
        hits, alarms = y @ flags, (1 - y) @ flags
        seen = {
            "recall": hits / y.sum(),
            "specificity": 1 - alarms / np.sum(1 - y),
            "precision": hits / np.maximum(hits + alarms, 1),
        }[rate]
        met = np.flatnonzero(seen >= least)
        return paid, len(met) and truths(thresholds[met[-(rate == "recall")]])[rate] < least

    return trial


TRIALS = {
    **{name: one_metric(name) for name in [*METRICS, "cost"]},
    "all metrics, slices and gaps at once": all_at_once,
    "13 slices": slices,
    "gap": gap,
    "difference": difference,
    "prevalence": prevalence,
    "weights": weights,
    "groups": groups,
    # Each target lies just beyond the true rate of one threshold, which is the hardest case.
    "min_recall": threshold("min_recall", "recall", truths(0.2)["recall"] + 1e-6),
    "max_false_positive_rate": threshold(
        "max_false_positive_rate", "specificity", truths(0.4)["specificity"] + 1e-6
    ),
    "min_precision": threshold("min_precision", "precision", truths(0.1)["precision"] + 1e-6),
}
