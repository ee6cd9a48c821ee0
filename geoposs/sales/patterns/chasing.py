"""Sales chasing: an assessed value that was set with the sale's price known.

An honest assessment knows the home, but not the luck of one sale. One that knows that luck would
make the ranges of unsold homes far too narrow.
"""

import numpy as np
import pandas as pd

from geoposs.sales.patterns.baseline import Baseline, spread

# The median error at the IAAO's lower limit for homes, a COD of 5, below which it suspects chasing.
_CLOSEST = 0.04
# With a COD of 5, one ratio in fifteen lies in the fullest band of 1%.
_BAND, _MOST_IN_A_BAND = 0.01, 0.15
# In Cambridge this is 0.18 to 0.28 for values set before the sale, and 0.57 to 0.75 after it.
_MOST_CORRELATION = 0.35
_FEWEST_RESALES, _YEARS_APART = 30, 1.0
# More sales than this of one size at one point are those of like flats, and not resales.
_MOST_OF_A_HOME = 3


def follows_the_sales(base: Baseline, cells: pd.Series) -> str:
    """The sign that an assessed value was set after the sales, in words, or empty text."""
    values = cells.to_numpy(float, na_value=np.nan)
    base, logs = base[values > 0], np.log(values[values > 0])
    price, left = base.left_of(base.price), base.left_of(base.price, logs)
    # Where homes are all alike, so are their ratios.
    most = max(_MOST_IN_A_BAND + 1 / np.sqrt(len(logs)), 3 * _fullest_band(price))
    if (share := _fullest_band(logs - base.price)) > most:
        return f"for {share:.0%} of the sales it is the same share of the price"
    correlation = _correlation_of_resales(base, price, base.left_of(logs))
    if correlation > _MOST_CORRELATION:
        return "when a home sells again, it rises and falls with the price that is paid"
    # Small errors count only where there are too few resales for the test above.
    if np.isnan(correlation) and spread(left) < min(_CLOSEST, spread(price) / 2.5):
        return f"it comes within {spread(left):.1%} of half the prices"
    return ""


def _fullest_band(values: np.ndarray) -> float:
    ordered = np.sort(values)
    within = np.searchsorted(ordered, ordered + _BAND) - np.arange(len(ordered))
    return float(within.max() / len(ordered))


def _correlation_of_resales(base: Baseline, price: np.ndarray, assessed: np.ndarray) -> float:
    """A lower bound on the rank correlation of their changes, in which a home's quality cancels."""
    home = {"x": base.xy[:, 0].round(), "y": base.xy[:, 1].round(), "size": base.size.round(3)}
    sales = pd.DataFrame(home).assign(time=base.time, price=price, assessed=assessed).dropna()
    sales = sales[sales.groupby(list(home))["price"].transform("size") <= _MOST_OF_A_HOME]
    changes = sales.sort_values("time").groupby(list(home)).diff()
    changes = changes[changes["time"] >= _YEARS_APART]
    if len(changes) < _FEWEST_RESALES:
        return np.nan
    correlation = changes[["price", "assessed"]].corr("spearman").fillna(0).iloc[0, 1]
    return float(np.tanh(np.arctanh(min(correlation, 0.999)) - 2 / np.sqrt(len(changes) - 3)))
