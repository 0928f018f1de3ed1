"""Sizes beyond which certboost refuses at once, instead of running out of time or memory."""

from certboost._base.errors import InputError

MAX_COLUMNS = 100_000
MAX_SPARSE_COLUMNS = 10_000_000
MAX_LEVELS = 50_000
MAX_CLASSES = 1_000
MAX_ROUNDS = 1_000_000
MAX_DEPTH = 16
MAX_MODEL_BYTES = 2**30
# A compressed table may expand this many times, and up to the first size however it is packed.
MAX_EXPANSION, ANY_EXPANSION_BYTES = 100, 2**27
# A sheet is loaded as a rectangle. It may span this many cells for each that holds something.
MAX_SPAN_PER_CELL, ANY_SPAN_CELLS = 20, 4_000_000
# So is JSON Lines, whose keys may differ from line to line.
ANY_JSON_CELLS = 100_000_000


def check_limit(found: int, limit: int, what: str, remedy: str) -> None:
    if found > limit:
        raise InputError(f"Found {found:,} {what}, and the limit is {limit:,}. {remedy}")


def check_expansion(n_packed: int, n_unpacked: int, what: str, remedy: str) -> None:
    if n_unpacked > max(ANY_EXPANSION_BYTES, MAX_EXPANSION * n_packed):
        raise InputError(
            f"The {what} expands more than {MAX_EXPANSION} times, which is the limit beyond "
            f"{ANY_EXPANSION_BYTES >> 20} MiB. {remedy}"
        )
