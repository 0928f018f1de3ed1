"""Refuse rows that one of our models was trained or tuned on."""

from typing import Any

from certboost._adapters import index_labels, own_parts
from certboost._adapters.wrappers import transform
from certboost._base.arrays import Ints
from certboost._base.errors import Refused
from certboost._model.overlap import Hashed, Overlap


def hash_for(model: Any, X: Any, y: Ints, classes: tuple[Any, ...]) -> tuple[Hashed, ...]:
    """For each sketch inside `model`, the hashes of the rows as its own model reads them."""
    hashed = []
    for transformers, part in own_parts(model):
        if part.sketch is not None:
            # Some ensembles train their members on class positions instead of labels.
            places = index_labels(classes, part.schema.classes)
            part_y = y if (places < 0).any() else places[y]
            encoded = part.schema.encode(transform(transformers, X))
            hashed.append(Hashed.of(part.sketch, encoded, part_y))
    return tuple(hashed)


def refuse_overlap(overlap: Overlap) -> None:
    if overlap.significant:
        raise Refused(
            f"{_finding(overlap)} Errors on rows that a model was trained or tuned on say nothing "
            "certain about new rows. Certify on rows that it has never seen."
        )


def _finding(overlap: Overlap) -> str:
    if overlap.same_rows:
        return "These are the model's own training rows."
    return (
        f"These rows include the model's training rows: {overlap.n_found:,} of the "
        f"{overlap.n_sketched:,} that it remembers are here, far more than honest duplicates "
        "would explain."
    )
