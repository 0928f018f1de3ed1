"""The boosting family. A rule says how to split, what a leaf is worth, and how far to step."""

from collections.abc import Callable
from dataclasses import dataclass
from math import atanh, log

from certboost._kernels import records


def adaboost_step(error: float, n_classes: int, least_margin: float) -> float:
    """β = ½ ln((1-ε)/ε), which minimises the exponential loss, and its SAMME form."""
    return (log(1 - error) - log(error) + log(n_classes - 1)) / 2


def arc_gv_step(error: float, n_classes: int, least_margin: float) -> float:
    """AdaBoost's step less ½ ln((1+ρ)/(1-ρ)) for the least margin ρ, within [0, 1] (Breiman 1999).

    The formula is infinite at ρ = -1, where every run stands after one round; the upper limit
    settles that. Before the first round ρ is taken as 0.
    """
    if abs(least_margin) >= 1:
        return float(least_margin < 0)
    return min(max(adaboost_step(error, 2, 0) - atanh(least_margin), 0.0), 1.0)


@dataclass(frozen=True)
class StepRule:
    """A rule with a `step` casts ±1 votes. The others' leaves carry their own size."""

    criterion: int
    link: int
    step: Callable[[float, int, float], float] | None = None
    smoothing: float = 0.0
    logistic: bool = False
    needs_margin: bool = False

    @property
    def votes(self) -> bool:
        return self.step is not None

    def trees_per_round(self, n_classes: int) -> int:
        return 1 if self.votes or n_classes == 2 else n_classes


RULES = {
    "discrete": StepRule(records.ERROR, records.SIGN, adaboost_step),
    # Half a row for each class keeps a pure leaf finite (Schapire and Singer 1999).
    "real": StepRule(records.ROOT_PRODUCT, records.ARCTANH, smoothing=1.0),
    "gentle": StepRule(records.GINI, records.IDENTITY),
    "logit": StepRule(records.NEWTON, records.HALF, logistic=True),
    "arc-gv": StepRule(records.ERROR, records.SIGN, arc_gv_step, needs_margin=True),
    # Its voters are found as AdaBoost's are, and `lp.py` weighs them.
    "lp": StepRule(records.ERROR, records.SIGN, adaboost_step),
}
