"""`certboost audit`: check someone's claim."""

from collections.abc import Callable
from typing import Any

import click

from certboost._calculators.audit import audit
from certboost._cli.layout import delta_option
from certboost._cli.output import json_option, print_json
from certboost.bounds._bands import BANDS
from certboost.bounds._evidence import CUTS, ROWS, Votes

_CLASS_FLAGS = (
    "size",
    "vc_dimension",
    "cuts",
    "n_features",
    "n_cuts",
    "depth",
    "max_leaves",
    "missing_side",
)


def _count_option(name: str, letter: str, word: str, help: str) -> Callable[[Any], Any]:
    """An option that takes a positive whole number, or one word."""

    def parse(ctx: click.Context, param: click.Parameter, value: Any) -> Any:
        try:
            return (
                value if value in (word, None) else click.IntRange(min=1).convert(value, param, ctx)
            )
        except click.BadParameter:
            message = f"{value!r} is neither a whole number from 1 nor {word!r}."
            raise click.BadParameter(message) from None

    return click.option(name, metavar=f"{letter}|{word}", callback=parse, help=help)


def _numbers(ctx: click.Context, param: click.Parameter, value: str | None) -> list[float] | None:
    return None if value is None else [click.FLOAT(part, param, ctx) for part in value.split(",")]


def _take_class(claim: dict[str, Any]) -> Votes | None:
    """The class of voters that the flags declare, which are taken out of `claim`."""
    flags = {name: claim.pop(name) for name in _CLASS_FLAGS}
    given = {name: flag for name, flag in flags.items() if flag is not None and flag is not False}
    if not given:
        return None
    if len(given.keys() & {"size", "vc_dimension", "cuts"}) != 1 or claim["models"] is not None:
        raise click.UsageError("Give just one of --models, --voters, --vc-dimension and --cuts.")
    if "cuts" in given and not given.keys() >= {"n_features", "depth"}:
        raise click.UsageError("--cuts needs --features and --depth, which is 1 for stumps.")
    if (given.get("cuts") in ("declared", "pilot")) != ("n_cuts" in given):
        raise click.UsageError("Give --grid with --cuts declared or pilot, and only with those.")
    return Votes(**given)


@click.command("audit", context_settings={"show_default": True})
@click.option("--count", type=int, required=True, help="Rows with margin ≤ θ.")
@click.option("--n", type=int, required=True, help="Rows counted.")
@click.option("--theta", type=float, required=True, help="The margin threshold θ.")
@click.option("--claimed", type=float, required=True, help="The claimed bound, such as 0.12.")
@click.option(
    "--rows", type=click.Choice(ROWS), required=True, help="Were the models fitted to the rows?"
)
@_count_option("--models", "M", "unknown", "The fixed models compared; else 1 is assumed.")
@_count_option("--thresholds", "J", "any", "The fixed θs, or any if picked; else 1 is assumed.")
@click.option(
    "--about",
    type=click.Choice(["margin", "error"]),
    help="Is the claim about P(yF ≤ θ), or the error? By default the first, or the theorem's.",
)
@click.option(
    "--band",
    type=click.Choice(list(BANDS)),
    default="equal-level",
    help="With --thresholds any, the band that the claimant named.",
)
@click.option(
    "--theorem",
    metavar="NAME",
    help="The theorem cited for training margins, such as schapire, rademacher or sampled_vote.",
)
@click.option("--weights", metavar="A,B,...", callback=_numbers, help="The vote's weights.")
@click.option("--voters", "size", type=int, metavar="M", help="The voters' class, by its size.")
@click.option("--vc-dimension", type=int, help="The voters' class, by its VC dimension.")
@click.option("--cuts", type=click.Choice(CUTS), help="The voters' class: trees, cut in this way.")
@click.option("--features", "n_features", type=int, help="With --cuts, the numeric features.")
@click.option("--grid", "n_cuts", type=int, help="The cuts of a declared or pilot grid, in all.")
@click.option("--depth", type=int, help="With --cuts, the greatest depth: 1 for stumps.")
@click.option("--leaves", "max_leaves", type=int, help="With --cuts, the most leaves.")
@click.option("--missing-side", is_flag=True, help="With --cuts, splits learn where blanks go.")
@delta_option
@json_option
def command(as_json: bool, **claim: Any) -> None:
    """Check someone's margin-bound claim. Exit status 1 means that it is not supported.

    \b
    Examples:
      certboost audit --count 8 --n 200 --theta 0.2 --claimed 0.08 \\
          --rows held-out --models 100 --thresholds 10
      certboost audit --count 500 --n 10000 --theta 0.5 --claimed 0.07 \\
          --rows training --theorem schapire --voters 1000
    """
    if (votes := _take_class(claim)) is not None:
        claim["models"] = votes
    verdict = audit(**claim)
    if as_json:
        print_json(verdict.to_dict())
    else:
        click.echo(verdict)
    if not verdict.supported:
        click.get_current_context().exit(1)
