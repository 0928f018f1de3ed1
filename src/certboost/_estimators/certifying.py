"""Set an unfitted estimator on the route: split, train a copy on each side, and keep the winner."""

from dataclasses import dataclass, replace
from typing import Any

import narwhals
import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from certboost._adapters import own_model
from certboost._adapters.rankings import Cut
from certboost._base.arrays import Ints
from certboost._base.errors import InputError
from certboost._certificate.certificate import Certificate
from certboost._certificate.design import Design
from certboost._certificate.terms import Terms
from certboost._certify.route import follow
from certboost._certify.rows import Rows
from certboost._certify.sealed import Fold, Learner
from certboost._certify.verify import LabelledRows, record
from certboost._certify.votes import Vote
from certboost._estimators import screening
from certboost._estimators.boost import BoostClassifier
from certboost._model.sketch import sketch_rows
from certboost._schema import learn_schema, take_rows
from certboost._schema.spelling import find_name
from certboost._storage.model_file import SavedModel
from certboost._training.votes.self_certified import fit_vote


@dataclass(frozen=True, eq=False)
class Certified:
    """`saved` is for our own models, which hold their threshold. `cut` is another library's."""

    estimator: Any
    certificate: Certificate
    saved: SavedModel | None
    held_out: Ints | None = None
    cut: Cut | None = None


def fit_certified(blank: Any, rows: Rows, y: Any, terms: Terms, design: Design) -> Certified:
    """`y` is `rows.labels`, or a series of them, which brings the target's name to the model."""
    if design.on_training_rows:
        return _fit_vote(blank, rows, y, terms, design)
    try:
        return _fit_sealed(blank, rows, y, terms, design)
    except InputError:
        if screening.is_ours(blank):
            # If a cell is at fault, name its row in the user's table, not in one side of it.
            learn_schema(rows.X, y, categorical=blank.categorical_features).encode(rows.X)
        raise


def without_time(blank: Any, X: Any, name: str) -> Any:
    """`X` without the column that `time` names. Our models then ignore it in new rows."""
    if not screening.is_ours(blank):
        raise InputError(
            f"time names a column, which a {type(blank).__name__} could not leave out of later "
            f"rows. Remove it from X, and pass its values: time=table[{name!r}]."
        )
    frame = narwhals.from_native(X)
    return frame.drop(find_name(name, list(map(str, frame.columns)))).to_native()


def _fit_vote(blank: Any, rows: Rows, y: Any, terms: Terms, design: Design) -> Certified:
    settings = screening.stump_settings(blank, design.method)
    settings |= {"method": design.method, "seed": design.seed}
    vote = Vote(lambda: fit_vote(rows.X, y, level=terms.delta / terms.n_attempts, **settings))
    certificate = follow(terms, design, [vote], rows).certificate
    saved = record(vote.model, certificate, LabelledRows.of(vote.model, rows))
    return Certified(BoostClassifier._from_model(vote.model), certificate, saved, np.arange(0))


def _fit_sealed(blank: Any, rows: Rows, y: Any, terms: Terms, design: Design) -> Certified:
    def train(at: Ints) -> Any:
        told = rows.groups is not None and screening.takes_groups(blank)
        options: dict[str, Any] = (
            {"groups": rows.groups[at]} if told and rows.groups is not None else {}
        )
        if rows.times is not None and has_fit_parameter(blank, "time"):
            options["time"] = rows.times.values[at]
        estimator = clone(blank)
        estimator.fit(take_rows(rows.X, at), take_rows(y, at), **options)
        return estimator

    splits = rows.splits(design)
    terms, learner = (
        replace(terms, n_models=len(splits)),
        Learner(train, screening.calibrates(blank)),
    )
    folds = [Fold(learner, rows, split, terms, design) for split in splits]
    issued = follow(terms, design, folds, rows)
    certificate, winner = issued.certificate, folds[issued.certificate.selected]
    estimator, cut = winner.trained.model, winner.trained.final_cut(issued.tally)
    if (model := own_model(estimator)) is None:
        return Certified(estimator, certificate, None, winner.split.held_out, cut)
    if cut is not None:
        model = model.with_threshold(cut.threshold, model.schema.classes[cut.positive])
    data = LabelledRows.of(model, rows)
    if (len(folds) > 1 or terms.targets) and model.sketch is not None:
        # The held-out rows have picked the fold or the threshold, so no row is fresh to the model.
        model = replace(model, sketch=sketch_rows(data.encoded, data.y))
    estimator.model_ = model
    return Certified(
        estimator, certificate, record(model, certificate, data), winner.split.held_out
    )
