"""Each row's weight under the loss, kept up to date as trees are added.

Rows are numbered class by class. A row's true weight is `weights[0, row]` times the scale of its
plane, times exp(`log_unit`). Starting weights have a mean of 1.
"""

from math import exp, isnan, log

import numpy as np
from scipy.special import logsumexp

from certboost._base.arrays import Floats, Ints
from certboost._base.threads import Threads, even_ranges
from certboost._kernels import rows as row_kernels
from certboost._kernels.records import FRESH_TOTAL, LEAST_WEIGHT
from certboost._training.searcher import Planes

# LogitBoost's working response stays within ±4 (Friedman, Hastie and Tibshirani 2000).
_LARGEST_RESPONSE = 4.0


class Weighting:
    """`mass` is the scaled weight of all rows. `log_loss` is the log of their summed loss."""

    def __init__(self, class_starts: Ints, planes: Planes, given: Floats | None) -> None:
        n_rows = class_starts[-1]
        self.class_starts, self.given = class_starts, given
        self.weights = np.empty((1 + planes.n_sums - planes.n_classes, n_rows))
        self.row_planes = np.zeros(n_rows, np.uint16)
        self.scales = np.ones(planes.count)
        self.mass, self.log_unit = 1.0, 0.0
        self._classes = [slice(*class_starts[k : k + 2]) for k in range(len(class_starts) - 1)]

    def _log_ratios(self, scores: Floats) -> Floats:
        """Each wrong class's score less the true class's, else -inf. Shape (n_classes, n)."""
        ratios = (
            np.vstack([np.zeros(len(scores)), scores.T])
            if scores.shape[1] == 1
            else scores.T.copy()
        )
        for label, rows in enumerate(self._classes):
            ratios[:, rows] -= ratios[label, rows].copy()
            ratios[label, rows] = -np.inf
        return ratios


class CarriedWeights(Weighting):
    """For rounds that multiply a class's weights by one of two factors. A plane is a class."""

    def __init__(
        self, class_starts: Ints, planes: Planes, given: Floats | None, scores: Floats | None
    ) -> None:
        super().__init__(class_starts, planes, given)
        self.weights[0] = 1.0 if given is None else given
        if scores is not None:
            exponents = self._exponents(scores) + np.log(self.weights[0])
            self.log_unit = float(exponents.max(initial=-np.inf)) if len(scores) else 0.0
            self.weights[0] = np.maximum(np.exp(exponents - self.log_unit), LEAST_WEIGHT)
        for label, rows in enumerate(self._classes):
            self.row_planes[rows] = label
        self._totals = np.zeros(len(self._classes))
        self.jobs: Ints = np.zeros((len(self._classes), 5), np.int64)
        self._choose_units()

    def _exponents(self, scores: Floats) -> Floats:
        if scores.shape[1] == 1:
            return np.where(np.arange(len(scores)) < self.class_starts[1], 1, -1) * scores[:, 0]
        own = np.concatenate([scores[rows, label] for label, rows in enumerate(self._classes)])
        return np.asarray(2 * (scores.mean(axis=1) - own))

    @property
    def log_loss(self) -> float:
        return self.log_unit + log(self.mass) if self.mass else -np.inf

    def _choose_units(self) -> None:
        for label, rows in enumerate(self._classes):
            own = self.weights[0, rows]
            if len(own):
                stretch = FRESH_TOTAL / own.sum()
                np.maximum(own * stretch, LEAST_WEIGHT, out=own)
                self._totals[label], self.scales[label] = own.sum(), self.scales[label] / stretch
        self.mass = float(self._totals @ self.scales[: len(self._totals)])

    def reweigh(
        self, sides: Ints, factors: list[float], index: Ints, amounts: Ints, threads: Threads
    ) -> bool:
        """See the kernel. Returns whether `jobs` corrects the histogram, or it must be rebuilt."""
        mass = self.mass
        if not mass:
            return False
        scaled = factors[0] / mass, factors[1] / mass, factors[2] / mass, factors[3] / mass
        self.log_unit += log(mass)
        state = (
            sides,
            sides.view(np.uint64),
            self.class_starts,
            self.weights,
            self._totals,
            self.scales,
        )
        job = *state, index, amounts, self.jobs, scaled
        if threads.shares(len(sides)):
            classes = even_ranges(len(self.jobs), threads.count)
            run_all = threads.map(lambda part: row_kernels.reweigh(*job, *part), classes)
            # Summed as one thread sums them, so that the number of threads changes no digit.
            masses = np.add.accumulate(self._totals * self.scales[: len(self.jobs)])
            mass = np.nan if isnan(sum(run_all)) else float(masses[-1])
        else:
            mass = row_kernels.reweigh(*job, 0, len(self.jobs))
        if isnan(mass):
            self._choose_units()
            return False
        self.mass = mass
        return True

    def true_weights(self) -> Floats:
        """In scaled units, and free of the histograms' rounding."""
        return np.asarray(self.weights[0] * self.scales[self.row_planes])

    def least_score(self) -> float:
        """The least y·f of two classes: that of the row whose weight has grown the most."""
        grown = self.weights[0] if self.given is None else self.weights[0] / self.given
        most = [grown[rows].max(initial=0) * self.scales[k] for k, rows in enumerate(self._classes)]
        return -log(max(most)) - self.log_unit if max(most) else np.inf


