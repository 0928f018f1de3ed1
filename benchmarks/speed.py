"""Time whole fits and predictions beside the other libraries, at one thread and at two.

    python benchmarks/speed.py --data FOLDER [--only magic spambase] [--depths 1] [--patience 60]

All libraries run warm, in one process, one after another on each piece of work.
"""

import argparse
import time
from dataclasses import dataclass
from functools import partial

import numpy as np
from learners import ADABOOSTS, GRADIENT_BOOSTERS, certboost

GENTLE = {"algorithm": "gentle", "learning_rate": 0.1, "min_samples_leaf": 20}
OURS = {
    1: {"exact stumps": {}},
    3: {"discrete trees": {}},
    4: {"gentle trees": GENTLE},
    6: {"discrete trees": {}, "gentle trees": GENTLE},
}
SYNTHETIC = {
    "100,000 × 50": (100_000, 50),
    "1,000,000 × 28": (1_000_000, 28),
    "2,000 × 5,000": (2_000, 5_000),
}
REAL = ["german_credit, categories", "splice, one-hot", "spambase", "magic"]
DATA_SETS = [*REAL, "adult, one-hot", "adult, categories", *SYNTHETIC]
MOST_PREDICTED = 50_000


@dataclass
class Result:
    fit: float
    predict: float
    error: float
    rounds: int
    extrapolated: bool = False


def rounds_of(depth):
    return 500 if depth == 1 else 200


