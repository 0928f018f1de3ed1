"""What a certificate records of the call that made it, so that the call can be made again."""

from dataclasses import dataclass, field
from typing import Literal

from certboost._certificate.claim import Label


@dataclass(frozen=True, kw_only=True)
class ReadingFlags:
    """What a command was told about its table. `classes` are labels that may look missing."""

    sheet: str | None = None
    header: bool = True
    skip_rows: int | None = None
    skip_footer: int = 0
    separator: str | None = None
    encoding: str | None = None
    missing: tuple[str, ...] = ()
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    classes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """`given` is the sort of the candidates, and `library_class` the type of another library's.

    `candidates` and `against` name columns, or model files from the certificate's folder. `data`,
    `target` and `reading` tell of the table. `hashes` has one for each part of the data, in the
    order of the rows; a cluster records none.
    """

    given: Literal["models", "scores", "predictions"] = "models"
    library_class: str | None = None
    cutoff: float | None = None
    classes: tuple[Label, ...] | None = None
    candidates: tuple[str, ...] = ()
    against: str | None = None
    data: str | None = None
    target: str | None = None
    reading: ReadingFlags | None = None
    hashes: dict[str, str] = field(default_factory=dict)
