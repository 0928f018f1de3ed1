import numpy as np
import pandas as pd
import polars as pl
import pytest

from certboost._cli.tables import Choices, read_training
from certboost._schema.notation import Notation
from certboost._schema.table_digest import table_digest
from certboost._tables.frames import table_from_frame
from certboost._tables.reading import Reading


@pytest.fixture
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "amount": rng.normal(2000, 1000, 40).round(2),
            "town": rng.choice(["Lyon", "São Paulo", "7"], 40),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, 40), "D"),
            "member": rng.random(40) < 0.5,
            "label": np.arange(40) % 2,
        }
    )
    rows.loc[3, ["amount", "town", "day"]] = None
    return rows


def digest(name, **choices):
    return read_training(name, Reading(), "label", Choices(**choices)).digest()


def test_a_table_has_one_digest_however_it_is_saved_and_used(rows):
    rows.to_csv("plain.csv", index=False)
    rows.to_csv("indexed.tsv.gz", sep="\t", na_rep="NA", date_format="%m/%d/%Y")
    rows.to_csv("german.csv", sep=";", decimal=",", date_format="%d.%m.%Y", encoding="cp1252")
    rows.astype({"town": "category"}).to_parquet("d.parquet")
    rows.to_excel("d.xlsx", index=False)
    expected = digest("plain.csv")
    for name in "indexed.tsv.gz", "german.csv", "d.parquet", "d.xlsx":
        assert digest(name) == expected
    assert digest("plain.csv", drop=["town"], categorical=["amount"]) == expected


def test_last_digits_and_letter_case_do_not_change_it_unless_case_tells_codes_apart(rows):
    rows = rows.assign(share=np.arange(40) / 7, gene=["Aa", "aa"] * 20)
    rows.to_csv("plain.csv", index=False)
    rows.to_excel("d.xlsx", index=False)
    rows.astype({"share": np.float32}).to_parquet("d.parquet")
    shouted = rows.assign(town=rows.town.str.upper().str.replace(" ", "\xa0"))
    shouted.rename(columns=str.upper).to_csv("upper.csv", index=False)
    rows.assign(gene=["aa", "Aa"] * 20).to_csv("other.csv", index=False)
    for name in "d.xlsx", "d.parquet", "upper.csv":
        assert digest(name) == digest("plain.csv") != digest("other.csv")


def test_every_cell_and_the_order_of_rows_change_it(rows):
    tables = [rows, rows[::-1], rows[:-1], rows.iloc[[1, 0, *range(2, 40)]]]
    edits = {"amount": 0.0, "town": "Oslo", "day": pd.Timestamp(0), "member": not rows.member[3]}
    for name, value in (edits | {"label": 0}).items():
        tables.append(rows.copy())
        tables[-1].loc[3, name] = value
    found = set()
    for table in tables:
        table.to_csv("d.csv", index=False)
        found.add(digest("d.csv", drop=["town"]))
    assert len(found) == len(tables)


def test_the_digests_of_parts_add_up(rows):
    rows.to_parquet("d.parquet")
    frame, total = pl.read_parquet("d.parquet"), 0
    for start in range(0, 40, 2):
        part = frame[start : start + 2]
        table = table_from_frame(part, Notation())
        total += table_digest(table, start)
    assert total % 2**64 == digest("d.parquet")
