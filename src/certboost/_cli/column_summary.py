"""Say briefly how each column of a training file was read."""

import shutil
import textwrap
from collections import Counter, defaultdict

from certboost._cli.tables import Labelled
from certboost._schema import Feature, Schema, TextTable
from certboost._schema.spelling import listing, quote

_NAMED = 30
_HEADINGS = {"number": "numbers", "date": "dates", "category": "categories"}


def describe_columns(schema: Schema, rows: Labelled, time: str | None = None) -> str:
    counts = Counter(rows.y.tolist()).most_common()
    classes = listing([f"{quote(label)}: {n:,}" for label, n in counts], 6, quoted=False)
    entries = {"target": [f"{_shown(schema.target or '')} ({classes})"]}
    if rows.groups is not None:
        entries["groups"] = [f"{_shown(rows.groups.name)} ({rows.groups.n_unique():,})"]
    if time is not None:
        entries["time"] = [_shown(time)]
    by_kind = defaultdict(list)
    for feature in schema.features:
        by_kind[feature.kind].append(feature)
    for kind, features in by_kind.items():
        entries[_HEADINGS[kind]] = [_describe(feature, rows.X) for feature in features[:_NAMED]]
        if len(features) > _NAMED:
            entries[_HEADINGS[kind]].append(f"and {len(features) - _NAMED:,} more")
    if schema.left_out:
        reasons = [f"{_shown(name)} ({reason})" for name, reason in schema.left_out]
        entries["left out"] = [f"{listing(reasons, _NAMED, quoted=False)}; --use keeps a column"]
    lines = (_wrap(heading, items) for heading, items in entries.items())
    return "\n".join([f"Read {len(rows.X):,} rows.", *lines, ""])


def _describe(feature: Feature, table: TextTable) -> str:
    column = table.column(feature.name)
    if feature.kind == "category":
        n_missing = int((column.distinct()[1] < 0).sum())
        details = [f"{len(feature.levels):,} level{'s' * (len(feature.levels) > 1)}"]
    else:
        values = column.parse(feature.kind)[0]
        n_missing = int((values != values).sum())
        details = [column.parsed(feature.kind).remark]
    detail = ", ".join(filter(None, [*details, f"{n_missing:,} missing" * bool(n_missing)]))
    return f"{_shown(feature.name)} ({detail})" if detail else _shown(feature.name)


def _shown(name: str) -> str:
    return name if name.isprintable() and len(name) <= 60 else quote(name)


def _wrap(heading: str, items: list[str]) -> str:
    """Break lines between the items, where they fit."""
    width = min(100, max(40, shutil.get_terminal_size((100, 24)).columns))
    text = ", ".join(item.replace(" ", "\0") if len(item) < width - 15 else item for item in items)
    wrapper = textwrap.TextWrapper(width, f"  {heading:<12}", " " * 14, break_on_hyphens=False)
    return wrapper.fill(text).replace("\0", " ")
