"""Train a vote of stumps, and bound its error from its own training rows.

All that is learned outside the bound's sight (column types, levels, cuts, the pair of labels) comes
from pilot rows, which are not counted. The bound is then read off the finished `Model` alone, so it
is about exactly the function that is deployed.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from certboost._base.arrays import Ints, Matrix
from certboost._base.checks import check_whole
from certboost._base.errors import InputError, Refused
from certboost._model import History, Model
from certboost._model.ensemble import Ensemble
from certboost._model.margins import raw_margins
from certboost._model.sketch import sketch_rows
from certboost._sampling.split import draw_pilot
from certboost._schema import Schema, as_labels, learn_schema, take_rows
from certboost._schema.labels import distinct_labels
from certboost._training.votes.grid import Grid, make_grid
from certboost._training.votes.margin_search import best_prefix, boost_on_grid, margin_bound
from certboost._training.votes.occam_search import CONSTANT, search_vote
from certboost._training.votes.stumps import merged_vote, points_card, to_ensemble, whole_points
from certboost.bounds import Bound, occam

_DEFAULT_ROUNDS = {"margin": 200, "occam": 60}
# The search reads no more than this. The certificate always counts every row.
_SEARCH_CELLS = 2**24
_SEARCH_ROWS = 250_000


@dataclass(frozen=True)
class PilotedRows:
    """The encoded counted rows, in random order, and the grid that the pilot rows fixed."""

    X: Matrix
    y: Ints
    n_pilot: int
    grid: Grid

    @classmethod
    def of(cls, X: Matrix, y: Ints, schema: Schema, pilot: Ints, counted: Ints) -> "PilotedRows":
        grid = make_grid(X[pilot], y[pilot], schema.n_levels, len(counted))
        return cls(X[counted], y[counted], len(pilot), grid)

    def for_search(self) -> tuple[Ints, Ints]:
        """The rungs and labels of as many rows as a search can afford."""
        size = min(_SEARCH_CELLS // max(len(self.grid.ladders), 1), _SEARCH_ROWS)
        return self.grid.rungs(self.X[:size]), self.y[:size]


def fit_vote(
    X: Any,
    y: Any,
    *,
    method: str,
    level: float,
    seed: int,
    n_rounds: int | None = None,
    learning_rate: float = 1.0,
    categorical: Any = "from_dtype",
    row_sketch: bool = True,
) -> Model:
    """`level` is the δ of the bound to be lowered.

    `n_rounds` is the most rounds, or for "occam" the most stumps, that are tried.
    """
    most = _DEFAULT_ROUNDS[method] if n_rounds is None else check_whole("n_rounds", n_rounds, 1)
    pilot, counted = draw_pilot(_two_class_labels(y, method), seed)
    schema = learn_schema(take_rows(X, pilot), take_rows(y, pilot), categorical=categorical)
    encoded, classes = encode_by_pilot(schema, X), schema.encode_labels(y)
    rows = PilotedRows.of(encoded, classes, schema, pilot, counted)
    if method == "occam":
        ensemble, history = _integer_vote(rows, level, most)
    else:
        boosted = boost_on_grid(rows.grid, *rows.for_search(), most, learning_rate)
        ensemble, history = best_prefix(*boosted, rows.grid, rows.X, rows.y, level)
    settings = {
        "algorithm": "discrete",
        "max_depth": 1,
        "n_estimators": max(ensemble.n_rounds, 1),
        "learning_rate": float(learning_rate),
    }
    sketch = sketch_rows(encoded, classes) if row_sketch else None
    return Model(schema, ensemble, history, settings, sketch)


@dataclass(frozen=True, eq=False)
class VoteBound:
    """The bound on a vote's error, the rows that it counted, and what it paid for in words."""

    value: float
    rows: PilotedRows
    predicted: Ints
    notes: tuple[str, ...]


