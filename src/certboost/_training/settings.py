"""What to train, checked before any work."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from certboost import _core
from certboost._base.errors import InputError
from certboost._base.limits import MAX_DEPTH, MAX_ROUNDS
from certboost._training.rules import RULES, StepRule

MAX_BINS = 65_000


@dataclass(frozen=True)
class Settings:
    """`max_bins` None is exact for the best stumps of all rows, and else 255 bins.

    `directions` holds -1, 0 or 1 for each feature. `smoothing` is the weight, in rows, that is
    added to each leaf's curvature; None leaves it to the rule. `seed` fixes all that is drawn.
    """

    algorithm: str = "discrete"
    n_rounds: int = 200
    learning_rate: float = 1.0
    max_depth: int = 1
    max_leaves: int | None = None
    min_rows: int = 1
    criterion: str = "loss"
    max_bins: int | None = None
    directions: tuple[int, ...] | None = None
    smoothing: float | None = None
    n_jobs: int | None = -1
    min_weight_share: float = 0.0
    subsample: float = 1.0
    max_features: float = 1.0
    splitter: str = "best"
    seed: int = 0

    def __post_init__(self) -> None:
        _check_choice("algorithm", self.algorithm, tuple(RULES))
        _check_choice("criterion", self.criterion, ("loss", "gini"))
        _check_choice("splitter", self.splitter, ("best", "random"))
        _check_drawn_share("subsample", self.subsample)
        _check_drawn_share("max_features", self.max_features)
        check_whole("n_estimators", self.n_rounds, 1, MAX_ROUNDS)
        check_whole("max_depth", self.max_depth, 1, MAX_DEPTH)
        check_whole("min_samples_leaf", self.min_rows, 1, 2**31)
        if self.max_bins is not None:
            check_whole("max_bins", self.max_bins, 2, MAX_BINS)
        if self.max_leaves is not None:
            check_whole("max_leaf_nodes", self.max_leaves, 2, 2**MAX_DEPTH)
            if self.max_depth == 1 and self.max_leaves > 2:
                raise InputError(
                    f"max_leaf_nodes is {self.max_leaves}, but a tree with max_depth=1 has two "
                    "leaves. Raise max_depth, or set it to None."
                )
        rate: Any = self.learning_rate
        if not isinstance(rate, Real) or not 0 < self.learning_rate < 2:
            raise InputError(
                f"learning_rate is {rate!r}. Use a number above 0 and below 2, usually at most 1: "
                "from 2 on, a step overshoots so far that it cannot lower the loss."
            )
        share: Any = self.min_weight_share
        if not isinstance(share, Real) or not 0 <= self.min_weight_share <= 0.5:
            raise InputError(f"min_weight_fraction_leaf is {share!r}. Use a share from 0 to 0.5.")
        if self.smoothing is not None:
            self._check_smoothing(self.smoothing)
        if self.algorithm == "logit" and self.criterion == "gini":
            raise InputError(
                "algorithm='logit' splits by its own Newton step, and Gini knows nothing of that "
                "step's curvature. Use criterion='loss'."
            )

    def _check_smoothing(self, smoothing: Any) -> None:
        least = 1e-3 if self.algorithm == "real" else 0  # A pure leaf must stay finite.
        if not isinstance(smoothing, Real) or not least <= float(smoothing) <= 1e9:
            raise InputError(
                f"smoothing is {smoothing!r}. Use a number of rows from {least} to 1e9."
            )
        if smoothing and self.rule.votes:
            raise InputError(
                f"algorithm={self.algorithm!r} casts ±1 votes, which smoothing cannot shrink. "
                "Leave it out, or use 'real', 'gentle' or 'logit'."
            )

    @property
    def rule(self) -> StepRule:
        return RULES[self.algorithm]

    @property
    def depth(self) -> int:
        """The depth that a tree can really reach."""
        return int(min(self.max_depth, (self.max_leaves or 2**MAX_DEPTH) - 1))

    @property
    def bin_limit(self) -> int | None:
        """The most bins for a column, or None for exact splits."""
        is_exact = self.depth == 1 and self.subsample == 1 and self.splitter == "best"
        return self.max_bins or (None if is_exact else 255)

    @property
    def is_random(self) -> bool:
        return self.subsample < 1 or self.max_features < 1 or self.splitter == "random"

    def for_core(self) -> _core.Settings:
        return _core.Settings(
            algorithm=self.rule.algorithm,
            by_gini=self.criterion == "gini",
            learning_rate=float(self.learning_rate),
            largest_step=self.rule.largest_step,
            max_depth=self.depth,
            max_leaves=int(self.max_leaves or 0),
            min_rows=int(self.min_rows),
            min_weight_share=float(self.min_weight_share),
            smoothing=float(self.rule.smoothing if self.smoothing is None else self.smoothing),
            directions=[int(direction) for direction in self.directions or ()],
            row_share=float(self.subsample),
            feature_share=float(self.max_features),
            draws_cuts=self.splitter == "random",
            seed=int(self.seed),
        )

    def check_problem(self, n_classes: int) -> None:
        if n_classes > 2 and self.algorithm in ("arc-gv", "lp"):
            raise InputError(
                f"algorithm={self.algorithm!r} is defined for two classes, and there are "
                f"{n_classes}. Use 'discrete', 'real', 'gentle' or 'logit'."
            )
        if n_classes > 2 and any(self.directions or ()):
            raise InputError(
                f"monotonic_cst needs two classes, and there are {n_classes}: with more, a score "
                "that rises does not make its class's probability rise. Leave it out."
            )


def check_whole(name: str, value: Any, least: int, most: int) -> None:
    is_whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not is_whole or not least <= value <= most:
        raise InputError(f"{name} is {value!r}. Use a whole number from {least} to {most:,}.")


def _check_drawn_share(name: str, share: Any) -> None:
    if isinstance(share, bool) or not isinstance(share, Real) or not 0 < float(share) <= 1:
        raise InputError(f"{name} is {share!r}. Use a share above 0 and at most 1, such as 0.5.")


def _check_choice(name: str, value: Any, choices: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} is {value!r}. Use one of {', '.join(map(repr, choices))}.")
