import json
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.stats import binom

from certboost import (
    CertboostWarning,
    InputError,
    Monitor,
    Refused,
    certify_predictions,
    certify_scores,
)
from certboost._monitoring.evidence import bet, log_evidence
from tests.samples import certified, loans
from tests.simulation import RUNS, assert_breaks_delta, assert_keeps_delta

pytestmark = pytest.mark.filterwarnings("error")

FEATURES = np.random.default_rng(0).normal(size=(1500, 3))


def answers(n_errors, n=500):
    return np.ones(n, int), 1 * (np.arange(n) >= n_errors)


def evidence_after(counts, limit=0.1):
    monitor, trail = Monitor(limit), []
    for count in counts:
        monitor.update(*answers(*count))
        trail.append(monitor.evidence)
    return trail


@pytest.fixture(scope="module")
def model():
    return certified(per_class=True).fit(*loans(2000))


def test_reference_values():
    trail = evidence_after([(50,), (65,), (80,)])
    assert trail == pytest.approx([0.6471731338, 1.203803565, 512.1172542], rel=1e-9)
    trail = evidence_after([(40,)] * 100 + [(80,)] * 2)
    assert trail[-2:] == pytest.approx([0.06659018799, 151.9836951], rel=1e-9)


def test_it_equals_the_sum_over_every_stake_and_bet():
    counts, p = [(3, 7), (0, 1), (9, 40), (2, 2), (1, 30)], 0.23

    def wealth(start, odds):
        e, n = np.sum(counts[start - 1 :], axis=0)
        return odds**e / (1 - p + odds * p) ** n / (start * (start + 1))

    in_play = sum(wealth(t, 1 + 2.0**j) for t in range(1, 6) for j in range(-5, 5)) / 10
    assert evidence_after(counts, p)[-1] == pytest.approx(in_play + 1 / 6, rel=1e-12)


def test_false_alarms_keep_delta_at_the_limit_where_a_test_of_each_batch_does_not():
    errors = np.random.default_rng(0).binomial(200, 0.1, (100, RUNS))
    wealth, raised = (), np.zeros(RUNS, bool)
    for number, batch in enumerate(errors, 1):
        wealth = bet(wealth, number, batch, 200, 0.1)
        raised |= log_evidence(wealth, number) >= math.log(20)
    assert_keeps_delta(raised)
    assert_breaks_delta((errors > binom.ppf(0.95, 200, 0.1)).any(axis=0))


def test_the_alarm_stays_raised_and_batches_still_count():
    monitor = Monitor(0.1)
    assert (monitor.alarm, monitor.evidence) == (False, 1)
    for n_errors in 90, 0, 0:
        monitor.update(*answers(n_errors))
        assert monitor.alarm
    assert monitor.evidence < 1
    assert (monitor.to_dict()["alarm_batch"], monitor.to_dict()["n"]) == (1, 1500)
    assert repr(monitor).startswith(
        "Alarm, raised at batch 1: the error went above the limit of 10"
    )


def test_overwhelming_evidence_is_still_a_number():
    monitor = Monitor(0.01)
    monitor.update([0, 1] * 5000, [1, 0] * 5000)
    assert json.loads(json.dumps(monitor.to_dict(), allow_nan=False))["evidence"] > 1e300
    assert "e116" in repr(monitor)


def test_a_label_counts_that_classs_rows_only():
    monitor = Monitor(0.1, label="fraud")
    monitor.update(["fraud"] * 500 + ["ok"] * 900, ["ok"] * 50 + ["fraud"] * 1350)
    assert monitor.evidence == pytest.approx(0.6471731338)
    monitor.update(["ok"], ["fraud"])
    assert monitor.evidence == pytest.approx(0.6471731338)


def test_a_label_that_never_shows_is_warned_of_or_refused(model):
    with pytest.warns(CertboostWarning, match="No row so far has the label 'frod'"):
        Monitor(0.1, label="frod").update(["fraud", "ok"], ["ok", "ok"])
    with pytest.raises(InputError, match="no class 'maybe'"):
        Monitor(0.1, label="maybe", model=model)


@pytest.mark.parametrize(
    ("y", "predictions", "n_errors"),
    [
        ([0, 1, 1], [False, True, False], 1),
        (["0", "1", "1"], [0.0, 1.0, 0.0], 1),
        (pd.Series(["a", "b"], index=[1, 0]), pl.Series(["a", "a"]), 1),
        (["a", "A", "b"], ["A", "A", "A"], 2),
        (["yes"], ["no"], 1),
        ([0.5, 1.5], [0.5, 0.5], 1),
    ],
)
def test_labels_are_matched_by_value(y, predictions, n_errors):
    monitor = Monitor(0.5)
    monitor.update(y, predictions)
    assert monitor.to_dict()["n_errors"] == n_errors


@pytest.mark.parametrize(
    ("y", "predictions", "X", "message"),
    [
        ([0, 1], [0.2, 0.9], None, "look like scores"),
        (["yes", "yes"], [1, 1], None, "Spell both alike"),
        (["yes", "no"], ["Y", "N"], None, "Spell both alike"),
        ([0, 1], [0], None, "2 labels and 1 predictions"),
        ([0, 1], [0, None], None, "none missing"),
        ([0, None], [0, 1], None, "no label"),
        ([], [], None, "no rows"),
        ([0, 1], [0, 1], [[1.5]], "1 rows in X and 2 labels"),
        ([0, 1], [0, 1], [{"a": 1}, {"a": 2}], "name the batch"),
    ],
)
def test_a_batch_that_would_be_misread_is_not_counted(y, predictions, X, message):
    monitor = Monitor(0.1)
    with pytest.raises(InputError, match=message):
        monitor.update(y, predictions, X=X)
    assert monitor.to_dict()["n_batches"] == 0


