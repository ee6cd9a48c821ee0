"""Effects as curves: what is stored, and what every answer about drivers reads."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

SUPPORTED = "supported"
RELATED = "explained by a relative"
SUGGESTIVE = "suggestive"
LOCAL = "contradicted between districts"
UNDETECTED = "not detected"
LIKE_LOCATION = "indistinguishable from location"
UNTESTED = "too little variation to test"


@dataclass(frozen=True)
class Curve:
    """A metric's effect on the log price: a broken line through `knots`, and flat beyond them.

    Only differences between `heights` mean anything. `errors` has a row for each knot and a column
    for each independent source of error, and the supported curves share those columns. The effect
    that is quoted is that of going from `start` to `end`.
    """

    knots: np.ndarray
    heights: np.ndarray
    errors: np.ndarray
    start: float
    end: float
    supported: bool = False
    verdict: str = UNTESTED
    p_value: float = 1.0
    relative: str | None = None

    @property
    def is_tested(self) -> bool:
        return self.verdict != UNTESTED

    def weights(self, values: pd.Series | np.ndarray) -> sparse.csr_array:
        """A row for each value, which reads the curve there. That of a missing value is empty."""
        known, left, onward = between(self.knots, numbers(values))
        cells = np.tile(known, 2), np.append(left, left + 1)
        shape = len(values), len(self.knots)
        return sparse.csr_array((np.append(1 - onward, onward), cells), shape=shape)

    def usual(self, values: pd.Series | np.ndarray, weight: np.ndarray) -> np.ndarray:
        """The row that reads the curve's weighted mean over `values`."""
        total = weight @ self.weights(values)
        return total / max(total.sum(), 1e-300)

    def read(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The heights and the errors at a few known values."""
        _, left, onward = between(self.knots, values)
        both = np.column_stack([self.heights, self.errors])
        both = both[left] + onward[:, None] * (both[left + 1] - both[left])
        return both[:, 0], both[:, 1:]

    def step(self) -> tuple[float, float]:
        """The difference from `start` to `end`, and its standard error."""
        heights, errors = self.read(np.array([self.start, self.end]))
        return float(heights[1] - heights[0]), float(np.linalg.norm(errors[1] - errors[0]))


@dataclass(frozen=True)
class Effects:
    """A curve for each metric, and the `directions` that some of them were told to take."""

    curves: dict[str, Curve]
    directions: dict[str, int]

    @property
    def supported(self) -> dict[str, Curve]:
        return {name: curve for name, curve in self.curves.items() if curve.supported}

    def contributions(self, streets: pd.DataFrame, weight: np.ndarray) -> pd.DataFrame:
        """What each supported metric adds to a street's log price, beside the weighted mean's."""
        columns = {
            name: curve.weights(streets[name])
            @ (curve.heights - curve.usual(streets[name], weight) @ curve.heights)
            for name, curve in self.supported.items()
        }
        return pd.DataFrame(columns, streets.index, dtype=float)


def numbers(values: pd.Series | np.ndarray) -> np.ndarray:
    found = values.to_numpy(float, na_value=np.nan) if isinstance(values, pd.Series) else values
    return np.where(np.isfinite(found), found, np.nan)


def between(knots: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which values are known; for those, the knot before, and how far on to the next they lie."""
    known = np.flatnonzero(~np.isnan(values))
    position = np.interp(values[known], knots, np.arange(len(knots)))
    left = np.minimum(position.astype(int), len(knots) - 2)
    return known, left, position - left
