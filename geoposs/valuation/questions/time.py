"""How the market has moved: its index, and where it has risen more or less than the city."""

from typing import TYPE_CHECKING, Literal

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy import sparse

from geoposs.errors import InputError
from geoposs.streets.dates import Date, as_date, dates_of, years_after
from geoposs.valuation.asking import (
    answer_to,
    level_of,
    on_streets,
    per_cent,
    time_of,
)
from geoposs.valuation.questions.groups import By, areas_of, kinds_of_home, whole_city, zones_of
from geoposs.valuation.questions.zones import course_of, prices_of

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

# Not "faster": in a falling market, the places ahead are those that fall more slowly.
PACES = ("ahead of the city", "like the city", "behind the city")
_PERIODS = {"month": "M", "quarter": "Q", "year": "Y"}
# The market moves smoothly in space, so an index needs only a sample of an area's streets.
_INDEX_SEGMENTS = 4_000


def index(
    valuation: "Valuation",
    by: By | None = None,
    *,
    period: Literal["month", "quarter", "year"] | None = None,
    level: float | None = None,
) -> pd.DataFrame:
    """Follow the reference home's price through time, for the city or `by` area.

    `by` is as in `summarise`: with a trait, each of its kinds of home has an index.
    ``index``, with its ``lower`` and ``upper`` bounds, is 100 in the latest period. Periods
    are quarters, unless the sales give only their year.

    A range holds the truth with the chance `level`, which by default is the valuation's.

    >>> valuation.index(period="year")["index"].round().iloc[-1].item()
    100.0
    """
    level = level_of(valuation, level)
    _need_dates(valuation)
    dates = dates_of(valuation.used_sales)
    period = period or ("year" if dates.dt.month.nunique() == 1 else "quarter")
    if period not in _PERIODS:
        raise InputError(f"period is one of {', '.join(_PERIODS)}; got {period!r}.")
    periods = pd.period_range(dates.min(), dates.max(), freq=_PERIODS[period], name="period")
    if kinds := kinds_of_home(valuation, by):
        tables = {}
        for kind, (each, is_one) in kinds.items():
            sold = dates[is_one].dt.to_period(_PERIODS[period]).value_counts()
            table = index(each, period=period, level=level)
            tables[kind] = table.assign(sales=sold.reindex(periods, fill_value=0))
        return answer_to("index", pd.concat(tables, names=[by]))
    middles = pd.Series(periods.start_time + (periods.end_time - periods.start_time) / 2)
    times = np.minimum(years_after(middles, valuation.market.latest), 0)

    groups = whole_city(valuation.streets) if by is None else areas_of(valuation, by)
    shares = groups.shares(valuation.city if by is None else valuation.frontage)
    sampled = _thinned(shares, valuation.layout.order)
    course = course_of(
        valuation, sampled, np.append(times, time_of(valuation)), zones_of(groups, by)
    )
    value = shares @ np.log(valuation.streets["value_money"].to_numpy(float)) - course.field[-1]
    street = valuation.streets.index.to_flat_index().get_indexer(valuation.used_sales["segment"])
    sold_in = periods.get_indexer(dates.dt.to_period(_PERIODS[period]))
    rows = []
    for number in range(len(times)):
        ratio = prices_of(valuation, *course.moved(len(times) - 1, number))
        lower, upper = 100 * ratio.bounds(level)
        sales = np.bincount(
            street[(sold_in == number) & (street >= 0)], minlength=len(valuation.streets)
        )
        columns = {
            "index": 100 * ratio.value,
            "lower": lower,
            "upper": upper,
            "value_money": np.exp(value + course.field[number] + course.own[number]),
            "sales": (groups.members @ sales).astype(int),
        }
        rows.append(pd.DataFrame(columns, groups.labels)[groups.members.sum(axis=1) > 0])
    table = pd.concat(rows, keys=periods)
    if by is None:
        return answer_to("index", table.droplevel(1))
    by_group = np.arange(len(table)).reshape(len(periods), -1).T.ravel()
    table = table.iloc[by_group].reorder_levels([*range(1, table.index.nlevels), 0])
    return answer_to("index", table)


