"""The passes of a fit in their order: count, seal, survey, train, certify."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from certboost._base.errors import InputError
from certboost._certificate.design import Design
from certboost._certificate.terms import Terms
from certboost._certify.candidate import positive_among
from certboost._estimators import options
from certboost._estimators.boost import BoostClassifier
from certboost._model import Model
from certboost._storage.model_file import SavedModel
from certboost._training.settings import Settings
from certboost.dask._checkpoint import Checkpoint
from certboost.dask._draw import Draw
from certboost.dask._partitions import Partitions
from certboost.dask._sealed import certify_sealed
from certboost.dask._survey import Survey, survey
from certboost.dask._training import Plan, train

# The terms for the classes that the survey finds, as those are spelled.
TermsFor = Callable[[tuple[Any, ...]], Terms]

_DEFAULT_BINS = 255
_UNSUPPORTED = {
    "n_iter_no_change": "Choose n_estimators on a sample of the rows, on one machine.",
    "min_band_size": "Train the scorecard on one machine, or lower max_bins.",
    "warm_start": "Use checkpoint=, which goes on from the rounds so far.",
}
_NOT_DRAWN = {"subsample": 1, "max_features": 1, "splitter": "best"}
# A checkpoint may be continued to more rounds, and nothing in training is random.
_FREE = ("min_band_size", "n_estimators", "nu", "random_state", *_NOT_DRAWN)


@dataclass(frozen=True, eq=False)
class Job:
    """What to train, checked when it is made. `on_survey` may show the columns, or refuse them."""

    learner: BoostClassifier
    checkpoint: Checkpoint | None = None
    on_survey: Callable[[Partitions, Survey], None] | None = None

    def __post_init__(self) -> None:
        if self.learner.algorithm == "lp":
            raise InputError("algorithm='lp' is not supported on a cluster. Fit it on one machine.")
        for name, remedy in _UNSUPPORTED.items():
            if getattr(self.learner, name):
                raise InputError(f"{name} is not supported on a cluster. {remedy}")
        self._settings()
        for name, plain in _NOT_DRAWN.items():
            if (value := getattr(self.learner, name)) != plain:
                raise InputError(
                    f"{name}={value!r} is not supported on a cluster, which draws nothing at "
                    "random. Leave it out, or fit on one machine."
                )
        if self.checkpoint:
            self.checkpoint.check(settings={k: v for k, v in self._recorded() if k not in _FREE})

    def fit(self, partitions: Partitions) -> Model:
        with options.progress(self.learner.verbose):
            partitions = self._count(partitions, 0, 0.0)
            return self._train(partitions, Draw(0, partitions.n_rows), lambda _: Terms())

    def fit_certified(
        self, partitions: Partitions, terms_for: TermsFor, design: Design
    ) -> SavedModel:
        assert design.seed is not None
        with options.progress(self.learner.verbose):
            partitions = self._count(partitions, design.seed, design.holdout)
            draw = Draw.sealing(design.seed, partitions.n_rows, design.holdout)
            model = self._train(partitions, draw, terms_for)
            terms = terms_for(model.schema.classes)
            return certify_sealed(model, partitions, draw, terms, design)

    def _count(self, partitions: Partitions, seed: int, holdout: float) -> Partitions:
        if self.checkpoint:
            self.checkpoint.check(holdout=holdout, seed=seed)
        partitions = partitions.census()
        if self.checkpoint:
            self.checkpoint.check(rows=(partitions.lengths, partitions.checksums))
        return partitions

    def _train(self, partitions: Partitions, draw: Draw, terms_for: TermsFor) -> Model:
        learner, settings = self.learner, self._settings()
        found = survey(partitions, draw, learner.categorical_features)
        if self.on_survey:
            self.on_survey(partitions, found)
        schema = found.schema
        positive_among(schema.classes, terms_for(schema.classes))
        settings = replace(settings, directions=options.directions(learner.monotonic_cst, schema))
        settings.check_problem(len(schema.classes))
        bins = found.bins(settings.max_bins or _DEFAULT_BINS)
        if self.checkpoint:
            self.checkpoint.check(columns=(schema, bins.cuts.tolist()))
        weighting = _weighting(found, learner.class_weight)
        plan = Plan(draw, schema, bins, settings, *weighting, bool(learner.row_sketch))
        model = train(partitions, plan, dict(self._recorded()), self.checkpoint)
        options.warn_if_empty(model.ensemble, schema)
        return model

    def _settings(self) -> Settings:
        settings = self.learner._settings()
        return replace(settings, max_bins=settings.max_bins or _DEFAULT_BINS)

    def _recorded(self) -> list[tuple[str, Any]]:
        """With these settings, one machine trains the same model."""
        return sorted((self.learner._recorded() | {"max_bins": self._settings().max_bins}).items())


def _weighting(found: Survey, class_weight: Any) -> tuple[Any, float]:
    """The factor for each class that gives the rows' weights a mean of 1, and the least weight."""
    n_rows, totals, lightest = np.array([(s.n_rows, s.weight, s.lightest) for s in found.sums]).T
    if class_weight is None and np.all((totals == n_rows) & (lightest == 1)):
        return None, 1.0
    # The rules for rows hold for whole classes, each taken as one row with their total weight.
    classes = np.arange(len(totals))
    weighted = options.row_weights(totals, class_weight, classes, found.schema)
    assert weighted is not None
    options.check_weighted_classes(weighted, classes)
    counted = weighted > 0
    factors = np.zeros(len(totals))
    factors[counted] = weighted[counted] / totals[counted] * n_rows[counted].sum() / weighted.sum()
    return factors, float((factors[counted] * lightest[counted]).min())
