"""`ratio_study` and `sale_ratios`: which sales count, in which group, and at what price."""

from collections.abc import Iterator
from typing import Any, Literal

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geoposs.audit.standard import LIMITS, Limits, outliers, statistics, value_groups
from geoposs.audit.trend import to_the_day
from geoposs.errors import InputError, warn
from geoposs.market.distributions import check_level
from geoposs.streets.crs import require_crs
from geoposs.streets.dates import Date, as_date, dates_of, years_after

ALL, BY_VALUE, USED, _OUTSIDE = "all", "value", "used", "outside the window"


def ratio_study(
    values: Any,
    prices: Any,
    by: Any = None,
    *,
    sales: pd.DataFrame | None = None,
    start: Date | None = None,
    end: Date | None = None,
    date: Date | None = None,
    trim: bool | Literal["both"] = False,
    fence: float = 1.5,
    margins: bool = False,
    level: float = 0.9,
    limits: Limits | None = None,
) -> pd.DataFrame:
    """Test any values against sale prices, as the IAAO's Standard on Ratio Studies does.

    There is a row for each group. Each of ``median_ratio``, ``cod``, ``prd``, ``prb`` and ``vei``
    has a ``_low``, a ``_high`` and a ``_verdict``. It "fails" only where its whole interval lies
    outside the standard's limits, and is "in doubt" where the figure alone does.

    Parameters
    ----------
    values, prices
        A number for each sale, or the name of a column of `sales`. A table of values, or a list
        of names, compares several rolls on the sales that all of them value.
    by
        A label for each sale, a column of `sales`, polygons, or ``"value"`` for the standard's
        groups from the lowest market value to the highest.
    sales
        The table that holds the named columns, the ``date`` or ``year``, and the points.
    start, end
        The first and last day of the sales to use. A year stands for all its days.
    date
        The day that the values are for. Prices are brought to it by the trend of their ratios.
    trim, fence
        Whether to leave out `outliers`, which lie more than `fence` interquartile ranges outside
        their group's quartiles. ``"both"`` gives each group two rows.
    margins
        Add a first row, for all the groups together.
    level, limits
        The confidence of the intervals, and any limits other than those for homes at full value,
        such as ``{"cod": (5, 20)}``.

    Examples
    --------
    >>> study = ratio_study([82, 92, 99, 105, 115], [100] * 5)
    >>> study[["sales", "median_ratio", "cod", "cod_verdict"]].round(2)
           sales  median_ratio   cod cod_verdict
    group
    all        5          0.99  9.29       meets
    """
    check_level(level)
    limits = _checked(limits or {})
    if trim not in (True, False, "both"):
        raise InputError(f"trim is True, False or 'both'; got {trim!r}.")
    rolls, rows = _rolls(values, prices, by, sales, start, end, date, fence), {}
    for roll, (table, level_error) in rolls.items():
        for group, members in _groups(table[table["status"] == USED], by, margins):
            value, price = members[["value", "adjusted_price"]].to_numpy(float).T
            is_outlier = outliers(value / price, fence)
            for is_trimmed in (False, True) if trim == "both" else (bool(trim),):
                kept = ~(is_outlier & is_trimmed)
                rows[group, roll, is_trimmed] = {"sales": 0, "outliers": is_outlier.sum()}
                rows[group, roll, is_trimmed] |= statistics(
                    value[kept],
                    price[kept],
                    level,
                    limits,
                    is_value_group=_is_by_value(by) and group != ALL,
                    level_error=level_error,
                )
    first = {group: at for at, group in enumerate(dict.fromkeys(key[0] for key in rows))}
    keys = sorted(rows, key=lambda key: first[key[0]])
    study = pd.DataFrame([rows[key] for key in keys], in_order(keys, ["group", "roll", "trimmed"]))
    single = [*["roll"] * (len(rolls) == 1), *["trimmed"] * (trim != "both")]
    study = study.droplevel(single)
    study.attrs = {
        "question": "ratio_study",
        "level": level,
        "limits": limits,
        "date": date and f"{as_date(date):%Y-%m-%d}",
        "by_value": _is_by_value(by),
    }
    return study


