"""Held-out rows that can be looked at again and again, at a price."""

import os
import warnings
from typing import Any

from certboost._adapters import check_model, own_model
from certboost._base.checks import check_share
from certboost._base.errors import InputError, Refused
from certboost._certificate.certificate import Certificate
from certboost._certificate.terms import Terms
from certboost._certify.candidates import (
    Winner,
    best_model,
    checked_labels,
    earlier_certificates,
    name_models,
)
from certboost._certify.looks import Looks
from certboost._sampling.independence import warn_of_lost_groups
from certboost._schema import take_rows

ONE_MODEL = "A pass-or-fail look is about one model. Take a look for each."


class Holdout:
    """Rows on which to certify one model after another, each built after seeing the last answer.

    Every answer tells a little about the rows, so every later look pays for it. All the answers
    hold together, except with probability `delta`. A pass-or-fail look reveals one bit and costs
    little; a count costs far more. There are no per-class, margin, abstention or group claims.

    Parameters
    ----------
    X : table of shape (n_rows, n_features)
        Independent rows that nobody has looked at or used.
    y : array-like of shape (n_rows,)
    delta : float, default=0.05
    ledger : path, optional
        A file that keeps the looks across runs and processes, and is created if need be. Without
        one, only the looks through this object are paid for.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = make_classification(2000, random_state=0)
    >>> model = LogisticRegression().fit(X[:1000], y[:1000])
    >>> holdout = Holdout(X[1000:], y[1000:])
    >>> holdout.meets(model, 0.3), holdout.meets(model, 0.001)
    (True, False)
    >>> holdout.certify(model).method
    'ledger'
    """

    def __init__(
        self, X: Any, y: Any, *, delta: float = 0.05, ledger: str | os.PathLike[str] | None = None
    ) -> None:
        self._X, self._labels = X, checked_labels(y, X).copy()
        self._looks = Looks(X, self._labels, delta, ledger)

    def certify(self, model: Any) -> Certificate:
        """Reveal a model's number of errors, with its bound.

        Parameters
        ----------
        model : fitted classifier, or a list or dict of them
            With several, the best is certified, and this look and all later ones pay for that.

        Returns
        -------
        Certificate
        """
        named = name_models(model)
        return self._looks.count(self._run(named), len(named))

    def meets(self, model: Any, bound: float) -> bool:
        """Reveal only whether a model's error is certified to be at most `bound`.

        Parameters
        ----------
        model : fitted classifier
        bound : float

        Returns
        -------
        bool
            False does not show that the error is above `bound`.
        """
        bound, named = check_share("The required bound", bound), name_models(model)
        if len(named) > 1:
            raise InputError(ONE_MODEL)
        return self._looks.pass_or_fail(self._run(named), bound)

    def _run(self, named: list[tuple[str | None, Any]]) -> Winner:
        """A warning or an error's details could describe the rows, so none is let out."""
        for _, model in named:
            check_model(model)
            if own := own_model(model):  # Missing columns show without any row, and so are free.
                own.schema.encode(take_rows(self._X, slice(0)))
        warn_of_lost_groups(earlier_certificates(named))
        try:
            with warnings.catch_warnings(action="ignore"):
                return best_model(named, self._X, self._labels, Terms(), None)
        except Refused:
            failure: Exception = Refused(
                "These rows include rows that the model was trained or tuned on. The ledger has "
                "recorded this look. Certify on rows that the model has never seen."
            )
        except Exception:
            failure = InputError(
                "The model could not predict these rows, or does not know their labels. The cause "
                "is not shown, since it could describe the rows, and the ledger has recorded this "
                "look. To see it, call certify on other rows with the same columns and labels."
            )
        self._looks.refusal()
        raise failure
