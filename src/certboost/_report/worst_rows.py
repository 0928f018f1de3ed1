"""The rows that the model most firmly disagrees with."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from certboost._model.margins import probabilities
from certboost._report.ink import clipped
from certboost._report.review import Review
from certboost._report.units import spell_value
from certboost._schema import TextTable

N_ROWS = 12
_WIDTH = 22


@dataclass(frozen=True)
class WorstRow:
    """`chance` is the probability that the model gives to the row's label."""

    place: str
    role: str
    label: str
    predicted: str
    chance: str
    margin: str
    cells: tuple[str, ...]


def worst_rows(review: Review, features: list[int]) -> list[WorstRow]:
    """The lowest margins, worst first, with their values of the given features."""
    data, schema = review.data, review.saved.model.schema
    rows = np.argsort(review.margins, kind="stable")[:N_ROWS]
    rows = rows[review.margins[rows] < 0] if review.margins[rows[0]] < 0 else rows
    scores = review.scores[rows]
    chances = np.where(
        data.y[rows] < 0, 0, probabilities(scores)[np.arange(len(rows)), data.y[rows]]
    )
    values: Any = data.encoded[rows][:, features]
    values = values if isinstance(values, np.ndarray) else values.toarray()
    main, classes = np.isin(rows, review.main.rows), review.saved.model.predicted(scores)
    return [
        WorstRow(
            place=data.rows.X.place(row) if isinstance(data.rows.X, TextTable) else f"row {row}",
            role=review.samples[-1 if main[i] else 0].role,
            label=clipped(data.rows.labels[row], _WIDTH),
            predicted=clipped(schema.classes[predicted], _WIDTH),
            chance="<0.1%" if chances[i] < 0.001 else f"{chances[i]:.1%}",
            margin=f"{review.margins[row]:#.3g}".replace("-", "−"),
            cells=tuple(
                clipped(spell_value(schema.features[j], value), _WIDTH)
                for j, value in zip(features, values[i], strict=True)
            ),
        )
        for i, (row, predicted) in enumerate(zip(rows, classes, strict=True))
    ]
