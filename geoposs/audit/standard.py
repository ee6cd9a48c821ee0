"""The statistics of the IAAO's Standard on Ratio Studies (2026), their intervals and verdicts.

Each function takes the values and prices of one group, and gives a figure with its two bounds.
"""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from scipy import stats

Estimate: TypeAlias = tuple[float, float, float]
Limits: TypeAlias = Mapping[str, tuple[float, float]]

CONFIDENCE = 0.9
#: What the standard accepts for homes that are appraised at their full value.
LIMITS: Limits = {
    "median_ratio": (0.9, 1.1),
    "cod": (5.0, 15.0),
    "prd": (0.98, 1.03),
    "prb": (-0.05, 0.05),
    "vei": (-10.0, 10.0),
}
VERDICTS = MEETS, IN_DOUBT, FAILS, TOO_EVEN, TOO_FEW = (
    "meets",
    "in doubt",
    "fails",
    "suspiciously low",
    "too few sales",
)
_FEWEST, _FEWEST_FOR_VEI, _SMALL_SAMPLE = 5, 20, 30
_UNKNOWN = (np.nan, np.nan, np.nan)


def statistics(
    value: np.ndarray,
    price: np.ndarray,
    level: float = CONFIDENCE,
    limits: Limits = LIMITS,
    *,
    is_value_group: bool = False,
    level_error: float = 0.0,
) -> dict[str, Any]:
    """One row of a study. `level_error` is the standard error of a factor common to all prices.

    Vertical equity is a comparison between value groups, so none is given within one.
    """
    ratio = value / price
    found = dict.fromkeys(LIMITS, _UNKNOWN)
    if len(ratio):
        found["median_ratio"] = _widened(median_ratio(ratio, level), level_error * _z(level))
        found["cod"] = cod(ratio, level)
    if len(ratio) and not is_value_group:
        found |= {each.__name__: each(value, price, level) for each in (prd, prb, vei)}
    row: dict[str, Any] = {"sales": len(ratio)}
    for name, (figure, low, high) in found.items():
        is_asked = not is_value_group or name in ("median_ratio", "cod")
        row |= {name: figure, f"{name}_low": low, f"{name}_high": high}
        row[f"{name}_verdict"] = verdict(name, figure, low, high, limits) if is_asked else None
    return row


def verdict(name: str, figure: float, low: float, high: float, limits: Limits) -> str:
    """A figure fails only if its whole interval lies outside the limits."""
    if np.isnan([low, high]).any():
        return TOO_FEW
    # A figure that is exactly on a limit must not cross it by a rounding error.
    (least, most), (figure, low, high) = limits[name], np.round([figure, low, high], 10)
    if name == "cod" and figure < least:  # no failure, but a sign that values copy prices
        return TOO_EVEN if high < least else MEETS
    return MEETS if least <= figure <= most else FAILS if low > most or high < least else IN_DOUBT


