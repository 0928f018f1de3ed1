"""Published boosting experiments, run again with BoostClassifier, beside the published figures.

python benchmarks/published.py --data FOLDER [--figure FILE] [PART ...]
"""

import argparse
import time
import warnings
from collections import Counter
from dataclasses import dataclass, replace
from unittest.mock import patch

import numpy as np
from datasets import load
from matplotlib.figure import Figure

from certboost import BoostClassifier, CertboostWarning, bounds
from certboost._sampling.split import draw_pilot
from certboost._schema import learn_schema
from certboost._training.rules import RULES
from certboost._training.votes.grid import make_grid
from certboost._training.votes.margin_search import checkpoints
from certboost._training.votes.stumps import stumps_of

# The data set, and its numbers of training and test rows.
SPLITS = {
    "cancer": ("breast_cancer_wisconsin", 630, 69),
    "ionosphere": ("ionosphere", 315, 36),
    "splice": ("splice", 1000, 2175),
}
RIVALS = {"AdaBoost": "discrete", "arc-gv": "arc-gv"}
MEASURES = {"Test error, %": "{:.2f}", "Least margin": "{:.3f}", "Mean margin": "{:.3f}"}


@dataclass(frozen=True)
class Experiment:
    """`published` holds, for each data set, AdaBoost's and arc-gv's figure for each measure."""

    title: str
    settings: dict
    n_trials: int
    published: dict


TREES = {"n_estimators": 500, "max_depth": None, "max_leaf_nodes": 16}
TREE_FIGURES = {
    "cancer": [(2.46, 3.04), (0.61, 0.64)],
    "ionosphere": [(3.46, 7.69), (0.77, 0.97)],
    "splice": [(3.18, 3.45), (0.42, 0.46)],
}
REYZIN_SCHAPIRE = [
    Experiment(
        "Table 5: stumps, 100 rounds",
        {"n_estimators": 100},
        100,
        {
            "cancer": [(4.29, 4.15), (-0.06, -0.01), (0.27, 0.07)],
            "ionosphere": [(9.58, 10.27), (0.03, 0.01), (0.20, 0.09)],
            "splice": [(6.79, 7.22), (-0.07, -0.01), (0.21, 0.06)],
        },
    ),
    Experiment("Tables 2 and 3: 16-leaf trees, 500 rounds", TREES, 10, TREE_FIGURES),
    Experiment(
        "Tables 2 and 3, with splits by Gini", {**TREES, "criterion": "gini"}, 10, TREE_FIGURES
    ),
]

WITH_LP = {
    "AdaBoost": {},
    "arc-gv": {"algorithm": "arc-gv"},
    "LPBoost, nu=0": {"algorithm": "lp", "nu": 0},
    "LPBoost": {"algorithm": "lp"},
}
LP_TRIALS = 30
WITHOUT_HOLDOUT = "tic_tac_toe", "spambase", "mushroom", "phishing"
NUS = 0.01, 0.03, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5

VARIANTS = {
    "discrete": {},
    "discrete, Gini": {"criterion": "gini"},
    "real": {"algorithm": "real"},
    "gentle": {"algorithm": "gentle"},
    "logit": {"algorithm": "logit"},
}
BOOK_STUMP, BOOK_BOOSTED = 45.8, 5.8
N_DRAWS, N_ROUNDS = 10, 400


def two_classes(folder, name):
    frame, y = load(folder, name)
    # Splice's classes are EI, IE and N. The paper merges the two kinds of junction.
    return frame, (y == 2 if name == "splice" else y)


def run_trial(frame, y, sizes, settings, seed):
    """For each rival, on one split: the three measures, and the rounds that it ran."""
    train, test, _ = np.split(np.random.default_rng(seed).permutation(len(y)), np.cumsum(sizes))
    X_train, X_test = frame.iloc[train], frame.iloc[test]
    results = []
    for algorithm in RIVALS.values():
        model = BoostClassifier(algorithm=algorithm, n_jobs=1, **settings).fit(X_train, y[train])
        margins = model.margins(X_train, y[train])
        error = 100 * np.mean(model.predict(X_test) != y[test])
        results.append((error, margins.min(), margins.mean(), model.n_estimators_))
    return results


def print_row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(title, *names):
    print(f"\n### {title}\n")
    print_row(*names)
    print("|---" * len(names) + "|")


