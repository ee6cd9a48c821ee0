"""Boosting all the folds of a cross-validation in step, to choose the number of trees.

The folds are the outputs of one booster, each with trees of its own. They share the binned matrix
and each call of the objective, which on a town's worth of rows cost more than the trees do.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import xgboost as xgb

from geoposs.learning.boosting import BINS, tree_parameters
from geoposs.learning.encoding import Encoding
from geoposs.learning.labels import Labels
from geoposs.learning.objective import Memo, Objective
from geoposs.learning.regressor import PossibilisticRegressor, checked_weights, informative_rows
from geoposs.learning.settings import monotone_signs
from geoposs.possibility.error_functions import SQUARED

# Boosting stops once so many rounds have not lowered the held-out loss by this share.
_PATIENCE, _LEAST_GAIN = 10, 1e-3


@dataclass(frozen=True)
class Folds:
    """Each row is held out in its `fold`. `label` has a column for each fold.

    A cell names the label of the `objective` that the row is trained on in that fold or, in its
    own fold, is scored against. It is -1 where there is none.
    """

    fold: np.ndarray
    label: np.ndarray
    objective: Objective

    def own(self, table: np.ndarray) -> np.ndarray:
        """From a table with a column for each fold, each row's cell in its own fold."""
        return table[np.arange(len(self.fold)), self.fold]


def folds_of(fold: np.ndarray, label: np.ndarray, labels: Labels, *, smooth: bool) -> Folds:
    """Folds under the squared possibilistic loss, without the `labels` that say nothing."""
    usable = informative_rows(labels.pi, checked_weights(labels.weight, len(labels.pi)))
    objective = Objective(*labels, SQUARED, smooth=smooth)
    return Folds(fold, np.where(np.isin(label, usable), label, -1), objective)


class CrossValidated(NamedTuple):
    """`predicted` has a column for each fold's model. `rounds` suits a model of all the rows."""

    predicted: np.ndarray
    rounds: int


def cross_validate(
    regressor: PossibilisticRegressor, matrix: np.ndarray, encoding: Encoding, folds: Folds
) -> CrossValidated:
    """Train with the settings of `regressor` until the folds' held-out loss stops falling.

    Each fold then keeps the number of trees that was best for the other folds, so that its own
    labels do not bias its score.
    """
    used = np.flatnonzero((folds.label >= 0).any(axis=1))
    label, count, objective = folds.label[used], folds.label.shape[1], folds.objective
    is_held_out = folds.fold[used, None] == np.arange(count)
    # Positions in the flattened table of rows by folds, and the labels there.
    taught, scored = (np.flatnonzero((label >= 0) & each) for each in (~is_held_out, is_held_out))
    lessons, tests = label.flat[taught], label.flat[scored]
    # A fold that is left with no label to learn from starts, and stays, at the centre of all.
    by_fold = (lessons[taught % count == at] for at in range(count))
    start = np.array(
        [objective.start(each if len(each) else label[label >= 0]) for each in by_fold], "f4"
    )
    booster, data = _untrained(regressor, matrix[used], encoding, count)

    gradient, hessian = np.zeros((2, *label.shape), np.float32)
    hessian.flat[taught] = weight = objective.weight[lessons]
    memos: list[Memo] = [{}, {}]
    prediction, losses, lowest, improved = np.tile(start, len(used)), [], np.inf, 0
    for step in range(regressor.n_estimators):
        gradient.ravel()[taught] = weight * objective.step(prediction[taught], lessons, memos[0])
        booster.boost(data, step, grad=gradient, hess=hessian)
        prediction = (booster.predict(data, validate_features=False) + start).ravel()
        each = objective.weight[tests] * objective.losses(prediction[scored], tests, memos[1])
        losses.append(np.bincount(scored % count, each, count))
        if losses[-1].sum() < (1 - _LEAST_GAIN) * lowest:
            lowest, improved = losses[-1].sum(), step
        elif step - improved >= _PATIENCE:
            break

    total = np.sum(losses, axis=1)
    kept = (1 + np.argmin(total[:, None] - losses, axis=0)).tolist()
    return CrossValidated(start + _predicted(booster, matrix, kept), 1 + int(total.argmin()))


def _untrained(
    regressor: PossibilisticRegressor, matrix: np.ndarray, encoding: Encoding, outputs: int
) -> tuple[xgb.Booster, xgb.DMatrix]:
    signs = monotone_signs(regressor.monotone_constraints, encoding)
    parameters = tree_parameters(regressor.get_params() | {"monotone_constraints": signs})
    data = xgb.QuantileDMatrix(
        matrix,
        np.zeros((len(matrix), outputs), np.float32),  # only tells XGBoost the number of outputs
        max_bin=BINS,
        feature_types=encoding.feature_types,
        enable_categorical=True,
    )
    parameters |= {"max_depth": regressor.max_depth, "base_score": 0}
    return xgb.Booster(parameters, [data]), data


def _predicted(booster: xgb.Booster, matrix: np.ndarray, kept: list[int]) -> np.ndarray:
    """Each output after its own number of rounds. Every tree is evaluated once."""
    ends = sorted({0, *kept})
    stages = [booster.inplace_predict(matrix, iteration_range=each) for each in pairwise(ends)]
    totals = np.cumsum(stages, axis=0, dtype=float)
    return totals[np.searchsorted(ends, kept) - 1, :, np.arange(len(kept))].T
