"""`certboost certify`: certify saved models, or a file of scores or predictions, on fresh rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import click

from certboost._base.checks import check_share
from certboost._base.errors import InputError, Refused
from certboost._certificate.certificate import Certificate
from certboost._certificate.rounding import confidence, percent_up
from certboost._certificate.terms import Terms
from certboost._certify.candidates import Winner, best_predictions, best_scores
from certboost._certify.certify import certify, certify_predictions, certify_scores
from certboost._certify.holdout import ONE_MODEL, Holdout
from certboost._certify.looks import Looks
from certboost._cli import cluster
from certboost._cli.candidates import (
    Selection,
    read_columns,
    read_models,
    spelled_as_label,
    warn_of_ids,
)
from certboost._cli.output import json_option, print_json
from certboost._cli.tables import DATA, table_options
from certboost._cli.threads import threads_option
from certboost._tables.table import Reading
from certboost.bounds._evidence import ROWS

_OUTSIDE_LEDGERS = {
    "per_class": "--per-class",
    "max_answer_error": "--max-answer-error",
    "margin_thresholds": "--margin-thresholds",
    "n_candidates": "--candidates",
}


@dataclass(frozen=True)
class _Job:
    """`claims` holds keyword arguments of `certify`."""

    reading: Reading
    selection: Selection
    claims: dict[str, Any]
    ledger: str | None
    require: float | None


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
@click.option("--target", metavar="COL", help="The true labels. A model knows its own.")
@click.option("--use", multiple=True, metavar="COLS", help="Only these columns are candidates.")
@click.option("--pos-label", metavar="LABEL", help="The class that a high score stands for.")
@click.option("--cutoff", type=float, help="Predict that class above this score.  [default: 0]")
@click.option("--require", type=float, metavar="BOUND", help="Exit 1 unless this bound is met.")
@click.option("--ledger", metavar="FILE", help="Record and pay for each look at these rows.")
@click.option("--delta", type=float, default=0.05, show_default=True, help="1 - confidence.")
@click.option("--per-class", is_flag=True, help="Also certify each class's error and precision.")
@click.option("--max-answer-error", type=float, help="Abstain so that answers err at most this.")
@click.option("--group", metavar="COL", help="The column that ties rows to a patient or customer.")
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
    pos_label: str | None,
    cutoff: float | None,
    require: float | None,
    ledger: str | None,
    as_json: bool,
    reading: Reading,
    where: cluster.Where | None,
    **claims: Any,
) -> None:
    """Certify saved models on fresh rows, or any model from its scores or predictions.

    With several candidates, the best is certified and the choice is paid for. With --ledger and
    --require, only "passed" or "failed" is shown, which costs later looks the least. No model file
    is changed.

    \b
    Examples:
      certboost certify model.json --data fresh.csv --require 0.15
      certboost certify --scores scores.csv --target churned --cutoff 0.5
    """
    selection = Selection(claims.pop("target"), claims.pop("group"), claims.pop("use"))
    job = _Job(reading, selection, claims, ledger, require)
    files = [path for path in (data, scores, predictions) if path is not None]
    if len(files) != 1 or bool(models) != (data is not None):
        raise click.UsageError("Give MODEL... with --data, or --scores, or --predictions.")
    if scores is None and (pos_label is not None or cutoff is not None):
        raise click.UsageError("--pos-label and --cutoff go with --scores only.")
    if models and selection.use:
        raise click.UsageError("--use goes with --scores or --predictions only.")
    _check(job)
    result: Certificate | bool
    if where is not None:
        cluster.refuse_options(
            {"--scores": scores, "--predictions": predictions, "--ledger": ledger}
        )
        source = where, models, files[0], reading, selection.target
        result = cluster.certify_folder(*source, groups=selection.group, **claims)
    elif models:
        result = _run_models(job, models, files[0])
    elif scores is not None:
        result = _run_scores(job, scores, pos_label, cutoff)
    else:
        result = _run_predictions(job, files[0])
    if not _show(result, job, as_json):
        raise SystemExit(1)


def _check(job: _Job) -> None:
    """Turn away what cannot be done, before any row is read or any look is spent."""
    Terms(delta=job.claims["delta"], rows=job.claims["rows"])
    if job.require is not None:
        check_share("--require", job.require)
    given = {flag: job.claims[name] for name, flag in _OUTSIDE_LEDGERS.items()}
    given["--group"] = job.selection.group
    asked = [flag for flag, value in given.items() if value is not None and value is not False]
    if job.ledger is not None and asked:
        raise Refused(
            "A ledger prices only the overall error, on independent rows, of the candidates that "
            f"it is shown, so it cannot be used with {asked[0]}. Leave that out, or certify once "
            "on fresh rows."
        )


def _run_models(job: _Job, paths: Sequence[str], data: str) -> Certificate | bool:
    models, rows, notes = read_models(paths, data, job.reading, job.selection)
    if job.ledger is None:
        certificate = certify(models, rows.X, rows.y, groups=rows.groups, **job.claims)
        return replace(certificate, notes=certificate.notes + notes)
    holdout = Holdout(rows.X, rows.y, delta=job.claims["delta"], ledger=job.ledger)
    return holdout.certify(models) if job.require is None else holdout.meets(models, job.require)


def _run_scores(
    job: _Job, path: str, pos_label: str | None, cutoff: float | None
) -> Certificate | bool:
    named = job.reading.notation.with_classes([] if pos_label is None else [pos_label])
    reading = replace(job.reading, notation=named)
    columns, rows = read_columns(path, reading, job.selection, as_labels=False)
    positive = None if pos_label is None else spelled_as_label(pos_label, rows.y)
    rule: dict[str, Any] = {"pos_label": positive, "cutoff": cutoff}
    if job.ledger is not None:
        winner = best_scores(columns, rows.y, terms=Terms(), groups=None, **rule)
        return _look(job, rows.y, winner, columns.values.shape[1])
    certificate = certify_scores(columns, rows.y, groups=rows.groups, **rule, **job.claims)
    return replace(certificate, notes=certificate.notes + warn_of_ids(rows))


def _run_predictions(job: _Job, path: str) -> Certificate | bool:
    columns, rows = read_columns(path, job.reading, job.selection, as_labels=True)
    if job.ledger is not None:
        return _look(job, rows.y, best_predictions(columns, rows.y, None), columns.values.shape[1])
    certificate = certify_predictions(columns, rows.y, groups=rows.groups, **job.claims)
    return replace(certificate, notes=certificate.notes + warn_of_ids(rows))


def _look(job: _Job, labels: Any, winner: Winner, n_candidates: int) -> Certificate | bool:
    if job.require is not None and n_candidates > 1:
        raise InputError(ONE_MODEL)
    looks = Looks(None, labels, job.claims["delta"], job.ledger)
    if job.require is None:
        return looks.count(winner, n_candidates)
    return looks.pass_or_fail(winner, job.require)


def _show(result: Certificate | bool, job: _Job, as_json: bool) -> bool:
    """Print the result, and return whether any requirement is met."""
    required = job.require
    if isinstance(result, bool):
        if as_json:
            print_json({"passed": result, "required": required, "delta": job.claims["delta"]})
        else:
            click.echo(_verdict(result, job))
        return result
    passed = required is None or result.error_bound <= required
    if as_json:
        gate = {} if required is None else {"passed": passed, "required": required}
        print_json(result.to_dict() | gate)
    else:
        click.echo(result if required is None else f"{result}\n\n{_verdict(passed, job)}")
    return passed


def _verdict(passed: bool, job: _Job) -> str:
    assert job.require is not None
    bound = percent_up(job.require, places=10).rstrip("%").rstrip("0").rstrip(".")
    if passed:
        level = confidence(job.claims["delta"])
        return f"Passed: with {level} confidence, the error is at most {bound}%."
    return f"Failed: an error of at most {bound}% is not certified."
