"""What a model file keeps about the rows behind its certificate."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Origin:
    """All that it takes, with the certificate and the original rows, to count again.

    `data_hash` covers the rows as the model reads them, in order, with their labels and groups.
    `unordered_hash` leaves out the order and the groups, so that a mismatch can be explained.
    `group` names the column of groups, if there were groups and they had a name.
    """

    n_rows: int
    data_hash: str
    unordered_hash: str
    seed: int
    holdout: float
    per_class: bool = False
    group: str | None = None
