"""The rounds so far, as an ordinary model file that also names the run that it belongs to."""

import hashlib
import os
import time
from dataclasses import replace
from typing import Any

import msgspec

from certboost._base.errors import InputError
from certboost._model import Model
from certboost._storage.model_file import SavedModel, read_model, write_model

_SECONDS_BETWEEN = 10.0


class Checkpoint:
    """Made before any work, so that a path that cannot serve is refused at once."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"checkpoint is {path!r}. Give the path of a file.")
        self._path, self.name, self._due = path, repr(os.fspath(path)), 0.0
        self._marks: dict[str, Any] = {}
        folder = os.path.dirname(os.path.realpath(path))
        if not os.path.isdir(folder) or not os.access(folder, os.W_OK):
            raise InputError(f"Cannot write {self.name}. Name a file in a folder that is writable.")
        self._found = read_model(path).model if os.path.exists(path) else None
        self._run: Any = self._found and self._found.settings.get("checkpoint")
        if self._found and not (
            isinstance(self._run, dict) and isinstance(self._run.get("seed"), int)
        ):
            raise InputError(f"{self.name} is a model, not a checkpoint. Name another file.")

    @property
    def seed(self) -> int | None:
        return self._run["seed"] if self._run else None

    def check(self, **run: Any) -> None:
        """The file must agree with this run. Else rows that it trained on could now be sealed."""
        for name, given in run.items():
            value = (
                given if name == "seed" else hashlib.sha256(msgspec.json.encode(given)).hexdigest()
            )
            if self._found and self._run.get(name) != value:
                raise InputError(
                    f"The checkpoint {self.name} is from a run that differs in its {name}. Name "
                    "another file, or delete this one to start again."
                )
            self._marks[name] = value

    def resume(self) -> Model | None:
        return self._found

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def write(self, model: Model) -> None:
        started = time.monotonic()
        marked = replace(model, settings={**model.settings, "checkpoint": self._marks})
        write_model(SavedModel(marked), self._path)
        self._due = started + max(_SECONDS_BETWEEN, 20 * (time.monotonic() - started))
