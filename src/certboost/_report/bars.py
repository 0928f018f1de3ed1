"""Rows of a table that each carry a small bar: the slices, and the parts of a period."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from certboost._certificate import wording
from certboost._certificate.certificate import Certificate
from certboost._certificate.claim import Claim, Label
from certboost._certificate.claims import words_for
from certboost._certificate.period import span


@dataclass(frozen=True)
class Bar:
    """`certified` is the stretch of the scale that the `bound` leaves, and `dot` what was `seen`.

    Both are shares of the scale. What is only observed has no bound.
    """

    name: str
    seen: str
    dot: float | None
    bound: str | None = None
    certified: tuple[float, float] | None = None


@dataclass(frozen=True)
class Chart:
    """The scale runs from 0 to `top`."""

    title: str
    top: str
    bars: list[Bar]
    overall: Bar | None = None


def slice_charts(certificate: Certificate) -> list[Chart]:
    """One for each figure that is claimed for the slices."""
    figures: dict[tuple[str, Label | None], list[Claim]] = {}
    for claim in certificate.claims:
        if claim.slice is not None:
            figures.setdefault((claim.kind, claim.label), []).append(claim)
    return [_slice_chart(certificate, claims) for claims in figures.values()]


def period_chart(certificate: Certificate) -> Chart | None:
    if certificate.period is None:
        return None
    parts = certificate.period.parts
    top = _round_top((part.error for part in parts), 1.0)
    bars = [Bar(span(p), wording.seen_in(p, certificate), p.error / top) for p in parts]
    return Chart("Error", wording.exact_percent(top), bars)


def _slice_chart(certificate: Certificate, claims: list[Claim]) -> Chart:
    figure = replace(claims[0], slice=None)
    about_all = [c for c in certificate.claims if wording.subject(c) == wording.subject(figure)]
    overall = max(about_all, key=lambda claim: claim.strength, default=None)
    top = figure.ceiling
    if figure.side == "upper":
        shown = [*claims, *about_all]
        bounds = [claim.bound for claim in shown if not wording.says_nothing(claim)]
        top = _round_top([*bounds, *(claim.observed or 0 for claim in shown)], top)

    def bar(name: str, claim: Claim) -> Bar:
        stretch = (0.0, claim.bound / top) if claim.side == "upper" else (claim.bound / top, 1.0)
        return Bar(
            name,
            wording.seen(claim, certificate),
            None if claim.observed is None else claim.observed / top,
            wording.limit(claim),
            None if wording.says_nothing(claim) else stretch,
        )

    return Chart(
        wording.subject(figure),
        wording.exact_percent(top) if words_for(figure).is_share else f"{top:g}",
        [bar(str(claim.slice), claim) for claim in claims],
        bar("All rows", overall) if overall else None,
    )


def _round_top(values: Iterable[float], ceiling: float) -> float:
    highest = max(values, default=0) or ceiling
    unit = 10.0 ** math.floor(math.log10(highest))
    return min(float(f"{unit * (math.floor(highest / unit) + 1):.3g}"), ceiling)
