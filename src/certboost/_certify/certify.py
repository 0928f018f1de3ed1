"""Certify models that are already fitted, their scores, or their predictions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from certboost._adapters import check_model
from certboost._base.arrays import Ints
from certboost._base.checks import check_whole
from certboost._base.errors import InputError
from certboost._certificate.certificate import Certificate
from certboost._certificate.held_out import Tally, Terms, certify_tally, tally_rows
from certboost._certify.candidates import (
    Columns,
    Winner,
    best_model,
    best_predictions,
    best_scores,
    checked_labels,
    earlier_certificates,
    name_models,
)
from certboost._sampling.independence import group_codes, warn_of_dependence, warn_of_lost_groups

_FRESH = (
    "Nothing was fitted, tuned, stopped early or chosen on these rows before this call, "
    "preprocessing included."
)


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
    named = name_models(models)
    terms = Terms(
        delta=delta,
        rows=rows,
        n_models=paid_for(len(named), n_candidates),
        margin_thresholds=margin_thresholds,  # type: ignore[arg-type]
        per_class=per_class,
        max_answer_error=max_answer_error,
    )
    for _, model in named:
        check_model(model)
    labels = checked_labels(y, X)
    codes = _checked_groups(groups, len(labels), terms)
    certificate = _issue(best_model(named, X, labels, terms, codes), len(named), terms, codes)
    if groups is not None:
        return certificate
    signs = warn_of_dependence(X, labels) + warn_of_lost_groups(earlier_certificates(named))
    return replace(certificate, notes=certificate.notes + signs)


def certify_scores(
    scores: Any,
    y: Any,
    *,
    pos_label: Any = None,
    cutoff: float | None = None,
    delta: float = 0.05,
    rows: Literal["held-out", "training", "unknown"] = "held-out",
    n_candidates: int | None = None,
    margin_thresholds: Sequence[float] | Literal["all"] | None = None,
    per_class: bool = False,
    max_answer_error: float | None = None,
    groups: Any = None,
) -> Certificate:
    """Certify the rule "predict `pos_label` when the score is above `cutoff`", for two classes.

    A score on the cut-off counts as an error. The other parameters are those of `certify`.

    Parameters
    ----------
    scores : array-like of shape (n_rows,) or (n_rows, n_candidates)
        Each column is a candidate, so pass one column of ``predict_proba``, not both.
    y : array-like of shape (n_rows,)
    pos_label : label, optional
        The class that a high score stands for. Needed unless the labels are 0 and 1, -1 and 1, or
        booleans.
    cutoff : float, optional
        Fixed without these rows. The default is 0, but scores that all lie in [0, 1] need it
        stated. To choose among cut-offs, give a column of ``score - cutoff`` for each.

    Returns
    -------
    Certificate

    Examples
    --------
    >>> certificate = certify_scores([0.9] * 92 + [0.2] * 8, [1] * 100, cutoff=0.5)
    >>> certificate.n_errors, round(certificate.error_bound, 4)
    (8, 0.1397)
    """
    columns = Columns.of(scores, "scores")
    n_given = columns.values.shape[1]
    terms = Terms(
        delta=delta,
        rows=rows,
        n_models=paid_for(n_given, n_candidates),
        margin_thresholds=margin_thresholds,  # type: ignore[arg-type]
        per_class=per_class,
        max_answer_error=max_answer_error,
    )
    labels = checked_labels(y, columns.values)
    codes = _checked_groups(groups, len(labels), terms)
    winner = best_scores(columns, labels, pos_label, cutoff, terms, codes)
    return _issue(winner, n_given, terms, codes)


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
) -> Certificate:
    """Certify predicted labels, for any number of classes.

    The other parameters are those of `certify`. Labels have no margins, so `margin_thresholds` and
    `max_answer_error` cannot be used.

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
    if margin_thresholds is not None or max_answer_error is not None:
        raise InputError(
            "Predicted labels have no margins, which margin_thresholds and max_answer_error need. "
            "Pass the model to certify, or its scores to certify_scores."
        )
    columns = Columns.of(predictions, "predictions")
    n_given = columns.values.shape[1]
    n_models = paid_for(n_given, n_candidates)
    terms = Terms(delta=delta, rows=rows, n_models=n_models, per_class=per_class)
    labels = checked_labels(y, columns.values)
    codes = _checked_groups(groups, len(labels), terms)
    return _issue(best_predictions(columns, labels, codes), n_given, terms, codes)


def paid_for(n_given: int, n_candidates: int | None) -> int:
    if n_candidates is None:
        return n_given
    if check_whole("n_candidates", n_candidates, 1) < n_given:
        raise InputError(
            f"n_candidates is {n_candidates:,}, but {n_given:,} candidates were passed. It must "
            "count all that were compared on these rows, these included."
        )
    return n_candidates


def _checked_groups(groups: Any, n_rows: int, terms: Terms) -> Ints | None:
    if groups is None:
        return None
    terms.check_groups()
    return group_codes(groups, n_rows)


def _issue(winner: Winner, n_given: int, terms: Terms, groups: Ints | None) -> Certificate:
    readout, y = winner.readout, winner.y
    tally = tally_rows(
        terms,
        len(readout.classes),
        y,
        readout.predicted,
        leads=readout.leads,
        margins=readout.margins(y),
        groups=groups,
    )
    return issue_tally(winner, tally, n_given, terms)


def issue_tally(winner: Winner, tally: Tally, n_given: int, terms: Terms) -> Certificate:
    """The certificate with its conditions. It reads nothing of `winner` that is row by row."""
    readout = winner.readout
    certificate = certify_tally(tally, terms, readout.classes, lead=readout.lead)
    declared = [_FRESH]
    if terms.n_models > n_given:
        declared = [
            f"All {terms.n_models:,} candidates were fixed without these rows, which served only "
            "to choose among them."
        ]
    if isinstance(terms.margin_thresholds, tuple):
        declared.append("The margin thresholds were fixed without these rows.")
    if tally.grouped:
        declared.append("No group here had a row among those that built the model.")
        # For single rows, conditioning on the labels covers a list of classes taken from them.
        if terms.per_class and readout.open_classes:
            declared.append("The list of classes was known before these rows were seen.")
    return replace(
        certificate,
        selected=winner.position,
        selected_name=winner.name,
        model_hash=winner.model_hash,
        notes=readout.notes + certificate.notes,
        checked=winner.checked,
        assumptions=(*certificate.assumptions, *declared, *winner.assumptions),
    )
