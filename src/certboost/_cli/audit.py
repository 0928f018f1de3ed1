"""`certboost audit`: check someone's claim."""

from collections.abc import Callable
from typing import Any

import click

from certboost._calculators.audit import audit
from certboost._cli.layout import delta_option
from certboost._cli.output import json_option, print_json
from certboost.bounds._bands import BANDS
from certboost.bounds._evidence import ROWS


def _count_option(name: str, letter: str, word: str, help: str) -> Callable[[Any], Any]:
    """An option that takes a positive whole number, or one word."""

    def parse(ctx: click.Context, param: click.Parameter, value: Any) -> Any:
        try:
            return value if value == word else click.IntRange(min=1).convert(value, param, ctx)
        except click.BadParameter:
            message = f"{value!r} is neither a whole number from 1 nor {word!r}."
            raise click.BadParameter(message) from None

    return click.option(name, default="1", metavar=f"{letter}|{word}", callback=parse, help=help)


@click.command("audit", context_settings={"show_default": True})
@click.option("--count", type=int, required=True, help="Rows with margin ≤ θ.")
@click.option("--n", type=int, required=True, help="Rows counted.")
@click.option("--theta", type=float, required=True, help="The margin threshold θ.")
@click.option("--claimed", type=float, required=True, help="The claimed bound, such as 0.12.")
@click.option(
    "--rows", type=click.Choice(ROWS), required=True, help="Were the models fitted to the rows?"
)
@_count_option("--models", "M", "unknown", "The models, fixed in advance, that were compared.")
@_count_option("--thresholds", "J", "any", "The θs fixed in advance; any, if picked after looking.")
@click.option(
    "--about",
    type=click.Choice(["margin", "error"]),
    default="margin",
    help="Is the claim about P(yF ≤ θ), or about the error?",
)
@click.option(
    "--band",
    type=click.Choice(list(BANDS)),
    default="equal-level",
    help="With --thresholds any, the band that the claimant named.",
)
@delta_option
@json_option
def command(as_json: bool, **claim: Any) -> None:
    """Check someone's margin-bound claim. Exit status 1 means that it is not supported.

    \b
    Example:
      certboost audit --count 8 --n 200 --theta 0.2 --claimed 0.08 \\
          --rows held-out --models 100 --thresholds 10
    """
    verdict = audit(**claim)
    if as_json:
        print_json(verdict.to_dict())
    else:
        click.echo(verdict)
    if not verdict.supported:
        click.get_current_context().exit(1)
