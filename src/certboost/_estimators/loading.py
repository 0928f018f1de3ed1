"""Open a saved model as an estimator, or a saved certificate."""

import os

from sklearn.base import clone

from certboost._certificate.certificate import Certificate
from certboost._estimators.boost import BoostClassifier
from certboost._estimators.certified import CertifiedClassifier
from certboost._estimators.certifying import Certified
from certboost._storage.certificate_file import read_saved
from certboost._storage.origin import basis_of

_MAPS = ("require", "costs")


def load(path: str | os.PathLike[str]) -> CertifiedClassifier | BoostClassifier | Certificate:
    """Open a file that ``save`` or a command wrote. It holds data only, never code.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    CertifiedClassifier, BoostClassifier or Certificate
        A model is fitted, and predicts bit for bit as the saved one did. It is a
        `CertifiedClassifier` if it has a certificate. A certificate file gives its `Certificate`.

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
    saved = read_saved(path)
    if isinstance(saved, Certificate):
        return saved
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
