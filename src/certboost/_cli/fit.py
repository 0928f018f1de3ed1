"""`certboost fit`: train on a table, certify, and save."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import click

from certboost._base.limits import MAX_DEPTH, MAX_ROUNDS
from certboost._base.progress import report_progress
from certboost._certificate.design import FITTING, Design, fitting_method
from certboost._certificate.terms import TARGETS, Terms
from certboost._certify.rules import admit
from certboost._certify.signs import Signs
from certboost._cli import cluster
from certboost._cli.claims import Claims, claim_options, show, stored_rows
from certboost._cli.column_summary import describe_columns
from certboost._cli.destination import check_destination
from certboost._cli.originals import flags_of
from certboost._cli.output import json_option, progress_bar
from certboost._cli.shaping import Shaping, shaping_options
from certboost._cli.tables import (
    Choices,
    Labelled,
    column_options,
    read_training,
    table_options,
)
from certboost._cli.threads import threads_option
from certboost._sampling.split import seed_from
from certboost._storage.model_file import SavedModel, write_model
from certboost._tables.table import Reading


@dataclass(frozen=True)
class Learner:
    """The settings that the user fixed. None leaves one to be tuned."""

    algorithm: str | None = None
    rounds: int | None = None
    depth: int | None = None
    learning_rate: float | None = None
    row_sketch: bool = True
    nu: float | None = None

    def untuned(self) -> "Learner":
        """Textbook AdaBoost, wherever a setting is not fixed."""
        algorithm, rounds, depth = self.algorithm or "discrete", self.rounds or 200, self.depth or 1
        return replace(self, algorithm=algorithm, rounds=rounds, depth=depth)

    def estimator(self, seed: int, **shape: Any) -> Any:
        from certboost import BoostClassifier, BoostClassifierCV

        common: dict[str, Any] = {"row_sketch": self.row_sketch, "random_state": seed, **shape}
        # LPBoost has no rounds to tune.
        fixed = self.untuned() if self.algorithm == "lp" or self.nu is not None else self
        if fixed.algorithm and fixed.rounds and fixed.depth:
            return BoostClassifier(
                algorithm=fixed.algorithm,
                nu=self.nu,
                n_estimators=fixed.rounds,
                max_depth=fixed.depth,
                learning_rate=1.0 if self.learning_rate is None else self.learning_rate,
                **common,
            )
        return BoostClassifierCV(
            algorithms=_only(self.algorithm),
            n_estimators=self.rounds or "auto",
            max_depths=_only(self.depth),
            learning_rates=_only(self.learning_rate),
            **common,
        )


def _only(value: Any) -> Sequence[Any]:
    return "auto" if value is None else [value]


@click.command("fit")
@click.argument("data", type=cluster.DATA_OR_FOLDER)
@click.option("--target", required=True, metavar="COL", help="The column of labels.")
@click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
@click.option("--report", metavar="FILE", help="Also write an HTML report.")
@threads_option
@json_option
@click.option(
    "--method",
    type=click.Choice(FITTING),
    default="holdout",
    show_default=True,
    help="Where the certificate comes from.",
)
@click.option("--holdout", type=float, default=0.3, show_default=True, help="Share of rows sealed.")
@click.option("--time", metavar="COL", help="Hold out the latest rows, by these dates or numbers.")
@click.option(
    "--attempts",
    "--n-attempts",
    "n_attempts",
    type=int,
    metavar="N",
    default=1,
    help="Runs planned in advance, which share delta.",
)
@claim_options
@click.option("--min-recall", type=float, help="Choose a threshold that certifies this recall.")
@click.option("--max-false-positive-rate", type=float, help="Likewise, for false alarms.")
@click.option("--min-precision", type=float, help="Likewise, for precision.")
@click.option(
    "--algorithm",
    type=click.Choice(["discrete", "real", "gentle", "logit", "arc-gv", "lp"]),
    help="Fix the boosting rule.",
)
@click.option(
    "--rounds", type=click.IntRange(1, MAX_ROUNDS), metavar="N", help="Fix the number of rounds."
)
@click.option(
    "--depth", type=click.IntRange(1, MAX_DEPTH), metavar="N", help="Fix the depth; 1 gives stumps."
)
@click.option("--nu", type=float, help="For lp: the share of rows that may fall below the margin.")
@click.option("--learning-rate", type=float, help="Fix the shrinkage.")
@click.option(
    "--row-sketch/--no-row-sketch",
    default=True,
    help="Store hashes that reveal reuse of these rows.",
)
@click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    metavar="N",
    help="Draws the split.  [default: from a digest of the table]",
)
@shaping_options
@cluster.cluster_options
@click.option("--checkpoint", metavar="FILE", help="On a cluster: keep the rounds, and resume.")
@column_options
@table_options
def command(
    *,
    data: str,
    target: str,
    output: str,
    report: str | None,
    as_json: bool,
    claims: Claims,
    seed: int | None,
    shaping: Shaping,
    choices: Choices,
    reading: Reading,
    where: cluster.Where | None,
    checkpoint: str | None,
    **options: Any,
) -> None:
    """Train a model on the table DATA and certify its error.

    DATA is CSV, TSV, Parquet or xlsx, gzipped or not, or - for standard input. Settings that you
    do not fix are tuned inside the training rows; naming --algorithm, --rounds and --depth skips
    tuning. With --workers or --scheduler, DATA is a folder of Parquet files and nothing is tuned.

    \b
    Example:
      certboost fit loans.csv --target repaid -o model.json
    """
    check_destination(output, data)
    if report is not None:
        check_destination(report, data, output)
    learner = Learner(**{field.name: options.pop(field.name) for field in fields(Learner)})
    claims = Claims(
        claims.options | {name: options.pop(name) for name in ("n_attempts", "time", *TARGETS)}
    )
    reading = claims.reading(reading)
    if where is not None:
        cluster.refuse_options({"--report": report, "--time": claims.options["time"]})
        estimator = learner.untuned().estimator(seed or 0, **shaping.for_cluster())
        source = where, data, reading, target, choices, estimator
        options |= {"output": output, "checkpoint": checkpoint, "claims": claims, "seed": seed}
        saved = cluster.fit_folder(*source, **options)
        write_model(saved, output)
        print_result(saved, output, as_json)
    else:
        # What the options rule out is turned away before any row is read.
        options["method"] = fitting_method(options["method"], timed=bool(claims.options["time"]))
        admit(
            Terms.of(claims.options),
            Design(seed=seed or 0, grouped=claims.group is not None, **options),
        )
        rows = read_training(data, reading, target, choices, claims.group)
        unused = set(claims.columns(rows.X, "weights", "time")) - rows.X.use
        rows = replace(rows, X=rows.X.without(unused))
        shape = shaping.for_rows(rows)
        with progress_bar():
            saved = fit_rows(rows, learner, seed, shape, **options | claims.for_rows(rows))
        if saved.origin is not None:
            saved = replace(saved, origin=replace(saved.origin, reading=flags_of(reading)))
        time = saved.design.columns.get("time") if saved.design else None
        click.echo(describe_columns(saved.model.schema, rows, time), err=True)
        write_model(saved, output)
        print_result(saved, output, as_json)
        if report is not None:
            report_rows(saved, rows, report, "standard input" if data == "-" else data)
    if saved.certificate and saved.certificate.passed is False:
        raise SystemExit(1)


def fit_rows(
    rows: Labelled,
    learner: Learner,
    seed: int | None,
    shape: dict[str, Any] | None = None,
    **options: Any,
) -> SavedModel:
    """`options` are parameters of `CertifiedClassifier`, and of its `fit`.

    A fixed seed would seal the same positions of every table, and in a sorted one a position tells
    the label. So with no `seed`, the table's digest draws the split.
    """
    from certboost import CertifiedClassifier

    per_row = {name: options.pop(name, None) for name in ("groups", "by", "weights", "time")}
    origin = "table" if seed is None else "user"
    seed = seed_from(rows.digest()) if seed is None else seed
    estimator = learner.estimator(seed, **(shape or {}))
    classifier = CertifiedClassifier(estimator, random_state=seed, **options)
    known = Signs(n_unlabelled=rows.n_unlabelled)
    saved: SavedModel = classifier._fit(rows.X, rows.y, per_row, known, seed_from=origin).saved_
    return saved


def report_rows(saved: SavedModel, rows: Labelled, path: str, data_name: str) -> None:
    with progress_bar():
        report_progress("Drawing the report", 0, 0)
        from certboost._report import write_report

        columns = saved.design.columns if saved.design else {}
        write_report(saved, stored_rows(rows, columns), path, data_name=data_name)
    click.echo(f"Wrote the report to {path}", err=True)


def print_result(saved: SavedModel, path: str | None, as_json: bool) -> None:
    assert saved.certificate is not None
    show(saved.certificate, as_json, f"Model: {_describe_model(saved)}\n\n")
    if path is not None:
        click.echo(f"\nSaved the model to {path}", err=True)


def _describe_model(saved: SavedModel) -> str:
    settings, ensemble = saved.model.settings, saved.model.ensemble
    learners = "stumps" if ensemble.only_stumps else f"trees of depth {settings.get('max_depth')}"
    rounds = f"{ensemble.n_rounds:,} round{'s' * (ensemble.n_rounds != 1)}"
    if blend := settings.get("blend"):
        trees = f"{ensemble.n_trees:,} trees of depth up to {settings.get('max_depth')}"
        return f"a blend of {len(blend)} boosted models, {trees}."
    rate = settings.get("learning_rate", 1)
    shrinkage = f", learning rate {rate:g}" if rate != 1 else ""
    return f"{settings.get('algorithm', 'discrete')} boosting, {rounds} of {learners}{shrinkage}."
