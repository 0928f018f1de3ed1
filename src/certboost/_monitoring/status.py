"""What a monitor's state says, in words and as data."""

import math
import sys
import textwrap
from typing import Any

from certboost._certificate.rounding import percent_up
from certboost._schema.spelling import quote
from certboost._storage.monitor_state import Batch, MonitorState

_WIDTH = 88
_HEADINGS = 10
_LARGEST_LOG = math.log(sys.float_info.max) - 1


def alarm_batch(state: MonitorState) -> int | None:
    """The number, from 1, of the first batch after which the evidence had reached its line."""
    line = -math.log(state.watch.delta)
    return next((k for k, b in enumerate(state.batches, 1) if b.log_evidence >= line), None)


def evidence(batch: Batch | None) -> float:
    """The evidence after `batch`. It stops short of infinity, which JSON cannot hold."""
    return math.exp(min(batch.log_evidence, _LARGEST_LOG)) if batch else 1.0


def spell_evidence(log_evidence: float) -> str:
    if log_evidence >= math.log(1e6):
        power, rest = divmod(log_evidence / math.log(10), 1)
        return f"{int(10**rest)}e{power:.0f}"
    value = math.exp(log_evidence)
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def subject(state: MonitorState) -> str:
    label = state.watch.label
    return "the error" if label is None else f"the share of class {quote(label)} that is missed"


def headline(state: MonitorState) -> str:
    limit = percent_up(state.watch.limit)
    if (number := alarm_batch(state)) is None:
        return f"No alarm: {subject(state)} is not shown to be above {limit}."
    when = _batch_name(state, number)
    return f"Alarm, raised at {when}: {subject(state)} went above the limit of {limit}."


def facts(state: MonitorState) -> list[tuple[str, str]]:
    batches, delta = state.batches, state.watch.delta
    line = spell_evidence(-math.log(delta))
    lines = [("Evidence", f"1. The alarm is raised at {line}.")]
    if batches:
        last, (n_errors, n) = batches[-1], _totals(state)
        latest = _batch_name(state, len(batches))
        lines = [
            ("Latest", f"{_counted(state, last.n_errors, last.n)}, in {latest}."),
            ("In all", f"{_counted(state, n_errors, n)}."),
            ("Evidence", f"{spell_evidence(last.log_evidence)}. The alarm is raised at {line}."),
        ]
    risk = f"While the limit holds, the chance of ever raising it is at most {100 * delta:g}%."
    if (more := state.certificate_delta) is not None:
        risk += f" The limit is a certificate's, which adds a chance of {100 * more:g}%."
    assumed = (
        "The rows are new, and each is counted once. They do not err in clusters, and whether "
        "one is labelled does not depend on whether it was right."
    )
    advice = "Look for the cause. A new model or limit needs a new monitor."
    if alarm_batch(state) is None:
        advice = "No alarm is not a certificate, and says nothing of batches to come."
    return [*lines, ("Risk", risk), ("Assumed", assumed), ("Note", advice)]


def as_text(state: MonitorState) -> str:
    indent = " " * (_HEADINGS + 2)
    lines = (
        textwrap.fill(
            text, _WIDTH, initial_indent=f"  {heading:{_HEADINGS}}", subsequent_indent=indent
        )
        for heading, text in facts(state)
    )
    return "\n".join([headline(state), "", *lines])


def as_dict(state: MonitorState) -> dict[str, Any]:
    watch, number, (n_errors, n) = state.watch, alarm_batch(state), _totals(state)
    return {
        "alarm": number is not None,
        "alarm_batch": number,
        "evidence": evidence(state.batches[-1] if state.batches else None),
        "alarm_evidence": min(1 / watch.delta, sys.float_info.max),
        "limit": watch.limit,
        "delta": watch.delta,
        "certificate_delta": state.certificate_delta,
        "label": watch.label,
        "model": watch.model,
        "n_batches": len(state.batches),
        "n": n,
        "n_errors": n_errors,
        "batches": [
            {"name": b.name, "n": b.n, "n_errors": b.n_errors, "evidence": evidence(b)}
            for b in state.batches
        ],
    }


def _totals(state: MonitorState) -> tuple[int, int]:
    return sum(b.n_errors for b in state.batches), sum(b.n for b in state.batches)


def _batch_name(state: MonitorState, number: int) -> str:
    name = state.batches[number - 1].name
    return f"batch {number:,}" + ("" if name is None else f" ({quote(name)})")


def _counted(state: MonitorState, n_errors: int, n: int) -> str:
    if n == 0:
        return "No row of that class"
    fault = "wrong" if state.watch.label is None else "missed"
    return f"{n_errors:,} of {n:,} {'row' if n == 1 else 'rows'} {fault} ({n_errors / n:.1%})"
