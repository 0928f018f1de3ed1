"""Learn the columns, the classes and the cuts from the training rows of all partitions.

Types and cuts come from a sample. Each of its columns is sorted on its own before it leaves a
worker, so the driver learns which values occur, and never a row. Classes and levels come from all
the training rows.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from certboost._base.errors import InputError
from certboost._base.limits import MAX_CLASSES, MAX_LEVELS, check_limit
from certboost._schema import Feature, Schema, TextTable, learn_schema, spelling
from certboost._schema.cells import from_numpy, from_polars
from certboost._schema.column import Column, Origin
from certboost._schema.labels import distinct_labels
from certboost._schema.levels import match_levels
from certboost._schema.notation import VERSION, Notation
from certboost._schema.rows import open_source
from certboost._schema.targets import choose_classes
from certboost._training.table import Bins
from certboost.dask._draw import Draw
from certboost.dask._partitions import Part, Partitions

# The sample is as large as one machine's, unless that many rows would hold too many cells.
_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 200_000, 10_000, 20_000_000
_ENOUGH_ROWS = 20
_ROW_NUMBER = re.compile(r", row \d+( \(counted from 0\))?")
_LABEL_REMEDY = "Check that the target is the right column, or merge rare classes."


@dataclass(frozen=True)
class ClassSums:
    """The number of one label's rows that weigh more than zero, their total, and the least."""

    n_rows: int = 0
    weight: float = 0.0
    lightest: float = np.inf

    def __add__(self, other: "ClassSums") -> "ClassSums":
        lightest = min(self.lightest, other.lightest)
        return ClassSums(self.n_rows + other.n_rows, self.weight + other.weight, lightest)


@dataclass(frozen=True, eq=False)
class Survey:
    """`sample` is a table that `schema` can encode."""

    schema: Schema
    sums: list[ClassSums]
    sample: Any

    def bins(self, max_bins: int) -> Bins:
        # Sorted again, so that the cuts do not depend on where the partitions end.
        values = np.sort(_without_row_numbers(self.schema.encode, self.sample), axis=0)
        return Bins.learn(values, self.schema.n_levels, max_bins)


@dataclass(eq=False)
class _Findings:
    """`file` is the form of a table that was read from a file, without its cells."""

    names: tuple[str, ...] | None
    file: TextTable | None
    columns: list[list[Any]]
    categorical: set[int]
    label_dtypes: set[Any]
    numbered: bool
    labels: dict[Any, ClassSums] = field(default_factory=dict)

    def absorb(self, other: "_Findings") -> None:
        if (self.names, len(self.columns)) != (other.names, len(other.columns)):
            raise InputError("The partitions have different columns. Give them all the same ones.")
        for ours, theirs in zip(self.columns, other.columns, strict=True):
            ours += theirs
        self.categorical |= other.categorical
        self.label_dtypes |= other.label_dtypes
        for label, sums in other.labels.items():
            self.labels[label] = self.labels.get(label, ClassSums()) + sums
        check_limit(len(self.labels), MAX_CLASSES, "classes or more", _LABEL_REMEDY)


def survey(partitions: Partitions, draw: Draw, categorical: Any) -> Survey:
    parts = filter(None, partitions.map(partial(_look, draw), "Learning the columns"))
    found = next(parts)
    for other in parts:
        found.absorb(other)
    cells = [_joined(pieces) for pieces in found.columns]
    if not any(sums.weight for sums in found.labels.values()):
        raise InputError("Every sample_weight is zero. At least some weights must be above zero.")
    sample, classes = _as_table(found, cells), _classes(found)
    if found.file is None and isinstance(categorical, str) and categorical == "from_dtype":
        categorical = sorted(found.categorical)
    labels = np.resize(classes, len(cells[0]))
    schema = _without_row_numbers(
        learn_schema, sample, labels, categorical=categorical, classes=classes
    )
    schema = replace(schema, target=partitions.target, numbered=found.numbered)
    if found.file is not None:
        schema = _without_counters(schema, sample, draw.n_rows + partitions.n_unlabelled)
    if len(labels) < draw.n_training:
        schema = _with_all_levels(schema, sample, partitions, draw)
    sums = [ClassSums()] * len(schema.classes)
    places = spelling.match(list(found.labels), schema.classes)
    for place, own in zip(places, found.labels.values(), strict=True):
        sums[place] += own
    return Survey(schema, sums, sample)