def make_data(name, folder):
    """Training rows of the full stated size for synthetic data, else a random 80%."""
    from datasets import load, one_hot
    from sklearn.datasets import make_classification
    from sklearn.model_selection import train_test_split

    if name in SYNTHETIC:
        n, p = SYNTHETIC[name]
        X, y = make_classification(n + n // 4, p, n_informative=min(p // 2, 25), random_state=0)
    else:
        X, y = load(folder, name.split(",")[0])
        y = (y == y.max()).astype(int)  # Splice has three classes: junctions of two kinds, or none.
        if name.endswith("categories"):  # CatBoost takes no missing level.
            text = X.select_dtypes("category")
            X[text.columns] = text.astype(object).fillna("?").astype("category")
        else:
            X = one_hot(X)
    return train_test_split(X, y, test_size=0.2, random_state=0)


def timed(function, *arguments, budget=0.6):
    """The median time of up to nine calls, as many as begin within the budget, and a result."""
    times = []
    while not times or (len(times) < 9 and sum(times) < budget):
        start = time.perf_counter()
        result = function(*arguments)
        times.append(time.perf_counter() - start)
    return float(np.median(times)), result


class Race:
    """One data set, at one number of threads."""

    def __init__(self, data, threads, patience):
        self.X, self.X_test, self.y, self.y_test = data
        self.threads, self.patience, self.first_rounds = threads, patience, {}

    def fit(self, learner, depth, rounds, **options):
        return timed(learner, self.X, self.y, depth, rounds, self.threads, **options)

    def judge(self, seconds, predict, rounds):
        predicting = timed(predict, self.X[:MOST_PREDICTED], budget=0.1)[0]
        wrong = predict(self.X_test[:MOST_PREDICTED]) != self.y_test[:MOST_PREDICTED]
        return Result(seconds, predicting, float(np.mean(wrong)), rounds)

    def in_full(self, learner, depth):
        seconds, (predict, rounds) = self.fit(learner, depth, rounds_of(depth))
        return self.judge(seconds, predict, rounds)

    def peer(self, learner, depth):
        """On the synthetic tables, a peer may be timed on fewer rounds."""
        if self.X.size < 5 * 10**6 and (learner not in ADABOOSTS.values() or len(self.y) < 20_000):
            return self.in_full(learner, depth)
        if learner not in self.first_rounds:  # Mostly binning, which is the same at any depth.
            self.first_rounds[learner] = self.fit(learner, 1, 1, budget=0)[0]
        first, rounds = self.first_rounds[learner], rounds_of(depth)
        if learner in ADABOOSTS.values():
            n_run = int(np.clip(self.patience / first, 1, rounds))
            seconds = first if n_run == 1 else self.fit(learner, 1, n_run, budget=0)[0]
            return Result(seconds / n_run * rounds, np.nan, np.nan, n_run, n_run < rounds)
        n_run = 1 + rounds // (8 * depth)
        seconds = self.fit(learner, depth, n_run, budget=0)[0]
        seconds = first + max(seconds - first, 0) / (n_run - 1) * (rounds - 1)
        if seconds <= self.patience:
            return self.in_full(learner, depth)
        predicting = timed(self.small_model(learner, depth), self.X[:MOST_PREDICTED], budget=0.1)[0]
        return Result(seconds, predicting, np.nan, n_run, True)

    def small_model(self, learner, depth):
        """All the trees, from few rows and columns. They are no slower to predict with."""
        X = self.X[: 500_000 // self.X.shape[1] + 200][:2000].copy()
        X[:, 20:] = 0
        return learner(X, self.y[: len(X)], depth, rounds_of(depth), self.threads)[0]


def compare(data_set, data, depths, patience):
    """Each library's result, by depth and number of threads."""
    results = {}
    for threads in 1, 2:
        race = Race(data, threads, patience)
        for depth in depths:
            peers = GRADIENT_BOOSTERS
            if depth == 1 and threads == 1 and "categories" not in data_set:
                peers = ADABOOSTS | peers
            runs = {
                name: partial(race.in_full, partial(certboost, **options))
                for name, options in OURS[depth].items()
            } | {name: partial(race.peer, learner) for name, learner in peers.items()}
            for name, run in runs.items():
                result = results.setdefault((depth, threads), {})[name] = run(depth)
                print(
                    f"{data_set:26} {depth:5} {threads:7} {name:15} {result.fit:9.3f}"
                    f"{'*' if result.extrapolated else ' '} {result.rounds:6} {result.error:7.2%} "
                    f"{result.predict:11.5f}",
                    flush=True,
                )
    return results


def ratio(found, ours, rivals, field):
    """How many times as fast as the fastest rival, and whether its time is extrapolated."""
    rivals = [found[name] for name in rivals if name in found]
    rivals = [rival for rival in rivals if not np.isnan(getattr(rival, field))]
    if not rivals:
        return np.nan, False
    fastest = min(rivals, key=lambda rival: getattr(rival, field))
    return getattr(fastest, field) / getattr(found[ours], field), fastest.extrapolated


def summarise(results, depths):
    peers = [*ADABOOSTS, *GRADIENT_BOOSTERS]
    lines = [("500 exact stumps, against scikit-learn", 1, "exact stumps", ["scikit-learn"], "fit")]
    for prefix, field in ("", "fit"), ("Predicting with ", "predict"):
        for depth in depths:
            size = f" of depth {depth}" if depth > 1 else ""
            lines += [
                (f"{prefix}{rounds_of(depth)} {ours}{size}", depth, ours, peers, field)
                for ours in OURS[depth]
            ]
    print("\nHow many times as fast certboost is, at one thread / two threads\n")
    print(f"| Work | Geometric mean | {' | '.join(results)} |\n{'|---' * (len(results) + 2)}|")
    for work, depth, *sides in (line for line in lines if line[1] in depths):
        cells = np.array(
            [[ratio(own[depth, t], *sides) for t in (1, 2)] for own in results.values()]
        )
        means = np.ma.masked_invalid(np.log(cells[..., 0])).mean(axis=0).filled(np.nan)
        cells = [[(np.exp(mean), False) for mean in means], *cells]
        print(f"| {work} | {' | '.join(map(describe, cells))} |")


def describe(cell):
    return " / ".join(
        f"{times:,.{0 if times >= 20 else 1 if times >= 2 else 2}f}{'*' if extrapolated else ''}"
        for times, extrapolated in cell
        if not np.isnan(times)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="a folder with the CSV files of the real data sets")
    parser.add_argument("--only", nargs="+", choices=DATA_SETS, metavar="NAME")
    parser.add_argument("--depths", nargs="+", type=int, choices=OURS, default=list(OURS))
    parser.add_argument("--patience", type=float, default=3, help="seconds for a peer's long fit")
    options = parser.parse_args()
    for learner in certboost, *ADABOOSTS.values(), *GRADIENT_BOOSTERS.values():
        learner(np.arange(100.0).reshape(50, 2), np.arange(50) % 2, 1, 2, 2)
    print(f"{'data':26} depth threads {'library':15}   fit (s)  rounds   error predict (s)")
    results = {
        name: compare(name, make_data(name, options.data), options.depths, options.patience)
        for name in options.only or (DATA_SETS if options.data else SYNTHETIC)
    }
    print("\n* Extrapolated from the number of rounds shown.")
    summarise(results, options.depths)


if __name__ == "__main__":
    main()
