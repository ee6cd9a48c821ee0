"""Learners other than XGBoost: training them under the loss, and storing them without pickle."""

import base64
import warnings
from contextlib import suppress
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from geoposs.errors import InputError, import_extra, warn
from geoposs.learning.objective import IntervalObjective, Objective

# skops itself trusts plain data, arrays and scikit-learn's public estimators. These are the inner
# parts of forests, boosted trees, neighbour searches, neural networks and imputers.
TRUSTED_TYPES = (
    "numpy.dtype",
    "sklearn._loss.link.IdentityLink",
    "sklearn._loss.link.Interval",
    "sklearn._loss.link.LogLink",
    "sklearn._loss.loss.AbsoluteError",
    "sklearn._loss.loss.HalfGammaLoss",
    "sklearn._loss.loss.HalfPoissonLoss",
    "sklearn._loss.loss.HalfSquaredError",
    "sklearn._loss.loss.HuberLoss",
    "sklearn._loss.loss.PinballLoss",
    "sklearn.ensemble._hist_gradient_boosting.binning._BinMapper",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
)


def refit_to_pseudo_targets(
    estimator: BaseEstimator,
    matrix: np.ndarray,
    objective: Objective | IntervalObjective,
    rows: np.ndarray,
    max_iter: int,
    seed: int | np.random.RandomState | None,
) -> tuple[BaseEstimator, int]:
    """Fit to the pseudo-targets until the loss stops falling. Also says how often that took."""
    # In single precision, a linear learner's answers would depend on the order of the rows.
    features = matrix[rows].astype(float)
    options = _weight_option(estimator, objective.weight[rows])
    prediction = np.full(len(rows), objective.start(rows))
    best, rounds, lowest = None, 0, np.inf
    while rounds < max_iter:
        target = prediction - objective.step(prediction, rows)
        candidate = _seeded(estimator, seed).fit(features, target, **options)
        prediction = candidate.predict(features)
        reached = objective.loss(prediction, rows)
        if reached >= lowest * (1 - 1e-4):
            break
        best, rounds, lowest = candidate, rounds + 1, reached
    return best, rounds


def learner_to_text(learner: Any) -> str:
    """A learner, or a list of them, in skops's format, if `learner_from_text` would accept it."""
    skops = import_extra("skops.io", "learners")
    try:
        archive = skops.dumps(learner, compression=ZIP_DEFLATED)
        unknown = sorted(set(skops.get_untrusted_types(data=archive)) - set(TRUSTED_TYPES))
    except TypeError as error:  # also what skops raises for a type that it does not support
        unknown = [str(error)]
    if unknown:
        raise InputError(
            f"This learner cannot be saved safely, because it holds {', '.join(unknown)}. "
            "Use XGBoost or scikit-learn's linear models, trees, forests, neighbours or neural "
            "networks, with no function or class of your own; or keep the predictions instead."
        )
    return base64.b64encode(archive).decode("ascii")


def learner_from_text(text: str) -> Any:
    skops = import_extra("skops.io", "learners")
    try:
        return skops.loads(base64.b64decode(text), trusted=list(TRUSTED_TYPES))
    except (TypeError, ValueError, AttributeError, ImportError, BadZipFile) as error:
        raise InputError(
            f"The stored learner was not opened: {error}. It is damaged, holds a type that "
            "geoposs does not trust, or needs the version of scikit-learn that saved it."
        ) from error


def rehearsed(estimator: BaseEstimator) -> BaseEstimator:
    """A copy fitted to a few random rows, since its inner objects exist only after training."""
    features = np.random.default_rng(0).random((60, 8))
    copy = clone(estimator)
    # One that needs particular columns stays unfitted, and is judged by its settings alone.
    with warnings.catch_warnings(action="ignore"), suppress(ValueError, LookupError):
        return copy.fit(features, 1 + features[:, 0])
    return clone(estimator)


def _seeded(estimator: BaseEstimator, seed: int | np.random.RandomState | None) -> BaseEstimator:
    unseeded = [
        name
        for name, value in estimator.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(unseeded, seed))


def _weight_option(estimator: BaseEstimator, weight: np.ndarray) -> dict[str, np.ndarray]:
    if (weight == 1).all():
        return {}
    prefix = ""
    while isinstance(estimator, Pipeline):
        step, estimator = estimator.steps[-1]
        prefix += f"{step}__"
    if not has_fit_parameter(estimator, "sample_weight"):
        warn(f"{type(estimator).__name__} takes no sample weights, so all rows count equally.")
        return {}
    return {f"{prefix}sample_weight": weight}
