"""The flags that ask for claims, which `fit` and `certify` share."""

import functools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import click
import numpy as np
import polars as pl

from certboost._base.errors import InputError
from certboost._certificate.certificate import Certificate
from certboost._certificate.claims import metric_names
from certboost._certify.rows import Rows
from certboost._cli.output import print_json
from certboost._cli.tables import Command, Labelled
from certboost._schema import TextTable
from certboost._schema.labels import distinct_labels
from certboost._schema.spelling import as_number, match, quote
from certboost._schema.targets import read_slice_names
from certboost._tables.table import Reading

_OPTIONS = (
    click.option("--delta", type=float, default=0.05, show_default=True, help="1 - confidence."),
    click.option(
        "--metrics",
        multiple=True,
        metavar="LIST",
        help=f"Also certify: {', '.join(metric_names())}.",
    ),
    click.option(
        "--pos-label", metavar="LABEL", help="The class that recall or a high score is about."
    ),
    click.option(
        "--require",
        multiple=True,
        metavar="[METRIC=]BOUND",
        help="Exit 1 unless this is certified, such as recall=0.9. A bare number is the error.",
    ),
    click.option(
        "--per-class", is_flag=True, help="Also certify each class's error and precision."
    ),
    click.option("--by", metavar="COL", help="Also certify each slice, one for each value of COL."),
    click.option(
        "--cost", "costs", multiple=True, metavar="CLASS=C", help="The cost of missing that class."
    ),
    click.option(
        "--prevalence", metavar="P[,Q]", help="The positives' share in use, or a range of it."
    ),
    click.option("--weight", "weights", metavar="COL", help="Weigh the rows in every claim."),
    click.option("--max-weight", type=float, help="The cap on weights, fixed in advance."),
    click.option(
        "--max-answer-error", type=float, help="Abstain so that answers err at most this."
    ),
    click.option(
        "--group",
        "groups",
        metavar="COL",
        help="The column that ties rows to a patient or customer.",
    ),
)
_PAIR = re.compile(r"(.+?(?:=\s*[-+.\deE]+(?=,)|$)),?")
_NAMES = "delta metrics pos_label require per_class by costs prevalence weights max_weight"
_NAMES += " max_answer_error groups"


@dataclass(frozen=True)
class Claims:
    """`options` are arguments of `certify`, with columns and classes as the user typed them."""

    options: dict[str, Any]

    @property
    def group(self) -> str | None:
        name: str | None = self.options["groups"]
        return name

    def columns(self, table: TextTable, *options: str) -> list[str]:
        """The table's columns that these options name."""
        named = ((self.options[option], option) for option in options)
        return [table.find(name, f"--{option.rstrip('s')}") for name, option in named if name]

    def reading(self, reading: Reading, classes: Iterable[Any] = ()) -> Reading:
        """A class that is named, or is among `classes`, is never a mark for a missing label."""
        named = [*classes, *self.options["costs"], *filter(None, [self.options["pos_label"]])]
        return replace(reading, notation=reading.notation.with_classes(named))

    def for_classes(self, classes: Sequence[Any]) -> dict[str, Any]:
        """The options, with each class as the labels spell it."""
        positive, costs = self.options["pos_label"], self.options["costs"]
        return self.options | {
            "pos_label": None if positive is None else spelled_as(positive, classes),
            "costs": {spelled_as(name, classes): cost for name, cost in costs.items()} or None,
        }

    def for_rows(self, rows: Labelled, classes: Sequence[Any] = ()) -> dict[str, Any]:
        """The options, with the values of the columns that they name as well."""
        classes = classes or distinct_labels(np.asarray(rows.y))[0].tolist()
        return self.for_classes(classes) | per_row(rows, self.options)


def claim_options(command: Command) -> Command:
    """Add the flags, and pass them to the command as `claims`."""

    @functools.wraps(command)
    def gather(**others: Any) -> Any:
        options = {name: others.pop(name) for name in _NAMES.split()}
        options["metrics"] = [name for text in options["metrics"] for name in _parts(text)]
        required = (part for text in options["require"] for part in _parts(text))
        options["require"] = _pairs(
            "--require", [r if "=" in r else f"error={r}" for r in required]
        )
        options["costs"] = _pairs("--cost", options["costs"])
        if options["prevalence"] is not None:
            ends = _parts(options["prevalence"])
            options["prevalence"] = [_number("--prevalence", end) for end in ends]
        return command(claims=Claims(options), **others)

    for option in reversed(_OPTIONS):
        gather = option(gather)
    return gather


def per_row(rows: Labelled, names: dict[str, Any]) -> dict[str, Any]:
    """Each row's group, slice, weight and time, from the columns that `names` has for them."""
    table = rows.X
    found: dict[str, Any] = {"groups": rows.groups, "by": None, "weights": None}
    if names.get("by"):
        name = _other_than_target(table, names["by"], "--by")
        found["by"] = pl.Series(name, read_slice_names(table, name), dtype=pl.Object)
    if names.get("weights"):
        name = _other_than_target(table, names["weights"], "--weight")
        found["weights"] = pl.Series(
            name, table.column(name).read("number", "Weights are numbers.")
        )
    if names.get("time"):
        found["time"] = table.column(_other_than_target(table, names["time"], "--time"))
    return found


def stored_rows(rows: Labelled, columns: dict[str, str]) -> Rows:
    """The rows with the slices, weights and times that a stored certificate names, if present."""
    there = {
        option: name
        for option, name in columns.items()
        if match([name], list(rows.X.cells)) != [-1]
    }
    return Rows.of(rows.X, rows.y, **per_row(rows, there))


def spelled_as(text: str, classes: Sequence[Any]) -> Any:
    """The label that `text` stands for, so that 1 and "1" agree."""
    if (place := match([text], classes)[0]) >= 0:
        return classes[place]
    number = None if isinstance(classes[0], str) else as_number(text)
    return text if number is None else number


def show(certificate: Certificate, as_json: bool, heading: str = "") -> None:
    if not as_json:
        click.echo(f"{heading}{certificate}")
        return
    required = dict(certificate.terms.require).get("error")
    print_json(certificate.to_dict() | ({} if required is None else {"required": required}))


def _other_than_target(table: TextTable, given: str, flag: str) -> str:
    name = table.find(given, flag)
    if name == table.target:
        raise InputError(
            f"{flag} names the target, {quote(name)}. For claims about classes, use --per-class, "
            "--metrics or --cost."
        )
    return name


def _parts(text: str) -> list[str]:
    return [part.strip() for part in text.split(",")]


def _pairs(flag: str, texts: Sequence[str]) -> dict[str, float]:
    """A class may hold commas and equals signs, so only a comma after a number ends a pair."""
    pairs: dict[str, float] = {}
    for text in (pair for given in texts for pair in _PAIR.findall(given) or [given]):
        name, sign, value = text.rpartition("=")
        if not sign or (name := name.strip()) in pairs:
            raise InputError(f"{flag} takes NAME=NUMBER, once for each name; got {quote(text)}.")
        pairs[name] = _number(flag, value)
    return pairs


def _number(flag: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{flag} needs a number, such as 0.05; got {quote(text)}.") from None
