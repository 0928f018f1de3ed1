"""Certify models that are already fitted, their scores, or their predictions."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from certboost._certificate.certificate import Certificate
from certboost._certify.given import Given


def certify(
    models: Any,
    X: Any,
    y: Any,
    *,
    delta: float = 0.05,
    rows: Literal["held-out", "training", "unknown"] = "held-out",
    n_candidates: int | None = None,
    margin_thresholds: Sequence[float] | Literal["all"] | None = None,
    per_class: bool = False,
    max_answer_error: float | None = None,
    groups: Any = None,
    metrics: Sequence[str] | None = None,
    pos_label: Any = None,
    require: Mapping[str, float] | float | None = None,
    by: Any = None,
    against: Any = None,
    costs: Mapping[Any, float] | None = None,
    prevalence: float | Sequence[float] | None = None,
    weights: Any = None,
    max_weight: float | None = None,
    anytime: bool = False,
) -> Certificate:
    """Certify a fitted classifier of any library on fresh rows, or pick the best of several.

    Errors are counted from each model's own ``predict``. All the claims hold together, except with
    probability `delta` over the rows.

    Parameters
    ----------
    models : fitted classifier, or a list or dict of them
        With several, the one with the lowest error bound is certified, and every claim pays for
        the choice. The certificate's `selected` is its position.
    X : table of shape (n_rows, n_features)
        Rows that played no part in building any of the models, in any form that they accept.
    y : array-like of shape (n_rows,)
    delta : float, default=0.05
    rows : {"held-out", "training", "unknown"}, default="held-out"
        Your word on where the rows came from. Only held-out rows can be certified on.
    n_candidates : int, optional
        The length of a longer list, fixed in advance, that was compared on these rows. For early
        stopping on these rows, count the most rounds allowed, not the number run or kept.
    margin_thresholds : list of float or "all", optional
        Thresholds θ ≥ 0 fixed in advance. Each gives a claim about the share of rows whose margin
        is at most θ, and the lowest bounds the error. ``"all"`` pays for every threshold at once,
        and shows 0 and the deciles.
    per_class : bool, default=False
        Also certify the error within each class, and the precision of each predicted class.
    max_answer_error : float, optional
        Abstain on small leads, so that at most this share of the answers is wrong. The
        certificate's ``answers(leads)`` says which rows to answer.
    groups : array-like of shape (n_rows,), optional
        Each row's patient, customer or other subject. Each group then counts once.
    metrics : list of str, optional
        Figures to certify besides the error: "recall", "specificity", "precision", "npv", "f1",
        "balanced_error", "cost", "brier", "auc", and with `by`, "error_gap" and "recall_gap".
    pos_label : label, optional
        The class that recall and the like are about. Needed unless the labels are 0 and 1, -1 and
        1, or booleans.
    require : dict of str to float, optional
        What must be certified, such as ``{"recall": 0.9, "error": 0.1}``, for `Certificate.passed`
        to be true. A bare number is about the error. A candidate that meets it is preferred.
    by : array-like of shape (n_rows,) or a column's name, optional
        Each distinct value is a slice, with claims of its own. The 50 largest are reported.
    against : fitted classifier, optional
        A reference. Adds "error_difference": the model's error less the reference's.
    costs : dict of label to float, optional
        What it costs to misclassify a row of that class; 1 if it is not named. Adds "cost".
    prevalence : float or pair of float, optional
        The share of `pos_label` in use, or a range, if the rows were sampled class by class.
    weights : array-like of shape (n_rows,), optional
        How much each row counts in the claims. It needs `max_weight`.
    max_weight : float, optional
        A cap that is fixed in advance. The claims are about weights capped at it.
    anytime : bool, default=False
        Make wider bounds that hold however often you add rows and call again. `Certificate.passed`
        is then None while `require` is neither certified nor ruled out.

    Returns
    -------
    Certificate

    Raises
    ------
    Refused
        If the rows are not held out, a certboost model recognises its training rows among them, or
        no theorem covers the claims that were asked for.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = make_classification(2000, random_state=0)
    >>> models = [LogisticRegression(C=C).fit(X[:1000], y[:1000]) for C in (0.01, 1)]
    >>> certificate = certify(models, X[1000:], y[1000:])
    >>> certificate.n_models, certificate.error_bound > certificate.observed_error
    (2, True)
    """
    return Given.of(locals()).models(models, X, y)


def certify_scores(
    scores: Any,
    y: Any,
    *,
    pos_label: Any = None,
    cutoff: float | None = None,
    classes: Sequence[Any] | None = None,
    delta: float = 0.05,
    rows: Literal["held-out", "training", "unknown"] = "held-out",
    n_candidates: int | None = None,
    margin_thresholds: Sequence[float] | Literal["all"] | None = None,
    per_class: bool = False,
    max_answer_error: float | None = None,
    groups: Any = None,
    metrics: Sequence[str] | None = None,
    require: Mapping[str, float] | float | None = None,
    by: Any = None,
    against: Any = None,
    costs: Mapping[Any, float] | None = None,
    prevalence: float | Sequence[float] | None = None,
    weights: Any = None,
    max_weight: float | None = None,
    anytime: bool = False,
) -> Certificate:
    """Certify the rule "predict `pos_label` when the score is above `cutoff`", for two classes.

    A score on the cut-off counts as an error. The other parameters are those of `certify`.

    Parameters
    ----------
    scores : array-like of shape (n_rows,) or (n_rows, n_candidates)
        Each column is a candidate, unless `classes` is given. A column in [0, 1] is taken for the
        probability of `pos_label`.
    y : array-like of shape (n_rows,)
    pos_label : label, optional
        The class that a high score stands for. Needed unless the labels are 0 and 1, -1 and 1, or
        booleans.
    cutoff : float, optional
        Fixed without these rows. The default is 0, but scores that all lie in [0, 1] need it
        stated. To choose among cut-offs, give a column of ``score - cutoff`` for each.
    classes : list of labels, optional
        The class of each column, as in ``predict_proba``. The highest score then decides, among any
        number of classes.
    against : array-like, optional
        A reference's scores for the same rows, read by the same rule.

    Returns
    -------
    Certificate

    Examples
    --------
    >>> certificate = certify_scores([0.9] * 92 + [0.2] * 8, [1] * 100, cutoff=0.5)
    >>> certificate.n_errors, round(certificate.error_bound, 4)
    (8, 0.1397)
    """
    return Given.of(locals()).scores(scores, y)


def certify_predictions(
    predictions: Any,
    y: Any,
    *,
    delta: float = 0.05,
    rows: Literal["held-out", "training", "unknown"] = "held-out",
    n_candidates: int | None = None,
    margin_thresholds: None = None,
    per_class: bool = False,
    max_answer_error: None = None,
    groups: Any = None,
    metrics: Sequence[str] | None = None,
    pos_label: Any = None,
    require: Mapping[str, float] | float | None = None,
    by: Any = None,
    against: Any = None,
    costs: Mapping[Any, float] | None = None,
    prevalence: float | Sequence[float] | None = None,
    weights: Any = None,
    max_weight: float | None = None,
    anytime: bool = False,
) -> Certificate:
    """Certify predicted labels, for any number of classes.

    The other parameters are those of `certify`. `against` is a reference's predictions. Labels have
    no scores, so `margin_thresholds`, `max_answer_error`, "auc" and "brier" cannot be used.

    Parameters
    ----------
    predictions : array-like of shape (n_rows,) or (n_rows, n_candidates)
        Each column is a candidate.
    y : array-like of shape (n_rows,)

    Returns
    -------
    Certificate

    Examples
    --------
    >>> certificate = certify_predictions(["cat"] * 92 + ["dog"] * 8, ["cat"] * 100)
    >>> certificate.n_errors, round(certificate.error_bound, 4)
    (8, 0.1397)
    """
    return Given.of(locals()).predictions(predictions, y)
