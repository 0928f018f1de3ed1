"""Results go to standard output, and progress to standard error."""

import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any

import click

from certboost._base.progress import listening

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def print_json(result: Any) -> None:
    click.echo(json.dumps(result, indent=2, allow_nan=False))


@contextmanager
def checked_output() -> Iterator[None]:
    """Make any loss of standard output an error.

    Python ignores a short write if that stream is unbuffered, and all writes if it is closed.
    """
    if sys.stdout is not sys.__stdout__ or (sys.stdout is not None and sys.stdout.isatty()):
        yield
        return
    encoding, errors = (getattr(sys.stdout, name, None) for name in ("encoding", "errors"))
    raw = _WholeWrites(-1 if sys.stdout is None else sys.stdout.fileno())
    try:
        with redirect_stdout(io.TextIOWrapper(raw, encoding, errors, write_through=True)):
            yield
    except OSError as error:  # From --help, or from printing another error.
        with suppress(OSError):
            os.write(2, f"Error: {error}\n".encode())
        sys.exit(2)


class _WholeWrites(io.RawIOBase):
    """Writes all that it is given at once, so that nothing is left to fail as the program ends."""

    name = "<stdout>"

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def write(self, data: Any) -> int:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[os.write(self._descriptor, rest) :]
        except BrokenPipeError:
            raise
        except OSError as error:
            raise OSError(f"Cannot write to standard output: {error.strerror}.") from error
        return len(data)


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show the work inside: as a bar on a terminal, else as one line for each task."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False)
    line = bar.add_task("", total=None, visible=False)
    announced: set[str] = set()

    def draw(task: str, done: int, total: int) -> None:
        bar.update(line, description=task, completed=done, total=total or 1, visible=True)

    def announce(task: str, done: int, total: int) -> None:
        if task not in announced:
            announced.add(task)
            click.echo(f"{task}...", err=True)

    if console.is_terminal:
        with bar, listening(draw):
            yield
    else:
        with listening(announce):
            yield
