"""The rows that a report describes, sorted by the part they played in the certificate."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._base.errors import InputError
from certboost._certificate.description import Description, count_pairs
from certboost._certify.rows import Rows
from certboost._certify.tracing import Trace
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
    def bandless(self) -> str | None:
        """What a band over the margins needs and lacks here, or None if there is one."""
        certificate = self.saved.certificate
        if certificate is None or not self.original:
            return "rows that are known to have been held out"
        if self.main.role != "held-out":
            return f"held-out rows, and the {certificate.method} method holds none out"
        if self.data.groups is not None:
            return "independent rows, and these come in groups"
        if certificate.terms.max_weight is not None:
            return "rows that count alike, and the claims weigh these"
        if certificate.terms.prevalence:
            return "rows like those in use, and these have another prevalence"
        return None

    def description(self) -> Description:
        """The main rows' counts, as a certificate keeps them."""
        model, rows, certificate = self.saved.model, self.main.rows, self.saved.certificate
        classes, scores, y = model.schema.classes, self.scores[rows], self.data.y[rows]
        pairs = count_pairs(y, model.predicted(scores), len(classes))
        trace = Trace(pairs, y=y, scores=lambda: scores[:, 0] if len(classes) == 2 else None)
        return trace.describe(classes, certificate.pos_label if certificate else None)

    def wrong(self, rows: Ints) -> Any:
        return self.saved.model.predicted(self.scores[rows]) != self.data.y[rows]
