"""Bytes to cells: encodings, separators and quoting."""

import csv
import gzip
import io
import random

import pytest

from certboost import InputError
from certboost._base import limits
from certboost._tables import delimited
from certboost._tables.table import Reading, read_table

CELLS = [
    *("12", "-0.5", "1,234", "", "", "Lyon", "New York", "Mary Ann Lee", "O'Neil", "'tis", "'a'"),
    *("12 Main St,\nSpringfield, IL", "a\r\nb", "a;b", "a|b|c", "a\tb", "x, y, z", "'a, b'"),
    *('12" pipe', '"hi"', '"', "C:\\dir\\", 'a\\"b', "\\N", '{"a": "b\\"c", "d": [1, 2]}'),
    *("≤50K", "Zürich", "#3", "=1+1", "Average", "None", "-", "$12", "2024-01-31 10:00"),
]
NAMES = ["label", "full name", "price, net", "a;b", "it's", 'size "x"', "two\nlines", "x|y", "n"]


def cells(content, expected=("label",), **reading):
    data = content.encode() if isinstance(content, str) else content
    table, _ = read_table(data, Reading(**reading), expected)
    columns = (table.cells[name].fill_null("") for name in table.columns)
    return [list(table.columns), *map(list, zip(*columns, strict=True))]


def written(rows, **dialect):
    file = io.StringIO(newline="")
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def random_table(draw):
    names = draw.sample(NAMES, draw.choice([1, 1, 2, 2, 3, 5]))
    pools = [draw.sample(CELLS, draw.choice([1, 2, 6])) for _ in names]
    rows = [[draw.choice(pool) for pool in pools] for _ in range(draw.choice([1, 2, 5, 40, 230]))]
    return [names, *(row for row in rows if any(row))]


def test_any_table_that_a_standard_writer_writes_reads_back(monkeypatch):
    monkeypatch.setattr(delimited, "_CHARACTERS_AT_ONCE", 700)
    for seed in range(250):
        draw = random.Random(seed)
        if len(rows := random_table(draw)) > 1:
            text = written(
                rows,
                delimiter=draw.choice(",,,;\t|"),
                quoting=draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
                lineterminator=draw.choice(["\r\n", "\n"]),
            )
            assert cells(text, [draw.choice(rows[0])]) == rows, f"seed {seed}"


@pytest.mark.parametrize("header", [True, False])
def test_one_column_of_names_is_one_column(header):
    rows = [["full name"], ["Ann Lee"], ["Bo Ek"], ["Cy Young"]]
    assert cells(written(rows), [], header=header)[-3:] == rows[1:]


@pytest.mark.parametrize("n_plain_rows", [0, 500])
def test_a_database_dump_reads_wherever_its_first_escape_is(n_plain_rows):
    text = '"item","size","label"\n' + '"rod",\\N,"a"\n' * n_plain_rows
    text += '"12\\" pipe",\\N,"b"\n"C:\\\\",3,"a"\n"3\\", or 4\\"",4,"a"\n'
    assert cells(text)[-3:] == [
        ['12" pipe', "\\N", "b"],
        ["C:\\", "3", "a"],
        ['3", or 4"', "4", "a"],
    ]


@pytest.mark.parametrize(
    "text",
    [
        "town,label\nLyon\\, Rhône,a\nOslo,b\n",
        "'town','label'\n'Lyon, Rhône','a'\n'Oslo','b'\n",
        "town,label\n'Lyon, Rhône',a\nOslo,b\n",
        'town label\n"Lyon, Rhône" a \nOslo   b\n',
    ],
)
def test_other_ways_to_protect_a_separator(text):
    assert cells(text) == [["town", "label"], ["Lyon, Rhône", "a"], ["Oslo", "b"]]


@pytest.mark.parametrize("n_plain_rows", [0, 60_000])
@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        *((word, "utf-8") for word in ("≤50K", "€", "à", "東京")),
        *((word, "cp1252") for word in ("Zürich", "€5", "é")),
        *(("≤50K", name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32")),
    ],
)
def test_one_unusual_word_is_intact_wherever_it_stands(word, encoding, n_plain_rows):
    text = "x,label\n" + "1,a\n" * n_plain_rows + f"2,{word}"
    assert read_table(text.encode(encoding), Reading())[0].cells["label"][-1] == word


def test_a_late_byte_of_another_encoding_is_an_error():
    data = "x,label\n1,≤50K\n".encode() + b"1,a\n" * 60_000 + "2,Zürich\n".encode("cp1252")
    with pytest.raises(InputError, match=r"utf-8 near .*Z\\xfcrich.*--encoding"):
        cells(data)


def test_a_gzip_file_may_expand_only_so_far(monkeypatch):
    monkeypatch.setattr(limits, "ANY_EXPANSION_BYTES", 2**20)
    numbers = "".join(f"{i * i},{'a' * 50}\n" for i in range(25_000))
    assert len(cells(gzip.compress(f"x,label\n{numbers}".encode()))) == 25_001
    with pytest.raises(InputError, match=r"expands more than 100 times.*Unpack it"):
        cells(gzip.compress(b"x,label\n" + b"1,a\n" * 2**20))
