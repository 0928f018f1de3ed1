"""scikit-learn's AdaBoost on certboost's engine: change the import and nothing else.

`AdaBoostRegressor` is scikit-learn's own, so that the whole import line can be swapped.
"""

from sklearn.ensemble import AdaBoostRegressor

from certboost.compat._classifier import AdaBoostClassifier

__all__ = ["AdaBoostClassifier", "AdaBoostRegressor"]
