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
PEERS = [*ADABOOSTS, *GRADIENT_BOOSTERS]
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


class Stopwatch:
    """Ends a fit whose rounds have taken `patience` seconds, and extrapolates from their pace."""

    def __init__(self, patience, rounds):
        self.patience, self.rounds = patience, rounds
        self.start, self.first, self.result = time.perf_counter(), None, None

    def __call__(self, done):
        now = time.perf_counter()
        began, n_before = self.first = self.first or (now, done)
        if now - began > self.patience and done > n_before:
            to_come = (now - began) / (done - n_before) * (self.rounds - done)
            self.result = Result(now - self.start + to_come, np.nan, np.nan, done, True)
            raise TimeoutError


class Race:
    """One data set, at one number of threads."""

    def __init__(self, data_set, options, threads):
        self.X, self.X_test, self.y, self.y_test = make_data(data_set, options.data)
        self.data_set, self.threads = data_set, threads
        self.patience, self.peers = options.patience, options.peers

    def fit(self, learner, depth, rounds, **options):
        return timed(partial(learner, **options), self.X, self.y, depth, rounds, self.threads)

    def in_full(self, learner, depth, **options):
        seconds, (predict, rounds) = self.fit(learner, depth, rounds_of(depth), **options)
        predicting = timed(predict, self.X[:MOST_PREDICTED], budget=0.1)[0]
        wrong = predict(self.X_test[:MOST_PREDICTED]) != self.y_test[:MOST_PREDICTED]
        return Result(seconds, predicting, float(np.mean(wrong)), rounds)

    def watched(self, learner, depth, patience):
        if self.data_set not in SYNTHETIC:
            return self.in_full(learner, depth)
        watch = Stopwatch(patience, rounds_of(depth))
        try:
            return self.in_full(learner, depth, watch=watch)
        except Exception:  # CatBoost wraps the stopwatch's in one of its own.
            if watch.result is None:
                raise
            return watch.result

    def adaboost(self, learner):
        """These prepare nothing, so each round costs the same."""
        if self.data_set in REAL:
            return self.in_full(learner, 1)
        seconds = self.fit(learner, 1, 1)[0]
        if (n_run := max(int(self.patience / seconds), 1)) > 1:
            seconds = self.fit(learner, 1, n_run)[0]
        return Result(seconds / n_run * rounds_of(1), np.nan, np.nan, n_run, True)

    def run(self, depth):
        for name, options in OURS[depth].items():
            yield name, self.watched(partial(certboost, **options), depth, 5 * self.patience)
        for name in self.peers:
            if name in GRADIENT_BOOSTERS:
                yield name, self.watched(GRADIENT_BOOSTERS[name], depth, self.patience)
            elif depth == self.threads == 1 and "categories" not in self.data_set:
                yield name, self.adaboost(ADABOOSTS[name])


def compare(race, depth):
    results = {}
    for name, result in race.run(depth):
        results[name] = result
        print(
            f"{race.data_set:26} {depth:5} {race.threads:7} {name:15} {result.fit:9.3f}"
            f"{'*' if result.extrapolated else ' '} {result.rounds:6} {result.error:7.2%} "
            f"{result.predict:11.5f}",
            flush=True,
        )
    return results


def ratio(found, ours, rivals, field):
    """How many times as fast as the fastest rival, and whether either time is extrapolated."""
    rivals = [found[name] for name in rivals if name in found]
    rivals = [rival for rival in rivals if not np.isnan(getattr(rival, field))]
    if not rivals:
        return np.nan, False
    fastest = min(rivals, key=lambda rival: getattr(rival, field))
    own = found[ours]
    return getattr(fastest, field) / getattr(own, field), fastest.extrapolated or own.extrapolated


def summarise(results, depths, threads):
    lines = [("500 exact stumps, against scikit-learn", 1, "exact stumps", ["scikit-learn"], "fit")]
    for prefix, field in ("", "fit"), ("Predicting with ", "predict"):
        for depth in depths:
            size = f" of depth {depth}" if depth > 1 else ""
            lines += [
                (f"{prefix}{rounds_of(depth)} {ours}{size}", depth, ours, PEERS, field)
                for ours in OURS[depth]
            ]
    print(
        f"\nHow many times as fast certboost is, with threads = {' / '.join(map(str, threads))}\n"
    )
    print(f"| Work | Geometric mean | {' | '.join(results)} |\n{'|---' * (len(results) + 2)}|")
    for work, depth, *sides in (line for line in lines if line[1] in depths):
        cells = np.array(
            [[ratio(own[depth, t], *sides) for t in threads] for own in results.values()]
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
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--patience", type=float, default=2, help="seconds for a peer's long fit")
    options = parser.parse_args()
    for learner in certboost, *ADABOOSTS.values(), *GRADIENT_BOOSTERS.values():
        learner(np.arange(100.0).reshape(50, 2), np.arange(50) % 2, 1, 2, 2)
    print(f"{'data':26} depth threads {'library':15}   fit (s)  rounds   error predict (s)")
    results = {name: {} for name in options.only or (DATA_SETS if options.data else SYNTHETIC)}
    for threads in options.threads:
        for name, found in results.items():
            race = Race(name, options, threads)
            found |= {(depth, threads): compare(race, depth) for depth in options.depths}
    print("\n* Extrapolated from the number of rounds shown.")
    summarise(results, options.depths, options.threads)


if __name__ == "__main__":
    main()
