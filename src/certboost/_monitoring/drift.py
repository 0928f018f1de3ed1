"""Notice when new rows plainly do not come from the certified population.

A change is reported when it is both large and beyond chance. Silence proves nothing: labels can
change their meaning while the rows look the same.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import rel_entr

from certboost._base.arrays import Floats, Matrix
from certboost._model.profile import Profile, profile_rows
from certboost._schema import Schema
from certboost._storage.model_file import SavedModel

# About the chance of any report on rows from the same population, before sizes are considered.
FALSE_ALARM = 1e-3
# The least changes of a share that are worth a report.
_UNSEEN, _MISSING, _SCORES = 0.01, 0.05, 0.10
_COLUMNS_NAMED = 5


@dataclass(frozen=True)
class _Comparison:
    """Shares of the certified rows against the same shares of new rows."""

    old: Profile
    new: Profile
    n_tests: int

    def changes(self, old: Any, new: Any, least: float) -> list[tuple[int, float, float]]:
        """Position, old share and new share of each count that changed, largest change first."""
        p, q = np.asarray(old) / self.old.n_rows, np.asarray(new) / self.new.n_rows
        # Rows of one group may be copies of each other, so a group counts as one row.
        m = self.old.n_rows / self.old.group_size
        n = max(self.new.n_rows / self.old.group_size, 1)
        pooled = np.clip((m * p + n * q) / (m + n), 0, 1)
        log_likelihood_ratio = m * _kl(p, pooled) + n * _kl(q, pooled)
        beyond_chance = log_likelihood_ratio > np.log(2 * self.n_tests / FALSE_ALARM)
        found = np.flatnonzero(beyond_chance & (np.abs(q - p) >= least))
        return [(int(i), p[i], q[i]) for i in sorted(found, key=lambda i: -abs(q[i] - p[i]))]

    def columns(self, kind: str, least: float) -> list[tuple[int, float, float]]:
        old, new = getattr(self.old, kind), getattr(self.new, kind)
        columns = sorted(old | new)
        before, after = ([side.get(j, 0) for j in columns] for side in (old, new))
        return [(columns[i], p, q) for i, p, q in self.changes(before, after, least)]


def find_drift(saved: SavedModel, X: Any, encoded: Matrix, scores: Floats) -> list[str]:
    """A sentence for each plain difference between the rows `X` and the certified ones."""
    old, schema = saved.profile, saved.model.schema
    if old is None or len(scores) == 0:
        return []
    new = profile_rows(saved.model, X, encoded, scores, cuts=old.score_cuts)
    return compare_profiles(schema, old, new)


def compare_profiles(schema: Schema, old: Profile, new: Profile) -> list[str]:
    n_tests = 2 * len(schema.features) + len(old.predicted) + len(old.score_cuts)
    comparison = _Comparison(old, new, n_tests)
    unseen = [(j, p, q) for j, p, q in comparison.columns("unseen", _UNSEEN) if q > p]
    return [
        *_about_columns(schema, "has levels never seen in training", unseen),
        *_about_columns(schema, "is missing", comparison.columns("missing", _MISSING)),
        *_about_scores(schema, comparison),
    ]


def _about_columns(
    schema: Schema, fault: str, changes: list[tuple[int, float, float]]
) -> Iterator[str]:
    for j, p, q in changes[:_COLUMNS_NAMED]:
        yield f"Column {schema.features[j].name!r} {fault} in {_against(p, q)}."
    if rest := len(changes[_COLUMNS_NAMED:]):
        yield f"The same goes for {rest:,} more of the columns."


def _about_scores(schema: Schema, comparison: _Comparison) -> Iterator[str]:
    old, new = comparison.old, comparison.new
    if changes := comparison.changes(old.predicted, new.predicted, _SCORES):
        k, p, q = max(changes, key=lambda change: change[2] - change[1])
        yield f"The scores have shifted: {schema.classes[k]!r} is predicted for {_against(p, q)}."
    elif changes := comparison.changes(old.score_counts, new.score_counts, _SCORES):
        i, p, q = changes[0]
        score = "score" if len(schema.classes) == 2 else "top class's lead"
        yield (
            f"The scores have shifted: the {score} is at most {old.score_cuts[i]:.3g} "
            f"for {_against(p, q)}."
        )


def _against(old: float, new: float) -> str:
    return f"{new:.1%} of these rows, against {old:.1%} of the certified rows"


def _kl(q: Floats, p: Floats) -> Floats:
    return np.asarray(rel_entr(q, p) + rel_entr(1 - q, 1 - p))
