"""`certboost report`: write the page that a reviewer reads."""

import click

from certboost._cli.destination import check_destination
from certboost._cli.fit import report_rows
from certboost._cli.tables import DATA, read_labelled, table_options
from certboost._cli.threads import threads_option
from certboost._cli.verify import group_option, target_option
from certboost._storage.model_file import read_model
from certboost._tables.table import Reading


@click.command("report")
@click.argument("model", type=click.Path(exists=True, dir_okay=False))
@click.argument("data", type=DATA)
@click.option("-o", "--output", required=True, metavar="FILE", help="The HTML file to write.")
@target_option
@group_option
@table_options
@threads_option
def command(
    *, model: str, data: str, output: str, target: str | None, group: str | None, reading: Reading
) -> None:
    """Write one HTML file about MODEL that works offline and prints well.

    DATA is the whole table that the model was fitted to, from which the certificate is recounted.
    Other labelled rows are only described, and the page says so.

    \b
    Example:
      certboost report model.json loans.csv -o report.html
    """
    check_destination(output, model, data)
    saved = read_model(model)
    group = group or (saved.origin.group if saved.origin else None)
    rows = read_labelled(data, reading, saved.model.schema, target, group)
    report_rows(saved, rows, output, "standard input" if data == "-" else data)
