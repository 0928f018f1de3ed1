"""What model files and certificate files share: one JSON object with a version and a checksum.

Every later release must open these files. So a stored record only gains fields that have defaults,
and a field never changes its meaning. A change that an older reader could misread raises the
format's version.
"""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec
import numpy as np

from certboost._base.errors import InputError, Refused
from certboost._base.limits import MAX_MODEL_BYTES, check_limit
from certboost._base.version import __version__

Built = TypeVar("Built")

_READ_BY_PEOPLE = ("certificate", "origin", "settings")
_DAMAGE = (ValueError, OverflowError, RecursionError, msgspec.ValidationError, Refused)


class EditedFile(InputError):
    """A file that can be read, but is not as it was written."""


@dataclass(frozen=True)
class Format:
    """Files that hold a `noun`. `writers` make them, and `restore` is the remedy for damage."""

    noun: str
    version: int
    writers: str
    restore: str

    @property
    def name(self) -> str:
        return f"certboost-{self.noun}"

    def encode(self, contents: Any) -> bytes:
        written_by = f"certboost {__version__}"
        document = {"format": self.name, "version": self.version, "written_by": written_by}
        document |= msgspec.json.decode(msgspec.json.encode(contents, enc_hook=_plain))
        document["checksum"] = checksum(document)
        members = (_member(key, value) for key, value in document.items())
        return b"{\n" + b",\n".join(members) + b"\n}\n"

    def decode(self, data: bytes, name: str, build: Callable[[dict[str, Any]], Built]) -> Built:
        """`name` stands for the file in messages. `build` raises `ValueError` at a fault."""
        document = self._open(data, name)
        try:
            if document.get("checksum") != checksum(document):
                raise ValueError("its checksum does not match")
            return build(document)
        except _DAMAGE as error:
            reason = str(error).rstrip(".")
            raise EditedFile(f"{name} was edited or damaged: {reason}. {self.restore}") from error

    def claims(self, data: bytes) -> bool:
        """Whether the file says that it is of this format, even if it is cut short."""
        try:
            return bool(_parse(data, _Head).format == self.name)
        except (ValueError, RecursionError, msgspec.DecodeError):
            return self.name.encode() in data

    def _open(self, data: bytes, name: str) -> dict[str, Any]:
        """The file's JSON object, if it is of a format and version that this release knows."""
        stranger = f"{name} is not a certboost {self.noun} file."
        remedy = f"Name a file that {self.writers} wrote."
        try:
            document = _parse(data, Any)
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            if self.name.encode() not in data:
                raise InputError(f"{stranger} {remedy}") from error
            raise InputError(f"{name} is damaged or cut short ({error}). {self.restore}") from error
        found = document.get("format") if isinstance(document, dict) else None
        if found != self.name:
            alone = " It holds a certificate alone." * (found == "certboost-certificate")
            raise InputError(f"{stranger}{alone} {remedy}")
        version = document.get("version")
        if type(version) is not int or version < 1:
            raise InputError(
                f"{name} was edited or damaged: it has no format version. {self.restore}"
            )
        if version > self.version:
            raise InputError(
                f"{name} has format version {version}, from a newer certboost. This release "
                f"({__version__}) reads up to version {self.version}: upgrade certboost."
            )
        return dict(document)


class _Head(msgspec.Struct):
    format: Any = None


def read_bytes(path: str | os.PathLike[str], noun: str) -> bytes:
    name = repr(os.fspath(path))
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            check_limit(size, MAX_MODEL_BYTES, f"bytes in {name}", f"Is it a {noun} file?")
            return file.read(size or MAX_MODEL_BYTES)  # A pipe has no size.
    except OSError as error:
        raise InputError(f"Cannot read the {noun} {name}: {error.strerror}.") from error


def checksum(document: dict[str, Any]) -> str:
    """SHA-256 of the values and not of the text, so that layout and line endings are free."""
    values = {key: value for key, value in document.items() if key != "checksum"}
    return hashlib.sha256(msgspec.msgpack.encode(values, order="sorted")).hexdigest()


def _parse(data: bytes, kind: Any) -> Any:
    return msgspec.json.decode(data.decode("utf-8-sig"), type=kind)


def _member(key: str, value: Any) -> bytes:
    text = msgspec.json.encode(value)
    if key in _READ_BY_PEOPLE:
        text = msgspec.json.format(text, indent=2).replace(b"\n", b"\n  ")
    return b'  "%s": %s' % (key.encode(), text)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise InputError(f"The file cannot hold {value!r}. Use numbers, text and lists of them.")
