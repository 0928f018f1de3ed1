"""Ways to a false certificate that lie around the theorems: order, digits, ties and gaps."""

import json

import numpy as np
import pandas as pd
import pytest

import certboost
from certboost import BoostClassifier, CertboostWarning, CertifiedClassifier, certify_scores
from certboost._sampling.order import sign_of_sorting
from tests.samples import run as run_words

STUMP = "--algorithm discrete --rounds 1 --depth 1"
UNRELATED = "The seed and the order of the rows are unrelated."


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line, status=0):
    result = run_words(*line.split())
    assert result.exit_code == status, result.output
    return result


def certificate_of(line):
    return json.loads(run(f"{line} --json").stdout)


def sorted_table(seed, n=2000):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({"x": rng.integers(2, size=n), "y": np.sort(rng.random(n) > 0.2) * 1})


def test_tables_sorted_by_label_get_other_splits_and_keep_delta():
    bounds = {"": [], "--seed 0": []}
    for sample in range(20):
        sorted_table(sample).to_csv("d.csv", index=False)
        for seed, found in bounds.items():
            found.append(
                certificate_of(f"fit d.csv --target y -o m.json {STUMP} {seed}")["error_bound"]
            )
    # More than 5 of 20 has a chance of 0.0003 at a rate of 5%.
    assert np.sum(np.less(bounds[""], 0.2)) <= 5 < np.sum(np.less(bounds["--seed 0"], 0.2))


def test_the_seed_comes_from_the_whole_table_whatever_is_dropped():
    sorted_table(0).assign(z=np.arange(2000) % 7).to_csv("d.csv", index=False)
    seeds = set()
    for flags in "", "--drop z", "--categorical z":
        result = run(f"fit d.csv --target y -o m.json {STUMP} {flags}")
        assert "sorted" not in result.stderr
        seeds.add(certboost.load("m.json").seed_)
        run("verify m.json d.csv")
    assert len(seeds) == 1
    assert UNRELATED not in certboost.load("m.json").certificate_.assumptions


def test_a_given_seed_is_an_assumption_and_a_sorted_table_a_warning():
    table = sorted_table(0)
    table.to_csv("d.csv", index=False)
    assert "sorted by their label" in run(f"fit d.csv --target y -o m.json {STUMP} --seed 0").stderr
    assert UNRELATED in certboost.load("m.json").certificate_.assumptions
    with pytest.warns(CertboostWarning) as warned:
        CertifiedClassifier(BoostClassifier(), random_state=0).fit(table[["x"]], table.y)
    assert any("sorted by their label" in str(warning.message) for warning in warned)


def test_sorting_by_a_feature_is_noticed_and_a_row_number_is_not():
    rng = np.random.default_rng(0)
    columns = {
        "row": np.arange(300),
        "age": rng.integers(18, 80, 300),
        "rare": np.arange(300) > 297,
    }
    table, y = pd.DataFrame(columns).assign(town=rng.choice([*"abc"], 300)), rng.random(300) < 0.5
    assert not sign_of_sorting(table, y)
    for name in "age", "town":
        assert f"column '{name}'" in sign_of_sorting(table.sort_values(name), y)[0]


ROUNDINGS = {
    "2 decimals": lambda scores: scores.round(2),
    "4 decimals": lambda scores: scores.round(4),
    "6 decimals": lambda scores: scores.round(6),
    "cut off": lambda scores: np.floor(scores * 1000) / 1000,
    "3 digits": lambda scores: np.array([float(f"{score:.3g}") for score in scores]),
    "32 bits": lambda scores: scores.astype(np.float32),
    "rounded, in 32 bits": lambda scores: scores.round(4).astype(np.float32).astype(float),
    "16 bits": lambda scores: scores.astype(np.float16),
    "another batch": lambda scores: scores * (1 - 2e-5),
}


@pytest.mark.parametrize("written", ROUNDINGS.values(), ids=ROUNDINGS)
@pytest.mark.parametrize("as_odds", [False, True], ids=["probabilities", "log-odds"])
def test_rows_that_were_not_counted_are_not_answered_once_unrounded(written, as_odds):
    rng = np.random.default_rng(0)
    chances = rng.choice([7 / 12, 59 / 60, 1 / 70], 3000, p=[0.3, 0.35, 0.35])
    scores, cutoff = (np.log(chances / (1 - chances)), 0) if as_odds else (chances, 0.5)
    y = rng.random(3000) < chances
    certificate = certify_scores(written(scores), y, cutoff=cutoff, max_answer_error=0.05)
    assert np.array_equal(certificate.answers(abs(scores - cutoff)), chances != 7 / 12)


