"""The rows that a report describes, sorted by the part they played in the certificate."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._base.errors import InputError
from certboost._certify.rows import Rows
from certboost._certify.verify import LabelledRows, compare_rows, redraw
from certboost._storage.model_file import SavedModel

Role = Literal["training", "held-out", "given"]


def evenly(n: int, most: int) -> Ints:
    """Evenly spaced positions among `n`, for pictures that cost too much on all the rows."""
    size = min(n, most)
    return np.arange(size) * n // max(size, 1)


@dataclass(frozen=True, eq=False)
class Sample:
    """The positions of some rows. Nothing is known of the part that "given" rows played."""

    role: Role
    rows: Ints

    @property
    def name(self) -> str:
        return f"{len(self.rows):,} {self.role} row{'s' * (len(self.rows) != 1)}"

    def at_most(self, size: int) -> Ints:
        return self.rows[evenly(len(self.rows), size)]


@dataclass(frozen=True, eq=False)
class Review:
    """`difference` says how the rows differ from those of the certificate, if they do."""

    saved: SavedModel
    data: LabelledRows
    scores: Floats
    margins: Floats
    samples: tuple[Sample, ...]
    difference: str | None

    @classmethod
    def of(cls, saved: SavedModel, rows: Rows) -> "Review":
        model, certificate, origin, design = (
            saved.model,
            saved.certificate,
            saved.origin,
            saved.design,
        )
        data = LabelledRows.of(model, rows)
        if not len(data.y):
            raise InputError("There are no rows to describe. Give at least one.")
        every = np.arange(len(data.y))
        samples: tuple[Sample, ...] = (Sample("given", every),)
        difference = None if origin is None else compare_rows(saved, data)
        if certificate is None or origin is None or design is None or difference:
            model.schema.encode_labels(rows.labels)  # Here an unknown label is more likely a slip.
        elif design.on_training_rows:
            samples = (Sample("training", redraw(design, certificate.selected, data).held_out),)
        else:
            split = redraw(design, certificate.selected, data)
            samples = Sample("training", split.training), Sample("held-out", split.held_out)
        scores = model.ensemble.scores(data.encoded, n_jobs=-1)
        margins = np.where(data.y < 0, -1.0, model.margins(scores, np.maximum(data.y, 0)))
        return cls(saved, data, scores, margins, samples, difference)

    @property
    def main(self) -> Sample:
        """The rows that the certificate counted, or all the rows if those are not known."""
        return self.samples[-1]

    @property
    def original(self) -> bool:
        return self.main.role != "given"

    @property
    def has_band(self) -> bool:
        """A band needs independent rows that are known not to have built the model."""
        return self.main.role == "held-out" and self.data.groups is None

    def wrong(self, rows: Ints) -> Any:
        return self.saved.model.predicted(self.scores[rows]) != self.data.y[rows]
