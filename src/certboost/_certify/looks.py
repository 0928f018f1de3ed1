"""Looks at one holdout: record each, price it, and only then answer."""

import os
import threading
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from certboost._base.checks import check_share
from certboost._base.errors import InputError, Refused
from certboost._certificate.conditions import Conditions
from certboost._certificate.terms import Terms
from certboost._certify.reuse import MAX_LOOKS, REFUSAL_ANSWERS, reuse_price
from certboost._schema.fingerprints import digest, label_hashes, open_rows, row_hashes
from certboost._storage.ledger import LEDGERS, Ledger, Look

Result = TypeVar("Result")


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
        self._lock, self._has_rows = threading.Lock(), X is not None
        self._path = None if path is None else LEDGERS.locate(path)
        if self._path is not None:
            opened = LEDGERS.update(self._path, lambda stored: self._same(stored or self._ledger))
            self._ledger = replace(self._ledger, looks=opened.looks)

    def guard(self, count: Callable[[], Result]) -> Result:
        """A warning or an error's details could describe the rows, so none is let out."""
        if not self._has_rows:  # Whoever holds columns of results can count them without us.
            return count()
        try:
            with warnings.catch_warnings(action="ignore"):
                return count()
        except Refused:
            failure: Exception = Refused(
                "These rows include rows that the model was trained or tuned on. The ledger has "
                "recorded this look. Certify on rows that the model has never seen."
            )
        except Exception:
            failure = InputError(
                "The model could not predict these rows, or does not know their labels. The cause "
                "is not shown, since it could describe the rows, and the ledger has recorded this "
                "look. To see it, call certify on other rows with the same columns and labels."
            )
        self._record(Look("refusal", REFUSAL_ANSWERS))
        raise failure

    def pay(self, terms: Terms, conditions: Conditions) -> Conditions:
        """Record the look. With a requirement, the caller reveals only whether it is met."""
        n_counts = (self._ledger.n_rows + 1) * terms.n_models
        looks = self._record(Look("pass-fail", 2) if terms.require else Look("count", n_counts))
        price = reuse_price([earlier.n_answers for earlier in looks[:-1]])
        note = (
            f"This is look {len(looks):,} at these rows, and pays {price:.1f} nats for reusing "
            "them. The answers to all looks hold together."
        )
        return replace(conditions, price=price).adding(notes=[note])

    def _record(self, look: Look) -> tuple[Look, ...]:
        with self._lock:
            if self._path is None:
                looks = _with_look(self._ledger, look).looks
            else:
                looks = LEDGERS.update(self._path, lambda s: _with_look(self._same(s), look)).looks
            self._ledger = replace(self._ledger, looks=looks)
        return looks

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
