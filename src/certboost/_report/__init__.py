"""One HTML page, on which an approver can sign a model off."""

from certboost._report.page import write_certificate_report, write_report

__all__ = ["write_certificate_report", "write_report"]
