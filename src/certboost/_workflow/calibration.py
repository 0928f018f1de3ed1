"""Rescale and shift scores so that their probabilities come true, and fold that into the trees."""

from dataclasses import dataclass, replace

import numpy as np

from certboost._arrays import Floats, Ints
from certboost._ensemble import Ensemble

_LEAST_SCALE, _NEWTON_STEPS = 1e-3, 30


@dataclass(frozen=True)
class Calibration:
    """Scores become `scale` times themselves. `loss` is the mean log loss that is left."""

    scale: float
    loss: float

    def folded_into(self, ensemble: Ensemble) -> Ensemble:
        return replace(ensemble, value=ensemble.value * self.scale)


def calibrate(scores: Floats, y: Ints, weights: Floats) -> Calibration:
    from scipy.optimize import minimize_scalar
    from scipy.special import log_softmax

    from certboost._margins import class_scores

    logits = 2 * class_scores(scores)
    doubt = 1 / (len(y) + 2)

    def loss(log_scale: float) -> float:
        logs = log_softmax(np.exp(log_scale) * logits, axis=1)
        own = logs[np.arange(len(y)), y]
        return -float(np.average((1 - doubt) * own + doubt * logs.mean(axis=1), weights=weights))

    best = minimize_scalar(loss, bounds=(-6, 3), method="bounded", options={"xatol": 0.01})
    return Calibration(float(np.exp(best.x)), float(best.fun))
