import numpy as np
import pytest
from sklearn.model_selection import KFold, TimeSeriesSplit

from certboost import BoostClassifierCV, CertboostWarning, InputError
from certboost._estimators.options import read_problem
from certboost._tuning.folds import forward_folds

RNG = np.random.default_rng(0)
X, TIME = RNG.normal(size=(600, 2)), RNG.permutation(600) // 3
Y = X[:, 0] > 0


def tuned(**settings):
    return BoostClassifierCV(max_depths=1, n_estimators=20, n_jobs=1, random_state=0, **settings)


@pytest.mark.parametrize(("n_folds", "judged"), [(1, [120]), (2, [120] * 2), (5, [60] * 5)])
def test_each_fold_trains_on_all_that_came_before(n_folds, judged):
    folds = forward_folds(read_problem(tuned(), X, Y, None), None, 1.0 * TIME, n_folds)
    assert [len(held) for _, held in folds] == judged
    assert TIME[folds[-1][1]].max() == TIME.max()
    for training, held in folds:
        assert training.tolist() == np.flatnonzero(TIME[held].min() > TIME).tolist()


def test_groups_stay_whole():
    groups = TIME // 7
    for training, held in forward_folds(read_problem(tuned(), X, Y, None), groups, 1.0 * TIME, 5):
        assert groups[training].max() < groups[held].min()


def test_a_model_is_not_sure_of_what_only_neighbours_in_time_could_tell():
    luck = np.random.default_rng(1).random(20) < 0.5
    clock, y = TIME[:, None], luck[TIME // 10]

    def sureness(**time):
        model = BoostClassifierCV(max_depths=4, n_jobs=1, random_state=0).fit(clock, y, **time)
        return model.predict_proba([[500]]).max()

    assert sureness(time=TIME) < 0.9 < sureness()


def test_a_splitter_must_go_forward():
    tuned(cv=TimeSeriesSplit(2)).fit(X, Y, time=np.arange(600))
    with pytest.raises(InputError, match="later than those it judges by"):
        tuned(cv=KFold(2)).fit(X, Y, time=np.arange(600))


def test_rows_of_one_time_leave_nothing_to_tune_by():
    with pytest.warns(CertboostWarning, match="neither tuned nor calibrated"):
        tuned().fit(X, Y, time=np.zeros(600))
