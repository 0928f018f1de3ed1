"""`certboost report`: write the page that an approver reads."""

from collections.abc import Sequence

import click

from certboost._base.errors import InputError, Refused
from certboost._certificate.certificate import Certificate
from certboost._cli.destination import check_destination
from certboost._cli.fit import report_rows
from certboost._cli.originals import Original, group_option, model_option, target_option
from certboost._cli.tables import DATA, read_labelled, table_options
from certboost._cli.threads import threads_option
from certboost._storage.certificate_file import read_saved
from certboost._storage.model_file import SavedModel
from certboost._tables.table import Reading


@click.command("report")
@click.argument("file", type=click.Path(exists=True, dir_okay=False))
@click.argument("data", type=DATA, required=False)
@click.option("-o", "--output", required=True, metavar="FILE", help="The HTML file to write.")
@target_option
@group_option
@model_option
@table_options
@threads_option
def command(
    *,
    file: str,
    data: str | None,
    output: str,
    target: str | None,
    group: str | None,
    models: Sequence[str],
    reading: Reading,
) -> None:
    """Write one HTML page about FILE, a model or a certificate. It works offline and prints well.

    DATA is the whole table that `fit` or `certify` was given, from which the certificate is
    recounted. For a model, other labelled rows are only described, and the page says so. Without
    DATA, the page shows the certificate as it is stored.

    \b
    Examples:
      certboost report model.json loans.csv -o report.html
      certboost report certificate.json -o report.html
    """
    check_destination(output, file, data, *models)
    stored = read_saved(file)
    original = data and Original(data, reading, target, group, models)
    if isinstance(stored, SavedModel) and original:
        _report_model(stored, original, output)
        return
    certificate = stored if isinstance(stored, Certificate) else stored.certificate
    if certificate is None:
        raise InputError("The model has no certificate. Name a table of labelled rows to describe.")
    if original and (mismatches := original.mismatches(stored, file)):
        raise Refused(" ".join(["These rows do not give the certificate.", *mismatches]))
    from certboost._report import write_certificate_report

    named = stored.model.schema.target if isinstance(stored, SavedModel) else target
    write_certificate_report(certificate, output, recounted=bool(original), target=named)
    click.echo(f"Wrote the report to {output}", err=True)


def _report_model(saved: SavedModel, original: Original, output: str) -> None:
    """The flags that `fit` had apply only to its own table: they might misread another."""
    origin = saved.origin
    ways = original.readings(origin.reading if origin else None)
    way = ways[0] if len(ways) > 1 and ways[0].gives(saved) else original
    group = way.group or (origin.group if origin else None)
    rows = read_labelled(way.data, way.reading, saved.model.schema, way.target, group)
    report_rows(saved, rows, output, "standard input" if way.data == "-" else way.data)
