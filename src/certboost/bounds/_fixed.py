"""Bounds for scores that were fixed before the counted rows were seen."""

import math
from dataclasses import replace
from typing import Literal

from certboost._base.checks import check_choice, check_count, check_share, check_whole
from certboost.bounds._bands import BANDS
from certboost.bounds._binomial import binomial_upper, hoeffding_upper, kl_upper
from certboost.bounds._evidence import Evidence
from certboost.bounds._result import Bound, stated
from certboost.bounds._theorems import ERROR, listed_predictors, listed_thresholds

Band = Literal["equal-level", "ks", "dkw"]
Form = Literal["hoeffding", "kl", "binomial"]
FORMS: tuple[Form, ...] = ("hoeffding", "kl", "binomial")


def finite_class(
    count: int,
    n: int,
    evidence: Evidence,
    *,
    delta: float = 0.05,
    form: Form = "binomial",
    about: Literal["margin", "error"] = "margin",
) -> Bound:
    """Bound P(yF ≤ θ) for one of M scores and one of J thresholds, all fixed in advance.

    With probability 1 - δ, for every pair, P(yF ≤ θ) ≤ count/n + √(ln(MJ/δ) / 2n). That is
    Hoeffding's inequality with a union over the pairs. The same union over Chernoff's limits (the
    kl form) or over exact binomial limits is tighter on every sample, so this choice is free.

    Parameters
    ----------
    count, n : int
        `count` of `n` rows have a margin at or below θ.
    evidence : Evidence
        Held-out rows, M predictors and J thresholds.
    delta : float, default=0.05
    form : {"binomial", "kl", "hoeffding"}
    about : {"margin", "error"}
        With ``"error"``, the bound is on the error and no threshold is paid for. `count` is then
        the errors, or the margins at or below any θ ≥ 0, which include them.

    Examples
    --------
    >>> from certboost.bounds import Evidence, finite_class
    >>> evidence = Evidence(rows="held-out", predictors=100, thresholds=10)
    >>> round(finite_class(8, 200, evidence).value, 5)
    0.12243
    """
    count, n = check_count(count, n)
    delta = check_share("delta", delta)
    check_choice("form", form, FORMS)
    check_choice("about", about, ("margin", "error"))
    n_models = listed_predictors(evidence)
    price = math.log(n_models * (1 if about == "error" else listed_thresholds(evidence)))
    if form == "binomial":
        value = binomial_upper(count, n, delta, price)
    else:
        value = (kl_upper if form == "kl" else hoeffding_upper)(count / n, n, delta, price)
    bound = stated("finite_class", value, delta, price=price)
    if about == "margin":
        return bound
    theorem = replace(bound.theorem, population=ERROR, thresholds="any θ ≥ 0", complexity="ln M")
    return replace(bound, theorem=theorem)


def uniform_band(
    count: int, n: int, evidence: Evidence, *, delta: float = 0.05, band: Band = "equal-level"
) -> Bound:
    """Bound P(yF ≤ θ) at any θ, however it was picked, for one of M scores fixed in advance.

    With probability 1 - δ, for every score and every real θ, P(yF ≤ θ) ≤ u[count], where u is a
    one-sided band for a distribution function, taken at δ/M.

    Parameters
    ----------
    count, n : int
        `count` of `n` rows have a margin at or below θ.
    evidence : Evidence
        Held-out rows and M predictors.
    delta : float, default=0.05
    band : {"equal-level", "ks", "dkw"}
        Choose it before seeing the rows. ``"dkw"`` is count/n + √(ln(M/δ) / 2n) (Massart 1990).
        ``"ks"`` has the exact width for that shape (Birnbaum and Tingey 1951), up to 100,000 rows.
        ``"equal-level"`` takes exact binomial limits at one level, which is the largest that keeps
        δ up to 5,000 rows, and δ/(Mn) beyond. It is much the tightest for small counts.

    Examples
    --------
    >>> from certboost.bounds import Evidence, uniform_band
    >>> evidence = Evidence(rows="held-out", predictors=100, thresholds="any")
    >>> round(uniform_band(8, 200, evidence).value, 5)
    0.13179
    """
    count, n = check_count(count, n)
    delta = check_share("delta", delta)
    check_choice("band", band, tuple(BANDS))
    price = math.log(listed_predictors(evidence))
    return stated("uniform_band", BANDS[band](count, n, delta, price), delta, price=price)


def any_cutoff(
    false_positives: int,
    false_negatives: int,
    n: int,
    evidence: Evidence,
    *,
    delta: float = 0.05,
    band: Band = "equal-level",
) -> Bound:
    """Bound the error of "positive when the score exceeds t", for a t picked on these rows.

    A decision cut-off makes a new classifier, so one band does not cover it. But each kind of
    mistake is monotone in t, so with probability 1 - δ, for every t, the error is at most
    u[false positives] + u[false negatives], with each band u taken on all n rows at δ/2M.

    Parameters
    ----------
    false_positives, false_negatives, n : int
    evidence : Evidence
        Held-out rows and M scores.
    delta : float, default=0.05
    band : {"equal-level", "ks", "dkw"}
        As in `uniform_band`.

    Examples
    --------
    >>> from certboost.bounds import Evidence, any_cutoff
    >>> round(any_cutoff(20, 30, 1000, Evidence(rows="held-out", predictors=1)).value, 2)
    0.09
    """
    false_positives, n = check_count(false_positives, n, "false_positives")
    false_negatives = check_whole("false_negatives", false_negatives, 0, n - false_positives)
    delta = check_share("delta", delta)
    check_choice("band", band, tuple(BANDS))
    price = math.log(2 * listed_predictors(evidence))
    limits = BANDS[band]([false_positives, false_negatives], n, delta, price)
    return stated("any_cutoff", limits.sum(), delta, price=price)
