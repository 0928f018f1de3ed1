"""Catch most of a rare class, with a guarantee, and hand the approver a report.

Usage: python examples/certify_a_decision.py [TABLE.csv TARGET POSITIVE_CLASS SLICE_COLUMN]

Try the CoIL 2000 caravan insurance data (Purchase Yes MOSHOOFD), or the German credit data (class
bad housing). With no arguments, it makes up a table of loans.
"""

import sys

import numpy as np
import polars as pl

from certboost import CertifiedClassifier, load, plan


def made_up_loans(n=6000):
    rng = np.random.default_rng(0)
    debt, income = rng.gamma(2, 0.15, n), rng.lognormal(10.5, 0.5, n)
    risk = 6 * debt - 1.5 * (np.log(income) - 10.5) - 5 + rng.logistic(size=n)
    region = rng.choice(["north", "south", "west"], n)
    outcome = np.where(risk > 0, "default", "repaid")
    return pl.DataFrame({"debt": debt, "income": income, "region": region, "outcome": outcome})


if len(sys.argv) == 5 and sys.argv[1].endswith(".csv"):
    path, target, positive, by = sys.argv[1:]
    table = pl.read_csv(path)
else:
    table, target, positive, by = made_up_loans(), "outcome", "default", "region"
X, y = table.drop(target), table[target]

# Decide on the claims before any result is seen: a second try on the same rows is not covered.
print(plan(recall=0.9, target=0.8, prevalence=(y == positive).mean()), end="\n\n")
model = CertifiedClassifier(
    pos_label=positive, min_recall=0.8, require={"recall": 0.8}, metrics=["precision", "auc"]
).fit(X, y, by=by)
print(model.certificate_)
print(f"\nFlag a row from a probability of {model.threshold_:.3f}.")

model.save("decision.json")
load("decision.json").verify(X, y, by=by)
model.report("decision.html", X, y, by=by)
print("Verified decision.json, and wrote decision.html.")
