"""A vote of stumps as a candidate, which is bounded on its own training rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from certboost._adapters import plain_labels
from certboost._certificate.conditions import Conditions
from certboost._certificate.design import Design
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.terms import Terms
from certboost._certify.candidate import Candidate, Observed
from certboost._certify.rows import Rows
from certboost._model import Model
from certboost._training.votes.self_certified import bound_vote


@dataclass(frozen=True, eq=False)
class Vote(Candidate):
    """`train` is called when the vote is first observed."""

    train: Callable[[], Model]

    @cached_property
    def model(self) -> Model:
        return self.train()

    def observe(self, terms: Terms, design: Design, rows: Rows) -> Observed:
        assert design.seed is not None
        model, level = self.model, terms.delta / terms.n_attempts
        bound = bound_vote(
            model, rows.X, rows.labels, method=design.method, level=level, seed=design.seed
        )
        classes = plain_labels(model.schema.classes)
        conditions = Conditions(
            model_hash=model.digest,
            notes=bound.notes,
            checked=(
                f"Column types, levels and cuts came from {bound.rows.n_pilot:,} random pilot "
                "rows, which are not counted.",
                "The model is a vote of ±1 stumps on two classes, each on the pilot's grid.",
            ),
            assumed=(
                "No feature was built, scaled or selected using these rows before this call.",
            ),
        )
        outcomes = Outcomes(
            classes=classes, y=bound.rows.y, predicted=bound.predicted, proved=bound.value
        )
        return Observed(outcomes, conditions)
