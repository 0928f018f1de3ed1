"""Watch a model in use, batch after batch, with one chance of a false alarm for all of them."""

import os
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from certboost._base.arrays import Floats
from certboost._base.errors import InputError, Refused, warn
from certboost._certificate.certificate import Certificate
from certboost._model.overlap import Hashed
from certboost._monitoring import status
from certboost._monitoring.batches import Answers, Identity, read_answers
from certboost._monitoring.evidence import bet, log_evidence
from certboost._monitoring.limit import settle_watch
from certboost._sampling.times import read_times
from certboost._schema import count_rows
from certboost._schema.spelling import listing, match, quote
from certboost._storage.model_file import SavedModel
from certboost._storage.monitor_state import MONITOR_STATES, Batch, MonitorState, Watch


class Monitor:
    """Raise an alarm once labelled batches show that a model's error has exceeded a limit.

    Look after every batch, for as long as you like. If each row's chance of an error, given the
    earlier rows, is at most `limit`, the chance of ever raising the alarm is at most `delta`.
    No alarm is not a certificate.

    Parameters
    ----------
    limit : float or Certificate
        A certificate gives its bound, and its own δ adds to the chance of a false alarm. One for
        groups, weights, another prevalence or abstention is about another share, and is refused.
    delta : float, default=0.05
    state : path, optional
        A file that keeps the counts across runs and processes. The first batch creates it. One
        that was made for another model, limit, label or δ is refused.
    label : class label, optional
        Watch the share of this class's rows that are missed, instead of the error.
    model : fitted certboost model or str, optional
        What is watched, so that another model's batches cannot get into the state. For another
        library's model, give a name, and change it whenever the model changes.

    Attributes
    ----------
    alarm : bool
        Whether the evidence has ever reached ``1 / delta``. It stays raised.
    evidence : float
        It starts at 1, and grows while errors are more frequent than the limit.
    limit : float

    Examples
    --------
    >>> monitor = Monitor(0.1)
    >>> for n_errors in 50, 65, 80:
    ...     monitor.update([1] * 500, [0] * n_errors + [1] * (500 - n_errors))
    ...     print(monitor.alarm, round(monitor.evidence, 1))
    False 0.6
    False 1.2
    True 512.1
    """

    def __init__(
        self,
        limit: float | Certificate,
        *,
        delta: float = 0.05,
        state: str | os.PathLike[str] | None = None,
        label: Any = None,
        model: Any = None,
    ) -> None:
        design = model.design if isinstance(model, SavedModel) else getattr(model, "_design", None)
        self._time = design.columns.get("time") if design else None
        model = model.model if isinstance(model, SavedModel) else model
        watch, self._model = settle_watch(limit, delta, label, model)
        certificate_delta = limit.delta if isinstance(limit, Certificate) else None
        self._state = MonitorState(watch=watch, certificate_delta=certificate_delta)
        self._is_certified = certificate_delta is not None
        self._path = None if state is None else MONITOR_STATES.locate(state)
        self._lock = threading.Lock()
        if self._path is not None:
            self._state = self._same(MONITOR_STATES.read(self._path))

    @property
    def alarm(self) -> bool:
        return status.alarm_batch(self._state) is not None

    @property
    def evidence(self) -> float:
        return status.evidence(self._state.batches[-1] if self._state.batches else None)

    @property
    def limit(self) -> float:
        return self._state.watch.limit

    def update(self, y: Any, predictions: Any, *, X: Any = None, batch: Any = None) -> None:
        """Count one batch of rows. Batches still count after the alarm.

        A batch that was counted before raises `InputError` and changes nothing. It is known by
        `X` or by `batch`; with neither, it is counted unchecked.

        Parameters
        ----------
        y, predictions : array-like of shape (n_rows,)
            The true and the predicted labels.
        X : table of shape (n_rows, n_features), optional
            The rows' features, or their IDs if `model` is not one of certboost's.
        batch : str, optional
            A name, such as the day or the file.
        """
        model = self._model
        answers = read_answers(y, predictions, model.schema.classes if model else ())
        times = self._times(X, len(answers.y))
        if model and X is not None and count_rows(X) == len(answers.y):
            X = model.schema.encode(X)
            self._check_is_fresh(X, answers)
        identity = Identity.of(batch, X, len(answers.y), times)
        label = self._state.watch.label
        n_errors, n = answers.count(label)

        def add(state: MonitorState | None) -> MonitorState:
            return _with_batch(self._same(state), identity, n_errors, n)

        with self._lock:
            path = self._path
            self._state = add(self._state) if path is None else MONITOR_STATES.update(path, add)
        if n == 0 and not model and not any(earlier.n for earlier in self._state.batches):
            warn(
                f"No row so far has the label {quote(label)}. If that is misspelt, no alarm can "
                f"ever be raised. This batch has {listing(answers.classes)}."
            )

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write an HTML page with each batch's error against the limit, and the evidence."""
        from certboost._monitoring.page import write_monitor_report

        write_monitor_report(self._state, path)

    def to_dict(self) -> dict[str, Any]:
        """The alarm, the evidence, what is watched and each batch's counts, as JSON values."""
        return status.as_dict(self._state)

    def __repr__(self) -> str:
        return status.as_text(self._state)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields, _lock=threading.Lock())

    def _times(self, X: Any, n_rows: int) -> Floats | None:
        """From the column that gave the model its times, if `X` has it in full."""
        with suppress(InputError):
            return read_times(self._time, n_rows, X).values if self._time else None
        return None

    def _check_is_fresh(self, encoded: Any, answers: Answers) -> None:
        sketch = self._model.sketch if self._model else None
        if sketch is None or not Hashed.of(sketch, encoded, answers.y).overlap().significant:
            return
        found = (
            "These rows include rows that the model was trained on, far more than honest "
            "duplicates would explain. Their errors say nothing of how it does in use."
        )
        if self._is_certified:
            raise Refused(f"{found} Give only rows that came after its certificate.")
        warn(found)

    def _same(self, stored: MonitorState | None) -> MonitorState:
        """`stored`, if it is this monitor's state and has kept every batch that is known here."""
        ours = self._state
        if stored is ours or (stored is None and not ours.batches):
            return ours
        if stored is None or stored.batches[: len(ours.batches)] != ours.batches:
            raise Refused(
                f"The monitor state {str(self._path)!r} was removed or has lost batches. "
                "Restore it."
            )
        _check_same_watch(stored.watch, ours.watch, self._path)
        return stored


def _with_batch(state: MonitorState, identity: Identity, n_errors: int, n: int) -> MonitorState:
    identity.check_is_new(state.batches)
    number = len(state.batches) + 1
    log_wealth = bet(state.log_wealth, number, n_errors, n, state.watch.limit)
    batch = Batch(
        name=identity.name,
        n=n,
        n_errors=n_errors,
        log_evidence=float(log_evidence(log_wealth, number)),
        digest=identity.digest,
        marks=identity.marks,
    )
    return replace(state, log_wealth=tuple(log_wealth.tolist()), batches=(*state.batches, batch))


def _check_same_watch(stored: Watch, asked: Watch, path: Path | None) -> None:
    if (
        stored.label is not None
        and asked.label is not None
        and match([asked.label], [stored.label]) == [0]
    ):
        asked = replace(asked, label=stored.label)
    for field in "model", "label", "limit", "delta":
        if (theirs := getattr(stored, field)) != (ours := getattr(asked, field)):
            raise Refused(
                f"The monitor state {str(path)!r} was started with another {field}: "
                f"{quote(theirs)}, not {quote(ours)}. Its evidence holds for that one alone. Use "
                "it, or start a new state file."
            )
