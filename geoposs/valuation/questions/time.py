"""How the market has moved: its index, and where it has risen more or less than the city."""

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy import sparse

from geoposs.errors import InputError
from geoposs.steps.adjusting import Date, as_date, years_after
from geoposs.streets.placement import dates_of
from geoposs.valuation.appraisal import Appraised, per_cent
from geoposs.valuation.questions.groups import By, Groups, groups_of

# Not "faster": in a falling market, the places ahead are those that fall more slowly.
PACES = ("ahead of the city", "like the city", "behind the city")
_PERIODS = {"month": "M", "quarter": "Q", "year": "Y"}
# The market moves smoothly in space, so an index needs only a sample of an area's streets.
_INDEX_SEGMENTS = 4_000


def index(town: Appraised, by: By | None, period: str | None, level: float) -> pd.DataFrame:
    _need_dates(town)
    dates = dates_of(town.sales)
    period = period or ("year" if dates.dt.month.nunique() == 1 else "quarter")
    if period not in _PERIODS:
        raise InputError(f"period is one of {', '.join(_PERIODS)}; got {period!r}.")
    periods = pd.period_range(dates.min(), dates.max(), freq=_PERIODS[period], name="period")
    middles = pd.Series(periods.start_time + (periods.end_time - periods.start_time) / 2)
    times = np.minimum(years_after(middles, town.latest), 0)

    groups = _city(town) if by is None else groups_of(town.streets, by)
    shares, home = groups.shares(town.frontage), town.appraisal.home
    sampled = _thinned(shares, town.layout.order)
    now = town.averages(sampled, home, town.time(None))[0]
    value = shares @ np.log(town.streets["value_money"].to_numpy(float))
    base, base_draws = town.averages(sampled, home, times[-1])
    street = town.streets.index.to_flat_index().get_indexer(town.sales["segment"])
    sold_in = periods.get_indexer(dates.dt.to_period(_PERIODS[period]))
    tables = []
    for number, time in enumerate(times):
        estimate, draws = town.averages(sampled, home, time)
        ratio = town.spread(estimate - base, draws - base_draws)
        lower, upper = 100 * ratio.bounds(level)
        sales = np.bincount(
            street[(sold_in == number) & (street >= 0)], minlength=len(town.streets)
        )
        columns = {
            "index": 100 * ratio.value,
            "lower": lower,
            "upper": upper,
            "value_money": np.exp(value + estimate - now),
            "sales": (groups.members @ sales).astype(int),
        }
        tables.append(pd.DataFrame(columns, groups.labels)[groups.members.sum(axis=1) > 0])
    table = pd.concat(tables, keys=periods)
    if by is None:
        return table.droplevel(1)
    by_group = np.arange(len(table)).reshape(len(periods), -1).T.ravel()
    return table.iloc[by_group].reorder_levels([*range(1, table.index.nlevels), 0])


def change(
    town: Appraised, start: Date, end: Date | None, by: By | None, level: float
) -> gpd.GeoDataFrame:
    _need_dates(town)
    first, last = town.time(start), town.time(end)
    if first >= min(last, 0):
        raise InputError(
            "The first date must come before the second, "
            f"and before the latest sale ({town.latest:%Y-%m-%d})."
        )
    groups = None if by is None else groups_of(town.streets, by)
    each = sparse.eye_array(len(town.streets), format="csr")
    shares = each if groups is None else groups.shares(town.frontage)
    moved, draws = _moved(town, shares, first, last)
    city, city_draws = _moved(town, _city(town).shares(town.frontage), first, last)
    low, high = np.log(town.spread(moved, draws, float(town.market.beyond(last))).bounds(level))
    behind, ahead = town.spread(moved - city, draws - city_draws).bounds(level)
    pace = np.where(behind > 1, 0, np.where(ahead < 1, 2, 1))
    columns = {
        "change": per_cent(moved),
        "low": per_cent(low),
        "high": per_cent(high),
        "city": np.full(len(moved), per_cent(city[0])),
        "pace": pd.Categorical.from_codes(pace, PACES, ordered=True),
        "start": as_date(start),
        "end": as_date(town.appraisal.date or town.latest if end is None else end),
    }
    return town.on_streets(columns) if groups is None else groups.table(columns, town.streets)


def yearly_change(town: Appraised, shares: sparse.csr_array, level: float) -> np.ndarray:
    """The change in per cent over the year up to the valuation's date, and its bounds."""
    last = min(town.time(None), 0)
    if last - 0.9 < -town.market.span:
        return np.full((3, shares.shape[0]), np.nan)
    moved, draws = _moved(town, shares, last - 1, last)
    return per_cent(np.vstack([moved, np.log(town.spread(moved, draws).bounds(level))]))


def _moved(
    town: Appraised, shares: sparse.csr_array, first: float, last: float
) -> tuple[np.ndarray, np.ndarray]:
    before, after = (town.averages(shares, town.appraisal.home, time) for time in (first, last))
    return after[0] - before[0], after[1] - before[1]


def _city(town: Appraised) -> Groups:
    return Groups(pd.Index(["city"]), sparse.csr_array(np.ones((1, len(town.streets)))))


def _thinned(shares: sparse.csr_array, order: np.ndarray) -> sparse.csr_array:
    """The same averages over evenly spaced members of each group."""
    kept = shares[:, order].tocsr().sorted_indices()
    size = np.diff(kept.indptr)
    step = np.repeat(1 + size // max(_INDEX_SEGMENTS // len(size), 200), size)
    kept.data *= (np.arange(kept.nnz) - np.repeat(kept.indptr[:-1], size)) % step == 0
    kept.eliminate_zeros()
    kept = kept[:, np.argsort(order)]
    return (sparse.diags_array(1 / kept.sum(axis=1).clip(1e-300)) @ kept).tocsr()


def _need_dates(town: Appraised) -> None:
    if not town.market.span:
        raise InputError(
            "The sales have one date or none, so they show no change. Give their dates."
        )
