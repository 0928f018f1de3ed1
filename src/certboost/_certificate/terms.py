"""What is to be claimed and paid for, fixed before any row is read."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, Literal, Self

import numpy as np

from certboost._base.checks import check_share, check_whole
from certboost._base.errors import InputError
from certboost._certificate.claim import Label, as_label

TARGETS = ("min_recall", "max_false_positive_rate", "min_precision")
_FLAGS = {"costs": "--cost", "weights": "--weight", "groups": "--group"}
# These ask for no claim beyond the overall error.
_PLAIN = ("delta", "n_models", "n_attempts", "pos_label", "require", "sliced", "compared")


@dataclass(frozen=True, kw_only=True)
class Terms:
    """Each field but the last three is the option of that name. Certificates store their terms.

    `n_models` counts every candidate or fold that the certified one is picked from. `sliced` and
    `compared` say whether `by` and `against` were given.
    """

    delta: float = 0.05
    n_attempts: int = 1
    per_class: bool = False
    max_answer_error: float | None = None
    margin_thresholds: tuple[float, ...] | Literal["all"] | None = None
    metrics: tuple[str, ...] = ()
    pos_label: Label | None = None
    require: tuple[tuple[str, float], ...] = ()
    costs: tuple[tuple[Label, float], ...] = ()
    prevalence: tuple[float, ...] = ()
    max_weight: float | None = None
    min_recall: float | None = None
    max_false_positive_rate: float | None = None
    min_precision: float | None = None
    anytime: bool = False
    n_models: int = 1
    sliced: bool = False
    compared: bool = False

    @classmethod
    def of(cls, options: Mapping[str, Any], **known: Any) -> Self:
        """From an entry point's arguments, which may hold others too."""
        given = {field.name: options[field.name] for field in fields(cls) if field.name in options}
        given["sliced"] = options.get("by") is not None
        given["compared"] = options.get("against") is not None
        if (options.get("weights") is None) != (given.get("max_weight") is None):
            raise InputError(
                "weights (--weight) and max_weight (--max-weight) go together. The cap must be "
                "fixed in advance, since the sample may have missed a heavier row."
            )
        return cls(**given | known)

    def __post_init__(self) -> None:
        checked: dict[str, Any] = {
            "delta": check_share("delta", self.delta),
            "n_models": check_whole("n_candidates", self.n_models, 1),
            "n_attempts": check_whole("n_attempts", self.n_attempts, 1),
            "per_class": _switch("per_class", self.per_class),
            "anytime": _switch("anytime", self.anytime),
            "margin_thresholds": _thresholds(self.margin_thresholds),
            "metrics": _metrics(self.metrics),
            "pos_label": _label("pos_label", self.pos_label),
            "require": _requirements(self.require),
            "costs": _costs(self.costs),
            "prevalence": _prevalence(self.prevalence),
            "max_weight": _max_weight(self.max_weight),
        }
        for name in ("max_answer_error", *TARGETS):
            if (target := getattr(self, name)) is not None:
                checked[name] = check_share(name, target)
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def price(self) -> float:
        """The cost in nats, to every claim, of picking one model and one attempt."""
        return math.log(self.n_models * self.n_attempts)

    @property
    def wanted(self) -> tuple[str, ...]:
        """The figures beyond the error that `metrics`, `require` and `costs` name."""
        named = [*self.metrics, *dict(self.require), *["cost"] * bool(self.costs)]
        return tuple(name for name in dict.fromkeys(named) if name != "error")

    @property
    def targets(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in TARGETS if getattr(self, name) is not None}

    @property
    def options(self) -> tuple[str, ...]:
        """The options in use that ask for more than the overall error, as users name them."""
        asked = {
            field.name: getattr(self, field.name) != field.default
            for field in fields(self)
            if field.name not in _PLAIN
        }
        asked |= {"by": self.sliced, "against": self.compared, "weights": asked.pop("max_weight")}
        asked["metrics"] = bool(set(self.metrics) - {"error"})
        asked["require"] = bool(dict(self.require).keys() - {"error"})
        return tuple(filter(asked.get, asked))


def with_flag(option: str) -> str:
    """An option as Python and the command line spell it."""
    return f"{option} ({_FLAGS.get(option, '--' + option.replace('_', '-'))})"


def _switch(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _thresholds(thresholds: Any) -> Any:
    if thresholds is None or (isinstance(thresholds, str) and thresholds == "all"):
        return thresholds
    try:
        values = np.asarray(thresholds, np.float64)
    except (TypeError, ValueError):
        values = np.zeros(0)
    if values.ndim != 1 or not len(values) or not np.all((values >= 0) & np.isfinite(values)):
        raise InputError(
            "margin_thresholds must be 'all' or a list of finite numbers, each at least 0; "
            f"got {thresholds!r}."
        )
    return tuple(np.unique(values).tolist())


def _metrics(metrics: Any) -> tuple[str, ...]:
    names = [metrics] if isinstance(metrics, str) else () if metrics is None else metrics
    if not np.iterable(names) or not all(isinstance(name, str) for name in names):
        raise InputError(f"metrics must be a list of names, such as ['recall']; got {metrics!r}.")
    return tuple(dict.fromkeys(map(str, names)))


def _label(name: str, label: Any) -> Label | None:
    if label is not None and not isinstance(label, str | Real | np.generic):
        raise InputError(f"{name} must be one label; got {label!r}.")
    return None if label is None else as_label(label)


def _pairs(name: str, given: Any, example: str) -> list[tuple[Any, float]]:
    try:
        pairs = list(dict(() if given is None else given).items())
    except (TypeError, ValueError):
        pairs = [(None, None)]
    if not all(_is_number(value) for _, value in pairs):
        raise InputError(f"{name} must map names to finite numbers, as {example}; got {given!r}.")
    return [(key, float(value)) for key, value in pairs]


def _requirements(require: Any) -> tuple[tuple[str, float], ...]:
    given = {"error": require} if isinstance(require, Real) else require
    pairs = _pairs("require", given, "{'recall': 0.9}")
    for name, value in pairs:
        what = f"The bound on {name} in require or --require"
        if name == "error_difference":
            check_share(f"{what}, apart from its sign,", abs(value), ends=True)
        elif name != "cost":
            check_share(what, value)
        elif value <= 0:
            raise InputError(f"{what} must be above 0; got {value!r}.")
    return tuple((str(name), value) for name, value in pairs)


def _costs(costs: Any) -> tuple[tuple[Any, float], ...]:
    pairs = _pairs("costs", costs, "{'fraud': 10}")
    if any(cost < 0 for _, cost in pairs):
        raise InputError(f"A cost is never negative; got {costs!r}.")
    return tuple((_label("A class in costs", label), cost) for label, cost in pairs)


def _prevalence(prevalence: Any) -> tuple[float, ...]:
    ends = prevalence if isinstance(prevalence, list | tuple | np.ndarray) else [prevalence]
    if len(ends) > 2:
        raise InputError(f"prevalence is one share, or the two ends of a range; got {ends!r}.")
    return () if prevalence is None else tuple(sorted({check_share("prevalence", p) for p in ends}))


def _max_weight(cap: Any) -> float | None:
    if cap is not None and not (_is_number(cap) and cap > 0):
        raise InputError(f"max_weight must be a finite number above 0; got {cap!r}.")
    return None if cap is None else float(cap)
