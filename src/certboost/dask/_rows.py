"""The driver's side of training: the core's loop on rows that lie elsewhere."""

from collections.abc import Callable

import numpy as np

from certboost import _core
from certboost._model.ensemble import Ensemble
from certboost._training.booster import Booster
from certboost._training.settings import Settings
from certboost._training.table import Bins
from certboost.dask._shards import Reply, Request


def start_on_shards(
    ask: Callable[[Request], Reply],
    bins: Bins,
    settings: Settings,
    n_classes: int,
    n_rows: int,
    n_counted: float,
    so_far: Ensemble | None = None,
) -> Booster:
    """`ask` sends a request to every shard, and returns the sum of their replies."""
    rows = bins.by_column, np.asarray(bins.n_levels, np.uint32), n_classes, n_rows
    total_weight = 0.0 if so_far is None else float(so_far.round_weights.sum())
    core = _core.Booster.remote(ask, *rows, settings.for_core(), n_counted, total_weight)
    return Booster(core, settings, n_classes)
