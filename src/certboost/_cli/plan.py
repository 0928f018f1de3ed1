"""`certboost plan`: the rows needed to certify a target."""

import click

from certboost._calculators.planning import plan
from certboost._cli.layout import delta_option
from certboost._cli.output import json_option, print_json


@click.command("plan")
@click.option("--error", type=float, required=True, help="The true error that you expect.")
@click.option("--target", type=float, required=True, help="The bound that you need.")
@delta_option
@click.option(
    "--power", type=float, default=0.8, show_default=True, help="The wanted chance of success."
)
@json_option
def command(error: float, target: float, delta: float, power: float, as_json: bool) -> None:
    """Find how many held-out rows it takes to certify a target.

    \b
    Example:
      certboost plan --error 0.02 --target 0.05
    """
    needed = plan(error, target, delta=delta, power=power)
    if as_json:
        print_json(needed.to_dict())
    else:
        click.echo(needed)
