"""How the rows come to be counted."""

from dataclasses import dataclass, field
from typing import Literal

from certboost._base.checks import check_choice, check_share
from certboost._base.errors import InputError, Refused
from certboost.bounds._evidence import ROWS


@dataclass(frozen=True)
class Method:
    """A method whose theorem covers only the overall error has a `refusal` for other options."""

    counts: Literal["held-out", "training"] = "held-out"
    picks_among: str = "candidates"
    refusal: str | None = None
    remedy: str = "Use the holdout method."


_ERROR_ONLY = "bound covers the overall error of independent rows only, so it cannot take"
METHODS = {
    "holdout": Method(),
    "time": Method(),
    "folds": Method(picks_among="folds"),
    "margin": Method("training", refusal=f"The margin {_ERROR_ONLY}"),
    "occam": Method("training", refusal=f"The occam {_ERROR_ONLY}"),
    "ledger": Method(
        refusal="A ledger prices only the overall error, on independent rows, of the candidates "
        "that it is shown, so it cannot be used with",
        remedy="Leave that out, or certify once on fresh rows.",
    ),
}
# The methods that `fit` offers.
FITTING = ("holdout", "folds", "margin", "occam")


def fitting_method(method: str, *, timed: bool) -> str:
    """The method for the one that was asked for. With times, a holdout is the latest rows."""
    if method == "time" and not timed:
        raise InputError("The method 'time' needs each row's time. Pass it to fit as time.")
    if method != "time":
        check_choice("method", method, FITTING)
    if timed and method not in ("holdout", "time"):
        raise Refused(
            f"The {method} method counts rows from all through the table, so it cannot take time "
            "(--time). Use the holdout method, which then holds out the latest rows."
        )
    return "time" if timed else method


@dataclass(frozen=True, kw_only=True)
class Design:
    """Certificates store their design, so a field never changes its meaning.

    `rows` is the user's word on rows that they bring. Rows that certboost seals have a `seed`
    instead, which the user gave, or `chance` or a digest of the `table` did. `in_parts` is for a
    cluster. `marked` rows have no labels, but say whether each answer was right. `columns` names
    the column behind each option that has a value for each row. `rules` is the version of the rules
    by which to count: by version 1, groups take Chernoff's bound.
    """

    method: str = "holdout"
    rows: str = "held-out"
    seed: int | None = None
    seed_from: Literal["user", "chance", "table"] = "chance"
    holdout: float = 0.3
    grouped: bool = False
    in_parts: bool = False
    marked: bool = False
    columns: dict[str, str] = field(default_factory=dict)
    rules: int = 2

    def __post_init__(self) -> None:
        check_choice("method", self.method, tuple(METHODS))
        check_choice("rows", self.rows, ROWS)
        object.__setattr__(self, "holdout", check_share("holdout", self.holdout))

    @property
    def sealed(self) -> bool:
        """Whether certboost divided the rows, and so has training rows at hand."""
        return self.seed is not None

    @property
    def on_training_rows(self) -> bool:
        return METHODS[self.method].counts == "training"
