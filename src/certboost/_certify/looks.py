"""Looks at one holdout: record each, price it, and only then answer."""

import math
import os
import threading
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from certboost._base.checks import check_share
from certboost._base.errors import Refused
from certboost._certificate.certificate import SAME_POPULATION, Certificate, Claim
from certboost._certify.candidates import Winner
from certboost._certify.reuse import MAX_LOOKS, REFUSAL_ANSWERS, reuse_price
from certboost._schema.fingerprints import digest, label_hashes, open_rows, row_hashes
from certboost._storage.ledger import LEDGERS, Ledger, Look
from certboost.bounds._binomial import binomial_upper

_SEALED = (
    "Nothing about these rows has reached anyone who built a model, except the answers that this "
    "ledger gave."
)


@dataclass(frozen=True)
class _Entry:
    number: int
    price: float


class Looks:
    """The ledger of one holdout, in a file or in memory. `X` is None if only labels are at hand."""

    def __init__(self, X: Any, labels: Any, delta: float, path: str | os.PathLike[str] | None):
        source = None if X is None or path is None else open_rows(X)
        hashes = None if source is None else row_hashes(source, labels)
        self._ledger = Ledger(
            delta=check_share("delta", delta),
            n_rows=len(labels),
            labels_digest=digest(label_hashes(labels)),
            rows_digest=None if hashes is None else digest(np.sort(hashes)),
        )
        self._lock = threading.Lock()
        self._path = None if path is None else LEDGERS.locate(path)
        if self._path is not None:
            opened = LEDGERS.update(self._path, lambda stored: self._same(stored or self._ledger))
            self._ledger = replace(self._ledger, looks=opened.looks)

    def count(self, winner: Winner, n_models: int) -> Certificate:
        """Reveal the winner, its number of errors, and only what follows from those."""
        n, delta, n_errors = self._ledger.n_rows, self._ledger.delta, winner.n_errors
        entry = self._record(Look("count", (n + 1) * n_models))
        bound = binomial_upper(n_errors, n, delta, entry.price + math.log(n_models))
        claim = Claim(
            kind="error", bound=bound, count=n_errors, n=n, observed=n_errors / n, delta=delta
        )
        note = (
            f"This is look {entry.number:,} at these rows, and pays {entry.price:.1f} nats for "
            "reusing them. The answers to all looks hold together."
        )
        return Certificate(
            error_bound=bound,
            delta=delta,
            n=n,
            n_errors=n_errors,
            observed_error=n_errors / n,
            method="ledger",
            n_models=n_models,
            selected=winner.position,
            selected_name=winner.name,
            claims=(claim,),
            unpaid_bound=binomial_upper(n_errors, n, delta),
            model_hash=winner.model_hash,
            notes=(note,),
            checked=winner.checked,
            assumptions=(SAME_POPULATION, _SEALED, *winner.assumptions),
        )

    def pass_or_fail(self, winner: Winner, bound: float) -> bool:
        entry = self._record(Look("pass-fail", 2))
        n, delta = self._ledger.n_rows, self._ledger.delta
        return bool(binomial_upper(winner.n_errors, n, delta, entry.price) <= bound)

    def refusal(self) -> None:
        self._record(Look("refusal", REFUSAL_ANSWERS))

    def _record(self, look: Look) -> _Entry:
        with self._lock:
            if self._path is None:
                looks = _with_look(self._ledger, look).looks
            else:
                looks = LEDGERS.update(self._path, lambda s: _with_look(self._same(s), look)).looks
            self._ledger = replace(self._ledger, looks=looks)
        return _Entry(len(looks), reuse_price([earlier.n_answers for earlier in looks[:-1]]))

    def _same(self, stored: Ledger | None) -> Ledger:
        """`stored`, if it is this holdout's ledger and has kept every look that is known here."""
        ours, name = self._ledger, repr(str(self._path))
        if stored is None or stored.looks[: len(ours.looks)] != ours.looks:
            raise Refused(f"The ledger {name} was removed or has lost looks. Restore it.")
        if stored.rows_digest and ours.rows_digest:
            same_rows = stored.rows_digest == ours.rows_digest
        else:
            same_rows = stored.labels_digest == ours.labels_digest
        if not same_rows:
            raise Refused(
                f"The ledger {name} guards other rows than these. Pass the same rows and columns "
                "as at its first look. Only rows that are all fresh may start a new ledger."
            )
        if stored.delta != ours.delta:
            raise Refused(
                f"The ledger {name} was opened with delta={stored.delta!r}, which all its looks "
                f"share, and this one asks for {ours.delta!r}. Use the ledger's."
            )
        return stored


def _with_look(ledger: Ledger, look: Look) -> Ledger:
    if len(ledger.looks) >= MAX_LOOKS:
        raise Refused(f"These rows have had all their {MAX_LOOKS:,} looks. Use fresh rows.")
    return replace(ledger, looks=(*ledger.looks, look))
