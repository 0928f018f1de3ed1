"""Results go to standard output, and progress to standard error."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from certboost._base.progress import listening

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def print_json(result: Any) -> None:
    click.echo(json.dumps(result, indent=2, allow_nan=False))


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
