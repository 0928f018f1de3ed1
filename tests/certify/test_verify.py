import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from certboost import BoostClassifier, Refused, load
from certboost._storage.model_file import read_model, write_model
from tests.samples import certified, loans, run

X, Y = loans(900)
TABLE = X.with_columns(Y)
STUMPS = "--algorithm", "discrete", "--depth", 1, "--rounds", 15


def fit(folder, *options, table=TABLE):
    data, model = folder / "loans.csv", folder / "m.json"
    table.write_csv(data)
    assert run("fit", data, "--target", "repaid", "-o", model, *STUMPS, *options).exit_code == 0
    return model, data


def mismatches(model, data):
    result = run("verify", model, data, "--json")
    printed = json.loads(result.stdout)
    assert result.exit_code == (not printed["verified"]) == bool(printed["mismatches"])
    return " ".join(printed["mismatches"])


@pytest.mark.parametrize(
    "options",
    [
        (),
        ("--holdout", 0.5, "--delta", 0.01, "--attempts", 3, "--seed", 7),
        ("--method", "folds", "--per-class", "--max-answer-error", 0.15),
        ("--max-answer-error", 0.001),
        ("--method", "margin"),
        ("--method", "occam"),
    ],
)
def test_every_method_verifies_from_the_file_and_from_a_frame(options, tmp_path):
    model, data = fit(tmp_path, *options)
    result = run("verify", model, data)
    assert (result.exit_code, result.stdout.split()[0], result.stderr) == (0, "VERIFIED", "")
    load(model).verify(X, Y)


def test_groups_are_found_again_by_name(tmp_path):
    table = TABLE.with_columns(client=np.arange(900) // 3)
    model, data = fit(tmp_path, "--group", "client", "--max-answer-error", 0.3, table=table)
    assert not mismatches(model, data)
    load(model).verify(X, Y, table["client"])
    with pytest.raises(Refused, match="had groups"):
        load(model).verify(X, Y)
    table.with_columns(client=np.arange(900) % 300).write_csv(data)
    assert "grouping has changed" in mismatches(model, data)


def test_a_model_from_python_verifies_against_a_file_with_other_column_order(tmp_path):
    certified().fit(X, Y).save(tmp_path / "m.json")
    TABLE.select(TABLE.columns[::-1]).write_csv(tmp_path / "loans.csv", separator=";")
    assert not mismatches(tmp_path / "m.json", tmp_path / "loans.csv")


def with_cell(column, row, value):
    return TABLE.with_columns(TABLE[column].clone().scatter(row, value))


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (TABLE[:-1], "899 labelled rows"),
        (TABLE.reverse(), "order has changed"),
        *[(with_cell("income", row, 1.25), "value or label differs") for row in range(4)],
        (with_cell("repaid", 5, "no" if Y[5] == "yes" else "yes"), "value or label differs"),
        (with_cell("region", 5, "mars"), "value or label differs"),
    ],
)
def test_other_rows_fail(table, words, tmp_path):
    model, data = fit(tmp_path)
    table.write_csv(data)
    assert words in mismatches(model, data)


def test_an_edited_file_fails(tmp_path):
    model, data = fit(tmp_path)
    model.write_bytes(model.read_bytes().replace(b'"delta": 0.05', b'"delta": 0.01', 1))
    assert "was edited" in mismatches(model, data)
    assert run("verify", model, data).stdout.startswith("NOT VERIFIED")


@pytest.mark.parametrize(
    ("options", "forgery", "words"),
    [
        ((), {"error_bound": 0.05}, "stored error_bound is 0.05"),
        ((), {"n_errors": 1}, "stored n_errors is 1"),
        ((), {"delta": 0.01}, "stored error_bound"),
        (("--method", "folds"), {"n_models": 5}, "stored n_models"),
        (("--method", "occam"), {"error_bound": 0.05}, "stored error_bound"),
        (("--max-answer-error", 0.1), {"answer_cutoff": 0.0}, "stored answer_cutoff"),
    ],
)
def test_forged_figures_fail_even_with_a_good_checksum(options, forgery, words, tmp_path):
    model, data = fit(tmp_path, *options)
    saved = read_model(model)
    write_model(replace(saved, certificate=replace(saved.certificate, **forgery)), model)
    assert words in mismatches(model, data)
    assert run("report", model, data, "-o", tmp_path / "r.html").exit_code == 1
    assert not (tmp_path / "r.html").exists()


def test_another_model_under_the_same_certificate_fails(tmp_path):
    model, data = fit(tmp_path)
    saved = read_model(model)
    refitted = BoostClassifier(n_estimators=300).fit(X, Y).model_
    certificate = replace(saved.certificate, model_hash=refitted.digest)
    write_model(replace(saved, model=refitted, certificate=certificate), model)
    assert "stored n_errors" in mismatches(model, data)


def test_a_model_with_no_certificate_is_bad_input(tmp_path):
    model, data = fit(tmp_path)
    BoostClassifier(n_estimators=3).fit(X, Y).save(model)
    result = run("verify", model, data)
    assert (result.exit_code, "has no certificate" in result.stderr) == (2, True)


def test_a_table_without_a_needed_column_is_bad_input(tmp_path):
    model, data = fit(tmp_path)
    pl.read_csv(data).drop("age").write_csv(data)
    result = run("verify", model, data)
    assert (result.exit_code, "'age'" in result.stderr) == (2, True)
