"""Long simulations: how often each bound is false, beside the shortcut that leaves out its price.

Usage: python benchmarks/validity.py [--runs N] [--seed S] [PART ...]

The parts are fixed, votes, methods, claims and files. The exit status is 1 if a valid bound fails
more often than the 99.9% quantile of Binomial(runs, δ) allows.
"""

import argparse
import contextlib
import itertools
import json
import sys
import tempfile
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl
from click.testing import CliRunner
from scipy.special import expit
from scipy.stats import binom

from certboost import BoostClassifier, CertboostWarning, CertifiedClassifier, bounds, load
from certboost._cli import main as certboost
from certboost._training.votes.stumps import vote_weights

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.claim_trials import TRIALS

DELTA = 0.05
ONE = bounds.Evidence(rows="held-out", predictors=1, thresholds=1)

# A population small enough to list, so that the error of any model is a finite sum.
POINTS = np.array(list(itertools.product(range(4), repeat=6)), dtype=float)
POPULATIONS = {
    "noise": np.full(len(POINTS), 0.5),
    "signal": expit(4 * (POINTS[:, 0] > 1) + 2 * (POINTS[:, 1] > 0) - 3.5),
}


def sample(rng, chances, n):
    rows = rng.integers(len(POINTS), size=n)
    return POINTS[rows], (rng.random(n) < chances[rows]).astype(int)


def true_error(model, chances):
    return np.where(model.predict(POINTS) == 1, 1 - chances, chances).mean()


def fixed(rng, runs):
    """Scores fixed in advance. These are cheap, so they get a hundred times the runs."""
    n, runs = 100, 100 * runs
    uniforms = np.sort(rng.random((runs, n)), axis=1)

    def limits(bound, evidence=ONE, **options):
        return np.array([bound(count, n, evidence, **options).value for count in range(n + 1)])

    def crosses(band):
        return (uniforms > band[:n]).any(axis=1)

    yield "any θ, as if fixed", False, crosses(limits(bounds.finite_class))
    for band in ("dkw", "ks", "equal-level"):
        yield f"any θ, {band} band", True, crosses(limits(bounds.uniform_band, band=band))
    for name, delta in (("each at δ", DELTA), ("each at δ/2", DELTA / 2)):
        both = [limits(bounds.uniform_band, band=b, delta=delta) for b in ("ks", "equal-level")]
        yield f"the smaller of two bands, {name}", delta < DELTA, crosses(np.minimum(*both))
    fewest = rng.binomial(n, 0.2, (runs, 50)).min(axis=1)
    yield "best of 50 models, as if one", False, limits(bounds.finite_class)[fewest] < 0.2
    fifty = bounds.Evidence(rows="held-out", predictors=50, thresholds=1)
    for form in ("hoeffding", "kl", "binomial"):
        paid = limits(bounds.finite_class, fifty, form=form)
        yield f"best of 50 models, {form}", True, paid[fewest] < 0.2


def votes(rng, runs):
    """Every bound on real-weight votes, from AdaBoost's own training margins."""
    n, chances, failed = 3000, POPULATIONS["signal"], defaultdict(list)
    # With all four values of each feature in the sample, the cuts are 0.5, 1.5 and 2.5.
    stumps = bounds.Votes(cuts="declared", n_features=6, n_cuts=18)
    evidence = bounds.Evidence(rows="training", predictors=stumps, thresholds="any")
    for _ in range(runs):
        X, y = sample(rng, chances, n)
        model = BoostClassifier(n_estimators=5, n_jobs=1, row_sketch=False).fit(X, y)
        weights, error = vote_weights(model.model_.ensemble), true_error(model, chances)
        margins = (2 * y - 1) * model.decision_function(X) / weights.sum()
        failed["training share of margins ≤ 0", False].append(np.mean(margins <= 0) < error)
        for name in ("sampled_vote", "rademacher", "schapire", "kth_margin"):
            failed[name, True].append(getattr(bounds, name)(margins, evidence).value < error)
        for name in ("dirichlet", "first_order", "tandem", "chebyshev_cantelli"):
            value = getattr(bounds, name)(margins, weights, evidence).value
            failed[name, True].append(value < error)
    return [(*key, flags) for key, flags in failed.items()]


def methods(rng, runs):
    """The whole of `CertifiedClassifier.fit`, on 200 rows."""
    for (population, chances), method in itertools.product(
        POPULATIONS.items(), ("holdout", "folds", "margin", "occam")
    ):
        failed = []
        for _ in range(runs):
            booster = BoostClassifier(n_estimators=10, n_jobs=1, row_sketch=False)
            model = CertifiedClassifier(booster, method=method, random_state=rng.integers(2**31))
            certificate = model.fit(*sample(rng, chances, 200)).certificate_
            unpaid = bounds.finite_class(certificate.n_errors, certificate.n, ONE).value
            failed.append(np.array([certificate.error_bound, unpaid]) < true_error(model, chances))
        paid, unpaid = np.transpose(failed)
        yield f"{method}, on {population}", True, paid
        if method != "holdout":
            yield f"{method}, on {population}, unpaid", False, unpaid


