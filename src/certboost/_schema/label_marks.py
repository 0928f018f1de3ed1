"""Labels that look like marks for a missing value, such as NA, which may be North America."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from certboost._base.errors import InputError
from certboost._schema import spelling
from certboost._schema.notation import Notation
from certboost._schema.spelling import Value, listing, quote

_CODE = re.compile("[A-Z][A-Z0-9]{1,4}")
_ANSWERS = {"yes", "no", "y", "n", "true", "false", "t", "f"}


@dataclass(frozen=True)
class LabelTally:
    """The `labels` that occur, the `marks` taken for no label, and all the rows without one."""

    labels: frozenset[Value] = frozenset()
    marks: Counter[Value] = field(default_factory=Counter)
    n_unlabelled: int = 0

    def __add__(self, other: "LabelTally") -> "LabelTally":
        n_unlabelled = self.n_unlabelled + other.n_unlabelled
        return LabelTally(self.labels | other.labels, self.marks + other.marks, n_unlabelled)

    def open_marks(self, notation: Notation) -> list[Value]:
        """The marks that could be words like the labels, and that the user has not spoken of."""
        if all(_is_number_or_answer(label) for label in self.labels):
            return []
        words = [mark for mark in self.marks if re.search("[A-Za-z]{2}|/", str(mark))]
        return [word for word in words if word not in notation.missing]

    def describe_marks(self) -> str:
        """A sentence that names the marks, after a space; empty if all such rows are blank."""
        if not self.marks:
            return ""
        found = listing([f"{n:,} have {quote(m)}" for m, n in self.marks.items()], quoted=False)
        return f" Of these, {found}; if that is a class, name it with --class."


def is_named_class(mark: Value, notation: Notation) -> bool:
    """Whether the model or the user has named this mark as a class."""
    numbers = {spelling.as_number(name) for name in notation.classes} - {None}
    return mark in notation.classes or spelling.as_number(mark) in numbers


def is_na_a_code(values: Collection[Value], notation: Notation) -> bool:
    """Whether NA stands among codes such as EU or APAC, and the user has not called it missing."""
    others = (str(value) for value in (*values, *notation.classes) if value not in spelling.MISSING)
    return (
        "NA" in values
        and "NA" not in notation.missing
        and any(_CODE.fullmatch(word) and not _is_number_or_answer(word) for word in others)
    )


def unclear_mark(mark: Value, target: str, why: str) -> InputError:
    return InputError(
        f"In {quote(target)}, {quote(mark)} could be a class or a missing label: {why}. Say which "
        f"with --class {quote(mark)} or --missing {quote(mark)}."
    )


def _is_number_or_answer(label: Value) -> bool:
    return spelling.as_number(label) is not None or str(label).lower() in _ANSWERS
