"""What a model file keeps about the rows behind its certificate."""

from dataclasses import dataclass, replace

from certboost._certificate.certificate import Certificate
from certboost._certificate.design import Design
from certboost._certificate.findings import Basis
from certboost._certificate.provenance import ReadingFlags
from certboost._certificate.terms import Terms


@dataclass(frozen=True, kw_only=True)
class Origin:
    """All that it takes, with the certificate and the original rows, to count again.

    `data_hash` covers the rows as the model reads them, in order, with their labels and groups.
    `unordered_hash` leaves out the order and the groups, so that a mismatch can be explained.
    `group` names the column of groups, if there were groups and they had a name. `reading` is what
    `certboost fit` was told about its file.
    """

    n_rows: int
    data_hash: str
    unordered_hash: str
    seed: int
    holdout: float
    per_class: bool = False
    group: str | None = None
    reading: ReadingFlags | None = None


def basis_of(certificate: Certificate, origin: Origin | None) -> Basis:
    """The certificate's own basis. Version 1 kept none, but all of it follows from the rest."""
    if certificate.basis is not None:
        return certificate.basis
    terms = Terms(
        delta=certificate.delta,
        n_models=certificate.n_models,
        n_attempts=certificate.n_attempts,
        per_class=origin is not None and origin.per_class,
        max_answer_error=certificate.max_answer_error,
    )
    design = Design(method=certificate.method, grouped=certificate.grouped, rules=1)
    if origin is not None:
        columns = {"groups": origin.group} if origin.group else {}
        design = replace(design, seed=origin.seed, holdout=origin.holdout, columns=columns)
    return Basis(terms=terms, design=design)
