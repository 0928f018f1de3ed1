import json
import math

import pytest
from click.testing import CliRunner

from certboost import InputError, audit, bounds
from certboost._cli import main
from certboost.bounds import Votes

SEARCH = {"count": 8, "n": 200, "theta": 0.2, "rows": "held-out", "models": 100, "thresholds": 10}
THRESHOLD, CLASS, TRAINING = "threshold-selection", "class-complexity", "training-margins"


@pytest.mark.parametrize(
    ("changes", "valid_bound", "errors"),
    [
        ({}, 0.1224270424, (THRESHOLD, CLASS)),
        ({"thresholds": "any"}, 0.1317872414, (THRESHOLD, CLASS)),
        ({"thresholds": 1}, 0.1071914901, (CLASS,)),
        ({"thresholds": "any", "about": "error"}, 0.1071914901, (CLASS,)),
        ({"theta": -0.2}, 0.1224270424, (THRESHOLD, CLASS)),
        ({"n": 100, "models": 1, "thresholds": "any"}, 0.1860113130, (THRESHOLD,)),
        ({"n": 100, "models": 1, "thresholds": "any", "band": "dkw"}, 0.2023873415, (THRESHOLD,)),
        ({"n": 100, "models": 1, "thresholds": 1}, 0.1397171192, ()),
    ],
)
def test_the_verdict_turns_at_the_valid_bound(changes, valid_bound, errors):
    low = audit(claimed=valid_bound - 1e-8, **SEARCH | changes)
    high = audit(claimed=valid_bound + 1e-8, **SEARCH | changes)
    assert low.valid_bound == high.valid_bound == pytest.approx(valid_bound, rel=1e-9)
    assert (low.supported, low.errors, high.supported, high.errors) == (False, errors, True, ())


@pytest.mark.parametrize(
    ("changes", "errors", "remark"),
    [
        ({"rows": "training", "models": 1}, (CLASS, TRAINING), "describe the sample"),
        ({"rows": "unknown", "models": 1}, (), "not known whether"),
        ({"models": "unknown"}, (CLASS,), "not known how many"),
        ({"about": "error", "theta": -0.1, "models": 1}, (), "bound no error"),
    ],
)
def test_some_evidence_gives_no_figure(changes, errors, remark):
    verdict = audit(claimed=0.99, **SEARCH | {"thresholds": 1} | changes)
    assert (verdict.supported, verdict.valid_bound, verdict.errors) == (False, None, errors)
    assert remark in verdict.remarks[0]
    assert json.loads(json.dumps(verdict.to_dict())) == verdict.to_dict()


def test_a_figure_can_stand_where_its_argument_does_not():
    verdict = audit(claimed=0.1266, **SEARCH)
    assert verdict.supported
    assert "Hoeffding's inequality does not give this figure" in verdict.remarks[0]
    assert audit(claimed=0.1974, **SEARCH).remarks == ()


def test_the_named_band_is_used_even_where_another_is_tighter():
    middle = SEARCH | {"count": 100, "thresholds": "any", "claimed": 0.5}
    assert audit(**middle).valid_bound > audit(**middle, band="ks").valid_bound


@pytest.mark.parametrize(
    "changes",
    [{"claimed": 12.66}, {"theta": float("nan")}, {"count": 201}, {"models": 0}, {"about": "loss"}],
)
def test_bad_input_is_named(changes):
    with pytest.raises(InputError, match="must be"):
        audit(**SEARCH | {"claimed": 0.1} | changes)


def test_defaults_are_printed_as_assumptions():
    bare = {"count": 8, "n": 100, "theta": 0.2, "claimed": 0.14, "rows": "held-out"}
    verdict = audit(**bare)
    assert verdict.supported
    assert verdict.checklist["predictors"] == "assumed: M = 1, fixed in advance"
    assert verdict.checklist["threshold"] == "assumed: J = 1, fixed in advance"
    assert len(verdict.to_dict()["assumptions"]) == 2
    assert "--models" not in repr(audit(**bare, models=1))
    assert "assumed" not in repr(audit(**bare, models=1, thresholds=1)).lower()
    printed = command("--count 8 --n 100 --theta 0.2 --claimed 0.14 --rows held-out").stdout
    assert printed == f"{verdict}\n"


VOTE = {"count": 500, "n": 10_000, "theta": 0.5, "rows": "training", "models": Votes(size=1000)}
VOTE_FLAGS = "--count 500 --n 10000 --theta 0.5 --rows training"
COMPLEXITY = math.sqrt(2 * math.log(1000) / 10_000)
FIXED_THETA = 0.05 + 4 * COMPLEXITY + math.sqrt(math.log(20) / 20_000)
ANY_THETA = 0.05 + 8 * COMPLEXITY + math.sqrt(math.log(2) / 1e4) + math.sqrt(math.log(40) / 2e4)


