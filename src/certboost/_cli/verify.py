"""`certboost verify`: count a saved certificate again from the original data."""

from functools import partial
from typing import NoReturn

import click

from certboost._certificate.wording import headline, recounted
from certboost._certify.verify import LabelledRows, find_mismatches, recountable
from certboost._cli.claims import stored_rows
from certboost._cli.layout import print_paragraph
from certboost._cli.misreads import read_original
from certboost._cli.output import json_option, print_json, progress_bar
from certboost._cli.tables import DATA, table_options
from certboost._cli.threads import threads_option
from certboost._storage.model_file import EditedFile, SavedModel, read_model
from certboost._storage.origin import basis_of
from certboost._tables.table import Reading

target_option = click.option(
    "--target", metavar="COL", help="The column of labels, if the model does not name it."
)
group_option = click.option(
    "--group", metavar="COL", help="The column of groups, if the model does not name it."
)


@click.command("verify")
@click.argument("model", type=click.Path(exists=True, dir_okay=False))
@click.argument("data", type=DATA)
@target_option
@group_option
@threads_option
@json_option
@table_options
def command(
    *,
    model: str,
    data: str,
    target: str | None,
    group: str | None,
    as_json: bool,
    reading: Reading,
) -> None:
    """Recount the certificate in MODEL from DATA, the whole table that it was fitted to.

    Exit status 1 means that the model, the rows or a figure does not match.

    \b
    Example:
      certboost verify model.json loans.csv
    """
    try:
        saved = read_model(model)
    except EditedFile as error:
        _fail([str(error)], as_json)
    certificate, origin = recountable(saved)
    fail = partial(_fail, as_json=as_json)
    found = read_original(saved, data, reading, target, group or origin.group, fail)
    with progress_bar():
        rows = LabelledRows.of(
            saved.model, stored_rows(found, basis_of(certificate, origin).design.columns)
        )
        mismatches = find_mismatches(saved, rows)
    if mismatches:
        _fail(mismatches, as_json)
    if as_json:
        print_json({"verified": True, "mismatches": [], "certificate": certificate.to_dict()})
    else:
        _print_verified(saved)


def _fail(mismatches: list[str], as_json: bool) -> NoReturn:
    if as_json:
        print_json({"verified": False, "mismatches": mismatches, "certificate": None})
    else:
        click.echo("NOT VERIFIED")
        for mismatch in mismatches:
            print_paragraph(mismatch, "  ")
    click.get_current_context().exit(1)


def _print_verified(saved: SavedModel) -> None:
    certificate, origin = recountable(saved)
    click.echo("VERIFIED")
    print_paragraph(headline(certificate))
    click.echo(
        f"\n  Model    matches its hash, {saved.model.digest[:16]}\n"
        f"  Rows     all {origin.n_rows:,} match, in order\n"
        f"  Figures  {recounted(certificate)}, and every bound, are as stored\n"
    )
    print_paragraph("A recount cannot check what the certificate assumes:")
    for assumption in certificate.assumptions:
        print_paragraph(assumption, "  ")
