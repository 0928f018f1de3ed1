"""All that a fitted booster can do, whichever way it was trained."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.special import log_softmax, logsumexp
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from certboost._base.arrays import Floats, Ints
from certboost._base.errors import InputError
from certboost._estimators.options import row_weights
from certboost._model import Model
from certboost._model.margins import class_scores, probabilities
from certboost._monitoring.drift import Finding, drift_of
from certboost._storage.model_file import SavedModel, write_model
from certboost._training.rules import RULES


class BoostedModel(ClassifierMixin, BaseEstimator):
    """Subclasses set `model_` in `fit`, and have `n_jobs` and `class_weight`."""

    model_: Model
    min_band_size: float | None = None  # For estimators that were pickled without it.

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    @property
    def _model(self) -> Model:
        if "model_" not in vars(self):  # The check costs more than predicting a row.
            check_is_fitted(self, "model_")
        return self.model_

    @property
    def classes_(self) -> Any:
        return self._model.schema.class_array

    @property
    def n_features_in_(self) -> int:
        return len(self._model.schema.features)

    @property
    def feature_names_in_(self) -> Any:
        if not self._model.schema.named:
            raise AttributeError("feature_names_in_ is set only when X has column names.")
        return np.array(self._model.schema.names, dtype=object)

    @property
    def n_estimators_(self) -> int:
        return self._model.ensemble.n_rounds

    @property
    def estimator_weights_(self) -> Floats:
        return self._model.ensemble.round_weights.copy()

    @property
    def estimator_errors_(self) -> Floats:
        return np.array(self._model.history.errors)

    @property
    def stop_reason_(self) -> str:
        return self._model.history.stop_reason

    @property
    def feature_importances_(self) -> Floats:
        return self._model.ensemble.importances(self.n_features_in_)

    @property
    def history_(self) -> list[dict[str, Any]]:
        model = self._model
        rounds = zip(model.history.errors, model.history.log_losses, strict=True)
        return [
            {
                "round": at + 1,
                **_describe_stump(model, at),
                "error": error,
                "weight": float(model.ensemble.round_weights[at]),
                "loss": float(np.exp(log_loss)),
                "log_of_loss": log_loss,
            }
            for at, (error, log_loss) in enumerate(rounds)
        ]

    def _scores(self, X: Any) -> Floats:
        return self._model.scores(X, self.n_jobs)

    def _staged_scores(self, X: Any) -> Iterator[Floats]:
        return self._model.ensemble.staged_scores(self._model.schema.encode(X))

    def _classes_of(self, y: Any, n_rows: int) -> Ints:
        classes = self._model.schema.encode_labels(y)
        if len(classes) != n_rows:
            raise InputError(
                f"X has {n_rows:,} rows and y {len(classes):,}. Pass a label for each row."
            )
        return classes

    def decision_function(self, X: Any) -> Floats:
        """Half the log-odds of `classes_[1]`, shape (n,); for more classes, (n, n_classes)."""
        return _squeezed(self._scores(X))

    def predict(self, X: Any) -> Any:
        """Each row's label, shape (n,). A tie goes to the first of the tied classes."""
        return self._model.labels(self._scores(X))

    def predict_proba(self, X: Any) -> Floats:
        """1 / (1 + exp(-2f)), or softmax(2f) for more classes, shape (n, n_classes)."""
        return probabilities(self._scores(X))

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`, without its underflow."""
        return np.asarray(log_softmax(2 * class_scores(self._scores(X)), axis=1))

    def margins(self, X: Any, y: Any) -> Floats:
        """The true class's score less the best other's, scaled into [-1, 1], shape (n,).

        For two classes that is y·f divided by the sum of `estimator_weights_`.
        """
        scores = self._scores(X)
        return self._model.margins(scores, self._classes_of(y, len(scores)))

    def staged_decision_function(self, X: Any) -> Iterator[Floats]:
        """`decision_function` after each round."""
        return map(_squeezed, self._staged_scores(X))

    def staged_predict(self, X: Any) -> Iterator[Any]:
        """`predict` after each round."""
        return map(self._model.labels, self._staged_scores(X))

    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        """`predict_proba` after each round."""
        return map(probabilities, self._staged_scores(X))

    def staged_score(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[float]:
        """The accuracy after each round."""
        for labels in self.staged_predict(X):
            right = labels == self.classes_[self._classes_of(y, len(labels))]
            yield float(np.average(right, weights=sample_weight))

    def staged_margins(self, X: Any, y: Any) -> Iterator[Floats]:
        """`margins` after each round, each scaled by the weight of the rounds so far."""
        encoded = self._model.schema.encode(X)
        classes = self._classes_of(y, encoded.shape[0])
        stages = enumerate(self._model.ensemble.staged_scores(encoded), 1)
        return (self._model.margins(scores, classes, n_rounds) for n_rounds, scores in stages)

    def staged_sample_weights(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[Floats]:
        """The rows' weights that each round starts from, summing to 1, shape (n,).

        A row's weight is its share of the exponential loss: exp(-y·f) for two classes. For
        ``"logit"`` it is its share of the probability that is given to wrong classes.
        """
        model = self._model
        encoded, rule = model.schema.encode(X), RULES[model.settings["algorithm"]]
        classes = self._classes_of(y, encoded.shape[0])
        given = row_weights(sample_weight, self.class_weight, classes, model.schema)
        scores = np.zeros((len(classes), model.ensemble.n_outputs))
        for following in model.ensemble.staged_scores(encoded):
            leads = class_scores(scores)
            leads = leads - np.take_along_axis(leads, classes[:, None], axis=1)
            wrong = np.arange(leads.shape[1]) != classes[:, None]
            if rule.logistic:
                logs = logsumexp(log_softmax(2 * leads, axis=1), axis=1, b=wrong)
            else:
                logs = 2 * leads.mean(axis=1) if rule.votes else logsumexp(leads, axis=1, b=wrong)
            with np.errstate(divide="ignore"):
                logs = logs if given is None else logs + np.log(given)
            yield np.exp(logs - logsumexp(logs))
            scores = following

    def drift(self, X: Any) -> list[Finding]:
        """As `CertifiedClassifier.drift`. With no certified rows, only unseen levels can show."""
        return drift_of(SavedModel(self._model), X, self.n_jobs)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as one JSON file, for `certboost.load` and the command line."""
        write_model(SavedModel(self._model), path)

    def export(
        self,
        path: str | os.PathLike[str],
        to: str,
        table: str = "data",
        keep: Sequence[str] = (),
        **options: Any,
    ) -> None:
        """Write the model as ``"onnx"``, ``"sql"`` or ``"scorecard"``, to run without Python.

        The SQL is one SELECT over `table`, and copies the columns in `keep` to its result.
        `options` are the arguments of `scorecard`. SQL takes those that set a scale, and
        ``reasons``, a number of reason codes for each row.
        """
        from certboost._export.export import export_model
        from certboost._storage.model_file import SavedModel

        export_model(SavedModel(self._model), path, to=to, table=table, keep=keep, **options)

    def scorecard(self, X: Any = None, y: Any = None, **options: Any) -> list[dict[str, Any]]:
        """A model of stumps as a table of points, which any data frame library can read.

        Parameters
        ----------
        X, y : rows and their labels, optional
            `X` adds each line's ``rows``, and `y` its ``events`` and ``event_rate``.
        pos_label : label, optional
            The event, such as a default. Needed for rates and a scale, unless the model has a
            threshold or its labels are 0/1, ±1 or booleans.
        base_score, base_odds, pdo : float, optional
            Any of them adds ``scaled_points``: a total of `base_score` (600) means `base_odds` (50)
            to 1 against the event, and each `pdo` (20) points more double the odds.
        decimals : int, optional
            Rounds the scaled points, with a warning that names the totals at which they may
            decide otherwise than the model.

        Returns
        -------
        list of dict
            The base points, then each used feature's lines. Exactly one line of each feature fits
            a row, and their ``points`` add up to `decision_function` exactly. With more than two
            classes there is a ``points_<class>`` for each.

        Examples
        --------
        >>> from certboost import BoostClassifier
        >>> model = BoostClassifier(n_estimators=1).fit([[1], [2], [3], [4], [5]], [0, 0, 1, 1, 0])
        >>> [line["rule"] for line in model.scorecard()]
        ['base', 'x <= 2.5', 'x > 2.5', 'missing']
        """
        from certboost._export.card_options import CardOptions
        from certboost._export.scorecard import scorecard_lines

        return scorecard_lines(self._model, CardOptions(X=X, y=y, **options))

    def contributions(self, X: Any) -> Floats:
        """Each feature's part in each row's score: its exact Shapley value.

        Returns
        -------
        ndarray of shape (n, n_features + 1), or (n, n_features + 1, n_classes) for more classes
            The last column is the mean score of the training rows. The sum along axis 1 is
            `decision_function`.

        Examples
        --------
        >>> from certboost import BoostClassifier
        >>> X = [[1, 0], [2, 1], [3, 0], [4, 1], [5, 0]]
        >>> model = BoostClassifier(n_estimators=5).fit(X, [0, 0, 1, 1, 0])
        >>> np.allclose(model.contributions(X).sum(axis=1), model.decision_function(X))
        True
        """
        from certboost._model.explain import contributions

        parts = contributions(self._model.ensemble, self._model.schema.encode(X))
        return parts[:, :, 0] if parts.shape[2] == 1 else parts


def _squeezed(scores: Floats) -> Floats:
    return scores[:, 0] if scores.shape[1] == 1 else scores


def _describe_stump(model: Model, at: int) -> dict[str, Any]:
    """A round's split and its two values. All None if the round is more than one stump."""
    ensemble = model.ensemble
    stump = dict.fromkeys(["feature", "threshold", "levels", "missing_left", "left", "right"])
    root, end = ensemble.tree_start[at : at + 2]
    if ensemble.trees_per_round > 1 or end - root > 3:
        return stump
    for side, leaf in ("left", max(root, end - 2)), ("right", end - 1):
        voted = model.schema.classes[ensemble.output[leaf]]
        stump[side] = float(ensemble.value[leaf]) if ensemble.n_outputs == 1 else voted
    if end - root == 3:
        feature = model.schema.features[ensemble.feature[root]]
        stump["feature"], stump["missing_left"] = feature.name, bool(ensemble.missing_left[root])
        if feature.kind == "category":
            stump["levels"] = [feature.levels[level] for level in ensemble.levels_of(root)]
        else:
            stump["threshold"] = float(ensemble.threshold[root])
    return stump
