"""Classical statements, for comparison. certboost issues no certificate from them."""

import math

import numpy as np
import scipy
from numpy.typing import ArrayLike

from certboost._base.arrays import Floats
from certboost._base.checks import check_share
from certboost._base.errors import InputError
from certboost.bounds._binomial import kl_lower, kl_upper, nats, round_up
from certboost.bounds._evidence import Evidence
from certboost.bounds._result import Bound, stated
from certboost.bounds._sample import Sample, as_margins, as_numbers, as_shares
from certboost.bounds._smoothed import LEAST_ROWS
from certboost.bounds._voters import fixed_voters

_SUM_ERROR = 1e-13


def schapire(
    margins: ArrayLike | Sample,
    evidence: Evidence,
    *,
    theta: float | None = None,
    delta: float = 0.05,
) -> Bound:
    """The margin bound of Schapire, Freund, Bartlett and Lee 1998, with its constants.

    With probability 1 - δ, for every vote of M fixed voters, θ > 0 and N ≥ 1,

        error ≤ share(margin ≤ θ) + 2 exp(-Nθ²/8) + √((N ln M + ln(N(N+1)²/δ)) / 2n).

    N is the usual ⌈4 ln(n / ln M) / θ²⌉.

    Parameters
    ----------
    margins : array of shape (n,)
    evidence : Evidence
        Its predictors are a `Votes`, with a size, on a grid or on 32-bit floats.
    theta : float, optional
        In (0, 1]. By default the best is searched for, which is free.
    delta : float, default=0.05

    Examples
    --------
    >>> from certboost.bounds import Evidence, Votes, schapire
    >>> grid = Evidence(rows="training", predictors=Votes(cuts="pilot", n_features=20, n_cuts=499))
    >>> round(schapire([0.2] * 500 + [0.6] * 9500, grid, theta=0.5).value, 4)
    0.3048
    """
    delta = check_share("delta", delta)
    sample = as_margins(margins)
    n, log_size = sample.n, _log_size(sample, evidence)
    if theta is not None and check_share("theta", theta, ends=True) == 0:
        raise InputError("theta must be above 0. Leave it out to search for the best.")
    # The best threshold lies just under a margin. One below 1e-9 is always vacuous.
    thetas = np.nextafter(sample.values, 0) if theta is None else np.array([float(theta)])
    thetas = thetas[thetas > 1e-9]
    if n <= log_size or not len(thetas):
        return stated("schapire", 1.0, delta)
    N = np.ceil(4 * math.log(n / log_size) / thetas**2)
    deviation = np.sqrt(nats(delta, N * log_size + np.log(N * (N + 1) ** 2)) / (2 * n))
    low = sample.rows_below[np.searchsorted(sample.values, thetas, side="right")] / n
    values = low + 2 * np.exp(-N * thetas**2 / 8) + deviation
    best = values.argmin()
    return stated("schapire", values[best], delta, theta=float(thetas[best]), N=int(N[best]))


def kth_margin(margins: ArrayLike | Sample, evidence: Evidence, *, delta: float = 0.05) -> Bound:
    """The k-th margin bound of Gao and Zhou 2013, at the best k.

    With probability 1 - δ, for every vote of M fixed voters whose k-th smallest margin θ exceeds
    √(8/M), error ≤ (ln M)/n + kl⁺((k-1)/n, A/n), where

        A = 8 ln(2M) ln(2n² / ln M) / θ² + ln M + ln(n/δ).

    Parameters
    ----------
    margins : array of shape (n,)
    evidence : Evidence
        Its predictors are a `Votes`, with a size, on a grid or on 32-bit floats.
    delta : float, default=0.05

    Examples
    --------
    >>> from certboost.bounds import Evidence, Votes, kth_margin
    >>> grid = Evidence(rows="training", predictors=Votes(cuts="pilot", n_features=20, n_cuts=499))
    >>> round(kth_margin([0.0] * 500 + [0.5] * 9500, grid).value, 4)
    0.4571
    """
    delta = check_share("delta", delta)
    sample = as_margins(margins)
    n, log_size = sample.n, _log_size(sample, evidence)
    thetas, below = sample.values, sample.rows_below[:-1]
    usable = thetas > max(math.sqrt(8 * math.exp(-log_size)) * (1 + 1e-12), 1e-9)
    thetas, below = thetas[usable], below[usable]
    if n <= log_size or not len(thetas):
        return stated("kth_margin", 1.0, delta)
    scale = 8 * (math.log(2) + log_size) * math.log(2 * n * n / log_size)
    values = log_size / n + kl_upper(below / n, n, delta, scale / thetas**2 + log_size + np.log(n))
    best = values.argmin()
    return stated(
        "kth_margin", values[best], delta, theta=float(thetas[best]), k=int(below[best]) + 1
    )


