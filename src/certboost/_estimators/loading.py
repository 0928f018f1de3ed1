"""Open a saved model as an estimator."""

import os

from sklearn.base import clone

from certboost._estimators.boost import BoostClassifier
from certboost._estimators.certified import CertifiedClassifier
from certboost._estimators.certifying import Certified
from certboost._storage.model_file import read_model
from certboost._storage.origin import basis_of

_MAPS = ("require", "costs")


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
    basis = basis_of(certificate, saved.origin)
    terms, design = basis.terms, basis.design
    certified = CertifiedClassifier(
        clone(estimator), method=design.method, holdout=design.holdout, random_state=design.seed
    )
    for name in certified.get_params(deep=False).keys() & vars(terms).keys():
        value = getattr(terms, name)
        setattr(certified, name, None if value == () else dict(value) if name in _MAPS else value)
    return certified._hold(Certified(estimator, certificate, saved), design.seed)
