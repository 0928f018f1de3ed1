"""Train, certify and predict on a Dask cluster, when the rows outgrow one machine.

It needs the extra: ``pip install 'certboost[dask]'``.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if not all(map(find_spec, ["distributed", "pandas", "pyarrow"])):
    raise ModuleNotFoundError("A cluster needs Dask. Install it: pip install 'certboost[dask]'")

from certboost.dask._cluster import ClusterError

if TYPE_CHECKING:
    from certboost.dask._certifying import certify
    from certboost.dask._estimators import DaskBoostClassifier, DaskCertifiedClassifier
    from certboost.dask._predicting import predict

__all__ = ["ClusterError", "DaskBoostClassifier", "DaskCertifiedClassifier", "certify", "predict"]


def __getattr__(name: str) -> Any:
    # Workers import this package too, and have no use for scikit-learn.
    if name not in __all__:
        raise AttributeError(f"module 'certboost.dask' has no attribute {name!r}")
    home = {"certify": "_certifying", "predict": "_predicting"}.get(name, "_estimators")
    return getattr(import_module(f"certboost.dask.{home}"), name)


def __dir__() -> list[str]:
    return list(__all__)
