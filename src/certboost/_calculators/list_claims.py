"""Judge a claim about one of a list of predictors, at one of a list of thresholds."""

from dataclasses import dataclass
from typing import Literal

from certboost._certificate.rounding import decimal_up
from certboost.bounds._evidence import Evidence, Votes
from certboost.bounds._fixed import Band, finite_class, uniform_band


@dataclass(frozen=True)
class ListClaim:
    """A claim that a bound for predictors fixed in advance would have to support."""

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

    @property
    def unpaid_bound(self) -> float:
        """The bound had nothing been chosen on these rows."""
        one_pair = Evidence(rows="held-out", predictors=1, thresholds=1)
        return finite_class(self.count, self.n, one_pair, delta=self.delta).value

    def obstacles(self) -> list[str]:
        """Why no figure at all follows from the evidence."""
        found = {
            "A model fitted to these rows is neither one fixed predictor nor one of a finite "
            "list, even if its voters come from a finite class. Its training margins describe the "
            "sample only, unless a theorem on all votes of that class is named.": self.evidence.rows
            == "training",
            "It is not known whether the model was fitted to these rows. Find out, or count on "
            "fresh ones.": self.evidence.rows == "unknown",
            "A finite class of voters does not make their weighted votes a finite list. Name a "
            "theorem on votes.": isinstance(self.evidence.predictors, Votes),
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
            unpaid = self.unpaid_bound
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
                "fitted to these rows" if self.evidence.rows == "training" else listed("M", models)
            ),
            "threshold": "picked after looking" if thresholds == "any" else listed("J", thresholds),
            "complexity": complexity,
        }


def listed(letter: str, size: object) -> str:
    return f"{letter} = {size:,}, fixed in advance" if isinstance(size, int) else "unknown"
