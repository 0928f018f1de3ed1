"""Train on partitions, and go on from the rounds so far whenever a worker is lost."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from certboost._base.arrays import Floats
from certboost._base.errors import warn
from certboost._base.progress import listening, report_progress
from certboost._model import History, Model
from certboost._model.ensemble import Ensemble, join
from certboost._model.sketch import RowSketch, merge_sketches, sketch_rows
from certboost._schema import Schema
from certboost._training.booster import ALL_ROUNDS, Booster
from certboost._training.settings import Settings
from certboost._training.table import LEAST_WEIGHT, Bins, count_repeats
from certboost.dask._checkpoint import Checkpoint
from certboost.dask._cluster import ClusterError, WorkerLost
from certboost.dask._crew import Crew, offer
from certboost.dask._draw import Draw
from certboost.dask._partitions import Part, Partitions
from certboost.dask._rows import start_on_shards
from certboost.dask._shards import Shard

_LOSSES_IN_A_ROW = 4
_LOOSE_ROUNDS = 1000


@dataclass(frozen=True, eq=False)
class Plan:
    """All that turns a partition into a shard.

    A row's weight is its own times its class's entry in `factors`, and `lightest` is the least of
    those above zero. Without `factors`, all rows weigh the same.
    """

    draw: Draw
    schema: Schema
    bins: Bins
    settings: Settings
    factors: Floats | None
    lightest: float
    row_sketch: bool


@dataclass(frozen=True)
class _Loaded:
    """`n_repeats` is the rows that the weights stand for, or NaN if they are no frequencies."""

    index: int
    address: str | None
    n_rows: int
    n_repeats: float
    sketch: RowSketch | None


class _Progress:
    """The rounds that are finished, whichever workers ran them."""

    def __init__(self, before: Model | None, n_rounds: int) -> None:
        self.parts = [before.ensemble.first(n_rounds)] if before else []
        self.errors = list(before.history.errors[:n_rounds]) if before else []
        self.log_losses = list(before.history.log_losses[:n_rounds]) if before else []
        self.stop_reason = ALL_ROUNDS
        if before and before.ensemble.n_rounds <= n_rounds:
            self.stop_reason = before.history.stop_reason
        self.sketch, self.n_rounds = before.sketch if before else None, n_rounds

    @property
    def is_finished(self) -> bool:
        return len(self.errors) >= self.n_rounds or self.stop_reason != ALL_ROUNDS

    def ensemble(self) -> Ensemble:
        # An interrupt may have come between a round's trees and its figures.
        self.parts = [join(self.parts).first(len(self.log_losses))]
        return self.parts[0]

    def advance(self, booster: Booster) -> None:
        with listening(None):  # The booster counts only its own rounds.
            self.parts.append(part := booster.advance(1))
        if part.n_rounds:
            self.errors.append(booster.errors[-1])
            self.log_losses.append(booster.log_losses[-1])
        if len(self.parts) > _LOOSE_ROUNDS:
            self.ensemble()
        self.stop_reason = booster.stop_reason or ALL_ROUNDS
        report_progress("Training", len(self.errors), self.n_rounds)

    def model(self, schema: Schema, recorded: dict[str, Any]) -> Model:
        history = History(tuple(self.errors), tuple(self.log_losses), self.stop_reason)
        return Model(schema, self.ensemble(), history, recorded, self.sketch)


def train(
    partitions: Partitions, plan: Plan, recorded: dict[str, Any], checkpoint: Checkpoint | None
) -> Model:
    """`recorded` becomes the model's settings."""
    progress = _Progress(checkpoint.resume() if checkpoint else None, plan.settings.n_rounds)
    n_saved = len(progress.errors)

    def save(at_once: bool = False) -> None:
        nonlocal n_saved
        if checkpoint and (at_once or checkpoint.is_due) and len(progress.errors) > n_saved:
            checkpoint.write(progress.model(plan.schema, recorded))
            n_saved = len(progress.errors)

    try:
        _survive(partitions, plan, progress, save)
    except ClusterError as error:
        kept = "A checkpoint (--checkpoint FILE) would have kept them."
        kept = f"They are in the checkpoint {checkpoint.name}." if checkpoint else kept
        done = f" {len(progress.errors):,} rounds were finished. {kept}" if progress.errors else ""
        raise ClusterError(f"{error}{done}") from error
    finally:
        save(at_once=True)
    return progress.model(plan.schema, recorded)


def _survive(
    partitions: Partitions, plan: Plan, progress: _Progress, save: Callable[[], None]
) -> None:
    n_losses = 0
    while not progress.is_finished:
        n_before = len(progress.errors)
        try:
            with Crew(partitions.cluster) as crew:
                booster = _start(partitions, plan, progress, crew)
                while not progress.is_finished:
                    progress.advance(booster)
                    save()
        except WorkerLost:
            n_losses = 1 if len(progress.errors) > n_before else n_losses + 1
            if n_losses == _LOSSES_IN_A_ROW:
                raise ClusterError(
                    f"Workers were lost {n_losses} times without a round in between, most likely "
                    "because the rows do not fit in their memory. Add workers or memory."
                ) from None
            n_left = len(partitions.cluster.workers())
            warn(
                f"A worker was lost after {len(progress.errors):,} rounds. Training goes on from "
                f"there, on {n_left:,} worker{'s' * (n_left > 1)}."
            )


def _start(partitions: Partitions, plan: Plan, progress: _Progress, crew: Crew) -> Booster:
    so_far = progress.ensemble() if progress.errors else None
    owners, n_rows, n_repeats, sketch = {}, 0, 0.0, None
    job = partial(_load, crew.token, plan, so_far)
    for loaded in partitions.map(job, "Binning rows", crew=crew.addresses):
        if loaded.address:
            owners[loaded.index] = loaded.address
        n_rows, n_repeats = n_rows + loaded.n_rows, n_repeats + loaded.n_repeats
        if loaded.sketch:
            sketch = merge_sketches([sketch, loaded.sketch]) if sketch else loaded.sketch
    crew.claim(owners)
    progress.sketch = sketch
    n_counted = float(n_rows) if np.isnan(n_repeats) else n_repeats
    shape = len(plan.schema.classes), n_rows, n_counted
    return start_on_shards(crew.ask, plan.bins, plan.settings, *shape, so_far)


def _load(token: str, plan: Plan, so_far: Ensemble | None, part: Part) -> _Loaded:
    training, loaded = plan.draw.training(part), _Loaded(part.index, None, 0, 0.0, None)
    if so_far is None and len(training) < len(part):
        # A faulty cell among the sealed rows should stop the fit now, not when it is finished.
        part.encode(plan.schema, plan.draw.held_out(part))
    if not len(training):
        return loaded
    X, y = part.encode(plan.schema, training), plan.schema.encode_labels(part.y[training])
    loaded = replace(loaded, sketch=sketch_rows(X, y) if plan.row_sketch else None)
    rows, weights, n_repeats = np.arange(len(y)), None, float(len(y))
    if plan.factors is not None:
        weights = plan.factors[y] * (1.0 if part.weights is None else part.weights[training])
        rows = np.flatnonzero(weights)
        if not len(rows):
            return loaded
        n_repeats = count_repeats(weights[rows] / plan.lightest)
        weights = np.maximum(weights, LEAST_WEIGHT)
    scores = so_far.scores(X) if so_far else None
    shard = Shard(X, y, rows, len(plan.schema.classes), plan.bins, plan.settings, weights, scores)
    address = offer(token, part.index, shard)
    return replace(loaded, address=address, n_rows=len(rows), n_repeats=n_repeats)
