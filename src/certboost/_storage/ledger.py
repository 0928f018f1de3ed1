"""The ledger file: which rows it guards, and the kind of each look at them. It holds no answers.

Every later release must open these files, so a field never changes its meaning.
"""

from dataclasses import dataclass
from typing import Literal

from certboost._storage.journal import Journal


@dataclass(frozen=True)
class Look:
    """`n_answers` is how many ways the look could have been answered, which later looks pay for."""

    kind: Literal["count", "pass-fail", "refusal"]
    n_answers: int


@dataclass(frozen=True, kw_only=True)
class Ledger:
    """`labels_digest` covers the labels in order; `rows_digest`, whole rows in any order."""

    delta: float
    n_rows: int
    labels_digest: str
    rows_digest: str | None
    looks: tuple[Look, ...] = ()


LEDGERS = Journal(
    format="certboost-ledger",
    version=1,
    record=Ledger,
    is_sound=lambda ledger: all(look.n_answers >= 2 for look in ledger.looks),
    noun="ledger",
    remedy=(
        "Restore its latest copy. A new ledger on the same rows would forget the looks already "
        "taken, so without one, use fresh rows."
    ),
)
