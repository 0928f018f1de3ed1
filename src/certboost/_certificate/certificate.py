"""A certificate: claims that hold together, what they cost, and the conditions that they need."""

import os
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from certboost._base.arrays import Bools, Floats
from certboost._base.errors import InputError
from certboost._certificate import printing, wording
from certboost._certificate.claim import Claim, Label
from certboost._certificate.findings import Findings, tightest


@dataclass(frozen=True, kw_only=True, repr=False)
class Certificate(Findings):
    """Claims about new rows that all hold, except with probability `delta` over the sample.

    Print it to read it. It can be saved, verified and reported on, whoever trained the model.

    Attributes
    ----------
    error_bound : float
        At most this share of new rows is misclassified.
    delta : float
    n, n_errors : int
        The rows counted and the errors among them. With groups, `n` counts groups and `n_errors`
        is None.
    observed_error : float
        The error on the counted rows. After a selection, or on training rows, it is too low.
    method : {"holdout", "time", "folds", "margin", "occam", "ledger"}
    n_models, n_thresholds, n_attempts : int
        The candidates, margin thresholds and runs that are paid for. `n_thresholds` is None when
        the claims hold for every threshold.
    selected : int
        The position of the certified candidate.
    selected_name : str or None
        Its column or file name.
    claims : tuple of Claim
    unpaid_bound : float or None
        What `error_bound` would be with no choice paid for and no other claim made. It is shown
        for comparison, and is not a guarantee.
    baseline_error : float or None
        The error, on the counted rows, of always guessing their commonest class.
    max_answer_error, answer_cutoff : float or None
        The model answers a row when its lead is at least `answer_cutoff`. If `max_answer_error` is
        set and the cut-off is None, none could be certified, and the model answers nothing.
    lead : str or None
        How to compute a row's lead. Its margin is the lead if the prediction is right, and is
        negative otherwise. certboost's own models scale their margins to [-1, 1].
    model_hash : str or None
        For certboost's own models, the hash of the certified function.
    pos_label : str, number, bool or None
        The class that recall, precision and the like are about.
    requirements : tuple
        For each entry of ``require``, its `kind`, `side` and `value`, and whether it is `met`.
    passed : bool or None
        Whether they all are. None if there is none, or with ``anytime`` while it is undecided.
    period : object or None
        With ``time``, the claims are about rows like those from its `first` time to its `last`.
        Each of its `parts` has those two, and the `error` of its `n` rows or groups.
    notes : tuple of str
        What else the method paid for, or found.
    advice : tuple of str
        What a valid certificate may hide, such as a class that is almost never predicted.
    checked, assumptions : tuple of str
        The conditions that certboost checked, and those that rest on your word.

    Examples
    --------
    >>> from certboost import certify_predictions
    >>> certificate = certify_predictions([0] * 92 + [1] * 8, [0] * 100)
    >>> round(certificate.error_bound, 4)
    0.1397
    """

    def claim(self, kind: str, label: Label | None = None, slice: Label | None = None) -> Claim:
        """The claim of this `kind`, about class `label` and within `slice` if they are given.

        A claim about `pos_label` needs no label. Of two that match, this is the tighter. If none
        does, it raises `KeyError`.
        """
        return tightest(self.claims, kind, label, slice, self.pos_label)

    def answers(self, leads: Floats) -> Bools:
        """Which rows are answered, given each row's `lead`."""
        leads = np.asarray(leads, dtype=np.float64)
        if np.any(leads < 0):
            raise InputError(f"A lead is never negative. Compute it as {self.lead}.")
        if self.answer_cutoff is None:
            return np.full(leads.shape, self.max_answer_error is None)
        return leads >= self.answer_cutoff

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one JSON file, which `load` reads. It holds counts and hashes, and no rows."""
        from certboost._storage.certificate_file import write_certificate

        write_certificate(self, path)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write a self-contained HTML page for an approver to sign. It needs no rows."""
        from certboost._report import write_certificate_report

        write_certificate_report(self, path)

    def verify(
        self,
        *data: Any,
        groups: Any = None,
        by: Any = None,
        weights: Any = None,
        time: Any = None,
        against: Any = None,
    ) -> None:
        """Count the certificate again, from the data of the call that made it.

        Parameters
        ----------
        *data
            ``model, X, y``, or ``scores, y``, or ``predictions, y``, with the rows in the same
            order and with every candidate. Give a `CertifiedClassifier` all the rows that it was
            fitted to. Options such as ``cutoff`` and ``metrics`` are remembered.
        groups, by, weights, time, against : optional
            As in that call. One that was a named column is looked for in ``X``.

        Raises
        ------
        Refused
            If the rows, the model or any figure differs, or a ledger gave the certificate.

        Examples
        --------
        >>> from certboost import certify_predictions
        >>> said, y = [0] * 92 + [1] * 8, [0] * 100
        >>> certify_predictions(said, y).verify(said, y)
        """
        from certboost._certify.recounting import verify_certificate

        others = {"groups": groups, "by": by, "weights": weights, "time": time, "against": against}
        verify_certificate(self, data, others)

    def to_dict(self) -> dict[str, Any]:
        """Every attribute, as plain JSON values."""
        fields: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self))
        del fields["basis"]
        derived = ["vacuous", "beats_baseline", *["passed"] * bool(self.requirements)]
        return fields | {name: getattr(self, name) for name in derived}

    def __repr__(self) -> str:
        return printing.as_text(wording.sheet(self))

    def _repr_html_(self) -> str:
        return printing.as_html(wording.sheet(self))
