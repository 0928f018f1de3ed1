"""The model file: one versioned JSON object with a checksum.

Every later release must open these files. So a stored record only gains fields that have defaults,
and a field never changes its meaning. A change that an older reader could misread raises `VERSION`.
"""

import hashlib
import os
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np

from certboost._base.atomic import write_atomically
from certboost._base.errors import InputError, Refused
from certboost._base.limits import MAX_MODEL_BYTES, check_limit
from certboost._base.version import __version__
from certboost._certificate.certificate import Certificate
from certboost._certificate.design import Design
from certboost._certificate.findings import Basis
from certboost._model import History, Model, Threshold
from certboost._model.ensemble import DTYPES, Ensemble
from certboost._model.profile import Profile
from certboost._model.sketch import RowSketch
from certboost._schema import Schema
from certboost._schema.notation import VERSION
from certboost._storage.model_checks import check_certificate, check_model, require
from certboost._storage.origin import Origin, basis_of

FORMAT = "certboost-model"

_RESTORE = "Restore it from a copy, or fit the model again."
_READ_BY_PEOPLE = ("certificate", "origin", "settings")
_JSON_TYPES: dict[type, Any] = {np.int32: list[int], np.float64: list[float], np.bool_: list[bool]}


class EditedFile(InputError):
    """A model file that can be read, but is not as it was written."""


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A model with its certificate, the way to recount that, and a profile of the counted rows."""

    model: Model
    certificate: Certificate | None = None
    origin: Origin | None = None
    profile: Profile | None = None

    def __post_init__(self) -> None:
        if self.certificate is not None and self.certificate.model_hash != self.model.digest:
            raise Refused(
                "The certificate was issued for another model, or the model has changed since. "
                "Certify this one on fresh rows."
            )

    @property
    def basis(self) -> Basis | None:
        return None if self.certificate is None else basis_of(self.certificate, self.origin)

    @property
    def design(self) -> Design | None:
        return None if (basis := self.basis) is None else basis.design

    @property
    def version(self) -> int:
        """The version whose rules fitted the model, even if a later one has saved it again."""
        return self.model.schema.version


class _Contents(msgspec.Struct):
    model_hash: str
    certificate: Certificate | None
    origin: Origin | None
    settings: dict[str, Any]
    schema: Schema
    ensemble: dict[str, Any]
    history: History
    profile: Profile | None
    sketch: RowSketch | None
    threshold: Threshold | None = None


def write_model(saved: SavedModel, path: str | os.PathLike[str]) -> None:
    data = encode_model(saved)
    check_limit(len(data), MAX_MODEL_BYTES, "bytes of model", "Use fewer or smaller trees.")
    decode_model(data, "The file that would be written")  # Never write what cannot be opened.
    write_atomically(path, data)


def read_model(path: str | os.PathLike[str]) -> SavedModel:
    name = repr(os.fspath(path))
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            check_limit(size, MAX_MODEL_BYTES, f"bytes in {name}", "Is it a model file?")
            data = file.read(size or MAX_MODEL_BYTES)  # A pipe has no size.
    except OSError as error:
        raise InputError(f"Cannot read the model {name}: {error.strerror}.") from error
    return decode_model(data, name)


def encode_model(saved: SavedModel) -> bytes:
    model = saved.model
    ensemble = {
        "n_outputs": model.ensemble.n_outputs,
        "trees_per_round": model.ensemble.trees_per_round,
        **{name: getattr(model.ensemble, name).tolist() for name in DTYPES},
    }
    contents = _Contents(
        model.digest,
        saved.certificate,
        saved.origin,
        model.settings,
        model.schema,
        ensemble,
        model.history,
        saved.profile,
        model.sketch,
        model.threshold,
    )
    document = {"format": FORMAT, "version": VERSION, "written_by": f"certboost {__version__}"}
    document |= msgspec.json.decode(msgspec.json.encode(contents, enc_hook=_plain))
    document["checksum"] = checksum(document)
    members = (_member(key, value) for key, value in document.items())
    return b"{\n" + b",\n".join(members) + b"\n}\n"


def decode_model(data: bytes, name: str) -> SavedModel:
    """`name` stands for the file in messages."""
    document = _open(data, name)
    try:
        require(document.get("checksum") == checksum(document), "its checksum does not match")
        return _build(msgspec.convert(document, _Contents, str_keys=True))
    except (ValueError, OverflowError, RecursionError, msgspec.ValidationError, Refused) as error:
        reason = str(error).rstrip(".")
        raise EditedFile(f"{name} was edited or damaged: {reason}. {_RESTORE}") from error


def checksum(document: dict[str, Any]) -> str:
    """SHA-256 of the values and not of the text, so that layout and line endings are free."""
    values = {key: value for key, value in document.items() if key != "checksum"}
    return hashlib.sha256(msgspec.msgpack.encode(values, order="sorted")).hexdigest()


def _open(data: bytes, name: str) -> dict[str, Any]:
    """The file's JSON object, if it is of a format and version that this release knows."""
    stranger = (
        f"{name} is not a certboost model file. "
        "Name a file that `certboost fit` or a model's `save` method wrote."
    )
    try:
        document = msgspec.json.decode(data.decode("utf-8-sig"))
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        if FORMAT.encode() not in data:
            raise InputError(stranger) from error
        raise InputError(f"{name} is damaged or cut short ({error}). {_RESTORE}") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(stranger)
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise InputError(f"{name} was edited or damaged: it has no format version. {_RESTORE}")
    if version > VERSION:
        raise InputError(
            f"{name} has format version {version}, from a newer certboost. This release "
            f"({__version__}) reads up to version {VERSION}: upgrade certboost."
        )
    return document


def _build(contents: _Contents) -> SavedModel:
    types = {name: _JSON_TYPES[dtype] for name, dtype in DTYPES.items()}
    types |= {"n_outputs": int, "trees_per_round": int}
    require(types.keys() <= contents.ensemble.keys(), "a part of the ensemble is missing")
    ensemble = Ensemble(
        **{name: msgspec.convert(contents.ensemble[name], kind) for name, kind in types.items()}
    )
    model = Model(contents.schema, ensemble, contents.history, contents.settings, contents.sketch)
    model = replace(model, threshold=contents.threshold)
    check_model(model)
    require(model.digest == contents.model_hash, "the model does not match its hash")
    check_certificate(model, contents.certificate, contents.origin, contents.profile)
    return SavedModel(model, contents.certificate, contents.origin, contents.profile)


def _member(key: str, value: Any) -> bytes:
    text = msgspec.json.encode(value)
    if key in _READ_BY_PEOPLE:
        text = msgspec.json.format(text, indent=2).replace(b"\n", b"\n  ")
    return b'  "%s": %s' % (key.encode(), text)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise InputError(f"A model file cannot hold {value!r}. Use numbers, text and lists of them.")
