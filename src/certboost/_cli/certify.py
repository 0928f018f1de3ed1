"""`certboost certify`: certify saved models, or a file of scores or predictions, on fresh rows."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import click

from certboost._base.errors import Refused, warn
from certboost._certificate.certificate import Certificate
from certboost._certificate.wording import bare_verdict
from certboost._certify.given import Given
from certboost._certify.signs import Signs
from certboost._cli import cluster
from certboost._cli.candidates import Selection, common_schema
from certboost._cli.claims import Claims, claim_options, show, spelled_as
from certboost._cli.destination import check_destination
from certboost._cli.originals import flags_of, from_folder_of
from certboost._cli.output import json_option, print_json
from certboost._cli.reading_conditions import reading_conditions
from certboost._cli.tables import DATA, read_labelled, table_options
from certboost._cli.threads import threads_option
from certboost._schema.labels import distinct_labels
from certboost._storage.model_file import read_model
from certboost._tables.table import Reading
from certboost.bounds._evidence import ROWS


def _thresholds(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    try:
        return text if text in (None, "all") else [float(part) for part in str(text).split(",")]
    except ValueError:
        raise click.BadParameter("give numbers between commas, such as 0,0.1, or all.") from None


@click.command("certify")
@click.argument("models", nargs=-1, metavar="[MODEL]...", type=click.Path(True, dir_okay=False))
@click.option("--data", type=cluster.DATA_OR_FOLDER, help="Fresh labelled rows for the models.")
@click.option("--scores", type=DATA, help="Instead: labels, and a column for each score.")
@click.option("--predictions", type=DATA, help="Instead: labels, and columns of predicted ones.")
@click.option(
    "--correct",
    multiple=True,
    metavar="COL",
    help="Instead of labels: a column of the file that says whether each answer was right.",
)
@click.option("-o", "--output", metavar="FILE", help="Save the certificate, for `verify`.")
@click.option("--report", metavar="FILE", help="Also write an HTML report.")
@click.option("--target", metavar="COL", help="The true labels. A model knows its own.")
@click.option("--use", multiple=True, metavar="COLS", help="Only these columns are candidates.")
@click.option("--cutoff", type=float, help="Predict --pos-label above this score.  [default: 0]")
@click.option("--classes", metavar="LIST", help="With a score for each class: the class of each.")
@click.option("--against", metavar="MODEL|COL", help="Certify the difference from this reference.")
@claim_options
@click.option("--anytime", is_flag=True, help="Valid however often you add rows and look again.")
@click.option("--ledger", metavar="FILE", help="Record and pay for each look at these rows.")
@click.option(
    "--margin-thresholds",
    metavar="LIST|all",
    callback=_thresholds,
    help="Bound the share of margins at or below each, such as 0,0.1.",
)
@click.option(
    "--candidates",
    "--n-candidates",
    "n_candidates",
    type=click.IntRange(1),
    metavar="M",
    help="All the candidates compared on these rows, if more than are given.",
)
@click.option("--rows", type=click.Choice(ROWS), default="held-out", help="Where they came from.")
@threads_option
@json_option
@cluster.cluster_options
@table_options
def command(
    *,
    models: Sequence[str],
    data: str | None,
    scores: str | None,
    predictions: str | None,
    correct: Sequence[str],
    output: str | None,
    report: str | None,
    target: str | None,
    use: Sequence[str],
    classes: str | None,
    claims: Claims,
    ledger: str | None,
    as_json: bool,
    reading: Reading,
    where: cluster.Where | None,
    **options: Any,
) -> None:
    """Certify saved models on fresh rows, or any model from its scores or predictions.

    With several candidates, the best is certified and the choice is paid for. With --ledger and
    --require, only "passed" or "failed" is shown, which costs later looks the least. No model file
    is changed.

    \b
    Examples:
      certboost certify model.json --data fresh.csv --require 0.15
      certboost certify --scores scores.csv --target churned --cutoff 0.5 -o certificate.json
      certboost certify model.json --data fresh.csv --pos-label fraud --require recall=0.9
      certboost certify --data answers.jsonl --correct is_right --by subject
    """
    files = [path for path in (data, scores, predictions) if path is not None]
    if len(files) != 1 or bool(models) != (data is not None and not correct):
        raise click.UsageError("Give MODEL... with --data, or --scores, or --predictions.")
    if (scores is None or correct) and (classes is not None or options["cutoff"] is not None):
        raise click.UsageError("--cutoff and --classes go with --scores only.")
    if (models or correct) and use:
        raise click.UsageError("--use goes with --scores or --predictions only.")
    claims = Claims(claims.options | options)
    # What the options rule out is turned away before any row is read.
    given = Given.of(claims.options, ledger, in_parts=where is not None, marked=bool(correct))
    if where is not None:
        lacking = {"--scores": scores, "--predictions": predictions, "--correct": correct or None}
        cluster.refuse_options(lacking | {"--ledger": ledger})
    against = options["against"] if models else None
    _check_papers(given, output, report, [*files, *models, against, ledger])
    given = given.recording(data="standard input" if "-" in files else os.path.basename(files[0]))
    if models:
        given = given.recording(
            candidates=tuple(from_folder_of(output, path) for path in dict.fromkeys(models)),
            against=against and from_folder_of(output, against),
        )
        certificate = _certify_models(given, claims, models, files[0], target, reading, where)
    else:
        listed = None if classes is None else [name.strip() for name in classes.split(",")]
        selection = Selection(target, correct or use, options["against"], listed)
        certificate = _certify_columns(
            given, claims, selection, files[0], reading, scores is not None
        )
    if ledger is not None and certificate.passed is not None:
        _show_verdict_alone(certificate, as_json)
    else:
        show(certificate, as_json)
    if output is not None:
        certificate.save(output)
        click.echo(f"\nSaved the certificate to {output}", err=True)
    if report is not None:
        certificate.report(report)
        click.echo(f"Wrote the report to {report}", err=True)
    if certificate.requirements and not certificate.passed:
        raise SystemExit(1)


def _check_papers(
    given: Given, output: str | None, report: str | None, inputs: Sequence[str | None]
) -> None:
    """Before any row is read or any look is spent."""
    for path, other in (output, report), (report, output):
        if path is None:
            continue
        if given.ledger is not None and given.terms.require:
            raise Refused(
                "A pass-or-fail look pays for one bit, and a certificate file or a report would "
                "show the count. Leave out -o and --report, or leave out --require."
            )
        check_destination(path, other, *inputs)


def _certify_models(
    given: Given,
    claims: Claims,
    paths: Sequence[str],
    data: str,
    target: str | None,
    reading: Reading,
    where: cluster.Where | None,
) -> Certificate:
    files = {path: read_model(path) for path in paths}
    against = claims.options["against"] and read_model(claims.options["against"])
    everyone = [*files.values(), *filter(None, [against])]
    schema, schemas = common_schema(everyone, target), [saved.model.schema for saved in everyone]
    reading = claims.reading(reading, [label for each in schemas for label in each.classes])
    if where is not None:
        given = given.having(claims.for_classes(schema.classes) | {"against": against})
        return cluster.certify_folder(where, given, files, data, reading, schema, target)
    rows = read_labelled(data, reading, schema, target, claims.group)
    given = given.having(claims.for_rows(rows, schema.classes) | {"against": against})
    given = given.recording(target=target, reading=flags_of(reading))
    known = Signs(n_unlabelled=rows.n_unlabelled, conditions=reading_conditions(rows.X, schemas))
    if given.design.method == "ledger" and given.terms.require:  # Only a verdict will be shown.
        for condition in known.conditions:
            warn(condition)
    return replace(given, known=known).models(files, rows.X, rows.y)


def _certify_columns(
    given: Given,
    claims: Claims,
    selection: Selection,
    path: str,
    reading: Reading,
    are_scores: bool,
) -> Certificate:
    are_scores &= not given.design.marked
    read = selection.scores if are_scores else selection.predictions
    reading = claims.reading(reading, selection.classes or ())
    found = (selection.marks if given.design.marked else read)(path, reading, claims)
    rows, labels = found.rows, distinct_labels(found.rows.y)[0].tolist()
    classes = selection.classes and [spelled_as(name, labels) for name in selection.classes]
    given = given.having(claims.for_rows(rows) | {"against": found.reference, "classes": classes})
    given = replace(given, known=Signs(n_unlabelled=rows.n_unlabelled)).recording(
        target=rows.X.target,
        against=found.reference.name(0) if found.reference else None,
        reading=flags_of(reading),
    )
    return (given.scores if are_scores else given.predictions)(found.candidates, rows.y, rows.X)


def _show_verdict_alone(certificate: Certificate, as_json: bool) -> None:
    """A pass-or-fail look has paid for one bit, and nothing else of it may be shown."""
    passed, required = bool(certificate.passed), certificate.requirements[0].value
    if as_json:
        print_json({"passed": passed, "required": required, "delta": certificate.delta})
    else:
        click.echo(bare_verdict(passed, required, certificate.delta))
