"""`certboost monitor`: add a labelled batch to a monitor, and say whether the alarm is raised."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import click

from certboost._base.errors import InputError, warn
from certboost._cli.data import read_data
from certboost._cli.destination import check_destination
from certboost._cli.output import json_option, print_json
from certboost._cli.reading_conditions import reading_conditions
from certboost._cli.tables import DATA, read_labelled, table_options
from certboost._cli.threads import threads_option
from certboost._monitoring.drift import drift_of, tell_drift
from certboost._monitoring.monitor import Monitor
from certboost._schema import TextTable
from certboost._schema.identifiers import is_named_as_id
from certboost._schema.predictions import read_predictions
from certboost._schema.spelling import listing, match, quote
from certboost._schema.targets import split_labels
from certboost._storage.model_file import read_model
from certboost._storage.monitor_state import MONITOR_STATES
from certboost._tables.table import Reading

_USUAL_NAMES = ("prediction", "predictions", "predicted", "pred", "y_pred")


@dataclass(frozen=True)
class _Job:
    """`watch` holds keyword arguments of `Monitor`."""

    reading: Reading
    target: str | None
    batch: str | None
    limit: float | None
    watch: dict[str, Any]


@click.command("monitor")
@click.argument("model", required=False, type=click.Path(exists=True, dir_okay=False))
@click.argument("data", required=False, type=DATA)
@click.option("--state", required=True, metavar="FILE", help="Keeps the counts between runs.")
@click.option("--limit", type=float, metavar="BOUND", help="[default: the certified bound]")
@click.option("--label", metavar="CLASS", help="Watch this class's misses instead of the error.")
@click.option("--batch", metavar="NAME", help="A name for this batch, such as its day.")
@click.option(
    "--delta",
    type=float,
    default=0.05,
    show_default=True,
    help="The chance of a false alarm, ever.",
)
@click.option("--predictions", type=DATA, help="Instead: labels, and any model's predictions.")
@click.option("--target", metavar="COL", help="The true labels. A model knows its own.")
@click.option("--use", metavar="COL", help="With --predictions: the column that holds them.")
@click.option("--name", metavar="NAME", help="With --predictions: the model that made them.")
@click.option("--report", metavar="FILE", help="Also draw the batches so far, as HTML.")
@threads_option
@json_option
@table_options
def command(
    *,
    model: str | None,
    data: str | None,
    predictions: str | None,
    use: str | None,
    name: str | None,
    report: str | None,
    as_json: bool,
    reading: Reading,
    **watch: Any,
) -> None:
    """Count MODEL's errors on the labelled batch DATA, and exit 1 once the alarm is raised.

    The alarm is raised when the batches so far show that the error has exceeded the limit, and it
    stays raised. A batch that was already counted exits 2. With --state alone, nothing is added.

    \b
    Examples:
      certboost monitor model.json june.csv --state monitor.json --report monitor.html
      certboost monitor --predictions june.csv --target churned --limit 0.15 --state monitor.json
    """
    job = _Job(reading, watch.pop("target"), watch.pop("batch"), watch.pop("limit"), watch)
    if (model is None) != (data is None) or (model and predictions):
        raise click.UsageError("Give MODEL and DATA, or --predictions.")
    if predictions is None and (use or name):
        raise click.UsageError("--use and --name go with --predictions only.")
    if report is not None:
        check_destination(report, model, data, predictions, watch["state"])
    if model and data:
        monitor = _add_rows(job, model, data)
    elif predictions:
        monitor = _add_predictions(job, predictions, use, name)
    else:
        monitor = _reopen(job)
    if as_json:
        print_json(monitor.to_dict())
    else:
        click.echo(monitor)
    if report is not None:
        monitor.report(report)
        click.echo(f"Wrote {report}.", err=True)
    if monitor.alarm:
        raise SystemExit(1)


def _add_rows(job: _Job, path: str, data: str) -> Monitor:
    saved = read_model(path)
    model, limit = saved.model, saved.certificate if job.limit is None else job.limit
    if limit is None:
        raise InputError("The model has no certificate to take a limit from. Give --limit.")
    monitor = Monitor(limit, model=saved, **job.watch)
    rows = read_labelled(data, job.reading, model.schema, job.target)
    monitor.update(rows.y, model.labels(model.scores(rows.X)), X=rows.X, batch=job.batch)
    for condition in reading_conditions(rows.X, [model.schema]):
        warn(condition)
    tell_drift(drift_of(saved, rows.X))
    return monitor


def _add_predictions(job: _Job, path: str, use: str | None, name: str | None) -> Monitor:
    if job.target is None or job.limit is None:
        raise click.UsageError("--predictions needs --target, for the true labels, and --limit.")
    monitor = Monitor(job.limit, model=name, **job.watch)
    table = read_data(path, job.reading, [job.target])
    target = table.find(job.target, "--target")
    rest, y, tally = split_labels(table, target)
    column = _prediction_column(rest, use)
    labels, which = read_predictions(rest, column, y, tally)
    if (which < 0).any():
        raise InputError(
            f"Column {quote(column)} is empty in {rest.place(int(which.argmin()))}. Give every "
            "row its prediction: leaving rows out could hide errors."
        )
    # Labels and predictions alone can repeat by chance, and so can row numbers alone.
    whole_rows = replace(rest, columns=table.columns) if len(rest.columns) > 1 else None
    monitor.update(y, labels[which], X=whole_rows, batch=job.batch)
    if whole_rows is None and job.batch is None:
        click.echo(
            "Note: With no other column and no --batch, this batch could be counted twice unseen.",
            err=True,
        )
    return monitor


def _reopen(job: _Job) -> Monitor:
    if any(given is not None for given in (job.target, job.batch, job.limit, job.watch["label"])):
        raise click.UsageError("Give MODEL and DATA, or --predictions, or --state alone.")
    path = job.watch["state"]
    if (stored := MONITOR_STATES.read(MONITOR_STATES.locate(path))) is None:
        raise InputError(f"There is no monitor state {path!r}. Start it with MODEL and DATA.")
    return Monitor(state=path, **asdict(stored.watch))


def _prediction_column(table: TextTable, use: str | None) -> str:
    if use is not None:
        if (name := table.find(use, "--use")) not in table.columns:
            raise InputError(f"--use names {quote(name)}, which holds the labels.")
        return name
    names = [name for name in table.columns if not is_named_as_id(table.column(name))]
    usual = [name for name in names if match([name], _USUAL_NAMES) != [-1]]
    if len(usual or names) != 1:
        raise InputError(
            "Name the column of predictions with --use. Besides the labels, the file has "
            f"{listing(table.columns) or 'none'}."
        )
    return (usual or names)[0]
