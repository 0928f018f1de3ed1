"""Write a file whole, or leave what was there."""

import os
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path

from certboost._base.errors import InputError

_MOST_LINKS = 40


def write_atomically(path: str | os.PathLike[str], data: bytes | Iterable[bytes]) -> None:
    """Replace the file at `path` with `data` in one step, keeping its links and permissions."""
    pieces = [data] if isinstance(data, bytes) else data
    try:
        if is_stream(path):
            descriptor = _descriptor(path)
            with open(path if descriptor is None else os.dup(descriptor), "wb") as stream:
                stream.writelines(pieces)
        else:
            _replace(Path(os.path.realpath(path)), pieces)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"Cannot write {os.fspath(path)!r}: {error.strerror}. "
            "Name a file in a folder that exists, that you may write to, and that has room."
        ) from error


def is_stream(path: str | os.PathLike[str]) -> bool:
    """Whether `path` is to be added to and never replaced: a pipe, a device or an open file."""
    is_special = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
    return is_special or _descriptor(path) is not None


def _descriptor(path: str | os.PathLike[str]) -> int | None:
    """The open file that a name such as /dev/stdout stands for. To open it anew would empty it."""
    link = Path(path)
    for _ in range(_MOST_LINKS):
        if link.name.isdecimal() and os.path.realpath(link.parent) == os.path.realpath("/dev/fd"):
            return int(link.name)
        if not link.is_symlink():
            break
        link = link.parent / link.readlink()
    return None


def _replace(target: Path, pieces: Iterable[bytes]) -> None:
    draft = target.with_name(f".certboost-{secrets.token_hex(8)}.tmp")
    try:
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
