"""`fit`, `certify` and `predict` on a Dask cluster. Dask is imported only once it is asked for."""

import functools
import logging
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from certboost._base.errors import InputError
from certboost._base.progress import report_progress
from certboost._certificate.certificate import Certificate
from certboost._certificate.design import Design
from certboost._certificate.terms import Terms
from certboost._certify.given import Given
from certboost._certify.models import model_candidates
from certboost._certify.rules import admit
from certboost._cli.claims import Claims
from certboost._cli.destination import check_destination
from certboost._cli.output import progress_bar
from certboost._cli.reading_conditions import option_conditions
from certboost._cli.scored_rows import Scored, Scorer
from certboost._cli.tables import Choices, Command, find_columns
from certboost._sampling.split import seed_from
from certboost._schema import Schema, TextTable
from certboost._schema.spelling import listing, quote
from certboost._schema.targets import check_target
from certboost._storage.model_file import SavedModel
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
    claims: Claims,
    seed: int | None,
    method: str,
    holdout: float,
) -> SavedModel:
    """`learner` is a `BoostClassifier`."""
    folder = where.open(data, reading, output, checkpoint)
    from certboost.dask._checkpoint import Checkpoint
    from certboost.dask._fitting import Job

    grouped = claims.group is not None
    design = Design(
        method=method,
        seed=seed or 0,
        seed_from="user",
        holdout=holdout,
        grouped=grouped,
        in_parts=True,
    )
    admit(Terms.of(claims.options), design)
    view = _training_view(folder.header, reading, target, choices)
    if checkpoint is not None:
        check_destination(checkpoint, output)
    show = functools.partial(_show_survey, any_target=view.target in view.categorical)
    job = Job(learner, None if checkpoint is None else Checkpoint(checkpoint), show)
    with where.partitions(folder, view) as partitions:
        if seed is None:
            stored = job.checkpoint.seed if job.checkpoint else None
            seed = seed_from(folder.digest(partitions.cluster, view)) if stored is None else stored
            design = replace(design, seed=seed, seed_from="table")
        learner.set_params(random_state=seed)
        return job.fit_certified(
            partitions, lambda found: Terms.of(claims.for_classes(found)), design
        )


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
    given: Given,
    files: dict[str, SavedModel],
    data: str,
    reading: Reading,
    schema: Schema,
    target: str | None,
) -> Certificate:
    """`schema` is what the models have in common."""
    folder = where.open(data, reading)
    from certboost.dask._certifying import certify_parts
    from certboost.dask._source import OnCluster

    admit(given.terms, given.design, model_candidates(files), folder.header)
    if (name := target or schema.target) is None:
        raise InputError("The model does not record its target's name. Give it with --target.")
    everyone = [*files.values(), *filter(None, [given.options["against"]])]
    schemas = [saved.model.schema for saved in everyone]
    use, conditions = (
        [name for each in schemas for name in each.names],
        option_conditions(reading.notation, schemas),
    )
    view = _view(reading, schema, use, target=folder.header.find(name, "the labels (--target)"))
    with where.partitions(folder, view) as partitions:
        return certify_parts(
            given, files, OnCluster(partitions, folder.header, conditions=conditions)
        )


def _view(reading: Reading, schema: Schema, use: Iterable[str], **fields: Any) -> "View":
    from certboost.dask._parquet import View

    missing = tuple(dict.fromkeys([*reading.notation.missing, *schema.missing]))
    return View(replace(reading.notation, missing=missing), use=frozenset(use), **fields)


@contextmanager
def predict_folder(
    where: Where, saved: SavedModel, data: str, reading: Reading, output: str | None, score: Scorer
) -> Iterator[Iterator[Scored]]:
    folder, schema = where.open(data, reading, output), saved.model.schema
    drop = frozenset() if schema.named else frozenset([schema.target or ""])
    with where.partitions(folder, _view(reading, schema, schema.names, drop=drop)) as partitions:
        yield partitions.map(functools.partial(_score_part, score), "Scoring rows")


def _score_part(score: Scorer, part: Any) -> Scored:
    return score(part.X)
