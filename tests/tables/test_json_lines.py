import gzip
import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from certboost import InputError
from certboost._schema.notation import Notation
from certboost._tables.table import Reading, read_table

RECORDS = [
    {
        "id": 2**60 + 1,
        "doc": {"topic": "law", "meta": {"n": 3}},
        "ok": True,
        "p": 1.234,
        "to": None,
    },
    {"id": 2, "doc": {"topic": "é\u2028\ud83d"}, "ok": False, "p": np.nan, "to": {"a": 1}},
    {"ok": True, "resps": [["A", -0.5], {"b": None}], "p": 1, "doc": {}},
]
TEXT = "\n".join(map(json.dumps, RECORDS))


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode(),
        f"\n{TEXT}\n\n".replace("\n", "\r\n").encode("utf-16"),
        gzip.compress(TEXT.replace("\\u2028", "\u2028").encode("utf-8-sig")),
    ],
    ids=["plain", "windows", "gzip"],
)
def test_nested_and_absent_keys_become_columns(data):
    table, notes = read_table(data, Reading(notation=Notation(decimal=",")))
    assert table.columns == ("id", "doc.topic", "doc.meta.n", "ok", "p", "to.a", "resps")
    assert table.cells["id"].to_list() == [str(2**60 + 1), "2", None]
    assert table.cells["doc.topic"].to_list() == ["law", "é\u2028\\ud83d", None]
    assert json.loads(table.cells["resps"][2]) == RECORDS[2]["resps"]
    for name, values in {"doc.meta.n": [3, np.nan, np.nan], "p": [1.234, np.nan, 1]}.items():
        assert_array_equal(table.column(name).read("number"), values)
    assert table.cells["ok"].tolist() == [True, False, True]
    assert notes == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"// run 7\n{TEXT}", "Line 1 is not valid JSON.*--skip-rows"),
        (TEXT[:-3], "Line 3 is not valid JSON"),
        (TEXT + "\n\n[1]", "Line 5 is not an object"),
        (json.dumps(RECORDS), "one whole object on each line"),
        (json.dumps(RECORDS, indent=2), "one whole object on each line"),
        ('{"a.b": 1, "a": {"b": 2}}', "two values for 'a.b'"),
        ('{"a":' * 100_000, "Line 1 is not valid JSON"),
        (json.dumps(dict.fromkeys(range(100_001), 1)), "100,001 columns"),
        ("".join(f'{{"k{i}": 1}}\n' for i in range(20_000)), "10,001 different keys"),
    ],
    ids=range(9),
)
def test_other_json_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read_table(text.encode(), Reading())


def test_a_last_line_that_was_cut_short_can_be_skipped():
    assert len(read_table(TEXT[:-3].encode(), Reading(skip_footer=1))[0]) == 2
