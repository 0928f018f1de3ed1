"""Fast AdaBoost, and valid error certificates for any classifier."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from certboost._errors import CertboostWarning, InputError, Refused

if TYPE_CHECKING:
    from certboost._certification.audit import audit
    from certboost._certification.certificate import Certificate, Claim
    from certboost._certification.planning import plan
    from certboost._estimators.boost import BoostClassifier
    from certboost._estimators.boost_cv import BoostClassifierCV
    from certboost._estimators.certified import CertifiedClassifier
    from certboost._estimators.loading import load
    from certboost._workflow.certify import certify, certify_predictions, certify_scores
    from certboost._workflow.holdout import Holdout

__version__ = "0.1.0"
__all__ = [
    "BoostClassifier",
    "BoostClassifierCV",
    "CertboostWarning",
    "Certificate",
    "CertifiedClassifier",
    "Claim",
    "Holdout",
    "InputError",
    "Refused",
    "audit",
    "certify",
    "certify_predictions",
    "certify_scores",
    "load",
    "plan",
]

# Names load on first use: scikit-learn alone takes a second to import.
_HOMES = {
    "BoostClassifier": "_estimators.boost",
    "BoostClassifierCV": "_estimators.boost_cv",
    "Certificate": "_certification.certificate",
    "CertifiedClassifier": "_estimators.certified",
    "Claim": "_certification.certificate",
    "Holdout": "_workflow.holdout",
    "audit": "_certification.audit",
    "certify": "_workflow.certify",
    "certify_predictions": "_workflow.certify",
    "certify_scores": "_workflow.certify",
    "load": "_estimators.loading",
    "plan": "_certification.planning",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"certboost.{_HOMES[name]}"), name)
    if name in ("bounds", "compat", "dask", "plots"):
        return import_module(f"certboost.{name}")
    raise AttributeError(f"module 'certboost' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
