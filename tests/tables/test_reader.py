import csv
import datetime as dt
import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from certboost import CertboostWarning, InputError
from certboost._cli.tables import Choices, label_for_training
from certboost._schema import Feature, learn_schema, take_rows
from certboost._schema.notation import Notation
from certboost._tables.csv_writer import to_csv
from certboost._tables.table import Reading, read_table

NAN = np.nan
TEXT = """age,income,city,joined,label
34,1234.5,Zürich,2020-03-24,yes
51,0.12345678901234,New York,2021-11-03,no
,-17.75,Lyon,2019-01-15,yes
"""
ROWS = [
    ["age", "income", "city", "joined", "label"],
    [34, 1234.5, "Zürich", dt.date(2020, 3, 24), "yes"],
    [51, 0.12345678901234, "New York", dt.date(2021, 11, 3), "no"],
    [None, -17.75, "Lyon", dt.date(2019, 1, 15), "yes"],
]
FEATURES = (
    Feature("age"),
    Feature("income"),
    Feature("city", "category", ("Lyon", "New York", "Zürich")),
    Feature("joined", "date"),
)
ENCODED = [[34, 1234.5, 2, 18345], [51, 0.12345678901234, 1, 18934], [NAN, -17.75, 0, 17911]]


def workbook(**sheets):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def parquet():
    file = io.BytesIO()
    pl.DataFrame(ROWS[1:], schema=ROWS[0], orient="row").write_parquet(file)
    return file.getvalue()


def read(content, target="label", choices=None, **reading):
    data = content.encode() if isinstance(content, str) else content
    table, _ = read_table(data, Reading(**reading), [target])
    return label_for_training(table, target, choices or Choices())


def encode(content, **options):
    rows = read(content, **options)
    return learn_schema(rows.X, rows.y).encode(rows.X)


def with_rows(header, rows):
    return "\n".join([header, *rows])


