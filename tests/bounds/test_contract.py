"""What every bound in the catalogue must do."""

import inspect
from dataclasses import astuple, replace

import numpy as np
import pytest

from certboost import InputError, Refused, bounds
from certboost.bounds import THEOREMS, Evidence, Votes

pytestmark = pytest.mark.filterwarnings("error")

GRID = Votes(cuts="pilot", n_features=5, n_cuts=50)
LISTED = Evidence(rows="held-out", predictors=3, thresholds=2)
TRAINED = Evidence(rows="training", predictors=GRID, thresholds="any")
FOR_LISTS = ["finite_class", "uniform_band", "any_cutoff"]
FOR_VOTES = [name for name in THEOREMS if name not in FOR_LISTS]
ON_MARGINS = [name for name in FOR_VOTES if name != "occam"]
CLASSICAL = ["schapire", "kth_margin", "first_order", "tandem", "chebyshev_cantelli"]

every_bound = pytest.mark.parametrize("name", THEOREMS)


def apply(name, count=120, n=6000, evidence=None, **changes):
    """The bound on a sample in which `count` of `n` rows are misclassified."""
    function = getattr(bounds, name)
    given = {"count": count, "errors": count, "false_positives": count, "false_negatives": 0}
    given |= {"n": n, "weights": [2, 2, 1]}
    given["evidence"] = evidence or (LISTED if name in FOR_LISTS else TRAINED)
    if name in ON_MARGINS:
        given["margins"] = np.repeat([-0.2, 0.6], [count, n - count])
    wanted = inspect.signature(function).parameters
    return function(**{key: value for key, value in given.items() if key in wanted} | changes)


def trained(**changes):
    return replace(TRAINED, predictors=replace(GRID, **changes))


def test_the_catalogue_lists_every_public_bound():
    functions = {name for name in bounds.__all__ if inspect.isfunction(getattr(bounds, name))}
    assert functions - {"best_of", "training_margin_product"} == set(THEOREMS)


@every_bound
def test_carries_its_statement_and_delta(name):
    bound = apply(name, delta=0.01)
    assert (bound.theorem, bound.delta) == (THEOREMS[name], 0.01)
    assert all(astuple(bound.theorem))
    assert type(bound.value) is float
    assert 0.02 < bound.value < 1
    assert repr(bound.value) in repr(bound)


