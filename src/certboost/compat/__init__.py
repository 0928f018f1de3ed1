"""scikit-learn's AdaBoost classifier on certboost's engine: change the import and nothing else."""

from certboost.compat._classifier import AdaBoostClassifier

__all__ = ["AdaBoostClassifier"]
