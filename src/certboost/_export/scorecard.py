"""A model of stumps as a table of points that a person can add up."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from certboost._base.arrays import Floats
from certboost._certificate.certificate import Certificate
from certboost._model import Model
from certboost._model.explain import (
    StepFunction,
    common_step,
    date_text,
    last_instant,
    step_functions,
)
from certboost._tables.csv_writer import to_csv

_BLANK = dict.fromkeys(["feature", "rule", "above", "up_to", "level"])
# The occam method's weights are small whole multiples of a step that is a multiple of this.
_ROUND_STEP = 2.0**-16


def scorecard_lines(model: Model) -> list[dict[str, Any]]:
    step = common_step(model.ensemble)
    is_whole = step % _ROUND_STEP == 0 and model.ensemble.n_outputs == 1
    base, functions = step_functions(model, step if is_whole else None)
    names = ["points"] if len(base) == 1 else [f"points_{label}" for label in model.schema.classes]

    def line(cells: dict[str, Any], points: Floats) -> dict[str, Any]:
        whole = {"whole_points": round(points[0] / step)} if is_whole else {}
        return _BLANK | cells | dict(zip(names, points.tolist(), strict=True)) | whole

    return [line({"rule": "base"}, base)] + [
        line({"feature": function.feature.name} | cells, points)
        for function in functions
        for cells, points in _cases(function, model.schema.missing)
    ]


def _cases(
    function: StepFunction, missing: tuple[str, ...]
) -> Iterator[tuple[dict[str, Any], Floats]]:
    feature = function.feature
    if feature.kind == "category":
        for level, points in zip(feature.levels, function.points, strict=True):
            yield {"rule": f"x = {level}", "level": level}, points
        yield {"rule": "missing or any other level"}, function.missing
        return
    cuts = function.thresholds.tolist()
    if feature.kind == "date":
        cuts = [date_text(last_instant(cut)) for cut in cuts]
    for (low, high), points in zip(pairwise([None, *cuts, None]), function.points, strict=True):
        yield {"rule": _range_text(low, high), "above": low, "up_to": high}, points
    yield {"rule": " or ".join(["missing", *missing])}, function.missing


def _range_text(low: float | str | None, high: float | str | None) -> str:
    if high is None:
        return "not missing" if low is None else f"x > {_short(low)}"
    return f"x <= {_short(high)}" if low is None else f"{_short(low)} < x <= {_short(high)}"


def _short(cut: float | str) -> str:
    return str(cut).removesuffix(".0")


def to_scorecard(model: Model, certificate: Certificate | None) -> bytes:
    """The lines as CSV, and last the rules that turn the totals into a decision."""
    lines = scorecard_lines(model)
    lines += [{"rule": rule} for rule in decision_rules(model, certificate)]
    columns = {name: [line.get(name) for line in lines] for name in lines[0]}
    # A column that mixes numbers with text is written as text, with every digit.
    for name in "above", "up_to", "level":
        columns[name] = [None if cell is None else str(cell) for cell in columns[name]]
    return to_csv(columns)


def decision_rules(model: Model, certificate: Certificate | None) -> list[str]:
    classes = model.schema.classes
    if len(classes) == 2:
        rules = [f"predict {classes[1]} if the total is above 0, else {classes[0]}"]
        if (threshold := model.threshold) is not None:
            flagged, other = classes[threshold.positive], classes[1 - threshold.positive]
            side = "at least" if threshold.positive else "at most"
            rules = [f"predict {flagged} if the total is {side} {threshold.cut!r}, else {other}"]
        lead = "the total, without its sign, is at least"
    else:
        rules = ["predict the class with the highest total, and the first of them in a tie"]
        lead = "the highest total leads the next by at least"
    if certificate is None or certificate.max_answer_error is None:
        return rules
    cutoff = certificate.answer_cutoff
    return [*rules, "answer no row" if cutoff is None else f"answer only if {lead} {cutoff!r}"]
