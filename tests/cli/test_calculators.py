import json
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.stats import beta, binom

from certboost._cli import main
from tests.simulation import allowed_failures

SEARCH = "--count 8 --n 200 --models 100 --thresholds 10"
CLAIM = f"audit {SEARCH} --theta 0.2 --rows held-out"


def run(line, *more, status=0):
    result = CliRunner().invoke(main, [*line.split(), *map(str, more)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def as_json(line, *more, status=0):
    return json.loads(run(line, *more, "--json", status=status).stdout)


def table(folder, n_classes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 3))
    y = np.digitize(X[:, 0] + X[:, 1] / 2 + rng.normal(0, 0.2, 4000), [0, 1][: n_classes - 1])
    path = folder / "rows.csv"
    np.savetxt(path, np.c_[X, y], "%.4g", ",", header="a,b,c,y", comments="")
    return path


def test_bound_reproduces_both_worked_examples():
    assert as_json("bound --count 8 --n 100")["hoeffding"] == pytest.approx(0.2023873415)
    found = as_json(f"bound {SEARCH}")
    forms = found["hoeffding"], found["kl"], found["binomial"]
    assert forms == pytest.approx((0.1973490352, 0.1326993598, 0.1224270424), rel=1e-9)


def test_bound_prints_rounded_up_and_marks_a_vacuous_result():
    printed = run(f"bound {SEARCH}").stdout
    assert all(text in printed for text in ("0.1974", "0.1225", "12.25%", "Assumed"))
    assert run("bound --count 5 --n 5").stdout.startswith("VACUOUS")


def test_bound_takes_any_number_of_models():
    found = as_json(f"bound --count 0 --n {10**12} --models {10**400}")
    assert found["binomial"] == pytest.approx((400 * np.log(10) + np.log(20)) / 1e12)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("bound --count 9 --n 8", "count must be from 0 to 8"),
        ("bound --count 0 --n 0", "n must be"),
        ("bound --count 1 --n 8 --delta nan", "delta must be"),
        ("bound --count 1 --n 8 --models 0", "--models"),
        (f"{CLAIM} --claimed 12", "claimed must be"),
        (f"{CLAIM} --claimed 0.1 --thresholds many", "neither a whole number"),
        ("plan --error 0.2 --target 0.1", "No number of rows"),
        ("simulate --delta 1", "delta must be"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(line, cause):
    result = run(line, status=2)
    assert cause in result.stderr
    assert not result.stdout


def test_audit_exits_1_unless_the_claim_is_supported():
    assert as_json(f"{CLAIM} --claimed 0.1266")["supported"]
    found = as_json(f"{CLAIM} --claimed 0.1266 --thresholds any", status=1)
    assert found["valid_bound"] == pytest.approx(0.1317872414)
    assert found["errors"] == ["threshold-selection", "class-complexity"]
    assert as_json(f"{CLAIM} --claimed 0.5 --rows training", status=1)["valid_bound"] is None
    assert run(f"{CLAIM} --claimed 0.1", status=1).stdout.startswith("NOT SUPPORTED")


def test_plan():
    found = as_json("plan --error 0.02 --target 0.05")
    assert (found["n"], found["n_stable"]) == (234, 286)
    assert "Hold out 1,536 rows" in run("plan --error 0.1 --target 0.12").stdout


def test_simulate_shows_each_error_failing_and_each_repair_holding():
    found = as_json("simulate")
    assert found["allowed_failures"] == allowed_failures()
    errors = {experiment["error"] for experiment in found["experiments"]}
    assert errors == {"threshold-selection", "class-complexity", "training-margins"}
    for experiment in found["experiments"]:
        assert {outcome["valid"] for outcome in experiment["outcomes"]} == {True, False}
        for outcome in experiment["outcomes"]:
            assert outcome["valid"] == outcome["holds"] == (outcome["failures"] <= 131)
    low, high = binom.interval(0.999, 2000, 0.9**20)
    assert low <= found["experiments"][-1]["outcomes"][0]["failures"] <= high
    assert "0.1216" in run("simulate").stdout


def test_margins_sets_every_bound_beside_the_test_error(tmp_path):
    path = table(tmp_path, 2)
    found = as_json("margins --target y --rounds 20", path)
    assert found["n_pilot"] + found["n_training"] + found["n_test"] == 4000
    assert [stage["round"] for stage in found["stages"]] == [1, 2, 4, 8, 16, 20]
    assert all(s["training_error"] <= s["low_share"] <= s["product"] for s in found["stages"])
    verdicts = {bound["name"]: bound for bound in found["bounds"]}
    errors = round(found["test_error"] * 1000)
    assert verdicts["Holdout"]["value"] == pytest.approx(beta.isf(0.05, errors + 1, 1000 - errors))
    assert verdicts["Sparse Dirichlet"]["status"] == "useful"
    refused = {name for name, bound in verdicts.items() if bound["status"] == "refused"}
    assert refused == {"Occam", "Finite class", "Uniform band"}
    assert all(verdicts[name]["value"] > found["test_error"] for name in verdicts.keys() - refused)
    printed = run("margins --target y --rounds 20", path).stdout
    assert all(text in printed for text in ("guarantee nothing", "REFUSED", "a selection too"))


def test_margins_refuses_the_vote_bounds_on_three_classes(tmp_path):
    holdout, *rest = as_json("margins --target y --rounds 5", table(tmp_path, 3))["bounds"]
    assert holdout["status"] == "useful"
    assert {bound["status"] for bound in rest} == {"refused"}
    assert "two classes" in rest[0]["why"]


@pytest.mark.parametrize(
    ("line", "also_absent"),
    [
        (f"bound {SEARCH}", ["scipy.special"]),
        (f"{CLAIM} --claimed 0.2", ["scipy.special"]),
        ("plan --error 0 --target 0.1", []),
    ],
)
def test_the_calculators_import_nothing_heavy(line, also_absent):
    script = (
        f"import sys; from certboost._cli import main; main({line.split()}, standalone_mode=False);"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "certboost._base.checks" in loaded
    assert not {"sklearn", "scipy.stats", "polars", *also_absent} & set(loaded)
