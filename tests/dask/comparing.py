"""What it means for a cluster's result to be one machine's."""

import dask.dataframe as dd
import numpy as np
from dask import delayed


def assert_same_trees(ours, theirs):
    for name in "tree_start", "feature", "threshold", "missing_left", "left", "levels", "output":
        np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name), name)
    for name in "value", "cover", "gain":
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), 1e-7, 1e-10)


def assert_same_model(ours, theirs):
    assert (ours.schema, ours.sketch) == (theirs.schema, theirs.sketch)
    assert_same_trees(ours.ensemble, theirs.ensemble)
    np.testing.assert_allclose(ours.history.errors, theirs.history.errors, 1e-8)
    np.testing.assert_allclose(ours.history.log_losses, theirs.history.log_losses, 1e-8)


def cut_at(frame, ends):
    """X and y, with partitions that end at these rows. The last column holds the labels."""
    edges = [0, *ends, len(frame)]
    pieces = [delayed(frame.iloc[edges[i] : edges[i + 1]]) for i in range(len(ends) + 1)]
    return apart(dd.from_delayed(pieces, meta=frame.iloc[:0]))


def apart(frame):
    return frame[list(frame.columns[:-1])], frame[frame.columns[-1]]