class OddsWeights(Weighting):
    """For real-valued leaves, with one tree for each class in turn if there are more than two.

    The exponential loss of a row of class y is the sum over k ≠ y of exp(f_k - f_y). The logistic
    loss is ln(1 + the sum of exp(2(f_k - f_y))). Both are least where softmax(2f) is the truth.
    Plane 1 has the rows of the class whose score is next to change, and plane 0 the others.
    """

    def __init__(
        self, class_starts: Ints, planes: Planes, given: Floats | None, scores: Floats | None
    ) -> None:
        super().__init__(class_starts, planes, given)
        n_classes, n_rows = len(self._classes), class_starts[-1]
        self._logistic = planes.n_sums > planes.n_classes
        self.power = 2.0 if self._logistic else 1.0
        ratios = self.power * self._log_ratios(
            np.zeros((n_rows, n_classes)) if scores is None else scores
        )
        if n_classes == 2:
            ratios = ratios.max(axis=0, keepdims=True)
        if not self._logistic and n_rows:
            ratios += 0 if given is None else np.log(given)
            self.log_unit = float(logsumexp(ratios))
        self._odds = np.exp(np.minimum(ratios - self.log_unit, -log(LEAST_WEIGHT)))
        self._given_total = float(n_rows if given is None else given.sum())
        self._refresh()

    def _refresh(self) -> None:
        """Sum the odds afresh, once a round, so that the running sums lose no digits."""
        total = float(self._odds.sum())
        if not self._logistic and total:
            self._odds *= 1 / total
            self.log_unit += log(total)
        np.maximum(self._odds, LEAST_WEIGHT, out=self._odds)
        if len(self._odds) == 1:
            self._against = self._odds[0]
            return
        for label, rows in enumerate(self._classes):
            self._odds[label, rows] = 0
        self._against = self._odds.sum(axis=0)

    @property
    def log_loss(self) -> float:
        if not len(self._against):
            return -np.inf
        if not self._logistic:
            return self.log_unit
        losses = np.log1p(self._against)
        return log(losses.sum() if self.given is None else (losses * self.given).sum())

    def focus(self, output: int) -> None:
        """Set the weights for a tree that changes this output's score."""
        own = self._classes[output if len(self._odds) > 1 else 1]
        self.row_planes[:] = 0
        self.row_planes[own] = 1
        weights = self.weights[0]
        weights[:] = self._odds[output]
        weights[own] = self._against[own]
        if self._logistic:
            # Raising the curvature, and not clipping the gradient, keeps the minimiser right.
            weights /= 1 + self._against
            np.multiply(
                weights, np.maximum(1 - weights, 1 / _LARGEST_RESPONSE), out=self.weights[1]
            )
            if self.given is not None:
                self.weights *= self.given
        masses = np.zeros(2)
        parts = (0, slice(0, own.start)), (1, own), (0, slice(own.stop, None))
        for plane, rows in parts:
            masses[plane] += weights[rows].sum()
        self.scales[:2] = np.maximum(masses, LEAST_WEIGHT) / FRESH_TOTAL
        for plane, rows in parts:
            weights[rows] *= 1 / self.scales[plane]
        self.mass = self._given_total if self._logistic else float(masses.sum())
        if self._logistic:
            self.scales[2] = max(self.weights[1].sum(), LEAST_WEIGHT) / FRESH_TOTAL
            self.weights[1] *= 1 / self.scales[2]

    def shift(self, output: int, factors: Floats) -> None:
        """Raise an output's score, so that each row's odds for it grow by the row's factor."""
        own = self._classes[output if len(self._odds) > 1 else 1]
        if len(self._odds) == 1:
            self._odds[0, : own.start] *= factors[: own.start]
        else:
            self._against += self._odds[output] * (factors - 1)
            self._odds[output] *= factors
            self._against[own] /= factors[own]
        self._odds[:, own] /= factors[own]
        if output == len(self._odds) - 1:
            self._refresh()


def vote_factors(step: float, n_classes: int) -> tuple[float, float]:
    """What a vote of size `step` multiplies a right and a wrong row's loss by (Zhu et al. 2009)."""
    return exp(-2 * step * (n_classes - 1) / n_classes), exp(2 * step / n_classes)
