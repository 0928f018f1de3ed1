"""Rows and candidates that the user brings, from Python or from files, set on the route."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from certboost._base.checks import check_whole
from certboost._base.errors import InputError, Refused, warn
from certboost._certificate.certificate import Certificate
from certboost._certificate.claim import as_label
from certboost._certificate.design import Design
from certboost._certificate.provenance import Provenance
from certboost._certificate.terms import Terms
from certboost._certify import columns
from certboost._certify.candidate import Candidate
from certboost._certify.looks import Looks
from certboost._certify.models import model_candidates, reference_model
from certboost._certify.route import Source, follow
from certboost._certify.rows import Rows, column_names
from certboost._certify.rules import admit
from certboost._certify.signs import Signs
from certboost._schema.spelling import listing

# On fewer rows than this, an honest model may well make no error.
_TOO_MANY_FOR_LUCK = 30


@dataclass(frozen=True, eq=False)
class Given:
    """`options` are the arguments of `certify`. `known` and `provenance` tell of any file."""

    options: Mapping[str, Any]
    terms: Terms
    design: Design
    ledger: str | os.PathLike[str] | None = None
    known: Signs = field(default_factory=Signs)
    provenance: Provenance = field(default_factory=Provenance)

    @classmethod
    def of(cls, options: Mapping[str, Any], ledger: Any = None, **design_fields: Any) -> Self:
        """Refuses at once whatever the options alone rule out."""
        per_row = {name: options.get(name) for name in ("groups", "by", "weights")}
        design = Design(
            method="holdout" if ledger is None else "ledger",
            rows=options.get("rows", "held-out"),
            grouped=per_row["groups"] is not None,
            columns=column_names(**per_row),
            **design_fields,
        )
        terms = Terms.of(options)
        admit(terms, design)
        if ledger is not None and options.get("n_candidates") is not None:
            raise Refused(
                "A ledger prices only the candidates that it is shown, so it cannot be used with "
                "n_candidates (--candidates). Leave that out, or certify once on fresh rows."
            )
        return cls(dict(options), terms, design, ledger)

    def having(self, options: Mapping[str, Any]) -> Self:
        """With the options as they are once a file has been read."""
        design = {name: getattr(self.design, name) for name in ("in_parts", "marked")}
        return replace(self.of(options, self.ledger, **design), provenance=self.provenance)

    def recording(self, **fields: Any) -> Self:
        """With these fields of the provenance, where they have a value."""
        known = {name: value for name, value in fields.items() if value is not None}
        return replace(self, provenance=replace(self.provenance, **known))

    def models(self, models: Any, X: Any, y: Any) -> Certificate:
        candidates, reference = (
            model_candidates(models),
            reference_model(self.options.get("against")),
        )
        named = self.recording(**column_names(target=y))
        return named.certify(candidates, self._rows(X, y, has_features=True), reference)

    def scores(self, scores: Any, y: Any, table: Any = None) -> Certificate:
        """`table` is the file that the columns came from, if they did."""
        rows, rule = self._rows(table, y), (self.options.get("cutoff"), self.options.get("classes"))

        def read(values: Any) -> list[Candidate]:
            return columns.score_candidates(values, rows.labels, self.terms, *rule)

        return self._naming("scores", scores, y)._columns(scores, rows, read)

    def predictions(self, predictions: Any, y: Any, table: Any = None) -> Certificate:
        rows = self._rows(table, y)

        def read(values: Any) -> list[Candidate]:
            return columns.prediction_candidates(values, rows.labels)

        return self._naming("predictions", predictions, y)._columns(predictions, rows, read)

    def certify(
        self, candidates: Sequence[Candidate], source: Source, reference: Candidate | None
    ) -> Certificate:
        terms, ledger = replace(self.terms, n_models=self._paid_for(len(candidates))), None
        if self.ledger is not None and (rows := source.whole) is not None:
            X = rows.X if rows.has_features else None
            ledger = Looks(X, rows.labels, terms.delta, self.ledger)
        return follow(
            terms,
            self.design,
            candidates,
            source,
            reference=reference,
            ledger=ledger,
            provenance=self.provenance,
        ).certificate

    def _naming(self, given: str, values: Any, y: Any) -> Self:
        """Named series came from a table, in which a command may find them again."""
        names = column_names(target=y, against=self.options.get("against"), one=values)
        one = names.pop("one", None)
        return self.recording(given=given, candidates=one and (one,), **names)

    def _rows(self, X: Any, y: Any, has_features: bool = False) -> Rows:
        per_row = (self.options.get(name) for name in ("groups", "by", "weights"))
        return Rows.of(X, y, *per_row, has_features=has_features, known=self.known)

    def _columns(self, values: Any, rows: Rows, read: Any) -> Certificate:
        given = columns.Columns.of(values, self.provenance.given)
        candidates, against = read(given), self.options.get("against")
        reference = None if against is None else columns.only_reference(read(against))
        # In a file or a frame, a copy of the label is easily left among the columns.
        is_frame = len(candidates) > 1 and len(rows.labels) >= _TOO_MANY_FOR_LUCK
        is_table = rows.X is not None or is_frame
        if is_table and (copies := columns.copies_of(rows.labels, given)):
            warning = (
                f"Column {listing(copies)} equals the label on every row. If it is a copy of the "
                "label and no model's output, this certificate means nothing."
            )
            if self.ledger is not None:
                warn(warning)
            rows = replace(rows, known=replace(rows.known, warnings=(warning,)))
        cutoff, classes = self.options.get("cutoff"), self.options.get("classes")
        return self.recording(
            candidates=given.names,
            cutoff=None if cutoff is None else float(cutoff),
            classes=None if classes is None else tuple(map(as_label, classes)),
        ).certify(candidates, rows, reference)

    def _paid_for(self, n_given: int) -> int:
        n_candidates = self.options.get("n_candidates")
        if n_candidates is None:
            return n_given
        if check_whole("n_candidates", n_candidates, 1) < n_given:
            raise InputError(
                f"n_candidates is {n_candidates:,}, but {n_given:,} candidates were passed. It "
                "must count all that were compared on these rows, these included."
            )
        return int(n_candidates)
