"""The largest error or recall of a reported slice, less the smallest.

Given the slices, the truly worst and best of them are fixed, so only two limits need hold.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from certboost._base.errors import InputError
from certboost._certificate.claim import Claim, Side
from certboost._certificate.claims.kind import Kind, Need, Words
from certboost._certificate.claims.slices import slices_of
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.shares import ULP, Counts, Level
from certboost._certificate.terms import Terms


@dataclass(frozen=True)
class Gap(Kind):
    name: str

    names: ClassVar[Mapping[str, Side]] = {"error_gap": "upper", "recall_gap": "upper"}
    is_metric = True

    @classmethod
    def asked(cls, terms: Terms) -> Sequence[Kind]:
        names = [name for name in cls.names if name in terms.wanted]
        if names and not terms.sliced:
            raise InputError(f"The metric {names[0]!r} compares slices. Name them with by (--by).")
        return [cls(name) for name in names]

    @property
    def needs(self) -> frozenset[Need]:
        return frozenset({"positive"} if self.name == "recall_gap" else ())

    def count(self, outcomes: Outcomes) -> Counts:
        k = outcomes.positive if self.name == "recall_gap" else None
        shares = {}
        for name, rows in slices_of(outcomes):
            among = None if k is None else rows.y == k
            shares[name] = rows.share(rows.wrong, among), rows.share(rows.surely_wrong, among)
        return Counts(shares, None if k is None else outcomes.classes[k])

    def claims(self, counts: Counts, level: Level) -> Iterator[Claim]:
        most, least = zip(*counts.shares.values(), strict=True)
        each = level.paying_for(2)
        worst = max(share.limit("upper", each) for share in most)
        best = min(share.limit("lower", each) for share in least)
        seen = [share.observed for share in most if share.observed is not None]
        yield Claim(
            kind=self.name,
            label=counts.fixed,
            bound=min(worst - best + ULP, 1.0),
            count=None,
            n=sum(share.n for share in most),
            observed=max(seen) - min(seen) if seen else None,
            delta=level.delta,
        )

    def notes(self, counts: Counts) -> Sequence[str]:
        empty = [repr(name) for name, (share, _) in counts.shares.items() if share.observed is None]
        note = f"No bound on {self.name} holds, since no row that bears on it is in slice "
        return [f"{note}{', '.join(empty)}."] * bool(empty)

    @staticmethod
    def words(claim: Claim) -> Words:
        figure = "error" if claim.kind == "error_gap" else f"recall of {claim.label!r}"
        return Words(f"Gap between slices in {figure}")
