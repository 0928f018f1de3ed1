"""A file's labels, groups and slices, which are columns like any other until they are named."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from certboost._base.arrays import Ints
from certboost._base.errors import InputError
from certboost._schema import spelling
from certboost._schema.column import Column, select
from certboost._schema.label_marks import LabelTally, is_na_a_code, is_named_class, unclear_mark
from certboost._schema.labels import continuous_target, distinct_labels
from certboost._schema.notation import Notation
from certboost._schema.spelling import Value, listing, quote
from certboost._schema.text_table import TextTable

_MANY_CLASSES = 20


def split_labels(table: TextTable, target: str) -> tuple[TextTable, Any, LabelTally]:
    """The rows that have a label, without the target; their labels; and what was left out."""
    column = _with_na_as_class(table.column(target))
    values, which, tally = _spelled_labels(column)
    if not values:
        raise InputError(f"The target {quote(target)} is empty in every row.")
    if len(values) == 1 and len(column.notation.classes) < 2:
        for mark in tally.open_marks(column.notation):
            raise unclear_mark(mark, target, f"all other rows have {quote(values[0])}")
    classes = choose_classes(_counted(values, which), column.notation.classes)
    places = spelling.match(values, classes)
    if merged := spelling.respellings(values, classes, places):
        column.warn(f"In column {quote(target)}, read {merged}.")
    if tally.n_unlabelled:
        column.warn(
            f"Left out {tally.n_unlabelled:,} of {len(table):,} rows that have no label in "
            f"{quote(target)}: {_places(table, which < 0)}.{tally.describe_marks()} The result "
            "speaks for labelled rows only."
        )
    for label in classes:
        if isinstance(label, str) and f"{label}." in classes:
            column.warn(f"The labels {quote(label)} and {quote(f'{label}.')} are separate classes.")
    return *_split(table, target, [classes[place] for place in places], which), tally


def split_part(table: TextTable, target: str) -> tuple[TextTable, Any, LabelTally]:
    """As `split_labels`, for a part of a table: labels stay as spelled until all are known."""
    values, which, tally = _spelled_labels(table.column(target))
    return *_split(table, target, values, which), tally


def check_parts(tally: LabelTally, target: str, notation: Notation) -> None:
    """Refuse the labels of all the parts if no part alone could read its own aright."""
    if "NA" in tally.marks and is_na_a_code({"NA", *tally.labels}, notation):
        raise unclear_mark("NA", target, "other labels are such codes")
    apart = spelling.spelled_apart(tally.labels)
    if notation.classes and (unknown := [text for text in apart if text not in notation.classes]):
        raise InputError(
            f"The labels {listing(apart)} are separate classes, and the model does not know "
            f"{listing(unknown)}. Spell the labels as they were in training."
        )


def choose_classes(counts: Counter[Value], known: Collection[str] = ()) -> list[Value]:
    """The classes that labels spell: numbers if all are, and none is spelled in two ways."""
    in_two_ways = spelling.spelled_apart(counts) or spelling.spelled_apart(known)
    if not in_two_ways and (numbers := _as_numbers(counts)):
        return numbers
    main = spelling.main_spellings(Counter({str(label): n for label, n in counts.items()}))
    return list(dict.fromkeys([*main, *(name for name in known if name in counts)]))


def read_groups(table: TextTable, name: str) -> Any:
    """Each row's group, which is told from the others as a class would be."""
    column = table.column(name)
    groups, which = _names(column, keep_na=is_na_a_code(column.spellings[0], column.notation))
    if (which < 0).any():
        raise InputError(
            f"The group column {quote(name)} is empty, or has a mark such as NA, in "
            f"{_places(table, which < 0)}. Give every row its group."
        )
    if apart := spelling.spelled_apart(groups):
        column.warn(
            f"In column {quote(name)}, {listing(apart)} are separate groups. If two of them are "
            "one subject, the bound may be too low: spell them alike."
        )
    return np.array(groups)[which]


