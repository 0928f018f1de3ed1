"""`certboost bound`: the finite-class theorem, from a count."""

import click

from certboost._certificate.rounding import confidence, decimal_up, percent_up
from certboost._cli.layout import delta_option, print_paragraph, print_table
from certboost._cli.output import json_option, print_json
from certboost.bounds._evidence import Evidence
from certboost.bounds._fixed import FORMS, finite_class

_NAMES = {"hoeffding": "Hoeffding", "kl": "Chernoff (kl)", "binomial": "Exact binomial"}


@click.command("bound")
@click.option("--count", type=int, required=True, help="Errors, or rows with margin ≤ θ.")
@click.option("--n", type=int, required=True, help="Rows counted.")
@click.option("--models", type=click.IntRange(min=1), default=1, help="M, the models compared.")
@click.option("--thresholds", type=click.IntRange(min=1), default=1, help="J, the θs compared.")
@delta_option
@json_option
def command(count: int, n: int, models: int, thresholds: int, delta: float, as_json: bool) -> None:
    """Bound the population's share of errors, or of margins ≤ θ, from a count.

    The M models and J thresholds (by default one of each) must have been fixed before the rows
    were seen. A model's own training rows never qualify.

    \b
    Example:
      certboost bound --count 8 --n 200 --models 100 --thresholds 10
    """
    evidence = Evidence(rows="held-out", predictors=models, thresholds=thresholds)
    values = {
        form: finite_class(count, n, evidence, delta=delta, form=form).value for form in FORMS
    }
    exact = values["binomial"]
    assumed = (
        f"the rows are independent draws from that population, and the models (M = {models:,}) "
        f"and thresholds (J = {thresholds:,}) were fixed before they were seen"
    )
    if as_json:
        given = {"count": count, "n": n, "models": models, "thresholds": thresholds, "delta": delta}
        print_json({**values, "vacuous": exact >= 1, **given, "assumptions": [assumed]})
        return
    if exact >= 1:
        click.echo("VACUOUS: the bound is 100%, so it says nothing about the population.")
    else:
        click.echo(
            f"With {confidence(delta)} confidence, the share in the population is at most "
            f"{percent_up(exact, 2)}."
        )
    click.echo()
    rows = [("Observed", f"{count / n:.4f}", f"{count:,} of {n:,}")]
    rows += [
        (_NAMES[form], decimal_up(value), "vacuous" if value >= 1 else "")
        for form, value in values.items()
    ]
    print_table(rows, "<<<")
    click.echo()
    print_paragraph(f"Assumed: {assumed}. For a threshold of 0 or more, this bounds the error too.")
