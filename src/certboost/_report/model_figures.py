"""Pictures of what the model does."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import FuncFormatter, MaxNLocator

from certboost._arrays import Floats, Ints
from certboost._model import Model
from certboost._report.effects import Effect, rank_features
from certboost._report.ink import (
    BLUE,
    CLASS_COLOURS,
    GREY,
    PALE,
    add_legend,
    clipped,
    label_axes,
    name_rows,
    percent_ticks,
)
from certboost._report.units import OTHER_LEVEL, spell_value

MAX_BARS = 15
MAX_LEVELS = 10
NAME_WIDTH = 24
LEVEL_WIDTH = 18
_COLOURED = 4
# matplotlib cannot place ticks between numbers much larger than this.
_LARGEST = 1e300


def importance_rows(model: Model) -> tuple[list[str], list[float]]:
    ranked, shares = rank_features(model)
    n_named = len(ranked) if len(ranked) <= MAX_BARS else MAX_BARS - 1
    names = [clipped(model.schema.names[j], NAME_WIDTH) for j in ranked[:n_named]]
    if n_named == len(ranked):
        return names, shares.tolist()
    return [*names, f"({len(ranked) - n_named:,} others)"], [
        *shares[:n_named],
        shares[n_named:].sum(),
    ]


def draw_importances(ax: Axes, model: Model) -> None:
    names, shares = importance_rows(model)
    has_rest = len(names) < len(model.ensemble.used_features)
    colours = [BLUE] * (len(names) - has_rest) + [PALE] * has_rest
    ax.barh(range(len(names)), shares, 0.7, color=colours or BLUE)
    name_rows(ax, names)
    percent_ticks(ax.xaxis)
    label_axes(ax, "Share of the model's weight")


def draw_effect(ax: Axes, effect: Effect, classes: Sequence[Any]) -> None:
    colours, named = _colours(effect)
    if effect.steps.feature.kind == "category":
        marks = _draw_levels(ax, effect, colours)
    else:
        marks = _draw_steps(ax, effect, colours)
    if named:
        entries = [(marks[k], clipped(classes[k], 14)) for k in named]
        place = {"loc": "lower right", "bbox_to_anchor": (1.03, 0.98), "borderaxespad": 0}
        tight = {"handlelength": 1, "handletextpad": 0.4, "columnspacing": 0.9}
        add_legend(ax, entries, ncols=2, labelspacing=0.2, **place, **tight)


def level_rows(effect: Effect) -> tuple[list[str], Floats]:
    """The commonest levels, or with no rows the strongest, in the order of their scores."""
    steps, values = effect.steps, effect.values
    names = [*(clipped(level, LEVEL_WIDTH) for level in steps.feature.levels), OTHER_LEVEL]
    points = np.vstack([steps.points, steps.missing])
    sizes = np.bincount(np.nan_to_num(values, nan=len(names) - 1).astype(int), minlength=len(names))
    order: Ints = np.lexsort([-np.abs(points).max(axis=1), -sizes])
    shown = order[~np.isnan(points[order, 0])][:MAX_LEVELS]
    if points.shape[1] == 1:
        shown = shown[np.argsort(-points[shown, 0], kind="stable")]
    return [names[level] for level in shown], points[shown]


def _colours(effect: Effect) -> tuple[list[str], list[int]]:
    """A colour for each score, and the classes that have one of their own."""
    points = np.nan_to_num(np.vstack([effect.steps.points, effect.steps.missing]))
    if points.shape[1] == 1:
        return [BLUE], []
    named = sorted(np.argsort(-np.ptp(points, axis=0), kind="stable")[:_COLOURED].tolist())
    colours = dict(zip(named, CLASS_COLOURS, strict=False))
    return [colours.get(k, PALE) for k in range(points.shape[1])], named


def _draw_levels(ax: Axes, effect: Effect, colours: list[str]) -> list[Any]:
    names, points = level_rows(effect)
    rows, marks = np.arange(len(names)), []
    if len(colours) == 1:
        ax.barh(rows, points[:, 0], 0.7, color=BLUE)
        ax.use_sticky_edges = False
    else:
        for column, colour in zip(points.T, colours, strict=True):
            marks += ax.plot(column, rows, "o", color=colour, ms=4, zorder=2 + (colour != PALE))
    ax.axvline(0, color=GREY, linewidth=0.8)
    name_rows(ax, names)
    ax.xaxis.set_major_locator(MaxNLocator(3))
    n_hidden = len(effect.steps.feature.levels) - len(names) + (OTHER_LEVEL in names)
    label_axes(ax, "Score" + f" ({n_hidden:,} more level{'s' * (n_hidden > 1)})" * (n_hidden > 0))
    return marks


def _draw_steps(ax: Axes, effect: Effect, colours: list[str]) -> list[Any]:
    steps, marks = effect.steps, []
    known = np.clip(effect.values[~np.isnan(effect.values)], -_LARGEST, _LARGEST)
    cuts = np.clip(steps.thresholds, -_LARGEST, _LARGEST)
    ticks = (
        np.quantile(known, np.linspace(0.025, 0.975, 20), method="nearest") if len(known) else cuts
    )
    low, high = _span(np.concatenate([cuts, ticks]))
    edges, heights = [low, *cuts, high], np.vstack([steps.points[:1], steps.points])
    shows_missing = np.isnan(effect.values).any() or not len(effect.values)
    for k, colour in enumerate(colours):
        style: dict[str, Any] = {"color": colour, "zorder": 2 + (colour != PALE)}
        marks += ax.step(
            edges, heights[:, k], where="pre", lw=0.7 if colour == PALE else 1.6, **style
        )
        if shows_missing:
            ax.plot(
                1.04,
                steps.missing[k],
                "x",
                transform=ax.get_yaxis_transform(),
                clip_on=False,
                **style,
            )
    if len(known):
        rug = [[(tick, 0), (tick, 0.05)] for tick in ticks]
        lines = LineCollection(rug, colors=GREY, lw=0.7, transform=ax.get_xaxis_transform())
        ax.add_collection(lines, autolim=False)
    ax.axhline(0, color=PALE, linewidth=0.8, zorder=1)
    ax.set_xlim(low, high)
    ax.margins(y=0.14)
    ax.yaxis.set_major_locator(MaxNLocator(4))
    whole = bool(len(known)) and bool(np.all(known % 1 == 0))
    is_date = steps.feature.kind == "date"
    ax.xaxis.set_major_locator(MaxNLocator(2 if is_date else 4, integer=whole))
    if is_date:
        ax.xaxis.set_major_formatter(FuncFormatter(lambda x, _: spell_value(steps.feature, x)[:16]))
    label_axes(ax, "Value" + " (× missing)" * bool(shows_missing), "Score")
    return marks


def _span(marks: Floats) -> tuple[float, float]:
    low, high = (marks.min(), marks.max()) if len(marks) else (0.0, 1.0)
    pad = max(0.06 * high - 0.06 * low, 1e-12 * abs(high)) if high > low else abs(high) / 2 or 0.5
    return float(low - pad), float(high + pad)
