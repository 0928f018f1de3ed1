"""What `predict` writes about each row, as CSV or JSON."""

import json
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import polars as pl

from certboost._base.arrays import Floats
from certboost._base.errors import InputError
from certboost._cli.tables import find_columns
from certboost._model.margins import leads, probabilities
from certboost._model.profile import Profile
from certboost._monitoring.drift import profile_new_rows
from certboost._schema import TextTable
from certboost._schema.spelling import quote
from certboost._storage.model_file import SavedModel
from certboost._tables.csv_writer import to_csv

_JSON = msgspec.json.Encoder(decimal_format="number")


@dataclass(frozen=True)
class Scored:
    """The output for one batch. It is `opening`, each batch's `rows` joined, and `closing`."""

    opening: bytes
    rows: bytes
    joint: bytes
    closing: bytes
    profile: Profile


@dataclass(frozen=True)
class Scorer:
    saved: SavedModel
    keep: Sequence[str]
    n_reasons: int | None
    as_json: bool

    def __call__(self, table: TextTable) -> Scored:
        model = self.saved.model
        names = find_columns(table, self.keep, "--keep")
        kept = {name: _as_given(table, name, self.as_json) for name in names}
        if not model.schema.named and len(table.columns) > len(model.schema.features):
            table = table.without(set(kept) - set(model.schema.names))
        encoded = model.schema.encode(table)
        scores = model.ensemble.scores(encoded, n_jobs=-1)
        results = self._results(table, scores)
        if clash := kept.keys() & results.keys():
            raise InputError(
                f"The output has its own {quote(min(clash))}. Rename yours to keep it."
            )
        columns, profile = kept | results, profile_new_rows(self.saved, table, encoded, scores)
        if self.as_json:
            return Scored(b"[", _to_json(columns)[1:-1], b",", b"]\n", profile)
        header = to_csv({name: [] for name in columns})
        return Scored(header, to_csv(columns).removeprefix(header), b"", b"", profile)

    def _results(self, table: TextTable, scores: Floats) -> dict[str, Any]:
        model, certificate = self.saved.model, self.saved.certificate
        labels = model.labels(scores)
        # Truth values are spelled as in the names of the probability columns.
        columns = {"prediction": labels.astype(str) if labels.dtype == bool else labels}
        for label, chances in zip(model.schema.classes, probabilities(scores).T, strict=True):
            columns[f"p_{label}"] = chances
        if certificate is not None and certificate.max_answer_error is not None:
            columns["answered"] = certificate.answers(leads(scores))
        if self.n_reasons:
            from certboost._model.explain import reasons

            columns |= reasons(model, table, self.n_reasons)
        return columns


def _as_given(table: TextTable, name: str, as_json: bool) -> Any:
    """A column as the file has it, and not as a model would read it."""
    if (typed := table.typed.get(name)) is not None:
        typed = typed.gather(table.rows)
        if typed.dtype.is_numeric() or typed.dtype == pl.Boolean:
            return typed
        if isinstance(typed.dtype, pl.Datetime) and typed.dtype.time_zone:
            return typed.dt.to_string("%Y-%m-%dT%H:%M:%S%.f%:z")
        if typed.dtype == pl.Binary:
            text = [None if value is None else _bytes_as_text(value) for value in typed]
            return pl.Series(text, dtype=pl.String)
        if typed.dtype.is_nested():
            values = msgspec.to_builtins(typed.to_list())
            text = [None if v is None else json.dumps(v, ensure_ascii=False) for v in values]
            return values if as_json else pl.Series(text, dtype=pl.String)
    column = table.column(name)
    cells = column.cells[column.rows]
    if column.holds == "date":
        return pl.Series(np.datetime_as_string(cells, unit="auto")).replace("NaT", None)
    series = pl.Series(cells)
    if typed is None and series.dtype.is_float():
        series = series.fill_nan(None)  # A workbook stores whole numbers as floats.
        if ((series == series.round()) & (series.abs() < 2**53)).all():
            return series.cast(pl.Int64)
    return series


def _bytes_as_text(value: bytes) -> str:
    """Parquet stores a UUID as 16 bytes, and some programs store text as bytes too."""
    text = value.decode(errors="surrogateescape")
    if text.isprintable():
        return text
    return str(uuid.UUID(bytes=value)) if len(value) == 16 else value.hex()


def _to_json(columns: dict[str, Any]) -> bytes:
    lists = (
        values.tolist() if hasattr(values, "tolist") else values for values in columns.values()
    )
    return _JSON.encode([dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)])
