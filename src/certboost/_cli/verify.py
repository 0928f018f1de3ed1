"""`certboost verify`: count a saved certificate again from the original data."""

from collections.abc import Sequence
from typing import NoReturn

import click

from certboost._certificate import wording
from certboost._certificate.certificate import Certificate
from certboost._certify.verify import recountable
from certboost._cli.layout import print_paragraph
from certboost._cli.originals import Original, group_option, model_option, target_option
from certboost._cli.output import json_option, print_json
from certboost._cli.tables import DATA, table_options
from certboost._cli.threads import threads_option
from certboost._storage.certificate_file import read_saved
from certboost._storage.document import EditedFile
from certboost._tables.table import Reading


@click.command("verify")
@click.argument("file", type=click.Path(exists=True, dir_okay=False))
@click.argument("data", type=DATA)
@target_option
@group_option
@model_option
@threads_option
@json_option
@table_options
def command(
    *,
    file: str,
    data: str,
    target: str | None,
    group: str | None,
    models: Sequence[str],
    as_json: bool,
    reading: Reading,
) -> None:
    """Recount the certificate in FILE, a model or a certificate file, from DATA.

    DATA is the whole table that `fit` or `certify` was given. FILE remembers its columns and how it
    was read. Exit status 1 means that the model, the rows or a figure does not match.

    \b
    Examples:
      certboost verify model.json loans.csv
      certboost verify certificate.json scores.csv
    """
    try:
        stored = read_saved(file)
    except EditedFile as error:
        _fail([str(error)], as_json)
    if mismatches := Original(data, reading, target, group, models).mismatches(stored, file):
        _fail(mismatches, as_json)
    if isinstance(stored, Certificate):
        certificate, rows = stored, "all match"
    else:
        certificate, origin = recountable(stored)
        rows = f"all {origin.n_rows:,} match"
    if as_json:
        print_json({"verified": True, "mismatches": [], "certificate": certificate.to_dict()})
    else:
        _print_verified(certificate, rows)


def _fail(mismatches: list[str], as_json: bool) -> NoReturn:
    if as_json:
        print_json({"verified": False, "mismatches": mismatches, "certificate": None})
    else:
        click.echo("NOT VERIFIED")
        for mismatch in mismatches:
            print_paragraph(mismatch, "  ")
    click.get_current_context().exit(1)


def _print_verified(certificate: Certificate, rows: str) -> None:
    click.echo("VERIFIED")
    for sentence in filter(None, [wording.headline(certificate), wording.verdict(certificate)]):
        print_paragraph(sentence)
    digest = certificate.model_hash
    click.echo(
        f"\n  Model    {f'matches its hash, {digest[:16]}' if digest else 'its outputs match'}\n"
        f"  Rows     {rows}, in order\n"
        f"  Figures  {wording.recounted(certificate)}, and every bound, are as stored\n"
    )
    print_paragraph("A recount cannot check what the certificate assumes:")
    for assumption in certificate.assumptions:
        print_paragraph(assumption, "  ")
