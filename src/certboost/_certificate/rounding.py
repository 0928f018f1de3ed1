"""Print shares and confidence levels, rounded against the claim."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

_MAX_PLACES = 12


def percent_up(share: float, places: int = 1) -> str:
    """An upper bound: "13.2%". Small shares keep two significant digits."""
    return _percent(share, places, ROUND_CEILING)


def percent_down(share: float, places: int = 1) -> str:
    """A lower bound: "86.8%"."""
    return _percent(share, places, ROUND_FLOOR)


def decimal_up(share: float, digits: int = 4) -> str:
    """An upper bound to `digits` significant digits: "0.1974"."""
    return _decimal(share, digits, ROUND_CEILING)


def decimal_down(share: float, digits: int = 4) -> str:
    return _decimal(share, digits, ROUND_FLOOR)


def confidence(delta: float) -> str:
    """1 - delta, rounded down: "95%", "98.33%"."""
    risk = _in_percent(delta)
    places = min(max(2 - risk.adjusted(), 2), _MAX_PLACES)
    level = 100 - risk.quantize(Decimal(10) ** -places, ROUND_CEILING)
    return f"{level.normalize():f}%"


def _decimal(number: float, digits: int, direction: str) -> str:
    value = Decimal(repr(float(number)))
    return f"{value.quantize(Decimal(10) ** (value.adjusted() + 1 - digits), direction):f}"


def _percent(share: float, places: int, direction: str) -> str:
    value = _in_percent(share)
    if 0 < abs(value) < 1:
        places = min(max(places, 1 - value.adjusted()), _MAX_PLACES)
    return f"{value.quantize(Decimal(10) ** -places, direction):f}%"


def _in_percent(share: float) -> Decimal:
    # Through repr, so that a typed 0.05 prints as 5.0% and not as 5.1%.
    return Decimal(repr(float(share))) * 100
