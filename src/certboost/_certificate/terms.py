"""What is to be claimed and paid for, fixed before the held-out rows are looked at."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from certboost._base.arrays import Floats
from certboost._base.checks import check_choice, check_share, check_whole
from certboost._base.errors import InputError, Refused
from certboost.bounds._evidence import ROWS

_MAX_CUTOFFS = 100
# Many rows may share a lead, and its last digits change with the batch, or in 32-bit arithmetic.
# A cut-off any closer would let all those rows through in use, although none of them was counted.
_RELATIVE_GAP, _ABSOLUTE_GAP = 2e-6, 1e-12


@dataclass(frozen=True, kw_only=True)
class Terms:
    """The evidence behind a held-out certificate, and the claims that it is to make.

    `n_models` counts every candidate or fold that the certified one is picked from.
    `answer_cutoffs` must not depend on the held-out rows. Without them, the cut-offs are the
    held-out leads at fixed ranks, which groups and tallies in parts do not allow.
    """

    delta: float = 0.05
    rows: str = "held-out"
    n_models: int = 1
    n_attempts: int = 1
    per_class: bool = False
    max_answer_error: float | None = None
    answer_cutoffs: tuple[float, ...] | None = None
    margin_thresholds: tuple[float, ...] | Literal["all"] | None = None

    def __post_init__(self) -> None:
        check_choice("rows", self.rows, ROWS)
        if not isinstance(self.per_class, bool | np.bool_):
            raise InputError(f"per_class must be True or False; got {self.per_class!r}.")
        if self.answer_cutoffs is not None and not len(self.answer_cutoffs):
            raise ValueError("answer_cutoffs needs at least one cut-off")
        target = self.max_answer_error
        checked = {
            "delta": check_share("delta", self.delta),
            "n_models": check_whole("n_candidates", self.n_models, 1),
            "n_attempts": check_whole("n_attempts", self.n_attempts, 1),
            "max_answer_error": None if target is None else check_share("max_answer_error", target),
            "margin_thresholds": _checked_thresholds(self.margin_thresholds),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        if self.rows == "training":
            raise Refused(
                "The models were fitted to these rows, so their errors there say nothing certain "
                "about new rows, whatever the number of candidates. Certify on fresh rows, or let "
                "CertifiedClassifier seal a holdout before it trains."
            )
        if self.rows == "unknown":
            raise Refused(
                "It is not known whether the models were fitted to these rows, and no bound holds "
                "if they were. Certify on rows that you know to be fresh, with rows='held-out'."
            )

    @property
    def needs_leads(self) -> bool:
        return self.max_answer_error is not None or self.margin_thresholds is not None

    @property
    def price(self) -> float:
        """The cost in nats, to every claim, of picking one model and one attempt."""
        return math.log(self.n_models * self.n_attempts)

    def check_groups(self) -> None:
        """Refuse what has no theorem when the rows come in groups."""
        if self.margin_thresholds == "all":
            raise Refused(
                "A band over all margin thresholds needs independent rows, and grouped rows are "
                "not. List the thresholds instead."
            )
        if self.max_answer_error is not None and self.answer_cutoffs is None:
            raise Refused(
                "With groups, the cut-offs for answering must be fixed without these rows, and a "
                "fitted model offers no others. Use CertifiedClassifier, which takes them from its "
                "training rows, or leave out max_answer_error."
            )


def cutoffs_from(leads: Floats, n_held_out: int) -> tuple[float, ...]:
    """0, which answers every row, and cut-offs just above the leads at evenly spaced ranks."""
    n_cutoffs = count_cutoffs(n_held_out)
    ranks = np.arange(1, n_cutoffs) * len(leads) // n_cutoffs
    # A row is answered at or above its cut-off, so the row that sets one is never answered.
    setters = np.sort(np.asarray(leads, np.float64))[ranks].tolist()
    above = {float(f"{lead * (1 + _RELATIVE_GAP) + _ABSOLUTE_GAP:.7g}") for lead in setters}
    return (0.0, *sorted(above))


def count_cutoffs(n_held_out: int) -> int:
    """A finer grid costs more of δ, and is worth it only where the counts are precise."""
    return min(math.isqrt(n_held_out) + 1, _MAX_CUTOFFS)


def _checked_thresholds(thresholds: Any) -> Any:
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
