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


@dataclass(frozen=True, kw_only=True)
class Profile:
    """Counts over the `n_rows` certified rows, to compare new rows with.

    `missing` and `unseen` map a feature's position to its count, where that is not 0. `predicted`
    has a count for each class. `score_counts[i]` rows score at most `score_cuts[i]`; with more than
    two classes, a row's score is its lead. `group_size` is the size of the average row's group.
    """

    n_rows: int
    missing: dict[int, int]
    unseen: dict[int, int]
    predicted: tuple[int, ...]
    score_cuts: tuple[float, ...]
    score_counts: tuple[int, ...]
    group_size: float = 1.0
