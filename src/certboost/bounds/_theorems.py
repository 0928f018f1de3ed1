"""What each bound says, and the evidence that it needs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from types import MappingProxyType

from certboost._base.errors import InputError, Refused
from certboost.bounds._evidence import Evidence, Votes

ERROR = "the error"
LOW_MARGINS = "P(yF ≤ θ)"

_OURS = "our own derivation, not peer-reviewed"
_LOW_COUNT = "the count of margins at or below θ"
_WRONG_WEIGHT = "the weight voting wrongly"
_NO_THRESHOLD = "none is used"
_LIST = "M scores fixed before the rows were seen"
_PAID_VOTES = "votes of M ±1 voters, on two classes, fixed in advance or anchored at rows"
_GRID_VOTES = "votes of M ±1 voters fixed before the rows were seen, on two classes"


@dataclass(frozen=True)
class Theorem:
    """The five things to know about a bound before using it, and where it comes from.

    Attributes
    ----------
    name : str
    population : str
        The quantity that is bounded.
    empirical : str
        What is measured on the rows.
    covers : str
        The predictors for which it holds at once.
    thresholds : str
        How the margin threshold may be chosen.
    complexity : str
        The price of the choices that it allows.
    source : str

    Examples
    --------
    >>> from certboost.bounds import THEOREMS
    >>> THEOREMS["finite_class"].complexity
    'ln(M J)'
    """

    name: str
    population: str
    empirical: str
    covers: str
    thresholds: str
    complexity: str
    source: str


_for_lists = partial(Theorem, population=LOW_MARGINS, empirical=_LOW_COUNT, covers=_LIST)
_for_votes = partial(Theorem, population=ERROR, covers=_PAID_VOTES, thresholds=_NO_THRESHOLD)
_classical = partial(_for_votes, covers=_GRID_VOTES)

THEOREMS: Mapping[str, Theorem] = MappingProxyType(
    {
        "finite_class": _for_lists(
            name="Finite class",
            thresholds="one of J fixed in advance",
            complexity="ln(M J)",
            source="Hoeffding 1963, or Clopper and Pearson's limit, with a union bound",
        ),
        "uniform_band": _for_lists(
            name="Uniform band",
            thresholds="any",
            complexity="ln M, and the width of the band",
            source=f"Massart 1990; Birnbaum and Tingey 1951; the equal-level band is {_OURS}",
        ),
        "any_cutoff": Theorem(
            name="Any decision cut-off",
            population=ERROR,
            empirical="the counts of false positives and false negatives",
            covers=f"{_LIST}, each with every decision cut-off",
            thresholds=_NO_THRESHOLD,
            complexity="ln 2M, and the width of two bands",
            source=_OURS,
        ),
        "occam": _for_votes(
            name="Occam",
            empirical="the count of errors",
            covers=f"integer-weight {_PAID_VOTES}",
            complexity="ω(k) + ln C(M+k-1, k) + ω(N-k+1) + ln C(N-1, k-1); ln C(M, k) if distinct",
            source=f"{_OURS}; the principle is in Langford 2005",
        ),
        "dirichlet": _for_votes(
            name="Sparse Dirichlet",
            empirical="the mean of a smoothed count of low margins",
            thresholds="one of 16 built in",
            complexity="KL + ω(k) + ln C(M+k-1, k) + ln(32 √n); ln C(M, k) if distinct",
            source=f"{_OURS}; after Biggs, Zantedeschi and Guedj 2022",
        ),
        "sampled_vote": _for_votes(
            name="Sampled vote",
            empirical="the mean chance that at most s of N sampled voters are right",
            thresholds="any",
            complexity="ln C(M+N-1, N) + ω(N) + ln(N+1)",
            source=f"{_OURS}; after Schapire, Freund, Bartlett and Lee 1998",
        ),
        "rademacher": _for_votes(
            name="Rademacher",
            empirical="the mean ramp loss at θ",
            covers="votes of ±1 voters, on two classes, with any numeric cuts, or a VC dimension",
            thresholds="one of J fixed in advance, or any in (0, 1] at a higher price",
            complexity="2R/θ and ln J, or 4R/θ, for the voters' Rademacher complexity R",
            source=f"Mohri et al. 2018, Theorems 5.8 and 5.9; the R of stumps is {_OURS}",
        ),
        "schapire": _classical(
            name="Schapire et al.",
            empirical=_LOW_COUNT,
            thresholds="any above 0",
            complexity="N ln M + ln(N (N+1)²), with N about 4 ln(n / ln M) / θ²",
            source="Schapire, Freund, Bartlett and Lee 1998",
        ),
        "kth_margin": _classical(
            name="k-th margin",
            empirical="the count of margins below θ, which is itself a margin",
            thresholds="any margin above √(8/M)",
            complexity="8 ln(2M) ln(2n² / ln M) / θ² + ln(M n)",
            source="Gao and Zhou 2013",
        ),
        "first_order": _classical(
            name="First order",
            empirical=f"the mean of {_WRONG_WEIGHT}",
            complexity="KL + ln(2 √n)",
            source="Germain et al. 2015",
        ),
        "tandem": _classical(
            name="Tandem",
            empirical=f"the mean square of {_WRONG_WEIGHT}",
            complexity="2 KL + ln(2 √n)",
            source="Masegosa et al. 2020",
        ),
        "chebyshev_cantelli": _classical(
            name="Chebyshev-Cantelli",
            empirical=f"the mean and the mean square of {_WRONG_WEIGHT}",
            complexity="KL and 2 KL, each with ln(4 √n)",
            source="Wu et al. 2021",
        ),
    }
)


def listed_predictors(evidence: Evidence) -> int:
    """M, if the predictors are a list that owes nothing to the counted rows."""
    _require_known(evidence)
    if evidence.rows == "training":
        raise Refused(
            "This bound is for predictors fixed before the rows were seen. A model fitted to these "
            "rows is neither one such predictor nor one of a finite list, so its training margins "
            "give no guarantee here. Count on rows that it never saw, or use a bound that covers "
            "all votes, such as dirichlet or occam."
        )
    if not isinstance(evidence.predictors, int):
        raise Refused(
            "A finite class of voters does not make their weighted votes a finite list. If the "
            "votes were built without these rows, give their number as predictors. Otherwise use a "
            "bound that covers all votes, such as dirichlet or occam."
        )
    return evidence.predictors


def listed_thresholds(evidence: Evidence) -> int:
    """J, if the thresholds are a list fixed in advance."""
    if evidence.thresholds == "unknown":
        raise Refused(
            "It is not known how the margin threshold was chosen. Give thresholds=J for a list "
            "fixed in advance, or thresholds='any' with a bound that holds at every threshold."
        )
    if evidence.thresholds == "any":
        raise Refused(
            "This bound covers only thresholds fixed in advance, and this one was picked from the "
            "data. Use uniform_band, which holds at every threshold, or fix a list of J first."
        )
    return evidence.thresholds


def sign_votes(evidence: Evidence) -> Votes:
    """The class of votes, if its voters output ±1 on two classes."""
    _require_known(evidence)
    votes = evidence.predictors
    if not isinstance(votes, Votes):
        raise Refused(
            "This bound pays for the class that a vote comes from, and a number of predictors does "
            "not describe one. Give predictors=Votes(...), or use finite_class on held-out rows."
        )
    if votes.n_classes > 2:
        raise Refused(
            f"This bound is proved for two classes, and there are {votes.n_classes}. "
            "Certify on held-out rows instead."
        )
    if votes.real_valued:
        raise Refused(
            "This bound is proved for voters that output ±1, and these are real-valued. "
            "Train with algorithm='discrete', or certify on held-out rows."
        )
    return votes


def _require_known(evidence: Evidence) -> None:
    if not isinstance(evidence, Evidence):
        raise InputError(f"evidence must be a certboost.bounds.Evidence; got {evidence!r}.")
    if evidence.rows == "unknown":
        raise Refused(
            "It is not known whether the predictor was fitted to these rows. "
            "Say rows='held-out' or rows='training', or count on fresh rows."
        )
    if evidence.predictors == "unknown":
        raise Refused(
            "It is not known what the predictor was chosen from, so the choice cannot be paid for. "
            "Give predictors=M for a list fixed in advance, or predictors=Votes(...) for a vote."
        )
