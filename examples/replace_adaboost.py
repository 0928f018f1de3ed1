"""Swap scikit-learn's AdaBoost for certboost's by changing one import."""

from sklearn import ensemble
from sklearn.datasets import make_hastie_10_2

from certboost import certify, compat

X, y = make_hastie_10_2(6000, random_state=0)
X_train, X_sealed, y_train, y_sealed = X[:3000], X[3000:], y[:3000], y[3000:]

theirs = ensemble.AdaBoostClassifier(n_estimators=200, random_state=0).fit(X_train, y_train)
ours = compat.AdaBoostClassifier(n_estimators=200, random_state=0).fit(X_train, y_train)

same = ours.predict(X_sealed) == theirs.predict(X_sealed)
print(f"The two models agree on {same.sum()} of {len(same)} new rows.\n")
print(certify(ours, X_sealed, y_sealed))
