"""Record where a certificate came from, and count it again from the original rows."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from certboost._base.arrays import Ints, Matrix
from certboost._base.errors import CertboostWarning, InputError, Refused
from certboost._certificate.certificate import Certificate, Claim
from certboost._certificate.held_out import Terms
from certboost._certify.sealed import count_held_out
from certboost._model import Model
from certboost._model.profile import profile_rows
from certboost._sampling.split import N_FOLDS, Split, draw_pilot, draw_splits, number_groups
from certboost._schema import as_labels, count_rows, take_rows
from certboost._schema.fingerprints import digest, row_hashes, scramble
from certboost._schema.rows import open_source
from certboost._storage.model_file import SavedModel
from certboost._storage.origin import Origin
from certboost._training.votes.self_certified import METHODS, recount_self_certified

_FIGURES = (
    "n",
    "n_errors",
    "observed_error",
    "error_bound",
    "n_models",
    "n_thresholds",
    "unpaid_bound",
    "baseline_error",
    "answer_cutoff",
)
# Special functions differ in their last digits between machines.
_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """Rows as the user holds them, and as one model reads them. -1 is a class that it lacks."""

    X: Any
    labels: Any
    groups: Ints | None
    encoded: Matrix
    y: Ints

    @classmethod
    def of(cls, model: Model, X: Any, y: Any, groups: Any = None) -> "LabelledRows":
        labels = labels_for(X, y)
        classes = model.schema.encode_labels(labels, strict=False)
        return cls(X, labels, number_groups(groups, len(labels)), model.schema.encode(X), classes)

    def hashes(self) -> tuple[str, str]:
        """Of the rows in order with their groups, and of the rows alone in any order."""
        rows = row_hashes(open_source(self.encoded), self.y)
        assert rows is not None
        groups = 0 if self.groups is None else scramble(self.groups.astype(np.uint64) + 1)
        return digest(rows + groups), digest(np.sort(rows))


def labels_for(X: Any, y: Any) -> Any:
    labels = as_labels(y)
    if count_rows(X) != len(labels):
        raise InputError(
            f"X and y have inconsistent numbers of samples: {count_rows(X):,} rows and "
            f"{len(labels):,} labels. Pass one label for each row."
        )
    return labels


def record(model: Model, certificate: Certificate, rows: LabelledRows, **origin: Any) -> SavedModel:
    """Keep what `verify` and the check for drift need. `origin` has the settings of the split."""
    data_hash, unordered_hash = rows.hashes()
    source = Origin(
        n_rows=len(rows.y), data_hash=data_hash, unordered_hash=unordered_hash, **origin
    )
    counted = redraw(certificate, source, rows).held_out
    encoded = rows.encoded[counted]
    profile = profile_rows(
        model,
        take_rows(rows.X, counted),
        encoded,
        model.ensemble.scores(encoded),
        groups=None if rows.groups is None else rows.groups[counted],
    )
    return SavedModel(model, certificate, source, profile)


def redraw(certificate: Certificate, origin: Origin, rows: LabelledRows) -> Split:
    """The certificate's split. Without a holdout: the pilot rows, and the counted rows."""
    if certificate.method in METHODS:
        return Split(*map(np.sort, draw_pilot(rows.y, origin.seed)))
    splits = draw_splits(certificate.method, len(rows.y), rows.groups, origin.holdout, origin.seed)
    return splits[min(certificate.selected, len(splits) - 1)]


def compare_rows(saved: SavedModel, rows: LabelledRows) -> str | None:
    """How the rows differ from those that were given to `fit`, or None if they do not."""
    certificate, origin = recountable(saved)
    if len(rows.y) != origin.n_rows:
        return f"Found {len(rows.y):,} labelled rows, and `fit` was given {origin.n_rows:,}."
    data_hash, unordered_hash = rows.hashes()
    if unordered_hash != origin.unordered_hash:
        return "At least one value or label differs from the rows that `fit` was given."
    if data_hash == origin.data_hash:
        return None
    if (rows.groups is None) == (certificate.n_errors is None):
        had = "had groups: pass them too (--group)" if rows.groups is None else "had no groups"
        return f"The rows that `fit` was given {had}."
    changed = "order" if rows.groups is None else "order or their grouping"
    return f"These are the rows that `fit` was given, but their {changed} has changed."


def find_mismatches(saved: SavedModel, rows: LabelledRows) -> list[str]:
    """A sentence for each way in which the rows do not give the stored certificate."""
    certificate, origin = recountable(saved)
    if difference := compare_rows(saved, rows):
        return [difference]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", CertboostWarning)  # `fit` has given them already.
            recounted = _recount(saved.model, certificate, origin, rows)
    except Refused as refusal:
        return [str(refusal)]
    return list(_differences(certificate, recounted))


def recountable(saved: SavedModel) -> tuple[Certificate, Origin]:
    if saved.certificate is None or saved.origin is None:
        lacks = "has no certificate" if saved.certificate is None else "does not record its split"
        raise InputError(
            f"The model {lacks}, so there is nothing to recount. Certify it on fresh rows with "
            "`certify`, or train one with `certboost fit` or CertifiedClassifier."
        )
    return saved.certificate, saved.origin


def _recount(model: Model, stored: Certificate, origin: Origin, rows: LabelledRows) -> Certificate:
    paid: dict[str, Any] = {"delta": stored.delta, "n_attempts": stored.n_attempts}
    if stored.method in METHODS:
        return recount_self_certified(
            model, rows.X, rows.labels, method=stored.method, seed=origin.seed, **paid
        )
    terms = Terms(
        n_models=N_FOLDS if stored.method == "folds" else 1,
        per_class=origin.per_class,
        max_answer_error=stored.max_answer_error,
        **paid,
    )
    split = redraw(stored, origin, rows)
    return count_held_out(model, rows.X, rows.labels, rows.groups, split, terms).certificate()


def _differences(stored: Certificate, recounted: Certificate) -> Iterator[str]:
    yield from _unequal("", stored, recounted, _FIGURES)
    if len(stored.claims) != len(recounted.claims):
        yield f"It makes {len(stored.claims)} claims, and the recount {len(recounted.claims)}."
        return
    names = [field.name for field in fields(Claim)]
    for number, (old, new) in enumerate(zip(stored.claims, recounted.claims, strict=True), 1):
        yield from _unequal(f" in claim {number}", old, new, names)


def _unequal(where: str, stored: Any, recounted: Any, names: Any) -> Iterator[str]:
    for name in names:
        old, new = getattr(stored, name), getattr(recounted, name)
        floats = isinstance(old, float) and isinstance(new, float)
        if not (math.isclose(old, new, rel_tol=_TOLERANCE) if floats else old == new):
            yield f"The stored {name}{where} is {old!r}, and the recount gives {new!r}."
