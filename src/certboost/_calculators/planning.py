"""How many held-out rows it takes to certify a target."""

import math
import textwrap
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import scipy

from certboost._base.arrays import Floats
from certboost._base.checks import check_share
from certboost._base.errors import InputError
from certboost._certificate.rounding import confidence, percent_down

_MAX_ERRORS = 3_000_000
_MAX_ROWS = 1e14


@dataclass(frozen=True, kw_only=True, repr=False)
class Plan:
    """The size of holdout that certifies `target` with chance `power`. Print it to read it.

    Attributes
    ----------
    n : int
        The fewest rows that do so.
    n_stable : int
        Every size from this one up does so. Some between the two do not, as errors come whole.
    max_errors : int
        The most errors in `n` rows that still certify the target.
    chance : float
        The chance of no more errors than that.
    error, target, delta, power : float
        As given.
    """

    n: int
    n_stable: int
    max_errors: int
    chance: float
    error: float
    target: float
    delta: float
    power: float

    def to_dict(self) -> dict[str, Any]:
        """Every attribute, as plain JSON values."""
        return asdict(self)

    def __repr__(self) -> str:
        sentences = [
            f"Hold out {self.n:,} row{'s' * (self.n > 1)}.",
            f"They certify an error of at most {100 * self.target:g}%, with "
            f"{confidence(self.delta)} confidence, if no more than {self.max_errors:,} are "
            f"misclassified. At a true error of {100 * self.error:g}%, the chance of that is "
            f"{percent_down(self.chance)}.",
            f"Every size from {self.n_stable:,} up has a chance of at least {100 * self.power:g}%."
            + " Some sizes in between fall short." * (self.n_stable > self.n),
            "Fix the size first: adding rows until the bound is met voids it.",
        ]
        return "\n".join(textwrap.fill(sentence, 88) for sentence in sentences)


def plan(error: float, target: float, *, delta: float = 0.05, power: float = 0.8) -> Plan:
    """Find how many held-out rows it takes to certify an error of at most `target`.

    Parameters
    ----------
    error : float
        The true error that you expect of the model.
    target : float
        The bound that you need. It must be above `error`.
    delta : float, default=0.05
        The certificate's δ. If it will choose among M models, pass δ/M.
    power : float, default=0.8
        The wanted chance that the certificate meets the target.

    Returns
    -------
    Plan
        With `n`, `n_stable`, `max_errors`, `chance` and `to_dict()`.

    Examples
    --------
    >>> from certboost import plan
    >>> needed = plan(0.02, 0.05)
    >>> needed.n, needed.n_stable
    (234, 286)
    """
    error, target = check_share("error", error, ends=True), check_share("target", target)
    delta, power = check_share("delta", delta), check_share("power", power)
    if target <= error:
        raise InputError(
            f"No number of rows certifies a target of {target:g} for a model whose error is "
            f"{error:g}. Raise the target above the error, or improve the model."
        )
    enough = _enough_rows(error, target, delta, power)
    if enough * target > _MAX_ERRORS or enough > _MAX_ROWS:
        raise InputError(
            f"The target is so close to the error that it takes up to {enough:.2g} rows, too many "
            "to search exactly. Leave more room between them."
        )
    # From starts[e] up to starts[e + 1], e errors are allowed, and each further row lowers the
    # chance. So only the ends of those stretches need a look. The last one lies beyond `enough`.
    errors = np.arange(math.ceil(enough * target) + 3.0)
    starts = _least_rows(errors, target, delta)
    chances = _at_most(errors, starts, error)
    first = int(np.argmax(chances >= power))
    short = np.flatnonzero(_at_most(errors[:-1], starts[1:] - 1, error) < power)
    return Plan(
        n=int(starts[first]),
        n_stable=int(starts[short[-1] + 1 if len(short) else 0]),
        max_errors=first,
        chance=float(chances[first]),
        error=error,
        target=target,
        delta=delta,
        power=power,
    )


def _enough_rows(error: float, target: float, delta: float, power: float) -> float:
    """A size beyond which Chernoff's bound promises the power, as kl(a, b) >= (a - b)² / 2v."""
    widest = min(max(error, 0.5), target)
    spread = math.sqrt(-math.log(delta)) + math.sqrt(-math.log1p(-power))
    return 2 * widest * (1 - widest) / (target - error) * spread**2 / (target - error)


def _at_most(errors: Floats, n: Floats, p: float) -> Floats:
    right = np.maximum(n - errors, 1)
    if p > 1e-4:
        tail = scipy.special.betainc(right, errors + 1, 1 - p)
    else:  # Several times slower, but 1 - p would lose digits.
        tail = scipy.special.betaincc(errors + 1, right, p)
    return np.asarray(np.where(errors >= n, 1.0, tail))


def _least_rows(errors: Floats, target: float, delta: float) -> Floats:
    """For each count of errors, the fewest rows that certify the target."""
    level = delta * (1 - 1e-10)  # A certificate rounds up, so an exact tie does not pass.
    # Start from the Cornish-Fisher quantile of the wait for one error more, gallop, then bisect.
    z = -scipy.special.ndtri(delta)
    wait = errors + 1 + z * np.sqrt((errors + 1) * (1 - target)) + (z * z - 1) * (2 - target) / 6
    probe = np.maximum(np.rint(wait / target), errors + 1)
    low, high = errors.copy(), np.full(len(errors), np.inf)
    open_, stride = np.arange(len(errors)), 1.0
    while len(open_):
        passes = _at_most(errors[open_], probe, target) <= level
        high[open_[passes]], low[open_[~passes]] = probe[passes], probe[~passes]
        middle = np.floor((low[open_] + high[open_]) / 2)
        probe = np.clip(middle, probe - stride, probe + stride)
        unsettled = high[open_] - low[open_] > 1
        open_, probe, stride = open_[unsettled], probe[unsettled], 2 * stride
    return high