SAVED_AS = {
    "plain": TEXT,
    "semicolons": TEXT.replace(",", ";"),
    "tabs": TEXT.replace(",", "\t"),
    "bars": TEXT.replace(",", "|"),
    "decimal commas": TEXT.replace(",", ";").replace(".", ",").replace("1234,5", "1.234,5"),
    "thousands": TEXT.replace("1234.5", '"1,234.5"'),
    "padded": TEXT.replace(",", " , "),
    "quoted": "\n".join('"' + line.replace(",", '", "') + '"' for line in TEXT.splitlines()),
    "blanks": TEXT.replace("\n,", "\n?,").replace("New York", '"New York"').replace(",", "   "),
    "windows": TEXT.replace("\n", "\r\n").encode("cp1252"),
    "old mac": TEXT.replace("\n", "\r"),
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(TEXT.encode()),
    "title": "Members, 2024\n\n" + TEXT,
    "padded title": "Members,,,,\nExported,2024-01-31,,,\n,,,,\n" + TEXT,
    "group names": "Person,,Place,Time,\n" + TEXT,
    "excel separator line": "sep=;\n" + TEXT.replace(",", ";"),
    "units": TEXT.replace("label\n", "label\nyears,EUR,,,\n"),
    "totals": TEXT + "Total,1216.87,,,\n",
    "empty rows": TEXT.replace("no\n", "no\n\n,,,,\n  \n") + ",,,,\n",
    "empty columns": "".join(f",{line},\n" for line in TEXT.splitlines()),
    "separator after rows": TEXT.replace("yes\n", "yes,\n").replace("no\n", "no,\n"),
    "missing spelt": TEXT.replace("\n,", "\nN/A,"),
    "other dates": TEXT.replace("2020-03-24", "24/03/2020").replace("2021-11-03", "03/11/2021"),
    "parquet": parquet(),
    "xlsx": workbook(data=ROWS),
    "xlsx with notes": workbook(notes=[["About"], ["x"]], data=[["Title"], [], *ROWS]),
    "xlsx with text": workbook(data=[*ROWS[:3], ["?", "-17.75", " Lyon", "15 Jan 2019", "yes"]]),
    "xlsx off the corner": workbook(data=[[], *([None, *row] for row in ROWS)]),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_the_same_table_however_it_was_saved(form):
    rows = read(SAVED_AS[form])
    schema = learn_schema(rows.X, rows.y)
    assert schema.features == FEATURES
    assert_array_equal(schema.encode(rows.X), ENCODED)
    assert rows.y.tolist() == ["yes", "no", "yes"]


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_of_the_file_gives_the_same_features(library):
    frame = library.read_csv(io.StringIO(TEXT))
    assert learn_schema(frame[ROWS[0][:-1]], frame["label"]).features == FEATURES


def test_what_is_skipped_or_chosen_is_reported():
    _, notes = read_table(f"Members\n{TEXT}Total,1,,,\n".encode("cp1252"), Reading())
    assert [note.split(" (")[0] for note in notes] == [
        "Read the text as Windows-1252; --encoding names another.",
        "Skipped line 1",
        "Skipped line 6",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,label\n", "no rows below it"),
        (TEXT + TEXT, "second header in line 5"),
        (TEXT.replace("1234.5", "1,234.5"), "5 columns, but line 2 .* has 6"),
        (TEXT.replace("New York,", ""), "5 columns, but line 3 .* has 4"),
        (TEXT.replace("age,", ""), "4 columns, but line 2 .* has 5"),
        (TEXT + "Source: our files\n", "--skip-footer 1"),
        (TEXT.replace(",yes\n5", ',"yes\n5'), "quote mark in line 2 is not closed"),
        (TEXT.replace("city", "age"), "More than one column is named 'age'"),
        (TEXT.split("\n", 1)[1], "line 1 looks like data .*--no-header"),
        (TEXT.replace("label", "lable"), "no column 'label' .* Did you mean 'lable'"),
        (TEXT.replace("New York", '"New\nYork"').replace("-17.75", "x"), "line 5: 'x' is not a"),
        (workbook(data=[[], *ROWS, [1, "x", "a", None, "no"]]), "'income', row 6: 'x' is not a"),
        (workbook(data=[]), "no rows"),
        (gzip.compress(TEXT.encode())[:-9], "gzip file is damaged"),
        (parquet()[:-9], "Parquet file is damaged"),
        (workbook(data=ROWS)[:-99], "not a workbook"),
        (bytes(range(256)) * 4, "--encoding"),
        ("a," * 100_001 + "label\n", "100,002 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 else "",
)
def test_a_file_that_could_be_misread_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        encode(content)


def test_options_settle_what_the_file_leaves_open():
    assert_array_equal(encode(TEXT + "Source: our files\n", skip_footer=1), ENCODED)
    assert_array_equal(encode(TEXT.replace(",", ":"), separator=":"), ENCODED)
    assert_array_equal(encode(f"a,b,c,d,label\n{TEXT}", skip_rows=1), ENCODED)
    assert_array_equal(encode("|x\n" + TEXT.split("\n", 1)[1], target="5", header=False), ENCODED)
    rows = read("город,label\nТверь,a\n".encode("cp1251"), encoding="cp1251")
    assert rows.X.column("город").levels() == ("Тверь",)


def test_sheets_are_chosen_by_name_or_number():
    book = workbook(old=ROWS[:3], new=ROWS)
    assert read_table(book, Reading())[1] == ["Read sheet 'old'; --sheet chooses 'new'."]
    assert len(read(book, sheet="new").X) == len(read(book, sheet="2").X) == 3
    with pytest.raises(InputError, match=r"no sheet 'next'\. Choose from 'old', 'new'"):
        read(book, sheet="next")


def test_other_columns_settle_an_unclear_mark():
    assert encode("a;b;label\n1.234;0,5;x\n7;1;y")[0, 0] == 1234
    assert encode("a;b;label\n1.234;0.5;x\n7;1;y")[0, 0] == 1.234
    with pytest.raises(InputError, match="--decimal"):
        encode("a;b;label\n1.234;5;x\n7;1;y")


def test_a_decimal_comma_never_changes_a_stored_number():
    book = workbook(data=[["a", "b", "label"], [1.234, "1,5", "x"], [2, "1.234", "y"]])
    assert_array_equal(encode(book, notation=Notation(decimal=",")), [[1.234, 1.5], [2, 1234]])
    with pytest.raises(InputError, match="--decimal"):
        encode(book)


def test_held_out_rows_decide_no_type_level_or_id():
    lines = [f"{i % 7},{'ab'[i % 2]},u{i},{i % 2}" for i in range(30)]
    rows = read(with_rows("n,c,name,label", lines + ["word,z,same,0"] * 70))
    schema = learn_schema(take_rows(rows.X, range(30)), rows.y[:30])
    assert schema.features == (Feature("n"), Feature("c", "category", ("a", "b")))
    assert schema.left_out == (("name", "looks like a row ID"),)
    with pytest.raises(InputError, match="line 32: 'word' is not a number"):
        schema.encode(rows.X)


def test_ids_and_free_text_are_left_out_unless_asked_for():
    rng = np.random.default_rng(0)
    columns = {
        "": np.arange(60),
        "customer_id": rng.choice(10**6, 60, replace=False),
        "shuffled": rng.permutation(60),
        "remark": [f"a long remark, number {i % 45}" for i in range(60)],
        "empty": [None] * 60,
        "price": np.sort(rng.choice(10**6, 60, replace=False)),
        "shop_id": np.arange(60) % 4,
        "label": np.arange(60) % 2,
    }
    rows = read(to_csv(columns))
    assert learn_schema(rows.X, rows.y).names == ("price", "shop_id")
    choices = Choices(drop=["price"], use=["shuffled,remark"], categorical=["SHOP_ID"])
    rows = read(to_csv(columns), choices=choices)
    kinds = {feature.name: feature.kind for feature in learn_schema(rows.X, rows.y).features}
    assert kinds == {"shuffled": "number", "remark": "category", "shop_id": "category"}


def test_a_saved_index_is_left_out_even_if_it_repeats():
    lines = (f"{i % 25},a,{i % 7},5,1,2,{i // 25}\n" for i in range(50))
    text = "".join([",,x,,v,w,label\n", *lines]).encode()
    for use, names in ([], ()), (["1"], ("Unnamed: 0",)):
        rows = read(text, choices=Choices(use=use))
        assert learn_schema(rows.X, rows.y).names == (*names, "x", "Unnamed: 3", "v", "w")


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["-1", "1", "1.0"], [-1, 1, 1]),
        (["+", "-"], ["+", "-"]),
        (["01", "02"], ["01", "02"]),
        (["true", "false"], ["true", "false"]),
        (["None", "Mild"], ["None", "Mild"]),
    ],
)
def test_labels_keep_their_spelling(cells, labels):
    assert read(with_rows("a,label", [f"5,{cell}" for cell in cells])).y.tolist() == labels


