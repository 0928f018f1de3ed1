"""Pictures of the certificate and of the rows."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator

from certboost._base.errors import InputError
from certboost._certificate import wording
from certboost._certificate.certificate import Certificate
from certboost._certificate.claim import Claim
from certboost._certificate.rounding import percent_up
from certboost._certificate.steps import steps_to_bound
from certboost._report import curves
from certboost._report.ink import (
    BLUE,
    CERTIFIED,
    GREY,
    LINES,
    PALE,
    VACUOUS,
    WEAK,
    add_legend,
    clipped,
    label_axes,
    name_rows,
    percent_ticks,
    round_ticks,
)
from certboost._report.review import Review, Sample

# A baseline further out than this many bounds would squeeze the bars.
_BASELINE_REACH = 3


def draw_bound(ax: Axes, certificate: Certificate) -> None:
    parts, bound = steps_to_bound(certificate), certificate.error_bound
    if not parts:
        raise InputError("The bound rests on no observed error below it, so it has no steps.")
    sizes = [part.size for part in parts]
    ends = np.cumsum(sizes)
    ax.barh(range(len(parts)), sizes, 0.62, ends - sizes, color=PALE, edgecolor=GREY, linewidth=0.8)
    name, colour, hatch = "Certified bound", CERTIFIED, None
    if certificate.vacuous:
        name, colour, hatch = "Vacuous bound", VACUOUS, "xxx"
    elif wording.is_weak(certificate):
        name, colour, hatch = "Weak bound", WEAK, "///"
    ax.barh(len(parts), bound, 0.62, color="white" if hatch else colour, ec=colour, hatch=hatch)
    beside: dict[str, Any] = {"xytext": (4, 0), "textcoords": "offset points", "va": "center"}
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    for row, (size, end) in enumerate(zip(sizes, ends, strict=True)):
        ax.annotate(f"{'+' * (row > 0)}{size:.2%}", (end, row), bbox=backing, **beside)
    total = percent_up(bound)
    ax.annotate(total, (bound, len(parts)), color=colour, weight="bold", bbox=backing, **beside)
    name_rows(ax, [*(part.name for part in parts), name])
    right, baseline = 1.32 * bound, certificate.baseline_error
    if baseline and baseline <= _BASELINE_REACH * bound:
        right = max(right, 1.05 * baseline)
        ax.axvline(baseline, color=GREY, linestyle=":")
        side = "right" if baseline > 0.3 * right else "left"
        words = f"always guessing: {baseline:.1%}"
        ax.text(baseline, -0.7, words, ha=side, va="bottom", size="small", color="#555c69")
    ax.set_xlim(0, right)
    percent_ticks(ax.xaxis)
    ax.set_xticks([tick for tick in ax.get_xticks() if tick <= min(right, 1)])
    label_axes(ax, "Error")


def draw_margins(ax: Axes, review: Review) -> None:
    thresholds, entries = curves.margin_thresholds(review), []
    # Between two thresholds, the limit at the higher one holds.
    if not review.bandless and review.saved.certificate is not None:
        band = curves.margin_band(review, thresholds)
        (line,) = ax.step(thresholds, band, where="pre", color=CERTIFIED, linewidth=1.6)
        seen = curves.counts_at_most(review, review.main, thresholds) / len(review.main.rows)
        ax.fill_between(thresholds, seen, band, step="pre", color=CERTIFIED, alpha=0.2, lw=0)
        entries.append((line, f"Certified limit, δ = {review.saved.certificate.delta:g}"))
    for sample in review.samples[::-1]:
        shares = curves.counts_at_most(review, sample, thresholds) / len(sample.rows)
        (line,) = ax.step(thresholds, shares, where="pre", linewidth=1.1, **LINES[sample.role])
        entries.append((line, sample.name))
    ax.axvline(0, color=PALE, linewidth=0.8, zorder=0)
    ax.set(xlim=thresholds[[0, -1]], ylim=(0, 1.02))
    round_ticks(ax.xaxis, 7)
    percent_ticks(ax.yaxis)
    label_axes(ax, "Margin threshold θ", "Rows with margin ≤ θ")
    # The curves can cross any corner, so the legend stands above them.
    place = {"loc": "lower left", "bbox_to_anchor": (-0.02, 1), "columnspacing": 1}
    add_legend(ax, entries[::-1], ncols=2, borderaxespad=0.2, **place)


def draw_rounds(ax: Axes, runs: dict[Sample, curves.Progress], *, loss: bool) -> None:
    entries = []
    for sample, run in reversed(runs.items()):
        heights = run.losses if loss else run.errors
        marker = "o" if len(heights) < 3 else ""
        (line,) = ax.plot(run.rounds, heights, marker=marker, **LINES[sample.role])
        entries.append(
            (line, f"{run.n_rows:,} of " * (run.n_rows < len(sample.rows)) + sample.name)
        )
    last = int(run.rounds[-1])
    ax.set_xscale("log")
    ax.xaxis.set_major_locator(
        FixedLocator([*(10**k for k in range(7) if 2 * 10**k <= last), last])
    )
    ax.xaxis.set_minor_locator(NullLocator())
    ax.xaxis.set_major_formatter(FuncFormatter(lambda rounds, _: f"{rounds:,.0f}"))
    top = max((run.losses if loss else run.errors).max() for run in runs.values())
    ax.set_ylim(0, (1.25 * top or 1) if loss else _headroom(top))
    if loss:
        round_ticks(ax.yaxis, 7)
    else:
        percent_ticks(ax.yaxis)
    label_axes(ax, "Round", "Log loss" if loss else "Error")
    add_legend(ax, entries, loc="best")


def draw_calibration(ax: Axes, review: Review) -> None:
    said, happened, sizes = curves.calibration(review)
    classes = review.saved.model.schema.classes
    (ideal,) = ax.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    ax.scatter(said, happened, 8 + 150 * sizes / sizes.max(), color=BLUE, alpha=0.75, lw=0)
    ax.set(xlim=(-0.04, 1.04), ylim=(-0.06, 1.06))
    percent_ticks(ax.xaxis)
    percent_ticks(ax.yaxis)
    if len(classes) == 2:
        label_axes(ax, f"Probability given to “{clipped(classes[1], 24)}”", "Rows of that class")
    else:
        label_axes(ax, "Probability given to the predicted class", "Predictions that were right")
    # A dot in the legend would pass for one of the data.
    title = {"title": f"Dots: {review.main.name}", "title_fontsize": "small", "alignment": "left"}
    add_legend(ax, [(ideal, "Perfect calibration")], loc="best", **title)


def draw_abstention(ax: Axes, review: Review) -> None:
    shares, errors = curves.error_by_share(review)
    (line,) = ax.plot(shares, errors, marker="o" if len(shares) < 12 else "", color=BLUE)
    entries, top = [(line, review.main.name)], errors.max()
    error, answered = (_overall(review, kind) for kind in ("answer_error", "answered"))
    if error and answered:
        (corner,) = ax.plot(answered.bound, error.bound, "D", color=CERTIFIED, clip_on=False)
        claim = f"{wording.limit(error)} wrong,\n{wording.limit(answered)} answered"
        entries, top = [(corner, f"Certified: {claim}"), *entries], max(top, error.bound)
    ax.set(xlim=(0, 1.02), ylim=(0, _headroom(top)))
    percent_ticks(ax.xaxis)
    percent_ticks(ax.yaxis)
    label_axes(ax, "Rows answered, surest first", "Error among the answers")
    add_legend(ax, entries, loc="upper left")


def _headroom(share: float) -> float:
    return min(1.25 * share, 1.04) or 0.01


def _overall(review: Review, kind: str) -> Claim | None:
    certificate = review.saved.certificate
    claims = () if certificate is None else certificate.claims
    return next((claim for claim in claims if claim.kind == kind and claim.label is None), None)
