"""The possibilistic loss, prepared once for the many evaluations of a fit."""

import numpy as np

from geoposs.learning.encoding import Intervals, Scale
from geoposs.possibility.error_functions import SQUARED, ErrorFunction
from geoposs.possibility.losses import cell_of, squared_error_table, weighted_mean

# A dict, empty at first, that a caller may pass to each evaluation of the same rows to speed it up.
Memo = dict[float, tuple[np.ndarray, np.ndarray]] | None


class Objective:
    """The weighted loss of predictions for any subset of the training rows.

    The loss has a local minimum at each equally possible class, which holds a prediction near the
    whole number that it starts at. With `smooth`, steps follow its mean slope over the width of one
    class. That removes those minima, and leaves squared error on a certain label unchanged.
    """

    loss_unit = 1.0

    def __init__(
        self, pi: np.ndarray, weight: np.ndarray, error: ErrorFunction, *, smooth: bool
    ) -> None:
        self.weight = weight.astype(np.float32)
        self._classes = pi.shape[1]
        self._centres = pi @ np.arange(1, self._classes + 1) / pi.sum(axis=1)
        self._error, self._smooth = error, smooth
        self._tabulated = error == SQUARED
        if self._tabulated:
            self._table = squared_error_table(pi, np.float32)
        else:
            self._pi = pi

    def start(self, rows: np.ndarray) -> float:
        """A constant in the middle of the labels: the loss is not convex, so the start matters."""
        return float(np.average(self._centres[rows], weights=self.weight[rows]))

    def step(self, prediction: np.ndarray, rows: np.ndarray, memo: Memo = None) -> np.ndarray:
        """Slope over curvature: each prediction less its pseudo-target."""
        if self._smooth:
            above, below = (self.losses(prediction, rows, memo, side) for side in (0.5, -0.5))
            slope = above - below
        elif self._tabulated:
            slope = 2 * (prediction - self._look_up(prediction, rows, 0, memo)[0])
        else:
            slope = weighted_mean(self._error.slope, self._error, prediction, self._pi[rows])
        return slope / self._error.curvature

    def loss(self, prediction: np.ndarray, rows: np.ndarray, memo: Memo = None) -> float:
        return float(np.average(self.losses(prediction, rows, memo), weights=self.weight[rows]))

    def losses(
        self, prediction: np.ndarray, rows: np.ndarray, memo: Memo = None, side: float = 0.0
    ) -> np.ndarray:
        """Each row's unweighted loss at its prediction plus `side`."""
        point = prediction + side
        if not self._tabulated:
            return weighted_mean(self._error.value, self._error, point, self._pi[rows])
        target, floor = self._look_up(point, rows, side, memo)
        return (point - target) ** 2 + floor

    def _look_up(self, point: np.ndarray, rows: np.ndarray, side: float, memo: Memo) -> np.ndarray:
        """The table outgrows the processor's cache, but few rows change cell in one round."""
        memo, cells = {} if memo is None else memo, cell_of(point, self._classes)
        before, entries = memo.get(side) or (-1, np.empty((2, len(rows)), np.float32))
        moved = np.flatnonzero(cells != before)
        places = rows[moved] * self._table.shape[1] + cells[moved]
        entries[0, moved], entries[1, moved] = self._table.reshape(-1, 2).take(places, axis=0).T
        memo[side] = cells, entries
        return entries


class IntervalObjective:
    """The same for plain numbers and intervals, whose loss is the error to the nearest end.

    Predictions and steps are on the learner's side of `scale`, and the loss on the labels' side.
    """

    def __init__(
        self,
        labels: Intervals,
        weight: np.ndarray,
        error: ErrorFunction,
        scale: Scale,
        *,
        smooth: bool,
    ) -> None:
        self.weight = weight.astype(np.float32)
        self.loss_unit = float(error.value(np.array([scale.width]))[0]) or 1.0
        self._centres = scale.inward(labels.centres)
        # In the precision of `Objective`'s table, whole classes give the trees that it gives.
        dtype = np.float32 if labels.classes and error == SQUARED else np.float64
        self._ends = scale.inward(np.stack([labels.lower, labels.upper])).astype(dtype)
        self._error, self._width = error, scale.width
        self._smooth = smooth and labels.classes is not None

    def start(self, rows: np.ndarray) -> float:
        return float(np.average(self._centres[rows], weights=self.weight[rows]))

    def step(self, prediction: np.ndarray, rows: np.ndarray, memo: Memo = None) -> np.ndarray:
        if self._smooth:
            above, below = (self._gaps(prediction + side, rows) for side in (0.5, -0.5))
            slope = self._error.value(above) - self._error.value(below)
        else:
            slope = self._error.slope(self._gaps(prediction, rows))
        return slope / (self._error.curvature * self._width)

    def loss(self, prediction: np.ndarray, rows: np.ndarray, memo: Memo = None) -> float:
        losses = self._error.value(self._gaps(prediction, rows))
        return float(np.average(losses, weights=self.weight[rows]))

    def _gaps(self, prediction: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return (prediction - prediction.clip(*self._ends[:, rows])) * self._width
