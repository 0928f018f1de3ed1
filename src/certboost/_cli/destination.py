"""Check where a result will go before the work that makes it."""

import os
from pathlib import Path

from certboost._base.atomic import is_stream
from certboost._base.errors import InputError


def check_destination(path: str | Path, *others: str | Path | None) -> None:
    """`path` must be writable, and none of the command's `others`: its inputs and other outputs."""
    target = Path(os.path.realpath(path))
    for other in map(Path, filter(None, others)):
        both_exist = target.exists() and other.exists()
        if target.samefile(other) if both_exist else target == Path(os.path.realpath(other)):
            raise InputError(f"Writing {str(path)!r} would overwrite {str(other)!r}. Rename one.")
    if is_stream(path):
        return
    if str(path) == "-" or target.is_dir():
        raise InputError(f"Cannot write {str(path)!r}. Name a file.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {str(path)!r}: its folder does not exist. Create it first.")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(path, os.W_OK)):
        raise InputError(f"Cannot write {str(path)!r}: permission is denied. Name another file.")
