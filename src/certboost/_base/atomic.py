"""Write a file whole, or leave what was there."""

import os
import secrets
import shutil
from pathlib import Path

from certboost._base.errors import InputError


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    """Replace the file at `path` with `data` in one step, keeping its links and permissions."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            # A pipe or a device such as /dev/stdout must be written to, not replaced.
            Path(path).write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise InputError(
            f"Cannot write {os.fspath(path)!r}: {error.strerror}. "
            "Name a file in a folder that exists, that you may write to, and that has room."
        ) from error


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".certboost-{secrets.token_hex(8)}.tmp")
    try:
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
