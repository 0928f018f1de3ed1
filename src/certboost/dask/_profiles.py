"""Profiles of partitions, which are counts and so add up."""

from collections import Counter

import numpy as np

from certboost._model.profile import Profile


def add_profiles(one: Profile, other: Profile) -> Profile:
    """Both must have been counted at the same cuts."""
    return Profile(
        n_rows=one.n_rows + other.n_rows,
        missing=dict(sorted((Counter(one.missing) + Counter(other.missing)).items())),
        unseen=dict(sorted((Counter(one.unseen) + Counter(other.unseen)).items())),
        predicted=tuple(np.add(one.predicted, other.predicted).tolist()),
        score_cuts=one.score_cuts,
        score_counts=tuple(np.add(one.score_counts, other.score_counts).tolist()),
    )
