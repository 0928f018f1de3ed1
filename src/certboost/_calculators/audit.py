"""Check someone's claim: what is bounded, from what, for which predictors and thresholds."""

import math
import textwrap
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any, Literal

from certboost._base.checks import check_choice, check_count, check_share
from certboost._base.errors import InputError
from certboost._certificate.rounding import confidence, decimal_up
from certboost.bounds._bands import BANDS
from certboost.bounds._evidence import Evidence
from certboost.bounds._fixed import Band, finite_class, uniform_band

_WIDTH = 88
_REPAIRS = {
    "threshold-selection": "Pay for the choice of threshold, or fix one before seeing the rows.",
    "class-complexity": "Pay for the choice of predictor, or fix one before seeing the rows.",
    "training-margins": "Count on rows that the model never saw, or use a bound on all votes.",
}
_ONE_PAIR = Evidence(rows="held-out", predictors=1, thresholds=1)


@dataclass(frozen=True, kw_only=True, repr=False)
class Audit:
    """The verdict on a claim. Print it to read it.

    Attributes
    ----------
    supported : bool
        Whether `claimed` is at least `valid_bound`. It judges the figure, not the argument for it.
    valid_bound : float or None
        The bound that the evidence gives, or None if it gives none.
    errors : tuple of str
        What an unsupported claim would have to pay for or drop: ``"threshold-selection"``,
        ``"class-complexity"``, ``"training-margins"``. It is empty if none of those is the fault.
    claimed, delta : float
    checklist : dict of str to str
        The claim's population and empirical quantities, predictors, threshold and complexity.
    remarks : tuple of str
    """

    supported: bool
    valid_bound: float | None
    errors: tuple[str, ...]
    claimed: float
    delta: float
    checklist: dict[str, str]
    remarks: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """Every attribute, as plain JSON values."""
        return asdict(self) | {"errors": list(self.errors), "remarks": list(self.remarks)}

    def __repr__(self) -> str:
        if self.valid_bound is None:
            finding = "This evidence gives no bound at all."
        else:
            finding = (
                f"With {confidence(self.delta)} confidence the evidence gives "
                f"{decimal_up(self.valid_bound, 5)}, and the claim is {self.claimed!r}."
            )
        entries = [(name.capitalize(), text) for name, text in self.checklist.items()]
        entries += [("Error", f"{error}: {_REPAIRS[error]}") for error in self.errors]
        entries += [("Remark", remark) for remark in self.remarks]
        lines = [
            textwrap.fill(text, _WIDTH, initial_indent=f"{name:<12}", subsequent_indent=" " * 12)
            for name, text in entries
        ]
        return "\n".join(["SUPPORTED" if self.supported else "NOT SUPPORTED", finding, "", *lines])


def audit(
    *,
    count: int,
    n: int,
    theta: float,
    claimed: float,
    rows: Literal["held-out", "training", "unknown"],
    models: int | Literal["unknown"] = 1,
    thresholds: int | Literal["any"] = 1,
    about: Literal["margin", "error"] = "margin",
    delta: float = 0.05,
    band: Band = "equal-level",
) -> Audit:
    """Check the claim that P(yF ≤ θ), or the error, is at most `claimed`.

    Parameters
    ----------
    count, n : int
        `count` of `n` rows have a margin at or below `theta`.
    theta, claimed : float
    rows : {"held-out", "training", "unknown"}
        Whether the candidates were built without these rows. Picking one on them is allowed.
    models : int or "unknown", default=1
        The number of candidates, fixed in advance, that were compared on these rows.
    thresholds : int or "any", default=1
        The number of thresholds fixed in advance, or ``"any"`` if `theta` was picked after looking.
    about : {"margin", "error"}
        The quantity that is claimed. For the error, the choice of a θ ≥ 0 is free.
    delta : float, default=0.05
    band : {"equal-level", "ks", "dkw"}
        For ``thresholds="any"``, the band that the claimant named in advance.

    Returns
    -------
    Audit
        With `supported`, `valid_bound`, `errors`, `checklist`, `remarks` and `to_dict()`.

    Examples
    --------
    >>> from certboost import audit
    >>> verdict = audit(
    ...     count=8, n=200, theta=0.2, claimed=0.08, rows="held-out", models=100, thresholds=10
    ... )
    >>> verdict.supported, round(verdict.valid_bound, 5), verdict.errors
    (False, 0.12243, ('threshold-selection', 'class-complexity'))
    """
    count, n = check_count(count, n)
    claimed, delta = check_share("claimed", claimed, ends=True), check_share("delta", delta)
    check_choice("about", about, ("margin", "error"))
    check_choice("band", band, tuple(BANDS))
    if not isinstance(theta, Real) or not math.isfinite(theta):
        raise InputError(f"theta must be a finite number; got {theta!r}.")
    if thresholds == "unknown":
        raise InputError("If it is not known how theta was chosen, say thresholds='any'.")
    evidence = Evidence(rows=rows, predictors=models, thresholds=thresholds)
    claim = _Claim(count, n, float(theta), claimed, evidence, about, delta, band)
    obstacles = claim.obstacles()
    valid_bound = None if obstacles else claim.valid_bound()
    supported = valid_bound is not None and claimed >= valid_bound
    return Audit(
        supported=supported,
        valid_bound=valid_bound,
        errors=() if supported else claim.errors(),
        claimed=claimed,
        delta=delta,
        checklist=claim.checklist(has_bound=not obstacles),
        remarks=tuple(obstacles or claim.remarks(supported)),
    )


