"""Models that version 0.1.0 fitted to files which it misread, and what it predicted with them."""

from pathlib import Path

import pytest
from click.testing import CliRunner

from certboost._cli import main


@pytest.fixture(autouse=True)
def _among_the_files(monkeypatch):
    monkeypatch.chdir(Path(__file__).parent / "version-1" / "files")


def run(command, table):
    line = [command, f"{Path(table).stem}.json", table]
    return CliRunner().invoke(main, line, catch_exceptions=False)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("footer.csv", "skipped as a footer"),
        ("units.csv", "skipped as a row of units"),
        ("dump.csv", "backslashes"),
        ("hidden.xlsx", "hidden sheet 'old'"),
        ("merged.xlsx", "merged cells"),
        ("groups.csv", "its groups '1.1', '1.10' were not kept apart"),
    ],
)
def test_verify_names_a_misread_that_changed_the_rows(table, cause):
    result = run("verify", table)
    said = " ".join(result.stdout.split())
    assert result.exit_code == 1
    assert cause in said
    assert "Fit the model again" in said


@pytest.mark.parametrize(
    ("table", "note"),
    [("garbled.csv", "wrong encoding"), ("index.parquet", "unnamed index"), ("durations.xlsx", "")],
)
def test_a_model_finds_its_own_features_and_levels(table, note):
    assert run("predict", table).stdout == Path(f"{Path(table).stem}-scored.csv").read_text()
    result = run("verify", table)
    assert result.exit_code == 0
    assert note in result.stderr
    assert ("Fit the model again" in result.stderr) == bool(note)
