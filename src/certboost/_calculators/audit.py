"""Check someone's claim: what is bounded, from what, for which predictors and thresholds."""

import math
import textwrap
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any, Literal

from numpy.typing import ArrayLike

from certboost._base.checks import check_choice, check_count, check_share
from certboost._base.errors import InputError
from certboost._calculators.list_claims import ListClaim
from certboost._calculators.vote_claims import VoteClaim
from certboost._certificate.rounding import confidence, decimal_up
from certboost.bounds._bands import BANDS
from certboost.bounds._catalogue import ON_VOTES
from certboost.bounds._evidence import Evidence, Votes
from certboost.bounds._fixed import Band

_WIDTH = 88
_REPAIRS = {
    "threshold-selection": "Pay for the choice of threshold, or fix one before seeing the rows.",
    "class-complexity": "Pay for the choice of predictor, or fix one before seeing the rows.",
    "training-margins": "Count on rows that the model never saw, or use a bound on all votes.",
}
_ASSUMPTIONS = {
    "predictors": "Only one model was tried on these rows. If more were, give their number as "
    "models (--models).",
    "threshold": "The threshold was fixed before the rows were seen. If not, give thresholds "
    "(--thresholds) as the length of a fixed list, or as any.",
}
_ON_LISTS = ("finite_class", "uniform_band")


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
    assumptions : tuple of str
        What the verdict takes for granted, because `models` or `thresholds` was not given.
    """

    supported: bool
    valid_bound: float | None
    errors: tuple[str, ...]
    claimed: float
    delta: float
    checklist: dict[str, str]
    remarks: tuple[str, ...]
    assumptions: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """Every attribute, as plain JSON values."""
        lists = {name: list(getattr(self, name)) for name in ("errors", "remarks", "assumptions")}
        return asdict(self) | lists

    def __repr__(self) -> str:
        if self.valid_bound is None:
            finding = "This evidence gives no bound at all."
        else:
            finding = (
                f"With {confidence(self.delta)} confidence the evidence gives "
                f"{decimal_up(self.valid_bound, 5)}, and the claim is {self.claimed!r}."
            )
            finding += "\nThat rests on what is assumed below." * bool(self.assumptions)
        entries = [(name.capitalize(), text) for name, text in self.checklist.items()]
        entries += [("Assumed", assumption) for assumption in self.assumptions]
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
    models: int | Votes | Literal["unknown"] | None = None,
    thresholds: int | Literal["any"] | None = None,
    about: Literal["margin", "error"] | None = None,
    delta: float = 0.05,
    band: Band = "equal-level",
    theorem: str | None = None,
    weights: ArrayLike | None = None,
) -> Audit:
    """Check the claim that P(yF ≤ θ), or the error, is at most `claimed`.

    Parameters
    ----------
    count, n : int
        `count` of `n` rows have a margin at or below `theta`.
    theta, claimed : float
    rows : {"held-out", "training", "unknown"}
        Whether the candidates were built without these rows. Picking one on them is allowed.
    models : int or "unknown", or bounds.Votes
        The number of candidates, fixed in advance, that were compared on these rows. For a theorem
        on votes, the class that the voters come from. If it is left out, 1 is assumed.
    thresholds : int or "any"
        The number of thresholds fixed in advance, or ``"any"`` if `theta` was picked after looking.
        If it is left out, 1 is assumed.
    about : {"margin", "error"}
        The quantity that is claimed: by default P(yF ≤ θ), and the error for a theorem on votes.
    delta : float, default=0.05
    band : {"equal-level", "ks", "dkw"}
        For ``thresholds="any"``, the band that the claimant named in advance.
    theorem : str, optional
        The one that the claim cites, as named in `bounds.THEOREMS`. Only a theorem on votes, such
        as ``"schapire"`` or ``"rademacher"``, can support a claim from training margins.
    weights : array of shape (k,), optional
        The vote's, for the theorems that pay for them.

    Returns
    -------
    Audit
        With `supported`, `valid_bound`, `errors`, `assumptions` and `to_dict()`, among others.

    Examples
    --------
    >>> from certboost import audit
    >>> verdict = audit(
    ...     count=8, n=200, theta=0.2, claimed=0.08, rows="held-out", models=100, thresholds=10
    ... )
    >>> verdict.supported, round(verdict.valid_bound, 5), verdict.errors
    (False, 0.12243, ('threshold-selection', 'class-complexity'))
    >>> from certboost.bounds import Votes
    >>> cited = {"rows": "training", "models": Votes(size=1000), "theorem": "schapire"}
    >>> verdict = audit(count=500, n=10_000, theta=0.5, claimed=0.07, **cited)
    >>> verdict.supported, round(verdict.valid_bound, 5), verdict.errors
    (False, 0.30482, ('class-complexity',))
    """
    count, n = check_count(count, n)
    claimed, delta = check_share("claimed", claimed, ends=True), check_share("delta", delta)
    if theorem is not None:
        check_choice("theorem", theorem, (*ON_VOTES, *_ON_LISTS))
    on_votes = theorem in ON_VOTES
    if about is None:
        about = "error" if on_votes else "margin"
    check_choice("about", about, ("margin", "error"))
    check_choice("band", band, tuple(BANDS))
    if not isinstance(theta, Real) or not math.isfinite(theta):
        raise InputError(f"theta must be a finite number; got {theta!r}.")
    if thresholds == "unknown":
        raise InputError("If it is not known how theta was chosen, say thresholds='any'.")
    if weights is not None and not on_votes:
        raise InputError("weights are read only by a theorem on votes. Name it as theorem.")
    if theorem == "uniform_band":
        thresholds = "any"
    evidence = Evidence(
        rows=rows,
        predictors=1 if models is None else models,
        thresholds=1 if thresholds is None else thresholds,
    )
    figures = count, n, float(theta), claimed, evidence, about, delta, band
    claim = VoteClaim(*figures, str(theorem), weights) if on_votes else ListClaim(*figures)
    unsaid = {
        "predictors": models is None and rows != "training",
        "threshold": thresholds is None and (not on_votes or theorem == "rademacher"),
    }
    return _judge(claim, [entry for entry, applies in unsaid.items() if applies])


def _judge(claim: ListClaim, assumed: list[str]) -> Audit:
    """`assumed` names the checklist's entries that rest on a default."""
    obstacles = claim.obstacles()
    valid_bound = None if obstacles else claim.valid_bound()
    supported = valid_bound is not None and claim.claimed >= valid_bound
    checklist = claim.checklist(has_bound=not obstacles)
    return Audit(
        supported=supported,
        valid_bound=valid_bound,
        errors=() if supported else claim.errors(),
        claimed=claim.claimed,
        delta=claim.delta,
        checklist=checklist | {entry: f"assumed: {checklist[entry]}" for entry in assumed},
        remarks=tuple(obstacles or claim.remarks(supported)),
        assumptions=tuple(_ASSUMPTIONS[entry] for entry in assumed),
    )
