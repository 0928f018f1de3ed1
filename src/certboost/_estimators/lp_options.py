"""Which of `BoostClassifier`'s parameters go with ``algorithm="lp"``."""

import inspect
from typing import Any

from certboost._base.checks import check_share
from certboost._base.errors import InputError

# These shape the class of voters or the rows' weights, or do not touch the vote. The rest act on
# a sequence of rounds, which LPBoost does not have.
_HONOURED = {
    "algorithm",
    "nu",
    "n_estimators",
    "max_depth",
    "max_leaf_nodes",
    "min_samples_leaf",
    "max_bins",
    "min_band_size",
    "categorical_features",
    "class_weight",
    "monotonic_cst",
    "row_sketch",
    "n_jobs",
    "random_state",
    "verbose",
}


def check_lp_options(estimator: Any, booster: type) -> None:
    """`booster` is the class whose parameters and defaults `estimator` has."""
    if estimator.algorithm != "lp":
        if estimator.nu is not None:
            raise InputError(
                f"nu belongs to algorithm='lp', and this is {estimator.algorithm!r}. Leave it out."
            )
        return
    if estimator.nu is not None:
        check_share("nu", estimator.nu, ends=True)
    for name, parameter in inspect.signature(booster).parameters.items():
        value = getattr(estimator, name)
        if name not in _HONOURED and value != parameter.default:
            raise InputError(
                f"algorithm='lp' takes the voters of least error and sets all their weights at "
                f"once, so it cannot honour {name}={value!r}. Leave that out, and regularise by nu."
            )
