"""Rescale and shift scores so that their probabilities come true, and fold that into the trees."""

from dataclasses import dataclass, replace

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._model.ensemble import Ensemble
from certboost._model.margins import class_scores

_MOST_STEPS, _SATURATED = 50, 5.0
# Newton's method stops when it expects to gain less than this, in nats over all rows.
_CLOSE_ENOUGH = 1e-3


@dataclass(frozen=True, eq=False)
class Calibration:
    """Scores become `scale` times themselves plus `bias`, which has an entry for each output."""

    scale: float
    bias: Floats

    def __call__(self, scores: Floats) -> Floats:
        return self.scale * scores + self.bias

    def folded_into(self, ensemble: Ensemble) -> Ensemble:
        """Each row reaches one leaf of each tree, so the first round can carry the bias."""
        value = self.scale * ensemble.value
        if ensemble.n_trees:
            first = np.flatnonzero(
                ensemble.feature[: ensemble.tree_start[ensemble.trees_per_round]] < 0
            )
            value[first] += self.bias[ensemble.output[first]]
        return replace(ensemble, value=value)


def calibrate(
    scores: Floats, y: Ints, weights: Floats, prior: Floats, guess: float = 1.0
) -> Calibration:
    """The scale, and the multiple of the scores `prior`, with the least log loss (Platt 1999).

    `weights` count rows. Few rows must not give wild answers. So about one row's worth of the
    labels is doubted, which keeps the scale finite, and a penalty worth about a row pulls towards
    no change, which keeps it positive. A positive scale keeps monotone constraints.
    """
    # Classes come first, since sums over a short last axis are slow.
    logits = np.ascontiguousarray(2 * class_scores(scores).T)
    logits -= logits.mean(axis=0)
    shift = 2 * class_scores(prior[None])[0]
    shift = shift - shift.mean()
    trust = 1 - 1 / (len(y) + 2)
    wanted = trust * np.array([weights @ logits[y, np.arange(len(y))], weights @ shift[y]])

    def measure(at: Floats) -> tuple[float, Floats, Floats]:
        """The penalised loss, its gradient and its Hessian."""
        chances = at[0] * logits + at[1] * shift[:, None]
        top = chances.max(axis=0)
        chances = np.exp(chances - top)
        total = chances.sum(axis=0)
        chances /= total
        moments = chances * logits
        means = np.array([moments.sum(axis=0), shift @ chances])
        mixed = shift @ moments @ weights
        squares = [(moments * logits).sum(axis=0) @ weights, shift**2 @ chances @ weights]
        loss = weights @ (top + np.log(total)) - wanted @ at + at[0] - np.log(at[0]) + at[1] ** 2
        gradient = means @ weights - wanted + [1 - 1 / at[0], 2 * at[1]]
        hessian = np.array([[squares[0] + at[0] ** -2, mixed], [mixed, squares[1] + 2]])
        return loss, gradient, hessian - (means * weights) @ means.T

    # Where probabilities are all 0 or 1 the loss has no curvature, and Newton's method is lost.
    at = np.array([min(guess, _SATURATED / (logits.std() or 1.0)), 0.0])
    loss, gradient, hessian = measure(at)
    step = np.linalg.solve(hessian, gradient)
    for _ in range(_MOST_STEPS):
        if gradient @ step < _CLOSE_ENOUGH:
            break
        if step[0] < at[0] and (found := measure(at - step))[0] < loss:
            at, (loss, gradient, hessian) = at - step, found
            step = np.linalg.solve(hessian, gradient)
        else:
            step /= 3
    return Calibration(float(at[0]), at[1] * prior)
