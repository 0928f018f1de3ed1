"""certboost and its peers behind one call, at their defaults but for depth, rounds and threads."""

import numpy as np


def certboost(X, y, depth, rounds, threads, **options):
    from certboost import BoostClassifier

    model = BoostClassifier(max_depth=depth, n_estimators=rounds, n_jobs=threads, **options)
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


def lightgbm(X, y, depth, rounds, threads):
    from lightgbm import LGBMClassifier

    size = {"max_depth": depth, "num_leaves": 2**depth, "n_estimators": rounds}
    model = LGBMClassifier(**size, n_jobs=threads, verbose=-1).fit(X, y)
    return model.predict, model.booster_.num_trees()


def xgboost(X, y, depth, rounds, threads):
    from xgboost import XGBClassifier

    size = {"max_depth": depth, "n_estimators": rounds}
    return XGBClassifier(**size, n_jobs=threads, enable_categorical=True).fit(X, y).predict, rounds


def catboost(X, y, depth, rounds, threads):
    from catboost import CatBoostClassifier

    text = list(X.select_dtypes("category")) if hasattr(X, "columns") else None
    model = CatBoostClassifier(
        depth=depth, iterations=rounds, thread_count=threads, verbose=0, allow_writing_files=False
    ).fit(X, y, cat_features=text)
    return lambda rows: model.predict(rows, thread_count=threads), rounds


ADABOOSTS = {"scikit-learn": scikit_learn, "mlpack": mlpack}
GRADIENT_BOOSTERS = {"LightGBM": lightgbm, "XGBoost": xgboost, "CatBoost": catboost}
