"""Tell a table that version 1 misread from one that has changed since its model was fitted."""

import warnings
from collections.abc import Iterator

from certboost._base.errors import CertboostWarning, InputError
from certboost._certify.rows import Rows
from certboost._certify.verify import LabelledRows, compare_rows
from certboost._cli.tables import Labelled, label_for_model, read_for_model
from certboost._schema import Schema, TextTable, spelling
from certboost._schema.spelling import listing, quote
from certboost._storage.model_file import SavedModel
from certboost._tables.reading import Reading

_REMEDY = (
    "If this is the table that it was fitted to, the certificate is about other rows than the "
    "table's. Fit the model again."
)


def read_original(
    saved: SavedModel,
    data: str,
    reading: Reading,
    target: str | None,
    group: str | None,
) -> Labelled | list[str]:
    """The rows to verify, or if a misread keeps them from matching, sentences on its cause."""
    schema = saved.model.schema
    table = read_for_model(data, reading, schema, target, group)
    if saved.version >= 2:
        return label_for_model(table, schema, target, group)
    causes = list(table.mends)
    try:
        rows = label_for_model(table, schema, target, group)
        causes += _misread_cells(schema, table, rows)
        difference = _difference(saved, rows) if causes else None
    except InputError as error:
        if not causes:
            raise
        difference = str(error)
    if difference:
        misread = f"The release that fitted this model misread such a table: {'; '.join(causes)}."
        return [difference, f"{misread} {_REMEDY}"]
    return rows


def _difference(saved: SavedModel, rows: Labelled) -> str | None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", CertboostWarning)  # The recount gives them.
        return compare_rows(
            saved, LabelledRows.of(saved.model, Rows.of(rows.X, rows.y, rows.groups))
        )


def _misread_cells(schema: Schema, table: TextTable, rows: Labelled) -> Iterator[str]:
    labels = sorted(set(rows.y.tolist()))
    places = spelling.match_labels(labels, schema.classes)
    unknown = [label for label, place in zip(labels, places, strict=True) if place < 0]
    if marks := [label for label in unknown if label in {*spelling.MISSING, *schema.missing}]:
        yield f"its rows of class {listing(marks)} were left out as having no label"
    if not set(apart := spelling.spelled_apart(labels)) <= set(schema.classes):
        yield f"its labels {listing(apart)} were not kept apart"
    if rows.groups is not None and (apart := spelling.spelled_apart(rows.groups.unique())):
        yield f"its groups {listing(apart)} were not kept apart"
    if table.notation.date_order == "ymd":
        for feature in schema.features:
            if feature.kind == "date":
                yield f"any two-digit year that comes first in {quote(feature.name)} was a day"
