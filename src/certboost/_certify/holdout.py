"""Held-out rows that can be looked at again and again, at a price."""

import os
from typing import Any

from certboost._base.checks import check_share
from certboost._base.errors import InputError
from certboost._certificate.certificate import Certificate
from certboost._certificate.design import Design
from certboost._certificate.terms import Terms
from certboost._certify.looks import Looks
from certboost._certify.models import model_candidates
from certboost._certify.route import follow
from certboost._certify.rows import Rows
from certboost._schema import as_labels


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
        self._rows, self._delta = Rows.of(X, as_labels(y).copy()), delta
        if not len(self._rows):
            raise InputError("There are no held-out rows to count. Give at least one.")
        self._looks = Looks(X, self._rows.labels, delta, ledger)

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
        return self._look(model, None)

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
        return bool(self._look(model, check_share("The required bound", bound)).passed)

    def _look(self, model: Any, require: Any) -> Certificate:
        candidates = model_candidates(model)
        terms = Terms(delta=self._delta, n_models=len(candidates), require=require)
        design = Design(method="ledger")
        return follow(terms, design, candidates, self._rows, ledger=self._looks).certificate
