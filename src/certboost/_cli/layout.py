"""Plain paragraphs and tables for the commands that explain bounds."""

import textwrap
from collections.abc import Sequence

import click

_WIDTH = 88

delta_option = click.option(
    "--delta", type=float, default=0.05, show_default=True, help="The chance that a bound fails."
)


def print_paragraph(text: str, indent: str = "") -> None:
    click.echo(textwrap.fill(text, _WIDTH, initial_indent=indent, subsequent_indent=indent))


def print_table(rows: Sequence[Sequence[str]], align: str) -> None:
    """`align` has "<" or ">" for each column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            f"{cell:{side}{width}}" for cell, side, width in zip(row, align, widths, strict=True)
        )
        click.echo("  " + "  ".join(cells).rstrip())
