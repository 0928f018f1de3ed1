"""Every theorem on votes, applied to one vote by name."""

from collections.abc import Callable
from functools import partial

from numpy.typing import ArrayLike

from certboost.bounds._classical import (
    chebyshev_cantelli,
    first_order,
    kth_margin,
    schapire,
    tandem,
)
from certboost.bounds._evidence import Evidence
from certboost.bounds._occam import occam
from certboost.bounds._rademacher import rademacher
from certboost.bounds._result import Bound
from certboost.bounds._sample import Sample
from certboost.bounds._smoothed import dirichlet, sampled_vote

ON_MARGINS = ("sampled_vote", "rademacher", "schapire", "kth_margin")
ON_MOMENTS = ("first_order", "tandem", "chebyshev_cantelli")
ON_VOTES = ("dirichlet", *ON_MARGINS, *ON_MOMENTS, "occam")


def vote_bounds(
    sample: Sample,
    errors: int,
    weights: ArrayLike,
    evidence: Evidence,
    *,
    distinct: bool,
    theta: ArrayLike | None = None,
) -> dict[str, Callable[..., Bound]]:
    """For each name in `ON_VOTES`, a function of `delta`. `theta` is for `rademacher`."""
    weighted = sample, weights, evidence
    return {
        "dirichlet": partial(dirichlet, *weighted, distinct=distinct),
        "sampled_vote": partial(sampled_vote, sample, evidence),
        "rademacher": partial(rademacher, sample, evidence, theta=theta),
        "schapire": partial(schapire, sample, evidence),
        "kth_margin": partial(kth_margin, sample, evidence),
        "first_order": partial(first_order, *weighted, distinct=distinct),
        "tandem": partial(tandem, *weighted, distinct=distinct),
        "chebyshev_cantelli": partial(chebyshev_cantelli, *weighted, distinct=distinct),
        "occam": partial(occam, errors, sample.n, weights, evidence, distinct=distinct),
    }
