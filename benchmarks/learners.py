"""certboost and its peers behind one call, at their defaults but for depth, rounds and threads.

`watch` is told now and then how many rounds are done, and may raise to end the fit.
"""

from types import SimpleNamespace

import numpy as np


def certboost(X, y, depth, rounds, threads, watch=None, **options):
    from certboost import BoostClassifier
    from certboost._base.progress import listening

    model = BoostClassifier(max_depth=depth, n_estimators=rounds, n_jobs=threads, **options)
    with listening(watch and (lambda task, done, total: watch(done))):
        return model.fit(X, y).predict, model.n_estimators_


def scikit_learn(X, y, depth, rounds, threads):
    from sklearn.ensemble import AdaBoostClassifier

    model = AdaBoostClassifier(n_estimators=rounds, random_state=0).fit(X, y)
    return model.predict, len(model.estimators_)


def mlpack(X, y, depth, rounds, threads):
    import mlpack

    options = {"iterations": rounds, "tolerance": 1e-300, "copy_all_inputs": True}
    model = mlpack.Adaboost(weak_learner="decision_stump", **options).fit(training=X, labels=y)
    return lambda rows: np.ravel(model.predict(test=rows)), rounds


def lightgbm(X, y, depth, rounds, threads, watch=None):
    from lightgbm import LGBMClassifier

    size = {"max_depth": depth, "num_leaves": 2**depth, "n_estimators": rounds}
    callbacks = watch and [lambda state: watch(state.iteration + 1)]
    model = LGBMClassifier(**size, n_jobs=threads, verbose=-1).fit(X, y, callbacks=callbacks)
    return model.predict, model.booster_.num_trees()


def xgboost(X, y, depth, rounds, threads, watch=None):
    from xgboost import XGBClassifier
    from xgboost.callback import TrainingCallback

    class Watcher(TrainingCallback):
        def after_iteration(self, model, epoch, evals_log):
            watch(epoch + 1)

    size = {"max_depth": depth, "n_estimators": rounds, "callbacks": watch and [Watcher()]}
    return XGBClassifier(**size, n_jobs=threads, enable_categorical=True).fit(X, y).predict, rounds


def catboost(X, y, depth, rounds, threads, watch=None):
    from catboost import CatBoostClassifier

    text = list(X.select_dtypes("category")) if hasattr(X, "columns") else None
    watcher = SimpleNamespace(after_iteration=lambda state: watch(state.iteration) or True)
    model = CatBoostClassifier(
        depth=depth, iterations=rounds, thread_count=threads, verbose=0, allow_writing_files=False
    ).fit(X, y, cat_features=text, callbacks=watch and [watcher])
    return lambda rows: model.predict(rows, thread_count=threads), rounds


ADABOOSTS = {"scikit-learn": scikit_learn, "mlpack": mlpack}
GRADIENT_BOOSTERS = {"LightGBM": lightgbm, "XGBoost": xgboost, "CatBoost": catboost}
