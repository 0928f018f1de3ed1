"""The options of `fit` that shape the model: directions, class weights and a least band size."""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import click

from certboost._base.errors import InputError, Refused
from certboost._cli.tables import Command, Labelled
from certboost._schema import as_labels
from certboost._schema.labels import distinct_labels
from certboost._schema.spelling import as_number, listing, match, quote

_DIRECTIONS = {"up": 1, "+1": 1, "1": 1, "down": -1, "-1": -1}


def shaping_options(command: Command) -> Command:
    """Add --monotone, --class-weight and --min-band-size, and pass them on as `shaping`."""

    @click.option(
        "--monotone",
        "--monotonic-cst",
        "monotone",
        multiple=True,
        metavar="COL=up|down",
        help="As COL grows, the chance of --pos-label, or else of the last class, only goes so.",
    )
    @click.option(
        "--class-weight",
        multiple=True,
        metavar="CLASS=W|balanced",
        help="Weigh a class's training rows. The certificate still counts each row once.",
    )
    @click.option(
        "--min-band-size",
        type=float,
        metavar="SIZE",
        help="Train stumps whose bands each hold this share, or number, of the training rows.",
    )
    @functools.wraps(command)
    def gather(monotone: Any, class_weight: Any, min_band_size: Any, **options: Any) -> Any:
        directions = {name: _direction(name, way) for name, way in _pairs("--monotone", monotone)}
        size = None if min_band_size is None else as_number(min_band_size)
        shaping = Shaping(
            directions, _class_weight(class_weight), size, options["claims"].options["pos_label"]
        )
        shaping.check(options["method"], options["depth"])
        if size is not None:
            options["depth"] = 1
        return command(shaping=shaping, **options)

    return gather


@dataclass(frozen=True)
class Shaping:
    """Columns and classes are spelled as the user typed them."""

    directions: dict[str, int]
    class_weight: dict[str, float] | str | None
    min_band_size: float | None
    pos_label: str | None

    def check(self, method: str, depth: int | None) -> None:
        given = {"--monotone": self.directions, "--class-weight": self.class_weight}
        asked = [flag for flag, value in given.items() if value]
        asked += ["--min-band-size"] * (self.min_band_size is not None)
        if asked and method in ("margin", "occam"):
            raise Refused(
                f"The {method} method trains plain discrete stumps, which its bound is proved for, "
                f"so it cannot take {asked[0]}. Leave that out, or use the holdout method."
            )
        if self.min_band_size is not None and depth not in (None, 1):
            raise InputError("--min-band-size is for a scorecard, which needs --depth 1.")

    def for_cluster(self) -> dict[str, Any]:
        """The learner's parameters, while the rows are unread."""
        if self.directions and self.pos_label is not None:
            raise InputError(
                "On a cluster --monotone speaks of the class that sorts last, so it cannot go with "
                "--pos-label. Leave one out."
            )
        return self._parameters(self.directions, self.class_weight)

    def for_rows(self, rows: Labelled) -> dict[str, Any]:
        """The learner's parameters. Only the names of the columns and the classes are looked at."""
        weights: Any = self.class_weight
        if not self.directions and not isinstance(weights, dict):
            return self._parameters({}, weights)
        classes = distinct_labels(as_labels(rows.y))[0].tolist()
        if isinstance(weights, dict):
            weights = {_class(name, classes, "--class-weight"): w for name, w in weights.items()}
        return self._parameters(self._towards_last_class(rows, classes), weights)

    def _parameters(self, directions: dict[str, int], class_weight: Any) -> dict[str, Any]:
        return {
            "monotonic_cst": directions or None,
            "class_weight": class_weight,
            "min_band_size": self.min_band_size,
        }

    def _towards_last_class(self, rows: Labelled, classes: list[Any]) -> dict[str, int]:
        if not self.directions:
            return {}
        if len(classes) != 2:
            raise InputError(
                f"--monotone needs two classes, and there are {len(classes):,}. Leave it out."
            )
        label = (
            classes[1] if self.pos_label is None else _class(self.pos_label, classes, "--pos-label")
        )
        found = {}
        for name, direction in self.directions.items():
            column = rows.X.find(name, "--monotone")
            if column not in rows.X.columns:
                raise InputError(f"--monotone names {quote(column)}, which is not a feature.")
            found[column] = direction if label == classes[1] else -direction
            way = "rise" if direction > 0 else "fall"
            click.echo(
                f"Note: As {quote(column)} grows, the chance of {quote(label)} can only {way}.",
                err=True,
            )
        return found


def _pairs(flag: str, given: Sequence[str]) -> Iterator[tuple[str, str]]:
    """NAME=VALUE, repeated or between commas. A name may hold commas and equals signs."""
    seen = set()
    for text in given:
        name = ""
        for piece in text.split(","):
            start, sign, value = piece.rpartition("=")
            if not sign:
                name += f"{piece},"
                continue
            if (name := (name + start).strip()) in seen:
                raise InputError(f"{flag} names {quote(name)} twice. Give it once.")
            seen.add(name)
            yield name, value.strip()
            name = ""
        if name:
            example = "age=up" if flag == "--monotone" else "fraud=10, or balanced alone"
            raise InputError(f"{flag} is {quote(text)}. Write it as {example}.")


def _direction(name: str, way: str) -> int:
    if way.lower() not in _DIRECTIONS:
        raise InputError(
            f"--monotone gives {quote(name)} the direction {quote(way)}. Use up or down."
        )
    return _DIRECTIONS[way.lower()]


def _class_weight(given: Sequence[str]) -> dict[str, float] | str | None:
    if list(given) == ["balanced"]:
        return "balanced"
    weights = {}
    for name, text in _pairs("--class-weight", given):
        weight = as_number(text)
        if weight is None or not 0 < weight < math.inf:
            raise InputError(
                f"--class-weight gives {quote(name)} weight {quote(text)}. Use a number above 0."
            )
        weights[name] = float(weight)
    return weights or None


def _class(name: str, classes: list[Any], flag: str) -> Any:
    (place,) = match([name], classes)
    if place < 0:
        raise InputError(f"{flag} names {quote(name)}, but the classes are {listing(classes, 10)}.")
    return classes[place]
