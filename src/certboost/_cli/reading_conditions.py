"""Reading options that give a model other inputs than a plain `certboost predict` would."""

import shlex
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from certboost._base.arrays import Matrix
from certboost._base.errors import CertboostWarning, InputError
from certboost._schema import Schema, TextTable
from certboost._schema.notation import Notation


def reading_conditions(table: TextTable, schemas: Sequence[Schema]) -> tuple[str, ...]:
    """A sentence for each option without which some model reads some of these cells otherwise."""
    return tuple(
        _condition(option)
        for option, without in _options(table.notation, schemas)
        if any(_depends(schema, table, without) for schema in schemas)
    )


def option_conditions(notation: Notation, schemas: Sequence[Schema]) -> tuple[str, ...]:
    """For rows that are not at hand: a sentence for each option that could matter."""
    return tuple(_condition(option) for option, _ in _options(notation, schemas))


def _options(notation: Notation, schemas: Sequence[Schema]) -> Iterator[tuple[str, Notation]]:
    """Each option that some model does not hold itself, and the notation without it."""
    marks = [m for m in notation.missing if not all(m in schema.missing for schema in schemas)]
    if marks:
        held = tuple(mark for mark in notation.missing if mark not in marks)
        option = " ".join(f"--missing {shlex.quote(mark)}" for mark in marks)
        yield option, replace(notation, missing=held)
    if notation.decimal:
        name = "point" if notation.decimal == "." else "comma"
        yield f"--decimal {name}", replace(notation, decimal=None)
    if notation.date_order:
        yield f"--dates {notation.date_order}", replace(notation, date_order=None)


def _depends(schema: Schema, table: TextTable, without: Notation) -> bool:
    try:
        plain = _encode(schema, replace(table, notation=without))
    except InputError:
        return True
    return not np.array_equal(_encode(schema, table), plain, equal_nan=True)


def _encode(schema: Schema, table: TextTable) -> Matrix:
    """Without a warning now, and without using up one that is given only once."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", CertboostWarning)
        return schema.encode(replace(table, origin=replace(table.origin, warned=set())))


def _condition(option: str) -> str:
    return (
        f"New rows are read as these were, with {option}. The model does not do that by itself, so "
        "`certboost predict` needs the same option."
    )
