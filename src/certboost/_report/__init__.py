"""One HTML page, on which a reviewer can sign a model off."""

from certboost._report.page import write_report

__all__ = ["write_report"]
