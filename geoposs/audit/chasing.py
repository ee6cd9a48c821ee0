"""Sales chasing: values that were set with the price known (the IAAO's standard, Appendix E).

Each test gives a figure and its lower bound, or NaN where there are too few sales. To say that a
roll chases sales is an accusation, so the bounds are at 99% whatever the study's level.
"""

from typing import Any

import numpy as np
import pandas as pd

from geoposs.audit.standard import TOO_FEW

CHASED, NO_SIGN, PARTLY_TESTED = "chased", "no sign", "partly tested"
#: A sign counts once its lower bound exceeds this. Honest rolls age, and sold homes are often
#: renovated, so neither ratio need be 1.
TOLERATED = {"bunched": 2.0, "later_over_earlier": 1.4, "sold_over_unsold": 1.4}
_Z, _FEWEST, _HALF_BAND = 2.326, 30, 0.02
_UNKNOWN = (np.nan, np.nan)


def chasing(sales: pd.DataFrame, unsold: np.ndarray | None) -> dict[str, Any]:
    """The signs in one group of sales, and the verdict.

    `sales` has the ``value``, ``price`` and ``ratio``, and maybe the ``years`` from the values' day
    and the log ``change`` since the earlier roll. That of the `unsold` homes then comes with it.
    """
    ratio = np.log(sales["ratio"].to_numpy())
    # Values may copy the prices as they were paid, or as they are on the values' day.
    signs = {"bunched": max(bunched(np.log(sales["value"] / sales["price"])), bunched(ratio))}
    if "years" in sales:
        later, earlier = (
            ratio[sales["years"].between(*ends, "left")] for ends in ((0, 1), (-1, 0))
        )
        misses = (each - np.median(each) if len(each) else each for each in (later, earlier))
        signs["later_over_earlier"] = spread_over(*misses)
    if unsold is not None:
        usual, sold = np.median(unsold) if len(unsold) else 0, sales["change"].dropna().to_numpy()
        signs["sold_over_unsold"] = spread_over(sold - usual, unsold - usual)
    lows = pd.Series({name: low - TOLERATED[name] for name, (_, low) in signs.items()})
    verdict = TOO_FEW if lows.isna().all() else CHASED if (lows > 0).any() else NO_SIGN
    # Bunching finds only copied prices, so it cannot clear a roll by itself.
    if verdict == NO_SIGN and lows.drop("bunched").isna().all():
        verdict = PARTLY_TESTED
    return {name: figure for name, (figure, _) in signs.items()} | {"chasing_verdict": verdict}


def bunched(log_ratio: np.ndarray) -> tuple[float, float]:
    """By how many points the share of ratios in their fullest band of ±2% exceeds that expected.

    The standard expects a normal distribution, but honest ratios have a sharper peak. So this takes
    Laplace's. Its tails are memoryless, so the ratios outside the band give its scale.
    """
    ordered, count = np.sort(log_ratio), len(log_ratio)
    if count < _FEWEST:
        return _UNKNOWN
    within = np.searchsorted(ordered, ordered + 2 * _HALF_BAND, "right") - np.arange(count)
    beyond = np.abs(ordered - ordered[within.argmax()] - _HALF_BAND) - _HALF_BAND
    beyond = beyond[beyond > 1e-12]
    scale = np.quantile(beyond, 0.6) / -np.log(0.4) if len(beyond) else np.inf
    share, expected = within.max() / count, -np.expm1(-_HALF_BAND / scale)
    # The second term is the scale's own error.
    variance = share * (1 - share) / count + (1.3 * expected) ** 2 / max(len(beyond), 1)
    return 100 * (share - expected), 100 * (share - expected - _Z * np.sqrt(variance))


def spread_over(one: np.ndarray, other: np.ndarray) -> tuple[float, float]:
    """The mean size of `one` over that of the `other`, with the largest twentieth winsorised."""
    if min(len(one), len(other)) < _FEWEST:
        return _UNKNOWN
    sizes = [np.abs(each).clip(1e-4, None) for each in (one, other)]
    sizes = [each.clip(None, np.quantile(each, 0.95)) for each in sizes]
    error = np.sqrt(sum(each.var(ddof=1) / each.mean() ** 2 / len(each) for each in sizes))
    figure = sizes[0].mean() / sizes[1].mean()
    return figure, figure * np.exp(-_Z * error)
