"""Labelled rows, with whatever else is known of each, checked once."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._base.errors import InputError
from certboost._certificate.claim import Label
from certboost._certificate.design import Design
from certboost._certificate.terms import Terms
from certboost._certify.signs import Signs
from certboost._sampling.independence import signs_of_dependence
from certboost._sampling.latest import split_by_time
from certboost._sampling.order import sign_of_sorting
from certboost._sampling.slices import read_slices, read_weights
from certboost._sampling.split import Split, draw_splits, number_groups
from certboost._sampling.times import Times, read_times
from certboost._sampling.trends import Dates, date_columns
from certboost._schema import as_labels, count_rows, take_rows

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False, kw_only=True)
class Rows:
    """`X` holds the features. For columns of scores it is the file that they came from, or None.

    `groups` are numbered by first appearance, and `slices` are positions in `slice_names`. `known`
    is what reading the rows has shown already.
    """

    X: Any
    labels: Any
    has_features: bool = True
    groups: Ints | None = None
    weights: Floats | None = None
    times: Times | None = None
    slices: Ints | None = None
    slice_names: tuple[Label, ...] = ()
    known: Signs = field(default_factory=Signs)

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        groups: Any = None,
        by: Any = None,
        weights: Any = None,
        time: Any = None,
        **rest: Any,
    ) -> Self:
        labels = as_labels(y)
        n = len(labels)
        if X is not None:
            check_length(count_rows(X), n)
        names, slices = ((), None) if by is None else read_slices(by, X, n)
        return cls(
            X=X,
            labels=labels,
            groups=number_groups(groups, n),
            weights=None if weights is None else read_weights(weights, n),
            times=None if time is None else read_times(time, n, X),
            slices=slices,
            slice_names=names,
            **rest,
        )

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Ints) -> Self:
        parts = {name: getattr(self, name) for name in ("labels", "groups", "weights", "slices")}
        taken = {name: values[rows] for name, values in parts.items() if values is not None}
        times = self.times and self.times.take(rows)
        return replace(self, X=take_rows(self.X, rows), times=times, **taken)

    @cached_property
    def dates(self) -> Dates:
        return {} if self.X is None else dict(date_columns(self.X))

    def splits(self, design: Design) -> list[Split]:
        """The ways in which a design that seals rows divides these."""
        assert design.seed is not None
        if design.method != "time":
            return draw_splits(design.method, len(self), self.groups, design.holdout, design.seed)
        assert self.times is not None
        return [split_by_time(self.times, self.groups, design.holdout)]

    def context(self, terms: Terms) -> dict[str, Any]:
        """The fields of `Outcomes` that are the same for every candidate."""
        cap, weights = terms.max_weight, self.weights
        return {
            "groups": self.groups,
            "weights": None if weights is None or cap is None else np.minimum(weights / cap, 1.0),
            "slices": self.slices,
            "slice_names": self.slice_names,
        }

    def signs(self, design: Design) -> Signs:
        """What the rows show, whatever the candidate."""
        found = list(self.known.warnings)
        if not design.grouped and design.method != "ledger" and self.X is not None:
            # Scores often tie, so in a file of them only an ID can speak against independence.
            found += signs_of_dependence(self.X, self.labels if self.has_features else None)
        if design.sealed and design.method != "time" and design.seed_from == "user":
            found += sign_of_sorting(self.X, self.labels)
        return replace(self.known, n_rows=len(self), warnings=tuple(found))

    @property
    def whole(self) -> Self | None:
        return self

    @property
    def header(self) -> Any:
        return self.X

    def total(self, job: Callable[["Rows"], Result]) -> Result | None:
        """One machine's rows are a source with a single part."""
        return job(self) if len(self) else None


def check_length(n_rows: int, n_labels: int) -> None:
    if n_rows != n_labels:
        raise InputError(
            f"X and y have inconsistent numbers of samples: {n_rows:,} rows and {n_labels:,} "
            "labels. Give one label for each row."
        )


def column_names(**given: Any) -> dict[str, str]:
    """The name of each option's column, where it was given by name or as a named series."""
    names = {k: v if isinstance(v, str) else getattr(v, "name", None) for k, v in given.items()}
    return {option: name for option, name in names.items() if isinstance(name, str) and name}
