"""What a model knows of its input: the features, the classes, and how to find them in new rows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from certboost._base.arrays import Ints, Matrix
from certboost._base.errors import InputError, warn
from certboost._schema import spelling
from certboost._schema.column import Column
from certboost._schema.labels import as_labels, distinct_labels
from certboost._schema.notation import DURATION
from certboost._schema.rows import Source, as_matrix, is_sparse, open_source, positions
from certboost._schema.spelling import Value, listing
from certboost._schema.text_table import TextTable
from certboost._schema.whole_file import WholeFile

Kind = Literal["number", "category", "date"]

_LABEL_DTYPES = {"bool", "str", "object", "float16", "float32", "float64"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}


@dataclass(frozen=True, slots=True)
class Feature:
    """A number (true is 1), a date (days since 1970-01-01 in UTC) or a category.

    A category's `levels` are all numbers, or all words without padding.
    """

    name: str
    kind: Kind = "number"
    levels: tuple[Value, ...] = ()


@dataclass(frozen=True)
class Schema:
    """If the rows had no column names, `named` is False and the features are x0, x1, ...
    They were `numbered` if they were a pandas frame in which no column had text for a name.

    A model trained on a file also records all the file's `columns`, those that were `left_out`
    with the reason for each, and the extra spellings of a `missing` value.

    `notation` pairs a feature's name with the way its training cells were written, where they
    showed one. A model keeps the rules of the `version` that fitted it, however it is stored later.
    """

    features: tuple[Feature, ...]
    classes: tuple[Value, ...]
    named: bool = False
    target: str | None = None
    label_dtype: str | None = None
    columns: tuple[str, ...] = ()
    left_out: tuple[tuple[str, str], ...] = ()
    missing: tuple[str, ...] = ()
    notation: tuple[tuple[str, str], ...] = ()
    version: int = 1
    numbered: bool = False

    def __post_init__(self) -> None:
        if self.label_dtype is not None and self.label_dtype not in _LABEL_DTYPES:
            raise ValueError(f"{self.label_dtype!r} is not a type of label")

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features)

    @property
    def class_array(self) -> Any:
        return np.array(self.classes, dtype=self.label_dtype)

    @cached_property
    def n_levels(self) -> Ints:
        return np.array([len(feature.levels) for feature in self.features], dtype=np.int64)

    @cached_property
    def _only_numbers(self) -> bool:
        return not self.missing and all(feature.kind == "number" for feature in self.features)

    def is_encoded(self, X: Any) -> bool:
        """Whether `encode` would change no value of X, and could object only to an infinity."""
        is_floats = type(X) is np.ndarray and X.dtype in (np.float64, np.float32)
        return is_floats and self._only_numbers and X.shape[1:] == (len(self.features),)

    def whole_file(self, batches: Callable[[], Iterable[Any]]) -> WholeFile:
        """`batches` starts a pass over one table."""
        return WholeFile(
            lambda: ((f.kind, column) for X in batches() for f, column in self.find_columns(X))
        )

    def encode(self, X: Any) -> Matrix:
        source = open_source(X)
        if source.matrix is not None and self._only_numbers and self._is_in_order(source):
            return as_matrix(source.matrix, self.names.__getitem__)
        columns, table = self._columns(source, X), self.whole_file(lambda: [X])
        encoded = np.empty((source.shape[0], len(self.features)))
        for j, (feature, column) in enumerate(columns):
            if feature.kind == "category":
                floats = np.append(np.arange(len(feature.levels)), [np.nan, np.nan])
                encoded[:, j] = floats.take(column.codes(feature.levels))
            else:
                settle = column.origin.settle or table.settle
                encoded[:, j] = settle(column, feature.kind).read(feature.kind)
        return encoded

    def unseen(self, X: Any) -> Ints:
        """For each feature, the number of rows whose level the training rows did not have."""
        counts = np.zeros(len(self.features), dtype=np.int64)
        if self.n_levels.any():
            for j, (feature, column) in enumerate(self.find_columns(X)):
                if feature.kind == "category":
                    counts[j] = np.count_nonzero(column.codes(feature.levels) == -2)
        return counts

    def encode_labels(self, y: Any, *, strict: bool = True) -> Ints:
        """Each label's place in `classes`. Any other label is an error, or -1 if not `strict`."""
        found, which = distinct_labels(as_labels(y))
        values = found.tolist()
        places = spelling.match_labels(values, self.classes)
        unknown = [value for value, place in zip(values, places, strict=True) if place < 0]
        if unknown and strict:
            hint = spelling.nearest(str(unknown[0]), map(str, self.classes), at_most=1)
            raise InputError(
                f"The model does not know the label{'s' * (len(unknown) > 1)} {listing(unknown)}; "
                f"its classes are {listing(self.classes, 10)}. {hint and f'{hint} '}"
                "Spell the labels as they were in training."
            )
        if merged := spelling.respellings(values, self.classes, places):
            warn(f"Among the labels, read {merged}.")
        codes: Ints = np.array(places, dtype=np.int64)[which]
        return codes

    def find_columns(self, X: Any) -> Iterator[tuple[Feature, Column]]:
        """Each feature with its column of X, which knows what the model learned of it."""
        return self._columns(open_source(X), X)

    def _columns(self, source: Source, X: Any) -> Iterator[tuple[Feature, Column]]:
        places = self._places(source, isinstance(X, TextTable))
        if is_sparse(source.matrix):
            raise InputError("This model has categories or dates, so its rows cannot be sparse.")
        learned = dict(self.notation)
        for feature, place in zip(self.features, places, strict=True):
            column = source.column(place)
            missing = tuple(dict.fromkeys([*column.notation.missing, *self.missing]))
            way = None if (way := learned.get(feature.name)) == DURATION else way
            notation = replace(column.notation, missing=missing, learned=way, version=self.version)
            yield feature, replace(column, notation=notation)

    def _is_in_order(self, source: Source) -> bool:
        if source.shape[1] != len(self.features):
            return False
        if source.numbered:
            return self._places(source, from_file=False) == list(range(source.shape[1]))
        return source.names in (None, self.names)

    def _names_to_match(self, source: Source, from_file: bool) -> tuple[str, ...] | None:
        """The source's names, in the model's terms, or None if its columns go by position."""
        names, ours = source.names, set(self.names)
        if names and not source.numbered:
            if not self.named:
                return names if from_file and ours <= set(names) else None
            are_words = not any(name in ours or name[:1].isdigit() for name in names)
            return None if self.numbered and are_words else names
        if not source.numbered:
            return None
        plain = positions(source.shape[1])
        if not self.named:
            is_reordered = self.numbered and names and set(names) == set(plain)
            return tuple(f"x{name}" for name in names or ()) if is_reordered else None
        if names is None:
            return plain if ours <= set(plain) else None
        return names if self.numbered or ours & set(names) else None

    def _places(self, source: Source, from_file: bool) -> list[int]:
        """Where each feature stands among the source's columns."""
        names, width = self._names_to_match(source, from_file), source.shape[1]
        if names is not None:
            places = spelling.match(self.names, names)
            # A column that is exactly one feature's is never loosely another's.
            ours = set(self.names)
            absent = [
                name
                for name, place in zip(self.names, places, strict=True)
                if place < 0 or (names[place] != name and names[place] in ours)
            ]
            if absent or len(set(places)) < len(places):
                absent = absent or [name for name in self.names if name not in names]
                hint = spelling.nearest(absent[0], set(names) - ours)
                raise InputError(
                    f"The model needs the column{'s' * (len(absent) > 1)} {listing(absent)}, which "
                    f"these rows lack. {hint or f'They have {listing(names, 8)}.'}"
                )
            return places
        if width != len(self.features):
            raise InputError(
                f"X has {width} features, but certboost is expecting {len(self.features)} features "
                "as input. Without column names on both sides, pass exactly the columns that the "
                "model was trained on, in the same order."
            )
        return list(range(width))
