"""One feature's lines of a scorecard: their words, their points, and which rows each one fits."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from certboost._base.arrays import Floats, Ints, Matrix
from certboost._base.errors import InputError
from certboost._model import Model
from certboost._model.explain import StepFunction, date_text, last_instant
from certboost._schema.notation import MICROSECONDS_A_DAY
from certboost._schema.spelling import listing, quote

_MOST_DAYS = 2**63 // MICROSECONDS_A_DAY


@dataclass(frozen=True, eq=False)
class Bands:
    """Lines with a row of `points` each. The last is for whatever fits no other.

    A category has the line of each level in `of_level`. The base line has no `function`.
    """

    cells: list[dict[str, Any]]
    points: Floats
    function: StepFunction | None = None
    of_level: Ints | None = None

    def place(self, encoded: Matrix) -> Ints:
        """The line that each row takes."""
        places = np.full(encoded.shape[0], len(self.cells) - 1)
        if self.function is not None:
            column: Any = encoded[:, [self.function.index]]
            values = (column if isinstance(column, np.ndarray) else column.toarray())[:, 0]
            known = ~np.isnan(values)
            if self.of_level is None:
                places[known] = np.searchsorted(self.function.thresholds, values[known])
            else:
                places[known] = self.of_level[values[known].astype(np.intp)]
        return places


def bands_of(function: StepFunction, model: Model) -> Bands:
    feature, points, of_level = function.feature, function.points, None
    cells: list[dict[str, Any]]
    if feature.kind == "category":
        listed = np.ones(len(points), bool)
        if model.settings.get("min_band_size"):  # Rare levels were trained as missing ones.
            listed = (points != function.missing).any(axis=1)
        of_level, points = np.where(listed, listed.cumsum() - 1, listed.sum()), points[listed]
        levels = [feature.levels[at] for at in np.flatnonzero(listed)]
        cells = [{"rule": f"x = {level}", "level": level} for level in levels]
        pooled = [feature.levels[at] for at in np.flatnonzero(~listed)]
        examples = f", such as {listing(pooled)}" if pooled else ""
        cells.append({"rule": f"missing or any other level{examples}"})
    else:
        ranges = pairwise([None, *_cuts(function), None])
        cells = [{"rule": _range_text(a, b), "above": a, "up_to": b} for a, b in ranges]
        cells.append({"rule": " or ".join(["missing", *model.schema.missing])})
    named = [{"feature": feature.name} | own for own in cells]
    return Bands(named, np.vstack([points, function.missing]), function, of_level)


def _cuts(function: StepFunction) -> list[Any]:
    cuts: list[float] = function.thresholds.tolist()
    if function.feature.kind != "date":
        return cuts
    if any(abs(cut) >= _MOST_DAYS for cut in cuts):
        raise InputError(
            f"The model cuts column {quote(function.feature.name)} at a date too far away to be "
            "written. Mend those dates and train again."
        )
    return [date_text(last_instant(cut)) for cut in cuts]


def _range_text(low: float | str | None, high: float | str | None) -> str:
    if high is None:
        return "not missing" if low is None else f"x > {_short(low)}"
    return f"x <= {_short(high)}" if low is None else f"{_short(low)} < x <= {_short(high)}"


def _short(cut: float | str) -> str:
    return str(cut).removesuffix(".0")
