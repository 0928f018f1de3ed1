"""The report's pictures, one at a time. Each function takes and returns matplotlib axes.

`model` is a fitted `CertifiedClassifier`, `BoostClassifier` or `BoostClassifierCV`. Give a
`CertifiedClassifier` all the rows that `fit` had, and its training and held-out rows are told
apart. Any other rows are drawn as one sample. Green marks a claim; all else describes the sample.

Examples
--------
>>> from matplotlib.figure import Figure
>>> from sklearn.datasets import load_breast_cancer
>>> from certboost import BoostClassifier, CertifiedClassifier, plots
>>> X, y = load_breast_cancer(return_X_y=True)
>>> model = CertifiedClassifier(BoostClassifier(), random_state=0).fit(X, y)
>>> left, right = Figure(layout="constrained").subplots(1, 2)
>>> plots.bound(model, ax=left) is left
True
>>> plots.margins(model, X, y, ax=right).get_xlabel()
'Margin threshold θ'
"""

from collections.abc import Callable
from numbers import Integral
from typing import Any

from matplotlib.axes import Axes

from certboost._adapters import own_model
from certboost._base.checks import check_whole
from certboost._base.errors import InputError
from certboost._certificate.certificate import Certificate
from certboost._certify.rows import Rows
from certboost._model import Model
from certboost._report import curves, figures, model_figures
from certboost._report.effects import Effect, exact_effects, mean_effects
from certboost._report.ink import clipped
from certboost._report.review import Review
from certboost._schema.spelling import nearest, quote
from certboost._storage.model_file import SavedModel

__all__ = [
    "abstention",
    "bound",
    "calibration",
    "error_by_round",
    "importances",
    "loss_by_round",
    "margins",
    "mean_contribution",
    "step_function",
]


def bound(certificate: Any, *, ax: Axes | None = None) -> Axes:
    """Draw how the observed error, sampling slack and price of selection add up to the bound.

    Parameters
    ----------
    certificate : Certificate or fitted CertifiedClassifier
        Of a model from any library.
    ax : matplotlib.axes.Axes, optional
        The default is the axes of a new figure.
    """
    certificate = getattr(certificate, "certificate_", certificate)
    if not isinstance(certificate, Certificate):
        raise InputError(
            f"Expected a Certificate, and this {type(certificate).__name__} has none. Get one "
            "from certify, or from fitting a CertifiedClassifier."
        )
    return _draw(figures.draw_bound, certificate, ax)


def margins(model: Any, X: Any, y: Any, *, groups: Any = None, ax: Axes | None = None) -> Axes:
    """Draw the share of rows whose margin is at most each threshold.

    Independent held-out rows also get a band that holds for new rows at every threshold. It is a
    claim apart from the certificate, with a δ of its own and of the same size.

    Parameters
    ----------
    model : fitted certboost classifier
    X : table of shape (n_rows, n_features)
    y : array-like of shape (n_rows,)
    groups : array-like of shape (n_rows,), optional
        The groups that `fit` was given.
    ax : matplotlib.axes.Axes, optional
    """
    return _draw(figures.draw_margins, Review.of(_saved(model), Rows.of(X, y, groups)), ax)


def error_by_round(
    model: Any, X: Any, y: Any, *, groups: Any = None, ax: Axes | None = None
) -> Axes:
    """Draw the error as rounds go by. The parameters are those of `margins`."""
    return _draw_rounds(Review.of(_saved(model), Rows.of(X, y, groups)), ax, loss=False)


def loss_by_round(
    model: Any, X: Any, y: Any, *, groups: Any = None, ax: Axes | None = None
) -> Axes:
    """Draw the log loss as rounds go by. The parameters are those of `margins`."""
    return _draw_rounds(Review.of(_saved(model), Rows.of(X, y, groups)), ax, loss=True)


def calibration(model: Any, X: Any, y: Any, *, groups: Any = None, ax: Axes | None = None) -> Axes:
    """Draw how often each probability came true. The parameters are those of `margins`."""
    return _draw(figures.draw_calibration, Review.of(_saved(model), Rows.of(X, y, groups)), ax)


def abstention(model: Any, X: Any, y: Any, *, groups: Any = None, ax: Axes | None = None) -> Axes:
    """Draw the error against the share answered. The parameters are those of `margins`."""
    return _draw(figures.draw_abstention, Review.of(_saved(model), Rows.of(X, y, groups)), ax)


def importances(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the largest of `feature_importances_`, and the sum of the others."""
    return _draw(model_figures.draw_importances, _saved(model).model, ax)


def step_function(model: Any, feature: str | int, X: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw exactly what one feature adds to the score of a model of stumps.

    Parameters
    ----------
    model : fitted certboost classifier of stumps
    feature : str or int
        A name, or a position from 0.
    X : table of shape (n_rows, n_features), optional
        Rows that set the range, and choose the levels to show if there are many.
    ax : matplotlib.axes.Axes, optional
    """
    fitted = _saved(model).model
    if not fitted.ensemble.only_stumps:
        raise InputError(
            "Only a model of stumps is a sum of step functions, and this one has deeper trees. "
            "Draw plots.mean_contribution instead, or train with max_depth=1."
        )
    encoded = None if X is None else fitted.schema.encode(X)
    (effect,) = exact_effects(fitted, [_position(fitted, feature)], encoded)
    return _draw_effect(effect, fitted, ax)


def mean_contribution(model: Any, feature: str | int, X: Any, *, ax: Axes | None = None) -> Axes:
    """Draw what a feature adds to the score at each value, on average over the rows `X`.

    It serves trees of any depth. The parameters are those of `step_function`.
    """
    fitted = _saved(model).model
    (effect,) = mean_effects(fitted, [_position(fitted, feature)], fitted.schema.encode(X))
    return _draw_effect(effect, fitted, ax)


def _draw(draw: Callable[..., None], subject: Any, ax: Axes | None, **options: Any) -> Axes:
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(layout="constrained")[1]
    draw(ax, subject, **options)
    return ax


def _draw_rounds(review: Review, ax: Axes | None, *, loss: bool) -> Axes:
    return _draw(figures.draw_rounds, curves.progress(review), ax, loss=loss)


def _draw_effect(effect: Effect, model: Model, ax: Axes | None) -> Axes:
    ax = _draw(model_figures.draw_effect, effect, ax, classes=model.schema.classes)
    ax.set_title(clipped(effect.steps.feature.name, 40), loc="left", parse_math=False)
    return ax


def _saved(model: Any) -> SavedModel:
    own = own_model(model)
    if own is None:
        raise InputError(
            f"This {type(model).__name__} is not fitted, or not one of certboost's own learners. "
            "For another library's model, only plots.bound can be drawn."
        )
    saved: SavedModel = getattr(model, "saved_", None) or SavedModel(own)
    return saved


def _position(model: Model, feature: Any) -> int:
    names = model.schema.names
    if isinstance(feature, Integral):
        position = check_whole("feature", feature, 0, len(names) - 1)
    elif feature in names:
        position = names.index(feature)
    else:
        hint = nearest(str(feature), names) or "Give a column's name, or its position from 0."
        raise InputError(f"The model has no feature {quote(feature)}. {hint}")
    if position not in model.ensemble.used_features:
        raise InputError(
            f"The model never splits on {quote(names[position])}, so it adds nothing to any score. "
            "plots.importances shows the features that do."
        )
    return position
