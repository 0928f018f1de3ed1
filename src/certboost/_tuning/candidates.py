"""The settings that are tried: a few unlike kinds of booster, within what the user allows."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from certboost._training.problem import Problem
from certboost._training.rules import RULES
from certboost._training.settings import Settings
from certboost._tuning.ranking import rankable_columns

# Most columns of a table this wide are words, too rare to learn from.
_WIDE = 1000


@dataclass(frozen=True)
class Choices:
    """What the user allows. An empty tuple, or None, leaves a setting to the search."""

    algorithms: tuple[str, ...]
    depths: tuple[int, ...]
    rates: tuple[float, ...]
    n_rounds: int | None

    @property
    def are_settled(self) -> bool:
        named = len(self.algorithms) == len(self.depths) == 1 and len(self.rates) <= 1
        return named and self.n_rounds is not None

    @property
    def are_free(self) -> bool:
        return not (self.algorithms or self.depths or self.rates or self.n_rounds)


@dataclass(frozen=True)
class Candidate:
    """If it `ranks`, each category's levels keep one order throughout; see `ranking.py`."""

    settings: Settings
    ranks: bool

    def changed(self, **settings: Any) -> "Candidate":
        return replace(self, settings=replace(self.settings, **settings))


@dataclass(frozen=True)
class _Kind:
    algorithm: str
    depth: int
    splitter: str
    max_features: float = 1.0
    ranks: bool = False


_KINDS = (
    _Kind("gentle", 4, "best", 0.6, ranks=True),  # Finds sharp thresholds.
    _Kind("gentle", 1, "random"),
    _Kind("gentle", 3, "random"),
    # The logistic loss is the more forgiving of wrong labels.
    _Kind("logit", 6, "random", 0.5),
    _Kind("gentle", 9, "random", ranks=True),
)
# One deep tree serves all classes at once, where the other rules grow one for each.
_FOR_MANY_CLASSES = _Kind("discrete", 14, "random")


def candidates(problem: Problem, choices: Choices) -> list[Candidate]:
    """Each kind, with every combination of named values in place of its own."""
    kinds = [*_KINDS, _FOR_MANY_CLASSES] if problem.n_classes > 2 else _KINDS
    may_rank = choices.are_free and len(rankable_columns(problem)) > 0
    found = (
        Candidate(_settings(problem, choices, kind, *values), kind.ranks and may_rank)
        for kind in kinds
        for values in product(
            choices.algorithms or (kind.algorithm,),
            choices.depths or (kind.depth,),
            choices.rates or (None,),
        )
    )
    return list(dict.fromkeys(found))


def _settings(
    problem: Problem, choices: Choices, kind: _Kind, algorithm: str, depth: int, rate: float | None
) -> Settings:
    rule, n_rows = RULES[algorithm], len(problem.weighted_rows)
    if rate is None:
        rate = 0.5 if rule.votes or depth == 1 else 0.3
        if choices.n_rounds:  # As far in all as a hundred rounds would go.
            rate = round_rate(rate * 100 / choices.n_rounds)
    # Who asks for stumps or votes wants to read or bound them, and random cuts take more of both.
    is_plain = not choices.are_free and (depth == 1 or rule.votes)
    splitter = "best" if is_plain else kind.splitter
    # The best cut would pick out a few lucky rows, where a random one seldom does.
    min_rows = 2 if rule.votes else 10 if splitter == "best" or problem.X.shape[1] > _WIDE else 3
    # A row has far less curvature under the logistic loss than under the exponential one.
    smoothing = 2 if rule.logistic else 20
    fullness = min(n_rows / 250, 1.0)
    return Settings(
        algorithm,
        choices.n_rounds or 1,
        rate,
        depth,
        min_rows=max(round(min_rows * fullness), 1),
        smoothing=None if rule.votes else smoothing * fullness,
        splitter=splitter,
        max_features=kind.max_features if choices.are_free else 1.0,
        max_bins=min(max(n_rows // 16, 63), 255),
        directions=problem.directions,
    )


def round_rate(rate: float) -> float:
    return min(float(f"{rate:.1g}"), 1.0)
