"""`certboost predict`: score a table with a saved model."""

import re
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

import click
import msgspec
import numpy as np
import polars as pl

from certboost._base.arrays import Floats, Matrix
from certboost._base.atomic import write_atomically
from certboost._base.errors import InputError
from certboost._cli import cluster
from certboost._cli.destination import check_destination
from certboost._cli.output import json_option
from certboost._cli.tables import find_columns, read_rows, table_options
from certboost._model.margins import leads, probabilities
from certboost._monitoring.drift import find_drift, profile_new_rows, tell_drift
from certboost._schema import TextTable
from certboost._schema.spelling import quote
from certboost._storage.model_file import SavedModel, read_model
from certboost._tables.csv_writer import to_csv
from certboost._tables.table import Reading

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@click.command("predict")
@click.argument("model", type=click.Path(exists=True, dir_okay=False))
@click.argument("data", type=cluster.DATA_OR_FOLDER)
@click.option("-o", "--output", metavar="FILE", help="Write here instead of to standard output.")
@click.option("--keep", multiple=True, metavar="COLS", help="Copy these columns to the output.")
@click.option(
    "--reasons", type=click.IntRange(1), metavar="K", help="Name each row's K main reasons."
)
@click.option("--strict", is_flag=True, help="Exit 1 if the rows are unlike the certified ones.")
@json_option
@cluster.cluster_options
@table_options
def command(
    *,
    model: str,
    data: str,
    output: str | None,
    keep: Sequence[str],
    reasons: int | None,
    strict: bool,
    as_json: bool,
    reading: Reading,
    where: cluster.Where | None,
) -> None:
    """Score the rows of the table DATA with MODEL.

    Writes CSV in the order of the rows: the prediction, a probability p_<class> for each class and,
    if the model abstains, whether it answered. Columns are matched by name, and others are ignored.

    \b
    Example:
      certboost predict model.json new.csv --keep id -o scored.csv
    """
    output = None if output == "-" else output
    if output is not None:
        check_destination(output, model, data)
    saved = read_model(model)
    score, render = partial(_score, saved, keep, reasons), _to_json if as_json else to_csv
    if where is not None:
        with cluster.predict_folder(where, saved, data, reading, output, score, render) as scored:
            tell_drift(find_drift(saved, scored.profile), strict)
            for piece in scored.pieces:
                _write(piece, output)
        return
    columns, table, encoded, scores = score(read_rows(data, reading, saved.model.schema))
    tell_drift(find_drift(saved, profile_new_rows(saved, table, encoded, scores)), strict)
    _write(render(columns), output)


def _score(
    saved: SavedModel, keep: Sequence[str], n_reasons: int | None, table: TextTable
) -> tuple[dict[str, Any], TextTable, Matrix, Floats]:
    """The output's columns, the table as the model reads it, its encoding and its scores."""
    schema = saved.model.schema
    kept = {name: _as_given(table, name) for name in find_columns(table, keep, "--keep")}
    if not schema.named and len(table.columns) > len(schema.features):
        table = table.without(set(kept) - set(schema.names))
    encoded = schema.encode(table)
    scores = saved.model.ensemble.scores(encoded)
    results = result_columns(saved, table, encoded, scores, n_reasons)
    if clash := kept.keys() & results.keys():
        raise InputError(f"The output has its own {quote(min(clash))}. Rename yours to keep it.")
    return kept | results, table, encoded, scores


def result_columns(
    saved: SavedModel, table: TextTable, encoded: Matrix, scores: Floats, n_reasons: int | None
) -> dict[str, Any]:
    model, certificate = saved.model, saved.certificate
    labels = model.labels(scores)
    # Truth values are spelled as in the names of the probability columns.
    columns = {"prediction": labels.astype(str) if labels.dtype == bool else labels}
    for label, chances in zip(model.schema.classes, probabilities(scores).T, strict=True):
        columns[f"p_{label}"] = chances
    if certificate is not None and certificate.max_answer_error is not None:
        columns["answered"] = certificate.answers(leads(scores))
    if n_reasons:
        from certboost._model.explain import reasons

        columns |= reasons(model, table, n_reasons)
    return columns


def _as_given(table: TextTable, name: str) -> pl.Series:
    column = table.column(name)
    cells = column.cells[column.rows]
    if column.holds == "date":
        text = np.datetime_as_string(cells, unit="auto")
        return pl.Series(text).replace("NaT", None)
    series = pl.Series(cells)
    if series.dtype.is_float():
        series = series.fill_nan(None)
        if ((series == series.round()) & (series.abs() < 2**53)).all():
            return series.cast(pl.Int64)
    return series


def _to_json(columns: dict[str, Any]) -> bytes:
    lists = (
        values.tolist() if hasattr(values, "tolist") else values for values in columns.values()
    )
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]
    return msgspec.json.encode(rows) + b"\n"


def _write(content: bytes, output: str | None) -> None:
    if output is not None:
        write_atomically(output, content)
    elif sys.stdout.isatty():
        click.echo(_CONTROL.sub(lambda found: repr(found[0])[1:-1], content.decode()), nl=False)
    else:
        click.echo(content, nl=False)
