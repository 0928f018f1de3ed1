"""The model file: a model with its certificate, and the way to count that again."""

import os
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np

from certboost._base.atomic import write_atomically
from certboost._base.errors import Refused
from certboost._base.limits import MAX_MODEL_BYTES, check_limit
from certboost._certificate.certificate import Certificate
from certboost._certificate.design import Design
from certboost._certificate.findings import Basis
from certboost._model import History, Model, Threshold
from certboost._model.ensemble import DTYPES, Ensemble
from certboost._model.profile import Profile
from certboost._model.sketch import RowSketch
from certboost._schema import Schema
from certboost._schema.notation import VERSION
from certboost._storage.certificate_checks import require
from certboost._storage.document import Format, read_bytes
from certboost._storage.model_checks import check_model, check_records
from certboost._storage.origin import Origin, basis_of

MODELS = Format(
    noun="model",
    version=VERSION,
    writers="`certboost fit` or a model's `save` method",
    restore="Restore it from a copy, or fit the model again.",
)

_JSON_TYPES: dict[type, Any] = {np.int32: list[int], np.float64: list[float], np.bool_: list[bool]}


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
    return decode_model(read_bytes(path, "model"), repr(os.fspath(path)))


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
    return MODELS.encode(contents)


def decode_model(data: bytes, name: str) -> SavedModel:
    """`name` stands for the file in messages."""
    return MODELS.decode(data, name, _build)


def _build(document: dict[str, Any]) -> SavedModel:
    contents = msgspec.convert(document, _Contents, str_keys=True)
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
    check_records(model, contents.certificate, contents.origin, contents.profile)
    return SavedModel(model, contents.certificate, contents.origin, contents.profile)
