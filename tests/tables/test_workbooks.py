import datetime as dt
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from certboost import InputError
from certboost._base import limits
from certboost._tables.table import Reading, read_table

ROWS = [["region", "size", "label"], ["North", 1.5, "a"], [None, None, "b"], ["South", 3, "a"]]


def book_of(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def read(book, **reading):
    return read_table(saved(book), Reading(**reading), ["label"])


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_when_named(state):
    book = book_of(ROWS)
    old = book.create_sheet("old", 0)
    for row in ROWS[:2]:
        old.append(row)
    old.sheet_state, book.active = state, 1
    assert len(read(book)[0]) == 3
    assert len(read(book, sheet="old")[0]) == len(read(book, sheet="1")[0]) == 1


def test_cells_merged_down_a_column_fill_it():
    book = book_of([[], [None, "Title"], *([None, *row] for row in ROWS), [None, None, 4, "b"]])
    for cells in ("B2:D2", "B4:B5", "C4:C5"):
        book.active.merge_cells(cells)
    table, notes = read(book)
    assert table.cells["region"].to_list() == ["North", "North", "South", None]
    assert_array_equal(table.cells["size"], [1.5, 1.5, 3, 4])
    assert "Filled 2 merged cells" in notes[0]


def test_the_index_that_pandas_merges_reads_back():
    frame = pd.DataFrame({"year": [1, 1, 1, 2, 2], "shop": list("abcab"), "label": list("ynyny")})
    frame.set_index(["year", "shop"]).to_excel(file := io.BytesIO(), engine="xlsxwriter")
    assert_array_equal(read_table(file.getvalue(), Reading())[0].cells["year"], frame.year)


def test_rows_of_double_height_count_once():
    book = book_of([ROWS[0], [], ROWS[1], [], ROWS[3]])
    for cells in ("A1:A2", "B1:B2", "C1:C2", "A3:A4", "B3:B4", "C3:C4"):
        book.active.merge_cells(cells)
    assert read(book)[0].cells["region"].to_list() == ["North", "South"]


@pytest.mark.parametrize("hours", [[1.5, 30, -2, None], [0.25, 2, 3, "N/A"], [48, 72, 2400, "-"]])
def test_durations_are_seconds_and_times_of_day_are_not(hours):
    spans = [dt.timedelta(hours=h) for h in hours[:3]] + hours[3:]
    rows = [[span, dt.time(3, 4), dt.date(1901, 2, 3), "a"] for span in spans]
    table, _ = read(book_of([["span", "time", "born", "label"], *rows]))
    assert_array_equal(table.column("span").read("number"), np.array([*hours[:3], np.nan]) * 3600)
    assert (table.cells["time"][0], table.cells["born"][0]) == ("03:04:00", "1901-02-03")


@pytest.mark.parametrize("place", ["XFD1048576", "Z1048576", "XFD5000"])
def test_a_stray_cell_far_away_is_refused_before_the_sheet_is_loaded(place):
    book = book_of(ROWS)
    book.active[place] = "x"
    with pytest.raises(InputError, match=r"the limit is 20 cells for each.*stray cell"):
        read(book)


def test_far_cells_do_no_harm_if_they_are_empty_or_on_a_later_sheet():
    book = book_of(ROWS)
    book.active["XFD1048576"].number_format = "0.00"
    other = book.create_sheet("other")
    other["A1"] = other["XFD1048576"] = "x"
    assert len(read(book)[0]) == 3


def test_a_workbook_may_expand_only_so_far(monkeypatch):
    monkeypatch.setattr(limits, "ANY_EXPANSION_BYTES", 2**20)
    file = io.BytesIO(saved(book_of(ROWS)))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * 2**23)
    with pytest.raises(InputError, match="workbook expands more than 100 times"):
        read_table(file.getvalue(), Reading())


def test_a_formula_that_was_never_worked_out_is_named():
    assert not read(book_of(ROWS))[1]
    assert "formulas have no stored result" in read(book_of([*ROWS, ["East", "=B2*2", "b"]]))[1][0]
