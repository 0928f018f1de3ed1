"""Train on one side of a random split, and certify on the other."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from certboost._adapters import Readout, index_labels, own_model, read_out
from certboost._base.arrays import Ints
from certboost._base.errors import warn
from certboost._certificate.certificate import Certificate
from certboost._certificate.held_out import (
    Tally,
    Terms,
    certify_tally,
    cutoffs_from,
    error_limit,
    tally_rows,
)
from certboost._sampling.split import Split
from certboost._schema import take_rows

SEALED_FIRST = (
    "No feature, setting or preprocessing step was chosen or fitted on these rows before this call."
)
_UNCHANGED = "The model is used as it was certified: not refitted, and with no other cut-off."


@dataclass(frozen=True, eq=False)
class Counted:
    """What a fitted model did on its held-out rows. `n_strangers` have a class that it lacks."""

    model: Any
    split: Split
    terms: Terms
    readout: Readout
    tally: Tally
    n_strangers: int

    def certificate(self) -> Certificate:
        return certify_tally(self.tally, self.terms, self.readout.classes, lead=self.readout.lead)


def count_held_out(
    model: Any, X: Any, labels: Any, groups: Ints | None, split: Split, terms: Terms
) -> Counted:
    rows, own = split.held_out, own_model(model)
    runs = model if own is None else own
    held_groups = None if groups is None else groups[rows]
    if held_groups is not None and terms.max_answer_error is not None:
        # Ranks of held-out leads need independent rows, so the training rows give the cut-offs.
        leads = read_out(runs, take_rows(X, split.training), with_leads=True).leads
        assert leads is not None
        terms = replace(terms, answer_cutoffs=cutoffs_from(leads, len(np.unique(held_groups))))
    readout = read_out(runs, take_rows(X, rows), with_leads=terms.needs_leads)
    if own is None:
        y = index_labels(labels[rows], readout.classes)
    else:
        y = own.schema.encode_labels(labels[rows], strict=False)
    tally = tally_rows(
        terms, len(readout.classes), y, readout.predicted, leads=readout.leads, groups=held_groups
    )
    return Counted(model, split, terms, readout, tally, int(np.count_nonzero(y < 0)))


def fit_sealed(
    train: Callable[[Ints], Any],
    X: Any,
    labels: Any,
    groups: Ints | None,
    splits: list[Split],
    terms: Terms,
    seed: int,
) -> tuple[Any, Certificate]:
    """`train(rows)` fits a new model. The one with the lowest bound is returned as it is."""
    terms = replace(terms, n_models=len(splits))
    counts = (count_held_out(train(s.training), X, labels, groups, s, terms) for s in splits)
    selected, best = min(enumerate(counts), key=lambda c: error_limit(c[1].tally, c[1].terms))
    certificate, own = best.certificate(), own_model(best.model)
    sizes = len(best.split.held_out), len(best.split.training)
    return best.model, replace(
        certificate,
        method="holdout" if len(splits) == 1 else "folds",
        selected=selected,
        model_hash=None if own is None else own.digest,
        notes=best.readout.notes + certificate.notes + warn_of_strangers(best.n_strangers),
        checked=describe_split(*sizes, len(splits), groups is not None, seed),
        assumptions=(*certificate.assumptions, SEALED_FIRST, *([_UNCHANGED] * (own is None))),
    )


def warn_of_strangers(count: int) -> tuple[str, ...]:
    if not count:
        return ()
    note = (
        f"The class of {count:,} of the held-out rows is not among the training rows, so the model "
        "never predicts it. Those rows count as errors."
    )
    warn(note)
    return (note,)


def describe_split(
    n_held: int, n_trained: int, n_folds: int, grouped: bool, seed: int
) -> tuple[str, ...]:
    how = f"at random{', in whole groups' * grouped} (seed {seed}), before anything was learned"
    if n_folds == 1:
        sealed = f"{n_held:,} of {n_held + n_trained:,} rows were sealed {how}."
    else:
        sealed = f"The rows were dealt into {n_folds} folds {how}. This fold has {n_held:,}."
    return sealed, f"The model was built from the other {n_trained:,} alone, and never refitted."
