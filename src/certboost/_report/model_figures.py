"""Pictures of what the model does."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from certboost._base.arrays import Floats, Ints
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
    round_ticks,
)
from certboost._report.units import OTHER_LEVEL, spell_value
from certboost._schema import Feature

MAX_BARS = 15
MAX_LEVELS = 17
NAME_WIDTH = 24
LEVEL_WIDTH = 18
_COLOURED, _DRAWN = 4, 30
_RUG = np.linspace(0.025, 0.975, 20)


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


def _colours(effect: Effect) -> tuple[dict[int, str], list[int]]:
    """A colour for each score to draw, and the classes that have one of their own."""
    points = np.nan_to_num(np.vstack([effect.steps.points, effect.steps.missing]))
    if points.shape[1] == 1:
        return {0: BLUE}, []
    moved = np.argsort(-np.ptp(points, axis=0), kind="stable").tolist()
    named = sorted(moved[:_COLOURED])
    colours = dict(zip(named, CLASS_COLOURS, strict=False))
    return {k: colours.get(k, PALE) for k in moved[:_DRAWN]}, named


def _draw_levels(ax: Axes, effect: Effect, colours: dict[int, str]) -> dict[int, Any]:
    names, points = level_rows(effect)
    rows, marks = np.arange(len(names)), {}
    if len(colours) == 1:
        ax.barh(rows, points[:, 0], 0.7, color=BLUE)
        ax.use_sticky_edges = False
    else:
        for k, colour in colours.items():
            (marks[k],) = ax.plot(
                points[:, k], rows, "o", color=colour, ms=4, zorder=2 + (colour != PALE)
            )
    ax.axvline(0, color=GREY, linewidth=0.8)
    name_rows(ax, names)
    round_ticks(ax.xaxis, 3)
    n_hidden = len(effect.steps.feature.levels) - len(names) + (OTHER_LEVEL in names)
    label_axes(ax, "Score" + f" ({n_hidden:,} more level{'s' * (n_hidden > 1)})" * (n_hidden > 0))
    return marks


def _draw_steps(ax: Axes, effect: Effect, colours: dict[int, str]) -> dict[int, Any]:
    steps, known = effect.steps, effect.values[~np.isnan(effect.values)]
    rug = np.quantile(known, _RUG, method="nearest") if len(known) else known
    unit = _unit(np.concatenate([steps.thresholds, rug]))
    cuts, rug = steps.thresholds / unit, rug / unit
    low, high = _span(np.concatenate([cuts, rug]))
    edges, heights, marks = [low, *cuts, high], np.vstack([steps.points[:1], steps.points]), {}
    for k, colour in colours.items():
        style: dict[str, Any] = {"lw": 0.7, "zorder": 2} if colour == PALE else {"zorder": 3}
        (marks[k],) = ax.step(edges, heights[:, k], where="pre", color=colour, **style)
    if len(known) < len(effect.values) or not len(known):
        _draw_missing(ax, steps.missing, colours)
    ticks = [[(x, 0), (x, 0.05)] for x in rug]
    ax.add_collection(
        LineCollection(ticks, colors=GREY, lw=0.7, transform=ax.get_xaxis_transform()), False
    )
    ax.axhline(0, color=PALE, linewidth=0.8, zorder=1)
    ax.set_xlim(low, high)
    ax.margins(y=0.14)
    round_ticks(ax.yaxis, 5)
    if steps.feature.kind == "date":
        _date_ticks(ax, steps.feature, low, high)
    else:
        long_labels = max(-low, high) >= 1_000 or high - low < 0.05
        round_ticks(ax.xaxis, 5 - long_labels, whole=len(rug) > 0 and not np.any(rug % 1))
    label_axes(ax, "Value" if unit == 1 else f"Value, in units of {unit:g}", "Score")
    return marks


def _draw_missing(ax: Axes, points: Floats, colours: dict[int, str]) -> None:
    beside: dict[str, Any] = {"transform": ax.get_yaxis_transform(), "clip_on": False}
    for k, colour in colours.items():
        ax.plot(1.05, points[k], "x", color=colour, ms=5, zorder=2 + (colour != PALE), **beside)
    ax.text(1.09, 0.5, "× missing", transform=ax.transAxes, rotation=90, va="center", size="small")


def _date_ticks(ax: Axes, feature: Feature, low: float, high: float) -> None:
    days = np.array([0.8 * low + 0.2 * high, 0.2 * low + 0.8 * high])
    days = np.rint(days) if high - low > 4 else days
    ax.set_xticks(days, [spell_value(feature, day)[:19].replace("T", "\n") for day in days])


def _unit(marks: Floats) -> float:
    """matplotlib cannot place ticks among numbers near the ends of float64's range."""
    largest = np.abs(marks).max(initial=0)
    power = np.floor(np.log10(largest or 1))
    return float(10 ** max(power, -300)) if abs(power) > 100 else 1.0


def _span(marks: Floats) -> tuple[float, float]:
    low, high = (marks.min(), marks.max()) if len(marks) else (0.0, 1.0)
    pad = max(0.06 * high - 0.06 * low, 1e-12 * abs(high)) if high > low else abs(high) / 2 or 0.5
    return float(low - pad), float(high + pad)
