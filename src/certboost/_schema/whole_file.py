"""What all of a table shows of its notation, for a column or a batch that does not show its own."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property

from certboost._base.errors import warn
from certboost._schema.column import Column
from certboost._schema.spelling import Value, quote, respellings
from certboost._schema.text_table import TextTable


class WholeFile:
    """Has a model read every batch of a table in the same way.

    `columns` starts a pass over the table, giving each feature's kind and column in each batch.
    That is done at most once, and only if some batch has a cell that can be read in two ways and no
    cell that says which.
    """

    def __init__(self, columns: Callable[[], Iterable[tuple[str, Column]]]) -> None:
        self._columns = columns
        self._so_far: dict[str, frozenset[str]] = {}
        self._warned: set[str] = set()
        self._respelled: dict[str, dict[Value, Value]] = {}

    def place(self, batch: TextTable) -> TextTable:
        """The batch as a part of this file."""
        origin = replace(batch.origin, settle=self.settle, warned=self._warned)
        return replace(batch, origin=replace(origin, respelled=self._respelled))

    def warn_of_respellings(self) -> None:
        """Once the last batch has been read."""
        for name, pairs in self._respelled.items():
            merged = respellings([*pairs], [*pairs.values()], range(len(pairs)))
            warn(f"In column {quote(name)}, read {merged}.")

    def settle(self, column: Column, kind: str) -> Column:
        """The column of a feature, limited to the ways that the table leaves open."""
        if column.holds != "text":
            return column
        column = column.limited_to(self._so_far.get(column.name), kind)
        if column.parsed(kind).is_open:
            column = column.limited_to(self._possible.get(column.name), kind)
        self._so_far[column.name] = column.parsed(kind).ways
        return column

    @cached_property
    def _possible(self) -> dict[str, frozenset[str]]:
        """If one column has left the way that it was trained in, so have the others of that way."""
        shown: dict[str, frozenset[str]] = {}
        learned: dict[str, str | None] = {}
        left: set[str] = set()
        for kind, column in self._columns():
            if kind != "category" and column.holds == "text":
                ways = column.parsed(kind).ways
                before = shown.get(column.name, ways)
                shown[column.name] = before & ways or before
                learned[column.name] = way = column.notation.learned_way
                # A number that learned no mark was plain, so a comma is new to it too.
                usual = way or ("." if kind == "number" else None)
                left |= {usual} - ways if usual else set()
        return {name: ways - (left & {learned[name]}) or ways for name, ways in shown.items()}
