"""Which estimators the core can stand in for, and telling the user of those that it cannot."""

import re
import warnings
from typing import Any

from sklearn.tree import DecisionTreeClassifier

from certboost._base.errors import CertboostWarning, warn
from certboost._base.limits import MAX_CLASSES, MAX_DEPTH

_SUPPORTED = {
    "class_weight",
    "criterion",
    "max_depth",
    "max_leaf_nodes",
    "min_impurity_decrease",
    "min_samples_leaf",
    "min_samples_split",
    "min_weight_fraction_leaf",
    "random_state",
}
_DEFAULTS = vars(DecisionTreeClassifier())
_told: set[str] = set()


def reason_to_be_slow(template: Any, rate: float, n_classes: int) -> str | None:
    if type(template) is not DecisionTreeClassifier:
        return f"the estimator is a {type(template).__name__}, not a DecisionTreeClassifier"
    template._validate_params()
    if unsupported := sorted(_changed(template) - _SUPPORTED):
        return f"the tree sets {' and '.join(unsupported)}"
    if template.max_leaf_nodes is None and not 0 < (template.max_depth or 0) <= MAX_DEPTH:
        return f"the tree's max_depth is {template.max_depth}, and not {MAX_DEPTH} or less"
    if rate >= 2:
        return "learning_rate is 2 or more, where scikit-learn's own rounding decides the splits"
    return f"there are over {MAX_CLASSES:,} classes" if n_classes > MAX_CLASSES else None


def is_default_stump(tree: Any) -> bool:
    return bool(tree.max_depth == 1 and _changed(tree) <= {"max_depth", "random_state"})


def tell_slow(reason: str) -> None:
    """Warn once for each reason, unless the user's filters ask for more.

    Python would do that itself, but forgets what it has shown whenever scikit-learn sets a filter.
    """
    message = f"This AdaBoostClassifier fits no faster than scikit-learn's, because {reason}."
    if message in _told:
        warnings.filterwarnings("ignore", re.escape(message), CertboostWarning, append=True)
    _told.add(message)
    warn(message)


def _changed(tree: Any) -> set[str]:
    """The parameters that are not at their defaults. To scikit-learn, 1 and 1.0 differ."""
    return {
        name
        for name, default in _DEFAULTS.items()
        if type(value := getattr(tree, name)) is not type(default) or value != default
    }