def print_experiment(experiment, folder):
    sides = [f"{rival}, {whose}" for rival in RIVALS for whose in ("paper", "ours")]
    title = f"{experiment.title}, mean of {experiment.n_trials} splits"
    print_header(title, "Data", "Measure", *sides, "arc-gv less AdaBoost, ours")
    for label, (name, *sizes) in SPLITS.items():
        frame, y = two_classes(folder, name)
        seeds = range(experiment.n_trials)
        trials = np.array([run_trial(frame, y, sizes, experiment.settings, s) for s in seeds])
        for at, theirs in enumerate(experiment.published[label]):
            measure, form = list(MEASURES.items())[at]
            ours, gaps = trials[:, :, at].mean(axis=0), trials[:, 1, at] - trials[:, 0, at]
            cells = [c for k in range(2) for c in (f"{theirs[k]:.2f}", form.format(ours[k]))]
            noise = gaps.std(ddof=1) / np.sqrt(len(gaps))
            print_row(label, measure, *cells, f"{form} ± {form}".format(gaps.mean(), noise))
        rounds = trials[:, :, -1].mean(axis=0)
        if rounds.min() < experiment.settings["n_estimators"]:
            print_row(label, "Rounds run", "", f"{rounds[0]:.0f}", "", f"{rounds[1]:.0f}", "")


def print_without_limit(experiment, folder):
    """Not a setting of the library: this shows how much of a difference its step limit explains."""
    title = f"{experiment.title}, with no limit on arc-gv's step"
    with patch.dict(RULES, {"arc-gv": replace(RULES["arc-gv"], largest_step=np.inf)}):
        print_experiment(replace(experiment, title=title), folder)


def lp_trial(frame, y, sizes, settings, seed):
    """On one split: the test error, the least and the mean margin, and the distinct stumps."""
    train, test, _ = np.split(np.random.default_rng(seed).permutation(len(y)), np.cumsum(sizes))
    model = BoostClassifier(n_jobs=1, **settings).fit(frame.iloc[train], y[train])
    margins = model.margins(frame.iloc[train], y[train])
    stumps = {split and (*split[:2], split.levels) for split, _ in stumps_of(model.model_.ensemble)}
    error = 100 * np.mean(model.predict(frame.iloc[test]) != y[test])
    return error, margins.min(), margins.mean(), len(stumps)


def print_lp(folder):
    title = f"Stumps, up to 200 rounds or voters, mean of {LP_TRIALS} splits"
    print_header(
        title,
        "Data",
        "Algorithm",
        "Test error, %",
        "Less AdaBoost's",
        *list(MEASURES)[1:],
        "Stumps",
    )
    for label, (name, *sizes) in SPLITS.items():
        frame, y = two_classes(folder, name)
        trials = {
            rival: np.array([lp_trial(frame, y, sizes, settings, s) for s in range(LP_TRIALS)])
            for rival, settings in WITH_LP.items()
        }
        for rival, found in trials.items():
            error, least, mean, n_stumps = found.mean(axis=0)
            gaps = found[:, 0] - trials["AdaBoost"][:, 0]
            noise = gaps.std(ddof=1) / np.sqrt(LP_TRIALS)
            gap = f"{gaps.mean():.2f} ± {noise:.2f}" if noise else ""
            print_row(
                label, rival, f"{error:.2f}", gap, f"{least:.3f}", f"{mean:.3f}", f"{n_stumps:.0f}"
            )
    frame, y = load(folder, "spambase")
    print()
    for settings in {}, {"nu": 0.1}, {"nu": 0.1, "n_estimators": 1000}:
        started = time.process_time()
        model = BoostClassifier(algorithm="lp", n_jobs=1, **settings).fit(frame, y)
        seconds = time.process_time() - started
        outcome = f"{model.n_estimators_} stumps; {model.stop_reason_}"
        print(f"spambase, {settings}: {seconds:.1f} CPU seconds, {outcome}")


