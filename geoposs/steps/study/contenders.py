"""The methods that the study compares, each given the same data and the same tuning."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial import KDTree
from sklearn.utils import check_random_state

from geoposs.learning.boosting import BuiltIn, boost, held_back
from geoposs.learning.labels import METHODS, make_labels, typical_class
from geoposs.learning.objective import Objective
from geoposs.possibility import sample_quantile
from geoposs.possibility.error_functions import SQUARED

_FEWEST_ROWS = 30
_NEIGHBOURS = (4, 16, 64, 256)
_MEDIAN_OBJECTIVE = {"objective": "reg:quantileerror", "quantile_alpha": 0.5}


@dataclass(frozen=True)
class Task:
    """Training segments, each with a sale in its pooled sample, and the segments to predict."""

    matrix: np.ndarray
    xy: np.ndarray
    pooled: np.ndarray
    own: np.ndarray
    groups: np.ndarray
    test_matrix: np.ndarray
    test_xy: np.ndarray
    feature_types: list[str] | None
    settings: dict[str, Any]

    @property
    def size(self) -> np.ndarray:
        return self.pooled.sum(axis=1)

    def boosted(
        self, objective: Objective | BuiltIn, segment: np.ndarray | None = None
    ) -> np.ndarray:
        """Train on the objective's rows, which belong to `segment` (by default, one to each)."""
        of_row = np.arange(len(self.matrix)) if segment is None else segment
        rows = np.flatnonzero(objective.weight > 0)
        if len(rows) < _FEWEST_ROWS:
            return np.full(len(self.test_matrix), np.nan)
        matrix, groups = self.matrix[of_row], self.groups[of_row][rows]
        found = boost(self.settings, matrix, objective, rows, groups, self.feature_types)
        return found.booster.inplace_predict(self.test_matrix)


def _constant(task: Task) -> np.ndarray:
    return np.full(len(task.test_xy), typical_class(task.pooled))


def _neighbours(task: Task) -> np.ndarray:
    """The median of the nearest training samples; how many is chosen on held-back groups."""

    def medians(known: np.ndarray, xy: np.ndarray, count: int) -> np.ndarray:
        nearest = KDTree(task.xy[known]).query(xy, [*range(1, min(count, known.sum()) + 1)])[1]
        return sample_quantile(sum(map(task.pooled[known].__getitem__, nearest.T)))

    random = check_random_state(task.settings["random_state"])
    watched = held_back(task.groups, task.settings["validation_fraction"], random)

    def error(count: int) -> float:
        gaps = medians(~watched, task.xy[watched], count) - sample_quantile(task.pooled[watched])
        return float(task.size[watched] @ gaps**2)

    return medians(np.ones_like(watched), task.test_xy, min(_NEIGHBOURS, key=error))


def _squared_on_median(task: Task, weigh: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    return task.boosted(BuiltIn({}, sample_quantile(task.pooled), weigh(task.size)))


def _squared_on_mean(task: Task) -> np.ndarray:
    means = task.pooled @ np.arange(1, task.pooled.shape[1] + 1) / task.size
    return task.boosted(BuiltIn({}, means, _relative(task.size)))


def _median_of_single_sales(task: Task) -> np.ndarray:
    segment, label = np.nonzero(task.own)
    weight = task.own[segment, label].astype(float)
    return task.boosted(BuiltIn(_MEDIAN_OBJECTIVE, label + 1.0, weight), segment)


def _possibilistic(task: Task, method: str) -> np.ndarray:
    pi, weight = make_labels(task.pooled, method)
    informative = pi.min(axis=1) < 1
    return task.boosted(Objective(pi, weight * informative, SQUARED, smooth=method != "paper"))


def _relative(size: np.ndarray) -> np.ndarray:
    return size / size.mean()


REFERENCE = "squared error on the median"
CONTENDERS: dict[str, Callable[[Task], np.ndarray]] = {
    "constant": _constant,
    "neighbours' median": _neighbours,
    REFERENCE: partial(_squared_on_median, weigh=np.ones_like),
    f"{REFERENCE}, by count": partial(_squared_on_median, weigh=_relative),
    f"{REFERENCE}, 10+ sales": partial(_squared_on_median, weigh=lambda size: 1.0 * (size >= 10)),
    "squared error on the mean, by count": _squared_on_mean,
    "median objective on single sales": _median_of_single_sales,
    **{f"possibilistic, {name}": partial(_possibilistic, method=name) for name in METHODS[::-1]},
}
