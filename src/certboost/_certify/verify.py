"""Record where a certificate came from, and count it again from the original rows."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from certboost._base.arrays import Ints, Matrix
from certboost._base.errors import CertboostWarning, InputError, Refused
from certboost._certificate.certificate import Certificate
from certboost._certificate.design import Design
from certboost._certificate.terms import with_flag
from certboost._certify.candidate import Candidate
from certboost._certify.differences import differences
from certboost._certify.route import follow
from certboost._certify.rows import Rows
from certboost._certify.sealed import Fold, Learner
from certboost._certify.votes import Vote
from certboost._model import Model
from certboost._model.profile import profile_rows
from certboost._sampling.split import Split, draw_pilot
from certboost._schema import take_rows
from certboost._schema.fingerprints import digest, row_hashes, scramble
from certboost._schema.rows import open_source
from certboost._storage.model_file import SavedModel
from certboost._storage.origin import Origin


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """Rows as the user holds them, and as one model reads them. -1 is a class that it lacks."""

    rows: Rows
    encoded: Matrix
    y: Ints

    @classmethod
    def of(cls, model: Model, rows: Rows) -> "LabelledRows":
        classes = model.schema.encode_labels(rows.labels, strict=False)
        return cls(rows, model.schema.encode(rows.X), classes)

    @property
    def groups(self) -> Ints | None:
        return self.rows.groups

    def hashes(self) -> tuple[str, str]:
        """Of the rows in order with their groups and times, and of the rows alone in any order."""
        rows = row_hashes(open_source(self.encoded), self.y)
        assert rows is not None
        groups = 0 if self.groups is None else scramble(self.groups.astype(np.uint64) + 1)
        times = (
            0
            if self.rows.times is None
            else scramble(~(self.rows.times.values + 0.0).view(np.uint64))
        )
        return digest(rows + groups + times), digest(np.sort(rows))


def record(model: Model, certificate: Certificate, rows: LabelledRows) -> SavedModel:
    """Keep what `verify` and the check for drift need."""
    assert certificate.basis is not None
    design, (data_hash, unordered_hash) = certificate.basis.design, rows.hashes()
    source = Origin(
        n_rows=len(rows.y),
        data_hash=data_hash,
        unordered_hash=unordered_hash,
        seed=design.seed or 0,
        holdout=design.holdout,
        per_class=certificate.terms.per_class,
        group=design.columns.get("groups"),
    )
    counted = redraw(design, certificate.selected, rows).held_out
    encoded = rows.encoded[counted]
    profile = profile_rows(
        model,
        take_rows(rows.rows.X, counted),
        encoded,
        model.ensemble.scores(encoded),
        groups=None if rows.groups is None else rows.groups[counted],
    )
    return SavedModel(model, certificate, source, profile)


def redraw(design: Design, selected: int, rows: LabelledRows) -> Split:
    """A certificate's split. Without a holdout: the pilot rows, and the counted rows."""
    assert design.seed is not None
    if design.on_training_rows:
        return Split(*map(np.sort, draw_pilot(rows.y, design.seed)))
    splits = rows.rows.splits(design)
    return splits[min(selected, len(splits) - 1)]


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
    if (rows.groups is None) == certificate.grouped:
        had = "had groups: pass them too (--group)" if rows.groups is None else "had no groups"
        return f"The rows that `fit` was given {had}."
    if (rows.rows.times is None) == (certificate.method == "time"):
        had = "had times: pass them too (time)" if rows.rows.times is None else "had no times"
        return f"The rows that `fit` was given {had}."
    changed = "order" + " or their grouping" * certificate.grouped
    changed += " or a time" * (certificate.method == "time")
    return f"These are the rows that `fit` was given, but their {changed} has changed."


def find_mismatches(saved: SavedModel, rows: LabelledRows) -> list[str]:
    """A sentence for each way in which the rows do not give the stored certificate."""
    certificate, _ = recountable(saved)
    if difference := compare_rows(saved, rows):
        return [difference]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", CertboostWarning)  # `fit` has given them already.
            recounted = _recount(saved, rows)
    except Refused as refusal:
        return [str(refusal)]
    return differences(certificate, recounted)


def recountable(saved: SavedModel) -> tuple[Certificate, Origin]:
    if saved.certificate is None or saved.origin is None:
        lacks = "has no certificate" if saved.certificate is None else "does not record its split"
        raise InputError(
            f"The model {lacks}, so there is nothing to recount. Certify it on fresh rows with "
            "`certify`, or train one with `certboost fit` or CertifiedClassifier."
        )
    return saved.certificate, saved.origin


def _recount(saved: SavedModel, data: LabelledRows) -> Certificate:
    """The route that made the certificate, with the stored model in the place of training."""
    model, stored, basis, rows = saved.model, saved.certificate, saved.basis, data.rows
    assert stored is not None
    assert basis is not None
    terms = replace(basis.terms, delta=stored.delta, n_attempts=stored.n_attempts)
    design = basis.design
    for option, given in ("by", rows.slices), ("weights", rows.weights):
        if (option in terms.options) != (given is not None):
            had = f"{with_flag(option)}: pass that too" if given is None else f"no {option}"
            raise Refused(f"The rows that `fit` was given had {had}.")
    candidate: Candidate = Vote(lambda: model)
    if not design.on_training_rows:
        split = redraw(design, stored.selected, data)
        candidate = Fold(Learner(lambda _: model), rows, split, terms, design, basis.thresholds)
    return follow(terms, design, [candidate], rows).certificate
