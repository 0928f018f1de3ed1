"""Split, tune, fit and certify: the steps that the commands and the estimators share."""
