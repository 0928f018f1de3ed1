"""What a model says about some rows.

No library's raw score agrees with its `predict` in every setting. So the class always comes from
`predict`, and the score gives only the size of the margin: an error never has a positive margin.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from certboost._adapters.boosters import BareBooster, as_classifier, n_labels_per_row
from certboost._adapters.columns import check_columns
from certboost._adapters.labels import index_labels, plain_labels
from certboost._adapters.scores import deciding_scores
from certboost._adapters.wrappers import is_a, own_model, transform, unwrap
from certboost._base.arrays import Floats, Ints
from certboost._base.errors import InputError, Refused
from certboost._model import Model
from certboost._model.margins import class_scores, leads, raw_margins
from certboost._schema.cells import unmasked


@dataclass(frozen=True, eq=False)
class Readout:
    """`predicted` holds positions in `classes`; -1 is no class at all, and always an error.

    `leads` says how far each prediction is ahead of the runner-up, and `lead` says so in words.
    `sizes` holds the sizes of the margins: the leads, scaled to [0, 1] for our own models.
    A model without `classes_` has `open_classes`: they are only those that it predicted.
    """

    classes: tuple[Any, ...]
    predicted: Ints
    leads: Floats | None = None
    sizes: Floats | None = None
    lead: str | None = None
    notes: tuple[str, ...] = ()
    open_classes: bool = False

    def margins(self, y: Ints) -> Floats | None:
        """Margins for the class positions `y`, exact wherever they are positive."""
        if self.sizes is None:
            return None
        return np.where(self.predicted == y, self.sizes, -self.sizes)


def check_model(model: Any) -> None:
    """Raise unless `model` is a fitted classifier. No rows are needed to tell."""
    final = as_classifier(unwrap(model)[1])
    name = type(final).__name__
    if _is_multi_label(final):
        raise InputError(
            "This is a multi-label model: it gives each row several labels, and a certificate "
            "counts one label for each row. Certify one label at a time, by passing its column of "
            "predictions to certify_predictions."
        )
    if isinstance(final, Model | BareBooster):
        return
    if is_a(final, "sklearn", "BaseSearchCV"):
        raise InputError(f"This {name} has no best_estimator_. Fit it first, with refit=True.")
    if isinstance(final, type) or not hasattr(final, "predict"):
        raise InputError(
            f"Expected a fitted classifier with a predict method, and found {name}. For arrays of "
            "outputs, use certify_scores or certify_predictions."
        )
    if is_a(final, "sklearn", "RegressorMixin") or is_a(final, "catboost", "CatBoostRegressor"):
        raise InputError(f"{name} is a regressor. Pass its scores and a cut-off to certify_scores.")
    has_classes = getattr(final, "classes_", None) is not None and len(final.classes_) > 0
    if not has_classes and (
        is_a(final, "sklearn", "ClassifierMixin") or is_a(final, "catboost", "CatBoostClassifier")
    ):
        raise InputError(
            f"This {name} is not fitted. Fit it on other rows, or let CertifiedClassifier split, "
            "fit and certify."
        )
    if is_a(final, "sklearn", "AdaBoostClassifier") and _is_stale_samme_r(final):
        raise Refused(
            "This AdaBoostClassifier was trained by SAMME.R, which the installed scikit-learn "
            "scores by another rule. Train it again."
        )


def read_out(model: Any, X: Any, *, with_leads: bool = False) -> Readout:
    """Run a fitted model of any library, or one of our `Model`s, on the rows."""
    check_model(model)
    if isinstance(model, Model):
        return read_scores(model, model.scores(X))
    model = as_classifier(model)
    transformers, final = unwrap(model)
    labels = _one_column(model.predict(X))
    check_columns(model, X, labels)
    known = getattr(final, "classes_", None)
    classes = plain_labels(dict.fromkeys(labels.tolist()) if known is None else known)
    predicted = index_labels(labels, classes)
    if np.any(predicted < 0):
        raise InputError(
            f"predict returned {labels[predicted < 0][:1].tolist()[0]!r}, which is not one of the "
            "model's classes. If it returns scores, pass them to certify_scores."
        )
    notes = (final.note,) if isinstance(final, BareBooster) else ()
    if not with_leads:
        return Readout(classes, predicted, notes=notes, open_classes=known is None)
    X = transform(transformers, X)
    if own := own_model(final):
        ours = read_scores(own, own.scores(X))
        return Readout(classes, predicted, ours.leads, ours.sizes, ours.lead)
    if known is None:
        raise InputError(
            f"{type(final).__name__} has no classes_, so its scores cannot be matched to labels. "
            "Pass them to certify_scores."
        )
    sizes, lead = _foreign_leads(final, X, predicted, len(classes))
    if transformers:
        lead += ", from the last step of the pipeline"
    return Readout(classes, predicted, sizes, sizes, lead, notes)


def read_scores(model: Model, scores: Floats) -> Readout:
    """The readout of one of our models, from scores that are already at hand."""
    predicted, ahead = model.predicted(scores), leads(model.centred(scores))
    shift = f" - {model.threshold.cut!r}" if model.threshold else ""
    lead = _describe_lead(f"decision_function{shift}", one_score=scores.shape[1] == 1)
    classes = plain_labels(model.schema.classes)
    return Readout(classes, predicted, ahead, model.margins(scores, predicted), lead)


def _foreign_leads(model: Any, X: Any, predicted: Ints, n_classes: int) -> tuple[Floats, str]:
    scores = deciding_scores(model, X)
    values = np.asarray(scores.values, np.float64).reshape(len(predicted), -1)
    if class_scores(values).shape[1] != n_classes or not np.isfinite(values).all():
        raise InputError(
            f"The model's {scores.formula} does not give a finite score for each of its "
            f"{n_classes} classes on every row. Leave out margin_thresholds and max_answer_error."
        )
    ahead = raw_margins(values, predicted)
    if n_behind := np.count_nonzero(ahead < -scores.slack):
        raise InputError(
            f"The model's predict and its {scores.formula} disagree on {n_behind:,} rows, so its "
            "margins are unknown. Pass the score that decides, and its cut-off, to certify_scores."
        )
    return np.maximum(ahead, 0.0), _describe_lead(scores.formula, one_score=values.shape[1] == 1)


def _describe_lead(formula: str, *, one_score: bool) -> str:
    if one_score:
        return f"|{formula}|"
    return f"the predicted class's {formula} less the best other class's"


def _one_column(predictions: Any) -> Any:
    labels = np.asarray(unmasked(predictions))
    if labels.ndim == 0 or labels.size != len(labels):
        raise InputError(
            f"predict returned shape {labels.shape}, not one label for each row. Turn its output "
            "into labels, and pass those to certify_predictions."
        )
    return labels.reshape(-1)


def _is_stale_samme_r(model: Any) -> bool:
    knows_it = hasattr(model, "_boost_real") or is_a(model, "certboost", "AdaBoostClassifier")
    return getattr(model, "algorithm", None) == "SAMME.R" and not knows_it


def _is_multi_label(model: Any) -> bool:
    """Such a model's `classes_` may look like any other's, so each library is asked its own way."""
    if is_a(model, "catboost", "CatBoost"):
        loss = model.get_all_params()["loss_function"] if model.is_fitted() else None
        return loss in ("MultiLogloss", "MultiCrossEntropy")
    if is_a(model, "sklearn", "OneVsRestClassifier", "RidgeClassifier", "MLPClassifier"):
        binarizer = vars(model).get("label_binarizer_", vars(model).get("_label_binarizer"))
        return getattr(binarizer, "y_type_", None) == "multilabel-indicator"
    classes = getattr(model, "classes_", None)
    has_several_lists = isinstance(classes, list) and len(classes) > 1 and np.ndim(classes[0]) > 0
    return has_several_lists or n_labels_per_row(model) > 1
