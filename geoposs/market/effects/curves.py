"""Effects as curves: what is stored, and what every answer about drivers reads."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse

#: The chance that any metric without an effect is supported.
RISK = 0.05

SUPPORTED = "supported"
UNSTABLE = "supported, but unstable"
JOINT = "supported only as a theme"
RELATED = "explained by a relative"
SUGGESTIVE = "suggestive"
LOCAL = "contradicted between districts"
UNDETECTED = "not detected"
LIKE_LOCATION = "indistinguishable from location"
UNTESTED = "too little variation to test"
#: A driver is unstable if a smaller share than this of the refits support it.
LEAST_STABLE = 0.75


@dataclass(frozen=True)
class Curve:
    """A metric's effect on the log price: a broken line through `knots`, and flat beyond them.

    Only differences between `heights` mean anything. `errors` has a row for each knot and a column
    for each independent source of error, and the supported curves share those columns. The effect
    that is quoted is that of going from `start` to `end`, and `detectable` is the least such
    effect that the test would probably have found. `stability` has the shares of the refits that
    support a driver, without a part of the city and without a part of the period.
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
    detectable: float = np.nan
    stability: tuple[float, float] = (np.nan, np.nan)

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

    def unit_shape(self, values: np.ndarray) -> np.ndarray:
        """Heights at `values` that rise by 1 from `start` to `end`.

        A metric that shows some effect has its own shape. Any other rises by as much at each knot.
        """
        heights = self.heights if self.p_value <= RISK else np.arange(len(self.knots))
        start, end = np.interp([self.start, self.end], self.knots, heights)
        if start == end:
            return np.zeros(len(values))
        return (np.interp(values, self.knots, heights) - start) / (end - start)


@dataclass(frozen=True)
class Effects:
    """A curve for each metric, and the `directions` that some of them were told to take.

    `themes` has the p-value of the joint test of each theme that could be tested.
    """

    curves: dict[str, Curve]
    directions: dict[str, int]
    themes: dict[str, float] = field(default_factory=dict)

    @property
    def supported(self) -> dict[str, Curve]:
        return {name: curve for name, curve in self.curves.items() if curve.supported}

    @property
    def unstable(self) -> list[str]:
        return [name for name, curve in self.curves.items() if curve.verdict == UNSTABLE]

    def contributions(self, streets: pd.DataFrame, weight: np.ndarray) -> pd.DataFrame:
        """What each supported metric adds to a street's log price, beside the weighted mean's."""
        columns = {
            name: curve.weights(streets[name])
            @ (curve.heights - curve.usual(streets[name], weight) @ curve.heights)
            for name, curve in self.supported.items()
            if name in streets
        }
        return pd.DataFrame(columns, streets.index, dtype=float)


def numbers(values: pd.DataFrame | pd.Series | np.ndarray) -> np.ndarray:
    """As floats, with NaN for whatever is missing or infinite."""
    found = values if isinstance(values, np.ndarray) else values.to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(found), found, np.nan)


def between(knots: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which values are known; for those, the knot before, and how far on to the next they lie."""
    known = np.flatnonzero(~np.isnan(values))
    position = np.interp(values[known], knots, np.arange(len(knots)))
    left = np.minimum(position.astype(int), len(knots) - 2)
    return known, left, position - left
