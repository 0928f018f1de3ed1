"""`certboost margins`: training margins by round, and every bound side by side."""

from dataclasses import asdict
from typing import Any

import click

from certboost._base.limits import MAX_ROUNDS
from certboost._certificate.rounding import confidence, percent_up
from certboost._cli.layout import delta_option, print_paragraph, print_table
from certboost._cli.output import json_option, print_json, progress_bar
from certboost._cli.tables import DATA, Choices, column_options, read_training, table_options
from certboost._cli.threads import threads_option
from certboost._tables.table import Reading
from certboost._training.votes.comparison import QUANTILES, Comparison, compare_bounds


@click.command("margins", context_settings={"show_default": True})
@click.argument("data", type=DATA)
@click.option("--target", required=True, metavar="COL", help="The column to predict.")
@click.option(
    "--rounds", "n_rounds", type=click.IntRange(1, MAX_ROUNDS), default=100, help="Rounds to boost."
)
@click.option("--holdout", type=float, default=0.25, help="The share of rows kept for testing.")
@click.option("--theta", type=float, default=0.05, help="The margin threshold θ to follow.")
@delta_option
@click.option("--seed", type=click.IntRange(min=0), default=0, help="The random seed.")
@threads_option
@json_option
@column_options
@table_options
def command(
    data: str, target: str, reading: Reading, choices: Choices, as_json: bool, **options: Any
) -> None:
    """Boost stumps, and show their margins by round and every bound beside the test error.

    This compares bounds, and issues no certificate. For one, run `certboost fit`.

    \b
    Example:
      certboost margins loans.csv --target defaulted
    """
    rows = read_training(data, reading, target, choices)
    with progress_bar():
        comparison = compare_bounds(rows.X, rows.y, **options)
    if as_json:
        print_json(asdict(comparison))
        return
    click.echo(
        f"AdaBoost on stumps: {comparison.n_pilot:,} pilot rows, {comparison.n_training:,} "
        f"training rows and {comparison.n_test:,} test rows.\n"
    )
    _print_stages(comparison)
    click.echo()
    _print_bounds(comparison)


def _print_stages(comparison: Comparison) -> None:
    low = f"≤ {comparison.theta:g}"
    click.echo("Training margins by round. They describe the sample, and guarantee nothing.\n")
    header = ("Round", *QUANTILES, low, "product", "training error", "test error")
    rows = [
        (
            f"{stage.round:,}",
            *(f"{margin:.3f}" for margin in stage.margins.values()),
            f"{stage.low_share:.1%}",
            "-" if stage.product is None else percent_up(stage.product),
            f"{stage.training_error:.1%}",
            f"{stage.test_error:.1%}",
        )
        for stage in comparison.stages
    ]
    print_table([header, *rows], ">" * len(header))
    click.echo(f"\n  The product is AdaBoost's limit on the share of training margins {low}.")


def _print_bounds(comparison: Comparison) -> None:
    print_paragraph(
        f"Bounds on the error, each with {confidence(comparison.delta)} confidence on its own. The "
        f"test error is {comparison.test_error:.1%}, and always guessing the commonest class gets "
        f"{comparison.baseline_error:.1%} wrong."
    )
    click.echo()
    reasons = list(dict.fromkeys(v.why for v in comparison.bounds if v.value is None))
    rows = [
        (v.name, v.rows, "-", "REFUSED", f"see note {reasons.index(v.why) + 1}")
        if v.value is None
        else (v.name, v.rows, percent_up(v.value), v.status, v.why)
        for v in comparison.bounds
    ]
    print_table([("Bound", "Rows", "At most", "Verdict", "Why"), *rows], "<<><<")
    click.echo()
    for number, reason in enumerate(reasons, 1):
        print_paragraph(f"Note {number}. {reason}", "  ")
    click.echo()
    print_paragraph(
        "Quoting the smallest of these is a selection too. Choose one before you look, or divide δ "
        "among all that you compare."
    )
