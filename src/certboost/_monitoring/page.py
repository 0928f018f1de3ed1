"""The page of a monitor: each batch's error against the limit, and the evidence so far."""

import math
import os
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from certboost._certificate.rounding import percent_up
from certboost._monitoring import status
from certboost._report import ink
from certboost._report.images import Frame, house_style, render
from certboost._report.templates import write_page
from certboost._storage.monitor_state import MonitorState

_BATCHES_LISTED = 100
_MOST_DOTS = 60
_POWERS = (-10, -6, -3, -2, -1, 0, 1, 2, 3, 6, 10, 30, 100, 300, 1000, 3000, 10_000)
_CROWDED = 5.5
_FRAME = Frame(height=3.2, left=0.8, top=0.34)


def write_monitor_report(state: MonitorState, path: str | os.PathLike[str]) -> None:
    with house_style():
        errors = render(partial(_draw_errors, state=state), _FRAME)
        evidence = render(partial(_draw_evidence, state=state), _FRAME)
    context = {
        "state": state,
        "alarm": status.alarm_batch(state),
        "headline": status.headline(state),
        "facts": status.facts(state),
        "evidence": status.spell_evidence,
        "pictures": {"errors": errors, "evidence": evidence},
        "listed": list(enumerate(state.batches, 1))[: -_BATCHES_LISTED - 1 : -1],
    }
    write_page("monitor.html.j2", context, path)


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
    powers = np.array([0.0, *(batch.log_evidence for batch in state.batches)]) / math.log(10)
    style = "o-" if len(state.batches) <= _MOST_DOTS else "-"
    ax.plot(_height(powers), style, color=ink.BLUE, markersize=4, clip_on=False)
    low, high = _height(math.floor(powers.min() - 0.2)), _height(max(powers.max(), line)) + 0.2
    ticks = _POWERS if high - low < _CROWDED else _POWERS[1::2]
    ax.set_yticks(_height(ticks), [_power_of_ten(power) for power in ticks])
    ax.set_ylim(low, high)
    words = f"line: {status.spell_evidence(line * math.log(10))}"
    _finish(ax, state, _height(line), words, "Evidence")


def _height(powers: ArrayLike) -> Any:
    """Evidence soon dwarfs its line, so the further powers of ten are squeezed together."""
    return np.arcsinh(np.divide(powers, 3))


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
