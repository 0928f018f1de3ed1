"""The ways in which certboost says no. Each message says what was found and what to do."""

import inspect
import warnings


class InputError(ValueError):
    """The data, a file or an option cannot be used as given."""


class Refused(Exception):
    """The claim that was asked for would not be valid."""


class CertboostWarning(UserWarning):
    """The work went ahead, but something in the data or the result needs a look."""


def warn(message: str) -> None:
    """Issue a `CertboostWarning` from the innermost line that is not certboost's own."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("certboost."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, CertboostWarning, stacklevel=level)
