"""A folder of Parquet files as partitions, each read as one machine reads a file."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.dataset
from dask.delayed import delayed
from dask.utils import natural_sort_key

from certboost._base.errors import InputError
from certboost._schema import TextTable
from certboost._schema.column import Origin
from certboost._schema.notation import Notation
from certboost._schema.spelling import listing, quote, tidy
from certboost._schema.table_digest import table_digest
from certboost._schema.targets import split_part
from certboost._tables.frames import check_width, is_unnamed_index, table_from_frame
from certboost.dask._cluster import Cluster
from certboost.dask._partitions import Part, Partitions

# Row groups are joined up to this size. One that is larger cannot be read in parts.
_CELLS_IN_A_PARTITION = 2**22
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}|__HIVE_DEFAULT_PARTITION__")


@dataclass(frozen=True)
class View:
    """How the columns are to be read. Rows with no label in the `target` are left out."""

    notation: Notation = field(default_factory=Notation)
    target: str | None = None
    drop: frozenset[str] = frozenset()
    use: frozenset[str] = frozenset()
    categorical: frozenset[str] = frozenset()


class Folder:
    """All files below `path` whose names start with neither a dot nor an underscore, or one file.

    Only their footers are read here. Subfolders such as year=2024 give columns.
    """

    def __init__(self, path: str) -> None:
        try:
            found = _discover(os.path.abspath(path))
            files = sorted(found.get_fragments(), key=lambda file: natural_sort_key(file.path))
            if not files:
                raise InputError(f"The folder {path!r} has no Parquet files.")
            schemas = [file.physical_schema for file in files]
            _check_columns(files, schemas)
            schema = pa.unify_schemas([found.schema, *schemas], promote_options="permissive")
        except (pa.ArrowException, OSError) as error:
            raise InputError(
                f"A cluster reads Parquet files whose columns have the same types, and {path!r} "
                f"holds something else: {str(error).splitlines()[0]}"
            ) from None
        check_width(len(schema))
        self._schema = schema
        self._pieces = [piece for file in files for piece in _cut(file, len(self._schema))]
        if not self._pieces:
            raise InputError(f"There are no rows to read in {path!r}.")

    @property
    def header(self) -> TextTable:
        """A table with the names and no cells, in which to look up the user's columns."""
        names = tuple(tidy(name) for name in self._schema.names if not is_unnamed_index(name))
        return TextTable(dict.fromkeys(names), names, np.arange(0), Origin())

    def partitions(self, cluster: Cluster, view: View) -> Partitions:
        read = [column for column in self._schema if not is_unnamed_index(column.name, view.use)]
        reader = delayed(_Reader(pa.schema(read), view), traverse=False)
        pieces = [delayed(_Reader.read)(reader, *piece) for piece in self._pieces]
        names = [os.path.relpath(fragment.path) for fragment, _ in self._pieces]
        return Partitions(cluster, pieces, names, view.target, view.notation)

    def digest(self, cluster: Cluster, view: View) -> int:
        """The digest that these rows have as one file, whatever `view` leaves out."""
        lengths = tuple(sum(g.num_rows for g in piece.row_groups) for piece, _ in self._pieces)
        whole = replace(self.partitions(cluster, View(view.notation)), lengths=lengths)
        return sum(whole.map(_digest, "Drawing the seed")) % 2**64


def _digest(part: Part) -> int:
    return table_digest(replace(part.X, categorical=frozenset()), part.start)


def _discover(path: str) -> Any:
    """A folder such as code=007 keeps its text. A column that the files hold is read from them."""
    files = pa.dataset.dataset(path, format="parquet")
    values: defaultdict[str, set[str]] = defaultdict(set)
    for file in files.files if os.path.isdir(path) else []:
        for folder in Path(file).relative_to(path).parts[:-1]:
            name, is_named, value = map(unquote, folder.partition("="))
            if is_named and name not in files.schema.names:
                values[name].add(value)
    types = {
        name: pa.int64() if all(map(_PLAIN_INTEGER.fullmatch, found)) else pa.string()
        for name, found in values.items()
    }
    hive = pa.dataset.partitioning(pa.schema(types), flavor="hive")
    return pa.dataset.dataset(path, format="parquet", partitioning=hive)


def _check_columns(files: list[Any], schemas: list[Any]) -> None:
    names = [{name for name in schema.names if not is_unnamed_index(name)} for schema in schemas]
    for file, own in zip(files, names, strict=True):
        if own != names[0]:
            raise InputError(
                f"Only one of {quote(os.path.basename(files[0].path))} and "
                f"{quote(os.path.basename(file.path))} has {listing(sorted(own ^ names[0]))}. Give "
                "all the files the same columns."
            )


def _cut(file: Any, width: int) -> Iterator[tuple[Any, int]]:
    """Runs of row groups, and the number of the file's rows before each."""
    run: list[int] = []
    start = end = 0
    for group in file.row_groups:
        if end > start and (end + group.num_rows - start) * width > _CELLS_IN_A_PARTITION:
            yield file.subset(row_group_ids=run), start
            run, start = [], end
        run.append(group.id)
        end += group.num_rows
    if end > start:
        yield file.subset(row_group_ids=run), start


class _Reader:
    def __init__(self, schema: Any, view: View) -> None:
        self._schema, self._view = schema, view

    def read(self, fragment: Any, start: int) -> Part | InputError:
        """A fault is returned, for the pass that knows the file's name to raise."""
        try:
            frame = pl.DataFrame(fragment.to_table(schema=self._schema, use_threads=False))
            origin = Origin(np.arange(start, start + frame.height) + 1)
            is_scored = self._view.target is None
            return self._as_part(table_from_frame(frame, self._view.notation, origin, is_scored))
        except (pa.ArrowException, OSError) as error:
            return InputError(
                f"A worker cannot read this file. It must be whole, and at the same path on every "
                f"machine: {error}"
            )
        except InputError as error:
            return error

    def _as_part(self, table: TextTable) -> Part:
        view = self._view
        categorical = table.categorical | view.categorical
        table = replace(table, use=view.use, categorical=categorical).without(view.drop)
        if view.target is None:
            return Part(table)
        X, y, tally = split_part(table, view.target)
        return Part(X, y, tally=tally)
