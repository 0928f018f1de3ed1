"""The binned counts that a report draws. They describe the counted rows, and claim nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from certboost._base.arrays import Bools, Floats, Ints
from certboost._certificate.claim import Label, as_label

MOST_CLASSES = 30
_CUTS_AMONG_ALL, _CUTS_AMONG_POSITIVES = 40, 25
_FEW_CLASSES = 255

# The rows for each true and predicted position among the classes. Those of separate parts add up.
Pairs: TypeAlias = Counter[tuple[int, int]]


@dataclass(frozen=True, kw_only=True)
class Confusion:
    """`counts[i][j]` rows of `classes[i]` were predicted as `classes[j]`.

    One more row and column hold the rest: the `n_pooled` rarest classes, a class that the model
    lacks, and a tie.
    """

    classes: tuple[Label, ...]
    counts: tuple[tuple[int, ...], ...]
    n_pooled: int = 0


@dataclass(frozen=True, kw_only=True)
class Ranking:
    """As a cut on the score falls, the rows above it that are of class `label`, and that are not.

    `moments` are the scores' mean and mean deviation. They tell apart two models that happen to
    rank and predict alike.
    """

    label: Label
    positives: tuple[int, ...]
    negatives: tuple[int, ...]
    moments: tuple[float, float]


@dataclass(frozen=True)
class Description:
    confusion: Confusion
    ranking: Ranking | None = None


def count_pairs(y: Ints, predicted: Ints, n_classes: int) -> Pairs:
    side = n_classes + 1
    cells = (y.astype(np.int64) + 1) * side + predicted + 1
    if n_classes <= _FEW_CLASSES:
        sizes = np.bincount(cells)
        cells, sizes = np.flatnonzero(sizes), sizes[sizes > 0]
    else:
        cells, sizes = np.unique(cells, return_counts=True)
    pairs = zip((cells // side - 1).tolist(), (cells % side - 1).tolist(), strict=True)
    return Counter(dict(zip(pairs, sizes.tolist(), strict=True)))


def confusion_of(pairs: Pairs, classes: Sequence[Label]) -> Confusion:
    kept = list(range(len(classes)))
    if len(classes) > MOST_CLASSES:
        sizes: Counter[int] = Counter()
        for (true, _), n in pairs.items():
            sizes[true] += n * (true >= 0)
        # Among free-text answers, a class with one row would be a quotation of that row.
        kept = sorted(k for k, n in sizes.most_common(MOST_CLASSES) if n > 1)
    place = {k: at for at, k in enumerate(kept)}
    counts = np.zeros((len(kept) + 1, len(kept) + 1), np.int64)
    for (true, said), n in pairs.items():
        counts[place.get(true, -1), place.get(said, -1)] += n
    return Confusion(
        classes=tuple(as_label(classes[k]) for k in kept),
        counts=tuple(map(tuple, counts.tolist())),
        n_pooled=len(classes) - len(kept),
    )


def featured_class(pairs: Pairs, classes: Sequence[Label], pos_label: Label | None) -> int:
    """Of two classes, the one that the curves are about: the positive one, or else the rarer."""
    for named in pos_label, 1:
        if named in classes:
            return classes.index(named)
    first, second = (sum(n for (true, _), n in pairs.items() if true == k) for k in (0, 1))
    return int(second <= first)


def ranking_of(scores: Floats, is_positive: Bools, label: Label, n_flagged: int) -> Ranking | None:
    """The cuts are dense at both ends and among the positives. One flags `n_flagged` rows."""
    every, high = np.sort(scores), np.sort(scores[is_positive])
    if not 0 < len(high) < len(every):
        return None
    ranks = np.sin(np.linspace(0, np.pi / 2, _CUTS_AMONG_ALL)) ** 2 * (len(every) - 1)
    among_positives = np.linspace(0, len(high) - 1, _CUTS_AMONG_POSITIVES).astype(np.intp)
    at_ranks = every[np.append(ranks.astype(np.intp), -n_flagged)]
    cuts = np.unique(np.append(at_ranks, high[among_positives]))[::-1]
    caught, flagged = (len(s) - np.searchsorted(s, cuts) for s in (high, every))
    parts = every / len(every)  # Divided first, so that no sum overflows.
    return Ranking(
        label=as_label(label),
        positives=tuple(caught.tolist()),
        negatives=tuple((flagged - caught).tolist()),
        moments=(float(parts.sum()), float(np.abs(parts - parts.mean()).sum())),
    )
