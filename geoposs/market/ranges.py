"""Traits and prices that are known only as ranges: their likely values, and the variance left."""

import numpy as np
import pandas as pd

from geoposs.data_schemas.ranges import ranges_of
from geoposs.market.dwellings import Dwellings, Kind, Number
from geoposs.market.field.fitting import Fitted
from geoposs.market.field.likelihood import Observed
from geoposs.market.field.patches import Field

# A range of prices that spans more than this factor says too little to stand for its middle.
_WIDEST_BAND = 2.0
_MOST_KINDS = 20
_SPREAD = "spread_"


def narrowed(dwellings: Dwellings, homes: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
    """Encode homes, giving a range the mean that like homes have within it.

    Also returns their standard deviation within it, as a column for each trait that has ranges.
    """
    from scipy.stats import truncnorm

    rough = dwellings.encode(homes)
    encoded, spread = rough.copy(), pd.DataFrame(index=pd.RangeIndex(len(homes)))
    for position, trait in enumerate(dwellings.traits):
        if isinstance(trait, Kind):
            continue
        low, high = _encoded_bounds(trait, homes)
        rows = np.flatnonzero((low < high) & (np.isfinite(low) | np.isfinite(high)))
        if not len(rows):
            continue
        mean, deviation = _expected(dwellings, position, rough[rows])
        ends = ((np.array([low[rows], high[rows]]) - mean) / deviation).round(2)
        # A narrow range, or one over three deviations from the prediction, is taken as uniform.
        is_odd = (ends[0] >= 3) | (ends[1] <= -3)
        is_even = np.isfinite(ends).all(axis=0) & (is_odd | (ends[1] - ends[0] < 0.1))
        distinct, twin = np.unique(np.where(is_even, [[0], [1]], ends), axis=1, return_inverse=True)
        shift, variance = (each[twin.ravel()] for each in truncnorm.stats(*distinct, moments="mv"))
        found = np.array([mean + shift * deviation, np.sqrt(variance) * deviation])
        even = rows[is_even]
        found[:, is_even] = (low[even] + high[even]) / 2, (high[even] - low[even]) / 12**0.5
        encoded[rows, position] = found[0].round(9)
        spread[_SPREAD + trait.column] = np.bincount(rows, found[1], len(homes))
    return encoded, spread


def observed_prices(
    sales: pd.DataFrame, spread: pd.DataFrame, homes: pd.DataFrame, weight: np.ndarray, level: float
) -> dict[str, np.ndarray]:
    """The log prices less the `level`, as the columns of `Observed`.

    A narrow band of prices, the `spread` of a trait and a low `weight` add to a sale's noise. A
    wider band, or a single bound, makes it a censored observation.
    """
    # Rounding keeps the currency's scale out of every later tie and threshold.
    price = (np.log(homes["price"].to_numpy(float)) - level).round(8)
    low, high = ((end - level).round(8) for end in _log_prices(homes))
    is_narrow = high - low <= np.log(_WIDEST_BAND)
    added = np.where(is_narrow, high - low, 0) ** 2 / 12 + (1 / weight - 1) * price.var()
    if len(spread.columns):
        design = sales.filter(regex="^(size|time|number_)").assign(constant=1.0)
        slopes = pd.Series(np.linalg.lstsq(design.to_numpy(), price)[0], design.columns)
        added += spread.to_numpy() ** 2 @ slopes[spread.columns.str.removeprefix(_SPREAD)] ** 2
    bounds = np.where(is_narrow, -np.inf, low), np.where(is_narrow, np.inf, high)
    return Observed(price, added, *bounds)._asdict()


def with_censored_drawn(sales: pd.DataFrame, fitted: Fitted) -> np.ndarray:
    """The prices, with each censored one drawn from what the others foretell within its bounds.

    Corrections and ranges learn from these, since expected values would hide the noise. A sale's
    ``key`` picks its quantile.
    """
    price, low, high = sales[["price", "low", "high"]].to_numpy(copy=True).T
    if (rows := np.isfinite(low) | np.isfinite(high)).any():
        from scipy.stats import truncnorm

        mean = (price - fitted.sales["error"].to_numpy())[rows]
        deviation = np.sqrt(fitted.sales["variance"].to_numpy()[rows] + fitted.variances.noise)
        quantile = (sales["key"].to_numpy()[rows] // 2**20 % 1_000 + 0.5) / 1_000
        ends = ((end[rows] - mean) / deviation for end in (low, high))
        price[rows] = (mean + deviation * truncnorm.ppf(quantile, *ends)).round(8)
    return price


def cost_of_ranges(field: Field, homes: pd.DataFrame) -> np.ndarray:
    """The variance that the ``spread_`` of their traits adds to the homes' log prices."""
    variance = np.zeros(len(homes))
    for name, spread in homes.filter(regex=f"^{_SPREAD}").items():
        column, rows = str(name).removeprefix(_SPREAD), (spread > 0).to_numpy()
        less, more = (
            field.estimate(homes[rows].assign(**{column: (homes[column] + step * spread)[rows]}))
            for step in (-1, 1)
        )
        variance[rows] += ((more - less) / 2) ** 2
    return variance


def _log_prices(homes: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    low, high = (np.log(np.where(end > 0, end, np.nan)) for end in ranges_of(homes, "price"))
    return np.nan_to_num(low, nan=-np.inf), np.nan_to_num(high, nan=np.inf)


def _encoded_bounds(trait: Number, homes: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    low, high = (
        trait.encode(pd.Series(end, name=trait.name)) for end in ranges_of(homes, trait.name)
    )
    return np.nan_to_num(low, nan=-np.inf), np.nan_to_num(high, nan=np.inf)


def _expected(dwellings: Dwellings, position: int, homes: np.ndarray) -> tuple[np.ndarray, float]:
    """One trait of some encoded homes, by its regression on the others among the sold homes."""
    sold = dwellings.sample[~np.isnan(dwellings.sample[:, position])]
    both = np.vstack([sold, homes])
    columns = [np.ones((len(both), 1))]
    for at, (trait, values) in enumerate(zip(dwellings.traits, both.T, strict=True)):
        if isinstance(trait, Kind):
            commonest = pd.Series(sold[:, at]).value_counts().index[:_MOST_KINDS]
            columns.append(values[:, None] == commonest.to_numpy())
        elif at != position:
            columns.append(np.nan_to_num(values[:, None]))
    design = np.hstack(columns)
    known, asked = design[: len(sold)], design[len(sold) :]
    slopes = np.linalg.solve(known.T @ known + np.eye(known.shape[1]), known.T @ sold[:, position])
    return asked @ slopes, max(float(np.std(sold[:, position] - known @ slopes)), 0.02)
