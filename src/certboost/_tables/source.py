"""A table's bytes as a file that can be read more than once, and as lines of text."""

import codecs
import gzip
import io
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import IO

from certboost._base.errors import InputError
from certboost._base.limits import check_expansion
from certboost._schema.spelling import quote

_ENCODINGS = [
    *("utf-8", "utf-8-sig", "cp1252"),
    *(f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")),
]
_BLOCK = 2**16


@contextmanager
def unpacked(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """The file itself, or a temporary copy of what a pipe gives or a gzip file holds."""
    with ExitStack() as stack:
        if not file.seekable() or file.tell():
            shutil.copyfileobj(file, file := stack.enter_context(tempfile.TemporaryFile()))
        if first_bytes(file).startswith(b"\x1f\x8b"):
            _expand(file, file := stack.enter_context(tempfile.TemporaryFile()))
        yield file


def _expand(packed: IO[bytes], copy: IO[bytes]) -> None:
    try:
        with gzip.GzipFile(fileobj=packed, mode="rb") as stream:
            while block := stream.read(_BLOCK):
                check_expansion(packed.tell(), stream.tell(), "gzip file", "Unpack it first.")
                copy.write(block)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"The gzip file is damaged or cut short: {error}.") from None


def first_bytes(file: IO[bytes]) -> bytes:
    file.seek(0)
    start = file.read(_BLOCK)
    file.seek(0)
    return start


class Text:
    """A file of text in the `encoding` that is named, or else in the one that is detected."""

    def __init__(self, file: IO[bytes], encoding: str | None) -> None:
        self._file = file
        try:
            self.encoding = codecs.lookup(encoding or self._detect()).name
            "".encode(self.encoding)
        except LookupError:
            raise InputError(f"--encoding {quote(encoding)} is no encoding of text.") from None

    def _detect(self) -> str:
        # Only bytes beyond plain ASCII tell encodings apart, and they may come late.
        blocks = self._blocks()
        for block in blocks:
            if not block.isascii() or b"\0" in block:
                import chardet

                block += next(blocks, b"")
                found = chardet.detect(block, include_encodings=_ENCODINGS, max_bytes=len(block))
                return found["encoding"] or "utf-8"
        return "utf-8"

    def _blocks(self) -> Iterator[bytes]:
        return iter(partial(_Cursor(self._file).read, _BLOCK), b"")

    @property
    def has_backslashes(self) -> bool:
        return any(b"\\" in block for block in self._blocks())

    def lines(self) -> Iterator[str]:
        """Each line with its end. Any number of these iterators may be open at once."""
        stream = io.TextIOWrapper(_Cursor(self._file), self.encoding, newline="")
        try:
            # Fixed-width exports pad with NULs, and each of joined files has a byte-order mark.
            yield from (line.replace("\0", "").replace("\ufeff", "") for line in stream)
        except UnicodeError as error:
            near = ""
            if isinstance(error, UnicodeDecodeError):
                near = f" near {error.object[max(0, error.start - 12) : error.end + 12]!r}"
            raise InputError(
                f"The file is not Parquet, a workbook, or text in {self.encoding}{near}. If it is "
                "text, name its encoding with --encoding."
            ) from None


class _Cursor(io.RawIOBase):
    """Reads a file from its start, whatever else reads it meanwhile."""

    name = "table"

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._position = file, 0

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        self._file.seek(self._position)
        block = self._file.read(size)
        self._position += len(block)
        return block
