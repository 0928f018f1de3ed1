"""The size of a class of voters, which is the price of cuts that depend on the data."""

import math
from dataclasses import dataclass

import numpy as np

from certboost._base.errors import InputError, Refused
from certboost.bounds._evidence import Evidence, Votes
from certboost.bounds._sample import Sample
from certboost.bounds._theorems import sign_votes

_ROWS_PER_CUT = {"anchored": 1, "midpoint": 2}
# Covers the rounding in a sum of logarithms, relative to the size of its terms.
_INFLATION = 1e-14


@dataclass(frozen=True)
class Voters:
    """exp(log_size) descriptions of voters, each of which names at most `rows_each` rows."""

    log_size: float
    rows_each: int

    def check_support(self, k: int) -> None:
        if math.log(max(k, 1)) > self.log_size:
            raise InputError(
                f"The vote has {k:,} weights, but its class has only "
                f"{round(math.exp(self.log_size)):,} voters. Merge repeated voters first."
            )

    def check_vote(self, sample: Sample, k: int | None = None) -> None:
        """Refuse margins that k of these voters cannot give, or, by default, all of them."""
        if k is not None:
            self.check_support(k)
        sample.check_voters(round(math.exp(min(self.log_size, 10))) if k is None else k)

    def log_supports(self, k: int, *, distinct: bool) -> float:
        """The price of naming k, and then k voters: a set if `distinct`, else a multiset."""
        return naming_price(k) + (log_choose(self.log_size, k) if distinct else self.log_draws(k))

    def log_draws(self, k: int) -> float:
        """ln C(M+k-1, k), for the multisets of k voters."""
        return log_choose(self.log_size + math.log1p((k - 1) * math.exp(-self.log_size)), k)


def described_voters(evidence: Evidence, n: int) -> Voters:
    """The voters on `n` rows, if each has a description that was fixed before the rows."""
    votes = sign_votes(evidence)
    if votes.size is not None:
        return Voters(_log_size(votes.size), 0)
    if votes.cuts is None:
        raise Refused(
            "This bound counts the voters, and has no form with explicit constants for a VC "
            "dimension. Use rademacher, or give the size of the class."
        )
    if votes.cuts == "sample":
        raise Refused(
            "Cuts made from the counted rows are not a class fixed in advance, and counting the "
            "distinct or the used stumps does not make them one. Take the cuts from pilot rows "
            "that are left out of the counts, anchor them at rows, or use rademacher."
        )
    per_feature = {"anchored": n, "midpoint": n * (n - 1) // 2, "float32": 2**32}
    n_cuts = votes.n_features * per_feature[votes.cuts] if votes.n_cuts is None else votes.n_cuts
    n_splits = 2 * n_cuts + votes.n_features if votes.missing_side else n_cuts
    return Voters(_log_trees(votes, n_splits), _ROWS_PER_CUT.get(votes.cuts, 0) * _splits(votes))


def fixed_voters(evidence: Evidence, n: int) -> Voters:
    """The voters, if they do not depend on the counted rows at all."""
    voters = described_voters(evidence, n)
    if voters.rows_each:
        raise Refused(
            "This bound needs voters fixed before the rows were seen, and these cuts lie at the "
            "rows' own values. Use a declared or pilot grid, or use dirichlet or sampled_vote."
        )
    return voters


def log_growth(votes: Votes, n: int) -> float:
    """The log of the most ways in which the voters can label n rows. It is never a class size."""
    if votes.size is not None:
        return _log_size(votes.size)
    if votes.vc_dimension is not None:
        # Sauer's lemma, as (e n / d)^d. Up to d rows, every labelling may occur.
        d = votes.vc_dimension
        return (d * (1 + math.log(n / d)) if d < n else n * math.log(2)) * (1 + _INFLATION)
    return _log_trees(votes, votes.n_features * (n - 1) * (2 if votes.missing_side else 1))


def naming_price(j: int) -> float:
    """ω(j) = ln(j(j+1)), the price of naming a whole number j >= 1."""
    return math.log(j * (j + 1))


def log_choose(log_a: float, b: int) -> float:
    """ln C(a, b) from ln a, rounded up. A difference of log-gammas would fail for a large a."""
    log_a *= 1 + _INFLATION
    shortfall = float(np.log1p(-np.arange(b) * math.exp(-log_a)).sum())
    return b * log_a * (1 + _INFLATION) + shortfall - math.lgamma(b + 1)


def _log_size(size: int) -> float:
    """A lone voter is priced as two, since the classical bounds divide by ln M."""
    return math.log(max(size, 2)) * (1 + _INFLATION)


def _splits(votes: Votes) -> int:
    """The most splits in one voter."""
    full: int = 2**votes.depth
    return min(full, votes.max_leaves or full) - 1


def _log_trees(votes: Votes, n_numeric_splits: int) -> float:
    """The log of the number of signed stumps or trees, the two constants included."""
    n_splits = n_numeric_splits + sum(2 ** (c - 1) - 1 for c in votes.levels)
    most = _splits(votes)
    if most == 1 or n_splits == 0:
        return math.log(2 * n_splits + 2) * (1 + _INFLATION)
    by_depth = log_two = math.log(2)
    for _ in range(votes.depth):
        by_depth = float(np.logaddexp(log_two, math.log(n_splits) + 2 * by_depth))
    # A smaller tree can be padded with splits that change nothing, so one size covers them all.
    shapes = log_choose(math.log(2 * most), most) - math.log(most + 1)
    by_size = shapes + most * math.log(n_splits) + (most + 1) * log_two
    return (by_depth if votes.max_leaves is None else min(by_depth, by_size)) * (1 + _INFLATION)
