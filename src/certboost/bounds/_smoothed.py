"""Margin bounds that compare a vote with a random one nearby, using exact tails."""

import math
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from certboost._base.arrays import Floats
from certboost._base.checks import check_share, check_whole
from certboost._base.errors import InputError, Refused
from certboost.bounds._binomial import kl_upper
from certboost.bounds._evidence import Evidence
from certboost.bounds._result import Bound, stated
from certboost.bounds._sample import Sample, as_margins, as_numbers, as_shares, right_weights
from certboost.bounds._voters import Voters, described_voters, naming_price

# The PAC-Bayes-kl inequality holds from this many rows.
LEAST_ROWS = 8
THRESHOLDS = np.array([0.0, *(2 ** (-i / 2) for i in range(2, 17))])
_CONCENTRATIONS = 2.0 ** np.arange(3, 20)
_MAX_CONCENTRATION = 1e7
_DRAWS = np.unique(np.geomspace(1, 2**13, 48).astype(int))
_MAX_DRAWS = 10**6
# Covers the error of SciPy's incomplete beta function, and of the mean over the rows.
_TAIL_ERROR = 1e-11


def dirichlet(
    margins: ArrayLike | Sample,
    weights: ArrayLike,
    evidence: Evidence,
    *,
    delta: float = 0.05,
    at: tuple[float, float] | None = None,
    distinct: bool = False,
) -> Bound:
    """Bound the error of a vote with real weights, from its own training margins.

    Let the vote use k of the M voters with weights ρ, let w = (1 + margin)/2, and let n' = n - kr
    if each voter names r rows. With probability 1 - δ, for every vote, every K > 0 and each of 16
    listed thresholds t, with x = (1 + t)/2 and I the Beta distribution function,

        error ≤ kl⁺(Σ I_x(Kw, K(1-w)) / n', (KL + ω(k) + ln C(M, k) + ln(32 √n'/δ)) / n')
                / I_x(K/2, K/2),

    where KL is the divergence of Dirichlet(Kρ) from the flat Dirichlet. It is PAC-Bayes-kl on each
    support, with a union over the supports. The derivation is our own, after Biggs, Zantedeschi and
    Guedj 2022, and is not peer-reviewed.

    Parameters
    ----------
    margins : array of shape (n,)
        y·f divided by the sum of `weights`. Leave pilot rows out.
    weights : array of shape (k,)
        Positive, one for each voter. Merging repeats and cancelling opposites lowers the bound.
    evidence : Evidence
        Its predictors are a `Votes`.
    delta : float, default=0.05
    at : (K, t), optional
        By default the best pair is searched for, which is free. t is 0, or 2^(-i/2) for i = 2..16.
    distinct : bool, default=False
        Whether repeated voters were merged. If not, ln C(M+k-1, k) is paid in place of ln C(M, k).

    Examples
    --------
    >>> from certboost.bounds import Evidence, Votes, dirichlet
    >>> grid = Evidence(rows="training", predictors=Votes(cuts="pilot", n_features=20, n_cuts=499))
    >>> margins = [-0.2] * 100 + [0.2] * 400 + [0.6] * 9500
    >>> round(dirichlet(margins, [2, 2, 1], grid, at=(256, 0.125), distinct=True).value, 4)
    0.0277
    """
    delta = check_share("delta", delta)
    sample, shares = as_margins(margins), as_shares(weights)
    voters = described_voters(evidence, sample.n)
    voters.check_vote(sample, len(shares))
    chosen = None if at is None else _listed_pair(at)
    n = sample.n - len(shares) * voters.rows_each
    if n < LEAST_ROWS or not len(shares):
        return stated("dirichlet", 1.0, delta)
    price = voters.log_supports(len(shares), distinct=distinct)
    price += math.log(2 * len(THRESHOLDS) * math.sqrt(n))

    def values(K: Any, t: Any, rough: bool) -> Any:
        w, rows = right_weights(sample, rough=rough)
        x, column = (1 + t) / 2, np.expand_dims(K, -1)
        inner = (w > 0) & (w < 1)
        tails = scipy.special.betainc(
            column * w[inner], column * (1 - w[inner]), np.expand_dims(x, -1)
        )
        loss = tails @ rows[inner] + rows[w == 0].sum()
        floor = scipy.special.betainc(K / 2, K / 2, x)
        return _ratio(loss, floor, n, delta, price + dirichlet_divergence(K, shares))

    if chosen is None:
        table = values(_CONCENTRATIONS[:, None], THRESHOLDS[None, :], rough=True)
        row, col = np.unravel_index(table.argmin(), table.shape)
        chosen = float(_CONCENTRATIONS[row]), float(THRESHOLDS[col])
    K, t = chosen
    total = price + float(dirichlet_divergence(K, shares))
    return stated("dirichlet", values(K, t, rough=False), delta, K=K, t=t, price=total)


