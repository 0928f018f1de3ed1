"""Reason codes in SQL: the features that `predict --reasons` names, in the same order."""

from certboost._base.checks import check_whole
from certboost._base.errors import InputError
from certboost._export.sql_scores import step_function
from certboost._export.sql_text import literal
from certboost._model import Model
from certboost._model.explain import step_functions

# SQLite joins at most this many SELECTs.
_MOST_FEATURES = 500


def reason_columns(model: Model, n_reasons: int | None) -> tuple[list[str], dict[str, str]]:
    """The columns p<j>, each feature's part in the score, and the results that rank them."""
    if n_reasons is None:
        return [], {}
    n_reasons = min(check_whole("reasons", n_reasons, 1), len(model.schema.features))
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
    _, functions = step_functions(model)
    parts = [f"{step_function(f, 0, ensemble.unit)} AS p{f.index}" for f in functions]
    pulls = "\n      UNION ALL ".join(
        f"SELECT {f.index} AS place, {literal(f.feature.name)} AS feature, "
        f"scored.p{f.index} * (2 * scored.predicted - 1) AS pull"
        for f in functions
    )
    ranked = f"SELECT feature FROM (\n      {pulls}\n    ) AS pulls"
    # A pull of one unit may be the rounding of a feature's mean.
    ranked += " WHERE pull > 1 ORDER BY pull DESC, place"
    return parts, {
        f"reason_{rank + 1}": f"({ranked} LIMIT 1 OFFSET {rank})" if functions else "NULL"
        for rank in range(n_reasons)
    }
