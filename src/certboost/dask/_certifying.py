"""Certify fitted models of any library on partitions of fresh rows."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from certboost._base.arrays import Ints
from certboost._base.errors import InputError, Refused
from certboost._certificate.certificate import Certificate
from certboost._certificate.held_out import Tally, Terms, tally_rows
from certboost._certify.candidates import Winner, earlier_certificates, name_models, run_model
from certboost._certify.certify import issue_tally, paid_for
from certboost._certify.freshness import hashed_parts, refuse_overlap
from certboost._sampling.independence import warn_of_lost_groups
from certboost.dask._collections import partitions_of
from certboost.dask._overlap import Hashed
from certboost.dask._partitions import Part, Partitions, checksum_of
from certboost.dask._predicting import for_workers
from certboost.dask._signs import refuse_groups, report_signs, signs_within


def certify(
    models: Any,
    X: Any,
    y: Any,
    *,
    delta: float = 0.05,
    rows: Literal["held-out", "training", "unknown"] = "held-out",
    n_candidates: int | None = None,
    margin_thresholds: Sequence[float] | None = None,
    per_class: bool = False,
    client: Any = None,
    **unsupported: Any,
) -> Certificate:
    """`certboost.certify`, for rows in a Dask array or frame. It gives the same certificate.

    Each worker runs the models on its partitions, and only counts come back.

    Parameters
    ----------
    models : fitted classifier, or a list or dict of them
        Of any library that the workers can import. Each needs ``classes_``.
    X : Dask array or frame of shape (n_rows, n_features)
        Rows that played no part in building any of the models.
    y : Dask array or series, partitioned as `X` is
    delta, rows, n_candidates, margin_thresholds, per_class
        As in `certboost.certify`.
    client : distributed.Client, optional
        The default is the current client.
    **unsupported
        `groups`, `max_answer_error` and ``margin_thresholds="all"`` are refused.

    Returns
    -------
    Certificate

    Examples
    --------
    >>> import dask.array as da
    >>> from distributed import Client
    >>> from sklearn.dummy import DummyClassifier
    >>> model = DummyClassifier().fit([[0], [0], [0]], [False, False, True])
    >>> X = da.arange(100, chunks=25)[:, None]
    >>> with Client(processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None):
    ...     certificate = certify(model, X, X[:, 0] < 8)
    >>> certificate.n_errors, round(certificate.error_bound, 4)
    (8, 0.1397)
    """
    claims = {"delta": delta, "rows": rows, "per_class": per_class, **unsupported}
    candidates = Candidates(
        models, n_candidates=n_candidates, margin_thresholds=margin_thresholds, **claims
    )
    return candidates.certify(partitions_of(client, X, y))


@dataclass(frozen=True, eq=False)
class _Run:
    """One candidate's counts. `winner` describes it, and holds nothing of any row."""

    winner: Winner
    tally: Tally
    hashed: list[Hashed]

    def __add__(self, other: "_Run") -> "_Run":
        hashed = list(map(operator.add, self.hashed, other.hashed))
        return _Run(self.winner, self.tally + other.tally, hashed)

    @property
    def n_losses(self) -> int:
        """The count behind the error bound."""
        return int(self.tally.shares["margin" if self.tally.thresholds else "error"].hits[0, 0])


class Candidates:
    """Models and the claims to make about the best, checked before any row is read.

    `saved` are the certificates that stood beside the models in their files.
    """

    def __init__(
        self,
        models: Any,
        saved: Sequence[Certificate | None] = (),
        /,
        *,
        n_candidates: int | None,
        groups: Any = None,
        **claims: Any,
    ) -> None:
        refuse_groups(groups)
        named = name_models(models)
        self._earlier = [*saved, *earlier_certificates(named)]
        self._named = [(name, for_workers(model)) for name, model in named]
        self._terms = terms = Terms(n_models=paid_for(len(self._named), n_candidates), **claims)
        if terms.margin_thresholds == "all":
            raise Refused(
                "Counts add up over partitions only at thresholds that are fixed in advance. List "
                "the margin thresholds."
            )
        if terms.max_answer_error is not None:
            raise Refused(
                "On a cluster, the cut-offs for answering come from training rows, and a fitted "
                "model offers none. Ask for max_answer_error when you fit, or leave it out."
            )

    def certify(self, partitions: Partitions) -> Certificate:
        runs: list[_Run] = []
        lengths, checksums, signs = [], [], []
        for own, length, checksum, sign in partitions.map(
            partial(_count, self._named, self._terms), "Certifying"
        ):
            runs = list(map(operator.add, runs, own)) if runs and own else runs or own
            lengths.append(length)
            checksums.append(checksum)
            signs.append(sign)
        if not runs:
            raise InputError("There are no held-out rows to count. Give at least one.")
        for hashed in (hashed for run in runs for hashed in run.hashed):
            refuse_overlap(hashed.overlap())
        best = min(runs, key=lambda run: run.n_losses)
        certificate = issue_tally(best.winner, best.tally, len(runs), self._terms)
        notes = report_signs(signs, lengths, checksums) + warn_of_lost_groups(
            self._earlier, "keep one random row of each group"
        )
        return replace(certificate, notes=certificate.notes + notes)


def _count(
    named: list[tuple[str | None, Any]], terms: Terms, part: Part
) -> tuple[list[_Run], int, int | None, tuple[str, ...]]:
    if not len(part):
        return [], 0, None, ()
    runs = [_run(at, name, model, terms, part) for at, (name, model) in enumerate(named)]
    try:
        checksum = checksum_of(part)
    except InputError:  # Cells such as lists, which only another library's model can read.
        checksum = None
    return runs, len(part), checksum, signs_within(part)


def _run(position: int, name: str | None, model: Any, terms: Terms, part: Part) -> _Run:
    hashed: list[Hashed] = []

    def keep_hashes(model: Any, X: Any, y: Ints, classes: tuple[Any, ...]) -> bool:
        hashed.extend(Hashed.of(*found) for found in hashed_parts(model, X, y, classes))
        return bool(hashed)

    run = run_model(position, name, model, part.X, part.y, terms, keep_hashes)
    readout, y = run.readout, run.y
    if readout.open_classes:
        raise InputError(
            f"{type(model).__name__} has no classes_, so each partition would find other classes. "
            "Give the model that attribute."
        )
    tally = tally_rows(
        terms, len(readout.classes), y, readout.predicted, margins=readout.margins(y)
    )
    described = replace(readout, predicted=y[:0], leads=None, sizes=None)
    return _Run(replace(run, readout=described, y=y[:0]), tally, hashed)
