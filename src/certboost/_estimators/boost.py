"""AdaBoost and its family, as a scikit-learn classifier."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from certboost._base.errors import InputError
from certboost._base.limits import MAX_DEPTH, MAX_ROUNDS
from certboost._base.threads import Threads
from certboost._estimators import options
from certboost._estimators.boosted import BoostedModel
from certboost._estimators.lp_options import check_lp_options
from certboost._model import History, Model
from certboost._model.ensemble import Ensemble, join
from certboost._model.sketch import RowSketch, merge_sketches, sketch_rows, widen_sketch
from certboost._training.lp import maximise_margin
from certboost._training.problem import Problem
from certboost._training.settings import Settings, check_whole
from certboost._training.stopping import Validation, advance_while_improving, set_aside


class BoostClassifier(BoostedModel):
    """Boosted stumps or trees. The defaults are textbook AdaBoost, with exact splits.

    Parameters
    ----------
    algorithm : {"discrete", "real", "gentle", "logit", "arc-gv", "lp"}
        With more than two classes, ``"discrete"`` is SAMME, and the real-valued rules grow a tree
        for each class in each round. ``"arc-gv"`` and ``"lp"`` (LPBoost) need two classes.
    nu : float or None
        For ``"lp"``, the share of rows that may fall below the margin: 0 is a hard margin. None
        picks one that suits the noise in the rows, which `stop_reason_` names.
    n_estimators : int
        The most rounds to run, or for ``"lp"`` the most voters to keep.
    learning_rate : float
        Multiplies each step. Above 0 and below 2.
    max_depth : int or None
        1 grows stumps. None is the limit, 16.
    max_leaf_nodes : int or None
        If set, the split with the largest gain is taken first, until a tree has this many leaves.
    min_samples_leaf : int
        The fewest rows in a leaf, whatever their weights.
    min_weight_fraction_leaf : float
        The least share of a round's weight in a leaf.
    smoothing : float or None
        Shrinks the leaves of a real-valued rule, as if each held this many more rows of no class.
        None is 1 for ``"real"``, and 0 for the others.
    criterion : {"loss", "gini"}
        ``"loss"`` takes the split that lowers the algorithm's own loss most.
    splitter : {"best", "random"}
        ``"random"`` draws one cut for each feature in each node, and takes the best of those.
    subsample : float
        Each row's chance to be drawn for a tree.
    max_features : float
        The share of the features that is drawn for each tree, rounded up. 1 is all of them.
    max_bins : "auto" or int
        ``"auto"`` is exact for stumps. It is 255 bins for deeper trees, drawn rows or drawn cuts.
    categorical_features : "from_dtype", None, or a list of names, positions or booleans
        Columns to split by sets of levels. Text columns always are.
    class_weight : None, "balanced" or dict
        Multiplies the sample weights. All outputs then describe the weighted problem.
    monotonic_cst : None, list or dict
        1 or -1 for each feature along which the score may only rise or only fall, else 0.
    min_band_size : float, int or None
        The least share, or number, of the rows between two cuts of a feature, or in a level that
        gets points of its own. It keeps a scorecard's bands wide, and replaces `max_bins`.
    n_iter_no_change : int or None
        If set, stop when this many rounds have not improved the validation rows' Brier score, and
        keep the rounds up to the best.
    validation_fraction : float
        The share of rows that early stopping sets aside, unless `fit` is given an `eval_set`.
    warm_start : bool
        Whether `fit` adds rounds, up to `n_estimators`, to the fitted model.
    row_sketch : bool
        Whether to keep a few row hashes, so that `certify` can refuse the training rows.
    n_jobs : int or None
        Threads; -1 is all cores. The model does not depend on it.
    random_state : None, int or RandomState
        Draws the validation rows, and the rows, features and cuts of the trees if those are drawn.
    verbose : bool
        Whether to print progress to standard error.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    n_estimators_ : int
        The rounds that were kept.
    estimator_weights_, estimator_errors_ : ndarray of shape (n_estimators_,)
        Each round's largest absolute output (β for ``"discrete"``), and its weighted error ε.
    history_ : list of dict
        Each round's stump, error, weight and mean training loss.
    stop_reason_ : str
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each round's weight, shared among its splits by their gain. Sums to 1 if there is a split.

    Examples
    --------
    >>> from certboost import BoostClassifier
    >>> X, y = [[1], [2], [3], [4], [5]], ["no", "no", "yes", "no", "yes"]
    >>> model = BoostClassifier(n_estimators=3).fit(X, y)
    >>> model.estimator_errors_.round(3).tolist()
    [0.2, 0.125, 0.214]
    >>> model.predict([[3], [4]]).tolist()
    ['yes', 'no']
    """

    # For pickles from before these existed.
    nu: float | None = None
    splitter: str = "best"
    subsample: float = 1.0
    max_features: float = 1.0

    def __init__(
        self,
        *,
        algorithm: str = "discrete",
        nu: float | None = None,
        n_estimators: int = 200,
        learning_rate: float = 1.0,
        max_depth: int | None = 1,
        max_leaf_nodes: int | None = None,
        min_samples_leaf: int = 1,
        min_weight_fraction_leaf: float = 0.0,
        smoothing: float | None = None,
        criterion: str = "loss",
        splitter: str = "best",
        subsample: float = 1.0,
        max_features: float = 1.0,
        max_bins: int | str = "auto",
        categorical_features: Any = "from_dtype",
        class_weight: Any = None,
        monotonic_cst: Any = None,
        min_band_size: float | None = None,
        n_iter_no_change: int | None = None,
        validation_fraction: float = 0.2,
        warm_start: bool = False,
        row_sketch: bool = True,
        n_jobs: int | None = -1,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.algorithm = algorithm
        self.nu = nu
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.smoothing = smoothing
        self.criterion = criterion
        self.splitter = splitter
        self.subsample = subsample
        self.max_features = max_features
        self.max_bins = max_bins
        self.categorical_features = categorical_features
        self.class_weight = class_weight
        self.monotonic_cst = monotonic_cst
        self.min_band_size = min_band_size
        self.n_iter_no_change = n_iter_no_change
        self.validation_fraction = validation_fraction
        self.warm_start = warm_start
        self.row_sketch = row_sketch
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, eval_set: Any = None) -> Self:
        """Train on an array, a sparse matrix or a frame. Rows of weight 0 are left out.

        Parameters
        ----------
        eval_set : (X, y), (X, y, sample_weight), or a list of those
            Validation rows, in place of `validation_fraction`; of several sets, the last. The
            rounds up to their best Brier score are kept. So they shape the model, and `certify`
            refuses them as it does the training rows.
        """
        settings = self._settings()
        before: Model | None = getattr(self, "model_", None) if self.warm_start else None
        if before:
            self._check_warm_start(before)
        problem = options.read_problem(self, X, y, sample_weight, before.schema if before else None)
        schema, settings = problem.schema, replace(settings, directions=problem.directions)
        settings.check_problem(problem.n_classes)
        watched = options.read_eval_sets(eval_set, self.class_weight, schema)
        with options.progress(self.verbose):
            ensemble, history = self._train(problem, settings, before, watched)
            sketch = _sketch([problem, *watched]) if self.row_sketch else None
        if before:
            old = before.history
            ensemble = join([before.ensemble, ensemble])
            errors, losses = old.errors + history.errors, old.log_losses + history.log_losses
            history = History(errors, losses, history.stop_reason)
            sketch = sketch and before.sketch and widen_sketch(before.sketch, sketch)
        options.warn_if_empty(ensemble, schema)
        self.model_ = Model(schema, ensemble, history, self._recorded(), sketch)
        return self

    def _train(
        self, problem: Problem, settings: Settings, before: Model | None, watched: list[Validation]
    ) -> tuple[Ensemble, History]:
        """The new rounds alone."""
        if self.algorithm == "lp":
            if watched:
                raise InputError("algorithm='lp' has no rounds to stop at. Leave eval_set out.")
            return maximise_margin(problem, settings, self.nu)
        so_far, rows = before.ensemble if before else None, None
        n_rounds = settings.n_rounds - (so_far.n_rounds if so_far else 0)
        validation = watched[-1] if watched else None
        if self.n_iter_no_change and not validation:
            X, y, weights = problem.X, problem.y, problem.weights
            random = check_random_state(self.random_state)
            rows, aside = set_aside(y, weights, self.validation_fraction, random)
            validation = Validation(X[aside], y[aside], None if weights is None else weights[aside])
        if settings.is_random:
            settings = replace(settings, seed=check_random_state(self.random_state).randint(2**31))
        with Threads(self.n_jobs) as threads:
            run = problem.binned(settings.bin_limit, threads, rows).start(settings, so_far)
            if validation:
                patience = self.n_iter_no_change or n_rounds
                return advance_while_improving(run, n_rounds, patience, validation, so_far)
            return run.advance(n_rounds), run.history

    def _settings(self) -> Settings:
        check_lp_options(self, BoostClassifier)
        if self.n_iter_no_change is not None:
            check_whole("n_iter_no_change", self.n_iter_no_change, 1, MAX_ROUNDS)
            share: Any = self.validation_fraction
            if not isinstance(share, Real) or not 0 < self.validation_fraction < 1:
                raise InputError(f"validation_fraction is {share!r}. Use a share between 0 and 1.")
        max_bins: Any = None if self.max_bins == "auto" else self.max_bins
        return Settings(
            algorithm=self.algorithm,
            n_rounds=self.n_estimators,
            learning_rate=self.learning_rate,
            max_depth=MAX_DEPTH if self.max_depth is None else self.max_depth,
            max_leaves=self.max_leaf_nodes,
            min_rows=self.min_samples_leaf,
            min_weight_share=self.min_weight_fraction_leaf,
            smoothing=self.smoothing,
            criterion=self.criterion,
            max_bins=max_bins,
            n_jobs=self.n_jobs,
            subsample=self.subsample,
            max_features=self.max_features,
            splitter=self.splitter,
        )

    def _check_warm_start(self, before: Model) -> None:
        if self.n_estimators < before.ensemble.n_rounds:
            raise InputError(
                f"n_estimators is {self.n_estimators}, but the model has "
                f"{before.ensemble.n_rounds} rounds already. Raise it, or set warm_start=False."
            )
        if before.settings.get("algorithm", self.algorithm) != self.algorithm:
            raise InputError(
                f"The model was trained with algorithm={before.settings['algorithm']!r}, and a "
                "warm start cannot change that. Set it back, or set warm_start=False."
            )

    def _recorded(self) -> dict[str, Any]:
        """The parameters that shaped the model, as JSON values."""
        recorded = {name: _plain(value) for name, value in vars(self).items() if name in _RECORDED}
        if not isinstance(recorded["random_state"], int):
            recorded["random_state"] = None
        return recorded

    @classmethod
    def _from_model(cls, model: Model) -> Self:
        settings = {name: value for name, value in model.settings.items() if name in _RECORDED}
        for name in "class_weight", "monotonic_cst":
            if isinstance(settings.get(name), dict):
                settings[name] = dict(settings[name]["pairs"])
        estimator = cls(**settings)
        estimator.model_ = model
        return estimator


_RECORDED = set(vars(BoostClassifier())) - {"n_jobs", "verbose", "warm_start"}


def _sketch(sets: list[Problem | Validation]) -> RowSketch:
    """A set that is given twice, as when the training rows are also watched, counts once."""
    return merge_sketches(list({sketch_rows(rows.X, rows.y) for rows in sets}))


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):  # JSON would turn its keys into text.
        return {"pairs": [[_plain(key), _plain(item)] for key, item in value.items()]}
    if isinstance(value, np.generic):
        return value.item()
    return [_plain(item) for item in value] if np.ndim(value) else value
