"""The fitted function, and what it remembers of its rows."""

from certboost._model.model import History, Model
from certboost._model.threshold import Threshold

__all__ = ["History", "Model", "Threshold"]
