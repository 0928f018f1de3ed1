"""A booster that chooses its own settings and calibrates itself, inside its training rows."""

from itertools import product
from numbers import Number
from typing import Any, Self, cast

import numpy as np
from sklearn.model_selection import check_cv
from sklearn.utils import check_random_state

from certboost._base.arrays import Floats, Ints
from certboost._base.errors import InputError, warn
from certboost._base.limits import MAX_DEPTH
from certboost._base.threads import Threads
from certboost._estimators import options
from certboost._estimators.boost import BoostClassifier
from certboost._estimators.boosted import BoostedModel
from certboost._model import Model
from certboost._model.sketch import sketch_rows
from certboost._sampling.split import number_groups
from certboost._sampling.times import read_times
from certboost._training.problem import Problem
from certboost._training.settings import Settings, check_whole
from certboost._tuning.candidates import Choices
from certboost._tuning.folds import Fold, automatic_folds, draw_folds, forward_folds, usable_folds
from certboost._tuning.tuning import Member, tune

_CHOSEN = ("algorithm", "max_depth", "learning_rate", "n_estimators")
_OF_A_MEMBER = (*_CHOSEN, "splitter", "max_features")
_PASSED_ON = (
    "categorical_features",
    "class_weight",
    "monotonic_cst",
    "min_band_size",
    "row_sketch",
    "random_state",
)