def change(
    valuation: "Valuation",
    start: Date,
    end: Date | None = None,
    *,
    by: By | None = None,
    level: float | None = None,
) -> gpd.GeoDataFrame:
    """Give the change in per cent between two dates, for each street or `by` area.

    ``low`` and ``high`` are its range, ``city`` is the city's change, and ``pace`` says where
    the two can be told apart.

    The change runs from `start` to `end`, which by default is the valuation's date. A range holds
    the truth with the chance `level`, which by default is the valuation's.

    >>> bool(valuation.change("2020-06-30")["change"].median() > 0)
    True
    """
    level = level_of(valuation, level)
    _need_dates(valuation)
    first, last = time_of(valuation, start), time_of(valuation, end)
    if first >= min(last, 0):
        raise InputError(
            "The first date must come before the second, "
            f"and before the latest sale ({valuation.market.latest:%Y-%m-%d})."
        )
    groups = None if by is None else areas_of(valuation, by)
    each = sparse.eye_array(len(valuation.streets), format="csr")
    shares = each if groups is None else groups.shares(valuation.frontage)
    times, city_shares = (
        np.array([first, last]),
        whole_city(valuation.streets).shares(valuation.city),
    )
    moved, errors = course_of(valuation, shares, times, zones_of(groups, by)).moved(0, 1)
    city, city_errors = course_of(valuation, city_shares, times).moved(0, 1)
    beyond = float(valuation.market.beyond(last))
    low, high = np.log(prices_of(valuation, moved, errors, beyond).bounds(level))
    errors[:, : city_errors.shape[1]] -= city_errors
    behind, ahead = prices_of(valuation, moved - city, errors).bounds(level)
    pace = np.where(behind > 1, 0, np.where(ahead < 1, 2, 1))
    columns = {
        "change": per_cent(moved),
        "low": per_cent(low),
        "high": per_cent(high),
        "city": np.full(len(moved), per_cent(city[0])),
        "pace": pd.Categorical.from_codes(pace, PACES, ordered=True),
    }
    table = (
        on_streets(valuation, columns)
        if groups is None
        else groups.table(columns, valuation.streets)
    )
    days = as_date(start), valuation.date if end is None else as_date(end)
    return answer_to("change", table, days=[f"{day:%Y-%m-%d}" for day in days])


def last_year(valuation: "Valuation") -> np.ndarray | None:
    """The times of the year up to the valuation's date, unless the sales do not reach so far."""
    last = min(time_of(valuation), 0)
    return None if last - 0.9 < -valuation.market.span else np.array([last - 1, last])


def yearly_change(valuation: "Valuation") -> np.ndarray:
    """Each street's change over that year, in per cent."""
    if (times := last_year(valuation)) is None:
        return np.full(len(valuation.streets), np.nan)
    market = valuation.market
    spots, home = market.ground.spots(valuation.segments), market.dwellings.one(valuation.home)
    moving = market.estimator.field.only(("home", "drift"))
    before, after = (moving.estimate(market.rows(spots, home, time)) for time in times)
    return per_cent(after - before)


def _thinned(shares: sparse.csr_array, order: np.ndarray) -> sparse.csr_array:
    """The same averages over evenly spaced members of each group."""
    kept = shares[:, order].tocsr().sorted_indices()
    size = np.diff(kept.indptr)
    step = np.repeat(1 + size // max(_INDEX_SEGMENTS // len(size), 200), size)
    kept.data *= (np.arange(kept.nnz) - np.repeat(kept.indptr[:-1], size)) % step == 0
    kept.eliminate_zeros()
    kept = kept[:, np.argsort(order)]
    return (sparse.diags_array(1 / kept.sum(axis=1).clip(1e-300)) @ kept).tocsr()


def _need_dates(valuation: "Valuation") -> None:
    if not valuation.market.span:
        raise InputError(
            "The sales have one date or none, so they show no change. Give their dates."
        )