def bound_vote(model: Model, X: Any, y: Any, *, method: str, level: float, seed: int) -> VoteBound:
    """The bound that `model` earns on these rows, with the grid rebuilt from their pilot."""
    schema, ensemble = model.schema, model.ensemble
    pilot, counted = draw_pilot(_two_class_labels(y, method), seed)
    rows = PilotedRows.of(schema.encode(X), schema.encode_labels(y), schema, pilot, counted)
    grid, vote = rows.grid, merged_vote(ensemble)
    if strays := vote.keys() - {None, *grid.splits}:
        raise Refused(
            f"{len(strays):,} of the model's stumps are not on the grid that the pilot rows give, "
            "so the bound does not cover it. Use the rows that it was fitted to, in their order."
        )
    predicted = model.predicted(ensemble.scores(rows.X))
    if method == "occam":
        points, n_errors = whole_points(ensemble), int(np.count_nonzero(predicted != rows.y))
        weights = [abs(weight) for weight in points.values()]
        bound = occam(n_errors, len(counted), weights, grid.evidence, delta=level, distinct=True)
        card = points_card(points, schema)
    else:
        bound, card = margin_bound(ensemble, grid, rows.X, rows.y, level), []
    return VoteBound(bound.value, rows, predicted, (*_price_notes(bound, len(vote), grid), *card))


def encode_by_pilot(schema: Schema, X: Any) -> Matrix:
    try:
        return schema.encode(X)
    except InputError as error:
        raise InputError(
            f"{error} Column types come from a few pilot rows. If this column holds categories, "
            "name it in categorical_features or --categorical."
        ) from None


def _two_class_labels(y: Any, method: str) -> Ints:
    classes, which = distinct_labels(as_labels(y))
    if len(classes) > 2:
        raise Refused(
            f"The {method} bound is proved for two classes, and there are {len(classes):,}. "
            "Use the holdout method, which takes any number."
        )
    return which


def _integer_vote(rows: PilotedRows, delta: float, max_stumps: int) -> tuple[Ensemble, History]:
    rungs, y = rows.for_search()
    vote = search_vote(rows.grid, rungs, y, len(rows.y), delta, max_stumps)
    members = sorted(vote, key=lambda member: (member != CONSTANT, -abs(vote[member]), member))
    splits = [None if member == CONSTANT else rows.grid.splits[member] for member in members]
    stumps = [(split, float(vote[member])) for split, member in zip(splits, members, strict=True)]
    whole, X = to_ensemble(stumps, [0.5] * len(stumps)), rows.X[: len(y)]
    totals = np.hstack(list(whole.staged_scores(X)))
    earned = np.diff(totals, axis=1, prepend=0)
    step = _point_value(raw_margins(totals[:, -1:], y))
    left_shares = (earned == [weight for _, weight in stumps]).mean(axis=0)
    ensemble = to_ensemble([(split, step * weight) for split, weight in stumps], left_shares)
    signs = 2.0 * y[:, None] - 1
    losses = np.exp(np.minimum(-step * signs * totals, 300))
    before = np.hstack([np.ones((len(y), 1)), losses[:, :-1]]) + 1e-300
    errors = (before * (signs * earned < 0)).sum(axis=0) / before.sum(axis=0)
    log_losses = np.log(losses.mean(axis=0) + 1e-300)
    reason = "no change of one stump lowered the Occam bound"
    return ensemble, History(tuple(errors.tolist()), tuple(log_losses.tolist()), reason)


def _point_value(margins: Any) -> float:
    """The half log-odds that one point is worth. It moves probabilities, and never a label.

    It has few binary digits, so that every score is an exact multiple of it and ties stay ties.
    """
    values, rows = np.unique(margins, return_counts=True)
    steps = np.rint(np.geomspace(2**4, 2**19, 400)) / 2**16
    log_odds = 2 * np.outer(steps, values)
    # Allowing for one more error keeps a perfect vote's probabilities short of 1.
    losses = (np.logaddexp(0, -log_odds) + log_odds / (len(margins) + 2)) @ rows
    return float(steps[losses.argmin()])


def _price_notes(bound: Bound, n_stumps: int, grid: Grid) -> list[str]:
    paid = f", {bound.details['price']:.1f} nats in all" if bound.details else ""
    return [
        f"No rows were held out. The {bound.theorem.name} bound pays for the choice of "
        f"{n_stumps:,} of {2 * len(grid.splits) + 2:,} stumps and for their weights{paid}.",
        "That bound is certboost's own derivation, and is not peer-reviewed.",
    ]
