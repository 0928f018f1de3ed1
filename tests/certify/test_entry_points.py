"""Every way to a certificate takes one route, and so refuses the same things."""

import itertools
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

import certboost
from certboost import BoostClassifier, CertboostWarning, CertifiedClassifier, InputError, Refused
from tests.samples import run

N = 240
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"x": RNG.normal(size=2 * N), "site": np.arange(2 * N) // 2 % 3})
TABLE = TABLE.assign(y=1 * (TABLE.x + RNG.normal(size=2 * N) / 2 > 0), client=np.arange(2 * N) // 2)
TABLE = TABLE.assign(w=RNG.uniform(1, 3, 2 * N), score=1 / (1 + np.exp(-4 * TABLE.x)))
TABLE = TABLE.assign(said=1 * (TABLE.x > 0), old=1 * (TABLE.x > 0.5), day=TABLE.client // 4)
OLD, FRESH = TABLE[:N], TABLE[N:]

# Each option as Python takes it, and as the commands do. A reference depends on the entry point.
OPTIONS = {
    "per_class": ({"per_class": True}, "--per-class"),
    "abstain": ({"max_answer_error": 0.4}, "--max-answer-error 0.4"),
    "margins": ({"margin_thresholds": [0, 0.1]}, "--margin-thresholds 0,0.1"),
    "band": ({"margin_thresholds": "all"}, "--margin-thresholds all"),
    "groups": ({"groups": FRESH.client}, "--group client"),
    "by": ({"by": FRESH.site}, "--by site"),
    "weights": ({"weights": FRESH.w, "max_weight": 3}, "--weight w --max-weight 3"),
    "prevalence": ({"prevalence": 0.1}, "--prevalence 0.1"),
    "costs": ({"costs": {1: 3}}, "--cost 1=3"),
    "require": ({"require": {"error": 0.9}}, "--require 0.9"),
    "time": ({"time": FRESH.day}, "--time day"),
    "anytime": ({"anytime": True}, "--anytime"),
    "against": ({"against": None}, "--against"),
    "min_recall": ({"min_recall": 0.5}, "--min-recall 0.5"),
    "min_precision": ({"min_precision": 0.3}, "--min-precision 0.3"),
    "false_alarms": ({"max_false_positive_rate": 0.6}, "--max-false-positive-rate 0.6"),
    **{
        name: ({"metrics": [name]}, f"--metrics {name}")
        for name in ("recall", "f1", "balanced_error", "brier", "auc")
    },
}
TARGETS = {"min_recall", "min_precision", "false_alarms"}
ONLY_IN_A_FIT = TARGETS | {"time"}
# The pairs that no theorem covers, wherever they are asked for.
UNCOVERED = {
    "groups": "band weights prevalence f1 auc",
    "weights": "abstain margins band against auc prevalence",
    "prevalence": "abstain margins band by against brier min_precision",
    "abstain": "min_recall min_precision false_alarms",
    "anytime": "abstain margins band groups by weights prevalence costs against brier auc",
}
NOWHERE = {frozenset([one, other]) for one, many in UNCOVERED.items() for other in many.split()}
# With no training rows, nothing can fix the cut-offs. In a fit, costs choose a threshold.
NOT_ON_GIVEN_ROWS, NOT_IN_A_FIT = frozenset(["groups", "abstain"]), frozenset(["costs", "abstain"])
# Predictions come with no list of classes, and a later look might find another.
NOT_ON_PREDICTIONS = {frozenset(["anytime", name]) for name in ("per_class", "balanced_error")}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("entry")
    FRESH.to_csv(folder / "fresh.csv", index=False)
    for name, n_rounds in ("model", 4), ("reference", 1):
        BoostClassifier(n_estimators=n_rounds).fit(OLD[["x"]], OLD.y).save(folder / f"{name}.json")
    return folder


def in_python(names, against=None):
    options = {"metrics": []}
    for name in names:
        given = dict(OPTIONS[name][0])
        options["metrics"] += given.pop("metrics", [])
        options |= given
    return options | ({"against": against} if "against" in names else {})


def by_command(line, names, against=""):
    flags = [f"{OPTIONS[name][1]} {against * (name == 'against')}" for name in names]
    result = run(*" ".join([line, *flags]).split())
    if result.exit_code:
        raise (Refused if "Refused:" in result.stderr else InputError)(result.stderr)


def with_a_model(folder, names, **more):
    model, reference = (certboost.load(folder / f"{name}.json") for name in ("model", "reference"))
    certboost.certify(model, FRESH[["x"]], FRESH.y, **in_python(names, reference) | more)


def with_scores(folder, names, **more):
    certboost.certify_scores(FRESH.score, FRESH.y, cutoff=0.5, **in_python(names, FRESH.old) | more)


def with_predictions(folder, names, **more):
    certboost.certify_predictions(FRESH.said, FRESH.y, **in_python(names, FRESH.old) | more)


def in_a_fit(folder, names, learner=None, **more):
    options = in_python(names) | more
    per_row = {name: options.pop(name, None) for name in ("groups", "by", "weights", "time")}
    learner = learner or BoostClassifier(n_estimators=4)
    model = CertifiedClassifier(learner, holdout=0.5, random_state=0, **options)
    model.fit(FRESH[["x"]], FRESH.y, **per_row).verify(FRESH[["x"]], FRESH.y, **per_row)


def by_certify(folder, names, more=""):
    line = f"certify {folder}/model.json --data {folder}/fresh.csv {more}"
    by_command(line, names, f"{folder}/reference.json")


def by_certify_scores(folder, names, more=""):
    line = f"certify --scores {folder}/fresh.csv --target y --use score --cutoff 0.5 {more}"
    by_command(line, names, "old")


def by_fit(folder, names, more=""):
    learner = "--algorithm discrete --rounds 4 --depth 1 --drop score,said,old --holdout 0.5"
    by_command(f"fit {folder}/fresh.csv --target y -o {folder}/out.json {learner} {more}", names)


ONLY_ON_GIVEN_ROWS = {"margins", "band", "against", "anytime"}
LACKS = {
    with_a_model: ONLY_IN_A_FIT,
    with_scores: ONLY_IN_A_FIT,
    with_predictions: ONLY_IN_A_FIT | {"abstain", "margins", "band", "brier", "auc"},
    in_a_fit: ONLY_ON_GIVEN_ROWS,
    by_certify: ONLY_IN_A_FIT,
    by_certify_scores: ONLY_IN_A_FIT,
    by_fit: ONLY_ON_GIVEN_ROWS,
}


def is_refused(entry, *arguments, **options):
    try:
        entry(*arguments, **options)
    except Refused:
        return True
    return False


@pytest.mark.filterwarnings("ignore::certboost.CertboostWarning")
@pytest.mark.parametrize("entry", LACKS, ids=lambda entry: entry.__name__)
def test_every_pair_of_options_is_certified_or_refused_as_the_theorems_say(entry, folder):
    offered = [name for name in OPTIONS if name not in LACKS[entry]]
    pairs = set(map(frozenset, itertools.combinations(offered, 2))) - {
        frozenset(["margins", "band"])
    }
    expected = pairs & {
        *NOWHERE,
        NOT_IN_A_FIT if entry in (in_a_fit, by_fit) else NOT_ON_GIVEN_ROWS,
        *(NOT_ON_PREDICTIONS if entry is with_predictions else ()),
    }
    if entry.__name__.startswith("by_"):  # The commands share the rest with Python, and are slower.
        pairs = expected | {frozenset([name]) for name in offered}
    assert {pair for pair in pairs if is_refused(entry, folder, sorted(pair))} == expected


class Untrainable(BoostClassifier):
    def fit(self, X, y):
        raise AssertionError("it was trained")


def test_a_fit_refuses_before_it_trains(folder):
    for pair in NOWHERE | {NOT_IN_A_FIT}:
        assert pair & ONLY_ON_GIVEN_ROWS or is_refused(in_a_fit, folder, pair, Untrainable())


@pytest.mark.parametrize("name", [name for name in OPTIONS if name != "require"])
def test_what_covers_only_the_error_refuses_every_other_option(name, folder):
    if name not in ONLY_ON_GIVEN_ROWS:
        assert is_refused(in_a_fit, folder, [name], method="occam")
        assert is_refused(by_fit, folder, [name], "--method margin")
    if name not in ONLY_IN_A_FIT:
        for entry in by_certify, by_certify_scores:
            assert is_refused(entry, folder, [name], f"--ledger {folder}/ledger.json")
        assert not (folder / "ledger.json").exists()


@pytest.mark.parametrize("rows", ["training", "unknown"])
def test_rows_that_are_not_held_out_are_refused(rows, folder):
    for entry in with_a_model, with_scores, with_predictions:
        assert is_refused(entry, folder, [], rows=rows)
    for entry in by_certify, by_certify_scores:
        assert is_refused(entry, folder, [], f"--rows {rows}")


@pytest.mark.parametrize(
    ("options", "flags", "words"),
    [
        ({"metrics": ["accuracy"]}, "--metrics accuracy", "not a metric. Choose among recall"),
        ({"metrics": ["error_gap"]}, "--metrics error_gap", "Name them with by"),
        ({"metrics": ["cost"]}, "--metrics cost", "needs costs"),
        ({"costs": {7: 2}}, "--cost 7=2", "names 7, but the classes are 0, 1"),
        ({"require": {"recall": 90}}, "--require recall=90", "between 0 and 1"),
        ({"max_weight": 3}, "--max-weight 3", "go together"),
        ({"prevalence": 1.5}, "--prevalence 1.5", "between 0 and 1"),
    ],
)
def test_bad_options_get_the_same_message(options, flags, words, folder):
    for entry in LACKS:
        with pytest.raises(InputError, match=words):
            entry(folder, [], flags) if "by_" in entry.__name__ else entry(folder, [], **options)


@pytest.fixture(scope="module")
def grouped(folder):
    model = CertifiedClassifier(BoostClassifier(n_estimators=4), random_state=0)
    model.fit(OLD[["x"]], OLD.y, groups=OLD.client).save(folder / "grouped.json")
    return model


def test_a_grouped_model_is_refused_on_rows_whose_groups_repeat(grouped, folder):
    loaded, ledger = certboost.load(folder / "grouped.json"), folder / "grouped-ledger.json"
    holdout = certboost.Holdout(FRESH, FRESH.y, ledger=ledger)
    unspent, line = ledger.read_bytes(), f"certify {folder}/grouped.json --data {folder}/fresh.csv"
    for attempt in (
        lambda: certboost.certify(grouped, FRESH, FRESH.y),
        lambda: certboost.certify(loaded, FRESH, FRESH.y),
        lambda: certboost.certify(make_pipeline(loaded), FRESH, FRESH.y),
        lambda: holdout.certify(loaded),
        lambda: holdout.meets(loaded, 0.5),
        lambda: by_command(line, []),
    ):
        with pytest.raises(Refused, match="fitted with 'client' as its groups"):
            attempt()
    assert ledger.read_bytes() == unspent
    assert certboost.certify(loaded, FRESH, FRESH.y, groups=FRESH.client).n == N // 2
    assert not certboost.certify(loaded, FRESH[::2], FRESH.y[::2]).notes


def test_a_grouped_model_gets_a_warning_where_its_groups_cannot_be_checked(grouped):
    X = FRESH[["x"]]
    for attempt in (
        certboost.Holdout(X, FRESH.y).certify,
        lambda m: certboost.certify(m, X, FRESH.y),
    ):
        with pytest.warns(CertboostWarning, match="fitted to rows in groups"):
            assert "fitted to rows in groups" in " ".join(attempt(grouped).notes)


def test_slices_that_cut_through_groups_need_training_rows(folder):
    options = {"groups": FRESH.client, "by": np.arange(N) % 3}
    assert is_refused(with_a_model, folder, [], **options)
    assert not is_refused(in_a_fit, folder, [], **options)


def test_one_file_makes_a_certificate_and_none_patches_it():
    sources = {p.name: p.read_text("utf-8") for p in Path(certboost.__file__).parent.rglob("*.py")}
    made, patched = r"(?<!class )\bCertificate\(", r"replace\(\s*(\w+\.)?_?certificate\b"
    assert [name for name, text in sources.items() if re.search(made, text)] == ["issue.py"]
    assert [name for name, text in sources.items() if re.search(patched, text)] == []
