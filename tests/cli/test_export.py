import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from certboost import BoostClassifier, CertifiedClassifier, InputError, load
from certboost._certificate.rounding import percent_up
from certboost._cli import main
from tests.export.models import fitted, mixed_table
from tests.export.runtimes import run_sqlite


def certboost(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    X, y = mixed_table(2000, 2, seed=0)
    X.round({'the "x"': 4}).assign(y=y).to_csv(folder / "rows.csv", index=False)
    settings = "--algorithm", "real", "--rounds", 30, "--depth", 1, "--max-answer-error", 0.12
    model, rows = folder / "model.json", folder / "rows.csv"
    assert certboost("fit", rows, "--target", "y", "-o", model, *settings).exit_code == 0
    return model, rows


def test_sql_gives_what_predict_gives(files, tmp_path):
    model, rows = files
    options = "--table", "clients", "--keep", "y,code", "-o", tmp_path / "model.sql"
    assert "NULL" in certboost("export", model, "--to", "sql", *options).stderr
    query = (tmp_path / "model.sql").read_text("utf-8")
    ours = pd.DataFrame(json.loads(certboost("predict", model, rows, "--json").stdout))
    theirs = run_sqlite(query, rows, "clients")
    assert list(theirs) == ["y", "code", *ours, "score"]
    pd.testing.assert_frame_equal(theirs[list(ours)].astype({"answered": bool}), ours)
    certificate = load(model).certificate_
    assert certificate.model_hash in query
    assert f"at most {percent_up(certificate.error_bound)}" in query


def test_the_header_words_the_claims_as_the_certificate_does(tmp_path):
    X, y = mixed_table(600, 2, seed=0)
    X["code"], flagged = X["code"].astype(float), "a\nDROP TABLE data; --"
    y, learner = np.where(y == y[0], flagged, "b"), BoostClassifier(n_estimators=10)
    model = CertifiedClassifier(learner, min_recall=0.8, pos_label=flagged, random_state=0)
    model.fit(X, y, groups=np.arange(len(y)) // 2).export(tmp_path / "model.sql", "sql")
    query = (tmp_path / "model.sql").read_text("utf-8")
    header = " ".join(query.partition("\nSELECT")[0].split("\n-- "))
    assert "of a new group's rows are misclassified, on average over groups" in header
    assert f"Recall of {flagged!r}: at least 80" in header
    assert run_sqlite(query, X)["prediction"].tolist() == model.predict(X).tolist()
    assert np.any((model.predict(X) == flagged) != (model.decision_function(X) <= 0))


def test_onnx_says_how_to_pass_words(files, tmp_path):
    result = certboost("export", files[0], "--to", "onnx", "-o", tmp_path / "m.onnx", "--json")
    assert any("spelled exactly" in note for note in json.loads(result.stdout)["notes"])


def test_a_scorecard_ends_with_the_rules_that_decide(files, tmp_path):
    certboost("export", files[0], "--to", "scorecard", "-o", tmp_path / "card.csv")
    *_, decide, answer = pd.read_csv(tmp_path / "card.csv")["rule"]
    assert decide == 'predict it\'s if the total is above 0, else a "b"'
    assert float(answer.split()[-1]) == load(files[0]).certificate_.answer_cutoff


def test_predict_names_reasons(files):
    rows = json.loads(certboost("predict", *files, "--reasons", 2, "--json").stdout)
    assert list(rows[0])[-2:] == ["reason_1", "reason_2"]
    assert any((row["reason_1"] or "").startswith('the "x" = ') for row in rows)


def test_bad_requests_exit_2_and_write_nothing(files, tmp_path):
    model, trees, output = files[0], tmp_path / "trees.json", tmp_path / "out"
    fitted("real", 4, 2).save(trees)
    before = model.read_bytes()
    for arguments, message in [
        ([model, "--to", "sql", "-o", model], "would overwrite"),
        ([model, "--to", "onnx", "--table", "t", "-o", output], "Only SQL"),
        ([trees, "--to", "scorecard", "-o", output], "needs a model of stumps"),
    ]:
        result = certboost("export", *arguments)
        assert (result.exit_code, message in result.stderr) == (2, True)
    assert model.read_bytes() == before
    assert not output.exists()


def test_an_unknown_form_and_a_missing_package_name_their_remedies(tmp_path, monkeypatch):
    model = fitted("real", 1, 2)
    with pytest.raises(InputError, match="scorecard"):
        model.export(tmp_path / "model", "pmml")
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(InputError, match=r"certboost\[onnx\]"):
        model.export(tmp_path / "model", "onnx")


def test_export_does_without_scikit_learn():
    code = "import sys, certboost._cli.export; print('sklearn' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
