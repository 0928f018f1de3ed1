"""Pick the best of several scikit-learn models on held-out rows, and pay for the choice."""

from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from certboost import Refused, certify

X, y = load_digits(return_X_y=True)
# Split first, and at random. The sealed rows must play no part in building any candidate.
X_train, X_sealed, y_train, y_sealed = train_test_split(X, y, test_size=0.4, random_state=0)

candidates = [RandomForestClassifier(random_state=0), KNeighborsClassifier(), SVC()]
for candidate in candidates:
    candidate.fit(X_train, y_train)

certificate = certify(candidates, X_sealed, y_sealed)
print(certificate)
print("\nDeploy this one, without refitting it:", candidates[certificate.selected])

try:
    certify(candidates, X_train, y_train, rows="training")
except Refused as refusal:
    print("\nRefused on the training rows:", refusal)
