"""A certificate: claims that hold together, what they cost, and the conditions that they need."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import msgspec
import numpy as np

from certboost._base.arrays import Bools, Floats
from certboost._base.errors import InputError
from certboost._certificate import printing

Label: TypeAlias = str | int | float | bool
ClaimKind: TypeAlias = Literal[
    "error", "margin", "class_error", "precision", "answer_error", "answered"
]

SAME_POPULATION = "The rows are independent draws from the population that new rows come from."
SINGLE_RUN = "This result was not picked from several runs, seeds or samples."


def as_label(value: Any) -> Label:
    """A class label as a value that JSON can hold."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float) else str(value)


@dataclass(frozen=True, kw_only=True)
class Claim:
    """One bound on one share of the population.

    Attributes
    ----------
    kind : str
        The share that is bounded. ``"error"``: rows misclassified. ``"margin"``: rows whose margin
        is at most `threshold`. ``"class_error"``: rows of class `label` misclassified.
        ``"precision"``: predictions of `label` that are right. ``"answer_error"``: answered rows
        misclassified. ``"answered"``: rows answered. The last two are within class `label` if there
        is one.
    label : str, number, bool or None
        The class that the claim is about.
    threshold : float or None
        The margin threshold, or the cut-off for answering.
    side : {"upper", "lower"}
        Whether the share is at most or at least `bound`.
    bound : float
    count, n : int
        `count` of `n` rows were observed. With groups, `n` counts groups and `count` is None.
    observed : float or None
        The observed share, or None if `n` is 0.
    delta : float
        This claim's part of the certificate's δ, before the price of selection. Claims that are
        read from one band split the band's part evenly, and hold or fail together.

    Examples
    --------
    >>> from certboost import certify_predictions
    >>> claim = certify_predictions([0] * 92 + [1] * 8, [0] * 100).claims[0]
    >>> claim.kind, claim.count, claim.n, round(claim.bound, 4)
    ('error', 8, 100, 0.1397)
    """

    kind: ClaimKind
    label: Label | None = None
    threshold: float | None = None
    side: Literal["upper", "lower"] = "upper"
    bound: float
    count: int | None
    n: int
    observed: float | None = None
    delta: float


@dataclass(frozen=True, kw_only=True, repr=False)
class Certificate:
    """Claims about new rows that all hold, except with probability `delta` over the sample.

    Print it to read it.

    Attributes
    ----------
    error_bound : float
        At most this share of new rows is misclassified.
    delta : float
    n, n_errors : int
        The rows counted and the errors among them. With groups, `n` counts groups and `n_errors`
        is None.
    observed_error : float
        The error on the counted rows. After a selection, or on training rows, it is too low.
    method : {"holdout", "folds", "margin", "occam", "ledger"}
    n_models, n_thresholds, n_attempts : int
        The candidates, margin thresholds and runs that are paid for. `n_thresholds` is None when
        the claims hold for every threshold.
    selected : int
        The position of the certified candidate.
    selected_name : str or None
        Its column or file name.
    claims : tuple of Claim
    unpaid_bound : float or None
        What `error_bound` would be with no choice paid for and no other claim made. It is shown
        for comparison, and is not a guarantee.
    baseline_error : float or None
        The error, on the counted rows, of always guessing their commonest class.
    max_answer_error, answer_cutoff : float or None
        The model answers a row when its lead is at least `answer_cutoff`. If `max_answer_error` is
        set and the cut-off is None, none could be certified, and the model answers nothing.
    lead : str or None
        How to compute a row's lead. Its margin is the lead if the prediction is right, and is
        negative otherwise. certboost's own models scale their margins to [-1, 1].
    model_hash : str or None
        For certboost's own models, the hash of the certified function.
    notes : tuple of str
        What else the method paid for, or found.
    checked, assumptions : tuple of str
        The conditions that certboost checked, and those that rest on your word.

    Examples
    --------
    >>> from certboost import certify_predictions
    >>> certificate = certify_predictions([0] * 92 + [1] * 8, [0] * 100)
    >>> round(certificate.error_bound, 4)
    0.1397
    """

    error_bound: float
    delta: float
    n: int
    n_errors: int | None
    observed_error: float
    method: str
    n_models: int = 1
    n_thresholds: int | None = 1
    n_attempts: int = 1
    selected: int = 0
    selected_name: str | None = None
    claims: tuple[Claim, ...]
    unpaid_bound: float | None = None
    baseline_error: float | None = None
    max_answer_error: float | None = None
    answer_cutoff: float | None = None
    lead: str | None = None
    model_hash: str | None = None
    notes: tuple[str, ...] = ()
    checked: tuple[str, ...] = ()
    assumptions: tuple[str, ...]

    @property
    def vacuous(self) -> bool:
        """Whether the bound is 100%, and so says nothing."""
        return self.error_bound >= 1

    @property
    def beats_baseline(self) -> bool | None:
        """Whether the bound is below `baseline_error`, if that is known."""
        return None if self.baseline_error is None else self.error_bound < self.baseline_error

    def answers(self, leads: Floats) -> Bools:
        """Which rows are answered, given each row's `lead`."""
        leads = np.asarray(leads, dtype=np.float64)
        if np.any(leads < 0):
            raise InputError(f"A lead is never negative. Compute it as {self.lead}.")
        if self.answer_cutoff is None:
            return np.full(leads.shape, self.max_answer_error is None)
        return leads >= self.answer_cutoff

    def to_dict(self) -> dict[str, Any]:
        """Every attribute, as plain JSON values."""
        fields: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self))
        return fields | {"vacuous": self.vacuous, "beats_baseline": self.beats_baseline}

    def __repr__(self) -> str:
        return printing.as_text(self)

    def _repr_html_(self) -> str:
        return printing.as_html(self)