def on_pilot_grid(folder, name):
    """The class of stumps, and the counted and the test rows as rungs of the pilot's ladders."""
    frame, y = load(folder, name)
    test, rest = np.split(np.random.default_rng(1).permutation(len(y)), [len(y) // 4])
    pilot, counted = (rest[part] for part in draw_pilot(y[rest], 0))
    schema = learn_schema(frame.iloc[pilot], y[pilot])
    X = schema.encode(frame)
    grid = make_grid(X[pilot], y[pilot], schema.n_levels, len(counted))
    rungs = grid.rungs(X).astype(np.float64)
    return grid.evidence, (rungs[counted], y[counted]), (rungs[test], y[test])


def certify_vote(ensemble, evidence, counted, test):
    """The Dirichlet bound, the distinct stumps and the test error."""
    merged = Counter()
    for split, weight in stumps_of(ensemble):
        merged[split and split[:2]] += weight  # No rung is missing, so that side does not matter.
    weights = np.abs([weight for weight in merged.values() if weight])
    margins = (2 * counted[1] - 1) * ensemble.scores(counted[0])[:, 0] / (weights.sum() or 1)
    bound = bounds.dirichlet(margins, weights, evidence, distinct=True).value
    return bound, len(weights), np.mean((ensemble.scores(test[0])[:, 0] > 0) != test[1])


def print_without_holdout(folder):
    """The bound holds for all votes on the grid, so choosing the rounds or nu by it is free."""
    rivals = (
        "AdaBoost",
        "LPBoost",
        "AdaBoost, best rounds",
        "arc-gv, best rounds",
        "LPBoost, best nu",
    )
    print_header("No holdout: bound, % (stumps; test error, %)", "Data", *rivals)
    for name in WITHOUT_HOLDOUT:
        evidence, counted, test = on_pilot_grid(folder, name)

        def fit(counted=counted, **settings):
            return BoostClassifier(n_jobs=1, **settings).fit(*counted).model_.ensemble

        boosted, arced, default = fit(), fit(algorithm="arc-gv"), fit(algorithm="lp")
        choices = [[boosted], [default]]
        choices += [
            list(map(run.first, checkpoints(run.n_rounds, 1.25))) for run in (boosted, arced)
        ]
        choices += [[default, *(fit(algorithm="lp", nu=nu) for nu in NUS)]]
        best = [min(certify_vote(e, evidence, counted, test) for e in votes) for votes in choices]
        print_row(name, *(f"{100 * b:.1f} ({k}; {100 * error:.1f})" for b, k, error in best))


def nested_spheres(settings, seed):
    """The test error after each round, and the last training error, in per cent."""
    X = np.random.default_rng(seed).standard_normal((12_000, 10))
    y = (X**2).sum(axis=1) > 9.34
    model = BoostClassifier(n_estimators=N_ROUNDS, n_jobs=1, **settings).fit(X[:2000], y[:2000])
    curve = [100 * np.mean(labels != y[2000:]) for labels in model.staged_predict(X[2000:])]
    return curve, 100 * np.mean(model.predict(X[:2000]) != y[:2000])


def print_spheres():
    """Returns each variant's mean curve."""
    columns = "One stump", f"{N_ROUNDS} rounds", "Range", "Training error"
    print_header(f"Figure 10.2: test error, %, mean of {N_DRAWS} draws", "Variant", *columns)
    print_row("The book", str(BOOK_STUMP), str(BOOK_BOOSTED), "", "")
    means = {}
    for name, settings in VARIANTS.items():
        curves, training = zip(*(nested_spheres(settings, s) for s in range(N_DRAWS)), strict=True)
        means[name], last = np.mean(curves, axis=0), np.array(curves)[:, -1]
        ends = f"{means[name][0]:.1f}", f"{last.mean():.1f}"
        print_row(name, *ends, f"{last.min():.1f} to {last.max():.1f}", f"{np.mean(training):.1f}")
    return means


def draw(curves, path):
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for name, curve in curves.items():
        axes.plot(np.arange(1, N_ROUNDS + 1), curve, label=name, linewidth=1.2)
    axes.plot([1, N_ROUNDS], [BOOK_STUMP, BOOK_BOOSTED], "ko", label="the book")
    axes.set(xlabel="Round", ylabel="Test error, %", ylim=(0, 50))
    axes.legend()
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", required=True, help="the folder of CSV files")
    parser.add_argument("--figure", help="where to draw the curves of figure 10.2")
    parser.add_argument("parts", nargs="*", metavar="PART", help="margins, lp or spheres")
    arguments = parser.parse_args()
    parts = arguments.parts or ["margins", "lp", "spheres"]
    if "margins" in parts:
        print("## Reyzin and Schapire (2006)")
        for experiment in REYZIN_SCHAPIRE:
            print_experiment(experiment, arguments.data)
        print_without_limit(REYZIN_SCHAPIRE[0], arguments.data)
    if "lp" in parts:
        print("\n## LPBoost")
        warnings.simplefilter("ignore", CertboostWarning)  # A small nu may have no margin.
        print_lp(arguments.data)
        print_without_holdout(arguments.data)
    if "spheres" in parts:
        print("\n## The Elements of Statistical Learning")
        curves = print_spheres()
        if arguments.figure:
            draw(curves, arguments.figure)


if __name__ == "__main__":
    main()
