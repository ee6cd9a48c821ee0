"""The statistics of the IAAO's Standard on Ratio Studies (2026), their intervals and verdicts.

Each function takes the values and prices of one group, and gives a figure with its two bounds.
"""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from scipy import special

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
# Trimming takes no more than one ratio in so many.
_TRIMMED_ONE_IN = 10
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
        found["median_ratio"] = _widened(
            median_ratio(ratio, level), level_error * critical_z(level)
        )
        found["cod"] = cod(ratio, level)
    if len(ratio) and not is_value_group:
        found |= {each.__name__: each(value, price, level) for each in (prd, prb, vei)}
    row: dict[str, Any] = {"sales": len(ratio)}
    for name, estimate in found.items():
        is_asked = not is_value_group or name in ("median_ratio", "cod")
        row |= in_columns(name, estimate)
        row[f"{name}_verdict"] = verdict(name, *estimate, limits) if is_asked else None
    for name, weight in (("mean_ratio", np.ones(len(price))), ("weighted_mean_ratio", price)):
        row |= in_columns(name, mean_ratio(ratio, weight, level, level_error))
    return row


def in_columns(name: str, estimate: Estimate) -> dict[str, float]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), estimate, strict=True))


def verdict(name: str, figure: float, low: float, high: float, limits: Limits) -> str:
    """A figure fails only if its whole interval lies outside the limits."""
    if np.isnan([low, high]).any():
        return TOO_FEW
    # A figure that is exactly on a limit must not cross it by a rounding error.
    (least, most), (figure, low, high) = limits[name], np.round([figure, low, high], 10)
    if name == "cod" and figure < least:  # no failure, but a sign that values copy prices
        return TOO_EVEN if high < least else IN_DOUBT
    return MEETS if least <= figure <= most else FAILS if low > most or high < least else IN_DOUBT


def median_ratio(ratio: np.ndarray, level: float) -> Estimate:
    """Bounded by ranks (Appendix D.2), between which a small sample is interpolated (D.4)."""
    count, ordered = len(ratio), np.sort(ratio)
    if count > _SMALL_SAMPLE:
        steps = np.ceil(critical_z(level) * np.sqrt(count) / 2 + (count % 2 == 0) / 2)
        inwards = count // 2 - steps
    else:
        ranks = np.arange(count // 2 + 1)
        held = 1 - 2 * special.bdtr(ranks, count, 0.5)
        inwards = np.interp(-level, -held, ranks, left=-1)
    bounds = np.interp([inwards, count - 1 - inwards], np.arange(count), ordered, np.nan, np.nan)
    return float(np.median(ratio)), bounds[0], bounds[1]


def mean_ratio(ratio: np.ndarray, weight: np.ndarray, level: float, level_error: float) -> Estimate:
    """With the ratio estimator's standard error, which for equal weights is the mean's."""
    count = len(ratio)
    figure = ratio @ weight / weight.sum() if count else np.nan
    if count < _FEWEST:
        return figure, np.nan, np.nan
    error = np.std(weight * (ratio - figure), ddof=1) / weight.mean() / np.sqrt(count)
    reach = _t(level, count - 1) * np.hypot(error, figure * level_error)
    return figure, figure - reach, figure + reach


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
    critical = _t(level, count - 1) if count < _SMALL_SAMPLE else critical_z(level)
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
    skew = (
        np.sum(((pulls - pulls.mean()) / pulls.std(ddof=1)) ** 3)
        * count
        / (count - 1)
        / (count - 2)
    )
    lean = skew * (2 * critical**2 + 1) / 6 / np.sqrt(count)
    steps = np.array([0, min(lean, 0) - critical, max(lean, 0) + critical])
    return tuple(figure * np.exp(steps * np.sqrt((count - 1) * pulls.var())))


def prb(value: np.ndarray, price: np.ndarray, level: float) -> Estimate:
    """The price-related bias: by what share the ratio changes when the value doubles."""
    ratio, doublings = value / price, np.log2(proxy(value, price))
    if len(ratio) < _FEWEST or np.ptp(doublings) == 0:
        return _UNKNOWN
    x, y = doublings - doublings.mean(), (ratio - ratio.mean()) / np.median(ratio)
    slope, freedom = x @ y / (x @ x), len(ratio) - 2
    reach = _t(level, freedom) * np.sqrt(np.sum((y - slope * x) ** 2) / freedom / (x @ x))
    return slope, slope - reach, slope + reach


def vei(value: np.ndarray, price: np.ndarray, level: float) -> Estimate:
    """The vertical equity indicator: the highest value group's level less the lowest's (App. E)."""
    if len(value) < _FEWEST_FOR_VEI:
        return _UNKNOWN
    ratio, group = value / price, value_groups(value, price)
    ends = ratio[group == 1], ratio[group == group.max()]
    lowest, highest = map(np.median, ends)
    errors = [
        np.sqrt(np.pi / 2 / len(end)) * np.median(end) * np.log(end).std(ddof=1) for end in ends
    ]
    gap, reach = highest - lowest, critical_z(level) * np.hypot(*errors)
    return tuple(100 * np.array([gap, gap - reach, gap + reach]) / np.median(ratio))


def proxy(value: np.ndarray, price: np.ndarray) -> np.ndarray:
    """The mean of price and rescaled value. Price alone would suggest false regressivity."""
    return (price + value / np.median(value / price)) / 2


def value_groups(value: np.ndarray, price: np.ndarray) -> np.ndarray:
    """Halves, quarters or tenths of the proxy, as the count allows, numbered from 1 (E.3, E.5)."""
    count = len(value)
    groups = 10 if count > 500 else 4 if count > 50 else 2
    rank = np.argsort(np.lexsort([price, proxy(value, price)]))
    return 1 + np.searchsorted(np.arange(1, groups) * (count - 1) // groups, rank)


def outliers(ratio: np.ndarray, fence: float) -> tuple[np.ndarray, bool]:
    """Ratios more than `fence` interquartile ranges outside the quartiles, up to a tenth of all.

    Also returns whether there were more, in which case those furthest out are marked.
    """
    first, third = np.quantile(ratio, [0.25, 0.75])
    beyond = np.maximum(first - ratio, ratio - third) - fence * (third - first) - 1e-12
    first_kept = np.sort(beyond)[-1 - len(ratio) // _TRIMMED_ONE_IN]
    return beyond > max(first_kept, 0), bool(first_kept > 0)


def _widened(estimate: Estimate, reach: float) -> Estimate:
    figure, *bounds = estimate
    below, above = np.hypot(np.log(np.divide(bounds, figure)), reach)
    return figure, figure * np.exp(-below), figure * np.exp(above)


def critical_z(level: float) -> float:
    return special.ndtri((1 + level) / 2)


def _t(level: float, freedom: int) -> float:
    return special.stdtrit(freedom, (1 + level) / 2)
