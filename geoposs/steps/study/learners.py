"""Other learners under the default loss, to set beside XGBoost."""

import warnings

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeCV
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer

from geoposs.errors import GeopossWarning
from geoposs.learning.labels import make_labels
from geoposs.learning.regressor import PossibilisticRegressor
from geoposs.steps.study.contenders import Task

LEARNERS = {
    "linear": RidgeCV(alphas=np.logspace(-1, 3, 9)),
    "random forest": RandomForestRegressor(
        40, min_samples_leaf=10, max_features=0.3, max_samples=0.5
    ),
    "neural network": MLPRegressor(
        hidden_layer_sizes=(16,), alpha=1.0, learning_rate_init=0.02, max_iter=60, tol=1e-2
    ),
}
_REFITS = 3


def under_the_same_loss(task: Task, name: str) -> np.ndarray:
    """Predict the task's test segments with the named learner, from the ranks of the metrics."""
    ranks = QuantileTransformer(n_quantiles=min(100, len(task.matrix)), subsample=None)
    prepare = make_pipeline(ranks, SimpleImputer(keep_empty_features=True)).fit(task.matrix)
    seed = task.settings["random_state"]
    regressor = PossibilisticRegressor(LEARNERS[name], max_iter=_REFITS, random_state=seed)
    with warnings.catch_warnings():
        for category in (ConvergenceWarning, GeopossWarning):
            warnings.simplefilter("ignore", category)
        regressor.fit(prepare.transform(task.matrix) - 0.5, *make_labels(task.pooled, "tempered"))
    return regressor.predict(prepare.transform(task.test_matrix) - 0.5).clip(1, task.own.shape[1])
