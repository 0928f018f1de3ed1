"""Boost once, then show the margins by round and every bound beside the error on test rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from certboost import bounds
from certboost._base.arrays import Floats, Ints
from certboost._base.checks import check_share
from certboost._base.errors import InputError, Refused
from certboost._model import History
from certboost._model.ensemble import Ensemble
from certboost._model.margins import predicted_classes, raw_margins
from certboost._sampling.split import draw_pilot, shuffled
from certboost._schema import as_labels, learn_schema, take_rows
from certboost._schema.labels import distinct_labels
from certboost._training.fit import train
from certboost._training.settings import Settings
from certboost._training.votes.margin_search import boost_on_grid, checkpoints, vote_margins
from certboost._training.votes.self_certified import PilotedRows, encode_by_pilot
from certboost._training.votes.stumps import vote_weights
from certboost.bounds._catalogue import vote_bounds
from certboost.bounds._evidence import Evidence, Votes
from certboost.bounds._sample import as_margins

Status = Literal["useful", "weak", "vacuous", "refused"]
QUANTILES = {"least": 0.0, "5%": 0.05, "25%": 0.25, "median": 0.5, "75%": 0.75}


@dataclass(frozen=True)
class Stage:
    """The training margins after a round. `product` is AdaBoost's limit on `low_share`."""

    round: int
    margins: dict[str, float]
    low_share: float
    product: float | None
    training_error: float
    test_error: float


@dataclass(frozen=True)
class Verdict:
    """One bound on the error. A weak one is no better than always guessing the commonest class."""

    name: str
    rows: Literal["test", "training"]
    value: float | None
    status: Status
    why: str


@dataclass(frozen=True)
class Comparison:
    n_pilot: int
    n_training: int
    n_test: int
    theta: float
    delta: float
    test_error: float
    baseline_error: float
    stages: list[Stage]
    bounds: list[Verdict]


def compare_bounds(
    X: Any, y: Any, *, n_rounds: int, holdout: float, theta: float, delta: float, seed: int
) -> Comparison:
    theta, delta = check_share("theta", theta, ends=True), check_share("delta", delta)
    labels = distinct_labels(as_labels(y))[1]
    order = shuffled(len(labels), seed + 1)  # The pilot uses the seed itself.
    test, rest = np.split(order, [round(len(labels) * check_share("holdout", holdout))])
    if not len(test):
        raise InputError(f"A holdout of {holdout:g} leaves no test row. Raise it, or add rows.")
    pilot, counted = (rest[part] for part in draw_pilot(labels[rest], seed))
    schema = learn_schema(take_rows(X, pilot), take_rows(y, pilot), classes=take_rows(y, rest))
    # A class that only the test rows have is -1, and always an error.
    encoded, classes = encode_by_pilot(schema, X), schema.encode_labels(y, strict=False)
    n_classes = len(schema.classes)
    if n_classes == 2:
        rows = PilotedRows.of(encoded, classes, schema, pilot, counted)
        ensemble, history = boost_on_grid(rows.grid, *rows.for_search(), n_rounds, 1.0)
        votes = rows.grid.evidence
        margins, weights = vote_margins(ensemble, rows.X, rows.y), vote_weights(ensemble)
        exact_product = len(rows.for_search()[1]) == len(counted)
    else:
        settings = Settings(n_rounds=n_rounds)
        ensemble, history = train(
            encoded[counted], classes[counted], n_classes, schema.n_levels, settings
        )
        stumps = Votes(cuts="sample", n_features=len(schema.features), n_classes=n_classes)
        votes = Evidence(rows="training", predictors=stumps, thresholds="any")
        margins = _margins(ensemble, ensemble.scores(encoded[counted]), classes[counted])
        weights, exact_product = ensemble.round_weights, False
    samples = (encoded[counted], classes[counted]), (encoded[test], classes[test])
    stages = [
        _stage(ensemble.first(rounds), history if exact_product else None, *samples, theta)
        for rounds in checkpoints(ensemble.n_rounds, 2)
    ]
    n_errors = _errors(ensemble.scores(encoded[test]), classes[test])
    baseline = float(1 - np.bincount(labels[test]).max() / len(test))
    one_model = Evidence(rows="held-out", predictors=1)
    held_out = partial(bounds.finite_class, n_errors, len(test), one_model, about="error")
    verdicts = [replace(_judge("Holdout", held_out, delta, baseline), rows="test")]
    for name, bound in _training_bounds(margins, weights, votes, theta).items():
        verdicts.append(_judge(bounds.THEOREMS[name].name, bound, delta, baseline))
    sizes = len(pilot), len(counted), len(test)
    return Comparison(*sizes, theta, delta, n_errors / len(test), baseline, stages, verdicts)


def _training_bounds(
    margins: Floats, weights: Floats, votes: Evidence, theta: float
) -> dict[str, Callable[..., bounds.Bound]]:
    n, low, errors = len(margins), int(np.sum(margins <= theta)), int(np.sum(margins <= 0))
    return {
        **vote_bounds(as_margins(margins), errors, weights, votes, distinct=True),
        "finite_class": partial(bounds.finite_class, low, n, votes),
        "uniform_band": partial(bounds.uniform_band, low, n, votes),
    }


def _judge(name: str, bound: Callable[..., bounds.Bound], delta: float, baseline: float) -> Verdict:
    try:
        value = bound(delta=delta).value
    except Refused as refusal:
        return Verdict(name, "training", None, "refused", str(refusal))
    if value >= 1:
        return Verdict(name, "training", value, "vacuous", "too few rows for margins this small")
    if value >= baseline:
        return Verdict(name, "training", value, "weak", "no better than always guessing")
    return Verdict(name, "training", value, "useful", "better than always guessing")


def _stage(
    ensemble: Ensemble,
    history: History | None,
    training: tuple[Floats, Ints],
    test: tuple[Floats, Ints],
    theta: float,
) -> Stage:
    scores = ensemble.scores(training[0])
    margins, rounds, product = _margins(ensemble, scores, training[1]), ensemble.n_rounds, None
    if history is not None:
        steps = ensemble.round_weights
        product = bounds.training_margin_product(history.errors[:rounds], theta, steps=steps)
    return Stage(
        round=rounds,
        margins={name: float(np.quantile(margins, q)) for name, q in QUANTILES.items()},
        low_share=float(np.mean(margins <= theta)),
        product=product,
        training_error=_errors(scores, training[1]) / len(margins),
        test_error=_errors(ensemble.scores(test[0]), test[1]) / len(test[1]),
    )


def _margins(ensemble: Ensemble, scores: Floats, y: Ints) -> Floats:
    return np.clip(raw_margins(scores, y) / (ensemble.round_weights.sum() or 1.0), -1.0, 1.0)


def _errors(scores: Floats, y: Ints) -> int:
    return int(np.count_nonzero(predicted_classes(scores) != y))
