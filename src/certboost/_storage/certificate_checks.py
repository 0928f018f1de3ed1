"""Check a certificate that was read from a file, as far as that can be done without its rows."""

from itertools import pairwise

from certboost._certificate.certificate import Certificate
from certboost._certificate.claims import is_known, kinds_of, words_for
from certboost._certificate.description import Description
from certboost._certificate.design import METHODS
from certboost._certificate.findings import Basis
from certboost._certificate.issue import judge

_MOST_ROWS = 2**53


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def check_certificate(certificate: Certificate) -> None:
    _check_claims(certificate)
    if certificate.basis is not None:
        _check_basis(certificate, certificate.basis)


def check_verdicts(certificate: Certificate) -> None:
    """The headline and the verdicts must follow from the claims."""
    require(
        certificate.error_bound == certificate.claims[0].bound,
        "its error_bound is not that of its first claim",
    )
    try:
        judged = judge(certificate.terms, certificate.claims, certificate.pos_label)
    except KeyError:
        raise ValueError("a requirement has no claim") from None
    stored, due = (
        [(each.kind, each.side, each.value, each.met) for each in requirements]
        for requirements in (certificate.requirements, judged)
    )
    require(stored == due, "its requirements and verdicts do not follow from its terms and bounds")


def _check_claims(certificate: Certificate) -> None:
    shares = [certificate.error_bound, certificate.observed_error]
    shares += [certificate.unpaid_bound or 0, certificate.baseline_error or 0]
    for claim in certificate.claims:
        require(0 <= (claim.count or 0) <= claim.n, "a claim's counts are not possible")
        require(is_known(claim.kind), f"it has a claim of the unknown kind {claim.kind!r}")
        least = words_for(claim).least
        require(
            all(least <= figure <= claim.ceiling for figure in (claim.bound, claim.observed or 0)),
            "the certificate's figures are not possible",
        )
        shares.append(claim.delta)
    for requirement in certificate.requirements:
        kinds = ["error", *(claim.kind for claim in certificate.claims if claim.slice is None)]
        require(requirement.kind in kinds, "a requirement has no claim")
    require(
        all(0 <= share <= 1 for share in shares)
        and 0 < certificate.delta < 1
        and 0 <= (certificate.n_errors or 0) <= certificate.n
        and 0 <= certificate.selected < certificate.n_models
        and certificate.n_attempts >= 1
        and certificate.method in METHODS
        and len(certificate.claims) > 0,
        "the certificate's figures are not possible",
    )


def _check_basis(certificate: Certificate, basis: Basis) -> None:
    kinds_of(basis.terms)
    require(
        all((claim.other_end is not None) == basis.terms.anytime for claim in certificate.claims)
        and 0 <= (basis.lone_bound or 0) <= 1,
        "the certificate's figures are not possible",
    )
    if basis.description is not None:
        require(_is_drawable(basis.description), "the counts for its report are not possible")


def _is_drawable(description: Description) -> bool:
    confusion, ranking = description.confusion, description.ranking
    side, cells = len(confusion.classes) + 1, [n for row in confusion.counts for n in row]
    if [len(row) for row in confusion.counts] != [side] * side:
        return False
    if min(cells) < 0 or not 0 < sum(cells) < _MOST_ROWS:
        return False
    if ranking is None:
        return True
    curves = ranking.positives, ranking.negatives
    return (
        ranking.label in confusion.classes
        and len(ranking.positives) == len(ranking.negatives) > 0
        and ranking.positives[0] + ranking.negatives[0] > 0
        and all(low <= high for curve in curves for low, high in pairwise((0, *curve)))
        and ranking.positives[-1] == sum(confusion.counts[confusion.classes.index(ranking.label)])
        and 0 < ranking.positives[-1] == sum(cells) - ranking.negatives[-1] < sum(cells)
    )
