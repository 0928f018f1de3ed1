"""A model of stumps as a table of points that a person can add up."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._base.errors import InputError, warn
from certboost._certificate.certificate import Certificate
from certboost._export.card_bands import Bands, bands_of
from certboost._export.card_options import CardOptions
from certboost._export.scaling import Scale
from certboost._model import Model
from certboost._model.explain import common_step, step_functions
from certboost._tables.csv_writer import to_csv

_BLANK = dict.fromkeys(["feature", "rule", "above", "up_to", "level"])
# The occam method's weights are small whole multiples of a step that is a multiple of this.
_ROUND_STEP = 2.0**-16


def scorecard_lines(model: Model, options: CardOptions) -> list[dict[str, Any]]:
    return _Card(model, options).lines()


def to_scorecard(model: Model, certificate: Certificate | None, options: CardOptions) -> bytes:
    """The lines as CSV, and last the rules that turn the totals into a decision."""
    card = _Card(model, options)
    rules = [*_decision_rules(model, certificate), *card.scale_rules()]
    lines = card.lines() + [{"rule": rule} for rule in rules]
    columns = {name: [line.get(name) for line in lines] for name in lines[0]}
    # A column that mixes numbers with text is written as text, with every digit.
    for name in "above", "up_to", "level":
        columns[name] = [None if cell is None else str(cell) for cell in columns[name]]
    return to_csv(columns)


@dataclass(frozen=True, eq=False)
class _Card:
    model: Model
    options: CardOptions

    @cached_property
    def _whole_step(self) -> float | None:
        step = common_step(self.model.ensemble)
        return step if step % _ROUND_STEP == 0 and self.model.ensemble.n_outputs == 1 else None

    @cached_property
    def _parts(self) -> list[Bands]:
        """The base line, and then each used feature's lines."""
        base, functions = step_functions(self.model, self._whole_step)
        features = (bands_of(function, self.model) for function in functions)
        return [Bands([{"rule": "base"}], base[None]), *features]

    @cached_property
    def _points(self) -> list[Floats]:
        return [part.points[:, 0] for part in self._parts]

    @cached_property
    def _places(self) -> list[Ints]:
        """In each part, the line that each of the given rows takes."""
        encoded = self.model.schema.encode(self.options.X)
        return [part.place(encoded) for part in self._parts]

    def lines(self) -> list[dict[str, Any]]:
        points, classes = np.vstack([p.points for p in self._parts]), self.model.schema.classes
        names = ["points"] if len(classes) == 2 else [f"points_{label}" for label in classes]
        columns: dict[str, Any] = dict(zip(names, points.T, strict=True))
        if self._whole_step:
            columns["whole_points"] = np.rint(points[:, 0] / self._whole_step).astype(np.int64)
        if scale := self.options.scale(self.model):
            scaled = np.concatenate(scale.shown(self._points))
            columns["scaled_points"] = scaled.astype(np.int64) if scale.decimals == 0 else scaled
        if self.options.X is not None:
            columns |= self._counts()
        if scale and scale.decimals is not None:
            self._warn_of_rounding(scale)
        words = [cells for part in self._parts for cells in part.cells]
        figures = zip(*(column.tolist() for column in columns.values()), strict=True)
        return [
            _BLANK | cells | dict(zip(columns, own, strict=True))
            for cells, own in zip(words, figures, strict=True)
        ]

    def _counts(self) -> dict[str, Any]:
        def count(rows: Any) -> Ints:
            pairs = zip(self._parts, self._places, strict=True)
            return np.concatenate(
                [np.bincount(at[rows], minlength=len(p.cells)) for p, at in pairs]
            )

        rows = count(slice(None))
        if self.options.y is None:
            return {"rows": rows}
        y = self.model.schema.encode_labels(self.options.y)
        if len(y) != rows[0]:
            raise InputError(f"X has {rows[0]:,} rows and y {len(y):,}. Pass a label for each row.")
        events = count(y == self.options.event(self.model))
        rates = np.where(rows > 0, events / np.maximum(rows, 1), np.array(None))
        return {"rows": rows, "events": events, "event_rate": rates}

    def _sure_totals(self, scale: Scale) -> tuple[float, float]:
        threshold = self.model.threshold
        return scale.sure_totals(self._points, threshold.cut if threshold else 0.0)

    def _warn_of_rounding(self, scale: Scale) -> None:
        low, high = self._sure_totals(scale)
        if not scale.leaves_room(low, high):
            return
        found = ""
        if self.options.X is not None:
            pairs = zip(scale.shown(self._points), self._places, strict=True)
            totals = np.round(sum(points[at] for points, at in pairs), scale.decimals or 0)
            n_between = np.count_nonzero((low < totals) & (totals < high))
            found = f" ({n_between:,} of these {len(totals):,} rows)"
        warn(
            f"The rounded points are not the certified model. For a scaled total above {low:.15g} "
            f"and below {high:.15g}{found} they may predict the other class: there, add up the "
            "`points` column instead."
        )

    def scale_rules(self) -> list[str]:
        if (scale := self.options.scale(self.model)) is None:
            return []
        classes, (low, high) = self.model.schema.classes, self._sure_totals(scale)
        event, other = classes[scale.event], classes[1 - scale.event]
        between = "; between them only the points column decides" * scale.leaves_room(low, high)
        return [
            f"a scaled total of {scale.base_score:.15g} means odds of {scale.base_odds:.15g} "
            f"{other} to 1 {event}, and {scale.pdo:.15g} more double them",
            f"a scaled total of at most {low:.15g} is {event}, and of at least {high:.15g} is "
            f"{other}{between}",
        ]


def _decision_rules(model: Model, certificate: Certificate | None) -> list[str]:
    classes, threshold = model.schema.classes, model.threshold
    lead = "the total, without its sign, is at least"
    if threshold is not None:
        flagged, other = classes[threshold.positive], classes[1 - threshold.positive]
        side = "at least" if threshold.positive else "at most"
        rules = [f"predict {flagged} if the total is {side} {threshold.cut!r}, else {other}"]
    elif len(classes) == 2:
        rules = [f"predict {classes[1]} if the total is above 0, else {classes[0]}"]
    else:
        rules = ["predict the class with the highest total, and the first of them in a tie"]
        lead = "the highest total leads the next by at least"
    if certificate is None or certificate.max_answer_error is None:
        return rules
    cutoff = certificate.answer_cutoff
    return [*rules, "answer no row" if cutoff is None else f"answer only if {lead} {cutoff!r}"]
