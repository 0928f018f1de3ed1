"""The kinds of claim, one in each file."""

from collections.abc import Sequence

from certboost._base.errors import InputError
from certboost._certificate.claim import Claim
from certboost._certificate.claims.answering import Answering
from certboost._certificate.claims.auc import Auc
from certboost._certificate.claims.balanced_error import BalancedError
from certboost._certificate.claims.brier import Brier
from certboost._certificate.claims.classes import Classes
from certboost._certificate.claims.cost import Cost
from certboost._certificate.claims.difference import Difference
from certboost._certificate.claims.error import Error
from certboost._certificate.claims.f1 import F1
from certboost._certificate.claims.gaps import Gap
from certboost._certificate.claims.kind import Kind, Need, Words
from certboost._certificate.claims.margins import Margins
from certboost._certificate.claims.prevalence import Prevalence
from certboost._certificate.claims.rates import Rate
from certboost._certificate.claims.slices import Slices
from certboost._certificate.claims.targets import Targets
from certboost._certificate.terms import Terms

# `verify` compares claims by position, so these keep their order among themselves. The last two
# wrap or replace those before them.
KINDS: tuple[type[Kind], ...] = (
    Error,
    Margins,
    Classes,
    Answering,
    Targets,
    Rate,
    F1,
    BalancedError,
    Cost,
    Brier,
    Auc,
    Difference,
    Gap,
    Slices,
    Prevalence,
)


def metric_names() -> list[str]:
    return [name for kind in KINDS if kind.is_metric for name in kind.names]


def is_known(name: str) -> bool:
    return any(name in kind.names for kind in KINDS)


def kinds_of(terms: Terms) -> Sequence[Kind]:
    """The kinds that `terms` asks for. The first one's first claim bounds the error."""
    if unknown := [name for name in terms.wanted if name not in metric_names()]:
        raise InputError(
            f"{unknown[0]!r} is not a metric. Choose among {', '.join(metric_names())}."
        )
    kinds: Sequence[Kind] = []
    for kind in KINDS:
        kinds = kind.join(terms, kinds)
    return kinds


def needs_of(terms: Terms) -> frozenset[Need]:
    return frozenset[Need]().union(*(kind.needs for kind in kinds_of(terms)))


def words_for(claim: Claim) -> Words:
    return next(kind for kind in KINDS if claim.kind in kind.names).words(claim)
