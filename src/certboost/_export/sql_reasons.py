"""Reason codes in SQL: the features that `predict --reasons` names, in the same order."""

from dataclasses import dataclass, field

from certboost._base.checks import check_whole
from certboost._base.errors import InputError
from certboost._export.sql_scores import step_function
from certboost._export.sql_text import case, chain, literal
from certboost._model import Model
from certboost._model.explain import step_functions

# Every pair of features is compared: a subquery that sorted them would make DuckDB shuffle rows.
_MOST_FEATURES = 200


@dataclass(frozen=True)
class Reasons:
    """Columns to compute beside the totals, `steps` that follow the prediction, and results."""

    parts: list[str] = field(default_factory=list)
    steps: dict[str, list[str]] = field(default_factory=dict)
    results: dict[str, str] = field(default_factory=dict)


def reason_codes(model: Model, n_reasons: int | None) -> Reasons:
    if n_reasons is None:
        return Reasons()
    n_reasons = min(check_whole("reasons", n_reasons, 1), len(model.schema.features))
    _check_model(model)
    _, functions = step_functions(model)
    used, names = [function.index for function in functions], model.schema.names
    parts = [f"{step_function(f, 0, model.ensemble.unit)} AS part{f.index}" for f in functions]
    steps = {
        "pulls": ["*", *(f"part{j} * (2 * predicted - 1) AS pull{j}" for j in used)],
        "ranks": ["*", *(f"{_rank(j, used)} AS rank{j}" for j in used)],
    }
    results = {
        f"reason_{rank}": case([(f"rank{j} = {rank}", literal(names[j])) for j in used], "NULL")
        for rank in range(1, n_reasons + 1)
    }
    return Reasons(parts, steps, results)


def _rank(j: int, used: list[int]) -> str:
    """A feature's place among those that pull towards the predicted class. Ties go to the first."""
    ahead = [f"CAST(pull{i} {'>=' if i < j else '>'} pull{j} AS INTEGER)" for i in used if i != j]
    # A pull of one unit may be the rounding of the feature's mean.
    return case([(f"pull{j} > 1", chain(["1", *ahead], " + "))], "NULL")


def _check_model(model: Model) -> None:
    ensemble = model.ensemble
    if not ensemble.only_stumps or ensemble.n_outputs > 1:
        raise InputError(
            "Reason codes in SQL need a model of stumps on two classes. Train with max_depth=1 "
            "(--depth 1), or use predict --reasons, which takes any model."
        )
    if len(ensemble.used_features) > _MOST_FEATURES:
        raise InputError(
            f"Reason codes in SQL rank at most {_MOST_FEATURES} features, and the model uses "
            f"{len(ensemble.used_features):,}. Use predict --reasons."
        )
