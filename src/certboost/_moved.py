"""Modules that released pickles name, and that have since moved. They are made on demand."""

from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

# The old module, then each of its classes with its present home. Entries are never removed.
_HOMES: dict[str, dict[str, str]] = {
    "_certification": {},
    "_certification.audit": {"Audit": "_calculators.audit"},
    "_certification.certificate": {
        "Certificate": "_certificate.certificate",
        "Claim": "_certificate.claim",
    },
    "_certification.planning": {"Plan": "_calculators.planning"},
    "_ensemble": {"Ensemble": "_model.ensemble"},
    "_errors": dict.fromkeys(["CertboostWarning", "InputError", "Refused"], "_base.errors"),
    "_evidence": dict.fromkeys(["Evidence", "Votes"], "bounds._evidence"),
    "_formats": {},
    "_formats.model_file": {"EditedFile": "_storage.document", "SavedModel": "_storage.model_file"},
    "_formats.records": {"Origin": "_storage.origin", "Profile": "_model.profile"},
    "_sketch": {"RowSketch": "_model.sketch"},
}
_PREFIX = "certboost."


class MovedModules(MetaPathFinder, Loader):
    def find_spec(
        self, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        moved = fullname.startswith(_PREFIX) and fullname.removeprefix(_PREFIX) in _HOMES
        return ModuleSpec(fullname, self, is_package=True) if moved else None

    def exec_module(self, module: ModuleType) -> None:
        for name, home in _HOMES[module.__name__.removeprefix(_PREFIX)].items():
            setattr(module, name, getattr(import_module(_PREFIX + home), name))
