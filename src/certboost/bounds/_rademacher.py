"""The Rademacher margin bound, which covers cuts placed anywhere."""

import math

import numpy as np
from numpy.typing import ArrayLike

from certboost._base.checks import check_share
from certboost._base.errors import InputError, Refused
from certboost.bounds._binomial import nats
from certboost.bounds._evidence import Evidence, Votes
from certboost.bounds._result import Bound, stated
from certboost.bounds._sample import Sample, as_margins, as_numbers
from certboost.bounds._theorems import listed_thresholds, sign_votes
from certboost.bounds._voters import described_voters, log_growth

_SUM_ERROR = 1e-12
# The law of a random walk takes memory for each step.
_LONGEST_WALK = 10**8


def rademacher(
    margins: ArrayLike | Sample,
    evidence: Evidence,
    *,
    theta: ArrayLike | None = None,
    delta: float = 0.05,
) -> Bound:
    """Bound the error of a vote from its training margins, wherever its numeric cuts lie.

    Let ramp(θ) be the mean of min(1, max(0, 1 - margin/θ)), and R the expected Rademacher
    complexity of the voters. With probability 1 - δ, for every vote (Mohri et al. 2018, Theorems
    5.8 and 5.9),

        error ≤ ramp(θ) + 2R/θ + √(ln(J/δ) / 2n)                           for J listed θ, or
        error ≤ ramp(θ) + 4R/θ + √(ln(log₂(2/θ)) / n) + √(ln(2/δ) / 2n)    for all θ in (0, 1].

    R comes from Massart's lemma: √(2 ln M / n) for M voters, and √(2d ln(en/d) / n) for a VC
    dimension d. For stumps on numeric features it comes from the law of a random walk's maximum,
    a derivation of our own that is not peer-reviewed.

    Parameters
    ----------
    margins : array of shape (n,)
        y·f divided by the sum of the weights.
    evidence : Evidence
        Its predictors are a `Votes`. Its thresholds pick the form: J, or ``"any"``.
    theta : float or array, optional
        Thresholds in (0, 1], of which the best is used. With ``"any"`` they may be left out.
    delta : float, default=0.05

    Examples
    --------
    >>> from certboost.bounds import Evidence, Votes, rademacher
    >>> stumps = Votes(cuts="sample", n_features=10)
    >>> evidence = Evidence(rows="training", predictors=stumps, thresholds=32)
    >>> margins = [-0.2] * 100 + [0.2] * 400 + [0.6] * 9500
    >>> round(rademacher(margins, evidence, theta=0.5).value, 4)
    0.1775
    """
    delta = check_share("delta", delta)
    votes = sign_votes(evidence)
    sample = as_margins(margins)
    if votes.size is not None or votes.n_cuts is not None:
        described_voters(evidence, sample.n).check_vote(sample)
    n, complexity = sample.n, rademacher_complexity(votes, sample.n)
    if theta is None:
        thetas = np.geomspace(0.005, 1, 64)
    else:
        thetas = np.unique(as_numbers("theta", np.atleast_1d(theta)))
        if not len(thetas) or thetas[0] <= 0 or thetas[-1] > 1:
            raise InputError(f"theta must be above 0 and at most 1; got {theta!r}.")
        thetas = np.maximum(thetas, 1e-100)  # Vacuous either way, and nothing overflows.
    if evidence.thresholds == "any":
        every_theta = np.sqrt(np.log(np.log2(2 / thetas)) / n)
        slack = 4 * complexity / thetas + every_theta + math.sqrt(nats(delta, math.log(2)) / 2 / n)
    else:
        n_listed = listed_thresholds(evidence)
        if theta is None or len(thetas) > n_listed:
            raise Refused(
                f"The evidence pays for {n_listed:,} thresholds fixed in advance, so no others may "
                "be tried. Pass those as theta, or say thresholds='any'."
            )
        slack = 2 * complexity / thetas + math.sqrt(nats(delta, math.log(n_listed)) / 2 / n)
    values = slack + [sample.mean(np.clip(1 - sample.values / t, 0, 1)) for t in thetas]
    best = values.argmin()
    value = values[best] * (1 + _SUM_ERROR)
    return stated("rademacher", value, delta, theta=float(thetas[best]), R=complexity)


def rademacher_complexity(votes: Votes, n: int) -> float:
    """An upper bound on the voters' expected Rademacher complexity on n rows."""
    massart = math.sqrt(2 * log_growth(votes, n) / n)
    if votes.cuts is None or votes.depth > 1 or votes.levels or n > _LONGEST_WALK:
        return massart
    return min(massart, _stump_complexity(n, votes.n_features * (2 if votes.missing_side else 1)))


def _stump_complexity(n: int, n_orders: int) -> float:
    """Sum the tail of V = 2 max S - S_n, for a random walk S, over the orders and the signs."""
    v = np.arange(n % 2, n + 1, 2, dtype=np.float64)
    # C(n, (n+v)/2) up to a factor, which the normalising removes.
    choose = np.cumprod(np.append(1.0, (n - v[:-1]) / (n + v[:-1] + 2)))
    mass = (v + 1) ** 2 / (n + v + 2) * choose
    tail = np.cumsum(mass[::-1])[::-1] / mass.sum()
    return float(np.minimum(1, 2 * n_orders * tail) @ np.diff(v, prepend=0) / n * (1 + 1e-11))
