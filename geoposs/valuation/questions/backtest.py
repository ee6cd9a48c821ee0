"""The assessors' ratio study: the last year's sales, predicted from the earlier ones."""

import warnings
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.audit.standard import statistics, value_groups
from geoposs.audit.study import in_order
from geoposs.errors import GeopossWarning, InputError, warn
from geoposs.market.comparables import plain_comparables
from geoposs.sales.preparing import prepare_again
from geoposs.streets.crs import to_metric
from geoposs.streets.dates import dates_of
from geoposs.valuation.asking import (
    answer_to,
    level_of,
)
from geoposs.valuation.fitting import map_to_refit, refitted
from geoposs.valuation.questions.groups import By, groups_of

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

_FEWEST_EARLIER, _FEWEST_LATER = 40, 10
_COMPASS = np.array(
    [
        ["south-west", "west", "north-west"],
        ["south", "centre", "north"],
        ["south-east", "east", "north-east"],
    ]
)


def backtest(
    valuation: "Valuation", by: By | None = None, *, level: float | None = None
) -> pd.DataFrame:
    """Value the last year's sales from the earlier ones alone, beside plain comparables.

    Rows give all the sales, each value group and each area (`by`, or else ninths of the map).
    Columns are those of `geoposs.ratio_study`; the ``rmse`` of log prices once the market's level
    is given; and the share of sales within their range, as it was (``coverage``) and once that
    level is given. A sale that gets no value is left out for both methods, with a warning, and
    ``attrs["unvalued"]`` counts those. It takes as long as `value` did.

    >>> valuation.backtest().loc[("all", "all")].index.tolist()
    ['geoposs', 'comparables']
    """
    level = level_of(valuation, level)
    sales, dates = valuation.used_sales, dates_of(valuation.used_sales)
    is_later = np.zeros(len(sales), bool)
    if valuation.market.latest is not None:
        is_later = (dates > valuation.market.latest - pd.DateOffset(years=1)).to_numpy()
    if is_later.sum() < _FEWEST_LATER or (~is_later).sum() < _FEWEST_EARLIER:
        raise InputError(
            f"A back-test needs {_FEWEST_LATER} dated sales in the last year and {_FEWEST_EARLIER} "
            f"before it, and there are {is_later.sum():,} and {(~is_later).sum():,}. "
            "Give more years."
        )
    earlier, later = sales[~is_later], sales[is_later].assign(date=dates[is_later].array)
    with warnings.catch_warnings(action="ignore", category=GeopossWarning):
        prepared = prepare_again(earlier, map_to_refit(valuation), valuation.reading)
        before = refitted(valuation, prepared, explain=False)
        dated = before.homes(later, level=level)
        at_the_end = before.homes(later, level=level, date=before.market.latest)
    xy = to_metric(sales, valuation.layout.crs, "sales").centroid.get_coordinates().to_numpy()
    days = (dates - dates.min()).dt.days.to_numpy(float)
    plain = plain_comparables(sales, valuation.market.dwellings.names, xy, days, is_later)
    is_valued = dated["value"].notna().to_numpy()
    if unvalued := int((~is_valued).sum()):
        why = dated["flag"][~is_valued].mode()[0]
        if is_valued.sum() < _FEWEST_LATER:
            raise InputError(f"Too few of the last year's sales can be back-tested: {why}.")
        warn(f"The back-test leaves out {unvalued:,} of {len(later):,} sales, mostly as: {why}.")
    later, dated, at_the_end, plain, xy = (
        each[is_valued] for each in (later, dated, at_the_end, plain, xy[is_later])
    )

    price = later["price"].to_numpy(float)
    # What the market as a whole did next is not forecast, so coverage is also given without it.
    levelled = price / np.median(price / at_the_end["value"])
    ours = pd.DataFrame(
        {
            "price": price,
            "value": at_the_end["value"].to_numpy(),
            "held": dated["lower"].le(price).to_numpy() & dated["upper"].ge(price).to_numpy(),
            "held_levelled": (
                at_the_end["lower"].le(levelled) & at_the_end["upper"].ge(levelled)
            ).to_numpy(),
        }
    )
    methods = {"geoposs": ours, "comparables": pd.DataFrame({"price": price, "value": plain})}
    areas = _areas(valuation, later, xy, by)
    return answer_to("backtest", _scores(methods, areas), unvalued=unvalued)


def _scores(methods: dict[str, pd.DataFrame], areas: dict) -> pd.DataFrame:
    """Each method's ratio study. As in the standard, each sorts the sales by its own proxy."""
    rows = {}
    for method, table in methods.items():
        value, price = table["value"].to_numpy(), table["price"].to_numpy()
        groups = table.groupby(value_groups(value, price)).indices
        parts = {"all": {"all": np.arange(len(table))}, "value group": groups, "area": areas}
        held = table.reindex(columns=["held", "held_levelled"]).to_numpy(float)
        for by, members in parts.items():
            for group, at in members.items():
                if len(at):
                    row = statistics(value[at], price[at], is_value_group=members is groups)
                    errors = np.log(value[at] / price[at] / row["median_ratio"])
                    row["rmse"] = np.sqrt(np.mean(errors**2))
                    row["coverage"], row["coverage_given_level"] = held[at].mean(axis=0)
                    rows[by, group, method] = row
    keys = [(*key[:2], method) for key in rows if key[2] == "geoposs" for method in methods]
    return pd.DataFrame([rows[key] for key in keys], in_order(keys, ["by", "group", "method"]))


def _areas(valuation: "Valuation", sales: gpd.GeoDataFrame, xy: np.ndarray, by: By | None) -> dict:
    """The positions of each area's sales. By default, areas are ninths named by the compass."""
    if by is None:
        east, north = (np.searchsorted(np.quantile(axis, [1 / 3, 2 / 3]), axis) for axis in xy.T)
        return pd.Series(range(len(xy))).groupby(_COMPASS[east, north]).indices
    if isinstance(by, str) and by in sales and by not in valuation.streets:
        return sales.groupby(by, observed=True).indices
    groups = groups_of(valuation.streets, valuation.layout, by)
    street = valuation.streets.index.to_flat_index().get_indexer(sales["segment"])
    sold = groups.members[:, street].tocsr()
    return dict(zip(groups.labels, np.split(sold.indices, sold.indptr[1:-1]), strict=True))
