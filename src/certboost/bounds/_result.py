"""A bound as a value that keeps its δ and its theorem."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from certboost._base.errors import InputError, Refused
from certboost.bounds._binomial import round_up
from certboost.bounds._theorems import THEOREMS, Theorem


@dataclass(frozen=True)
class Bound:
    """`theorem.population` is at most `value`, except with probability `delta` over the sample.

    Attributes
    ----------
    value : float
        Rounded up, and at most 1.
    delta : float
    theorem : Theorem
    details : dict of str to float
        The free parameters that gave `value`, and the price paid in nats, where there are any.

    Examples
    --------
    >>> from certboost import bounds
    >>> evidence = bounds.Evidence(rows="held-out", predictors=1, thresholds=1)
    >>> bound = bounds.finite_class(8, 100, evidence)
    >>> bound.theorem.population, round(bound.value, 4), bound.vacuous
    ('P(yF ≤ θ)', 0.1397, False)
    """

    value: float
    delta: float
    theorem: Theorem
    details: Mapping[str, float] = field(default_factory=dict)

    @property
    def vacuous(self) -> bool:
        """Whether the bound is 1, and so says nothing."""
        return self.value >= 1

    def __repr__(self) -> str:
        claim = "vacuous" if self.vacuous else f"{self.theorem.population} ≤ {self.value!r}"
        return f"<{self.theorem.name} bound at δ = {self.delta:g}: {claim}>"


def stated(theorem: str, value: float, delta: float, **details: float) -> Bound:
    return Bound(round_up(float(value)), delta, THEOREMS[theorem], details)


def best_of(*bounds: Bound) -> Bound:
    """The least of several bounds on one quantity. Picking it is a selection, so their δs add up.

    Parameters
    ----------
    *bounds : Bound
        Every bound that was computed, for one predictor and threshold. The list, and each one's δ,
        must be fixed before the rows are seen.

    Examples
    --------
    >>> from certboost import bounds
    >>> evidence = bounds.Evidence(rows="held-out", predictors=1, thresholds="any")
    >>> both = [
    ...     bounds.uniform_band(8, 100, evidence, delta=0.025, band=band)
    ...     for band in ("ks", "equal-level")
    ... ]
    >>> bounds.best_of(*both).delta
    0.05
    """
    if not bounds:
        raise InputError("best_of needs at least one bound.")
    if not all(isinstance(bound, Bound) for bound in bounds):
        raise Refused(
            "Only a Bound says anything about the population. A bare number, such as the "
            "training-margin product, does not. Pass each Bound as an argument of its own."
        )
    quantities = sorted({bound.theorem.population for bound in bounds})
    if len(quantities) > 1:
        raise Refused(
            f"These bound different quantities: {' and '.join(quantities)}. "
            "For the error, call finite_class with about='error'."
        )
    delta = math.fsum(bound.delta for bound in bounds)
    if delta >= 1:
        raise Refused(f"The δs add up to {delta:g}. Compute each bound with a smaller δ.")
    return replace(min(bounds, key=lambda bound: bound.value), delta=delta)