def claims(rng, runs):
    """Each kind of claim, singly and jointly."""
    for name, trial in TRIALS.items():
        paid, shortcut = np.transpose([trial(rng) for _ in range(runs)])
        yield name, True, paid
        yield f"{name}, by the shortcut", False, shortcut


def command(line):
    """The certificate that a command prints, or None if it refuses."""
    result = CliRunner().invoke(certboost, [*line.split(), "--json"], catch_exceptions=False)
    if result.stderr.rpartition("Refused: ")[1]:
        return None
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def is_false(claim, truth):
    return claim["bound"] < truth if claim["side"] == "upper" else claim["bound"] > truth


def fitted_from_a_file(rng, chances, order, flags=""):
    """Whether `fit` makes a false claim, from 2,000 rows that are saved in this order."""
    X, y = sample(rng, chances, 2000)
    table = pl.DataFrame(X[:, :2] / 3, ["a", "b"]).with_columns(y=y)
    table.sort(order, maintain_order=True).write_csv("rows.csv", float_precision=2)
    line = (
        f"fit rows.csv --target y -o model.json --algorithm discrete --rounds 3 --depth 1 {flags}"
    )
    if (certificate := command(line)) is None:
        return False
    found = certificate["claims"]
    said = load("model.json").predict(pl.DataFrame((POINTS[:, :2] / 3).round(2), ["a", "b"]))
    error, recall = np.where(said, 1 - chances, chances).mean(), said @ chances / chances.sum()
    return any(is_false(claim, recall if claim["kind"] == "recall" else error) for claim in found)


def certified_from_a_file(rng, levels, flags):
    """Whether `certify` makes a false claim about true chances that are written with 4 decimals.

    In use, the scores are unrounded. Also whether a cut-off just above a written score, or leaving
    ties out, would be false.
    """
    levels = np.array(levels)
    scores = rng.choice(levels, 600)
    y = 1 * (rng.random(600) < scores)
    pl.DataFrame({"score": scores, "y": y}).sort("score").write_csv("rows.csv", float_precision=4)
    found = command(f"certify --scores rows.csv --target y --cutoff 0.5 {flags}")
    errors = np.minimum(levels, 1 - levels)
    answered = abs(levels - 0.5) >= (found["answer_cutoff"] or 0)
    paid = shortcut = False
    for claim in found["claims"]:
        said = levels > 0.5 if claim["label"] else levels <= 0.5
        right = levels if claim["label"] else 1 - levels
        truth = {
            "error": errors.mean(),
            "class_error": right[~said].sum() / right.sum(),
            "precision": right[said].mean(),
            "answer_error": errors[answered].mean(),
            "answered": answered.mean()
            if claim["label"] is None
            else right @ answered / right.sum(),
        }[claim["kind"]]
        paid |= is_false(claim, truth)
        if claim["kind"] == "answer_error":
            leads = abs(levels.round(4) - 0.5)
            just_above = leads[leads < found["answer_cutoff"]].max() * (1 + 2e-6)
            shortcut |= is_false(claim, errors[abs(levels - 0.5) >= just_above].mean())
        elif (claim["kind"], claim["label"]) == ("precision", 0):
            untied = y[scores < 0.5]
            shortcut |= 1 - bounds.finite_class(int(untied.sum()), len(untied), ONE).value > truth
    return paid, shortcut


def files(rng, runs):
    """The commands, on files as people have them. These are slow, and get a fifth of the runs."""
    noise, rare = np.full(len(POINTS), 0.8), POPULATIONS["signal"] / 6
    fits = [
        ("sorted by label", True, noise, "y", ""),
        ("sorted by label, always seed 0", False, noise, "y", "--seed 0"),
        ("sorted by a feature", True, POPULATIONS["signal"], "a", ""),
        ("sorted by a rare class, with a recall target", True, rare, "y", "--min-recall 0.3"),
    ]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, valid, *setting in fits:
            yield (
                f"fit, {name}",
                valid,
                [fitted_from_a_file(rng, *setting) for _ in range(runs // 5)],
            )
        for name, *setting in [
            ("rounded scores", [7 / 12, 59 / 60, 1 / 70], "--max-answer-error 0.08"),
            ("scores tied on the cut-off", [0.05, 0.5, 0.9], "--per-class"),
        ]:
            flags = [certified_from_a_file(rng, *setting) for _ in range(runs // 5)]
            yield f"certify, {name}", True, np.transpose(flags)[0]
            yield f"certify, {name}, by the shortcut", False, np.transpose(flags)[1]


def main():
    parts = {part.__name__: part for part in (fixed, votes, methods, claims, files)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if set(options.parts) - set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    warnings.simplefilter("ignore", CertboostWarning)
    print("| Claim | Valid | Runs | False | Allowed |\n|---|---|---|---|---|")
    broken = False
    for name in options.parts or parts:
        for claim, valid, failed in parts[name](np.random.default_rng(options.seed), options.runs):
            allowed = binom.ppf(0.999, len(failed), DELTA)
            broken |= valid and np.sum(failed) > allowed
            print(
                f"| {claim} | {'yes' if valid else 'no'} | {len(failed):,} | "
                f"{np.mean(failed):.2%} | {allowed / len(failed):.2%} |",
                flush=True,
            )
    return int(broken)


if __name__ == "__main__":
    sys.exit(main())
