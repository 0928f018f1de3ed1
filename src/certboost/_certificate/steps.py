"""The steps from the observed error to its bound. Only their sum is a claim."""

import math
from dataclasses import dataclass

import numpy as np

from certboost._certificate.design import METHODS
from certboost._certificate.findings import Findings
from certboost._certificate.shares import Level
from certboost._certificate.tally import level_of


@dataclass(frozen=True)
class Step:
    name: str
    size: float
    reason: str


def level_paid(certificate: Findings) -> Level:
    """The level of one part of δ, with every choice paid for but a ledger's looks."""
    if basis := certificate.basis:
        return level_of(basis.terms, basis.design, len(basis.thresholds))
    return Level(certificate.claims[0].delta, math.log(_n_runs(certificate)))


def steps_to_bound(certificate: Findings) -> list[Step]:
    """Each ends at a figure that `issue` worked out. There are none if no error was observed."""
    first, bound, basis = certificate.claims[0], certificate.error_bound, certificate.basis
    if first.observed is None or certificate.unpaid_bound is None or first.observed > bound:
        return []
    unit = "groups" if certificate.grouped else "rows"
    ends = [("Observed error", certificate.observed_error, _counted(certificate, unit))]
    if first.threshold:
        ends.append(("Close calls", first.observed, "Right, but within the lowest threshold."))
    luck = f"These {unit} may have been lucky ones"
    luck += ", at this look or any other." if certificate.terms.anytime else "."
    ends.append(("Sampling slack", certificate.unpaid_bound, luck))
    chosen, shared = _choices(certificate), "The claims that were asked for share δ."
    if first.delta >= certificate.delta:
        ends.append(("Price of selection", bound, chosen or f"Nothing was chosen on these {unit}."))
    elif not chosen:
        ends.append(("Price of other claims", bound, shared))
    elif basis and basis.lone_bound is not None:
        ends.append(("Price of selection", basis.lone_bound, chosen))
        ends.append(("Price of other claims", bound, shared))
    else:  # Version 1 did not keep the figure between the two.
        ends.append(("Both prices", bound, f"{chosen} {shared}"))
    names, heights, reasons = zip(*ends, strict=True)
    sizes = np.diff(np.minimum(np.maximum.accumulate(heights), bound), prepend=0.0)
    return list(map(Step, names, sizes.tolist(), reasons))


def _n_runs(certificate: Findings) -> int:
    return certificate.n_models * certificate.n_attempts


def _counted(certificate: Findings, unit: str) -> str:
    terms = certificate.terms
    how = ", by weight" * (terms.max_weight is not None)
    how += ", and carried over to the prevalence in use" * bool(terms.prevalence)
    return f"What was counted on {certificate.n:,} {unit}{how}."


def _choices(certificate: Findings) -> str:
    method, choices = METHODS[certificate.method], []
    if method.counts == "training":
        choices.append("The stumps and their weights were chosen on the counted rows.")
    elif certificate.method == "ledger":
        choices.append("The ledger charges for every look at these rows.")
    if certificate.n_models > 1:
        choices.append(f"The best of {certificate.n_models:,} {method.picks_among} was kept.")
    if certificate.n_attempts > 1:
        choices.append(f"{certificate.n_attempts:,} attempts were planned.")
    if certificate.basis and len(tried := certificate.basis.thresholds) > 1:
        choices.append(f"The threshold was chosen among {len(tried):,}.")
    return " ".join(choices)