def _look(draw: Draw, part: Part) -> _Findings | None:
    training, width = draw.training(part), part.X.shape[1]
    if not len(training):
        return None
    size = min(max(_MOST_CELLS // max(width, 1), _FEWEST_ROWS), _MOST_ROWS)
    sampled = draw.sample(part, size)
    if part.weights is not None and size >= draw.n_training:
        sampled = sampled[part.weights[sampled] > 0]
    source = open_source(part.take(sampled))
    columns = [source.column(j) for j in range(width)]
    file = None
    if isinstance(part.X, TextTable):
        file = replace(part.X, cells=dict.fromkeys(part.X.cells), rows=sampled[:0], origin=Origin())
    return _Findings(
        source.names,
        file,
        [[_sorted(column)] for column in columns],
        {j for j, column in enumerate(columns) if column.categorical},
        {part.y.dtype},
        source.numbered,
        _sum_labels(part.y[training], None if part.weights is None else part.weights[training]),
    )


def _sum_labels(labels: Any, weights: Any) -> dict[Any, ClassSums]:
    found, which = distinct_labels(labels)
    check_limit(len(found), MAX_CLASSES, "classes or more", _LABEL_REMEDY)
    weights = np.ones(len(which)) if weights is None else weights
    lightest = np.full(len(found), np.inf)
    np.minimum.at(lightest, which, np.where(weights > 0, weights, np.inf))
    counts = np.bincount(which[weights > 0], minlength=len(found))
    sums = counts.tolist(), np.bincount(which, weights).tolist(), lightest.tolist()
    return dict(zip(found.tolist(), map(ClassSums, *sums), strict=True))


def _sorted(column: Column) -> Any:
    cells = (column.cells if column.holds == "text" else column.stored)[column.rows]
    if isinstance(cells, np.ma.MaskedArray):
        return pl.Series(np.sort(cells.compressed())).extend_constant(None, int(cells.mask.sum()))
    if not isinstance(cells, np.ndarray):
        return cells.sort()
    # An infinite value is refused later, in its partition, where its row is known.
    return np.sort(np.where(np.isinf(cells), np.nan, cells) if cells.dtype.kind == "f" else cells)


def _joined(pieces: list[Any]) -> Any:
    """One column's cells. A piece with no value in it has no type of its own."""
    length = sum(map(len, pieces))
    series = [pl.Series(_in_microseconds(piece), nan_to_null=True) for piece in pieces]
    typed = [piece for piece in series if piece.count()] or series[:1]
    frames = [piece.to_frame("cells") for piece in typed]
    cells = pl.concat(frames, how="vertical_relaxed").to_series()
    return cells.extend_constant(None, length - len(cells))


def _in_microseconds(cells: Any) -> Any:
    is_time = isinstance(cells, np.ndarray) and cells.dtype.kind in "mM"
    return cells.astype(f"{cells.dtype.kind}8[us]") if is_time else cells


def _as_table(found: _Findings, cells: list[Any]) -> Any:
    if not cells:
        raise InputError("X has no columns. There is nothing to learn from.")
    if found.names is None:
        arrays = [column.to_numpy() for column in cells]
        mixed = any(array.dtype.kind not in "biuf" for array in arrays)
        return np.column_stack([array.astype(object) for array in arrays] if mixed else arrays)
    named = dict(zip(found.names, cells, strict=True))
    if found.file is None:
        return pl.DataFrame(named)
    every = {**found.file.cells, **{name: from_polars(named[name], name) for name in named}}
    return replace(found.file, cells=every, rows=np.arange(len(cells[0])))


def _classes(found: _Findings) -> Any:
    labels = list(found.labels)
    is_text = [isinstance(label, str) for label in labels]
    if found.file is not None:
        classes = choose_classes(Counter({k: sums.n_rows for k, sums in found.labels.items()}))
        return np.array(classes, object if isinstance(classes[0], str) else None)
    if any(is_text) and not all(is_text):
        raise InputError("Some partitions' labels are text, and others' are not. Make them alike.")
    return np.array(labels, np.result_type(*found.label_dtypes))


def _without_counters(schema: Schema, sample: TextTable, n_rows: int) -> Schema:
    """Leave out the columns that number the rows, which takes their number to tell."""

    def counts_rows(feature: Feature) -> bool:
        if feature.kind != "number" or feature.name in sample.use or len(sample) < _ENOUGH_ROWS:
            return False
        values = np.unique(sample.column(feature.name).read("number"))
        is_whole = np.array_equal(values, np.rint(values))
        return bool(is_whole and len(values) == len(sample) and np.ptp(values) < n_rows)

    counters = list(filter(counts_rows, schema.features))
    if len(counters) == len(schema.features):
        return schema
    left_out = [(feature.name, "looks like a row ID") for feature in counters]
    features = tuple(feature for feature in schema.features if feature not in counters)
    notation = tuple(pair for pair in schema.notation if pair[0] not in dict(left_out))
    left_out = [*schema.left_out, *left_out]
    return replace(schema, features=features, left_out=tuple(left_out), notation=notation)


def _with_all_levels(schema: Schema, sample: Any, partitions: Partitions, draw: Draw) -> Schema:
    """Add the levels that are too rare to be in the sample."""
    source = open_source(sample)
    places = {name: j for j, name in enumerate(source.names or schema.names)}
    wanted = {at: places[f.name] for at, f in enumerate(schema.features) if f.kind == "category"}
    if not wanted:
        return schema
    features, rare = list(schema.features), defaultdict[int, set[Any]](set)
    job = partial(_new_levels, draw, [(j, features[at].levels) for at, j in wanted.items()])
    for found in partitions.map(job, "Listing levels"):
        for at, values in zip(wanted, found, strict=True):
            rare[at].update(values)
            what = f"levels or more in column {spelling.quote(features[at].name)}"
            n_levels = len(rare[at]) + len(features[at].levels)
            check_limit(n_levels, MAX_LEVELS, what, "Merge its rare levels, or leave it out.")
    for at, new in rare.items():
        if new:
            name, levels = features[at].name, np.array([*features[at].levels, *new], object)
            column = Column(name, from_numpy(levels, name), notation=Notation(schema.missing))
            features[at] = Feature(name, "category", column.levels())
    return replace(schema, features=tuple(features))


def _new_levels(draw: Draw, known: Sequence[tuple[int, Any]], part: Part) -> list[list[Any]]:
    source, new = open_source(part.take(draw.training(part))), []
    for j, levels in known:
        values = source.column(j).distinct()[0]
        places = match_levels(values, levels, VERSION)
        unseen = [value for value, place in zip(values, places, strict=True) if place < 0]
        new.append(unseen[: MAX_LEVELS + 1])
    return new


def _without_row_numbers(function: Any, *arguments: Any, **options: Any) -> Any:
    """A row's place in the sample would only mislead."""
    try:
        return function(*arguments, **options)
    except InputError as error:
        raise InputError(_ROW_NUMBER.sub("", str(error), 1)) from None
