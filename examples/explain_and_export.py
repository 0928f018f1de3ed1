"""Read a model as a scorecard, explain one row, and run the same model in SQLite."""

import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
from sklearn.datasets import load_breast_cancer

from certboost import BoostClassifier, CertifiedClassifier

data = load_breast_cancer()
X = pl.DataFrame(data.data, schema=data.feature_names.tolist())
y = data.target_names[data.target]
model = CertifiedClassifier(BoostClassifier(n_estimators=8), random_state=0).fit(X, y)

print(f"Points above 0 in all mean {model.classes_[1]}.")
for line in model.scorecard():
    print(f"{line['points']:+7.2f}  {line['feature'] or '':22}{line['rule']}")

*parts, base = model.contributions(X[:1])[0]
print(f"\nThe first row scores {base + sum(parts):+.2f}. The mean is {base:+.2f}. Largest parts:")
for part, name in sorted(zip(parts, X.columns, strict=True), key=lambda pair: -abs(pair[0]))[:3]:
    print(f"{part:+7.2f}  {name} = {X[0, name]}")

model.export("model.sql", to="sql", table="patients")
with closing(sqlite3.connect(":memory:")) as database:
    names = ", ".join(f'"{name}" REAL' for name in X.columns)
    database.execute(f"CREATE TABLE patients ({names})")
    database.executemany(f"INSERT INTO patients VALUES ({', '.join('?' * X.width)})", X.rows())
    in_sqlite = [row[0] for row in database.execute(Path("model.sql").read_text("utf-8"))]
print(f"\nSQLite agrees on {sum(model.predict(X) == in_sqlite)} of {len(X)} rows.")