def dirichlet_divergence(K: Any, shares: Floats) -> Any:
    """KL(Dirichlet(K shares) ‖ flat Dirichlet), rounded up."""
    gammaln, digamma = scipy.special.gammaln, scipy.special.digamma
    # A share this small already makes the bound vacuous, and any less would overflow.
    parts = np.maximum(np.multiply.outer(K, shares), 1e-200)
    terms = (parts - 1) * (digamma(parts) - digamma(np.expand_dims(K, -1))) - gammaln(parts)
    total = gammaln(K) - gammaln(len(shares)) + terms.sum(axis=-1)
    return total + 1e-14 * (np.abs(gammaln(K)) + np.abs(terms).sum(axis=-1) + K)


def sampled_vote(
    margins: ArrayLike | Sample,
    evidence: Evidence,
    *,
    delta: float = 0.05,
    at: tuple[int, int] | None = None,
) -> Bound:
    """Bound the error of a vote from its training margins, whatever its number of rounds.

    Let w = (1 + margin)/2, B(s; N, w) = P(Binomial(N, w) ≤ s), and n' = n - Nr if each of the M
    voters names r rows. With probability 1 - δ, for every vote and all whole N ≥ 1 and 0 ≤ s ≤ N,

        error ≤ kl⁺(Σ B(s; N, w) / n', (ln C(M+N-1, N) + ω(N) + ln((N+1)/δ)) / n') / B(s; N, 1/2).

    It is the argument of Schapire et al. 1998, which draws N voters from the vote, with exact
    tails. The derivation is our own, and is not peer-reviewed.

    Parameters
    ----------
    margins : array of shape (n,)
        y·f divided by the sum of the weights. Leave pilot rows out.
    evidence : Evidence
        Its predictors are a `Votes`.
    delta : float, default=0.05
    at : (N, s), optional
        By default the best pair is searched for, which is free.

    Examples
    --------
    >>> from certboost.bounds import Evidence, Votes, sampled_vote
    >>> grid = Evidence(rows="training", predictors=Votes(cuts="pilot", n_features=20, n_cuts=499))
    >>> margins = [-0.2] * 100 + [0.2] * 400 + [0.6] * 9500
    >>> round(sampled_vote(margins, grid, at=(25, 15)).value, 4)
    0.1036
    """
    delta = check_share("delta", delta)
    sample = as_margins(margins)
    voters = described_voters(evidence, sample.n)
    voters.check_vote(sample)
    if at is None:
        pairs = [(N, s) for N in _DRAWS for s in _quorums(N)]
        at = pairs[
            _sampled_values(pairs, right_weights(sample, rough=True), voters, delta).argmin()
        ]
    _check_pair(at, "(N, s)")
    N = check_whole("N", at[0], 1, _MAX_DRAWS)
    s = check_whole("s", at[1], 0, N)
    value = _sampled_values([(N, s)], right_weights(sample), voters, delta)[0]
    return stated("sampled_vote", value, delta, N=N, s=s, price=_sampled_price(N, voters))


def _quorums(N: int) -> Any:
    return np.unique(np.minimum(N / 2 + np.linspace(0, 1.5 * math.sqrt(N), 16), N - 1).astype(int))


def _sampled_values(
    pairs: list[tuple[int, int]], sample: tuple[Floats, Floats], voters: Voters, delta: float
) -> Any:
    (N, s), (w, rows) = np.array(pairs).T, sample
    wrong = np.append(1 - w, 0.5)
    tails = scipy.special.betainc(np.maximum(N - s, 1)[:, None], s[:, None] + 1, wrong)
    tails[s == N] = 1.0
    prices = {draws: _sampled_price(int(draws), voters) for draws in set(N)}
    n = rows.sum() - N * voters.rows_each
    return _ratio(tails[:, :-1] @ rows, tails[:, -1], n, delta, [prices[draws] for draws in N])


def _sampled_price(N: int, voters: Voters) -> float:
    return voters.log_draws(N) + naming_price(N) + math.log(N + 1)


def _ratio(loss: Any, floor: Any, n: Any, delta: float, price: ArrayLike) -> Any:
    """The limit on the mean loss, over the least loss at a row where the vote errs."""
    mean = loss * (1 + _TAIL_ERROR) / np.maximum(n, 1)
    limit = kl_upper(mean, np.maximum(n, 0), delta, price)
    return limit / np.maximum(floor * (1 - _TAIL_ERROR), 1e-300)


def _listed_pair(at: Any) -> tuple[float, float]:
    _check_pair(at, "(K, t)")
    K, t = as_numbers("at", at)
    if not 1e-3 <= K <= _MAX_CONCENTRATION:
        raise InputError(f"K must be from 0.001 to {_MAX_CONCENTRATION:g}; got {K:g}.")
    nearest = THRESHOLDS[np.abs(THRESHOLDS - t).argmin()]
    if abs(nearest - t) > 1e-12:
        raise Refused(
            f"The threshold {t:g} is not among the 16 that this bound pays for. "
            f"The nearest is {float(nearest)!r}."
        )
    return float(K), float(nearest)


def _check_pair(at: Any, form: str) -> None:
    if not hasattr(at, "__len__") or len(at) != 2:
        raise InputError(f"at must be a pair {form}; got {at!r}.")