def test_unlabelled_rows_and_merged_labels_are_reported():
    with pytest.warns(CertboostWarning) as caught:
        rows = read("a,label\n1,yes\n2,\n3,YES\n4,?\n5,no\n6,yes")
    assert rows.y.tolist() == ["yes", "yes", "no", "yes"]
    assert rows.X.lines.tolist() == [2, 4, 6, 7]
    assert "read 'YES' as 'yes'" in str(caught[0].message)
    assert "2 of 6 rows that have no label in 'label': lines 3, 5" in str(caught[1].message)


@pytest.mark.parametrize(("prefix", "message"), [("", "continuous"), ("u", "like a row ID")])
def test_a_target_that_rarely_repeats_is_refused_unless_called_categorical(prefix, message):
    text = with_rows("a,label", [f"1,{prefix}{i * i % 97}" for i in range(60)])
    with pytest.raises(InputError, match=message):
        read(text)
    assert len(read(text, choices=Choices(categorical=["label"])).y) == 60


def test_written_text_stays_text_and_ordinary_labels_stay_themselves():
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1"]
    ordinary = ["-1", "+", "-", "<=50K", "+1.5e3", 'a,"b"\nc', "é"]
    written = to_csv({"=name": formulas + ordinary}).decode()
    cells = [row[0] for row in csv.reader(io.StringIO(written, newline=""))]
    assert cells == ["'=name", *(f"'{text}" for text in formulas), *ordinary]
