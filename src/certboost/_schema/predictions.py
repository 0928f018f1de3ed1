"""A file's column of predicted labels, in the terms of its true ones."""

from dataclasses import replace
from typing import Any

import numpy as np

from certboost._base.arrays import Ints
from certboost._base.errors import InputError
from certboost._schema import spelling
from certboost._schema.column import select
from certboost._schema.label_marks import LabelTally, is_na_a_code, is_named_class, unclear_mark
from certboost._schema.labels import distinct_labels
from certboost._schema.spelling import Value, listing, quote
from certboost._schema.text_table import TextTable


def read_predictions(table: TextTable, name: str, y: Any, tally: LabelTally) -> tuple[Any, Ints]:
    """The predicted labels, and each row's place among them: -1 where it has none.

    `table` has the rows of the true labels `y`, and `tally` tells of those that were left out.
    """
    column, classes = table.column(name), distinct_labels(y)[0].tolist()
    if marks := tally.open_marks(table.notation):
        every_row = replace(column, rows=slice(None))
        for mark in set(marks) & set(every_row.spellings[0]):
            raise unclear_mark(mark, table.target or "", f"{quote(name)} predicts it")
    values, which = column.spellings
    notation = table.notation.with_classes(classes)
    notation = notation.with_classes(["NA"] if is_na_a_code(values, notation) else [])
    kept = [v for v in values if v not in column.marks or is_named_class(v, notation)]
    values, which = select(values, which, kept)
    # Classes that are numbers are compared as the file spells them.
    spelled = [_as_spelled(label, tally) for label in classes]
    places = spelling.match_labels(values, spelled)
    if set(places) == {-1} and _are_scores(values):  # Those are refused as such, later.
        return np.array(list(map(spelling.as_number, values)), object), which
    pairs = list(zip(values, places, strict=True))
    if merged := [
        f"{quote(value)} as {quote(spelled[place])}"
        for value, place in pairs
        if place >= 0 and spelling.spelled_apart([value, spelled[place]])
    ]:
        column.warn(f"In column {quote(name)}, read {listing(merged, quoted=False)}.")
    labels = [classes[place] if place >= 0 else _other(value, classes) for value, place in pairs]
    return np.array(labels, object), which


def _are_scores(values: list[Value]) -> bool:
    numbers = list(map(spelling.as_number, values))
    return None not in numbers and any(isinstance(number, float) for number in numbers)


def _as_spelled(label: Value, tally: LabelTally) -> Value:
    if isinstance(label, str):
        return label
    return min((text for text in tally.labels if spelling.as_number(text) == label), key=str)


def _other(value: Value, classes: list[Value]) -> Value:
    """A prediction that is none of the classes, as a number if they are numbers."""
    number = None if isinstance(classes[0], str) else spelling.as_number(value)
    if number in classes:
        raise InputError(
            f"The predictions spell {number} in more than one way, such as {quote(value)}, and the "
            "labels in one. If those are separate classes, name each with --class. If not, "
            "spell them alike."
        )
    return str(value) if number is None else number
