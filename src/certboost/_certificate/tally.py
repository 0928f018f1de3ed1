"""Count what the claims are about. Tallies of separate parts of the rows add up."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from certboost._base.arrays import Bools, Floats, Ints
from certboost._base.errors import InputError
from certboost._certificate.terms import Terms, cutoffs_from

Counted: TypeAlias = Literal[
    "error",
    "class_share",
    "class_error",
    "precision",
    "margin",
    "answer_error",
    "answered",
    "class_answer_error",
    "class_answered",
]


@dataclass(frozen=True, eq=False)
class Shares:
    """`hits` of `n` rows, in arrays of shape (thresholds, classes), where either may be 1.

    With groups, `n` counts the groups that have a relevant row and `hits` sums their shares.
    """

    hits: Any
    n: Ints

    def __add__(self, other: "Shares") -> "Shares":
        return Shares(self.hits + other.hits, self.n + other.n)


@dataclass(frozen=True, eq=False)
class Tally:
    """Counts at each margin threshold, and at each cut-off for answering."""

    shares: dict[Counted, Shares]
    grouped: bool
    thresholds: tuple[float, ...] = ()
    cutoffs: tuple[float, ...] = ()

    def __add__(self, other: "Tally") -> "Tally":
        """The tally of both parts. No group may have rows in both."""
        if (self.thresholds, self.cutoffs) != (other.thresholds, other.cutoffs):
            raise ValueError("tallies add up only at thresholds and cut-offs fixed in advance")
        return replace(self, shares={k: v + other.shares[k] for k, v in self.shares.items()})


class Counter:
    """Counts rows within cells, such as classes. A row whose cell is -1 is left out."""

    def __init__(self, cells: Ints, n_cells: int, groups: Ints | None = None) -> None:
        self.n_cells = n_cells
        self.units = np.asarray(cells, np.intp) + 1
        self.n_units = n_cells + 1
        self.cell_of_unit = None
        if groups is not None:
            pairs = np.asarray(groups, np.int64) * self.n_units + self.units
            pairs, self.units = np.unique(pairs, return_inverse=True)
            self.cell_of_unit, self.n_units = pairs % self.n_units, len(pairs)

    def __call__(self, hit: Bools, among: Bools | None = None) -> Shares:
        hit = hit if among is None else hit & among
        hits = np.bincount(self.units[hit], minlength=self.n_units)
        n = np.bincount(self.units if among is None else self.units[among], minlength=self.n_units)
        if self.cell_of_unit is not None:
            cells, size = self.cell_of_unit[n > 0], self.n_cells + 1
            hits = np.bincount(cells, hits[n > 0] / n[n > 0], minlength=size)
            n = np.bincount(cells, minlength=size)
        return Shares(hits[None, 1:], n[None, 1:])


def tally_rows(
    terms: Terms,
    n_classes: int,
    y: Ints,
    predicted: Ints,
    *,
    leads: Floats | None = None,
    margins: Floats | None = None,
    groups: Ints | None = None,
) -> Tally:
    """Count one model's results on held-out rows.

    `y` and `predicted` hold class positions, and -1 in either is an error: a class that the model
    never saw, or no prediction. `groups` holds codes from 0 up. `leads` is needed to abstain and
    `margins` for margin claims.
    """
    if groups is not None:
        terms.check_groups()
    wrong = (predicted != y) | (y < 0)
    overall, by_class = Counter(np.zeros_like(y), 1, groups), Counter(y, n_classes, groups)
    shares: dict[Counted, Shares] = {"error": overall(wrong)}
    shares["class_share"] = _class_shares(y, n_classes, groups, shares["error"].n)
    if terms.per_class:
        shares["class_error"] = by_class(wrong)
        shares["precision"] = Counter(predicted, n_classes, groups)(~wrong)
    thresholds: tuple[float, ...] = ()
    if terms.margin_thresholds is not None:
        margins = np.where(wrong, 0.0, _finite(margins))
        listed = terms.margin_thresholds
        thresholds = _thresholds_to_show(margins) if isinstance(listed, str) else listed
        shares["margin"] = _stack([overall(margins <= theta) for theta in thresholds])
    cutoffs: tuple[float, ...] = ()
    if terms.max_answer_error is not None:
        leads = _finite(leads)
        cutoffs = terms.answer_cutoffs or cutoffs_from(leads, len(y))
        shares["answer_error"] = _stack([overall(wrong, leads >= cut) for cut in cutoffs])
        shares["answered"] = _stack([overall(leads >= cut) for cut in cutoffs])
        shares["class_answered"] = _stack([by_class(leads >= cut) for cut in cutoffs])
        if terms.per_class:
            shares["class_answer_error"] = _stack([by_class(wrong, leads >= c) for c in cutoffs])
    return Tally(shares, groups is not None, thresholds, cutoffs)


def _class_shares(y: Ints, n_classes: int, groups: Ints | None, n: Ints) -> Shares:
    weights = None if groups is None else 1 / np.bincount(groups)[groups]
    hits = np.bincount(np.asarray(y, np.intp) + 1, weights, minlength=n_classes + 1)[None, 1:]
    return Shares(hits, np.broadcast_to(n, hits.shape))


def _thresholds_to_show(margins: Floats) -> tuple[float, ...]:
    """0 and the deciles of the positive margins: under a band, any thresholds may be shown."""
    positive = margins[margins > 0]
    deciles = np.quantile(positive, np.arange(1, 10) / 10) if len(positive) else positive
    return tuple(sorted({0.0, *(float(f"{decile:.3g}") for decile in deciles)}))


def _finite(values: Floats | None) -> Floats:
    # NaN is below no threshold, and so would pass for a large margin.
    if values is None or not np.isfinite(values).all():
        raise InputError("Margins and abstention need a finite score for every row.")
    return np.asarray(values, np.float64)


def _stack(parts: list[Shares]) -> Shares:
    return Shares(np.vstack([part.hits for part in parts]), np.vstack([part.n for part in parts]))
