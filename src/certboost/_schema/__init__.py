"""How the rows and labels that users hold become the numbers that a model reads."""

from certboost._schema.labels import as_labels
from certboost._schema.learning import learn_schema
from certboost._schema.rows import count_rows, take_rows
from certboost._schema.schema import Feature, Schema
from certboost._schema.text_table import TextTable

__all__ = [
    "Feature",
    "Schema",
    "TextTable",
    "as_labels",
    "count_rows",
    "learn_schema",
    "take_rows",
]