class BoostClassifierCV(BoostedModel):
    """Boosted trees whose settings are chosen, and probabilities calibrated, by validation.

    All of that happens inside the rows given to `fit`, so it costs a certificate nothing. A few
    unlike boosters, most with random cuts, are tried, and those that do best together are trained
    on all rows and blended into one ensemble. The calibration is folded into its leaves, so
    scores, probabilities and labels always agree.

    Naming an algorithm, a depth, a learning rate or the rounds gives the best single run instead.
    Naming one algorithm, one depth and the rounds, with at most one learning rate, skips tuning
    and calibration. The model is then exactly `BoostClassifier`'s.

    Parameters
    ----------
    algorithms, max_depths, learning_rates : "auto", one value or a list
        The values of `BoostClassifier`'s `algorithm`, `max_depth` and `learning_rate` to choose
        from. Every named combination is tried.
    n_estimators : "auto" or int
        A number fixes the rounds.
    cv : "auto", int, scikit-learn splitter or list of (training, validation) positions
        ``"auto"`` uses five stratified folds below 2,000 rows, two of them below 6,000, else one.
        Few groups, or a rare class, count as few rows. With `time`, these folds go forward.
    categorical_features, class_weight, monotonic_cst, min_band_size, row_sketch, n_jobs, verbose
        As in `BoostClassifier`. Tuning and calibration describe the weighted problem.
    random_state : None, int or RandomState
        Draws the folds, cuts and features. Nothing depends on the clock or on `n_jobs`.

    Attributes
    ----------
    best_params_ : dict
        The chosen `algorithm`, `max_depth`, `learning_rate` and `n_estimators`. A blend has its
        leading run's algorithm and rate, its deepest run's depth, and the rounds of all.
    blend_ : list of dict
        Each run's `share` of the say and its settings, with the largest share first.
    best_estimator_ : BoostClassifier
        The same calibrated model. All its fitted attributes are on this estimator too.

    Examples
    --------
    >>> from sklearn.datasets import make_hastie_10_2
    >>> from certboost import BoostClassifierCV
    >>> X, y = make_hastie_10_2(1000, random_state=0)  # The truth is a sum over features.
    >>> model = BoostClassifierCV(max_depths=[1, 4], random_state=0).fit(X, y)
    >>> model.best_params_["max_depth"]
    1
    """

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
        min_band_size: float | None = None,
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
        self.min_band_size = min_band_size
        self.row_sketch = row_sketch
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, time: Any = None
    ) -> Self:
        """Tune, train and calibrate.

        Rows that share a value of `groups` stay in one fold. Given each row's `time`, settings are
        judged on the latest rows by runs on the earlier ones, and the final run is on all rows.
        """
        choices = self._choices()
        if choices.are_settled:
            rate = (choices.rates or (1.0,))[0]
            only = Settings(choices.algorithms[0], choices.n_rounds or 0, rate, choices.depths[0])
            self.model_ = self._booster(only).fit(X, y, sample_weight).model_
            return self
        problem = options.read_problem(self, X, y, sample_weight)
        for algorithm in choices.algorithms or ("gentle",):
            Settings(algorithm, directions=problem.directions).check_problem(problem.n_classes)
        times = None if time is None else read_times(time, len(problem.y)).values
        seed = check_random_state(self.random_state).randint(2**31)
        folds = self._folds(problem, number_groups(groups, len(problem.y)), groups, times, seed)
        if times is not None and not folds:
            warn(
                "No later rows can be judged by the classes of earlier ones, so the model is "
                "neither tuned nor calibrated. Give finer times, or add rows."
            )
        elif groups is not None and not folds:
            warn(
                "No group can be left out and still be judged by the classes of the others, so the "
                "model is neither tuned nor calibrated. Add groups."
            )
        with options.progress(self.verbose), Threads(self.n_jobs) as threads:
            members, ensemble, history = tune(problem, choices, folds, seed, threads)
        options.warn_if_empty(ensemble, problem.schema)
        sketch = sketch_rows(problem.X, problem.y) if self.row_sketch else None
        recorded = self._recorded(members, ensemble.n_rounds)
        recorded["max_depths"] = list(map(int, choices.depths)) or "auto"  # For margin_bounds.
        self.model_ = Model(problem.schema, ensemble, history, recorded, sketch)
        return self

    @property
    def best_params_(self) -> dict[str, Any]:
        return {name: self._model.settings[name] for name in _CHOSEN}

    @property
    def blend_(self) -> list[dict[str, Any]]:
        runs = self._model.settings.get("blend") or [
            {"share": 1.0} | self.best_estimator_._recorded()
        ]
        return [{name: run[name] for name in ("share", *_OF_A_MEMBER)} for run in runs]

    @property
    def best_estimator_(self) -> BoostClassifier:
        best = BoostClassifier._from_model(self._model)
        best.n_jobs = self.n_jobs
        return best

    def _recorded(self, members: list[Member], n_rounds: int) -> dict[str, Any]:
        runs = [(member.share, self._booster(member.settings)._recorded()) for member in members]
        if len(runs) == 1:
            return runs[0][1]
        blend = [
            {"share": share} | {name: run[name] for name in _OF_A_MEMBER} for share, run in runs
        ]
        depth = max(run["max_depth"] for run in blend)
        return runs[0][1] | {"max_depth": depth, "n_estimators": n_rounds, "blend": blend}

    def _choices(self) -> Choices:
        depths = _listed("max_depths", self.max_depths)
        rounds: Any = None if _is_auto(self.n_estimators) else self.n_estimators
        choices = Choices(
            _listed("algorithms", self.algorithms),
            tuple(MAX_DEPTH if depth is None else depth for depth in depths),
            _listed("learning_rates", self.learning_rates),
            rounds,
        )
        if "lp" in choices.algorithms:
            raise InputError(
                "algorithms cannot hold 'lp', which has no rounds to tune. Search over the nu of "
                "BoostClassifier(algorithm='lp') with GridSearchCV."
            )
        named = choices.algorithms or ("gentle",), choices.rates or (1.0,), choices.depths or (1,)
        for algorithm, rate, depth in product(*named):
            Settings(algorithm, 1 if _is_auto(self.n_estimators) else rounds, rate, depth)
        return choices

    def _folds(
        self, problem: Problem, codes: Ints | None, groups: Any, times: Floats | None, seed: int
    ) -> list[Fold]:
        if self.cv is None or _is_auto(self.cv):
            return automatic_folds(problem, codes, seed, times)
        if isinstance(self.cv, Number):
            check_whole("cv", self.cv, 2, 2**31)
            if times is not None:
                return forward_folds(problem, codes, times, cast(int, self.cv))
            return draw_folds(problem, codes, cast(int, self.cv), seed)
        labels = problem.schema.class_array[problem.y]
        try:
            splits = check_cv(self.cv).split(problem.X, labels, groups)
            rows = np.arange(len(labels))
            folds = [(rows[training], rows[held]) for training, held in splits]
        except (IndexError, TypeError, ValueError) as error:
            raise InputError(f"cv cannot split these rows: {error} Try cv='auto'.") from error
        if codes is not None and any(np.isin(codes[b], codes[a]).any() for a, b in folds):
            raise InputError(
                "cv puts rows of one group on both sides of a fold. Use 'auto', a number, or a "
                "splitter that keeps groups whole, such as GroupKFold."
            )
        usable = usable_folds(problem, folds)
        if times is not None and any(times[a].max() > times[b].min() for a, b in usable):
            raise InputError(
                "cv trains on rows that are later than those it judges by. Use 'auto' or a number, "
                "or sort the rows by time and use TimeSeriesSplit."
            )
        if usable:
            return usable
        raise InputError(
            "cv gives no fold with two classes to train on and a row of them to judge by. If the "
            "rows are sorted by class, shuffle them, or use cv='auto'."
        )

    def _booster(self, settings: Settings) -> BoostClassifier:
        return BoostClassifier(
            algorithm=settings.algorithm,
            n_estimators=settings.n_rounds,
            learning_rate=settings.learning_rate,
            max_depth=settings.max_depth,
            min_samples_leaf=settings.min_rows,
            smoothing=settings.smoothing,
            splitter=settings.splitter,
            max_features=settings.max_features,
            max_bins=settings.max_bins or "auto",
            n_jobs=self.n_jobs,
            verbose=self.verbose,
            **{name: getattr(self, name) for name in _PASSED_ON},
        )


def _is_auto(given: Any) -> bool:
    return isinstance(given, str) and given == "auto"


def _listed(name: str, given: Any) -> tuple[Any, ...]:
    if _is_auto(given):
        return ()
    values = tuple(given) if np.iterable(given) and not isinstance(given, str) else (given,)
    if not values:
        raise InputError(f"{name} is empty. Use 'auto', one value or a list of values.")
    return values
