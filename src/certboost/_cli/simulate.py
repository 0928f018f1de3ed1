"""`certboost simulate`: watch three common errors fail, and their repairs hold."""

from dataclasses import asdict
from typing import Any

import click

from certboost._base.checks import check_share
from certboost._calculators.demonstrations import Experiment, allowed_failures, demonstrate
from certboost._cli.layout import delta_option, print_paragraph, print_table
from certboost._cli.output import json_option, print_json


@click.command("simulate", context_settings={"show_default": True})
@click.option("--runs", type=click.IntRange(1, 100_000), default=2000, help="Samples to draw.")
@delta_option
@click.option("--seed", type=click.IntRange(min=0), default=0, help="The random seed.")
@json_option
def command(runs: int, delta: float, seed: int, as_json: bool) -> None:
    """Watch three common errors fail, and their repairs hold.

    Each experiment draws many samples from a population whose true values are known, and counts
    how often a claim made from the sample is false.
    """
    allowed = allowed_failures(runs, check_share("delta", delta))
    experiments = [_judged(found, runs, allowed) for found in demonstrate(runs, delta, seed)]
    if as_json:
        given = {"runs": runs, "delta": delta, "seed": seed}
        print_json({**given, "allowed_failures": allowed, "experiments": experiments})
        return
    print_paragraph(
        f"A claim at δ = {delta:g} may be false in {100 * delta:g}% of samples. In {runs:,} runs, "
        f"more than {allowed:,} failures is beyond bad luck."
    )
    width = max(len(o["claim"]) for experiment in experiments for o in experiment["outcomes"])
    for experiment in experiments:
        click.echo(f"\n{experiment['title']} ({experiment['error']})")
        print_paragraph(experiment["setting"], "  ")
        click.echo()
        rows = [
            (
                "Valid" if outcome["valid"] else "Shortcut",
                outcome["claim"].ljust(width),
                f"false in {outcome['rate']:6.1%}",
                "holds" if outcome["holds"] else "FAILS",
            )
            for outcome in experiment["outcomes"]
        ]
        print_table(rows, "<<<<")


def _judged(experiment: Experiment, runs: int, allowed: int) -> dict[str, Any]:
    outcomes = [
        asdict(outcome) | {"rate": outcome.failures / runs, "holds": outcome.failures <= allowed}
        for outcome in experiment.outcomes
    ]
    return asdict(experiment) | {"outcomes": outcomes}
