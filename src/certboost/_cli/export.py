"""`certboost export`: write a saved model as ONNX, SQL or a scorecard."""

from collections.abc import Sequence
from typing import Any

import click

from certboost._base.errors import InputError
from certboost._cli.destination import check_destination
from certboost._cli.output import json_option, print_json
from certboost._cli.tables import DATA, read_labelled, table_options
from certboost._export.export import FORMS, export_model
from certboost._schema.spelling import quote
from certboost._storage.model_file import read_model
from certboost._tables.reading import Reading


@click.command("export")
@click.argument("model", type=click.Path(exists=True, dir_okay=False))
@click.option(
    "--to", required=True, type=click.Choice(FORMS, case_sensitive=False), help="The form to write."
)
@click.option("-o", "--output", required=True, metavar="FILE", help="The file to write.")
@click.option(
    "--table", default="data", show_default=True, metavar="NAME", help="The table that SQL reads."
)
@click.option("--keep", multiple=True, metavar="COLS", help="Copy these columns to SQL's result.")
@click.option("--reasons", type=click.IntRange(1), metavar="K", help="SQL: name K reason codes.")
@click.option("--data", type=DATA, help="Scorecard: count these labelled rows in each band.")
@click.option("--target", metavar="COL", help="Their labels, if not in the model's own column.")
@click.option("--pos-label", metavar="CLASS", help="The event, for event rates and a scale.")
@click.option("--base-score", type=float, help="Scale: the total at the base odds (600).")
@click.option("--base-odds", type=float, help="Scale: the odds against the event there (50).")
@click.option("--pdo", type=float, help="Scale: the points that double the odds (20).")
@click.option("--decimals", type=int, metavar="N", help="Scorecard: round the scaled points.")
@json_option
@table_options
def command(
    *,
    model: str,
    to: str,
    output: str,
    keep: Sequence[str],
    data: str | None,
    target: str | None,
    as_json: bool,
    reading: Reading,
    **options: Any,
) -> None:
    """Write MODEL in a form that runs without Python, with the same predictions.

    SQL is one SELECT, for SQLite, DuckDB and PostgreSQL. A scorecard is a CSV of points, for models
    of stumps.

    \b
    Examples:
      certboost export model.json --to sql --table customers --keep id -o model.sql
      certboost export model.json --to scorecard --data loans.csv --pdo 20 -o card.csv
    """
    check_destination(output, *filter(None, [model, data]))
    saved = read_model(model)
    known = {*saved.model.schema.names, *saved.model.schema.columns}
    kept = [name for given in keep for name in ([given] if given in known else given.split(","))]
    if data is not None:
        rows = read_labelled(data, reading, saved.model.schema, target)
        options |= {"X": rows.X, "y": rows.y}
    elif target is not None or reading != Reading():
        raise InputError("--target and the options for reading a table need --data.")
    notes = export_model(saved, output, to=to, keep=[name.strip() for name in kept], **options)
    if as_json:
        print_json({"output": output, "to": to, "model_hash": saved.model.digest, "notes": notes})
    else:
        # With `-o /dev/stdout`, standard output must hold the export alone.
        click.echo("\n".join([f"Wrote {quote(output)}.", *notes]), err=True)
