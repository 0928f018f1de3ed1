import re

import matplotlib
import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from scipy.stats import beta
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from certboost import BoostClassifier, CertboostWarning, InputError, certify_predictions, plots
from certboost._sampling.split import draw_splits
from tests.report.pages import Page
from tests.samples import certified, loans, run

X, Y = loans()
HELD = draw_splits("holdout", len(Y), None, 0.3, seed=0)[0].held_out


@pytest.fixture(scope="module")
def model():
    return certified().fit(X, Y)


@pytest.fixture
def ax():
    return Figure().subplots()


def report(model, folder, *rows):
    model.report(folder / "report.html", *rows)
    return Page(folder / "report.html")


def test_the_command_writes_a_page_whose_figures_can_be_checked(tmp_path):
    data, saved, html = tmp_path / "loans.csv", tmp_path / "m.json", tmp_path / "r.html"
    labels = Y.clone().scatter(X["income"].arg_max(), "no")
    X.with_columns(labels).write_csv(data)
    model = certified(method="folds", per_class=True, max_answer_error=0.25).fit(X, labels)
    model.save(saved)
    assert run("report", saved, data, "-o", html).exit_code == 0
    page = Page(html)
    assert (page.sections[0], page.sections[-1], len(page.sections)) == ("Claims", "Sign-off", 10)
    assert not page.tags & {"script", "link", "iframe"}
    assert str(tmp_path) not in page.text
    for words in (
        *model.certificate_.assumptions,
        "Error within class 'yes'",
        "Error when answering",
        "A separate claim · δ = 0.05",
        "hold together with 90% confidence",
        f"line {np.argmin(model.estimator_.margins(X, labels)) + 2}",
        model.model_.digest,
    ):
        assert words in page.text
    command = re.search(r"certboost (bound .*?--delta [\d.]+)", page.text)[1]
    assert f"{model.certificate_.error_bound:.9f}"[:9] in run(*command.split(), "--json").stdout
    assert run("report", saved, data, "-o", data).exit_code == 2


def test_users_words_stay_text(tmp_path):
    names = {"income": "<script>alert(1)</script>", "age": "$\\frac{a}{$ \x01"}
    levels = {"north": "$5 to $10", "south": "]]>&<b>", "east": "東京"}
    classes = "_first $x^$", '"><img onerror=x>', "{{ 7 * 7 }}"
    X, y = loans(labels=classes)
    X = X.with_columns(pl.col("region").replace(levels)).rename(names)
    y = y.alias("</title><i>")
    with matplotlib.rc_context({"text.usetex": True}):
        page = report(certified(BoostClassifier(algorithm="real")).fit(X, y), tmp_path, X, y)
    assert not page.tags & {"script", "b", "i"}
    assert all(words in page.text for words in (names["income"], r"{$ \x01", "</title><i>"))
    assert {*levels.values(), classes[0], classes[2], r"$\frac{a}{$ \x01"} <= set(page.drawn)


