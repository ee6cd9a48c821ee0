"""Traits and prices that are known only as ranges: their likely values, and the doubt left."""

import numpy as np
import pandas as pd
from scipy.special import log_ndtr

from geoposs.data_schemas.ranges import ranges_of
from geoposs.market.dwellings import Dwellings, Kind, Number
from geoposs.market.field.fitting import Fitting
from geoposs.market.field.patches import Field

# A range of prices that spans more than this factor says too little to stand for its middle.
_WIDEST_BAND = 2.0
_ROUNDS, _STEPS = 3, 30
# A sale errs by about this much more than the noise when the fit has not seen it.
_UNSEEN = 1.15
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
        # A range far from what like homes have is believed, and taken to be evenly filled.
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


def with_doubt(
    sales: pd.DataFrame,
    spread: pd.DataFrame,
    observed: np.ndarray,
    homes: pd.DataFrame,
    weight: np.ndarray,
) -> pd.DataFrame:
    """Add ``doubt``, the deviation that its ranges or a low `weight` add to a log price."""
    low, high = _log_prices(homes)
    variance = np.where(high - low <= np.log(_WIDEST_BAND), high - low, 0) ** 2 / 12
    variance += (1 / weight - 1) * observed.var()
    if len(spread.columns):
        design = sales.filter(regex="^(size|time|number_)").assign(constant=1.0)
        slopes = pd.Series(np.linalg.lstsq(design.to_numpy(), observed)[0], design.columns)
        variance += spread.to_numpy() ** 2 @ slopes[spread.columns.str.removeprefix(_SPREAD)] ** 2
    if not variance.any():
        return sales
    return sales.assign(doubt=np.sqrt(variance), sale=np.arange(len(sales)))


def with_open_prices(
    fitting: Fitting, sales: pd.DataFrame, observed: np.ndarray, homes: pd.DataFrame, seed: int
) -> np.ndarray:
    """Draw each price that has only a bound from what the field expects beyond it.

    This is EM for a censored regression, with Nesterov's momentum, without which it crawls where
    whole districts are beyond the bound. The variances are learned from draws, since means would
    hide the noise.
    """
    from scipy.stats import truncnorm

    low, high = _log_prices(homes)
    is_open = (high - low > np.log(_WIDEST_BAND)) & (np.isfinite(low) | np.isfinite(high))
    if not is_open.any():
        return observed
    level = np.log(homes["price"].to_numpy(float)) - observed
    bounds, rng = (np.array([low, high]) - level)[:, is_open], np.random.default_rng(seed)
    observed, open_sales = observed.copy(), sales[is_open]
    expected = observed[is_open]
    for _ in range(_ROUNDS):
        fitting.learn(observed, [False])
        deviation, earlier = _UNSEEN * np.sqrt(fitting.variances.noise), expected
        for step in range(_STEPS):
            observed[is_open] = expected + step / (step + 1.5) * (expected - earlier)
            mean = fitting.learn(observed, []).estimate(open_sales)
            ends = (bounds - mean) / deviation
            earlier, expected = expected, mean + deviation * _mean_between(*ends)
        observed[is_open] = (mean + deviation * truncnorm.ppf(rng.random(len(mean)), *ends)).round(
            8
        )
    return observed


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


def _mean_between(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Of a standard normal. SciPy's own takes a second for a few thousand ranges."""
    sign = np.where(low > 0, -1.0, 1.0)
    low, high = np.sort([sign * low, sign * high], axis=0)
    log_mass = log_ndtr(high) + np.log1p(-np.exp(log_ndtr(low) - log_ndtr(high)))
    at_low, at_high = (np.exp(-(end**2) / 2 - log_mass) for end in (low, high))
    return sign * (at_low - at_high) / np.sqrt(2 * np.pi)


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
