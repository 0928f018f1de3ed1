"""Colours, and the ways in which users' words reach a picture. Green is kept for claims alone."""

import unicodedata
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

CERTIFIED = "#1b7837"
WEAK = "#a35c00"
VACUOUS = "#b3261e"
GREY = "#7b8494"
PALE = "#c9ced8"
BLUE = "#2458a6"
CLASS_COLOURS = (BLUE, "#d9730d", "#8a4fbf", "#c2407e", "#3b3f47")
LINES: dict[str, dict[str, Any]] = {
    "training": {"color": GREY, "linestyle": (0, (4, 2))},
    "held-out": {"color": BLUE},
    "given": {"color": BLUE},
}


def visible(value: Any) -> str:
    """A user's value, with control characters spelled out: they break SVG or reorder text."""
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in ("Cc", "Cf", "Cs", "Cn") else char
        for char in str(value)
    )


def clipped(value: Any, width: int) -> str:
    """At most `width` columns. The middle goes, since long names often differ only at the end."""
    text = visible(value)
    if any(unicodedata.east_asian_width(char) in "WF" for char in text):
        width = width * 3 // 5
    if len(text) <= width:
        return text
    tail = (width - 1) // 3
    return f"{text[: width - 1 - tail]}…{text[len(text) - tail :]}"


def label_axes(ax: Axes, x: str, y: str = "") -> None:
    ax.set_xlabel(x, parse_math=False)
    ax.set_ylabel(y, parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)


def name_rows(ax: Axes, names: Sequence[str]) -> None:
    """Label the rows of a bar chart, from the top down."""
    ax.set_yticks(range(len(names)), names, parse_math=False)
    ax.tick_params(axis="y", length=0)
    ax.set_ylim(max(len(names), 1) - 0.4, -0.6)


def round_ticks(axis: Any, most: int, *, whole: bool = False) -> None:
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole))


def percent_ticks(axis: Any) -> None:
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda share, _: f"{round(100 * share, 6):g}%"))


def add_legend(ax: Axes, entries: Sequence[tuple[Any, str]], **placement: Any) -> None:
    # matplotlib leaves out a label that starts with "_", so the words are set afterwards.
    handles = [handle for handle, _ in entries]
    legend = ax.legend(handles, [" "] * len(handles), frameon=False, fontsize="small", **placement)
    for text, (_, words) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=words, parse_math=False)
