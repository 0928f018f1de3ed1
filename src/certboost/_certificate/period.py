"""The period that a certificate by time is about, and the error through it."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Stretch:
    """The `n` held-out rows, or groups, from the time `first` to `last`, and their mean `error`."""

    first: str
    last: str
    n: int
    error: float


@dataclass(frozen=True, kw_only=True)
class Period:
    """The held-out rows' `first` and `last` times, in ISO 8601 or as numbers, and their `parts`."""

    first: str
    last: str
    parts: tuple[Stretch, ...]


def span(times: Period | Stretch) -> str:
    return times.first if times.first == times.last else f"{times.first} to {times.last}"
