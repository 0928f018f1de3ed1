"""A trained model: the function, how its input is read, and the record of its training."""

import hashlib
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._base.errors import InputError
from certboost._model.ensemble import Ensemble
from certboost._model.margins import predicted_classes, raw_margins
from certboost._model.sketch import RowSketch
from certboost._model.threshold import Threshold
from certboost._schema import Schema

_DECIDING_ARRAYS = (
    "tree_start",
    "feature",
    "threshold",
    "missing_left",
    "left",
    "level_start",
    "levels",
    "value",
    "output",
)


@dataclass(frozen=True)
class History:
    """Each kept round's weighted error ε and the log of the mean training loss after it."""

    errors: tuple[float, ...]
    log_losses: tuple[float, ...]
    stop_reason: str


@dataclass(frozen=True, eq=False)
class Model:
    """`settings` holds the `BoostClassifier` parameters that trained it, as JSON values."""

    schema: Schema
    ensemble: Ensemble
    history: History
    settings: dict[str, Any]
    sketch: RowSketch | None = None
    threshold: Threshold | None = None

    @cached_property
    def digest(self) -> str:
        """SHA-256 of all that decides a prediction. It detects change; it is not a signature.

        The notation is left out, so that a table gives one hash however it was saved.
        """
        features = [(f.name, f.kind, f.levels) for f in self.schema.features]
        shape = [self.ensemble.n_outputs, self.ensemble.trees_per_round]
        digest = hashlib.sha256(msgspec.json.encode([features, self.schema.classes, shape]))
        for name in _DECIDING_ARRAYS:
            array = getattr(self.ensemble, name)
            digest.update(len(array).to_bytes(8, "little"))
            digest.update(array.astype(array.dtype.newbyteorder("<")).tobytes())
        if self.schema.missing and self.schema.version >= 2:
            digest.update(msgspec.json.encode(sorted(self.schema.missing)))
        if self.threshold is not None:
            digest.update(f"{self.threshold.positive} {self.threshold.score.hex()}".encode())
        return digest.hexdigest()

    def with_threshold(self, score: float, pos_label: Any) -> "Model":
        """The model that predicts `pos_label` where the score towards it is at least `score`."""
        classes = self.schema.classes
        if len(classes) != 2 or pos_label not in classes:
            raise InputError(
                f"A threshold needs two classes, with pos_label among them; got {pos_label!r} and "
                f"the classes {list(classes)}."
            )
        if not math.isfinite(score):
            raise InputError(f"A threshold must be a finite score; got {score!r}.")
        return replace(self, threshold=Threshold(classes.index(pos_label), float(score)))

    def scores(self, X: Any, n_jobs: int | None = 1) -> Floats:
        """The scores of rows as the user holds them, shape (n, n_outputs)."""
        scores = self.ensemble.vetted_scores(X, n_jobs) if self.schema.is_encoded(X) else None
        return self.ensemble.scores(self.schema.encode(X), n_jobs) if scores is None else scores

    def predicted(self, scores: Floats) -> Ints:
        """The index of each row's class. Every prediction of this model is made here."""
        if self.threshold is None:
            return predicted_classes(scores)
        return (scores[:, 0] > self.threshold.boundary).astype(np.intp)

    def labels(self, scores: Floats) -> Any:
        return self.schema.class_array[self.predicted(scores)]

    def centred(self, scores: Floats) -> Floats:
        """The scores measured from the threshold, which leads and margins rest on."""
        return scores if self.threshold is None else scores - self.threshold.cut

    def margins(self, scores: Floats, y: Ints, n_rounds: int | None = None) -> Floats:
        """Margins in [-1, 1], for class indices `y` and the scores after `n_rounds`, or all."""
        ensemble = self.ensemble
        # With a tree for each class, one round can raise the true class and lower another.
        reach = ensemble.round_weights[:n_rounds].sum() * min(ensemble.trees_per_round, 2)
        reach += abs(self.threshold.cut) if self.threshold else 0.0
        return np.clip(raw_margins(self.centred(scores), y) / (reach or 1.0), -1.0, 1.0)
