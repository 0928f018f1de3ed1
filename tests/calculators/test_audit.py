import json

import pytest

from certboost import InputError, audit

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
