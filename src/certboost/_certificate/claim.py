"""One claim, and one requirement that is judged on it."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

Label: TypeAlias = str | int | float | bool
Side: TypeAlias = Literal["upper", "lower"]


def as_label(value: Any) -> Label:
    """A class label as a value that JSON can hold."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float) else str(value)


@dataclass(frozen=True, kw_only=True)
class Claim:
    """One bound on one figure of the population, most often a share of its rows.

    Attributes
    ----------
    kind : str
        The share that is bounded. ``"error"``: rows misclassified. ``"margin"``: rows whose margin
        is at most `threshold`. ``"class_error"``: rows of class `label` misclassified.
        ``"precision"``: predictions of `label` that are right. ``"answer_error"``: answered rows
        misclassified. ``"answered"``: rows answered. The last two are within class `label` if there
        is one. Also each name that ``metrics`` takes, and ``"error_difference"``.
    label : str, number, bool or None
        The class that the claim is about.
    threshold : float or None
        The margin threshold, or the cut-off for answering.
    slice : str, number, bool or None
        The value of ``by`` whose rows the claim is about, or ``"missing"``. None is all rows.
    side : {"upper", "lower"}
        Whether the share is at most or at least `bound`.
    bound : float
    count, n : int
        `count` of `n` rows were observed. With groups, `n` counts groups. `count` is None
        where the figure is no plain share of rows.
    observed : float or None
        The observed share, or None if `n` is 0.
    delta : float
        This claim's part of the certificate's δ, before the price of selection. Claims that are
        read from one band split the band's part evenly, and hold or fail together.
    ceiling : float
        The most that the figure can be: 1, or for a cost the largest cost.
    other_end : float or None
        With ``anytime``, a bound from the other side, which holds together with `bound`.

    Examples
    --------
    >>> from certboost import certify_predictions
    >>> claim = certify_predictions([0] * 92 + [1] * 8, [0] * 100).claims[0]
    >>> claim.kind, claim.count, claim.n, round(claim.bound, 4)
    ('error', 8, 100, 0.1397)
    """

    kind: str
    label: Label | None = None
    threshold: float | None = None
    side: Side = "upper"
    bound: float
    count: int | None
    n: int
    observed: float | None = None
    delta: float
    slice: Label | None = None
    ceiling: float = 1.0
    other_end: float | None = None

    @property
    def strength(self) -> float:
        """Of two claims about one figure, the tighter has the greater strength."""
        return -self.bound if self.side == "upper" else self.bound


@dataclass(frozen=True, kw_only=True)
class Requirement:
    """The figure `kind` must be certified to be at most or at least `value`, by its `side`.

    With ``anytime``, `met` is None while that is undecided, and `more_rows` says about how many
    more rows would decide it, if they were like those so far.
    """

    kind: str
    side: Side
    value: float
    met: bool | None
    more_rows: int | None = None
