"""Run the split search on histograms, wherever they were built."""

from threading import get_ident

import numpy as np

from certboost._base.arrays import Floats, Ints
from certboost._kernels import records, search
from certboost._training.bins import Bins
from certboost._training.forest import Forest
from certboost._training.settings import Settings

Inside = tuple[Ints, Ints, Floats, Ints, int]

_NOTHING_INSIDE: Inside = (
    np.zeros((0, 2), np.int64),
    np.zeros(0, np.uint32),
    np.zeros((0, 0)),
    np.zeros(0, np.uint16),
    0,
)


class Planes:
    """How many planes a histogram has: for classes, then with the curvature, then with counts."""

    def __init__(self, settings: Settings, n_classes: int) -> None:
        self.n_classes = n_classes if settings.rule.votes else 2
        self.n_sums = self.n_classes + settings.rule.logistic
        self.count = self.n_sums + (settings.min_rows > 1)


class Searcher:
    """`inside` lets it cut inside bins. Smoothing is in rows, of which there are `n_counted`."""

    # Whether `run` may be called on a few features at a time.
    in_parts = True

    def __init__(
        self,
        bins: Bins,
        settings: Settings,
        n_classes: int,
        n_counted: float,
        inside: Inside = _NOTHING_INSIDE,
    ) -> None:
        rule, planes, spans = settings.rule, Planes(settings, n_classes), inside[0]
        self.features = describe_features(bins, settings.directions, spans)
        self.criterion = records.GINI if settings.criterion == "gini" else rule.criterion
        self._rest = (
            rule.link,
            planes.n_classes,
            planes.n_sums,
            int(settings.min_rows),
            settings.depth,
            float(settings.min_weight_share),
        )
        smoothing = rule.smoothing if settings.smoothing is None else settings.smoothing
        self._smoothing = smoothing / n_counted
        self._inside, self._n_planes = inside, planes.count
        longest = max(bins.sizes.max(), np.diff(spans).max(initial=0), planes.count)
        self._width = int(longest) + 2
        self._scratch: dict[int, tuple[Ints, Floats]] = {}
        self._ranking = np.empty((1, search.N_RANKS, len(self.features)))

    def prepare(self, forest: Forest, n_tasks: int) -> None:
        """Call this once before the stages of a search."""
        forest.reserve(n_tasks)
        if n_tasks > len(self._ranking):
            self._ranking = np.empty((2 * n_tasks, search.N_RANKS, len(self.features)))

    def run(
        self,
        forest: Forest,
        histograms: Ints,
        scales: Floats,
        mass: float,
        tasks: Ints,
        criterion: int,
        stages: int = search.RANK | search.REFINE | search.CHOOSE,
        first: int = 0,
        last: int | None = None,
    ) -> None:
        """Each task is a node and its histogram. `mass` is all rows' weight, in scaled units."""
        if (thread := get_ident()) not in self._scratch:
            sums: Ints = np.empty((4 + 2 * self._n_planes, self._width), np.int64)
            self._scratch[thread] = sums, np.empty((5, self._width))
        sums, figures = self._scratch[thread]
        search.search(
            self.features,
            self._inside,
            sums,
            figures,
            self._ranking,
            histograms,
            scales,
            forest.nodes,
            forest.tables,
            forest.used,
            tasks,
            (criterion, *self._rest),
            self._smoothing * mass,
            stages,
            first,
            len(self.features) if last is None else last,
        )


def describe_features(
    bins: Bins, directions: tuple[int, ...] | None, spans: Ints
) -> records.Records:
    features = np.zeros(len(bins.sizes), records.FEATURE)
    features["start"], features["size"] = bins.slot_starts[:-1], bins.sizes
    features["categorical"], features["direction"] = bins.n_levels > 0, directions or 0
    if len(spans):
        features["has_inner_cuts"] = np.maximum.reduceat(spans[:, 1], bins.slot_starts[:-1]) > 0
    return features
