"""Error and margin bounds, as functions of counts or margins, and of evidence.

Each bound takes an `Evidence`, which says how the rows, the predictors and the thresholds were
chosen. It returns a `Bound`, or raises `Refused` with the reason and the repair. `THEOREMS` holds
each one's statement. Choose one before you see the rows, or pay for the choice with `best_of`.

Examples
--------
>>> from certboost import bounds
>>> evidence = bounds.Evidence(rows="held-out", predictors=100, thresholds=10)
>>> round(bounds.finite_class(8, 200, evidence, form="hoeffding").value, 6)
0.197349
"""

from certboost.bounds._classical import (
    chebyshev_cantelli,
    first_order,
    kth_margin,
    schapire,
    tandem,
    training_margin_product,
)
from certboost.bounds._evidence import Evidence, Votes
from certboost.bounds._fixed import any_cutoff, finite_class, uniform_band
from certboost.bounds._occam import occam
from certboost.bounds._rademacher import rademacher
from certboost.bounds._result import Bound, best_of
from certboost.bounds._smoothed import dirichlet, sampled_vote
from certboost.bounds._theorems import THEOREMS, Theorem

__all__ = [
    "THEOREMS",
    "Bound",
    "Evidence",
    "Theorem",
    "Votes",
    "any_cutoff",
    "best_of",
    "chebyshev_cantelli",
    "dirichlet",
    "finite_class",
    "first_order",
    "kth_margin",
    "occam",
    "rademacher",
    "sampled_vote",
    "schapire",
    "tandem",
    "training_margin_product",
    "uniform_band",
]
