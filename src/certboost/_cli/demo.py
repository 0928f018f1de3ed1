"""`certboost demo`: the whole job, on the breast-cancer data that ships with scikit-learn."""

import click
import polars as pl

from certboost._cli.destination import check_destination
from certboost._cli.fit import Learner, fit_rows, print_result, report_rows
from certboost._cli.output import json_option, progress_bar
from certboost._cli.tables import Choices, label_for_training
from certboost._cli.threads import threads_option
from certboost._schema.notation import Notation
from certboost._tables.frames import table_from_frame

_NAME = "the Wisconsin diagnostic breast-cancer data"


@click.command("demo")
@click.option(
    "--report",
    "-o",
    default="certboost-demo.html",
    show_default=True,
    metavar="FILE",
    help="Where to write the report.",
)
@threads_option
@json_option
def command(report: str, as_json: bool) -> None:
    """Train, certify and report on the breast-cancer data that ships with scikit-learn."""
    check_destination(report)
    click.echo(f"Telling malignant tumours from benign ones, in {_NAME}.", err=True)
    from sklearn.datasets import load_breast_cancer

    data = load_breast_cancer()
    frame = pl.DataFrame(data.data, schema=data.feature_names.tolist())
    frame = frame.with_columns(diagnosis=pl.Series(data.target_names[data.target]))
    rows = label_for_training(table_from_frame(frame, Notation()), "diagnosis", Choices())
    with progress_bar():
        saved = fit_rows(rows, Learner("discrete", rounds=200, depth=1), seed=0)
    print_result(saved, None, as_json)
    click.echo(err=True)
    report_rows(saved, rows, report, _NAME)
    click.echo("Next, on your own table: certboost fit DATA --target COL -o model.json", err=True)