@dataclass(frozen=True)
class _Claim:
    count: int
    n: int
    theta: float
    claimed: float
    evidence: Evidence
    about: Literal["margin", "error"]
    delta: float
    band: Band

    @property
    def needs_band(self) -> bool:
        return self.about == "margin" and self.evidence.thresholds == "any"

    def obstacles(self) -> list[str]:
        """Why no figure at all follows from the evidence."""
        found = {
            "A model fitted to these rows is neither one fixed predictor nor one of a finite "
            "list, even if its voters come from a finite class. Its training margins describe the "
            "sample only.": self.evidence.rows == "training",
            "It is not known whether the model was fitted to these rows. Find out, or count on "
            "fresh ones.": self.evidence.rows == "unknown",
            "It is not known how many candidates were compared, so the choice cannot be paid "
            "for.": self.evidence.predictors == "unknown",
            "Margins at or below a negative threshold leave out some errors, so they bound no "
            "error. Count at a θ ≥ 0.": self.about == "error" and self.theta < 0,
        }
        return [reason for reason, applies in found.items() if applies]

    def valid_bound(self) -> float:
        counted = self.count, self.n, self.evidence
        if self.needs_band:
            return uniform_band(*counted, delta=self.delta, band=self.band).value
        return finite_class(*counted, delta=self.delta, about=self.about).value

    def errors(self) -> tuple[str, ...]:
        training = self.evidence.rows == "training"
        found = {
            "threshold-selection": self.about == "margin" and self.evidence.thresholds != 1,
            "class-complexity": training or self.evidence.predictors != 1,
            "training-margins": training,
        }
        return tuple(error for error, applies in found.items() if applies)

    def remarks(self, supported: bool) -> list[str]:
        count, n, delta = self.count, self.n, self.delta
        if self.claimed >= 1:
            return ["A bound of 1 is always true, and says nothing."]
        if not supported:
            unpaid = finite_class(count, n, _ONE_PAIR, delta=delta).value
            if self.claimed >= unpaid:
                return [f"With nothing chosen on these rows, the bound is {decimal_up(unpaid, 5)}."]
            return [
                "The claim does not even allow for sampling error: with nothing chosen on these "
                f"rows, the bound is still {decimal_up(unpaid, 5)}."
            ]
        if self.needs_band:
            return ["The band must have been named before the rows were seen."]
        hoeffding = finite_class(
            count, n, self.evidence, delta=delta, form="hoeffding", about=self.about
        )
        if self.claimed >= hoeffding.value:
            return []
        return [
            "Hoeffding's inequality does not give this figure: with every choice paid for, it "
            f"gives {decimal_up(hoeffding.value, 5)}. It stands on the exact binomial limit."
        ]

    def checklist(self, has_bound: bool) -> dict[str, str]:
        models, thresholds = self.evidence.predictors, self.evidence.thresholds
        rows = "rows" if self.evidence.rows == "unknown" else f"{self.evidence.rows} rows"
        if not has_bound:
            complexity = "not controlled"
        elif self.needs_band:
            complexity = f"ln M, and the {self.band} band, which holds at every threshold"
        else:
            complexity = "ln(M J)" if self.about == "margin" else "ln M; the choice of θ is free"
        return {
            "population": "the error" if self.about == "error" else f"P(yF ≤ {self.theta:g})",
            "empirical": f"{self.count:,} of {self.n:,} {rows} with margin ≤ {self.theta:g}",
            "predictors": (
                "fitted to these rows" if self.evidence.rows == "training" else _listed("M", models)
            ),
            "threshold": "picked after looking"
            if thresholds == "any"
            else _listed("J", thresholds),
            "complexity": complexity,
        }


def _listed(letter: str, size: object) -> str:
    return f"{letter} = {size:,}, fixed in advance" if isinstance(size, int) else "unknown"
