"""The confusion matrix, and the ROC and precision-recall curves. They only describe rows."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from certboost._base.arrays import Floats
from certboost._certificate.description import Confusion, Description
from certboost._certificate.wording import exact_percent
from certboost._report.ink import BLUE, GREY, add_legend, clipped, label_axes, percent_ticks

# With more classes than this, their names would not fit above the columns.
_NAMED_COLUMNS = 6
_STEPS_BETWEEN_CUTS = 8


@dataclass(frozen=True)
class Matrix:
    """`rows` pairs each true class with its counts. If `numbered`, so are rows and `columns`."""

    columns: list[str]
    rows: list[tuple[str, list[int]]]
    numbered: bool
    n_classes: int
    n_pooled: int


@dataclass(frozen=True, eq=False)
class Rates:
    """Along the cuts, the shares of the positives and of the negatives that are flagged.

    `chosen` has the two for the model's own decisions. `share` is the positives' share of the rows:
    the `declared` one, if there is one.
    """

    label: str
    recalls: Floats
    alarms: Floats
    chosen: tuple[float, float]
    share: float
    declared: bool

    @classmethod
    def of(cls, description: Description, prevalence: tuple[float, ...]) -> "Rates | None":
        confusion, ranking = description.confusion, description.ranking
        if ranking is None:
            return None
        k, counts = confusion.classes.index(ranking.label), np.array(confusion.counts)
        n_high, n_low = ranking.positives[-1], ranking.negatives[-1]
        others = np.delete(counts, k, axis=0)
        # A tie, in the last column, counts against the model in both classes.
        chosen = counts[k, k] / n_high, (others[:, k].sum() + others[:, -1].sum()) / n_low
        return cls(
            clipped(ranking.label, 20),
            np.array([0, *ranking.positives]) / n_high,
            np.array([0, *ranking.negatives]) / n_low,
            chosen,
            min(prevalence, default=n_high / (n_high + n_low)),
            bool(prevalence),
        )

    def precision(self, recalls: Floats, alarms: Floats) -> Floats:
        caught = self.share * recalls
        with np.errstate(invalid="ignore"):  # Where nothing is flagged, there is none to draw.
            return np.asarray(caught / (caught + (1 - self.share) * alarms))


def matrix_of(confusion: Confusion) -> Matrix:
    """The last row and column are shown only if they have rows."""
    counts, names = np.array(confusion.counts), list(map(str, confusion.classes))
    numbered, pooled = len(names) > _NAMED_COLUMNS, confusion.n_pooled > 0
    names = [clipped(name, 24) for name in names] if numbered else names
    columns = [str(k) for k in range(1, len(names) + 1)] if numbered else [*names]
    columns += ["(other)" if pooled else "(a tie)"] * bool(counts[:, -1].any())
    rows = [*names, *["(other)" if pooled else "(unknown)"] * bool(counts[-1].any())]
    cells = counts[: len(rows), : len(columns)].tolist()
    return Matrix(
        columns, list(zip(rows, cells, strict=True)), numbered, len(names), confusion.n_pooled
    )


def draw_roc(ax: Axes, rates: Rates) -> None:
    recall, alarm = rates.chosen
    (guess,) = ax.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    ax.plot(rates.alarms, rates.recalls, color=BLUE)
    words = f"Threshold in use: {recall:.1%} recall, {alarm:.1%} false positives"
    entries = [(_mark(ax, alarm, recall), words), (guess, "Guessing")]
    _finish(ax, entries, "False-positive rate", f"Recall of “{rates.label}”")


def draw_precision_recall(ax: Axes, rates: Rates) -> None:
    # Between two cuts the counts are taken to run straight, which precision does not.
    cuts = np.arange(len(rates.recalls))
    between = np.linspace(0, cuts[-1], _STEPS_BETWEEN_CUTS * cuts[-1] + 1)
    recalls, alarms = (np.interp(between, cuts, rate) for rate in (rates.recalls, rates.alarms))
    guess = ax.axhline(rates.share, color=GREY, linestyle=":", linewidth=1)
    ax.plot(recalls, rates.precision(recalls, alarms), color=BLUE)
    recall, precision = rates.chosen[0], float(rates.precision(*np.array(rates.chosen)))
    words = f"Threshold in use: {recall:.1%} recall, {precision:.1%} precision"
    words = "The threshold in use flags no row" if np.isnan(precision) else words
    share = exact_percent(rates.share) if rates.declared else f"{rates.share:.1%}"
    entries = [(_mark(ax, recall, precision), words), (guess, f"Guessing: {share}")]
    _finish(ax, entries, f"Recall of “{rates.label}”", "Precision")


def _mark(ax: Axes, x: float, y: float) -> object:
    style = {"color": BLUE, "markerfacecolor": "white", "markeredgewidth": 2, "markersize": 8}
    return ax.plot(x, y, "o", clip_on=False, zorder=3, **style)[0]  # type: ignore[arg-type]


def _finish(ax: Axes, entries: list[tuple[object, str]], x: str, y: str) -> None:
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    percent_ticks(ax.xaxis)
    percent_ticks(ax.yaxis)
    label_axes(ax, x, y)
    add_legend(ax, entries, loc="lower left", bbox_to_anchor=(-0.04, 1), borderaxespad=0.2)
