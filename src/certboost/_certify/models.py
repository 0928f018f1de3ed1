"""Fitted models of any library as candidates."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from certboost._adapters import (
    Readout,
    check_model,
    index_labels,
    own_model,
    plain_labels,
    read_out,
    read_scores,
)
from certboost._adapters.rankings import class_probabilities, ranking
from certboost._adapters.wrappers import layers, members, unwrap
from certboost._base.arrays import Floats, Ints
from certboost._base.errors import InputError, Refused
from certboost._certificate.claims import needs_of
from certboost._certificate.conditions import Conditions
from certboost._certificate.cutoffs import computed_gaps, exact_gaps
from certboost._certificate.design import Design
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.terms import Terms
from certboost._certify.candidate import UNCHANGED, Candidate, Observed, positive_among
from certboost._certify.freshness import hash_for
from certboost._certify.labels import known_labels, with_all_classes
from certboost._certify.rows import Rows
from certboost._model.margins import probabilities
from certboost._schema import take_rows
from certboost._storage.model_file import SavedModel

_SCALED = "A margin here is the model's `margins(X, y)`, which lies in [-1, 1]."


@dataclass(frozen=True, eq=False)
class FittedModel(Candidate):
    """A model that the user brings. `title` stands for it in messages."""

    model: Any
    name: str | None
    title: str
    design: Design | None

    @classmethod
    def of(cls, given: Any, name: str | None, title: str) -> "FittedModel":
        """An estimator and its file give the same candidate."""
        if isinstance(given, SavedModel):
            return cls(given.model, name, title, given.design)
        check_model(given)
        return cls(given, name, title, _grouped_design(given))

    def earlier(self) -> Design | None:
        return self.design

    def check(self, terms: Terms, design: Design, header: Any) -> None:
        own = own_model(self.model)
        if own and design.method == "ledger":  # Missing columns show without spending a look.
            own.schema.encode(take_rows(header, slice(0)))

    def observe(self, terms: Terms, design: Design, rows: Rows) -> Observed:
        try:
            outcomes, conditions = run_model(self.model, terms, rows, strict=True)
        except (InputError, Refused, MemoryError, Warning):
            raise
        except Exception as error:  # Each library has exceptions of its own.
            raise InputError(
                f"{self.title} could not predict these rows. Give them in the form that it was "
                f"trained on. It said: {error}"
            ) from error
        if outcomes.open_classes and design.in_parts:
            raise InputError(
                f"{type(self.model).__name__} has no classes_, so each partition would find other "
                "classes. Give the model that attribute."
            )
        transformers, final = unwrap(self.model)
        own = own_model(final)
        if terms.margin_thresholds is not None:
            margin = f"A margin here is {conditions.lead}, negated where the prediction is wrong."
            conditions = conditions.adding(notes=[_SCALED if own else margin])
        if own and not transformers and own_model(self.model):
            conditions = replace(conditions, model_hash=own.digest)
        else:
            conditions = conditions.adding(assumed=[UNCHANGED])
        hashed = hash_for(self.model, rows.X, outcomes.y, outcomes.classes)
        conditions, drawn = replace(conditions, name=self.name), partial(to_draw, self.model, rows)
        return Observed(outcomes, conditions, hashed, model=self.model, scores=drawn)


def model_candidates(models: Any) -> list[FittedModel]:
    """From one model, a list of them, or a mapping from names to models."""
    if isinstance(models, Mapping):
        named: list[tuple[str | None, Any]] = [(str(k), model) for k, model in models.items()]
    else:
        named = [(None, m) for m in (models if isinstance(models, list | tuple) else [models])]
    if not named:
        raise InputError("There are no models to certify. Pass one, or a list of them.")
    return [FittedModel.of(m, name, f"Model {name or at!r}") for at, (name, m) in enumerate(named)]


def reference_model(against: Any) -> FittedModel | None:
    return None if against is None else FittedModel.of(against, None, "The reference (against)")


def run_model(model: Any, terms: Terms, rows: Rows, *, strict: bool) -> tuple[Outcomes, Conditions]:
    """If `strict`, a label that the model does not know is bad input, and otherwise an error."""
    needs, own = needs_of(terms), own_model(model)
    if own:
        raw = own.scores(rows.X, getattr(model, "n_jobs", 1))
        readout = read_scores(own, raw)
    else:
        readout = read_out(model, rows.X, with_leads=bool(needs & {"leads", "margins"}))
    if len(readout.predicted) != len(rows):
        raise InputError(f"predict gave {len(readout.predicted):,} labels for {len(rows):,} rows.")
    readout, y = _match_labels(model, readout, rows.labels, strict)
    positive, extras = positive_among(readout.classes, terms), rows.context(terms)
    if "leads" in needs:
        extras |= {"leads": readout.leads, "gaps": gaps_of(model, readout)}
    if "margins" in needs:
        extras["margins"] = readout.margins(y)
    if "scores" in needs:
        extras["scores"] = (
            raw[:, 0] * (2 * positive - 1) if own else ranking(model, rows.X, positive)
        )
    if "probabilities" in needs:
        # A subclass of one of our estimators may have a `predict_proba` of its own.
        extras["probabilities"] = (
            probabilities(raw)
            if model is own
            else class_probabilities(model, rows.X, len(readout.classes))
        )
    outcomes = Outcomes(
        classes=readout.classes,
        y=y,
        predicted=readout.predicted,
        open_classes=readout.open_classes,
        positive=positive,
        **extras,
    )
    return outcomes, Conditions(lead=readout.lead, notes=readout.notes)


def to_draw(model: Any, rows: Rows) -> Floats | None:
    """Scores towards the second of two classes. No claim needs them, so a model may have none."""
    with warnings.catch_warnings(action="ignore"):
        if own := own_model(model):
            return own.scores(rows.X, getattr(model, "n_jobs", 1))[:, 0]
        try:
            scores = ranking(model, rows.X, 1)
        except Exception:  # Each library has exceptions of its own.
            return None
    return scores if len(scores) == len(rows) else None


def gaps_of(model: Any, readout: Readout) -> Floats:
    assert readout.leads is not None
    if own_model(model):
        return exact_gaps(readout.leads)
    return computed_gaps(readout.leads, of_probabilities="predict_proba" in str(readout.lead))


def _match_labels(model: Any, readout: Readout, labels: Any, strict: bool) -> tuple[Readout, Ints]:
    own = own_model(unwrap(model)[1])
    if own and plain_labels(own.schema.classes) == readout.classes:
        return readout, own.schema.encode_labels(labels, strict=strict)
    if not strict:
        return readout, index_labels(labels, readout.classes)
    if readout.open_classes:
        return with_all_classes(readout, labels)
    return readout, known_labels(labels, readout.classes)


def _grouped_design(model: Any) -> Design | None:
    """The design of any classifier inside `model` that was certified on groups."""
    for layer in layers(model):
        design = getattr(layer, "_design", None)
        if isinstance(design, Design) and design.grouped:
            return design
    return next(filter(None, map(_grouped_design, members(unwrap(model)[1]))), None)
