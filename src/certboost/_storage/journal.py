"""A small file that one run after another adds to, which outlives crashes and writers at once."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import msgspec
from filelock import FileLock, Timeout

from certboost._base.atomic import write_atomically
from certboost._base.errors import InputError

Record = TypeVar("Record")

_WAIT_SECONDS = 60


@dataclass(frozen=True, kw_only=True)
class Journal(Generic[Record]):
    """One format of such files: a record as JSON, with a version and a checksum.

    `noun` is what messages call a file, and `remedy` what they advise if it is damaged.
    """

    format: str
    version: int
    record: type[Record]
    is_sound: Callable[[Record], bool]
    noun: str
    remedy: str

    def locate(self, path: str | os.PathLike[str]) -> Path:
        """Resolved, so that every name for the file takes the same lock, from any folder."""
        found = Path(path).resolve()
        if not found.parent.is_dir() or (found.exists() and not found.is_file()):
            raise InputError(
                f"The {self.noun} {str(path)!r} must be a file in a folder that exists."
            )
        return found

    def read(self, path: Path) -> Record | None:
        """None means no file. It needs no lock, since a file is only ever replaced whole."""
        try:
            return self._decode(path.read_bytes(), repr(str(path)))
        except FileNotFoundError:
            return None
        except OSError as error:
            raise self._unusable(path, error) from error

    def update(self, path: Path, change: Callable[[Record | None], Record]) -> Record:
        """Read, change and store the record as one step among all processes."""
        try:
            with FileLock(f"{path}.lock", timeout=_WAIT_SECONDS):
                before = self.read(path)
                after = change(before)
                if after != before:
                    write_atomically(path, self._encode(after))
                    _sync_folder(path.parent)
                return after
        except Timeout as error:
            raise InputError(
                f"Another process has held the {self.noun} {str(path)!r} for {_WAIT_SECONDS} "
                "seconds. Try again when it has finished."
            ) from error
        except OSError as error:
            raise self._unusable(path, error) from error

    def _encode(self, record: Record) -> bytes:
        fields = msgspec.to_builtins(record)
        header = {"format": self.format, "version": self.version}
        document = {**header, **fields, "checksum": _checksum(fields)}
        return msgspec.json.format(msgspec.json.encode(document)) + b"\n"

    def _decode(self, data: bytes, name: str) -> Record:
        noun = self.noun
        try:
            fields = msgspec.json.decode(data, type=dict)
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            raise InputError(f"{name} is not a {noun}, or is damaged. {self.remedy}") from error
        if fields.pop("format", None) != self.format:
            raise InputError(f"{name} is not a certboost {noun}. Name a {noun}, or a new file.")
        version = fields.pop("version", None)
        if isinstance(version, int) and version > self.version:
            raise InputError(f"{name} has format version {version}: upgrade certboost to use it.")
        try:
            intact = fields.pop("checksum", None) == _checksum(fields)
            record = msgspec.convert(fields, self.record)
        except msgspec.ValidationError:
            intact = False
        if version != self.version or not intact or not self.is_sound(record):
            raise InputError(f"The {noun} {name} was edited or damaged. {self.remedy}")
        return record

    def _unusable(self, path: Path, error: OSError) -> InputError:
        return InputError(f"Cannot use the {self.noun} {str(path)!r}: {error.strerror}.")


def _checksum(fields: object) -> str:
    return hashlib.sha256(msgspec.json.encode(fields, order="sorted")).hexdigest()


def _sync_folder(folder: Path) -> None:
    """Until its folder is on disk, a power cut could bring the old file back."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
