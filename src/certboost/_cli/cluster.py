"""`fit`, `certify` and `predict` on a Dask cluster. Dask is imported only once it is asked for."""

import functools
import logging
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from certboost._base.checks import check_share, check_whole
from certboost._base.errors import InputError, Refused
from certboost._base.progress import report_progress
from certboost._certificate.certificate import Certificate
from certboost._certificate.terms import Terms
from certboost._cli.candidates import group_column
from certboost._cli.destination import check_destination
from certboost._cli.output import progress_bar
from certboost._cli.scored_rows import Scored, Scorer
from certboost._cli.tables import Choices, Command, find_columns
from certboost._schema import Schema, TextTable
from certboost._schema.spelling import listing, quote
from certboost._schema.targets import check_target
from certboost._storage.model_file import SavedModel, read_model
from certboost._tables.table import Reading

if TYPE_CHECKING:
    from certboost.dask._parquet import Folder, View
    from certboost.dask._partitions import Partitions
    from certboost.dask._survey import Survey

# A file, - for standard input, or with a cluster a folder of Parquet files.
DATA_OR_FOLDER = click.Path(exists=True, allow_dash=True)
_SECONDS_TO_CONNECT = 10
_LABELS_EXAMINED = 100_000


@dataclass(frozen=True)
class Where:
    """The cluster to connect to, or else the number of workers to start."""

    scheduler: str | None
    workers: int | None

    def open(self, data: str, reading: Reading, *outputs: str | None) -> "Folder":
        if data == "-":
            raise InputError(
                "A cluster cannot read standard input. Name a folder of Parquet files."
            )
        if replace(reading, notation=Reading().notation) != Reading():
            raise InputError(
                "A cluster reads Parquet, which records its own layout. Of the options for "
                "reading, only --missing, --decimal and --dates apply."
            )
        for output in filter(None, outputs):
            if Path(output).resolve().is_relative_to(Path(data).resolve()):
                raise InputError(f"Cannot write {output!r} among the data. Name another folder.")
        try:
            from certboost.dask._parquet import Folder
        except ModuleNotFoundError as error:
            raise InputError(str(error)) from None
        return Folder(data)

    @contextmanager
    def partitions(self, folder: "Folder", view: "View") -> Iterator["Partitions"]:
        from certboost.dask._cluster import Cluster

        with progress_bar(), ExitStack() as stack:
            yield folder.partitions(Cluster(self._connect(stack)), view)

    def _connect(self, stack: ExitStack) -> Any:
        from distributed import Client, LocalCluster

        # Every fault reaches the user as one message, and Dask would log it with a traceback.
        for logger in map(logging.getLogger, ["distributed", "tornado.application"]):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        if self.scheduler is not None:
            try:
                return stack.enter_context(Client(self.scheduler, timeout=_SECONDS_TO_CONNECT))
            except (OSError, ValueError) as error:
                raise InputError(
                    f"Cannot reach a scheduler at {quote(self.scheduler)} ({error}). Give the "
                    "address that `dask scheduler` printed."
                ) from None
        report_progress("Starting workers", 0, 0)
        cluster = LocalCluster(
            n_workers=self.workers,
            host="127.0.0.1",
            silence_logs=logging.CRITICAL,
            # Even with no dashboard, the scheduler would otherwise take the dashboard's port.
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            env={"PYTHONWARNINGS": "ignore"},
        )
        client = stack.enter_context(Client(stack.enter_context(cluster)))
        client.run(warnings.simplefilter, "ignore")  # The driver repeats those that matter.
        return client


def cluster_options(command: Command) -> Command:
    """Add --scheduler and --workers, and pass them to the command as `where`, or None."""

    @click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
    @click.option(
        "--workers", type=click.IntRange(1), metavar="N", help="Run on a new local Dask cluster."
    )
    @functools.wraps(command)
    def gather(scheduler: str | None, workers: int | None, **options: Any) -> Any:
        if scheduler is not None and workers is not None:
            raise click.UsageError("Give --scheduler or --workers, not both.")
        where = None if scheduler is None and workers is None else Where(scheduler, workers)
        if where is None and os.path.isdir(options["data"] or ""):
            raise click.UsageError("A folder is read by a cluster. Add --workers or --scheduler.")
        if where is None and options.get("checkpoint") is not None:
            raise click.UsageError("--checkpoint goes with --workers or --scheduler only.")
        return command(where=where, **options)

    return gather


def refuse_options(given: dict[str, Any]) -> None:
    """`given` maps each flag that a cluster does not support to its value."""
    for flag, value in given.items():
        if value is not None:
            raise InputError(f"{flag} is not supported on a cluster. Leave it out.")