def test_claims_hold_whichever_way_a_tie_is_decided():
    rng = np.random.default_rng(0)
    scores = rng.choice([0.05, 0.5, 0.9], 3000)
    y = 1 * (rng.random(3000) < scores)
    rates = ["recall", "specificity", "precision", "npv", "f1"]
    options = {"per_class": True, "metrics": [*rates, "error_gap"], "by": np.arange(3000) % 2}
    tied = certify_scores(scores, y, cutoff=0.5, **options)
    assert tied.claim("precision", 0).bound < 0.725
    for decided in scores > 0.5, scores >= 0.5, np.where(scores == 0.5, 1 - y, scores > 0.5):
        claims = certboost.certify_predictions(1 * decided, y, **options).claims
        assert all(a.strength <= b.strength for a, b in zip(tied.claims, claims, strict=True))


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    x = rng.normal(size=1200)
    rows = pd.DataFrame({"x": x, "y": np.where(x + rng.normal(size=1200) / 2 > 0, "yes", "no")})
    rows[600:].to_csv("train.csv", index=False)
    run(f"fit train.csv --target y -o m.json {STUMP}")
    return rows[:600].copy()


@pytest.mark.parametrize(
    "line",
    [
        f"fit d.csv --target y -o new.json {STUMP}",
        "certify m.json --data d.csv",
        "certify m.json --data d.csv --ledger looks.json",
        "certify --scores d.csv --target y --pos-label yes",
    ],
)
def test_rows_with_no_label_are_among_the_conditions(line, table):
    table.assign(y=table.y.mask(table.index < 217)).to_csv("d.csv", index=False)
    certificate = certificate_of(line)
    assert "217 of the 600 rows have no label, and were left out." in certificate["notes"]
    assert "The rows with no label are like the rest." in certificate["assumptions"]


def test_a_reading_option_that_changes_the_inputs_is_among_the_conditions(table):
    table.assign(x=table.x.mask(table.index < 50, -999)).to_csv("d.csv", index=False)
    for mark, matters in ("-999", True), ("-1234", False):
        assumed = certificate_of(f"certify m.json --data d.csv --missing {mark}")["assumptions"]
        assert any(f"--missing {mark}" in sentence for sentence in assumed) == matters
    for line in (
        "certify m.json --data d.csv --ledger l.json --require 0.9",
        "monitor m.json d.csv --state s.json --limit 0.9",
    ):
        assert "with --missing -999" in run(f"{line} --missing -999").stderr


def test_claims_about_groups_say_so_everywhere(table):
    table.assign(client=table.index // 3).to_csv("d.csv", index=False)
    fitted = run(f"fit d.csv --target y -o g.json {STUMP} --group client --require 0.9").stdout
    failed = run("certify m.json --data d.csv --group client --require 0.01", 1).stdout
    run("export g.json --to sql -o g.sql")
    with open("g.sql") as query:
        header = " ".join(line[2:].strip() for line in query if line.startswith("--"))
    for text in fitted.split("Passed:")[1], failed.split("Failed:")[1], header:
        assert "on average over groups" in text.replace("\n", " ")


@pytest.mark.parametrize(
    ("kind", "copy", "real"),
    [
        ("--scores d.csv --pos-label yes", lambda t: 1 * (t.y == "yes"), lambda t: t.x),
        ("--predictions d.csv", lambda t: t.y, lambda t: np.where(t.x > 0, "yes", "no")),
    ],
)
def test_a_copy_of_the_label_does_not_win_unasked(kind, copy, real, table):
    table[["y"]].assign(model=real(table), truth=copy(table)).to_csv("d.csv", index=False)
    line = f"certify {kind} --target y" + " --cutoff 0.5" * ("scores" in kind)
    assert "'truth' equals the label on every row" in run(line, 2).stderr
    assert "equals the label" not in run(f"{line} --use model").output
    assert "Warning: Column 'truth' equals the label" in run(f"{line} --use truth").stderr


def test_a_copy_of_the_label_in_a_frame_is_warned_of(table):
    scores = table[["x"]].assign(copy=np.where(table.y == "yes", 1, -1))
    with pytest.warns(certboost.CertboostWarning, match="'copy' equals the label"):
        certboost.certify_scores(scores, table.y, pos_label="yes")