def first_order(
    margins: ArrayLike | Sample,
    weights: ArrayLike,
    evidence: Evidence,
    *,
    delta: float = 0.05,
    distinct: bool = False,
) -> Bound:
    """Twice the PAC-Bayes bound on a voter drawn from the vote (Germain et al. 2015).

    With probability 1 - δ, for every vote ρ of M fixed voters, error ≤ 2 kl⁺(g, (KL + λ)/n). Here g
    is the mean weight voting wrongly, KL = ln M + Σ ρ ln ρ and λ = ln(2√n/δ).

    Parameters
    ----------
    margins, weights : array
        As in `dirichlet`.
    evidence : Evidence
        Its predictors are a `Votes`, with a size, on a grid or on 32-bit floats.
    delta : float, default=0.05
    distinct : bool, default=False
        Whether repeated voters were merged. If not, ρ is merged as far as the margins allow, since
        repeats would understate KL.

    Examples
    --------
    >>> from certboost.bounds import Evidence, Votes, first_order
    >>> grid = Evidence(rows="training", predictors=Votes(cuts="pilot", n_features=20, n_cuts=499))
    >>> round(first_order([-0.2] * 100 + [0.2] * 400 + [0.6] * 9500, [2, 2, 1], grid).value, 4)
    0.4685
    """
    return _markov(
        "first_order", 1, _Moments.of(margins, weights, evidence, delta, distinct), delta
    )


def tandem(
    margins: ArrayLike | Sample,
    weights: ArrayLike,
    evidence: Evidence,
    *,
    delta: float = 0.05,
    distinct: bool = False,
) -> Bound:
    """Four times the PAC-Bayes bound on two drawn voters both erring (Masegosa et al. 2020).

    With probability 1 - δ, for every vote of M fixed voters, error ≤ 4 kl⁺(g₂, (2 KL + λ)/n), where
    g₂ is the mean square of the weight voting wrongly. The rest is as in `first_order`.

    Examples
    --------
    >>> from certboost.bounds import Evidence, Votes, tandem
    >>> grid = Evidence(rows="training", predictors=Votes(cuts="pilot", n_features=20, n_cuts=499))
    >>> round(tandem([-0.2] * 100 + [0.2] * 400 + [0.6] * 9500, [2, 2, 1], grid).value, 4)
    0.2509
    """
    return _markov("tandem", 2, _Moments.of(margins, weights, evidence, delta, distinct), delta)


def chebyshev_cantelli(
    margins: ArrayLike | Sample,
    weights: ArrayLike,
    evidence: Evidence,
    *,
    mu: float | None = None,
    delta: float = 0.05,
    distinct: bool = False,
) -> Bound:
    """The tandem bound with an offset μ (Wu et al. 2021).

    With probability 1 - δ, for every vote of M fixed voters and every μ in [0, 1/2),

        error ≤ (kl⁺(g₂, (2 KL + λ + ln 2)/n) - 2μ kl⁻(g, (KL + λ + ln 2)/n) + μ²) / (1/2 - μ)².

    By default `mu` is the best, which is free. The rest is as in `first_order` and `tandem`.

    Examples
    --------
    >>> from certboost.bounds import Evidence, Votes, chebyshev_cantelli
    >>> grid = Evidence(rows="training", predictors=Votes(cuts="pilot", n_features=20, n_cuts=499))
    >>> margins = [-0.2] * 100 + [0.2] * 400 + [0.6] * 9500
    >>> round(chebyshev_cantelli(margins, [2, 2, 1], grid, mu=0.1).value, 4)
    0.2184
    """
    delta = check_share("delta", delta)
    if mu is not None and check_share("mu", mu, ends=True) >= 0.5:
        raise InputError(f"mu must be below 1/2; got {mu!r}. Leave it out to use the best.")
    if (moments := _Moments.of(margins, weights, evidence, delta, distinct)) is None:
        return stated("chebyshev_cantelli", 1.0, delta)
    mean, square = moments.lower_mean(math.log(2)), moments.upper(2, math.log(2))
    if mu is None:
        mu = max((mean / 2 - square) / (0.5 - mean), 0.0) if mean < 0.5 else 0.0
    value = (square * (1 + _SUM_ERROR) - 2 * mu * mean + mu**2) / (0.5 - mu) ** 2
    return stated("chebyshev_cantelli", value, delta, mu=float(mu))


