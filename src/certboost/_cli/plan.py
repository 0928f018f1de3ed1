"""`certboost plan`: the rows needed to certify a target."""

from typing import Any

import click

from certboost._calculators.planning import plan
from certboost._cli.layout import delta_option
from certboost._cli.output import json_option, print_json


@click.command("plan")
@click.option("--error", type=float, help="The true error that you expect.")
@click.option("--recall", type=float, help="Instead: the true recall that you expect.")
@click.option("--precision", type=float, help="Instead: the true precision that you expect.")
@click.option("--target", type=float, required=True, help="The bound that you need.")
@click.option("--prevalence", type=float, help="With --recall: the share of positive rows.")
@click.option("--flagged", type=float, help="With --precision: the share of rows flagged.")
@delta_option
@click.option(
    "--power", type=float, default=0.8, show_default=True, help="The wanted chance of success."
)
@json_option
def command(as_json: bool, **figures: Any) -> None:
    """Find how many held-out rows it takes to certify a target.

    \b
    Examples:
      certboost plan --error 0.02 --target 0.05
      certboost plan --recall 0.9 --target 0.8 --prevalence 0.06
    """
    needed = plan(**figures)
    if as_json:
        print_json(needed.to_dict())
    else:
        click.echo(needed)
