"""Notice when new rows plainly do not come from the certified population.

A change is reported when it is both large and beyond chance. Silence proves nothing: labels can
change their meaning while the rows look the same.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal

import numpy as np
from scipy.special import rel_entr

from certboost._base.arrays import Floats, Matrix
from certboost._base.errors import Refused, warn
from certboost._model.profile import Profile, profile_rows
from certboost._schema import Schema
from certboost._schema.spelling import quote
from certboost._storage.model_file import SavedModel

# About the chance of any report on rows from the same population, before sizes are considered.
FALSE_ALARM = 1e-3
# The least changes of a share that are worth a report.
_UNSEEN, _MISSING, _SCORES = 0.01, 0.05, 0.10
_PLAINLY_UNSEEN = 0.05
_COLUMNS_NAMED = 5


@dataclass(frozen=True)
class Finding:
    """A `share` of new rows that calls for a look. Print it to read it.

    `certified_share` is the same share of the certified rows. It is None where those are unknown,
    or the new rows are too few to rule out chance. A shift of the scores has no `column`.
    """

    kind: Literal["unseen", "missing", "scores"]
    column: str | None
    share: float
    certified_share: float | None
    message: str

    def __str__(self) -> str:
        return self.message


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
        largest_first = sorted(found, key=lambda i: -abs(q[i] - p[i]))
        return [(int(i), float(p[i]), float(q[i])) for i in largest_first]

    def columns(self, kind: str, least: float) -> list[tuple[int, float, float]]:
        old, new = getattr(self.old, kind), getattr(self.new, kind)
        columns = sorted(old | new)
        before, after = ([side.get(j, 0) for j in columns] for side in (old, new))
        return [(columns[i], p, q) for i, p, q in self.changes(before, after, least)]


def drift_of(saved: SavedModel, X: Any, n_jobs: int | None = 1) -> list[Finding]:
    return find_drift(saved, score_and_profile(saved, X, n_jobs))


def score_and_profile(saved: SavedModel, X: Any, n_jobs: int | None = 1) -> Profile:
    encoded = saved.model.schema.encode(X)
    return profile_new_rows(saved, X, encoded, saved.model.ensemble.scores(encoded, n_jobs))


def profile_new_rows(saved: SavedModel, X: Any, encoded: Matrix, scores: Floats) -> Profile:
    """A profile that compares with the saved one. Those of several batches add up."""
    cuts = saved.profile.score_cuts if saved.profile else ()
    return profile_rows(saved.model, X, encoded, scores, cuts=cuts)


def find_drift(saved: SavedModel, new: Profile) -> list[Finding]:
    """Each plain difference from the certified rows or, with none, levels that may be misspelt."""
    schema, old = saved.model.schema, saved.profile
    changes = list(_changes(schema, old, new)) if old and new.n_rows else []
    return changes or list(_strange_levels(schema, old, new))


def tell_drift(findings: list[Finding], strict: bool = False) -> None:
    """Warn of the findings. If `strict`, refuse rows that are unlike the certified ones."""
    sentences = []
    for _, alike in groupby(findings, lambda finding: finding.kind):
        messages = [finding.message for finding in alike]
        sentences += messages[:_COLUMNS_NAMED]
        if rest := len(messages[_COLUMNS_NAMED:]):
            sentences.append(f"The same goes for {rest:,} more of the columns.")
    unlike = any(finding.certified_share is not None for finding in findings)
    if unlike and strict:
        raise Refused(" ".join(["These rows are unlike the certified ones.", *sentences]))
    for sentence in sentences:
        warn(sentence)
    if unlike:
        warn("The certificate may not apply to these rows.")


def _changes(schema: Schema, old: Profile, new: Profile) -> Iterator[Finding]:
    n_tests = 2 * len(schema.features) + len(old.predicted) + len(old.score_cuts)
    comparison, names = _Comparison(old, new, n_tests), schema.names
    for j, p, q in comparison.columns("unseen", _UNSEEN):
        if q > p:
            message = f"Column {names[j]!r} has levels never seen in training in {_against(p, q)}."
            yield Finding("unseen", names[j], q, p, message)
    for j, p, q in comparison.columns("missing", _MISSING):
        message = f"Column {names[j]!r} is missing in {_against(p, q)}."
        yield Finding("missing", names[j], q, p, message)
    if changes := comparison.changes(old.predicted, new.predicted, _SCORES):
        k, p, q = max(changes, key=lambda change: change[2] - change[1])
        shift = f"{schema.classes[k]!r} is predicted"
    elif changes := comparison.changes(old.score_counts, new.score_counts, _SCORES):
        i, p, q = changes[0]
        score = "score" if len(schema.classes) == 2 else "top class's lead"
        shift = f"the {score} is at most {old.score_cuts[i]:.3g}"
    else:
        return
    yield Finding("scores", None, q, p, f"The scores have shifted: {shift} for {_against(p, q)}.")


def _strange_levels(schema: Schema, old: Profile | None, new: Profile) -> Iterator[Finding]:
    """A few rows cannot show a drift, yet a misspelt level in one of them changes its score."""
    for j, count in new.unseen.items():
        if count >= _PLAINLY_UNSEEN * new.n_rows and not (old and j in old.unseen):
            message = (
                f"Column {quote(schema.names[j])} has a level never seen in training in {count:,} "
                f"of {new.n_rows:,} rows. It is read as missing."
            )
            yield Finding("unseen", schema.names[j], count / new.n_rows, None, message)


def _against(old: float, new: float) -> str:
    return f"{new:.1%} of these rows, against {old:.1%} of the certified rows"


def _kl(q: Floats, p: Floats) -> Floats:
    return np.asarray(rel_entr(q, p) + rel_entr(1 - q, 1 - p))
