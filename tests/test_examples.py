import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
PRINTS = {
    "certify_any_model.py": ["With 95% confidence", "Refused on the training rows"],
    "certify_a_decision.py": ["Passed: with 95% confidence, the recall", "Verified"],
    "explain_and_export.py": ["SQLite agrees on 569 of 569 rows"],
    "replace_adaboost.py": ["agree on 3000 of 3000 new rows", "With 95% confidence"],
    "train_and_certify.py": ["With 95% confidence", "Verified model.json"],
    "watch_over_time.py": ["rows like those from 2024-03", "Alarm, raised at batch 4 ('2024-07')"],
}


@pytest.mark.parametrize("script", sorted(path.name for path in EXAMPLES.glob("*.py")))
def test_an_example_runs(script, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / script), run_name="__main__")
    printed = capsys.readouterr().out
    assert [phrase for phrase in PRINTS[script] if phrase not in printed] == []
