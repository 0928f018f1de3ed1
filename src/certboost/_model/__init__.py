"""The fitted function, and what it remembers of its rows."""

from certboost._model.model import History, Model

__all__ = ["History", "Model"]
