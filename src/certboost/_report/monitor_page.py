"""The page of a monitor: each batch's error against the limit, and the evidence so far."""

import math
import os
from functools import partial

import jinja2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from certboost._base.atomic import write_atomically
from certboost._base.version import __version__
from certboost._certificate.rounding import percent_up
from certboost._monitoring import status
from certboost._report import ink
from certboost._report.images import Frame, house_style, render
from certboost._storage.monitor_state import MonitorState

_BATCHES_LISTED = 100
_MOST_DOTS = 60
# Evidence soon dwarfs its line, so the picture ends this many powers of ten above it.
_DECADES_ABOVE = 4
_FRAME = Frame(height=3.2, top=0.34)


def write_monitor_report(state: MonitorState, path: str | os.PathLike[str]) -> None:
    with house_style():
        errors = render(partial(_draw_errors, state=state), _FRAME)
        evidence = render(partial(_draw_evidence, state=state), _FRAME)
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("certboost._report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"visible": ink.visible, "evidence": status.spell_evidence}
    page = pages.get_template("monitor.html.j2").render(
        version=__version__,
        state=state,
        alarm=status.alarm_batch(state),
        headline=status.headline(state),
        facts=status.facts(state),
        pictures={"errors": errors, "evidence": evidence},
        listed=list(enumerate(state.batches, 1))[: -_BATCHES_LISTED - 1 : -1],
    )
    write_atomically(path, page.encode())


def _draw_errors(ax: Axes, state: MonitorState) -> None:
    limit = state.watch.limit
    shares = np.array([b.n_errors / b.n if b.n else np.nan for b in state.batches])
    few = len(shares) <= _MOST_DOTS
    style = "o-" if few else "."
    numbers = np.arange(1, len(shares) + 1)
    ax.plot(numbers, shares, style, color=ink.BLUE, markersize=4 if few else 2, clip_on=False)
    ax.set_ylim(0, min(1.15 * np.nanmax([limit, *shares]), 1.02))
    ink.percent_ticks(ax.yaxis)
    share = "Share of rows misclassified" if state.watch.label is None else "Share of class missed"
    _finish(ax, state, limit, f"limit: {percent_up(limit)}", share)


def _draw_evidence(ax: Axes, state: MonitorState) -> None:
    line = -math.log10(state.watch.delta)
    decades = np.array([0.0, *(batch.log_evidence for batch in state.batches)]) / math.log(10)
    top = min(max(decades.max(), line) + 0.5, line + _DECADES_ABOVE)
    numbers, beyond = np.arange(len(decades)), decades > top
    few = len(decades) <= _MOST_DOTS + 1
    ax.plot(numbers, decades, "o-" if few else "-", color=ink.BLUE, markersize=4)
    ax.plot(numbers[beyond], [top] * beyond.sum(), "^", color=ink.BLUE, ms=5, clip_on=False)
    ax.set_ylim(math.floor(decades.min() - 0.2), top)
    ink.round_ticks(ax.yaxis, 7, whole=True)
    ax.yaxis.set_major_formatter(FuncFormatter(lambda power, _: _power_of_ten(round(power))))
    words = f"line: {status.spell_evidence(line * math.log(10))}"
    _finish(ax, state, line, words, "Evidence")


def _power_of_ten(power: int) -> str:
    return f"{10.0**power:g}" if abs(power) <= 3 else f"1e{power}"


def _finish(ax: Axes, state: MonitorState, level: float, words: str, y_label: str) -> None:
    """What both pictures have: a level to stay under, the alarm, and batches from left to right."""
    entries = [(ax.axhline(level, color=ink.GREY, linestyle=(0, (4, 2))), words)]
    if (alarm := status.alarm_batch(state)) is not None:
        entries.append((ax.axvline(alarm, color=ink.VACUOUS, linestyle=":"), "alarm raised"))
    ink.add_legend(ax, entries, loc="lower left", bbox_to_anchor=(0, 1.02), ncols=2, borderpad=0)
    ax.set_xlim(0, 1.03 * max(len(state.batches), 1) + 0.2)
    ink.round_ticks(ax.xaxis, 7, whole=True)
    ink.label_axes(ax, "Batch", y_label)