def fit_folder(
    where: Where,
    data: str,
    reading: Reading,
    target: str,
    choices: Choices,
    learner: Any,
    *,
    output: str,
    checkpoint: str | None,
    group: str | None,
    seed: int,
    method: str,
    holdout: float,
    **claims: Any,
) -> SavedModel:
    """`learner` is a `BoostClassifier`, and `claims` are fields of `Terms`."""
    folder = where.open(data, reading, output, checkpoint)
    from certboost.dask._checkpoint import Checkpoint
    from certboost.dask._fitting import Job, check_method

    check_method(method, group)
    sealing = check_share("holdout", holdout), check_whole("--seed", seed, 0, 2**32 - 1)
    terms, view = Terms(**claims), _training_view(folder.header, reading, target, choices)
    if checkpoint is not None:
        check_destination(checkpoint, output)
    show = functools.partial(_show_survey, any_target=view.target in view.categorical)
    job = Job(learner, None if checkpoint is None else Checkpoint(checkpoint), show)
    with where.partitions(folder, view) as partitions:
        return job.fit_certified(partitions, terms, *sealing)


def _training_view(header: TextTable, reading: Reading, target: str, choices: Choices) -> "View":
    from certboost.dask._parquet import View

    target = header.find(target, "--target")
    drop, use, categorical = (
        frozenset(find_columns(header, getattr(choices, name), f"--{name}"))
        for name in ("drop", "use", "categorical")
    )
    if both := drop & {target, *use, *categorical}:
        raise InputError(f"Column {quote(min(both))} is dropped, and another option asks for it.")
    return View(reading.notation, target, drop, use, categorical)


def _show_survey(partitions: "Partitions", survey: "Survey", *, any_target: bool) -> None:
    """Say how the columns were read. Unless `any_target`, refuse a target that holds amounts."""
    schema, counts = survey.schema, np.array([sums.n_rows for sums in survey.sums])
    if not any_target:
        in_proportion = np.ceil(counts * min(_LABELS_EXAMINED / counts.sum(), 1)).astype(int)
        check_target(np.repeat(schema.class_array, in_proportion), schema.target or "")
    classes = [f"{quote(schema.classes[k])}: {counts[k]:,}" for k in np.argsort(-counts)]
    entries = {"train on": classes}
    for heading, kind in ("numbers", "number"), ("dates", "date"), ("categories", "category"):
        entries[heading] = [quote(f.name) for f in schema.features if f.kind == kind]
    entries["left out"] = [f"{quote(name)} ({reason})" for name, reason in schema.left_out]
    click.echo(f"Read {partitions.n_rows:,} rows in {len(partitions.pieces):,} parts.", err=True)
    for heading, items in entries.items():
        if items:
            click.echo(f"  {heading:<12}{listing(items, 10, quoted=False)}", err=True)


def certify_folder(
    where: Where,
    paths: Sequence[str],
    data: str,
    reading: Reading,
    target: str | None,
    **claims: Any,
) -> Certificate:
    """`claims` are keyword arguments of `certify`."""
    folder = where.open(data, reading)
    from certboost.dask._certifying import Candidates

    files = {path: read_model(path) for path in paths}
    for saved in files.values():
        if (name := group_column(saved, folder.header)) is not None:
            raise Refused(
                f"The model was fitted with {quote(name)} as its groups, and a cluster cannot "
                "check that each group has a single row. Certify on one machine with --group, or "
                "keep one random row of each group and then remove that column."
            )
    models = {path: saved.model for path, saved in files.items()}
    candidates = Candidates(models, [saved.certificate for saved in files.values()], **claims)
    schemas = [model.schema for model in models.values()]
    targets = {target} if target else {schema.target for schema in schemas}
    if len(targets) > 1 or None in targets:
        raise InputError("The models do not record one target's name. Give it with --target.")
    view = _view(
        reading, schemas, target=folder.header.find(str(*targets), "the labels (--target)")
    )
    with where.partitions(folder, view) as partitions:
        return candidates.certify(partitions)


def _view(reading: Reading, schemas: list[Schema], **fields: Any) -> "View":
    """With the marks for a missing value that all the models know."""
    from certboost.dask._parquet import View

    shared = [mark for mark in schemas[0].missing if all(mark in s.missing for s in schemas)]
    missing = tuple(dict.fromkeys([*reading.notation.missing, *shared]))
    use = frozenset(name for schema in schemas for name in schema.names)
    notation = reading.notation.with_classes(c for schema in schemas for c in schema.classes)
    return View(replace(notation, missing=missing), use=use, **fields)


@contextmanager
def predict_folder(
    where: Where, saved: SavedModel, data: str, reading: Reading, output: str | None, score: Scorer
) -> Iterator[Iterator[Scored]]:
    folder, schema = where.open(data, reading, output), saved.model.schema
    drop = frozenset() if schema.named else frozenset([schema.target or ""])
    with where.partitions(folder, _view(reading, [schema], drop=drop)) as partitions:
        yield partitions.map(functools.partial(_score_part, score), "Scoring rows")


def _score_part(score: Scorer, part: Any) -> Scored:
    return score(part.X)
