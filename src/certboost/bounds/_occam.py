"""The Occam bound: a vote with integer weights pays for the length of its description."""

import math

import numpy as np
from numpy.typing import ArrayLike

from certboost._base.checks import check_count, check_share
from certboost._base.errors import Refused
from certboost.bounds._binomial import binomial_upper
from certboost.bounds._evidence import Evidence
from certboost.bounds._result import Bound, stated
from certboost.bounds._sample import as_weights
from certboost.bounds._voters import Voters, described_voters, log_choose, naming_price


def occam(
    errors: int,
    n: int,
    weights: ArrayLike,
    evidence: Evidence,
    *,
    delta: float = 0.05,
    distinct: bool = False,
) -> Bound:
    """Bound the error of a vote with integer weights, from the rows that it was fitted to.

    Let the vote use k of the M voters, with weights that add up to N, and let each voter name r
    rows. With probability 1 - δ, every such vote has an error of at most the exact binomial limit
    for `errors` of n - kr at the level δ exp(-length), where

        length = ω(k) + ln C(M, k) + ω(N-k+1) + ln C(N-1, k-1),  ω(j) = ln(j(j+1)).

    Those levels add up to at most δ, so any search among such votes is free. The derivation is our
    own, after Langford 2005, and is not peer-reviewed.

    Parameters
    ----------
    errors, n : int
        The errors of exactly this vote, under a tie rule fixed in advance. Leave pilot rows out.
    weights : array of shape (k,)
        Positive whole numbers, one for each voter.
    evidence : Evidence
        Its predictors are a `Votes`.
    delta : float, default=0.05
    distinct : bool, default=False
        Whether repeated voters were merged. If not, ln C(M+k-1, k) is paid in place of ln C(M, k).

    Examples
    --------
    >>> from certboost.bounds import Evidence, Votes, occam
    >>> grid = Votes(cuts="pilot", n_features=30, n_cuts=449)
    >>> evidence = Evidence(rows="training", predictors=grid)
    >>> round(occam(12, 400, [3, 2, 1], evidence, distinct=True).value, 4)
    0.1379
    """
    errors, n = check_count(errors, n, "errors")
    delta = check_share("delta", delta)
    voters = described_voters(evidence, n)
    points = as_weights(weights)
    if np.any(points != np.rint(points)):
        raise Refused(
            "The Occam bound covers whole-number weights only. Round them, count the errors of the "
            "rounded vote and deploy that one, or use dirichlet for the unrounded vote."
        )
    k = len(points)
    voters.check_support(k)
    if k == 0:
        return stated("occam", 1.0, delta)
    length = description_length(voters, k, sum(map(int, points)), distinct=distinct)
    value = binomial_upper(errors, n - k * voters.rows_each, delta, length)
    return stated("occam", value, delta, price=length)


def description_length(voters: Voters, k: int, total: int, *, distinct: bool) -> float:
    """In nats, for k >= 1 voters whose weights add up to `total`."""
    weightings = log_choose(math.log(max(total - 1, 1)), min(k - 1, total - k))
    return voters.log_supports(k, distinct=distinct) + naming_price(total - k + 1) + weightings
