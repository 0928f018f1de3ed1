"""No guess about titles, units or totals drops a row that could be data."""

import io

import pytest

from certboost import InputError
from certboost._schema import Feature, Schema
from certboost._tables.reading import Reading, Request
from certboost._tables.table import read_batches, read_table

GRADES = "grade,x,z\nGood,1.5,10\nPoor,2,20\nGood,4,5\n"
GRADED = Schema((Feature("grade", "category", ("Average", "Good")), Feature("x")), (0, 1), True)


def scored(text, schema=None, **reading):
    """The lines that are read as rows, the number of batches, and the notes."""
    request = Request(Reading(**reading), ["x"], schema, scoring=True)
    batches = list(read_batches(io.BytesIO(text.encode()), request))
    return [line for batch in batches for line in batch.lines], len(batches), request.notes


@pytest.mark.parametrize("last", ["Average,3,7", "Average,2.5,", "Total,9,9", "Mean,,", "Sum,4,35"])
def test_a_last_row_that_could_be_data_is_data(last):
    lines, _, notes = scored(GRADES + last)
    assert lines == [2, 3, 4, 5]
    assert "--skip-footer" in notes[0]


@pytest.mark.parametrize(
    "text",
    [
        GRADES + "Total,7.5,35",
        GRADES + "Total,7.5",
        'grade;x\nGood;1.200,5\nPoor;(2)\nGood;4\nSumme;"1.202,5"',
        "id,x\n1,5\n2,6\n3,9\nAverage,6.7",
    ],
)
def test_a_last_row_that_is_proved_to_give_totals_is_skipped(text):
    lines, _, notes = scored(text)
    assert lines == [2, 3, 4]
    assert "which gives totals" in notes[0]


def test_a_level_of_the_model_is_data_even_beside_sums():
    assert scored(GRADES + "Average,7.5,35", GRADED) == ([2, 3, 4, 5], 1, [])


@pytest.mark.parametrize("first", ["$1,$2", "None,None", "inf,inf"])
def test_a_first_row_of_values_is_no_row_of_units(first):
    assert scored(f"x,z\n{first}\n$3,$4\n$5,$6\n") == ([2, 3, 4], 1, [])


def test_a_first_row_of_dashes_is_scored_with_a_note_and_is_not_learned_from():
    text = "x,z,label\n-,-,\n3,4,a\n5,6,b\n"
    lines, _, notes = scored(text)
    assert lines == [2, 3, 4]
    assert "dashes may stand for units" in notes[0]
    assert read_table(text.encode(), Reading())[0].lines.tolist() == [3, 4]
    assert read_table(text.replace("-,\n", "-,-\n").encode(), Reading())[0].shape == (3, 3)


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("x,z\n,\n1,2\n\n,\n3,4\n,\n\n", [2, 3, 5, 6, 7]),
        ('x\n""\n1\n\n2\n""\n\n', [2, 3, 4, 5, 6]),
        ("x,z\n,\n,\n", [2, 3]),
        ("x,z\n1,2\n,\n,\n", [2]),
        ("x,z\n1,2\n3,4\n,\nTotal,6\n", [2, 3]),
    ],
)
def test_a_row_of_missing_values_is_scored(text, lines):
    assert scored(text)[0] == lines


@pytest.mark.usefixtures("small_batches")
class TestInBatches:
    ROWS = "".join(f"n{i},{i}\n" + "\n" * (i % 7 == 0) for i in range(400))

    @pytest.mark.parametrize("n_notes", [0, 1, 150])
    def test_titles_totals_and_notes_are_skipped_once(self, n_notes):
        text = f"Report\nname,x\n{self.ROWS}Total,{sum(range(400))}\n" + "note\n" * n_notes
        lines, n_batches, notes = scored(text, skip_footer=n_notes)
        assert lines == [n for n, line in enumerate(text.split("\n"), 1) if line[1:2].isdigit()]
        assert n_batches > 1
        assert notes[2:] == ["Skipped 57 empty lines."]

    def test_an_empty_line_is_a_missing_value_in_a_single_column(self):
        lines, n_batches, _ = scored("x\n" + "1\n\n\n" * 700 + "1\n")
        assert (lines, n_batches > 1) == (list(range(2, 2103)), True)

    @pytest.mark.parametrize(
        ("line", "message"),
        [("a,1,2", "line 460 .* has 3"), ("name,x", "second header in line 460")],
    )
    def test_a_late_fault_is_found(self, line, message):
        with pytest.raises(InputError, match=message):
            scored(f"name,x\n{self.ROWS}{line}\n{self.ROWS}")