def test_a_class_that_the_model_lacks_is_an_error_with_a_warning(model):
    monitor = Monitor(0.5, model=model)
    with pytest.warns(CertboostWarning, match="'maybe', which 1 of the rows have"):
        monitor.update(["yes", "maybe"], ["yes", "yes"])
    assert monitor.to_dict()["n_errors"] == 1
    with pytest.raises(InputError, match="never predicts 1"):
        monitor.update(["yes"], [1])


@pytest.mark.parametrize(
    ("again", "message"),
    [
        ({"batch": "monday"}, "A batch named 'monday' was already counted, as batch 1"),
        ({"X": FEATURES[:500], "batch": "tuesday"}, "These rows .* as batch 1, 'monday'"),
        ({"X": FEATURES[499::-1]}, "These rows were"),
        ({"X": pd.DataFrame(FEATURES[:500])}, "These rows were"),
        ({"X": sparse.csr_array(FEATURES[:500])}, "These rows were"),
        ({"X": FEATURES}, "Some of these rows were .* Give only the rows that are new"),
    ],
)
def test_a_batch_is_known_again_whatever_its_labels(again, message):
    monitor = Monitor(0.1)
    monitor.update(*answers(50), X=FEATURES[:500], batch="monday")
    before = monitor.to_dict()
    with pytest.raises(InputError, match=message):
        monitor.update(*answers(60, again.get("X", FEATURES).shape[0]), **again)
    assert monitor.to_dict() == before
    monitor.update(*answers(50), X=FEATURES[500:1000])


@pytest.mark.parametrize(("n_rows", "n_values"), [(100, 2), (100, 300), (30, 30)])
def test_rows_that_repeat_by_chance_are_counted(n_rows, n_values):
    rng, monitor = np.random.default_rng(0), Monitor(0.1)
    for _ in range(150):
        monitor.update(*answers(2, n_rows), X=rng.integers(n_values, size=(n_rows, 1)))
    assert monitor.to_dict()["n_batches"] == 150


def test_a_name_tells_tiny_batches_apart():
    monitor = Monitor(0.1)
    monitor.update([1], [1], X=[["north"]])
    with pytest.raises(InputError, match="name the batch"):
        monitor.update([1], [1], X=[["north"]])
    monitor.update([1], [1], X=[["north"]], batch=2)


def test_a_certificate_gives_the_limit(model):
    certificate = model.certificate_
    (misses,) = (c for c in certificate.claims if (c.kind, c.label) == ("class_error", "yes"))
    assert Monitor(certificate).limit == certificate.error_bound
    assert Monitor(certificate, label="yes", model=model).limit == misses.bound
    assert "adds a chance of 5%" in " ".join(repr(Monitor(certificate)).split())


Y, SCORES = np.arange(400) % 2, np.arange(400) % 2 - 0.5 + FEATURES[:400, 0] / 3


@pytest.mark.parametrize(
    ("certificate", "label", "message"),
    [
        (lambda: certify_scores(SCORES, Y, groups=np.arange(400) // 4), None, "over groups"),
        (lambda: certify_scores(SCORES, Y, max_answer_error=0.05), None, "abstains"),
        (lambda: certify_scores(SCORES, Y), 1, "no claim about the misses of 1"),
        (lambda: certify_predictions(1 - Y, Y), None, "100%"),
    ],
)
def test_a_certificate_about_another_share_is_refused(certificate, label, message):
    with pytest.raises(Refused, match=f"{message}.*--limit"):
        Monitor(certificate(), label=label)


def test_another_models_certificate_is_refused(model):
    with pytest.raises(Refused, match="another model"):
        Monitor(model.certificate_, model=certified().fit(*loans(300)))


def test_the_rows_behind_the_certificate_are_no_batch(model):
    X, y = loans(2000)
    with pytest.raises(Refused, match="trained on"):
        Monitor(model.certificate_, model=model).update(y, model.predict(X), X=X)
    with pytest.warns(CertboostWarning, match="trained on"):
        Monitor(0.3, model=model).update(y, model.predict(X), X=X)


@pytest.mark.parametrize(
    "options", [{"limit": 15}, {"limit": 0}, {"limit": "0.1"}, {"delta": 1}, {"model": object()}]
)
def test_bad_options(options):
    with pytest.raises(InputError, match=f"^{next(iter(options))} must be"):
        Monitor(**{"limit": 0.1} | options)


def test_threads_lose_no_batch_and_a_pickle_carries_on():
    monitor = Monitor(0.1)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: monitor.update(*answers(40)), range(100)))
    monitor = pickle.loads(pickle.dumps(monitor))
    monitor.update(*answers(80))
    assert monitor.evidence == pytest.approx(0.06659018799)


def test_an_earlier_batch_is_known_among_rows_that_have_honest_copies():
    X, ones = np.random.default_rng(0).integers(0, 10_000, (4000, 1)), np.ones(4000, int)
    monitor = Monitor(0.1)
    monitor.update(ones[:2000], ones[:2000], X=X[:2000])
    with pytest.raises(InputError, match="Some of these rows were already counted"):
        monitor.update(ones, ones, X=X, batch="with more labels")


def test_a_window_that_slides_is_warned_of():
    X, ones, monitor = np.arange(600)[:, None], np.ones(500, int), Monitor(0.1)
    monitor.update(ones, ones, X=X[:500])
    with pytest.warns(CertboostWarning, match="rows of batch 1 seem to be here again"):
        monitor.update(ones, ones, X=X[100:])
