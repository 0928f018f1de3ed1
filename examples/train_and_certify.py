"""Train a model, certify its error, save it, and check the saved certificate."""

from sklearn.datasets import load_breast_cancer

from certboost import CertifiedClassifier, load

data = load_breast_cancer()
X, y = data.data, data.target_names[data.target]

# Pass all the rows: fit seals 30% of them, tunes on the rest, and counts errors on the sealed part.
model = CertifiedClassifier(per_class=True, random_state=0).fit(X, y)
print(model.certificate_)

model.save("model.json")
model.report("report.html", X, y)

# Anyone with the file and the rows can count the certificate again.
saved = load("model.json")
saved.verify(X, y)
print("\nVerified model.json, and wrote report.html. First predictions:", *saved.predict(X[:3]))
