"""The ledger file: which rows it guards, and the kind of each look at them. It holds no answers.

Every later release must open these files, so a field never changes its meaning.
"""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec
from filelock import FileLock, Timeout

from certboost._base.atomic import write_atomically
from certboost._base.errors import InputError

FORMAT = "certboost-ledger"
VERSION = 1

_WAIT_SECONDS = 60
_NO_RESTART = (
    "Restore its latest copy. A new ledger on the same rows would forget the looks already taken, "
    "so without one, use fresh rows."
)


@dataclass(frozen=True)
class Look:
    """`n_answers` is how many ways the look could have been answered, which later looks pay for."""

    kind: Literal["count", "pass-fail", "refusal"]
    n_answers: int


@dataclass(frozen=True, kw_only=True)
class Ledger:
    """`labels_digest` covers the labels in order; `rows_digest`, whole rows in any order."""

    delta: float
    n_rows: int
    labels_digest: str
    rows_digest: str | None
    looks: tuple[Look, ...] = ()


def update_ledger(path: Path, change: Callable[[Ledger | None], Ledger]) -> Ledger:
    """Read, change and store the ledger as one step among all processes. None means no file."""
    try:
        with FileLock(f"{path}.lock", timeout=_WAIT_SECONDS):
            before = _decode(path.read_bytes(), repr(str(path))) if path.exists() else None
            after = change(before)
            if after != before:
                write_atomically(path, _encode(after))
                _sync_folder(path.parent)
            return after
    except Timeout as error:
        raise InputError(
            f"Another process has held the ledger {str(path)!r} for {_WAIT_SECONDS} seconds. "
            "Try again when it has finished."
        ) from error
    except OSError as error:
        raise InputError(f"Cannot use the ledger {str(path)!r}: {error.strerror}.") from error


def _encode(ledger: Ledger) -> bytes:
    fields = msgspec.to_builtins(ledger)
    document = {"format": FORMAT, "version": VERSION, **fields, "checksum": _checksum(fields)}
    return msgspec.json.format(msgspec.json.encode(document)) + b"\n"


def _decode(data: bytes, name: str) -> Ledger:
    try:
        fields = msgspec.json.decode(data, type=dict)
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise InputError(f"{name} is not a ledger, or is damaged. {_NO_RESTART}") from error
    if fields.pop("format", None) != FORMAT:
        raise InputError(f"{name} is not a certboost ledger. Name a ledger, or a new file.")
    version = fields.pop("version", None)
    if isinstance(version, int) and version > VERSION:
        raise InputError(f"{name} has format version {version}: upgrade certboost to use it.")
    try:
        intact = fields.pop("checksum", None) == _checksum(fields)
        ledger = msgspec.convert(fields, Ledger)
    except msgspec.ValidationError:
        intact = False
    if version != VERSION or not intact or any(look.n_answers < 2 for look in ledger.looks):
        raise InputError(f"The ledger {name} was edited or damaged. {_NO_RESTART}")
    return ledger


def _checksum(fields: object) -> str:
    return hashlib.sha256(msgspec.json.encode(fields, order="sorted")).hexdigest()


def _sync_folder(folder: Path) -> None:
    """Until its folder is on disk, a power cut could bring the old ledger back."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
