"""A decision threshold: where on the raw score a two-class model starts to flag a class."""

import math
from dataclasses import dataclass

from scipy.special import expit


@dataclass(frozen=True)
class Threshold:
    """A row gets class number `positive` if its score towards that class is at least `score`.

    The score towards class 1 is the model's own, and towards class 0 its negative.
    """

    positive: int
    score: float

    @property
    def probability(self) -> float:
        """The least probability of the flagged class at which it is predicted."""
        return float(expit(2 * self.score))

    @property
    def cut(self) -> float:
        """The threshold on the model's own score. A row right on it is flagged."""
        return self.score if self.positive else -self.score

    @property
    def boundary(self) -> float:
        """The highest of the model's own scores that gives class 0."""
        return math.nextafter(self.cut, -math.inf) if self.positive else self.cut
