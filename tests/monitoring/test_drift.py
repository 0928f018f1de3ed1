import numpy as np
import polars as pl
import pytest
from scipy import sparse

from certboost import BoostClassifier, Refused
from certboost._model.profile import profile_rows
from certboost._monitoring.drift import tell_drift
from tests.samples import certified, loans, run

NEW, _ = loans(500, seed=99)
EVERY_FIFTH = pl.int_range(pl.len()) % 5 == 0


def drift(model, X):
    return " ".join(map(str, model.drift(X)))


@pytest.fixture(scope="module", params=[("no", "yes"), ("low", "middle", "high")], ids=len)
def model(request):
    return certified().fit(*loans(3000, labels=request.param))


@pytest.mark.parametrize("method", ["holdout", "folds", "margin", "occam"])
@pytest.mark.parametrize("n_certified", [100, 1500])
def test_it_is_quiet_on_the_same_population(method, n_certified):
    for seed in range(4):
        model = certified(method=method).fit(*loans(n_certified, seed))
        for n in 1, 10, 200, 5000:
            assert not drift(model, loans(n, 100 + seed)[0])


def test_it_is_quiet_when_new_levels_are_usual():
    def draw(n, seed):
        X, y = loans(n, seed)
        shops = [f"shop {k}" for k in np.random.default_rng(seed).zipf(1.2, n)]
        return X.with_columns(shop=pl.Series(shops)), y

    model, (new, _) = certified().fit(*draw(1000, 0)), draw(5000, 1)
    assert model.model_.schema.unseen(new)[3] > 1000
    assert not drift(model, new)


def test_it_is_quiet_on_a_few_large_groups():
    def draw(n_groups, seed):
        X, y = loans(n_groups, seed)
        groups = np.repeat(np.arange(n_groups), 50)
        return X[groups], y[groups], groups

    model = certified().fit(*draw(100, 0))
    assert not any(drift(model, draw(5, seed)[0]) for seed in range(1, 30))


def test_unseen_levels(model):
    moved = NEW.with_columns(region=pl.when(EVERY_FIFTH).then(pl.lit("mars")).otherwise("region"))
    assert drift(model, moved) == (
        "Column 'region' has levels never seen in training in 20.0% of these rows, against 0.0% "
        "of the certified rows."
    )


@pytest.mark.parametrize("column", ["age", "region"])
def test_a_jump_in_missing_values(model, column):
    gaps = NEW.with_columns(pl.when(~EVERY_FIFTH).then(column))
    assert f"Column '{column}' is missing in 20.0% of these rows" in drift(model, gaps)


def test_shifted_scores(model):
    assert "scores have shifted" in drift(model, NEW.with_columns(pl.col("income") * 1000))


def test_scores_that_shift_and_leave_the_classes_as_they_were():
    x = np.random.default_rng(0).normal(size=(3000, 1))
    y = x[:, 0] + np.random.default_rng(1).normal(size=3000) > 0
    assert "the score is at most" in drift(certified().fit(x, y), x * 5)


def test_sparse_rows_and_many_columns():
    x = np.random.default_rng(0).normal(size=(1000, 9))
    model = certified().fit(sparse.csr_array(x), x[:, 0] > 0)
    x[::2, 1:] = np.nan
    findings = model.drift(sparse.csr_array(x))
    assert [finding.column for finding in findings] == [f"x{j}" for j in range(1, 9)]
    with pytest.raises(Refused, match=r"'x5' is missing.* goes for 3 more of the columns\.$"):
        tell_drift(findings, strict=True)


def test_a_model_with_no_certified_rows_can_only_tell_of_unseen_levels():
    model = BoostClassifier(n_estimators=3).fit(*loans())
    assert model.drift(NEW.with_columns(pl.col("income") * 1000)) == []
    (finding,) = model.drift(NEW.with_columns(region=pl.lit("mars")))
    assert (finding.column, finding.share, finding.certified_share) == ("region", 1, None)


def test_no_rows_have_no_drift(model):
    assert model.drift(NEW[:0]) == []


@pytest.mark.parametrize("n_rows", [1, 500])
def test_the_findings_are_what_predict_prints(model, n_rows, tmp_path):
    rows = NEW.with_columns(region=pl.when(EVERY_FIFTH).then(pl.lit("mars")).otherwise("region"))
    model.save(tmp_path / "model.json")
    rows[:n_rows].write_csv(tmp_path / "new.csv")
    (finding,) = model.drift(rows[:n_rows])
    assert (finding.kind, finding.column) == ("unseen", "region")
    assert finding.share == (0.2 if n_rows > 1 else 1)
    printed = run("predict", tmp_path / "model.json", tmp_path / "new.csv").stderr
    assert printed.startswith(f"Warning: {finding}\n")


def test_the_profiles_of_batches_add_up_to_that_of_all_rows(model):
    schema, cuts = model.model_.schema, model.saved_.profile.score_cuts
    rows = NEW.with_columns(region=pl.when(EVERY_FIFTH).then(pl.lit("mars")).otherwise("region"))

    def profile(X, cuts=cuts):
        encoded = schema.encode(X)
        return profile_rows(
            model.model_, X, encoded, model.model_.ensemble.scores(encoded), cuts=cuts
        )

    assert profile(rows[:1]) + profile(rows[1:130]) + profile(rows[130:]) == profile(rows)
    with pytest.raises(ValueError, match="same score cuts"):
        profile(rows) + profile(rows, cuts[1:])
