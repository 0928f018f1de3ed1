"""Certify a model on the rows that were sealed before it was trained."""

import operator
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from certboost._adapters import read_scores
from certboost._base.arrays import Floats
from certboost._certificate.held_out import Tally, Terms, certify_tally, cutoffs_from, tally_rows
from certboost._certify.sealed import SEALED_FIRST, describe_split, warn_of_strangers
from certboost._model import Model
from certboost._model.margins import leads
from certboost._model.profile import Profile, profile_cuts, profile_rows
from certboost._storage.model_file import SavedModel
from certboost.dask._draw import Draw
from certboost.dask._partitions import Part, Partitions
from certboost.dask._signs import report_signs, signs_within

_SCORES_SAMPLED = 20_000


@dataclass(frozen=True, eq=False)
class _Counts:
    """`n_strangers` rows have a class that the model lacks."""

    tally: Tally
    profile: Profile
    n_strangers: int
    signs: tuple[str, ...]

    def __add__(self, other: "_Counts") -> "_Counts":
        profile = self.profile + other.profile
        n_strangers = self.n_strangers + other.n_strangers
        return _Counts(self.tally + other.tally, profile, n_strangers, self.signs or other.signs)


def certify_sealed(model: Model, partitions: Partitions, draw: Draw, terms: Terms) -> SavedModel:
    # Counts add up only at cuts that are fixed in advance, so these come from training rows.
    scores = np.vstack(list(partitions.map(partial(_sample_scores, model, draw), "Scoring rows")))
    if terms.max_answer_error is not None:
        terms = replace(terms, answer_cutoffs=cutoffs_from(leads(scores), draw.n_sealed))
    cuts = profile_cuts(scores)
    parts = partitions.map(partial(_count, model, draw, terms, cuts), "Certifying")
    counts: _Counts = reduce(operator.add, filter(None, parts))
    readout = read_scores(model, scores[:1])
    certificate = certify_tally(counts.tally, terms, readout.classes, lead=readout.lead)
    signs = report_signs([counts.signs], partitions.lengths, partitions.checksums)
    certificate = replace(
        certificate,
        model_hash=model.digest,
        notes=certificate.notes + warn_of_strangers(counts.n_strangers) + signs,
        checked=describe_split(certificate.n, draw.n_rows - certificate.n, 1, False, draw.seed),
        assumptions=(*certificate.assumptions, SEALED_FIRST),
    )
    return SavedModel(model, certificate, None, counts.profile)


def _sample_scores(model: Model, draw: Draw, part: Part) -> Floats:
    rows = draw.sample(part, _SCORES_SAMPLED)
    if not len(rows):
        return np.zeros((0, model.ensemble.n_outputs))
    return model.ensemble.scores(part.encode(model.schema, rows))


def _count(
    model: Model, draw: Draw, terms: Terms, cuts: tuple[float, ...], part: Part
) -> _Counts | None:
    rows, schema = draw.held_out(part), model.schema
    if not len(rows):
        return None
    encoded, y = part.encode(schema, rows), schema.encode_labels(part.y[rows], strict=False)
    scores = model.ensemble.scores(encoded)
    readout = read_scores(model, scores)
    return _Counts(
        tally_rows(terms, len(schema.classes), y, readout.predicted, leads=readout.leads),
        profile_rows(model, part.take(rows), encoded, scores, cuts=cuts),
        int(np.count_nonzero(y < 0)),
        signs_within(part),
    )
