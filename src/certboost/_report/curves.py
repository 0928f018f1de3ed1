"""The numbers behind the pictures."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_softmax

from certboost._base.arrays import Floats, Ints
from certboost._certificate.steps import level_paid
from certboost._model import Model
from certboost._model.margins import class_scores, leads, probabilities
from certboost._report.review import Review, Sample
from certboost.bounds._bands import equal_level_band

STAGED_ROWS = 20_000
_STAGED_CELLS = 2**24
_POINTS = 240
_ROUNDS_SHOWN = 50
_BINS = 10


@dataclass(frozen=True, eq=False)
class Progress:
    rounds: Ints
    errors: Floats
    losses: Floats
    n_rows: int


def margin_thresholds(review: Review) -> Floats:
    low, high = min(review.margins.min(), 0.0), max(review.margins.max(), 0.0)
    pad = 0.03 * (high - low) or 0.1
    return np.union1d(np.linspace(low - pad, high + pad, _POINTS), [0.0])


def counts_at_most(review: Review, sample: Sample, thresholds: Floats) -> Ints:
    return np.searchsorted(np.sort(review.margins[sample.rows]), thresholds, side="right")


def margin_band(review: Review, thresholds: Floats) -> Floats:
    """Limits on P(margin ≤ θ) for all θ at once, at the certificate's δ and paying as it does."""
    certificate, n = review.saved.certificate, len(review.main.rows)
    assert certificate is not None
    assert not review.bandless
    counts = counts_at_most(review, review.main, thresholds)
    return np.asarray(equal_level_band(counts, n, certificate.delta, level_paid(certificate).nats))


def progress(review: Review) -> dict[Sample, Progress]:
    """Error and log loss after some of the rounds, the last included."""
    return {sample: _progress(review, sample) for sample in review.samples}


def _progress(review: Review, sample: Sample) -> Progress:
    model = review.saved.model
    ensemble, X = model.ensemble, review.data.encoded
    used = ensemble.used_features
    rows = sample.at_most(min(STAGED_ROWS, _STAGED_CELLS // (len(used) + 8 * ensemble.n_outputs)))
    X, y = X[rows], review.data.y[rows]
    if not isinstance(X, np.ndarray):  # Unpack sparse rows once, and not in every round.
        renumbered = np.where(ensemble.feature < 0, -1, np.searchsorted(used, ensemble.feature))
        X, ensemble = X[:, used].toarray(), replace(ensemble, feature=renumbered)
    last = max(ensemble.n_rounds, 1)
    shown = set(np.rint(np.geomspace(1, last, _ROUNDS_SHOWN)).astype(int).tolist())
    stages = ensemble.staged_scores(X) if ensemble.n_rounds else [review.scores[rows]]
    found = [_error_and_loss(model, stage, y) for at, stage in enumerate(stages, 1) if at in shown]
    errors, losses = np.transpose(found)
    return Progress(np.array(sorted(shown)), errors, losses, len(rows))


def calibration(review: Review) -> tuple[Floats, Floats, Ints]:
    """For each bin of probabilities that has rows: their mean, the share that came true, the rows.

    The probability is the second class's, or with more classes the predicted one's.
    """
    rows = review.main.rows
    chances = probabilities(review.scores[rows])
    if chances.shape[1] == 2:
        said, happened = chances[:, 1], review.data.y[rows] == 1
    else:
        said, happened = chances.max(axis=1), ~review.wrong(rows)
    bins = np.minimum((said * _BINS).astype(int), _BINS - 1)
    sizes = np.bincount(bins)
    filled = sizes > 0
    means = [np.bincount(bins, values)[filled] / sizes[filled] for values in (said, happened)]
    return means[0], means[1], sizes[filled]


def error_by_share(review: Review) -> tuple[Floats, Floats]:
    """The share answered and the error among those answers, as the cut-off falls."""
    rows = review.main.rows
    ahead = leads(review.saved.model.centred(review.scores[rows]))
    order = np.argsort(-ahead, kind="stable")
    errors = np.cumsum(review.wrong(rows)[order])
    # No cut-off can part rows with equal leads.
    ends = np.flatnonzero(np.diff(ahead[order], append=-1.0))
    wanted = np.linspace(0.02, 1, _POINTS) * (len(rows) - 1)
    ends = np.unique(ends[np.searchsorted(ends, wanted)])
    return (ends + 1) / len(rows), errors[ends] / (ends + 1)


def _error_and_loss(model: Model, scores: Floats, y: Ints) -> tuple[float, float]:
    known = np.flatnonzero(y >= 0)
    logs = log_softmax(2 * class_scores(scores), axis=1)[known, y[known]]
    return float(np.mean(model.predicted(scores) != y)), float(-logs.sum() / max(len(known), 1))