def median_ratio(ratio: np.ndarray, level: float) -> Estimate:
    """Bounded by ranks (Appendix D.2), between which a small sample is interpolated (D.4)."""
    count, ordered = len(ratio), np.sort(ratio)
    if count > _SMALL_SAMPLE:
        steps = np.ceil(_z(level) * np.sqrt(count) / 2 + (count % 2 == 0) / 2)
        inwards = count // 2 - steps
    else:
        ranks = np.arange(count // 2 + 1)
        held = 1 - 2 * stats.binom.cdf(ranks, count, 0.5)
        inwards = np.interp(-level, -held, ranks, left=-1)
    bounds = np.interp([inwards, count - 1 - inwards], np.arange(count), ordered, np.nan, np.nan)
    return float(np.median(ratio)), bounds[0], bounds[1]


def cod(ratio: np.ndarray, level: float) -> Estimate:
    """The coefficient of dispersion, with the interval of Bonett and Seier (Appendix D.6)."""
    count, logs, median = len(ratio), np.sort(np.log(ratio)), np.median(ratio)
    deviation = np.mean(np.abs(ratio - median))
    figure = 100 * deviation / median
    if count < _FEWEST:
        return figure, np.nan, np.nan
    if figure < 1e-9:
        return 0.0, 0.0, 0.0
    skew = (ratio.mean() - median) / deviation
    rank = round((count + 1) / 2 - np.sqrt(count))
    of_median = (logs[-rank] - logs[rank - 1]) / 4
    of_deviation = np.sqrt((ratio.var(ddof=1) / deviation**2 + skew**2 - 1) / count)
    variance = of_median**2 + of_deviation**2 - 2 * skew * of_median / np.sqrt(count)
    critical = _t(level, count - 1) if count < _SMALL_SAMPLE else _z(level)
    reach = critical * np.sqrt(max(variance, 0)) / (of_median + of_deviation)
    rank = round((count + 1) / 2 - reach * np.sqrt(count) / 2)
    if rank < 1:
        return figure, np.nan, np.nan
    centre = np.log(100 * deviation * count / (count - 1))
    low, high = centre - reach * of_deviation, centre + reach * of_deviation
    return figure, np.exp(low - logs[-rank]), np.exp(high - logs[rank - 1])


def prd(value: np.ndarray, price: np.ndarray, level: float) -> Estimate:
    """The price-related differential. The standard gives it no interval, so the jackknife's.

    A few dear homes skew it, so that side is lengthened by the Cornish-Fisher term.
    """
    ratio = value / price
    figure = ratio.mean() * price.mean() / value.mean()
    if len(ratio) < _FEWEST:
        return figure, np.nan, np.nan
    others = [each.sum() - each for each in (ratio, price, value)]
    pulls = -np.log(others[0] * others[1] / others[2])
    if pulls.std() < 1e-12:
        return figure, figure, figure
    count, critical = len(ratio), _t(level, len(ratio) - 1)
    lean = stats.skew(pulls - pulls.mean(), bias=False) * (2 * critical**2 + 1) / 6 / np.sqrt(count)
    steps = np.array([0, min(lean, 0) - critical, max(lean, 0) + critical])
    return tuple(figure * np.exp(steps * np.sqrt((count - 1) * pulls.var())))


def prb(value: np.ndarray, price: np.ndarray, level: float) -> Estimate:
    """The price-related bias: by what share the ratio changes when the value doubles."""
    ratio, doublings = value / price, np.log2(proxy(value, price))
    if len(ratio) < _FEWEST or np.ptp(doublings) == 0:
        return _UNKNOWN
    line = stats.linregress(doublings, ratio / np.median(ratio) - 1)
    reach = _t(level, len(ratio) - 2) * np.nan_to_num(line.stderr)  # equal ratios have none
    return line.slope, line.slope - reach, line.slope + reach


def vei(value: np.ndarray, price: np.ndarray, level: float) -> Estimate:
    """The vertical equity indicator: the highest value group's level less the lowest's (App. E)."""
    if len(value) < _FEWEST_FOR_VEI:
        return _UNKNOWN
    ratio, group = value / price, value_groups(value, price)
    ends = ratio[group == 1], ratio[group == group.max()]
    lowest, highest = map(np.median, ends)
    errors = [np.sqrt(np.pi / 2) * np.median(end) * stats.sem(np.log(end)) for end in ends]
    gap, reach = highest - lowest, _z(level) * np.hypot(*errors)
    return tuple(100 * np.array([gap, gap - reach, gap + reach]) / np.median(ratio))


def proxy(value: np.ndarray, price: np.ndarray) -> np.ndarray:
    """Market value, half from each. By price alone, every lucky buy would look overvalued."""
    return (price + value / np.median(value / price)) / 2


def value_groups(value: np.ndarray, price: np.ndarray) -> np.ndarray:
    """Halves, quarters or tenths of the proxy, as the count allows, numbered from 1 (E.3, E.5)."""
    count = len(value)
    groups = 10 if count > 500 else 4 if count > 50 else 2
    rank = np.argsort(np.lexsort([price, proxy(value, price)]))
    return 1 + np.searchsorted(np.arange(1, groups) * (count - 1) // groups, rank)


def outliers(ratio: np.ndarray, fence: float) -> np.ndarray:
    """Ratios more than `fence` interquartile ranges outside the quartiles."""
    first, third = np.quantile(ratio, [0.25, 0.75])
    reach = fence * (third - first) + 1e-12
    return (ratio < first - reach) | (ratio > third + reach)


def _widened(estimate: Estimate, reach: float) -> Estimate:
    figure, *bounds = estimate
    below, above = np.hypot(np.log(np.divide(bounds, figure)), reach)
    return figure, figure * np.exp(-below), figure * np.exp(above)


def _z(level: float) -> float:
    return stats.norm.ppf((1 + level) / 2)


def _t(level: float, freedom: int) -> float:
    return stats.t.ppf((1 + level) / 2, freedom)