def command(line):
    return CliRunner().invoke(main, ["audit", *line.split()], catch_exceptions=False)


@pytest.mark.parametrize(
    ("changes", "valid_bound"),
    [
        ({"theorem": "schapire", "thresholds": "any"}, 0.3048216956),
        ({"theorem": "schapire", "count": 50_000, "n": 10**6, "theta": 0.2}, 0.1194155308),
        ({"theorem": "kth_margin"}, 0.4571144728),
        ({"theorem": "rademacher"}, FIXED_THETA),
        ({"theorem": "rademacher", "thresholds": "any"}, ANY_THETA),
    ],
)
def test_a_claim_from_training_margins_turns_at_its_theorem(changes, valid_bound):
    low, high = (audit(claimed=valid_bound + gap, **VOTE | changes) for gap in (-1e-8, 1e-8))
    assert high.valid_bound == pytest.approx(valid_bound, rel=1e-9)
    assert (low.supported, high.supported, high.errors) == (False, True, ())
    assert high.checklist["population"] == "the error"


@pytest.mark.parametrize(
    ("changes", "errors"),
    [
        ({"theorem": "rademacher", "thresholds": "any", "claimed": 0.22}, (THRESHOLD,)),
        ({"theorem": "rademacher", "thresholds": "any", "claimed": 0.07}, (THRESHOLD, CLASS)),
        ({"theorem": "schapire", "thresholds": "any", "claimed": 0.07}, (CLASS,)),
        ({"theorem": "schapire", "claimed": 0.05}, (CLASS, TRAINING)),
        ({"theorem": "schapire", "models": Votes(cuts="sample", n_features=9)}, (CLASS,)),
        ({"theorem": "schapire", "models": Votes(vc_dimension=3)}, (CLASS,)),
        ({"theorem": "sampled_vote", "models": 200}, (CLASS,)),
        ({"theorem": "finite_class"}, (CLASS, TRAINING)),
        ({"theorem": "schapire", "about": "margin"}, ()),
        ({"theorem": "schapire", "theta": 3.5}, ()),
    ],
)
def test_the_error_in_a_claim_from_training_margins_is_named(changes, errors):
    verdict = audit(**VOTE | {"claimed": 0.9} | changes)
    assert (verdict.supported, verdict.errors) == (False, errors)
    assert verdict.remarks


@pytest.mark.parametrize("theorem", ["dirichlet", "occam"])
def test_a_count_never_supports_less_than_the_margins_do(theorem):
    margins = [-0.2] * 100 + [0.2] * 400 + [0.6] * 9500
    counted = (100, 10_000) if theorem == "occam" else (margins,)
    evidence = bounds.Evidence(rows="training", predictors=VOTE["models"])
    whole = getattr(bounds, theorem)(*counted, [2, 2, 1], evidence).value
    assert whole < audit(claimed=1, theorem=theorem, weights=[2, 2, 1], **VOTE).valid_bound < 1
    with pytest.raises(InputError, match="weights"):
        audit(claimed=1, theorem=theorem, **VOTE)


def test_a_count_of_any_size_takes_no_memory():
    huge = VOTE | {"count": 10**13, "n": 10**15, "models": Votes(cuts="sample", n_features=9)}
    assert audit(claimed=0.0101, theorem="rademacher", **huge).supported


@pytest.mark.parametrize(
    ("flags", "status", "text"),
    [
        ("--theorem schapire --voters 1000", 0, "0.30483"),
        ("--theorem schapire --cuts declared --features 9 --depth 1 --grid 499", 0, "0.30483"),
        ("--theorem schapire --cuts sample --features 9 --depth 1", 1, "class-complexity"),
        ("--theorem rademacher --vc-dimension 1", 0, "VC dimension 1"),
        ("--theorem occam --voters 1000 --weights 2,2,1", 0, "Occam"),
        ("--theorem schapire", 1, "class-complexity"),
        ("--voters 1000", 1, "Name a theorem"),
        ("--theorem schapire --voters 1000 --models 3", 2, "just one of"),
        ("--theorem schapire --voters 0", 2, "must be at least 1"),
        ("--theorem schapire --cuts float32 --features 9", 2, "--depth"),
        ("--theorem occam --voters 1000 --weights 2,x", 2, "--weights"),
        ("--theorem tandem --voters 1000", 2, "not on a count"),
        ("--theorem vapnik --voters 1000", 2, "'schapire'"),
    ],
)
def test_the_command_takes_a_class_and_a_theorem(flags, status, text):
    result = command(f"{VOTE_FLAGS} --claimed 0.31 {flags}")
    assert result.exit_code == status
    assert text in " ".join(result.output.split())
