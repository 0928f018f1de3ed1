"""What can be certified: a model, a column of its outputs, or a fold that is yet to be trained."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from certboost._base.arrays import Floats
from certboost._base.errors import InputError, Refused
from certboost._certificate.claim import Label
from certboost._certificate.claims import needs_of
from certboost._certificate.conditions import Conditions
from certboost._certificate.design import Design
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.tally import Tally
from certboost._certificate.terms import Terms
from certboost._certify.rows import Rows
from certboost._model.overlap import Hashed
from certboost._schema.spelling import listing

UNCHANGED = "The model in use is this one, unchanged, and is not refitted afterwards."


@dataclass(frozen=True, eq=False)
class Observed:
    """`hashed` has the rows' hashes for each part of the model that remembers its training rows.

    `sealed` holds the observed rows, if certboost sealed them on one machine. The outcomes came
    from a `model`, or from `written` scores. For two classes, `scores` gives those towards the
    second, if there are any.
    """

    outcomes: Outcomes
    conditions: Conditions
    hashed: tuple[Hashed, ...] = ()
    sealed: Rows | None = None
    model: Any = None
    written: Any = None
    scores: Callable[[], Floats | None] | None = None


class Candidate(ABC):
    def earlier(self) -> Design | None:
        """The design of a certificate that the model had before."""
        return None

    def check(self, terms: Terms, design: Design, header: Any) -> None:  # noqa: B027
        """Raise if it cannot be certified, as far as that shows without reading a row."""

    @abstractmethod
    def observe(self, terms: Terms, design: Design, rows: Rows) -> Observed: ...

    def deployed(self, conditions: Conditions, tally: Tally) -> Conditions:
        """The conditions once the tally has fixed any decision threshold."""
        return conditions


def positive_among(classes: Sequence[Label], terms: Terms) -> int:
    """The position of the positive class, once the terms are found to suit these classes."""
    needs = needs_of(terms)
    if "two classes" in needs and len(classes) != 2:
        raise Refused(
            f"The AUC, another prevalence and a chosen threshold are for two classes, and there "
            f"are {len(classes):,}: {listing(classes)}. Leave that option out."
        )
    named: list[tuple[str, Any]] = [("costs (--cost)", label) for label, _ in terms.costs]
    named += [("pos_label (--pos-label)", terms.pos_label)] * (terms.pos_label is not None)
    for option, label in named:
        if label not in classes:
            raise InputError(
                f"{option} names {label!r}, but the classes are {listing(classes, 10)}."
            )
    if terms.pos_label is not None:
        return classes.index(terms.pos_label)
    if "positive" not in needs:
        return min(1, len(classes) - 1)
    if 1 not in classes or not has_default_positive(classes):
        raise InputError(
            f"The classes are {listing(classes, 10)}. Say with pos_label (--pos-label) which of "
            "them is the positive one."
        )
    return classes.index(1)


def has_default_positive(classes: Sequence[Label]) -> bool:
    return set(classes) <= {0, 1} or set(classes) <= {-1, 1}
