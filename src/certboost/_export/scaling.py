"""A scorecard's points on the scale that lenders use, such as 600 points at odds of 50 to 1."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from certboost._base.arrays import Floats
from certboost._base.checks import check_whole
from certboost._base.errors import InputError

_FINEST = 6
# Far more than float64 loses in a sum, as a share of the largest total.
_SLACK = 1e-11


@dataclass(frozen=True)
class Scale:
    """A total of `base_score` means `base_odds` to 1 against class number `event`.

    Each `pdo` points more double those odds. Points are rounded to `decimals`, if that is set.
    """

    event: int
    base_score: float = 600
    base_odds: float = 50
    pdo: float = 20
    decimals: int | None = None

    def __post_init__(self) -> None:
        for name, least in ("base_score", -1e9), ("base_odds", 0), ("pdo", 0):
            value: Any = getattr(self, name)
            if not isinstance(value, Real) or not least < float(value) < 1e9:
                raise InputError(f"{name} is {value!r}. Give a number between {least:g} and 1e9.")
        if self.decimals is not None:
            check_whole("decimals", self.decimals, 0, _FINEST)

    @property
    def factor(self) -> float:
        """Points for a unit of the model's score, which is half the log-odds of class 1."""
        return (-2 if self.event else 2) * self.pdo / math.log(2)

    @property
    def offset(self) -> float:
        """The total at even odds."""
        return self.base_score - self.pdo * math.log2(self.base_odds)

    def exact(self, points: list[Floats]) -> list[Floats]:
        """`points` holds the base line, and then each feature's lines."""
        base, *features = (self.factor * own for own in points)
        return [base + self.offset, *features]

    def shown(self, points: list[Floats]) -> list[Floats]:
        exact = self.exact(points)
        # Adding zero turns -0.0 into 0.0.
        return exact if self.decimals is None else [own.round(self.decimals) + 0.0 for own in exact]

    def sure_totals(self, points: list[Floats], cut: float) -> tuple[float, float]:
        """Shown totals up to the first are surely the event, and from the second surely not.

        A row takes one line of each feature, so its total moves by no more than the sum of each
        feature's extreme rounding errors.
        """
        exact = self.exact(points)
        errors = [shown - own for shown, own in zip(self.shown(points), exact, strict=True)]
        reach = sum(float(np.abs(own).max()) for own in exact) + abs(self.offset) + 1
        centre = min(max(self.offset + self.factor * cut, -2 * reach), 2 * reach)
        low = centre + sum(own.min() for own in errors) - _SLACK * reach
        high = centre + sum(own.max() for own in errors) + _SLACK * reach
        grid = 10 ** (_FINEST if self.decimals is None else self.decimals)
        return math.floor(low * grid) / grid, math.ceil(high * grid) / grid

    def leaves_room(self, low: float, high: float) -> bool:
        """Whether a shown total can lie strictly between two of `sure_totals`."""
        return self.decimals is None or round((high - low) * 10**self.decimals) > 1
