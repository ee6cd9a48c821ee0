"""From the features and labels that users give to the arrays that a model is trained on."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d

from geoposs.errors import InputError
from geoposs.possibility.measures import as_distributions, is_distribution
from geoposs.possibility.samples import MAX_CLASSES

# The standard deviation of 20 equally filled classes, which the default settings were made for.
_CLASSES_PER_DEVIATION = 20 / 12**0.5
_CHUNK_ROWS = 50_000


@dataclass(frozen=True)
class Encoding:
    """The feature names in order, and the categories of those that are not numbers."""

    names: list[str]
    categories: dict[str, list[str]]

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> "Encoding":
        check_distinct(frame.columns)
        categories = {
            name: sorted(frame[name].dropna().astype(str).unique())
            for name, dtype in frame.dtypes.items()
            if not pd.api.types.is_numeric_dtype(dtype)
        }
        return cls(list(frame.columns), categories)

    @property
    def feature_types(self) -> list[str] | None:
        """For XGBoost, which checks them in every round unless they are None."""
        kinds = ["c" if name in self.categories else "q" for name in self.names]
        return kinds if self.categories else None

    def matrix(self, frame: pd.DataFrame) -> np.ndarray:
        """Numbers as float32 and categories as codes; infinities and new categories are missing."""
        if absent := [name for name in self.names if name not in frame.columns]:
            raise InputError(
                f"The model needs {len(absent)} column(s) that the data lack, such as "
                f"{', '.join(map(str, absent[:5]))}. Measure these streets with the same layers "
                "as the ones it was trained on, or fit again without those columns."
            )
        features = pd.DataFrame(frame, copy=False)[self.names]
        check_distinct(features.columns)
        matrix = np.empty(features.shape, np.float32)
        is_plain = self.categories.keys().isdisjoint(self.names) and all(
            dtype.kind in "biuf" for dtype in features.dtypes
        )
        for start in range(0, len(matrix), _CHUNK_ROWS):
            rows, found = features.iloc[start : start + _CHUNK_ROWS], matrix[start:][:_CHUNK_ROWS]
            if is_plain:
                found[:] = rows.to_numpy(np.float32, na_value=np.nan)
            else:
                found[:] = np.column_stack([self._numbers(rows[name], name) for name in self.names])
            found[np.isinf(found)] = np.nan
        return matrix

    def _numbers(self, column: pd.Series, name: str) -> np.ndarray:
        if name in self.categories:
            codes = pd.Index(self.categories[name]).get_indexer(column.astype(str))
            return np.where(column.notna() & (codes >= 0), codes, np.nan)
        try:
            return column.to_numpy(np.float32, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"Column '{name}' held numbers in training but does not now ({error}). "
                "Convert it with pandas.to_numeric."
            ) from error


def check_distinct(names: pd.Index) -> None:
    if not names.is_unique:
        repeated = list(names[names.duplicated()].unique())
        raise InputError(f"Feature names must differ, but these repeat: {repeated}. Rename them.")


class Scale(NamedTuple):
    """Where labels lie, and how much of them counts as one class."""

    centre: float = 0.0
    width: float = 1.0

    def inward(self, labels: np.ndarray) -> np.ndarray:
        return (labels - self.centre) / self.width

    def outward(self, predictions: np.ndarray) -> np.ndarray:
        return self.centre + self.width * predictions


@dataclass(frozen=True)
class Intervals:
    """Labels that lie between two ends, which may be equal or infinite.

    `classes` is the highest label if all are whole classes, and otherwise None.
    """

    lower: np.ndarray
    upper: np.ndarray
    classes: int | None = None

    def __len__(self) -> int:
        return len(self.lower)

    @property
    def centres(self) -> np.ndarray:
        """Each middle, or the one finite end; not finite where nothing is known."""
        lower = np.where(np.isinf(self.lower), self.upper, self.lower)
        return lower / 2 + np.where(np.isinf(self.upper), lower, self.upper) / 2

    def scale(self, rows: np.ndarray, weight: np.ndarray) -> Scale:
        if self.classes:
            return Scale()
        centres = self.centres[rows]
        mean = float(np.average(centres, weights=weight[rows]))
        deviation = float(np.average((centres - mean) ** 2, weights=weight[rows])) ** 0.5
        return Scale(mean, deviation / _CLASSES_PER_DEVIATION if np.ptp(centres) else 1.0)


def read_labels(y: Any) -> np.ndarray | Intervals:
    """A table of possibility degrees, or else the intervals or plain numbers that `y` holds."""
    if y is None:
        raise InputError("Fitting requires y to be passed, but the target y is None.")
    labels = np.asarray(y)
    if labels.ndim == 1 and pd.api.types.infer_dtype(labels[pd.notna(labels)]) == "interval":
        intervals = pd.IntervalIndex(labels)
        return _intervals(intervals.left.to_numpy(float), intervals.right.to_numpy(float))
    try:
        labels = np.where(pd.isna(labels), np.nan, labels) if labels.dtype == object else labels
        labels = labels.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Labels must be numbers, intervals or possibility degrees ({error})."
        ) from error
    if labels.ndim == 1 or labels.shape[1:] == (1,):
        return _numbers(column_or_1d(labels, warn=True))
    if labels.shape[1:] == (2,) and not is_distribution(labels).all():
        return _intervals(*labels.T)
    return as_distributions(labels)


def _numbers(labels: np.ndarray) -> Intervals:
    if (unknown := np.flatnonzero(~np.isfinite(labels))).size:
        raise InputError(
            f"{unknown.size} label(s) are NaN or infinite, such as the one in row {unknown[0]}. "
            "Leave those rows out."
        )
    are_classes = ((labels >= 1) & (labels <= MAX_CLASSES) & (labels == labels.round())).all()
    return Intervals(labels, labels, int(labels.max(initial=2)) if are_classes else None)


def _intervals(lower: np.ndarray, upper: np.ndarray) -> Intervals:
    lower = np.where(np.isnan(lower), -np.inf, lower)
    upper = np.where(np.isnan(upper), np.inf, upper)
    if (empty := np.flatnonzero((lower > upper) | (lower == np.inf) | (upper == -np.inf))).size:
        raise InputError(
            f"{empty.size} interval(s) hold no number, such as the one in row {empty[0]}. Give "
            "the lower end first. (Two columns are read as possibility degrees only if all lie "
            "in [0, 1] and each row's largest is 1.)"
        )
    return Intervals(lower, upper)
