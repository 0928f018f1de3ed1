"""Count any certificate again, from the data of the call that made it."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from certboost._adapters import own_model
from certboost._base.errors import CertboostWarning, InputError, Refused
from certboost._certificate.certificate import Certificate
from certboost._certificate.design import Design
from certboost._certificate.findings import Basis
from certboost._certificate.provenance import Provenance
from certboost._certificate.terms import with_flag
from certboost._certify.differences import differences
from certboost._certify.given import Given
from certboost._certify.route import follow
from certboost._certify.rows import Rows
from certboost._certify.sealed import Fold, Learner
from certboost._certify.verify import LabelledRows, find_mismatches
from certboost._schema import count_rows
from certboost._storage.model_file import SavedModel

_ARGUMENTS = {"models": "model, X, y", "scores": "scores, y", "predictions": "predictions, y"}
_ANOTHER_MODEL = "This is another model than the certified one: its hash differs."


def verify_certificate(stored: Certificate, data: Sequence[Any], others: Mapping[str, Any]) -> None:
    """`data` and `others` are the arguments of `Certificate.verify`."""
    if mismatches := recount(stored, data, others):
        raise Refused(" ".join(["These rows do not give the certificate.", *mismatches]))


def recount(stored: Certificate, data: Sequence[Any], others: Mapping[str, Any]) -> list[str]:
    """A sentence for each way in which the data do not give the stored certificate."""
    given, basis = provenance_of(stored).given, stored.basis
    if basis is not None and basis.design.marked and len(data) == 1:
        data = np.asarray(data[0], bool), np.ones(count_rows(data[0]), bool)
    if len(data) != len(_ARGUMENTS[given].split()):
        raise InputError(
            f"This certificate is verified with verify({_ARGUMENTS[given]}), and {len(data)} "
            f"argument{' was' if len(data) == 1 else 's were'} given."
        )
    if basis is None or (basis.design.sealed and _saved(data[0]) is not None):
        return _recount_saved(stored, *data, others=others)
    if given == "models":
        others = with_named(basis.design, data[1], others)
    if lacking := _other_arguments(basis, others):
        return lacking
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", CertboostWarning)  # The first count gave them.
            if basis.design.sealed:
                return _recount_sealed(stored, basis, *data, others=others)
            return _recount_given(stored, basis, data, others)
    except Refused as refusal:
        return [str(refusal)]


def provenance_of(stored: Certificate) -> Provenance:
    """Raises if no rows can verify the certificate."""
    if stored.method == "ledger":
        raise Refused(
            "A ledger gave this certificate, and a recount would be a look at its rows that nobody "
            "pays for. The ledger's file is the record of its looks."
        )
    basis = stored.basis
    if basis is not None and basis.design.in_parts:
        raise InputError(
            "A cluster made this certificate, and it does not record its split or its rows. "
            "Certify the model on fresh rows on one machine, to get one that can be verified."
        )
    return (basis and basis.provenance) or Provenance()


def with_named(design: Design, X: Any, others: Mapping[str, Any]) -> dict[str, Any]:
    """A column that gave the first count its groups, slices, weights or times gives them again."""
    there = {option: n for option, n in design.columns.items() if n in getattr(X, "columns", ())}
    found = {option: X[name] for option, name in there.items() if others.get(option) is None}
    return {**others, **found}


def _saved(model: Any) -> SavedModel | None:
    return model if isinstance(model, SavedModel) else getattr(model, "saved_", None)


def _other_arguments(basis: Basis, others: Mapping[str, Any]) -> list[str]:
    design = basis.design
    used = {*basis.terms.options, *["groups"] * design.grouped, design.method}
    return [
        f"It was made with {with_flag(option)}: pass that too."
        if option in used
        else f"It was made without {option}."
        for option in ("groups", "by", "weights", "time", "against")
        if (option in used) == (others.get(option) is None)
    ]


def _recount_given(
    stored: Certificate, basis: Basis, data: Sequence[Any], others: Mapping[str, Any]
) -> list[str]:
    provenance, terms = provenance_of(stored), basis.terms
    rule = {"cutoff": provenance.cutoff, "classes": provenance.classes}
    given = Given({**others, **rule, "n_candidates": terms.n_models}, terms, basis.design)
    recounted = getattr(given, provenance.given)(*data)
    # Each model reads the rows in its own way, so another one would seem to have other rows.
    if stored.model_hash != recounted.model_hash and stored.selected == recounted.selected:
        return [_ANOTHER_MODEL]
    return differences(stored, recounted)


def _recount_saved(
    stored: Certificate, model: Any, X: Any, y: Any, *, others: Mapping[str, Any]
) -> list[str]:
    """Our own classifier keeps the record of its split and its rows."""
    if (saved := _saved(model)) is None:
        raise InputError(
            "This certificate is from release 0.1.0, and does not record its rows. If a "
            "CertifiedClassifier made it, pass that as the model."
        )
    if saved.model.digest != stored.model_hash:
        return [_ANOTHER_MODEL]
    saved, per_row = replace(saved, certificate=stored), dict(others)
    if per_row.pop("against", None) is not None:
        return ["It was made without against."]
    assert saved.design is not None
    rows = Rows.of(X, y, **with_named(saved.design, X, per_row))
    return find_mismatches(saved, LabelledRows.of(saved.model, rows))


def _recount_sealed(
    stored: Certificate, basis: Basis, model: Any, X: Any, y: Any, *, others: Mapping[str, Any]
) -> list[str]:
    """Another library's model inside a `CertifiedClassifier`, which holds any threshold."""
    if not hasattr(model, "certificate_") or stored.model_hash or own_model(model):
        return ["A CertifiedClassifier made this certificate, and this is not that classifier."]
    terms, design, cut = basis.terms, basis.design, model._cut
    rows = Rows.of(X, y, *map(others.get, ("groups", "by", "weights", "time")))
    splits, learner = rows.splits(design), Learner(lambda _: model.estimator_)
    split = splits[min(stored.selected, len(splits) - 1)]
    fold = Fold(learner, rows, split, terms, design, basis.thresholds, cut)
    issued = follow(terms, design, [fold], rows)
    mismatches = differences(stored, issued.certificate)
    if not mismatches and fold.trained.final_cut(issued.tally) != cut:
        return ["The model's threshold is not the one that was certified."]
    return mismatches