def training_margin_product(
    errors: ArrayLike, theta: float = 0.0, *, steps: ArrayLike | None = None
) -> float:
    """The most that the share of *training* rows with margin ≤ θ can be, after discrete AdaBoost.

    It is Π 2√(ε^(1-θ) (1-ε)^(1+θ)) over the rounds (Schapire et al. 1998). It describes the sample
    and says nothing about new rows, so it is a bare number and never a `Bound`.

    Parameters
    ----------
    errors : array of shape (n_rounds,)
        Each round's weighted error ε.
    theta : float, default=0.0
        In [0, 1], for margins divided by the sum of the steps.
    steps : array of shape (n_rounds,), optional
        Each round's step α, if it was not ½ ln((1-ε)/ε). Each factor is then
        exp(θα) ((1-ε) exp(-α) + ε exp(α)).

    Examples
    --------
    >>> from certboost.bounds import training_margin_product
    >>> round(training_margin_product([0.3, 0.2, 0.25], theta=0.1), 4)
    0.7501
    """
    eps, theta = as_numbers("errors", errors), check_share("theta", theta, ends=True)
    if steps is None:
        if np.any((eps <= 0) | (eps > 0.5)):
            raise InputError("Each error must be above 0 and at most 1/2, unless steps are given.")
        alpha = (np.log1p(-eps) - np.log(eps)) / 2
    else:
        alpha = as_numbers("steps", steps)
        if len(alpha) != len(eps) or np.any((alpha < 0) | (eps < 0) | (eps > 1)):
            raise InputError("Give one step of at least 0 for each error, and errors in [0, 1].")
    with np.errstate(divide="ignore"):
        factors = theta * alpha + np.logaddexp(np.log1p(-eps) - alpha, np.log(eps) + alpha)
    return float(round_up(math.exp(min(factors.sum() + _SUM_ERROR * alpha.sum(), 0.0))))


def _log_size(sample: Sample, evidence: Evidence) -> float:
    voters = fixed_voters(evidence, sample.n)
    voters.check_vote(sample)
    return voters.log_size


def _markov(name: str, power: int, moments: "_Moments | None", delta: float) -> Bound:
    """Where a vote errs, at least half of its weight is wrong."""
    return stated(name, 1.0 if moments is None else 2**power * moments.upper(power), float(delta))


def _most_merged(shares: Floats, n_voters: int) -> Floats:
    """Of all ways to merge the shares into `n_voters` or more, the one with the least entropy."""
    apart, together = np.split(np.sort(shares), [min(n_voters, len(shares)) - 1])
    return np.append(apart, together.sum())


class _Moments:
    """PAC-Bayes-kl limits on the moments of the weight that votes wrongly."""

    def __init__(self, sample: Sample, divergence: float, delta: float) -> None:
        self.sample, self.divergence, self.delta = sample, divergence, delta
        self.wrong = (1 - sample.values) / 2

    @classmethod
    def of(
        cls,
        margins: ArrayLike | Sample,
        weights: ArrayLike,
        evidence: Evidence,
        delta: float,
        distinct: bool,
    ) -> "_Moments | None":
        """None if there are too few rows or no voters."""
        delta = check_share("delta", delta)
        sample, shares = as_margins(margins), as_shares(weights)
        voters = fixed_voters(evidence, sample.n)
        voters.check_vote(sample, len(shares))
        if sample.n < LEAST_ROWS or sample.n <= voters.log_size or not len(shares):
            return None
        merged = shares if distinct else _most_merged(shares, sample.least_voters)
        return cls(sample, voters.log_size - scipy.special.entr(merged).sum(), delta)

    def upper(self, power: int, price: float = 0.0) -> float:
        mean = self.sample.mean(self.wrong**power) * (1 + _SUM_ERROR)
        return float(kl_upper(mean, self.sample.n, self.delta, self._price(power) + price))

    def lower_mean(self, price: float) -> float:
        mean = self.sample.mean(self.wrong) * (1 - _SUM_ERROR)
        return float(kl_lower(mean, self.sample.n, self.delta, self._price(1) + price))

    def _price(self, power: int) -> float:
        return power * self.divergence + math.log(2 * math.sqrt(self.sample.n))
