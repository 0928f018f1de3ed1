"""Workers are killed in the middle of a fit, and checkpoints are resumed."""

import pytest

import certboost
from certboost import BoostClassifier, CertboostWarning, InputError
from certboost._base.progress import listening
from certboost.dask import ClusterError, DaskBoostClassifier, DaskCertifiedClassifier, _cluster
from tests.dask.comparing import apart, assert_same_model, cut_at

SETTINGS = {"algorithm": "real", "n_estimators": 12, "max_depth": 2, "max_bins": 64}
ENDS = list(range(300, 3000, 300))


def after_round(number, act):
    """Listen to the progress of a fit, to act once and to list the rounds that it runs."""
    rounds = []

    def listen(task, done, total):
        if task == "Training":
            rounds.append(done)
            if done == number:
                act()

    return rounds, listening(listen)


def test_a_checkpoint_serves_its_own_run_only(client, loans, tmp_path):
    path, rows = tmp_path / "rounds.json", cut_at(loans, [1000])

    def fit(rows=rows, learner=None, **terms):
        learner = BoostClassifier(**{"n_estimators": 3, **(learner or {})})
        return DaskCertifiedClassifier(learner, client=client, checkpoint=path, **terms).fit(*rows)

    first = fit()
    written = path.read_bytes()
    for change, differs in [
        ({"random_state": first.seed_ + 1}, "seed"),
        ({"holdout": 0.5}, "holdout"),
        ({"learner": {"max_depth": 2}}, "settings"),
        ({"rows": cut_at(loans[::-1], [1000])}, "rows"),
    ]:
        with pytest.raises(InputError, match=f"differs in its {differs}"):
            fit(**change)
    assert path.read_bytes() == written
    rounds, listener = after_round(None, None)
    with listener:
        longer = fit(learner={"n_estimators": 5})
    assert (longer.seed_, rounds) == (first.seed_, [4, 5])
    first.save(path)
    with pytest.raises(InputError, match="is a model, not a checkpoint"):
        fit()


def test_the_others_go_on_when_a_worker_is_killed(workers, loans):
    rounds, listener = after_round(5, workers.kill)
    with listener, pytest.warns(CertboostWarning, match="lost after 5 rounds.*on 1 worker"):
        model = DaskBoostClassifier(client=workers.client, **SETTINGS).fit(*cut_at(loans, ENDS))
    assert rounds == list(range(1, 13))
    assert_same_model(model.model_, BoostClassifier(**SETTINGS).fit(*apart(loans)).model_)


def test_with_no_worker_left_the_fit_fails_and_keeps_its_rounds(
    workers, loans, tmp_path, monkeypatch
):
    monkeypatch.setattr(_cluster, "_GRACE", 1.0)
    model = DaskBoostClassifier(client=workers.client, checkpoint=tmp_path / "c.json", **SETTINGS)
    _, listener = after_round(5, lambda: workers.kill(2))
    with listener, pytest.raises(ClusterError, match=r"No worker is left.* 5 rounds were finished"):
        model.fit(*cut_at(loans, ENDS))
    expected = BoostClassifier(**SETTINGS | {"n_estimators": 5}).fit(*apart(loans))
    assert_same_model(certboost.load(tmp_path / "c.json").model_, expected.model_)
    with pytest.raises(ClusterError, match="No worker is left"):
        model.fit(*cut_at(loans, ENDS))
