"""Find again, in a table, the data that a stored certificate was counted on."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import click

from certboost._base.errors import InputError
from certboost._certificate.certificate import Certificate
from certboost._certificate.provenance import Provenance, ReadingFlags
from certboost._certify.recounting import provenance_of, recount
from certboost._certify.verify import LabelledRows, find_mismatches, recountable
from certboost._cli.candidates import Selection, common_schema
from certboost._cli.claims import Claims, per_row, stored_rows
from certboost._cli.misreads import read_original
from certboost._cli.output import progress_bar
from certboost._cli.tables import read_labelled
from certboost._schema.notation import Notation
from certboost._storage.model_file import SavedModel, read_model
from certboost._storage.origin import basis_of
from certboost._tables.table import Reading

_IN_PYTHON = "Load it with certboost.load, and call its verify method."

target_option = click.option(
    "--target", metavar="COL", help="The column of labels, if the file does not name it."
)
group_option = click.option(
    "--group", metavar="COL", help="The column of groups, if the file does not name it."
)
model_option = click.option(
    "--model",
    "models",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False),
    help="For a certificate file: each model, then any reference, if they have moved.",
)


@dataclass(frozen=True)
class Original:
    """The table `data`, and what the user has said of it and of the certified `models`."""

    data: str
    reading: Reading
    target: str | None = None
    group: str | None = None
    models: Sequence[str] = ()

    def mismatches(self, stored: SavedModel | Certificate, path: str) -> list[str]:
        """`path` is the file that `stored` came from."""
        if isinstance(stored, Certificate):
            flags = provenance_of(stored).reading
            return self._either_way(flags, lambda way: way._of_certificate(stored, path))
        if self.models:
            raise click.UsageError("--model goes with a certificate file, and this is a model.")
        return self._either_way(recountable(stored)[1].reading, lambda way: way._of_model(stored))

    def readings(self, flags: ReadingFlags | None) -> list["Original"]:
        """With the stored flags and then without, since the table may have been saved anew."""
        stored = replace(self, reading=_reading(flags or ReadingFlags(), self.reading))
        return [stored] if stored == self or self.data == "-" else [stored, self]

    def gives(self, saved: SavedModel) -> bool:
        """Whether the table, read in just this way, gives the model's certificate."""
        try:
            return not self._of_model(saved)
        except InputError:
            return False

    def _either_way(
        self, flags: ReadingFlags | None, compare: Callable[["Original"], list[str]]
    ) -> list[str]:
        outcomes: list[list[str] | InputError] = []
        for way in self.readings(flags):
            try:
                outcomes.append(compare(way))
            except InputError as error:
                outcomes.append(error)
            if not outcomes[-1]:
                return []
        if isinstance(outcomes[0], InputError):
            raise outcomes[0]
        return outcomes[0]

    def _of_model(self, saved: SavedModel) -> list[str]:
        certificate, origin = recountable(saved)
        group = self.group or origin.group
        found = read_original(saved, self.data, self.reading, self.target, group)
        if isinstance(found, list):
            return found
        with progress_bar():
            rows = stored_rows(found, basis_of(certificate, origin).design.columns)
            return find_mismatches(saved, LabelledRows.of(saved.model, rows))

    def _of_certificate(self, stored: Certificate, path: str) -> list[str]:
        provenance, design = provenance_of(stored), basis_of(stored, None).design
        names: dict[str, Any] = dict.fromkeys(["groups", "by", "weights"]) | design.columns
        names["groups"] = self.group or names["groups"]
        target = self.target or provenance.target
        if provenance.given == "models":
            return self._of_models(stored, self._model_files(stored, path), target, names)
        unnamed = target is None and not design.marked
        if unnamed or not provenance.candidates or stored.terms.compared > bool(provenance.against):
            raise InputError(f"The certificate was made from columns with no names. {_IN_PYTHON}")
        selection = Selection(target, provenance.candidates, provenance.against, None)
        read = getattr(selection, "marks" if design.marked else provenance.given)
        found = read(self.data, self.reading, Claims(names))
        others = per_row(found.rows, names) | {"against": found.reference}
        return recount(stored, (found.candidates, found.rows.y), others)

    def _of_models(
        self, stored: Certificate, paths: Sequence[str], target: str | None, names: dict[str, Any]
    ) -> list[str]:
        everyone = list(map(read_model, paths))
        models, against = (
            (everyone[:-1], everyone[-1]) if stored.terms.compared else (everyone, None)
        )
        schema, design = common_schema(everyone, target), basis_of(stored, None).design
        rows = read_labelled(self.data, self.reading, schema, target, names["groups"])
        given = models[0] if design.sealed else models
        others = per_row(rows, names) | {"against": against}
        return recount(stored, (given, rows.X, rows.y), others)

    def _model_files(self, stored: Certificate, path: str) -> Sequence[str]:
        provenance = provenance_of(stored)
        if provenance.library_class:
            raise InputError(
                f"The certificate is about a {provenance.library_class}, which the command cannot "
                f"run. {_IN_PYTHON}"
            )
        paths = self.models or [_locate(name, path) for name in _recorded_files(provenance)]
        if len(paths) <= stored.terms.compared:
            then = ", and then the reference's" * stored.terms.compared
            raise InputError(f"Name the certified model's file{then}, with --model.")
        return paths


def flags_of(reading: Reading) -> ReadingFlags:
    said = vars(reading) | vars(reading.notation)
    return ReadingFlags(**{field.name: said[field.name] for field in fields(ReadingFlags)})


def from_folder_of(output: str | None, path: str) -> str:
    """How the file `output` records `path`, so that their folder can be moved or sent on."""
    return os.path.relpath(path, os.path.dirname(output or "") or ".").replace(os.sep, "/")


def _reading(stored: ReadingFlags, given: Reading) -> Reading:
    """A flag that is given now overrules the stored one."""
    unsaid = vars(ReadingFlags())
    said = vars(stored) | {k: v for k, v in vars(flags_of(given)).items() if v != unsaid[k]}
    notation = {name: said.pop(name) for name in ("missing", "decimal", "date_order", "classes")}
    return Reading(**said, notation=Notation(**notation))


def _recorded_files(provenance: Provenance) -> list[str]:
    return [*provenance.candidates, *filter(None, [provenance.against])]


def _locate(name: str, certificate_path: str) -> str:
    path = os.path.normpath(os.path.join(os.path.dirname(certificate_path), name))
    if not os.path.isfile(path):
        raise InputError(
            f"The certificate is about the model {path!r}, which is not there. Say where it is "
            "with --model."
        )
    return path
