"""What a certificate keeps of its rows: hashes to know them again, and counts to draw."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from certboost._adapters import own_model
from certboost._base.arrays import Floats, Ints
from certboost._certificate.claim import Label
from certboost._certificate.description import (
    Description,
    Pairs,
    confusion_of,
    count_pairs,
    featured_class,
    ranking_of,
)
from certboost._certificate.design import Design
from certboost._certificate.provenance import Provenance
from certboost._certify.candidate import Observed
from certboost._certify.rows import Rows
from certboost._schema.fingerprints import digest, open_rows, row_hashes


@dataclass(frozen=True, eq=False)
class Trace:
    """Of one candidate. On a cluster it has only the `pairs`, which add up.

    The costly parts wait until the winner is known: `scores` is as in `Observed`.
    """

    pairs: Pairs
    outputs: str = ""
    y: Ints | None = None
    scores: Callable[[], Floats | None] | None = None
    model: Any = None

    @classmethod
    def of(cls, observed: Observed, design: Design) -> "Trace":
        outcomes, n_classes = observed.outcomes, len(observed.outcomes.classes)
        pairs = count_pairs(outcomes.y, outcomes.predicted, n_classes)
        if design.in_parts:
            return cls(pairs)
        outputs = outcomes.predicted if observed.written is None else observed.written
        scores = observed.scores if n_classes == 2 else None
        y = outcomes.y.astype(np.min_scalar_type(-n_classes))
        return cls(pairs, _hash(outputs), y, scores, observed.model)

    def __add__(self, other: "Trace") -> "Trace":
        return Trace(self.pairs + other.pairs)

    def describe(self, classes: Sequence[Label], pos_label: Label | None) -> Description:
        confusion = confusion_of(self.pairs, classes)
        if self.y is None or self.scores is None or (scores := self.scores()) is None:
            return Description(confusion)
        k = featured_class(self.pairs, classes, pos_label)
        n_flagged = sum(n for (_, said), n in self.pairs.items() if said == k)
        ranking = ranking_of(scores if k else -scores, self.y == k, classes[k], n_flagged)
        return Description(confusion, ranking)


def with_hashes(
    provenance: Provenance,
    design: Design,
    rows: Rows,
    traces: Sequence[Trace],
    selected: int,
    reference: Trace | None,
) -> Provenance:
    winner = traces[selected]
    # A recount trains nothing, so it has only the winner among folds.
    outputs = "".join(trace.outputs for trace in ([winner] if design.sealed else traces))
    per_row = {
        "labels": winner.y,
        "groups": rows.groups,
        "by": rows.slices,
        "weights": rows.weights,
    }
    hashes = {
        **{name: _hash(values) for name, values in per_row.items() if values is not None},
        "features": _features(winner.model, design, rows),
        "outputs": hashlib.sha256(outputs.encode()).hexdigest(),
        "against": reference and reference.outputs,
    }
    is_foreign = winner.model is not None and own_model(winner.model) is None
    return replace(
        provenance,
        library_class=type(winner.model).__name__ if is_foreign else None,
        hashes={name: value for name, value in hashes.items() if value},
    )


def _features(model: Any, design: Design, rows: Rows) -> str | None:
    """Our models' rows count as they read them, so that a frame and its file give one hash."""
    own = own_model(model)
    if model is None or (own and design.sealed):  # There the model's file has the hash.
        return None
    source = open_rows(own.schema.encode(rows.X) if own else rows.X)
    labels = rows.labels if design.sealed else np.zeros(len(rows), np.int8)
    hashes = None if source is None else row_hashes(source, labels)
    return None if hashes is None else digest(hashes)


def _hash(values: Any) -> str:
    """Numbers count to 32 bits, since readers of a file may differ in the last of 64."""
    with np.errstate(over="ignore"):
        rounded = np.ascontiguousarray(values, "<f4") + np.float32(0)  # Adding 0 turns -0 into 0.
    return hashlib.sha256(rounded.data).hexdigest()
