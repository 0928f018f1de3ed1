"""Boosting as the textbook has it: try every split on the raw rows. Slow, and easy to check."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

TIE = 1e-12


@dataclass
class Twin:
    algorithm: str = "discrete"
    criterion: str = "loss"
    max_depth: int = 1
    min_rows: int = 1
    learning_rate: float = 1.0
    categorical: tuple = ()

    def fit(self, X, y, n_rounds, given=None):
        """Sets `scores` (a column for each class) and each round's `errors`."""
        n_classes = y.max() + 1
        given = np.ones(len(y)) if given is None else given
        self.X, self.scores, self.errors = X, np.zeros((len(y), n_classes)), []
        for _ in range(n_rounds):
            if self.algorithm in ("discrete", "arc-gv"):
                if not self.vote(y, given, n_classes):
                    break
            else:
                outputs = [1] if n_classes == 2 else range(n_classes)
                self.errors.append(np.mean([self.adjust(y, given, k) for k in outputs]))
        return self

    def vote(self, y, given, n_classes):
        own = self.scores[np.arange(len(y)), y]
        weights = given * np.exp(-2 * (own - own.min()))
        self.sums = np.eye(n_classes)[y] * weights[:, None] / weights.sum()
        votes = np.zeros(len(y), int)
        for leaf in self.grow(np.arange(len(y)), 0):
            totals = self.sums[leaf].sum(axis=0)
            votes[leaf] = np.argmax(totals >= totals.max() * (1 - 2 * TIE))
        error = self.sums[votes != y].sum()
        if error == 0 or error >= 1 - 1 / n_classes - 1e-10:
            return False
        step = np.log((1 - error) / error * (n_classes - 1)) / 2
        if self.algorithm == "arc-gv":
            total = self.scores[0].sum()
            least = (2 * own - total).min() / total if total else 0
            step = 1 if least <= -1 + TIE else np.clip(step - np.arctanh(least), 0, 1)
        self.scores[np.arange(len(y)), votes] += self.learning_rate * step
        self.errors.append(error)
        return step > 1e-10

    def adjust(self, y, given, k):
        leads = self.scores - self.scores[np.arange(len(y)), y][:, None]
        if self.algorithm == "logit":
            p = np.exp(2 * leads[:, k]) / np.exp(2 * leads).sum(axis=1)
            weights = np.abs((y == k) - p)
            curvature = given * np.maximum(p * (1 - p), weights / 4)
        else:
            weights = np.where(y == k, np.exp(leads).sum(axis=1) - 1, np.exp(leads[:, k]))
            curvature = given * weights
        weights = given * weights
        self.sums, self.curvature = np.c_[weights * (y != k), weights * (y == k)], curvature
        error, half_row = 0, weights.sum() / (2 * len(y))
        for leaf in self.grow(np.arange(len(y)), 0):
            minus, plus = self.sums[leaf].sum(axis=0)
            self.scores[leaf, k] += (
                self.learning_rate
                * {
                    "real": np.log((plus + half_row) / (minus + half_row)) / 2,
                    "gentle": (plus - minus) / (plus + minus),
                    "logit": (plus - minus) / curvature[leaf].sum() / 2,
                }[self.algorithm]
            )
            error += min(minus, plus) / weights.sum()
        return error

    def worth(self, rows, criterion):
        sums = self.sums[rows].sum(axis=0)
        if criterion == "gini" or self.algorithm == "gentle":
            return 2 * (sums**2).sum() / sums.sum()
        if self.algorithm == "real":
            return 2 * (sums.sum() - np.sqrt(sums.prod()))
        if self.algorithm == "logit":
            return sums.sum() + (sums[1] - sums[0]) ** 2 / self.curvature[rows].sum()
        return sums.max()

    def grow(self, rows, depth):
        """The rows of each leaf."""
        if depth == self.max_depth or np.count_nonzero(self.sums[rows].sum(axis=0)) == 1:
            return [rows]
        by_error = self.criterion == "loss" and self.algorithm in ("discrete", "arc-gv")
        has_room = depth + 2 <= self.max_depth
        left = self.best_split(rows, self.criterion, must_gain=by_error or not has_room)
        if left is None and by_error and has_room:
            left = self.best_split(rows, "gini", must_gain=False)
        if left is None:
            return [rows]
        return self.grow(rows[left], depth + 1) + self.grow(rows[~left], depth + 1)

    def best_split(self, rows, criterion, must_gain):
        splits = [s for s in self.splits(rows) if min(s.sum(), (~s).sum()) >= self.min_rows]
        worths = [self.worth(rows[s], criterion) + self.worth(rows[~s], criterion) for s in splits]
        floor = max(worths, default=0) * (1 - TIE)
        if not splits or (must_gain and self.worth(rows, criterion) >= floor):
            return None
        return splits[np.argmax(np.array(worths) >= floor)]

    def splits(self, rows):
        """Every way to send rows left, in the order that breaks ties."""
        for feature, x in enumerate(self.X[rows].T):
            values = np.unique(x[~np.isnan(x)])
            if feature in self.categorical:
                for size in range(1, len(values) + 1):
                    yield from (np.isin(x, levels) for levels in combinations(values, size))
            else:
                for value in values:
                    yield x <= value
                    yield (x <= value) | np.isnan(x)
