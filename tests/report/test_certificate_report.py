"""The page of any certificate, which needs no rows."""

import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, precision_score, recall_score

from certboost import Holdout, certify_predictions, certify_scores, plots
from certboost._report import decisions
from tests.report.pages import Page
from tests.samples import certified, run

RNG = np.random.default_rng(0)
X = RNG.normal(size=(600, 1))
Y = 1 * (X[:, 0] + RNG.normal(size=600) / 2 > 0.7)
SCORES, SITE = 1 / (1 + np.exp(2 - 3 * X[:, 0])), RNG.choice(["north", "south"], 600)


@pytest.fixture
def page_of(tmp_path):
    def write(certificate):
        certificate.report(tmp_path / "r.html")
        return Page(tmp_path / "r.html")

    return write


def scored(**options):
    return certify_scores(SCORES, Y, cutoff=0.5, **options)


def steps(certificate):
    ax = plots.bound(certificate, ax=Figure().subplots())
    return [bar.get_x() + bar.get_width() for bar in ax.patches]


def test_it_opens_with_each_verdict_and_ends_with_a_line_to_sign(page_of):
    require = {"specificity": 0.5, "recall": 0.99, "error": scored().observed_error}
    page = page_of(scored(require=require, anytime=True))
    assert (page.sections[0], page.sections[-1]) == ("Requirements", "Sign-off")
    verdicts = re.findall(r"(met|NOT MET|not yet decided) at \w+ [\d.]+%at", page.text)
    assert verdicts == ["met", "NOT MET", "not yet decided"]
    assert "certboost bound" not in page.text


def test_the_matrix_and_the_marked_threshold_are_scikit_learns(page_of, tmp_path):
    page, said = page_of(scored()), 1 * (SCORES > 0.5)
    matrix = re.search('<table class="matrix.*?</table>', (tmp_path / "r.html").read_text(), re.S)
    cells = list(map(int, re.findall(r"<td[^>]*>(\d+)<", matrix[0])))
    np.testing.assert_array_equal(np.reshape(cells, (2, 3))[:, :2], confusion_matrix(Y, said))
    recall, precision = recall_score(Y, said), precision_score(Y, said)
    assert f"Threshold in use: {recall:.1%} recall, {precision:.1%} precision" in page.drawn


def test_precision_is_drawn_at_the_declared_prevalence(page_of):
    weights = np.where(Y, 0.01 / Y.mean(), 0.99 / (1 - Y.mean()))
    precision = precision_score(Y, SCORES > 0.5, sample_weight=weights)
    drawn = page_of(scored(prevalence=0.01)).drawn
    assert any(f"{precision:.1%} precision" in words for words in drawn)


def test_a_tie_counts_against_the_marked_threshold():
    certificate = certify_scores([0.5, 0.9, 0.9, 0.9, 0.5, 0.1], [1, 1, 1, 1, 0, 0], cutoff=0.5)
    assert decisions.Rates.of(certificate.basis.description, ()).chosen == (0.75, 0.5)


@pytest.mark.parametrize(
    "options",
    [
        {"weights": RNG.uniform(0, 3, 600), "max_weight": 2},
        {"prevalence": (0.01, 0.3)},
        {"groups": np.arange(600) // 3},
        {"anytime": True},
        {"margin_thresholds": [0.1]},
    ],
    ids=lambda options: next(iter(options)),
)
def test_each_step_of_the_bound_is_a_certificate_that_asks_for_less(options):
    whole = scored(**options, n_candidates=20, metrics=["recall"])
    observed, *_, unpaid, selected, shared, total = steps(whole)
    alone = [scored(**options, n_candidates=n).error_bound for n in (1, 20)]
    np.testing.assert_allclose([observed, unpaid, selected], [whole.observed_error, *alone])
    np.testing.assert_allclose([shared, total], whole.error_bound)


def test_fifty_slices_and_26_classes_with_words_that_stay_text(page_of):
    names = np.array([f"<b>{letter}</b> $x^$ " + "long" * 30 for letter in range(26)])
    y = np.append(np.arange(2600) % 25, 25)
    by = pd.Series([f"<script>{k}\u202e" for k in np.arange(2601) % 50], name="</title><i>")
    certificate = certify_predictions(names[y - (y % 7 == 1)], names[y], by=by, per_class=True)
    page = page_of(certificate)
    assert not page.tags & {"script", "b", "i"}
    assert len(set(re.findall(r"<script>(\d+)\\u202e (?:at most|vacuous)", page.text))) == 50
    assert all(name in page.text for name in names)
    assert {"dense", "nothing"} <= page.classes


def test_the_curves_of_a_class_with_an_awkward_name(page_of):
    labels = np.where(Y, "$\\frac{$<b>", "other")
    drawn = page_of(certify_scores(SCORES, labels, cutoff=2, pos_label="$\\frac{$<b>")).drawn
    assert {"Recall of “$\\frac{$<b>”", "The threshold in use flags no row"} <= set(drawn)


def test_another_librarys_fit_shows_its_period_as_observed(tmp_path):
    model = certified(LogisticRegression(), min_recall=0.6).fit(X, Y, time=np.arange(600), by=SITE)
    model.report(tmp_path / "r.html", X, Y, time=np.arange(600), by=SITE)
    page = Page(tmp_path / "r.html")
    assert "The error through the period Describes the sample · not certified" in page.text
    assert all(
        f"{p.first} to {p.last} {p.error:.1%}" in page.text for p in model.certificate_.period.parts
    )
    assert "it matched" in page.text
    command = re.search(r"certboost (bound .*?--delta [\d.]+)", page.text)[1]
    assert f"{model.certificate_.error_bound:.9f}"[:9] in run(*command.split(), "--json").stdout


def test_a_ledgers_page_shows_only_the_count(page_of):
    page = page_of(Holdout(X[300:], Y[300:]).certify(LogisticRegression().fit(X[:300], Y[:300])))
    assert "matrix" not in page.classes
    assert "It cannot be recounted" in page.text


def test_the_commands_write_it_with_and_without_the_rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    answers = pd.DataFrame({"right": (SCORES > 0.5) == Y, "subject": SITE})
    answers.to_json("a.jsonl", orient="records", lines=True)
    line = "certify --data a.jsonl --correct right --by subject --require 0.01 -o c.json"
    assert run(*line.split(), "--report", "first.html").exit_code == 1
    assert run("report", "c.json", "-o", "stored.html").exit_code == 0
    assert run("report", "c.json", "a.jsonl", "-o", "recounted.html").exit_code == 0
    first, stored, recounted = (
        Page(tmp_path / f"{name}.html").text for name in ("first", "stored", "recounted")
    )
    assert first == stored
    assert ("it matched" in stored, "it matched" in recounted) == (False, True)
