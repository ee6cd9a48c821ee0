"""A scikit-learn regressor whose labels may be only partly known."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from geoposs.errors import InputError, warn
from geoposs.learning.boosting import Ours, boost
from geoposs.learning.cluster import surviving_a_lost_worker
from geoposs.learning.encoding import Encoding, Intervals, Scale, check_distinct, read_labels
from geoposs.learning.learners import refit_to_pseudo_targets
from geoposs.learning.objective import IntervalObjective, Objective
from geoposs.learning.settings import check_settings, monotone_signs
from geoposs.possibility import ErrorFunction, loss
from geoposs.possibility.error_functions import as_error_function


class PossibilisticRegressor(RegressorMixin, BaseEstimator):
    """Predict a number from labels that are exact, lie in an interval, or are only plausible.

    A prediction pays only for its distance from what its label leaves possible. The labels `y`
    take one of three forms.

    - **Numbers** on any scale, which is ordinary regression.
    - **Intervals** on any scale: two columns with the lower and the upper end, or pandas
      intervals. A missing or infinite end is open.
    - **Possibility degrees**, with one column for each of the classes 1..k. Predictions are then
      points on the scale of the classes. Two columns are read this way if all their values lie
      in [0, 1] and each row's largest is 1.

    Labels that rule nothing out are skipped. `score` is minus the mean loss, and not R².

    Parameters
    ----------
    estimator
        Any scikit-learn regressor, which is refitted up to `max_iter` times to follow the loss.
        By default XGBoost is used, with the settings from `n_estimators` to `n_jobs`.
    error
        ``"squared"``, ``"absolute"``, ``"huber"`` or a `geoposs.possibility.ErrorFunction`, which
        is given gaps in the labels' own unit. ``"huber"`` turns linear at two classes; for
        labels other than classes 1..k, that is 0.35 of their standard deviation.
    temper
        Degrees are raised to this power: above 1 sharpens the labels, below 1 softens them.
    smooth
        The loss dips at each class. By default, training follows its slope over the width of one
        class, which steps over the dips. With False it follows the exact gradient.
    max_depth
        One depth, or several for the held-back rows to choose from.
    monotone_constraints
        Features, by name, with which the prediction may only rise (1) or only fall (-1).
    validation_fraction, early_stopping_rounds
        This share of the rows, or of the `groups` given to `fit`, is held back, and boosting stops
        once their loss has not fallen for so many rounds. With None or 0 rounds, all trees are
        grown on all rows.
    refit
        After stopping early, train again on all rows for the number of rounds found.
    learning_rate, min_child_weight, subsample, colsample_bytree, reg_lambda
        As in XGBoost.
    random_state
        It sets the held-back rows, and the rows and columns that each tree sees.

    Examples
    --------
    Two rents are known only as "at most 700" and "at least 1,500". The line need not bend to them:

    >>> import geoposs
    >>> import numpy as np
    >>> from sklearn.linear_model import LinearRegression
    >>> area = [[20], [40], [50], [60], [90]]
    >>> rent = [[np.nan, 700], [800, 800], [1000, 1000], [1200, 1200], [1500, np.nan]]
    >>> regressor = geoposs.PossibilisticRegressor(LinearRegression(), max_iter=200)
    >>> regressor.fit(area, rent).predict([[30], [100]]).round(-1).tolist()
    [600.0, 2000.0]
    """

    encoding_: Encoding
    scale_ = Scale()
    n_classes_: Any  # None unless the labels were classes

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
        monotone_constraints: Mapping[Any, int] | None = None,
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
        self.monotone_constraints = monotone_constraints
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
        """Fit to the labels `y`. With a Dask `client`, XGBoost trains on its cluster.

        Rows that share one of the `groups` are held back together for early stopping.

        `X` has a row of features for each label, and `sample_weight` a weight.

        Examples
        --------
        The labels here are possibility degrees over three classes, and the last says nothing:

        >>> import geoposs
        >>> degrees = [[1, 0, 0], [0, 0, 1], [1, 1, 1]]
        >>> regressor = geoposs.PossibilisticRegressor(early_stopping_rounds=None)
        >>> regressor.fit([[10], [20], [30]], degrees).n_classes_
        3
        """
        check_settings(self, client)
        matrix, labels = self._matrix(X, reset=True), read_labels(y)
        weight = checked_weights(sample_weight, len(labels))
        group = np.arange(len(labels)) if groups is None else np.asarray(groups)
        if not len(matrix) == len(labels) == len(weight) == group.size:
            raise InputError(
                f"X has {len(matrix)} rows; labels, weights and groups need as many, "
                f"and have {len(labels)}, {len(weight)} and {group.size}."
            )
        rows = informative_rows(labels, weight)

        objective: Ours
        if isinstance(labels, Intervals):
            classes, self.scale_ = labels.classes, labels.scale(rows, weight)
            # XGBoost's thresholds and precision suit labels of about the size of classes.
            scale = self.scale_ if self.estimator is None else Scale()
            objective = IntervalObjective(labels, weight, self._error(), scale, smooth=self.smooth)
        else:
            classes, self.scale_ = labels.shape[1], Scale()
            objective = Objective(labels**self.temper, weight, self._error(), smooth=self.smooth)
        if self.estimator is None:
            self._boost(matrix, objective, rows, group[rows], client)
        else:
            self.estimator_, self.n_iter_ = refit_to_pseudo_targets(
                self.estimator, matrix, objective, rows, self.max_iter, self.random_state
            )
        self.n_classes_ = classes
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict a point on the labels' scale. Columns of a DataFrame are found by name.

        `X` has the features that `fit` was given.

        Examples
        --------
        >>> import geoposs
        >>> regressor = geoposs.PossibilisticRegressor(early_stopping_rounds=None)
        >>> regressor.fit([[40], [80]], [200_000, 350_000]).predict([[80]]).round(-3).tolist()
        [350000.0]
        """
        check_is_fitted(self, "n_classes_")
        matrix = self._matrix(X, reset=False)
        if self.estimator is not None:
            return self.estimator_.predict(matrix.astype(float))
        return self.scale_.outward(self.booster_.inplace_predict(matrix).astype(float))

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Minus the mean possibilistic loss, against `y` as it is, whatever `temper`.

        `X` and `sample_weight` are as in `fit`.

        Examples
        --------
        A prediction inside its interval loses nothing, and one that misses by 2 loses 4:

        >>> import geoposs
        >>> from sklearn.linear_model import LinearRegression
        >>> regressor = geoposs.PossibilisticRegressor(LinearRegression()).fit([[1], [2]], [10, 20])
        >>> round(regressor.score([[3], [4]], [[25, 35], [42, 50]]), 3)
        -2.0
        """
        predicted, labels = self.predict(X), read_labels(y)
        if len(labels) != len(predicted):
            raise InputError(f"X has {len(predicted)} rows, but there are {len(labels)} labels.")
        if isinstance(labels, Intervals):
            losses = self._error().value(predicted - predicted.clip(labels.lower, labels.upper))
        else:
            losses = loss(predicted, labels, error=self._error())
        return -float(np.average(losses, weights=checked_weights(sample_weight, len(labels))))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = (
            self.estimator is None or get_tags(self.estimator).input_tags.allow_nan
        )
        tags.regressor_tags.poor_score = True  # the score is minus a loss, and not an R²
        return tags

    def _error(self) -> ErrorFunction:
        return as_error_function(self.error, self.scale_.width)

    def _matrix(self, X: ArrayLike, *, reset: bool) -> np.ndarray:
        if not isinstance(X, pd.DataFrame):
            array = validate_data(self, X, reset=reset, dtype=np.float32, ensure_all_finite=False)
            X = pd.DataFrame(array, columns=None if reset else self.encoding_.names, copy=False)
        elif reset:
            check_distinct(X.columns)
            validate_data(self, X, skip_check_array=True)
        if reset:
            self.encoding_ = Encoding.from_frame(X)
        return self.encoding_.matrix(X)

    def _boost(
        self, matrix: np.ndarray, objective: Ours, rows: np.ndarray, group: np.ndarray, client: Any
    ) -> None:
        signs = monotone_signs(self.monotone_constraints, self.encoding_)
        settings = self.get_params() | {"monotone_constraints": signs}
        types = self.encoding_.feature_types
        train = partial(boost, settings, matrix, objective, rows, group, types, client)
        found = train() if client is None else surviving_a_lost_worker(train)
        self.booster_, self.max_depth_, self.validation_loss_ = found
        self.n_iter_ = self.booster_.num_boosted_rounds()
        if not self.booster_.get_score():
            warn(
                "No tree found a split, so every prediction is the same. There are too few "
                "labels, or the features do not vary."
            )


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


def checked_weights(sample_weight: ArrayLike | None, rows: int) -> np.ndarray:
    weight = np.ones(rows) if sample_weight is None else np.asarray(sample_weight, float)
    if weight.ndim != 1 or not (np.isfinite(weight) & (weight >= 0)).all():
        raise InputError("Sample weights must be one number from 0 up per row, with none missing.")
    return weight


def informative_rows(labels: np.ndarray | Intervals, weight: np.ndarray) -> np.ndarray:
    """The numbers of the rows that have weight, and whose label rules something out."""
    known = np.isfinite(labels.centres) if isinstance(labels, Intervals) else labels.min(axis=1) < 1
    rows = np.flatnonzero(known & (weight > 0))
    if not rows.size:
        raise InputError(
            "No label says anything: every row leaves all values fully possible, or its weight "
            "is zero. Give more observations."
        )
    return rows
