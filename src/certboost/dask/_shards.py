"""A worker's side of training: partitions as binned rows that follow the driver's trees."""

from dataclasses import dataclass, replace
from math import exp
from typing import TypeAlias

import numpy as np

from certboost import _core
from certboost._base.arrays import Floats, Ints, Matrix
from certboost._training.settings import Settings
from certboost._training.table import LEAST_WEIGHT, Bins, bin_rows, by_class

# The growing tree, and what to do with it. Only the core reads it.
Request: TypeAlias = tuple[int, Ints, Floats, Ints, Ints, float]


@dataclass(frozen=True, eq=False)
class Reply:
    """Sums over some rows. The weights in `mass`, `wrong` and `sums` are in units of e^log_unit.

    `counts` has the rows in each node of the request's tree. `sums` has a histogram for each node
    that is now to be searched; its planes from `n_weighted` on count rows.
    """

    log_unit: float
    mass: float
    wrong: float
    log_loss: float
    least_score: float
    counts: Ints
    sums: Floats
    n_weighted: int

    def __add__(self, other: "Reply") -> "Reply":
        high, low = (self, other) if self.log_unit >= other.log_unit else (other, self)
        factor = exp(low.log_unit - high.log_unit)
        sums, weighted = high.sums + low.sums, np.s_[:, : self.n_weighted]
        if factor < 1:
            # However light its rows, a slot that has some must not look empty.
            lighter = np.maximum(
                low.sums[weighted] * factor, (low.sums[weighted] > 0) * LEAST_WEIGHT
            )
            sums[weighted] = high.sums[weighted] + lighter
        return replace(
            high,
            mass=high.mass + factor * low.mass,
            wrong=high.wrong + factor * low.wrong,
            log_loss=float(np.logaddexp(self.log_loss, other.log_loss)),
            least_score=min(self.least_score, other.least_score),
            counts=self.counts + other.counts,
            sums=sums,
        )


class Shard:
    """The `rows` of `X`, at least one. Over all shards, `weights` have a mean of 1."""

    def __init__(
        self,
        X: Matrix,
        y: Ints,
        rows: Ints,
        n_classes: int,
        bins: Bins,
        settings: Settings,
        weights: Floats | None = None,
        scores: Floats | None = None,
    ) -> None:
        source, class_starts = by_class(y, n_classes, rows)
        table = bin_rows(X, source, bins.n_levels, None, bins.by_column)
        weights, scores = (
            np.zeros(0) if own is None else own[source].ravel() for own in (weights, scores)
        )
        self._core = _core.Shard(table, class_starts, weights, scores, settings.for_core())

    def answer(self, request: Request) -> Reply:
        return Reply(*self._core.answer(*request))
