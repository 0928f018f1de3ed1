"""The model's error less a reference model's.

It is d(2θ - 1), where d is the chance that just one of them errs, and θ the chance that it is then
the model. The sign of the limit on 2θ - 1 says which of d's two limits is needed.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from certboost._base.errors import InputError
from certboost._certificate.claim import Claim, Side
from certboost._certificate.claims.kind import Kind, Refusals, Words
from certboost._certificate.design import Design
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.shares import ULP, Counts, Level
from certboost._certificate.terms import Terms


@dataclass(frozen=True)
class Difference(Kind):
    names: ClassVar[Mapping[str, Side]] = {"error_difference": "upper"}
    is_metric = True
    title = "A comparison with a reference (against)"

    @classmethod
    def asked(cls, terms: Terms) -> Sequence[Kind]:
        if "error_difference" in terms.wanted and not terms.compared:
            raise InputError(
                "'error_difference' needs a reference. Name it with against (--against)."
            )
        return [cls()] * terms.compared

    def refusals(self, design: Design) -> Refusals:
        return {"weights": "Its bound needs rows that count alike."}

    def count(self, outcomes: Outcomes) -> Counts:
        ours, theirs = outcomes.wrong, outcomes.reference_wrong
        assert theirs is not None
        if outcomes.groups is not None:
            return Counts({"shifted": outcomes.mean((1.0 + ours - theirs) / 2)})
        differ = ours != theirs
        return Counts({"differ": outcomes.share(differ), "ours": outcomes.share(ours, differ)})

    def claims(self, counts: Counts, level: Level) -> Iterator[Claim]:
        if (shifted := counts.shares.get("shifted")) is not None:
            bound = 2 * shifted.limit("upper", level) - 1
            n, observed = shifted.n, 2 * shifted.observed - 1
        else:
            differ, ours = counts["differ"], counts["ours"]
            tilt = 2 * ours.limit("upper", level.paying_for(5 / 4)) - 1
            bound = tilt * differ.limit("upper" if tilt >= 0 else "lower", level.paying_for(5))
            n, observed = differ.n, (2 * ours.count - ours.n) / differ.n
        seen = {"count": None, "n": n, "observed": observed}
        yield Claim(kind="error_difference", bound=min(bound + ULP, 1.0), delta=level.delta, **seen)

    def assumptions(self, counts: Counts, design: Design) -> Sequence[str]:
        return ["The reference was built and chosen without these rows."]

    @staticmethod
    def words(claim: Claim) -> Words:
        return Words("Error less the reference's", least=-1.0)
