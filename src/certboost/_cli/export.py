"""`certboost export`: write a saved model as ONNX, SQL or a scorecard."""

from collections.abc import Sequence

import click

from certboost._cli.destination import check_destination
from certboost._cli.output import json_option, print_json
from certboost._export.export import FORMS, export_model
from certboost._schema.spelling import quote
from certboost._storage.model_file import read_model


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
@json_option
def command(
    *, model: str, to: str, output: str, table: str, keep: Sequence[str], as_json: bool
) -> None:
    """Write MODEL in a form that runs without Python, with the same predictions.

    SQL is one SELECT, for SQLite, DuckDB and PostgreSQL. A scorecard is a CSV of points, for models
    of stumps.

    \b
    Example:
      certboost export model.json --to sql --table customers --keep id -o model.sql
    """
    check_destination(output, model)
    saved = read_model(model)
    known = {*saved.model.schema.names, *saved.model.schema.columns}
    kept = [name for given in keep for name in ([given] if given in known else given.split(","))]
    notes = export_model(saved, output, to=to, table=table, keep=[name.strip() for name in kept])
    if as_json:
        print_json({"output": output, "to": to, "model_hash": saved.model.digest, "notes": notes})
    else:
        # With `-o /dev/stdout`, standard output must hold the export alone.
        click.echo("\n".join([f"Wrote {quote(output)}.", *notes]), err=True)
