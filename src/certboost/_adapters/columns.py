"""Refuse a table whose columns a model would take for others.

LightGBM always reads columns by position, and XGBoost does unless they come from pandas. With two
columns swapped, either runs without a word, as another function than the one that was trained.
"""

from collections.abc import Iterator
from itertools import islice
from types import ModuleType
from typing import Any

import numpy as np

from certboost._adapters.boosters import booster_of
from certboost._adapters.wrappers import is_a, members, own_model, unwrap
from certboost._base.errors import InputError
from certboost._schema.spelling import listing

# A wrapper may hold anything, a vocabulary or its training rows included.
_MOST_PARTS, _MOST_ITEMS = 500, 50


def check_columns(model: Any, X: Any, labels: Any) -> None:
    """`labels` is what the model predicted for `X`."""
    given = names_of_table(X)
    if given is None or own_model(model):
        return
    for booster in _boosters_fed_directly(model):
        trained = _names_of_model(booster)
        if trained and (_is_shuffle(trained, given) or _are_other_names(trained, given)):
            raise _mismatch(trained, given)
    # Any other wrapper or step may pick columns by name. Only running it can tell.
    orders = {names for names in _names_within(model, set()) if _is_shuffle(names, given)}
    for trained in sorted(orders):
        _compare(model, X, labels, trained, given)


def check_order(model: Any, X: Any, trained: tuple[str, ...] | None) -> None:
    """For a model that may not know the names, `trained`, of the table that it was fitted to."""
    given = None if trained is None or own_model(model) else names_of_table(X)
    if trained and given and _is_shuffle(trained, given):
        _compare(model, X, np.ravel(model.predict(X)), trained, given)


def _compare(
    model: Any, X: Any, labels: Any, trained: tuple[str, ...], given: tuple[str, ...]
) -> None:
    in_order = _take_columns(X, [given.index(name) for name in trained])
    if not np.array_equal(np.ravel(model.predict(in_order)), labels):
        raise _mismatch(trained, given)


def _mismatch(trained: tuple[str, ...], given: tuple[str, ...]) -> InputError:
    at = next(at for at in range(len(given)) if trained[at] != given[at])
    return InputError(
        f"The model reads columns by position, and would take {given[at]!r} for {trained[at]!r}. "
        f"Pass the columns that it was trained on, in this order: {listing(trained, 30)}."
    )


def _is_shuffle(trained: tuple[str, ...], given: tuple[str, ...]) -> bool:
    return trained != given and sorted(trained) == sorted(given) and len(set(given)) == len(given)


def _are_other_names(trained: tuple[str, ...], given: tuple[str, ...]) -> bool:
    """The names that libraries make up for the columns of an array say nothing."""
    are_made_up = any(
        names == tuple(f"{stem}{at}" for at in range(len(names)))
        for names in (trained, given)
        for stem in ("", "Column_", "column_", "f")
    )
    return trained != given and len(trained) == len(given) and not are_made_up


def _spelled(names: Any) -> tuple[str, ...]:
    """As the libraries store them: LightGBM replaces spaces, and XGBoost joins a MultiIndex."""
    joined = (" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in names)
    return tuple(name.replace(" ", "_") for name in joined)


def names_of_table(X: Any) -> tuple[str, ...] | None:
    is_arrow = is_a(X, "pyarrow", "Table", "RecordBatch")  # Their `columns` are the cells.
    names = getattr(X, "column_names" if is_arrow else "columns", None)
    return None if names is None else _spelled(names)


def _take_columns(X: Any, places: list[int]) -> Any:
    import narwhals

    frame = narwhals.from_native(X)
    return frame.select(narwhals.nth(places)).to_native()


def _names_of_model(model: Any) -> tuple[str, ...] | None:
    booster = booster_of(model)
    if is_a(booster, "lightgbm", "Booster"):
        names = booster.feature_name()
    elif is_a(booster, "xgboost", "Booster"):
        names = booster.feature_names
    else:
        names = getattr(model, "__dict__", {}).get("feature_names_in_")
    return None if names is None else _spelled(names)


def _boosters_fed_directly(model: Any) -> Iterator[Any]:
    """The boosters that are known to get the table as it is."""
    transformers, final = unwrap(model)
    if not transformers:
        if booster_of(final) is not None:
            yield final
        by_class = final.estimators_ if is_a(final, "sklearn", "OneVsRestClassifier") else []
        for member in [*members(final), *by_class]:
            yield from _boosters_fed_directly(member)


def _names_within(model: Any, seen: set[int]) -> Iterator[tuple[str, ...]]:
    """The columns on which the outermost parts that remember them were trained."""
    held = model if isinstance(model, dict | list | tuple) else getattr(model, "__dict__", None)
    if not held or isinstance(model, type | ModuleType):
        return
    if id(model) in seen or len(seen) > _MOST_PARTS:
        return
    seen.add(id(model))
    if names := _names_of_model(model):
        yield names
    elif is_a(model, "sklearn", "Pipeline"):
        # The steps after the first that knows its columns see other ones.
        found = (list(_names_within(step, seen)) for _, step in model.steps)
        yield from next(filter(None, found), [])
    else:
        for part in islice(held.values() if isinstance(held, dict) else held, _MOST_ITEMS):
            yield from _names_within(part, seen)
