"""Sizes beyond which certboost refuses at once, instead of running out of time or memory."""

from certboost._base.errors import InputError

MAX_COLUMNS = 100_000
MAX_SPARSE_COLUMNS = 10_000_000
MAX_LEVELS = 50_000
MAX_CLASSES = 1_000
MAX_ROUNDS = 1_000_000
MAX_DEPTH = 16
MAX_MODEL_BYTES = 2**30


def check_limit(found: int, limit: int, what: str, remedy: str) -> None:
    if found > limit:
        raise InputError(f"Found {found:,} {what}, and the limit is {limit:,}. {remedy}")
