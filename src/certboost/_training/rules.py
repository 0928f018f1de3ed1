"""The boosting family. The core has each rule's formulas; this is what Python needs to know."""

from dataclasses import dataclass

from certboost._core import Algorithm


@dataclass(frozen=True)
class StepRule:
    """A rule that `votes` casts ±1. The others' leaves carry their own size."""

    algorithm: Algorithm
    votes: bool = False
    logistic: bool = False
    smoothing: float = 0.0
    largest_step: float = float("inf")

    def trees_per_round(self, n_classes: int) -> int:
        return 1 if self.votes or n_classes == 2 else n_classes


RULES = {
    "discrete": StepRule(Algorithm.discrete, votes=True),
    # Half a row for each class keeps a pure leaf finite (Schapire and Singer 1999).
    "real": StepRule(Algorithm.real, smoothing=1.0),
    "gentle": StepRule(Algorithm.gentle),
    "logit": StepRule(Algorithm.logit, logistic=True),
    # Breiman (1999) keeps the step within [0, 1].
    "arc-gv": StepRule(Algorithm.arc_gv, votes=True, largest_step=1.0),
    # Its voters are found as AdaBoost's are, and `lp.py` weighs them.
    "lp": StepRule(Algorithm.discrete, votes=True),
}
