"""Certificates straight from outcomes, for what no entry point lets a test choose."""

import numpy as np

from certboost._certificate.conditions import Conditions
from certboost._certificate.cutoffs import exact_gaps
from certboost._certificate.design import Design
from certboost._certificate.issue import issue
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.tally import count


def tally_rows(terms, y, predicted, classes=(0, 1), **fields):
    gaps = exact_gaps(fields["leads"]) if "leads" in fields else None
    y, predicted = np.asarray(y, np.intp), np.asarray(predicted, np.intp)
    outcomes = Outcomes(classes=classes, y=y, predicted=predicted, gaps=gaps, **fields)
    return count(terms, Design(), outcomes)


def certify_tally(tally, terms):
    return issue(terms, Design(), tally, Conditions())
