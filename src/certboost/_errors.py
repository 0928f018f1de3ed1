"""The ways in which certboost says no. Each message says what was found and what to do."""


class InputError(ValueError):
    """The data, a file or an option cannot be used as given."""


class Refused(Exception):
    """The claim that was asked for would not be valid."""


class CertboostWarning(UserWarning):
    """The work went ahead, but something in the data or the result needs a look."""
