"""Read the table that a command names: a file, or - for standard input."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import IO

import click

from certboost._base.errors import InputError
from certboost._schema import Schema, TextTable
from certboost._tables.reading import Reading, Request
from certboost._tables.source import unpacked
from certboost._tables.table import read_batches, read_table


def read_data(
    data: str | Path, reading: Reading, expected: Sequence[str] = (), schema: Schema | None = None
) -> TextTable:
    """Read the whole table, and say what was skipped."""
    with _open(data) as file, _naming(data):
        table, notes = read_table(file.read(), reading, expected, schema)
    _tell(notes, set())
    return table


@contextmanager
def open_data(
    data: str | Path, reading: Reading, schema: Schema, expected: Sequence[str] = ()
) -> Iterator[Callable[[], Iterator[TextTable]]]:
    """Gives a function that starts a pass over the rows to score. Passes may overlap."""
    told: set[str] = set()

    def batches() -> Iterator[TextTable]:
        request = Request(reading, [*schema.names, *expected], schema, scoring=True)
        with _naming(data):
            for table in read_batches(file, request):
                _tell(request.notes, told)
                yield table
        _tell(request.notes, told)

    with _open(data) as packed, ExitStack() as stack:
        with _naming(data):
            file = stack.enter_context(unpacked(packed))
        yield batches


def _open(data: str | Path) -> AbstractContextManager[IO[bytes]]:
    return nullcontext(sys.stdin.buffer) if str(data) == "-" else Path(data).open("rb")


@contextmanager
def _naming(data: str | Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{'Standard input' if str(data) == '-' else data}: {error}") from None


def _tell(notes: list[str], told: set[str]) -> None:
    for note in notes:
        if note not in told:
            told.add(note)
            click.echo(f"Note: {note}", err=True)