def sale_ratios(
    values: Any,
    prices: Any,
    by: Any = None,
    *,
    sales: pd.DataFrame | None = None,
    start: Date | None = None,
    end: Date | None = None,
    date: Date | None = None,
    fence: float = 1.5,
) -> pd.DataFrame:
    """Give each sale's ``ratio`` in the `ratio_study` that has the same arguments.

    ``status`` says why a sale does not count, and ``outlier`` whether trimming leaves it out.
    With several rolls, the first level of the index names the roll.

    >>> sale_ratios([90, 0, 330], [100, 200, 300])[["ratio", "status"]]
       ratio    status
    0    0.9      used
    1    NaN  no value
    2    1.1      used
    """
    rolls = _rolls(values, prices, by, sales, start, end, date, fence)
    tables = {roll: table for roll, (table, _) in rolls.items()}
    return pd.concat(tables, names=["roll"]) if len(tables) > 1 else tables.popitem()[1]


def in_order(keys: list[tuple], names: list[str]) -> pd.MultiIndex:
    """With levels in the rows' own order, pandas looks rows up without warning that it is slow."""
    levels = (pd.Series(level).factorize() for level in zip(*keys, strict=True))
    codes, labels = zip(*levels, strict=True)
    return pd.MultiIndex(labels, codes, names=names)


def _rolls(
    values: Any,
    prices: Any,
    by: Any,
    sales: pd.DataFrame | None,
    start: Date | None,
    end: Date | None,
    date: Date | None,
    fence: float,
) -> dict[Any, tuple[pd.DataFrame, float]]:
    """For each roll, its table of sales and the error that the adjustment adds to its level."""
    if not fence > 0:
        raise InputError(f"fence counts interquartile ranges, such as 1.5 or 3; got {fence}.")
    labelled = (x for x in (sales, prices, values) if isinstance(x, pd.Series | pd.DataFrame))
    price = _numbers(_cells(prices, "prices", sales, next((x.index for x in labelled), None)))
    index, needs_dates = price.index, any(day is not None for day in (start, end, date))
    if isinstance(values, list) and values and all(isinstance(name, str) for name in values):
        values = {name: name for name in values}
    given = dict(values.items()) if isinstance(values, dict | pd.DataFrame) else {"": values}
    rolls = {name: _numbers(_cells(each, "values", sales, index)) for name, each in given.items()}
    group = None if by is None or _is_by_value(by) else _labels(by, sales, index)
    days = _days(sales, len(index), is_needed=needs_dates)

    faults = {
        _OUTSIDE: (days < _edge(start, "01-01")) | (days > _edge(end, "12-31")),
        "no date": days.isna() & needs_dates,
        "no price": price.isna(),
        "no value": pd.DataFrame({k: v.to_numpy() for k, v in rolls.items()}).isna().any(axis=1),
    }
    status = np.select([each.to_numpy() for each in faults.values()], list(faults), USED)
    is_used = status == USED
    _account_for(status, np.zeros(len(index), bool) if group is None else group.isna().to_numpy())

    found = {}
    for name, value in rolls.items():
        move, error = np.where(is_used, 0, np.nan), 0.0
        if date is not None:
            years = years_after(days[is_used], as_date(date))
            move[is_used], error = to_the_day(np.log(price / value).to_numpy()[is_used], years)
        adjusted = price * np.exp(move)
        table = pd.DataFrame({"value": value, "price": price, "adjusted_price": adjusted})
        if days.notna().any():
            table.insert(0, "date", days.array)
        table = table.assign(ratio=value / adjusted, group=ALL if group is None else group)
        if _is_by_value(by):
            numbers = np.full(len(index), np.nan)
            numbers[is_used] = value_groups(value.to_numpy()[is_used], adjusted.to_numpy()[is_used])
            table["group"] = pd.array(numbers, "Int64")
        found[name] = table.assign(outlier=_outliers(table, is_used, fence), status=status), error
    return found


def _groups(used: pd.DataFrame, by: Any, margins: bool) -> Iterator[tuple[Any, pd.DataFrame]]:
    if margins and by is not None:
        if (used["group"].astype(object) == ALL).any():
            raise InputError(f"A group is called {ALL!r}, as the first row is. Rename that group.")
        yield ALL, used
    yield from used.groupby("group", observed=True)


def _outliers(table: pd.DataFrame, is_used: np.ndarray, fence: float) -> np.ndarray:
    is_outlier, ratio = np.zeros(len(table), bool), table["ratio"].to_numpy()
    for rows in table[is_used].groupby("group", observed=True).indices.values():
        members = np.flatnonzero(is_used)[rows]
        is_outlier[members] = outliers(ratio[members], fence)
    return is_outlier


