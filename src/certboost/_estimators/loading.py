"""Open a saved model as an estimator."""

import os

from sklearn.base import clone

from certboost._estimators.boost import BoostClassifier
from certboost._estimators.certified import CertifiedClassifier
from certboost._storage.model_file import read_model


def load(path: str | os.PathLike[str]) -> CertifiedClassifier | BoostClassifier:
    """Open a file that ``save`` or ``certboost fit`` wrote. It holds data only, never code.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    CertifiedClassifier or BoostClassifier
        Fitted, and predicting bit for bit as the saved model did. A `CertifiedClassifier` if the
        file has a certificate.

    Raises
    ------
    InputError
        If the file is damaged, edited, or from a newer release.

    Examples
    --------
    >>> import tempfile
    >>> model = BoostClassifier().fit([[1], [2], [3], [4]], ["no", "no", "yes", "yes"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     model.save(f"{folder}/model.json")
    ...     load(f"{folder}/model.json").predict([[5]]).tolist()
    ['yes']
    """
    saved = read_model(path)
    estimator, certificate = BoostClassifier._from_model(saved.model), saved.certificate
    if certificate is None:
        return estimator
    certified = CertifiedClassifier(
        clone(estimator),
        method=certificate.method,
        delta=certificate.delta,
        n_attempts=certificate.n_attempts,
        max_answer_error=certificate.max_answer_error,
    )
    if origin := saved.origin:
        certified.set_params(
            holdout=origin.holdout, per_class=origin.per_class, random_state=origin.seed
        )
    return certified._hold(estimator, certificate, saved, certified.random_state)
