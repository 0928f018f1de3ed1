"""Certify a model on the rows that were sealed before it was trained."""

import operator
from functools import partial, reduce

import numpy as np

from certboost._base.arrays import Floats
from certboost._certificate.cutoffs import cutoffs_from, exact_gaps
from certboost._certificate.design import Design
from certboost._certificate.terms import Terms
from certboost._certify.route import follow
from certboost._certify.sealed import Trained
from certboost._model import Model
from certboost._model.margins import leads
from certboost._model.profile import Profile, profile_cuts, profile_rows
from certboost._storage.model_file import SavedModel
from certboost.dask._draw import Draw
from certboost.dask._partitions import Part, Partitions
from certboost.dask._source import OnCluster

_SCORES_SAMPLED = 20_000


def certify_sealed(
    model: Model, partitions: Partitions, draw: Draw, terms: Terms, design: Design
) -> SavedModel:
    # Counts add up only at cuts that are fixed in advance, so these come from training rows.
    scores = np.vstack(list(partitions.map(partial(_sample_scores, model, draw), "Scoring rows")))
    cutoffs = cutoffs_from(leads(scores), exact_gaps(leads(scores)), draw.n_sealed)
    trained = Trained(model, draw.n_sealed, draw.n_training, {"cutoffs": cutoffs})
    certificate = follow(terms, design, [trained], OnCluster(partitions, draw=draw)).certificate
    profiles = partitions.map(partial(_profile, model, draw, profile_cuts(scores)), "Profiling")
    return SavedModel(model, certificate, None, reduce(operator.add, filter(None, profiles)))


def _sample_scores(model: Model, draw: Draw, part: Part) -> Floats:
    rows = draw.sample(part, _SCORES_SAMPLED)
    if not len(rows):
        return np.zeros((0, model.ensemble.n_outputs))
    return model.ensemble.scores(part.encode(model.schema, rows))


def _profile(model: Model, draw: Draw, cuts: tuple[float, ...], part: Part) -> Profile | None:
    if not len(rows := draw.held_out(part)):
        return None
    encoded = part.encode(model.schema, rows)
    return profile_rows(model, part.take(rows), encoded, model.ensemble.scores(encoded), cuts=cuts)
