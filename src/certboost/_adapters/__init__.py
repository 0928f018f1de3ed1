"""Read predictions, leads and margins from a fitted model of any library, without importing it."""

from certboost._adapters.labels import index_labels, plain_labels
from certboost._adapters.readout import Readout, check_model, read_out, read_scores
from certboost._adapters.wrappers import own_model, own_parts

__all__ = [
    "Readout",
    "check_model",
    "index_labels",
    "own_model",
    "own_parts",
    "plain_labels",
    "read_out",
    "read_scores",
]
