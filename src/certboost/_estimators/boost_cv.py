"""A booster that chooses its own settings and calibrates itself, inside its training rows."""

from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from certboost._estimators import options
from certboost._estimators.boost import BoostClassifier
from certboost._estimators.boosted import BoostedModel
from certboost._model import Model
from certboost._sketch import sketch_rows
from certboost._threads import Threads
from certboost._workflow.folds import draw_folds
from certboost._workflow.split import number_groups
from certboost._workflow.tuning import Choices, tune


class BoostClassifierCV(BoostedModel):
    """Boosted trees whose settings are chosen, and probabilities calibrated, by validation."""

    def __init__(
        self,
        *,
        algorithms: Any = "auto",
        max_depths: Any = "auto",
        learning_rates: Any = "auto",
        n_estimators: int | str = "auto",
        cv: Any = "auto",
        categorical_features: Any = "from_dtype",
        class_weight: Any = None,
        monotonic_cst: Any = None,
        row_sketch: bool = True,
        n_jobs: int | None = -1,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.algorithms = algorithms
        self.max_depths = max_depths
        self.learning_rates = learning_rates
        self.n_estimators = n_estimators
        self.cv = cv
        self.categorical_features = categorical_features
        self.class_weight = class_weight
        self.monotonic_cst = monotonic_cst
        self.row_sketch = row_sketch
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Tune, train and calibrate. Rows that share a value of `groups` stay in one fold."""
        n_rounds: Any = None if self.n_estimators == "auto" else self.n_estimators
        choices = Choices(
            *map(_listed, (self.algorithms, self.max_depths, self.learning_rates)), n_rounds
        )
        problem = options.read_problem(self, X, y, sample_weight)
        seed = check_random_state(self.random_state).randint(2**31)
        folds = draw_folds(problem, number_groups(groups, len(problem.y)), 5, seed)
        folds = folds[: 5 if len(problem.y) < 2000 else 1]
        with options.progress(self.verbose), Threads(self.n_jobs) as threads:
            settings, ensemble, history = tune(problem, choices, folds, threads)
        self.best_params_ = {
            "algorithm": settings.algorithm,
            "max_depth": settings.max_depth,
            "learning_rate": settings.learning_rate,
            "n_estimators": settings.n_rounds,
        }
        sketch = sketch_rows(problem.X, problem.y) if self.row_sketch else None
        recorded = BoostClassifier(**self.best_params_)._recorded()
        self.model_ = Model(problem.schema, ensemble, history, recorded, sketch)
        return self

    @property
    def best_estimator_(self) -> BoostClassifier:
        return BoostClassifier.from_model(self._model)


def _listed(given: Any) -> Any:
    if isinstance(given, str) and given == "auto":
        return None
    return tuple(given) if np.ndim(given) else (given,)
