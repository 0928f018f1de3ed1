"""How many held-out rows it takes to certify a target."""

import bisect
import math
import textwrap
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import scipy

from certboost._base.arrays import Floats
from certboost._base.checks import check_share
from certboost._base.errors import InputError
from certboost._certificate.rounding import confidence, percent_down

_MAX_ERRORS = 3_000_000
_MAX_ROWS = 1e14
_COUNTED = {"error": "", "recall": "positive ", "precision": "flagged "}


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
        As given. For a recall or a precision, `error` is 1 less the one expected.
    metric : {"error", "recall", "precision"}
        For a recall, the sizes above count the positive rows; for a precision, the flagged ones.
    n_rows : int or None
        For those two, the held-out rows in all, if it is known what share of them that is.
    """

    n: int
    n_stable: int
    max_errors: int
    chance: float
    error: float
    target: float
    delta: float
    power: float
    metric: str = "error"
    n_rows: int | None = None

    def to_dict(self) -> dict[str, Any]:
        """Every attribute, as plain JSON values."""
        return asdict(self)

    def __repr__(self) -> str:
        counted = _COUNTED[self.metric]
        rows = f"{self.n:,} {counted}row{'s' * (self.n > 1)}"
        limit = "an error of at most" if self.metric == "error" else f"a {self.metric} of at least"
        expected = self.error if self.metric == "error" else 1 - self.error
        in_all = f"Hold out {self.n_rows or 0:,} rows, to have enough {counted}ones. It takes"
        sentences = [
            f"{'Hold out' if self.n_rows is None else in_all} {rows}.",
            f"They certify {limit} {100 * self.target:g}%, with {confidence(self.delta)} "
            f"confidence, if no more than {self.max_errors:,} are misclassified. At a true "
            f"{self.metric} of {100 * expected:g}%, the chance of that is "
            f"{percent_down(self.chance)}.",
            f"Every size from {self.n_stable:,} up has a chance of at least {100 * self.power:g}%."
            + " Some sizes in between fall short." * (self.n_stable > self.n),
            "Fix the size first: adding rows until the bound is met voids it.",
        ]
        if self.metric != "error":
            sentences.insert(3, "This allows for the claim on the error, which takes half of δ.")
        return "\n".join(textwrap.fill(sentence, 88) for sentence in sentences)


def plan(
    error: float | None = None,
    target: float | None = None,
    *,
    recall: float | None = None,
    precision: float | None = None,
    prevalence: float | None = None,
    flagged: float | None = None,
    delta: float = 0.05,
    power: float = 0.8,
) -> Plan:
    """Find how many held-out rows it takes to certify an error, a recall or a precision.

    Parameters
    ----------
    error, recall, precision : float
        The true figure that you expect of the model. Give one of the three.
    target : float
        The bound that you need. It must be above `error`, or below `recall` or `precision`.
    prevalence, flagged : float, optional
        The share of rows that are positive, for a recall; or that the model flags, for a precision.
    delta : float, default=0.05
        The certificate's δ. If it will choose among M models, pass δ/M. A recall or a
        precision is given half of it, as in a certificate with no other claim but the error.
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
    >>> plan(recall=0.9, target=0.8, prevalence=0.06).n
    107
    """
    given = {"error": error, "recall": recall, "precision": precision}
    named = [name for name, value in given.items() if value is not None]
    if len(named) != 1:
        raise InputError("Give the figure that you expect: one of error, recall and precision.")
    (metric,) = named
    expected, target = check_share(metric, given[metric], ends=True), check_share("target", target)
    delta, power = check_share("delta", delta), check_share("power", power)
    shares = {"recall": prevalence, "precision": flagged}
    if any(share is not None for name, share in shares.items() if name != metric):
        raise InputError("prevalence goes with recall only, and flagged with precision only.")
    if target <= expected if metric == "error" else target >= expected:
        way = "Raise the target above" if metric == "error" else "Lower the target below"
        raise InputError(
            f"No number of rows certifies a target of {target:g} for a model whose {metric} is "
            f"{expected:g}. {way} the {metric}, or improve the model."
        )
    if metric == "error":
        return _plan(expected, target, delta, power, None)
    share = None if shares[metric] is None else check_share("The share of rows", shares[metric])
    misses = _plan(1 - expected, 1 - target, delta / 2, power, share)
    return replace(misses, metric=metric, target=target, delta=delta)


def _plan(error: float, target: float, delta: float, power: float, share: float | None) -> Plan:
    """`share` of all the held-out rows are those that the claim is about."""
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
        n_rows=None if share is None else _rows_in_all(starts, error, power, share),
    )


def _rows_in_all(starts: Floats, error: float, power: float, share: float) -> int:
    """The fewest rows that have the power, when it is chance how many of them are relevant."""

    def has_power(n_rows: int) -> bool:
        mean = n_rows * share
        reach = 8 * math.sqrt(mean) + 8
        sizes = np.arange(max(math.floor(mean - reach), 0), min(mean + reach, n_rows) + 1.0)
        allowed = np.searchsorted(starts, sizes, "right") - 1.0
        passes = np.where(allowed < 0, 0.0, _at_most(np.maximum(allowed, 0), sizes, error))
        chances = np.diff(_at_most(sizes, np.full(len(sizes), float(n_rows)), share), prepend=0)
        return bool(chances @ passes >= power)

    most = math.ceil((2 * starts[-1] + 100) / share)
    return bisect.bisect_left(range(most), True, key=has_power)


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
