"""Fast AdaBoost, and valid error certificates for any classifier."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from certboost._base.errors import CertboostWarning, InputError, Refused
from certboost._base.version import __version__ as __version__
from certboost._moved import MovedModules

if TYPE_CHECKING:
    from certboost._calculators.audit import audit
    from certboost._calculators.planning import plan
    from certboost._certificate.certificate import Certificate
    from certboost._certificate.claim import Claim
    from certboost._certify.certify import certify, certify_predictions, certify_scores
    from certboost._certify.holdout import Holdout
    from certboost._certify.margin_bounds import margin_bounds
    from certboost._estimators.boost import BoostClassifier
    from certboost._estimators.boost_cv import BoostClassifierCV
    from certboost._estimators.certified import CertifiedClassifier
    from certboost._estimators.loading import load
    from certboost._monitoring.monitor import Monitor

__all__ = [
    "BoostClassifier",
    "BoostClassifierCV",
    "CertboostWarning",
    "Certificate",
    "CertifiedClassifier",
    "Claim",
    "Holdout",
    "InputError",
    "Monitor",
    "Refused",
    "audit",
    "certify",
    "certify_predictions",
    "certify_scores",
    "load",
    "margin_bounds",
    "plan",
]

# Names load on first use: scikit-learn alone takes a second to import.
_HOMES = {
    "BoostClassifier": "_estimators.boost",
    "BoostClassifierCV": "_estimators.boost_cv",
    "Certificate": "_certificate.certificate",
    "CertifiedClassifier": "_estimators.certified",
    "Claim": "_certificate.claim",
    "Holdout": "_certify.holdout",
    "Monitor": "_monitoring.monitor",
    "audit": "_calculators.audit",
    "certify": "_certify.certify",
    "certify_predictions": "_certify.certify",
    "certify_scores": "_certify.certify",
    "load": "_estimators.loading",
    "margin_bounds": "_certify.margin_bounds",
    "plan": "_calculators.planning",
}

sys.meta_path.append(MovedModules())


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"certboost.{_HOMES[name]}"), name)
    if name in ("bounds", "compat", "dask", "plots"):
        return import_module(f"certboost.{name}")
    raise AttributeError(f"module 'certboost' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