def read_slice_names(table: TextTable, name: str) -> list[Value | None]:
    """Each row's slice, or None. NA is one among codes, or among words if blanks mark the gaps."""
    column = table.column(name)
    values, which = column.spellings
    words = LabelTally(frozenset(values) - column.marks, Counter(["NA"]))
    beside_blanks = bool((which < 0).any() and words.open_marks(column.notation))
    slices, which = _names(column, keep_na=beside_blanks or is_na_a_code(values, column.notation))
    names: list[Value | None] = np.array([*slices, None], object)[which].tolist()
    return names


def _names(column: Column, *, keep_na: bool) -> tuple[list[Value], Ints]:
    """The things that a column names, and each row's place among them: -1 where it has none."""
    values, which = column.spellings
    marks = column.marks - {"NA"} if keep_na else column.marks
    values, which = select(values, which, [value for value in values if value not in marks])
    names = choose_classes(_counted(values, which))
    places = spelling.match(values, names)
    if merged := spelling.respellings(values, names, places):
        column.warn(f"In column {quote(column.name)}, read {merged}.")
    return names, np.array([*places, -1])[which]


def check_target(labels: Any, target: str) -> None:
    """Many numbers, some of them rare, are amounts; words that hardly repeat are names."""
    values, which = distinct_labels(labels)
    if len(values) <= _MANY_CLASSES:
        return
    name, counts = f"The target {quote(target)}", np.bincount(which)
    overrule = "If these are classes, name it with --categorical."
    if labels.dtype.kind in "iuf" and counts.min() < max(3, counts.mean() / 20):
        raise InputError(f"{continuous_target(name, values)} {overrule}")
    if counts.mean() < 2:
        raise InputError(
            f"{name} looks like a row ID or free text: it has {len(values):,} different values in "
            f"{len(labels):,} rows. Choose another column. {overrule}"
        )


def _with_na_as_class(column: Column) -> Column:
    notation = column.notation
    if "NA" in notation.classes or not is_na_a_code(column.spellings[0], notation):
        return column
    column.warn(
        f"Read 'NA' in {quote(column.name)} as a class, like the codes beside it. If it stands for "
        "no label, pass --missing NA."
    )
    return replace(column, notation=replace(notation, classes=(*notation.classes, "NA")))


def _spelled_labels(column: Column) -> tuple[list[Value], Ints, LabelTally]:
    """The labels as spelled, and each row's place among them: -1 where it has none."""
    values, which = column.spellings
    marks = Counter(
        {
            value: n
            for value, n in _counted(values, which).items()
            if value in column.marks and not is_named_class(value, column.notation)
        }
    )
    values, which = select(values, which, [value for value in values if value not in marks])
    return values, which, LabelTally(frozenset(values), marks, int(np.count_nonzero(which < 0)))


def _split(
    table: TextTable, target: str, labels: list[Value], which: Ints
) -> tuple[TextTable, Any]:
    are_words = any(isinstance(label, str) for label in labels)
    y = np.array(labels, dtype=object if are_words else None)[which[which >= 0]]
    return replace(table.take(which >= 0).without([target]), target=target), y


def _counted(values: Sequence[Value], which: Ints) -> Counter[Value]:
    counts = np.bincount(which[which >= 0], minlength=len(values)).tolist()
    return Counter(dict(zip(values, counts, strict=True)))


def _as_numbers(values: Collection[Value]) -> list[Value]:
    """The distinct numbers, if all values are, and no leading zero shows them to be codes."""
    if all(isinstance(value, bool) for value in values):
        return sorted(values)
    numbers = {spelling.as_number(value) for value in values}
    if None in numbers or any(re.match(r"0\d", str(value)) for value in values):
        return []
    return sorted(number for number in numbers if number is not None)


def _places(table: TextTable, among_rows: Any) -> str:
    lines = table.lines[among_rows]
    return f"{table.origin.unit}{'s' * (len(lines) > 1)} {listing(lines.tolist())}"
