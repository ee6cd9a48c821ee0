"""A scikit-learn regressor whose labels are possibility distributions."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from geoposs.errors import InputError, warn
from geoposs.learning.boosting import boost
from geoposs.learning.cluster import surviving_a_lost_worker
from geoposs.learning.encoding import Encoding
from geoposs.learning.objective import Objective
from geoposs.possibility import ErrorFunction, from_intervals, loss
from geoposs.possibility.error_functions import as_error_function
from geoposs.possibility.measures import as_distributions


class PossibilisticRegressor(RegressorMixin, BaseEstimator):
    """Predict a class on the scale 1..k from labels that are only partly known.

    ``fit(X, pi)`` takes one row of possibility degrees per sample, or plain classes. Rows that
    leave every class fully possible say nothing and are skipped. `score` is minus the mean loss.

    Parameters
    ----------
    estimator
        Any scikit-learn regressor, refitted `max_iter` times to the loss's pseudo-targets. By
        default XGBoost follows the loss itself, with the settings from `n_estimators` on.
    error
        ``"squared"``, ``"absolute"``, ``"huber"`` or a `geoposs.possibility.ErrorFunction`.
    temper
        Degrees are raised to this power: above 1 sharpens the labels, below 1 softens them.
    smooth
        Follow the loss's slope over the width of one class, which steps over its scallops. With
        False, follow its exact gradient.
    max_depth
        One depth, or several for the held-back rows to choose from.
    validation_fraction, early_stopping_rounds
        This share of the rows, or of the `groups` given to `fit`, is held back, and boosting stops
        once their loss has not fallen for so many rounds. With None, all rounds run on all rows.
    refit
        After stopping early, train again on all rows for the number of rounds found.
    """

    encoding_: Encoding

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        error: str | ErrorFunction = "squared",
        temper: float = 1.0,
        smooth: bool = True,
        max_iter: int = 20,
        n_estimators: int = 500,
        learning_rate: float = 0.1,
        max_depth: int | Sequence[int] = 4,
        min_child_weight: float = 1.0,
        subsample: float = 1.0,
        colsample_bytree: float = 1.0,
        reg_lambda: float = 1.0,
        validation_fraction: float = 0.2,
        early_stopping_rounds: int | None = 30,
        refit: bool = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.estimator = estimator
        self.error = error
        self.temper = temper
        self.smooth = smooth
        self.max_iter = max_iter
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.min_child_weight = min_child_weight
        self.subsample = subsample
        self.colsample_bytree = colsample_bytree
        self.reg_lambda = reg_lambda
        self.validation_fraction = validation_fraction
        self.early_stopping_rounds = early_stopping_rounds
        self.refit = refit
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        client: Any = None,
    ) -> Self:
        """Fit to the distributions `y`. With a Dask `client`, XGBoost trains on its cluster."""
        matrix = self._matrix(X, reset=True)
        pi = _as_labels(y)
        weight = np.ones(len(pi)) if sample_weight is None else np.asarray(sample_weight, float)
        group = np.arange(len(pi)) if groups is None else np.asarray(groups)
        if not len(matrix) == len(pi) == weight.size == group.size:
            raise InputError(
                f"X has {len(matrix)} rows; labels, weights and groups need as many, "
                f"and have {len(pi)}, {weight.size} and {group.size}."
            )
        if not (np.isfinite(weight) & (weight >= 0)).all():
            raise InputError("Sample weights must be numbers from 0 up, with none missing.")
        if not self.temper > 0:
            raise InputError(f"temper must be above 0, got {self.temper}.")
        rows = np.flatnonzero((pi.min(axis=1) < 1) & (weight > 0))
        if not rows.size:
            raise InputError(
                "No label says anything: every row leaves all classes fully possible, or has no "
                "weight. Give more observations."
            )

        self.n_classes_ = pi.shape[1]
        error = as_error_function(self.error)
        objective = Objective(pi**self.temper, weight, error, smooth=self.smooth)
        if self.estimator is None:
            self._boost(matrix, objective, rows, group[rows], client)
        else:
            self._refit_to_pseudo_targets(matrix, objective, rows)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict a point on the class scale. Columns of a DataFrame are found by name."""
        check_is_fitted(self, "n_classes_")
        matrix = self._matrix(X, reset=False)
        if self.estimator is not None:
            return self.estimator_.predict(matrix)
        return self.booster_.inplace_predict(matrix).astype(float)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Minus the mean possibilistic loss, against `y` as it is, whatever `temper`."""
        losses = loss(self.predict(X), _as_labels(y), error=self.error)
        weights = None if sample_weight is None else np.asarray(sample_weight, float)
        return -float(np.average(losses, weights=weights))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = True
        return tags

    def _matrix(self, X: ArrayLike, *, reset: bool) -> np.ndarray:
        if not isinstance(X, pd.DataFrame):
            array = validate_data(self, X, reset=reset, dtype=np.float32, ensure_all_finite=False)
            X = pd.DataFrame(array, columns=None if reset else self.encoding_.names, copy=False)
        elif reset:
            validate_data(self, X, skip_check_array=True)
        if reset:
            self.encoding_ = Encoding.from_frame(X)
        return self.encoding_.matrix(X)

    def _boost(
        self,
        matrix: np.ndarray,
        objective: Objective,
        rows: np.ndarray,
        group: np.ndarray,
        client: Any,
    ) -> None:
        types = self.encoding_.feature_types
        train = partial(boost, self.get_params(), matrix, objective, rows, group, types, client)
        found = train() if client is None else surviving_a_lost_worker(train)
        self.booster_, self.max_depth_, self.validation_loss_ = found
        self.n_iter_ = self.booster_.num_boosted_rounds()
        if not self.booster_.get_score():
            warn(
                "No tree found a split, so every prediction is the same. There are too few "
                "labels, or the features do not vary."
            )

    def _refit_to_pseudo_targets(
        self, matrix: np.ndarray, objective: Objective, rows: np.ndarray
    ) -> None:
        features, options = matrix[rows], _weight_option(self.estimator, objective.weight[rows])
        prediction = np.full(len(rows), objective.start(rows))
        lowest = np.inf
        for done in range(max(1, self.max_iter)):
            target = prediction - objective.step(prediction, rows)
            candidate = _seeded(self.estimator, self.random_state).fit(features, target, **options)
            prediction = candidate.predict(features)
            reached = objective.loss(prediction, rows)
            if reached >= lowest * (1 - 1e-4):
                break
            self.estimator_, self.n_iter_, lowest = candidate, done + 1, reached


def street_regressor(labels: int, **changes: Any) -> PossibilisticRegressor:
    """XGBoost as it suits street metrics: many, alike, and with labels that share their sales."""
    settings: dict[str, Any] = {
        "n_estimators": 300,
        "learning_rate": 0.2,
        "max_depth": 3,
        "min_child_weight": min(200.0, labels / 100),
        "colsample_bytree": 0.5,
        "early_stopping_rounds": 20,
        # With more labels, those held back for early stopping are not worth a second training.
        "refit": labels <= 100_000,
    }
    return PossibilisticRegressor(**settings | changes)


def _as_labels(y: ArrayLike) -> np.ndarray:
    labels = np.asarray(y, dtype=float)
    if labels.ndim != 1:
        return as_distributions(labels)
    if not (np.isfinite(labels) & (labels >= 1) & (labels == labels.round())).all():
        raise InputError(
            "Labels are a table of possibility degrees, or whole classes from 1 up. "
            "geoposs.possibility.rank_classes turns any numbers into classes."
        )
    return from_intervals(labels, labels, classes=max(2, int(labels.max())))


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
