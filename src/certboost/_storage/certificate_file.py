"""The certificate file: a certificate without its model, whoever trained that."""

import os
from typing import Any

import msgspec

from certboost._base.atomic import write_atomically
from certboost._certificate.certificate import Certificate
from certboost._storage.certificate_checks import check_certificate, check_verdicts, require
from certboost._storage.document import Format, read_bytes
from certboost._storage.model_file import SavedModel, decode_model

CERTIFICATES = Format(
    noun="certificate",
    version=1,
    writers="`certboost certify -o` or a certificate's `save` method",
    restore="Restore it from a copy, or make it again from the same rows and options.",
)


def write_certificate(certificate: Certificate, path: str | os.PathLike[str]) -> None:
    data = CERTIFICATES.encode({"certificate": certificate.to_dict(), "basis": certificate.basis})
    CERTIFICATES.decode(data, "The file that would be written", _build)
    write_atomically(path, data)


def read_saved(path: str | os.PathLike[str]) -> SavedModel | Certificate:
    """Whichever the file holds."""
    data, name = read_bytes(path, "model or certificate"), repr(os.fspath(path))
    if CERTIFICATES.claims(data):
        return CERTIFICATES.decode(data, name, _build)
    return decode_model(data, name)


def _build(document: dict[str, Any]) -> Certificate:
    shown = msgspec.convert(document.get("certificate"), dict[str, Any])
    certificate = msgspec.convert(shown | {"basis": document.get("basis")}, Certificate)
    check_certificate(certificate)
    check_verdicts(certificate)
    for name in "passed", "vacuous", "beats_baseline":
        require(shown.get(name) is getattr(certificate, name), f"its figures contradict {name!r}")
    return certificate