@pytest.mark.parametrize(
    ("options", "groups", "why"),
    [({}, np.arange(600) // 2, "come in groups"), ({"method": "occam"}, None, "holds none out")],
)
def test_there_is_no_band_without_independent_held_out_rows(options, groups, why, tmp_path):
    model = certified(BoostClassifier(n_estimators=1), **options).fit(X, Y, groups)
    page = report(model, tmp_path, X, Y, groups)
    assert why in page.text
    assert "band" not in page.classes
    assert not any("limit" in words for words in page.drawn)


@pytest.mark.parametrize(
    ("options", "per_row", "why"),
    [
        ({"max_weight": 50}, {"weights": X["age"]}, "the claims weigh these"),
        ({"prevalence": 0.1, "pos_label": "yes"}, {}, "have another prevalence"),
    ],
)
def test_there_is_no_band_where_the_claims_are_about_other_shares(options, per_row, why, tmp_path):
    model = certified(BoostClassifier(n_estimators=1), **options).fit(X, Y, **per_row)
    model.report(tmp_path / "r.html", X, Y, **per_row)
    page = Page(tmp_path / "r.html")
    assert why in page.text
    assert "band" not in page.classes


def test_other_rows_are_described_and_never_called_held_out(model, tmp_path):
    with pytest.warns(CertboostWarning, match="cannot recount"):
        page = report(model, tmp_path, X[:100], Y[:100])
    assert "These are not the rows behind the certificate" in page.text
    assert "it matched" not in page.text
    assert "100 given rows" in page.drawn
    assert "band" not in page.classes


def test_a_vacuous_bound_does_not_look_like_a_useful_one(tmp_path):
    x, y = np.arange(12.0)[:, None] % 2, np.arange(12) % 2
    y[draw_splits("holdout", 12, None, 0.3, seed=0)[0].held_out] ^= 1
    page = report(certified().fit(x, y), tmp_path, x, y)
    assert "vacuous" in page.classes
    assert "Vacuous bound" in page.drawn
    assert "Certified" not in page.text


@pytest.mark.filterwarnings("ignore:No learner is better")
def test_an_empty_model_with_no_certificate(tmp_path):
    table = pl.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 1, 1, 0]})
    table.write_csv(tmp_path / "xor.csv")
    BoostClassifier().fit(table.drop("y"), table["y"]).save(tmp_path / "m.json")
    run("report", tmp_path / "m.json", tmp_path / "xor.csv", "-o", tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    assert "This model has no certificate" in page.text
    assert "uses no feature" in page.text
    assert "claim" not in page.classes


def test_trees_on_sparse_rows(tmp_path):
    x = sparse.random_array((300, 3), density=0.7, format="csr", random_state=0)
    y = np.digitize(x.sum(axis=1), [0.3, 0.9])
    model = certified(BoostClassifier(algorithm="logit", n_estimators=4, max_depth=2)).fit(x, y)
    assert "adds to the score on average" in report(model, tmp_path, x, y).text


def test_the_parts_of_the_bound(ax):
    guesses = np.column_stack([np.arange(200) < errors for errors in (20, 30, 40)])
    plots.bound(certify_predictions(guesses, np.zeros(200, bool)), ax=ax)
    ends = [bar.get_x() + bar.get_width() for bar in ax.patches]
    unpaid, paid = beta.isf([0.05, 0.05 / 3], 21, 180)
    np.testing.assert_allclose(ends, [0.1, unpaid, paid, paid], rtol=1e-8)


def test_the_band_lies_between_pointwise_limits_and_their_union(model, ax):
    band, held, _, _ = plots.margins(model, X, Y, ax=ax).lines
    counts = (model.estimator_.margins(X[HELD], Y[HELD]) <= held.get_xdata()[:, None]).sum(axis=1)
    np.testing.assert_allclose(held.get_ydata(), counts / 180)
    limits, counts = band.get_ydata()[counts < 180], counts[counts < 180]
    assert np.all(beta.isf(0.05, counts + 1, 180 - counts) < limits)
    assert np.all(limits <= beta.isf(0.05 / 180, counts + 1, 180 - counts))


def test_the_band_pays_for_the_choice_of_fold(ax):
    model = certified(method="folds", n_attempts=1000).fit(X, Y)
    with_no_rows = plots.margins(model, X, Y, ax=ax).lines[0].get_ydata()[0]
    assert with_no_rows > beta.isf(0.05 / 3000, 1, 200)


def test_the_band_and_the_bound_pay_for_the_choice_of_threshold(model):
    axes = Figure().subplots(1, 3)
    chosen = certified(min_recall=0.7, pos_label="yes").fit(X, Y)
    plain, paid = (
        plots.margins(each, X, Y, ax=ax).lines[0].get_ydata()[0]
        for each, ax in zip((model, chosen), axes, strict=False)
    )
    assert paid > plain
    certificate, n_tried = chosen.certificate_, len(chosen.certificate_.basis.thresholds)
    ends = [bar.get_x() + bar.get_width() for bar in plots.bound(chosen, ax=axes[2]).patches]
    risks = 0.05 / np.array([1, n_tried, 2 * n_tried, 2 * n_tried])
    limits = beta.isf(risks, certificate.n_errors + 1, 180 - certificate.n_errors)
    np.testing.assert_allclose(ends, [certificate.n_errors / 180, *limits], rtol=1e-8)


def test_error_and_loss_by_round(model):
    left, right = Figure().subplots(1, 2)
    rounds, errors = plots.error_by_round(model, X, Y, ax=left).lines[0].get_data()
    accuracies = np.array(list(model.estimator_.staged_score(X[HELD], Y[HELD])))
    np.testing.assert_allclose(errors, 1 - accuracies[rounds - 1])
    losses = plots.loss_by_round(model, X, Y, ax=right).lines[0].get_ydata()
    assert losses[-1] == pytest.approx(log_loss(Y[HELD], model.predict_proba(X[HELD])))


def test_calibration(model, ax):
    happened, said = calibration_curve(
        Y[HELD] == "yes", model.predict_proba(X[HELD])[:, 1], n_bins=10
    )
    dots = plots.calibration(model, X, Y, ax=ax).collections[0].get_offsets()
    np.testing.assert_allclose(dots, np.column_stack([said, happened]))


def test_error_against_share_answered(model, ax):
    leads = np.abs(model.decision_function(X[HELD]))
    wrong = model.predict(X[HELD]) != Y[HELD].to_numpy()
    possible = {((leads >= cut).mean(), wrong[leads >= cut].mean()) for cut in leads}
    drawn = set(map(tuple, plots.abstention(model, X, Y, ax=ax).lines[0].get_xydata()))
    assert len(drawn) > 10
    assert drawn <= possible


def test_importances(model, ax):
    plots.importances(model, ax=ax)
    names = [label.get_text() for label in ax.get_yticklabels()]
    drawn = dict(zip(names, (bar.get_width() for bar in ax.patches), strict=True))
    assert drawn == dict(zip(X.columns, model.feature_importances_, strict=True))


def test_a_step_function_is_the_models_own_in_its_units(model, ax):
    edges, heights = plots.step_function(model, "age", X, ax=ax).lines[0].get_data()
    ages = np.array(edges[1:])
    scores = model.decision_function(X[[0] * len(ages)].with_columns(age=ages))
    assert len(ages) > 2
    np.testing.assert_allclose(np.diff(heights[1:]), np.diff(scores), atol=1e-12)


def test_mean_contributions_of_trees(ax):
    model = BoostClassifier(n_estimators=10, max_depth=3).fit(X, Y)
    plots.mean_contribution(model, "region", X, ax=ax)
    added = model.contributions(X)[:, 2]
    assert len(ax.patches) == 4
    for label, bar in zip(ax.get_yticklabels(), ax.patches, strict=True):
        assert bar.get_width() == pytest.approx(added[X["region"] == label.get_text()].mean())
    with pytest.raises(InputError, match="mean_contribution"):
        plots.step_function(model, "region", ax=ax)


@pytest.mark.parametrize("x", [[1e308, 1.2e308, 1.6e308, 1.7e308], [0, 5e-324, 1e-323, 2e-323]])
def test_extreme_values_can_be_drawn(x, ax):
    x = np.array(x)[:, None]
    plots.step_function(BoostClassifier().fit(x, [0, 0, 1, 1]), 0, x, ax=ax)
    ax.figure.draw_without_rendering()
    low, high = ax.get_xlim()
    assert low < ax.lines[0].get_xdata()[1] < high


def test_what_cannot_be_drawn_is_explained(model, ax):
    with pytest.raises(InputError, match="Did you mean 'income'"):
        plots.step_function(model, "incom", ax=ax)
    with pytest.raises(InputError, match=r"only plots\.bound"):
        plots.importances(LogisticRegression(), ax=ax)
    with pytest.raises(InputError, match="Expected a Certificate"):
        plots.bound(model.estimator_, ax=ax)