def _account_for(status: np.ndarray, has_no_group: np.ndarray) -> None:
    status = np.where((status == USED) & has_no_group, "in no group", status)
    counts = pd.Series(status).value_counts()

    def listed(counts: pd.Series) -> str:
        return "; ".join(f"{count:,}: {reason}" for reason, count in counts.items())

    if USED not in counts:
        raise InputError(
            f"None of the {len(status):,} sales can be studied ({listed(counts)}). Each needs a "
            "value and a price above 0, a date within any window, and a group if there are groups."
        )
    if len(lost := counts.drop([USED, _OUTSIDE], errors="ignore")):
        warn(f"{lost.sum():,} of {len(status):,} sales are left out ({listed(lost)}).")


def _cells(given: Any, what: str, sales: pd.DataFrame | None, index: pd.Index | None) -> pd.Series:
    """One cell for each sale. A Series is matched by its labels, and anything else by position."""
    if isinstance(given, str):
        if sales is None or given not in sales:
            held = "" if sales is None else f" They have {', '.join(map(str, sales.columns))}."
            raise InputError(f"`{what}` names the column {given!r}, so give sales with it.{held}")
        return sales[given]
    if np.ndim(given) != 1:
        raise InputError(f"`{what}` takes one cell for each sale, or the name of a column.")
    cells = pd.Series(given, name=getattr(given, "name", None) or what)
    if index is None or (isinstance(given, pd.Series) and cells.index.equals(index)):
        return cells
    if isinstance(given, pd.Series):
        if not cells.index.is_unique or not index.isin(cells.index).any():
            raise InputError(
                f"The index of `{what}` does not match the sales'. Give them one index, or give "
                "arrays in one order."
            )
        return cells.reindex(index)
    if len(cells) != len(index):
        raise InputError(f"There are {len(index):,} sales, but `{what}` has {len(cells):,} cells.")
    return cells.set_axis(index)


def _numbers(cells: pd.Series) -> pd.Series:
    """Rolls write 0 for what they do not value, so only what is above that is a number."""
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    if len(unread := cells[numbers.isna() & cells.notna()]):
        raise InputError(
            f"{cells.name!r} must hold numbers, but row {unread.index[0]} holds "
            f"{unread.iloc[0]!r}. Correct it or leave it empty."
        )
    return numbers.where(np.isfinite(numbers) & (numbers > 0))


def _labels(by: Any, sales: pd.DataFrame | None, index: pd.Index) -> pd.Series:
    if not isinstance(by, gpd.GeoDataFrame | gpd.GeoSeries):
        return _cells(by, "by", sales, index)
    if not isinstance(sales, gpd.GeoDataFrame):
        raise InputError("To group by polygons, give `sales` as a GeoDataFrame with their points.")
    require_crs(sales, "sales")
    require_crs(gpd.GeoDataFrame(geometry=by.geometry), "areas")
    areas = shapely.make_valid(by.geometry.to_crs(sales.crs).to_numpy())
    points = shapely.point_on_surface(sales.geometry.to_numpy())
    area, sale = shapely.STRtree(points).query(areas, "intersects")
    first = pd.Series(area).groupby(sale).min().reindex(range(len(sales)), fill_value=-1)
    codes, labels = by.index.to_flat_index().factorize()
    return pd.Series(pd.Categorical.from_codes(np.append(codes, -1)[first], labels), index)


def _days(sales: pd.DataFrame | None, count: int, *, is_needed: bool) -> pd.Series:
    days = dates_of(pd.DataFrame(index=range(count)) if sales is None else sales)
    if is_needed and days.isna().all():
        raise InputError("start, end and date need `sales` with a 'date' or a 'year' column.")
    return days


def _edge(day: Date | None, of_a_year: str) -> pd.Timestamp:
    if day is None:
        return pd.NaT
    return as_date(f"{day}-{of_a_year}" if len(str(day)) == 4 else day)


def _checked(limits: Limits) -> Limits:
    for name, pair in limits.items():
        if name not in LIMITS or np.shape(pair) != (2,) or not pair[0] < pair[1]:
            raise InputError(
                f"limits gives the least and the most for any of {', '.join(LIMITS)}, as in "
                f"{{'cod': (5, 20)}}; got {name!r}: {pair!r}."
            )
    return {**LIMITS, **limits}


def _is_by_value(by: Any) -> bool:
    return isinstance(by, str) and by == BY_VALUE