@every_bound
def test_rises_with_the_count_and_the_confidence_and_falls_with_rows(name):
    for values in (
        [apply(name, count=count) for count in (0, 1, 120, 600)],
        [apply(name, delta=delta) for delta in (0.5, 0.05, 1e-3, 1e-9)],
        [apply(name, count=n // 50, n=n) for n in (100_000, 20_000, 6000)],
        [apply(name, n=n) for n in (100_000, 20_000, 6000)],
    ):
        assert np.all(np.diff([bound.value for bound in values]) > 0)


@every_bound
def test_rises_with_the_class(name):
    wider = replace(LISTED, predictors=300)
    wider = wider if name in FOR_LISTS else trained(n_features=50, n_cuts=5000)
    assert apply(name, evidence=wider).value > apply(name).value


@every_bound
@pytest.mark.parametrize("delta", [5e-324, 1e-300, 0.05, 1 - 1e-12])
@pytest.mark.parametrize(("count", "n"), [(0, 1), (1, 1), (0, 7), (0, 8), (49, 50), (50, 50)])
def test_is_finite_at_the_extremes(name, count, n, delta):
    bound = apply(name, count, n, delta=delta)
    assert 0 < bound.value <= 1
    assert bound.vacuous or count < n
    assert ("vacuous" in repr(bound)) == bound.vacuous


@every_bound
def test_is_rounded_upward(name, monkeypatch):
    value = apply(name).value
    monkeypatch.setattr("certboost.bounds._binomial._ULP", 0.0)
    assert value > apply(name).value


@pytest.mark.parametrize("name", ON_MARGINS)
@pytest.mark.parametrize("margin", [-1.0, 0.0, 1e-310])
def test_margins_of_zero_or_less_certify_nothing(name, margin):
    assert apply(name, margins=np.full(500, margin)).vacuous


@pytest.mark.parametrize("name", FOR_VOTES)
def test_a_huge_class_is_finite(name):
    assert apply(name, evidence=trained(levels=[50_000], depth=16)).vacuous


@pytest.mark.parametrize("name", ["occam", "dirichlet", "first_order", "tandem"])
def test_weights_are_checked(name):
    assert apply(name, weights=[]).vacuous
    assert 0 < apply(name, weights=[1e308, 1e308, 1]).value <= 1
    with pytest.raises(InputError, match="positive"):
        apply(name, weights=[1, -1])
    with pytest.raises(InputError, match="only 102 voters"):
        apply(name, weights=[1] * 103)


@every_bound
@pytest.mark.parametrize("delta", [0, 1, -0.1, 5, float("nan"), "0.05", None])
def test_a_bad_delta_is_named(name, delta):
    with pytest.raises(InputError, match="delta must be strictly between 0 and 1"):
        apply(name, delta=delta)


@pytest.mark.parametrize("name", [*FOR_LISTS, "occam"])
@pytest.mark.parametrize(("count", "n"), [(-1, 9), (10, 9), (0, 0), (100 * 0.29, 100), (1, 10**25)])
def test_a_bad_count_is_named(name, count, n):
    with pytest.raises(InputError, match="must be"):
        apply(name, count, n)


@pytest.mark.parametrize("name", ON_MARGINS)
@pytest.mark.parametrize("margins", [[], [np.nan], [[0.1]], [[0.1], []], ["a"], None])
def test_bad_margins_are_named(name, margins):
    with pytest.raises(InputError, match="margins"):
        apply(name, margins=margins)


@every_bound
@pytest.mark.parametrize("field", ["rows", "predictors"])
def test_unknown_refuses(name, field):
    evidence = replace(LISTED if name in FOR_LISTS else TRAINED, **{field: "unknown"})
    with pytest.raises(Refused, match="not known"):
        apply(name, evidence=evidence)


@pytest.mark.parametrize(
    ("names", "evidence", "reason", "repair"),
    [
        (FOR_LISTS, replace(LISTED, rows="training"), "fitted to these rows", "never saw"),
        (FOR_LISTS, replace(LISTED, predictors=GRID), "does not make", "covers all votes"),
        (["finite_class"], replace(LISTED, thresholds="any"), "from the data", "uniform_band"),
        (["finite_class"], replace(LISTED, thresholds="unknown"), "not known", "thresholds=J"),
        (["rademacher"], replace(TRAINED, thresholds=4), "4 thresholds", "'any'"),
        (FOR_VOTES, replace(TRAINED, predictors=1), "number of predictors", "Votes"),
        (FOR_VOTES, trained(real_valued=True), "real-valued", "discrete"),
        (FOR_VOTES, trained(n_classes=3), "two classes", "held-out"),
        (set(FOR_VOTES) - {"rademacher"}, trained(cuts="sample", n_cuts=None), "distinct", "pilot"),
        (CLASSICAL, trained(cuts="anchored", n_cuts=None), "own values", "dirichlet"),
    ],
)
def test_evidence_outside_the_theorem_is_refused(names, evidence, reason, repair):
    for name in names:
        with pytest.raises(Refused, match=f"{reason}.*{repair}"):
            apply(name, evidence=evidence)


@pytest.mark.parametrize("name", ON_MARGINS)
def test_unnormalised_margins_are_refused(name):
    with pytest.raises(Refused, match="Divide y·f by the sum"):
        apply(name, margins=[0.5, 3.2])


def test_free_parameters_outside_the_theorem_are_refused():
    with pytest.raises(Refused, match="whole-number weights"):
        apply("occam", weights=[1.5, 1])
    with pytest.raises(Refused, match="not among the 16"):
        apply("dirichlet", at=(256, 0.1))
    with pytest.raises(Refused, match="no others may be tried"):
        apply("rademacher", evidence=replace(TRAINED, thresholds=2), theta=[0.2, 0.4, 0.6])


def test_the_best_of_several_bounds_pays_for_each():
    several = [apply(name, delta=0.01) for name in FOR_VOTES]
    best = bounds.best_of(*several)
    assert (best.value, best.delta) == (min(b.value for b in several), pytest.approx(0.09))
    with pytest.raises(Refused, match="different quantities"):
        bounds.best_of(apply("finite_class"), apply("occam"))
    with pytest.raises(Refused, match="add up to 1"):
        bounds.best_of(*[apply("occam", delta=0.5)] * 2)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Evidence(rows="test"),
        lambda: Evidence(predictors=0),
        lambda: Evidence(predictors="any"),
        lambda: Evidence(thresholds=2.5),
        lambda: Votes(cuts="pilot", n_features=3),
        lambda: Votes(cuts="anchored", n_features=3, n_cuts=9),
        lambda: Votes(cuts="anchored", n_features=0),
        lambda: bounds.finite_class(1, 9, "held-out"),
    ],
)
def test_malformed_evidence_is_bad_input(make):
    with pytest.raises(InputError):
        make()
