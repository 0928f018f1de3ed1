"""What `margin_bounds` returns: a dictionary that prints as a table."""

import textwrap
from collections.abc import Iterator, Mapping

import numpy as np

from certboost._base.arrays import Floats
from certboost._base.errors import Refused
from certboost._certificate.rounding import confidence, percent_up
from certboost.bounds import Bound, Votes

_WIDTH = 88
_QUANTILES = {"least": 0.0, "5%": 0.05, "25%": 0.25, "median": 0.5, "75%": 0.75}
_ASSUMED = (
    "The rows are independent draws from the population, and were not rebalanced. The trees' "
    "limits were set, and the features built, without looking at them."
)


class MarginBounds(dict[str, Bound | Refused]):
    """Each theorem's bound on the error, or its reason for refusing.

    Attributes
    ----------
    delta : float
    margins : ndarray of shape (n_rows,), or None
        None if the model is not a vote on two classes.
    weights : ndarray of shape (n_voters,), or None
        Of the distinct ±1 voters. None if they are from no class that was fixed in advance.
    votes : bounds.Votes or None
        That class.
    baseline_error : float or None
        The error, on these rows, of always guessing the commonest class.
    notes : tuple of str
    """

    def __init__(
        self,
        outcomes: Mapping[str, Bound | Refused],
        delta: float,
        margins: Floats | None = None,
        weights: Floats | None = None,
        votes: Votes | None = None,
        baseline_error: float | None = None,
        notes: tuple[str, ...] = (),
    ) -> None:
        super().__init__(outcomes)
        self.delta, self.margins, self.weights = delta, margins, weights
        self.votes, self.baseline_error, self.notes = votes, baseline_error, notes

    def __repr__(self) -> str:
        reasons = list(dict.fromkeys(str(o) for o in self.values() if isinstance(o, Refused)))
        remarks = [(f"Reason {number}", reason) for number, reason in enumerate(reasons, 1)]
        remarks += [("Note", note) for note in self.notes]
        if any(isinstance(outcome, Bound) for outcome in self.values()):
            title = (
                f"Bounds on the error, each with {confidence(self.delta)} confidence on its own."
            )
            least = (
                "Quoting the least is a selection too. Choose one before you look, or use best_of."
            )
            remarks += [("Assumed", _ASSUMED), ("Note", least)]
        else:
            title = "REFUSED: no theorem on training margins covers this model."
        blocks = [title], map(_entry, self._observed()), self._table(reasons), map(_entry, remarks)
        return "\n\n".join(filter(None, map("\n".join, blocks)))

    def _observed(self) -> Iterator[tuple[str, str]]:
        if self.weights is not None and self.votes is not None:
            yield "Class", self.votes.describe()
            yield (
                "Voters",
                f"{len(self.weights):,}, once repeats are merged and opposites cancelled",
            )
        if self.margins is not None:
            n_low, n = int(np.sum(self.margins <= 0)), len(self.margins)
            yield "Rows", f"{n:,}, of which {n_low:,} ({n_low / n:.1%}) have a margin of 0 or less"
            found = np.quantile(self.margins, list(_QUANTILES.values()))
            yield "Margins", ", ".join(map("{} {:.3f}".format, _QUANTILES, found))

    def _table(self, reasons: list[str]) -> Iterator[str]:
        yield f"  {'Theorem':<20}{'At most':>8}"
        for name, outcome in self.items():
            if isinstance(outcome, Refused):
                figure, remark = "REFUSED", f"reason {reasons.index(str(outcome)) + 1}"
            elif outcome.vacuous:
                figure, remark = "vacuous", "too few rows for this class and these margins"
            else:
                figure, remark = percent_up(outcome.value), self._remark(outcome)
            yield f"  {name:<20}{figure:>8}  {remark}".rstrip()

    def _remark(self, bound: Bound) -> str:
        remarks = []
        if self.baseline_error is not None and bound.value >= self.baseline_error:
            remarks.append("no better than always guessing")
        if "theta" in bound.details and self.margins is not None:
            theta = bound.details["theta"]
            remarks.append(f"θ = {theta:.3f}, with {np.mean(self.margins < theta):.0%} below")
        return "; ".join(remarks)


def _entry(entry: tuple[str, str]) -> str:
    name, text = entry
    return textwrap.fill(text, _WIDTH, initial_indent=f"{name:<10}", subsequent_indent=" " * 10)
