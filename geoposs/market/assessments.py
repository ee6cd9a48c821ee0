"""What someone else's valuation adds to the value of one home.

As a trait, an assessed value would explain the worth of the place, and leave the map flat. So the
market is fitted without it, and its estimate of a home is then moved towards the assessment, as
far as that helped with held-out sales.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geoposs.market.distributions import Prices

if TYPE_CHECKING:
    from geoposs.market.market import Market

_FEWEST, _PER_STEP, _MOST_PERIODS, _MOST_STEPS = 60, 150, 80, 12
_FURTHEST = 0.002


@dataclass(frozen=True)
class Assessment:
    """At each of `times`, the usual log ratio of assessment to price is that of `ratios`.

    Where an assessment, less that, exceeds the estimate by one of `gaps`, the estimate moves by
    that of `shifts`, and its scale, raised to `power`, is multiplied by that of `factors`.
    """

    name: str
    times: list[float]
    ratios: list[float]
    gaps: list[float]
    shifts: list[float]
    factors: list[float]
    power: float

    def applied(
        self, assessed: np.ndarray, time: np.ndarray, centre: np.ndarray, scale: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each home's shift and new scale. An assessment unlike any sale's changes nothing."""
        gap = _logs(assessed) - np.interp(time, self.times, self.ratios) - centre
        is_known = (gap >= self.gaps[0]) & (gap <= self.gaps[-1])
        shift, factor = (np.interp(gap, self.gaps, each) for each in (self.shifts, self.factors))
        return np.where(is_known, shift, 0), np.where(is_known, factor * scale**self.power, scale)


def learn_assessments(
    assessed: pd.DataFrame, price: np.ndarray, time: np.ndarray, held_out: pd.DataFrame
) -> list[Assessment]:
    """One for each column that enough sales fill. `held_out` has some rows' errors and scales."""
    rows, found = held_out.index.to_numpy(), []
    error, scale = held_out[["error", "scale"]].to_numpy().T
    for name, cells in assessed.items():
        values = cells.to_numpy(float, na_value=np.nan)
        ratio = _logs(values) - np.log(price)
        is_known = np.isfinite(ratio)
        if is_known[rows].sum() < _FEWEST:
            continue
        sales = pd.DataFrame({"time": time, "ratio": ratio})[is_known]
        periods = sales.groupby(_steps(sales["time"], _MOST_PERIODS)).median()
        gap = ratio[rows] - np.interp(time[rows], periods["time"], periods["ratio"]) + error
        curve, power = _curve(*(each[is_known[rows]] for each in (gap, error, scale)))
        times, ratios = periods.to_numpy().T.tolist()
        gaps, shifts, factors = curve.tolist()
        found.append(Assessment(str(name), times, ratios, gaps, shifts, factors, power))
        centre = np.log(price[rows]) - error
        shift, scale = found[-1].applied(values[rows], time[rows], centre, scale)
        error = error - shift
    return found


def with_assessments(
    prices: Prices, market: "Market", assessed: pd.DataFrame, time: np.ndarray
) -> Prices:
    """Move each estimate towards its assessments. The variance after the last sale is kept."""
    for each in market.assessments:
        if each.name in assessed:
            values = assessed[each.name].to_numpy(float, na_value=np.nan)
            ahead = np.minimum(market.beyond(time), 0.99 * prices.scale**2)
            shift, own = each.applied(values, time, prices.centre, np.sqrt(prices.scale**2 - ahead))
            scale = np.where(shift == 0, prices.scale, np.sqrt(own**2 + ahead))
            prices = replace(prices, centre=prices.centre + shift, scale=scale)
    return prices


def _curve(gap: np.ndarray, error: np.ndarray, scale: np.ndarray) -> tuple[np.ndarray, float]:
    """Rows of gaps, shifts and factors, from bins of equal count; and the scale's power."""
    table = pd.DataFrame({"gap": gap, "error": error})
    step = _steps(table["gap"], _MOST_STEPS, fewest=2)
    gaps, shifts = table.groupby(step).median().to_numpy().T
    ends = np.quantile(gap, [_FURTHEST, 1 - _FURTHEST])
    # Further out, an assessment may be of a plot or a whole block, so each end has its own slope.
    outer = []
    for end, middle, shift, side in zip(ends, gaps[[0, -1]], shifts[[0, -1]], (-1, 1), strict=True):
        far = side * (gap - middle) > 0
        slope = np.median((error[far] - shift) / (gap[far] - middle)) if far.any() else 0
        outer.append(shift + np.clip(slope, 0, 1) * (end - middle))
    gaps, shifts = np.r_[ends[0], gaps, ends[1]], np.r_[outer[0], shifts, outer[1]]
    left = np.abs(error - np.interp(gap, gaps, shifts))
    # The scale's power is the ratio of the slopes of log error on log scale, with the assessment
    # and without it. An assessment helps least where the scale is already small.
    slopes = [np.cov(np.log(scale), np.log(each + 0.01))[0, 1] for each in (left, np.abs(error))]
    power = float(np.clip(slopes[0] / slopes[1], 0, 1)) if slopes[1] > 0 else 0.0
    factors = pd.Series(left / scale**power).groupby(step).quantile(0.9)
    factors /= np.quantile(np.abs(error) / scale, 0.9)
    return np.array([gaps, shifts, np.pad(factors, 1, "edge")]), power


def _steps(values: pd.Series, most: int, fewest: int = 1) -> np.ndarray:
    count = np.clip(len(values) // _PER_STEP, fewest, most)
    return np.ceil(values.rank(method="max", pct=True) * count).to_numpy()


def _logs(values: np.ndarray) -> np.ndarray:
    return np.log(np.where(values > 0, values, np.nan))
