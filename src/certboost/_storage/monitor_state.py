"""The monitor's state file: what is watched, and the counts and hashes of each batch. No rows.

Every later release must open these files, so a field never changes its meaning.
"""

from dataclasses import dataclass

from certboost._certificate.claim import Label
from certboost._storage.journal import Journal

N_BETS = 10


@dataclass(frozen=True, kw_only=True)
class Watch:
    """What a monitor is fixed to. `model` is a name, or the hash of one of our models."""

    limit: float
    delta: float
    label: Label | None
    model: str | None


@dataclass(frozen=True, kw_only=True)
class Batch:
    """`n_errors` of `n` watched rows, and the log of the evidence with them counted.

    `digest` knows the very same rows again. `marks` holds the hashes of a few rows, as
    little-endian uint32s, to know the batch inside a larger one.
    """

    name: str | None
    n: int
    n_errors: int
    log_evidence: float
    digest: str | None
    marks: bytes


@dataclass(frozen=True, kw_only=True)
class MonitorState:
    """`log_wealth` has an entry for each bet, once there is a batch.

    `certificate_delta` is the δ of the certificate that gave the limit, if one did.
    """

    watch: Watch
    certificate_delta: float | None
    log_wealth: tuple[float, ...] = ()
    batches: tuple[Batch, ...] = ()


def _is_sound(state: MonitorState) -> bool:
    return (
        0 < state.watch.limit < 1
        and 0 < state.watch.delta < 1
        and len(state.log_wealth) == (N_BETS if state.batches else 0)
        and all(0 <= b.n_errors <= b.n and len(b.marks) % 4 == 0 for b in state.batches)
    )


MONITOR_STATES = Journal(
    format="certboost-monitor",
    version=1,
    record=MonitorState,
    is_sound=_is_sound,
    noun="monitor state",
    remedy="Restore its latest copy, or name a new file and give it every batch again, in order.",
)
