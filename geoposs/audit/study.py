"""`ratio_study` and `sale_ratios`: which sales count, in which group, and at what price."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from geoposs.audit import horizontal, standard
from geoposs.audit.chasing import CHASED, chasing
from geoposs.audit.columns import (
    days_of,
    is_banded,
    labels_of,
    leans_on_its_sales,
    money_of,
    traits_of,
    values_by,
)
from geoposs.audit.standard import Limits, outliers, statistics, value_groups
from geoposs.audit.trend import to_the_day
from geoposs.errors import InputError, warn
from geoposs.market.distributions import check_level
from geoposs.streets.dates import Date, as_date, years_after

LIMITS = {**standard.LIMITS, **horizontal.LIMITS}
ALL, BY_VALUE, USED, _OUTSIDE = "all", "value", "used", "outside the window"
_UNSOLD = "no price"


class _Roll(NamedTuple):
    """The `level_error` is what adjusting the prices to one day adds to the level's."""

    table: pd.DataFrame
    level_error: float
    is_leaning: bool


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
    like: str | list[str] | None = None,
    earlier: Any = None,
) -> pd.DataFrame:
    """Test any values against sale prices, as the IAAO's Standard on Ratio Studies does.

    There is a row for each group. Each of ``median_ratio``, ``cod``, ``prd``, ``prb`` and ``vei``
    has a ``_low``, a ``_high`` and a ``_verdict``. It "fails" only where its whole interval lies
    outside the standard's limits, and is "in doubt" where the figure alone does. The
    ``mean_ratio`` and the ``weighted_mean_ratio`` have intervals too. ``horizontal`` is how far the
    values of like homes differ without reason, and ``chasing_verdict`` says whether the values
    seem to have been set with the prices known. A COD does not meet the standard if they do. That
    verdict is "partly tested" without `earlier`, or sales on both sides of a `date`.

    Parameters
    ----------
    values, prices
        A number for each sale, or the name of a column of `sales`. A table of values, or a list
        of names, compares several rolls on the sales that all of them value. A `Valuation` values
        the `sales` as if they had never sold.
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
        their group's quartiles. ``"both"`` gives each group two rows. They are never more than a
        tenth of the sales, and ``capped`` says where more lay out there.
    margins
        Add a first row, for all the groups together.
    level, limits
        The confidence of the intervals, and any limits other than those for homes at full value,
        such as ``{"cod": (5, 20)}``.
    like
        The columns of `sales` that make homes alike, beside their points. By default they are
        ``dwelling_type`` and ``area``.
    earlier
        The values of the roll before. Rows with no price are then the homes that did not sell, and
        sold homes should have been revised no more than they.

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
    rolls, rows = _rolls(values, prices, by, sales, start, end, date, fence, earlier), {}
    traits = traits_of(like, sales)
    homes = None if traits is None else horizontal.likeness(traits)
    for roll, (table, level_error, is_leaning) in rolls.items():
        table = table.reset_index(drop=True)
        if date is not None:
            table["years"] = years_after(table["date"], as_date(date))
        for group, members in _groups(table[table["status"] == USED], by, margins):
            is_value_group = _is_by_value(by) and group != ALL
            signs = chasing(members, None if is_value_group else _unsold(table, group))
            signs |= {"chasing_verdict": CHASED} if is_leaning else {}
            is_outlier, is_capped = outliers(members["ratio"].to_numpy(), fence)
            for is_trimmed in (False, True) if trim == "both" else (bool(trim),):
                kept = members[~(is_outlier & is_trimmed)]
                value, price = kept[["value", "adjusted_price"]].to_numpy(float).T
                row = {"sales": 0, "outliers": is_outlier.sum()} | statistics(
                    value,
                    price,
                    level,
                    limits,
                    is_value_group=is_value_group,
                    level_error=level_error,
                )
                if homes is not None and not is_value_group:
                    found = horizontal.horizontal(homes.loc[kept.index], value, price, level)
                    row |= standard.in_columns("horizontal", found)
                    row["horizontal_verdict"] = standard.verdict("horizontal", *found, limits)
                if signs["chasing_verdict"] == CHASED and row["cod"] <= limits["cod"][1]:
                    row["cod_verdict"] = standard.TOO_EVEN
                rows[group, roll, is_trimmed] = row | signs | {"capped": is_capped}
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

    `values`, `prices`, `by`, `sales`, `start`, `end`, `date` and `fence` are as they are there.

    >>> sale_ratios([90, 0, 330], [100, 200, 300])[["ratio", "status"]]
       ratio    status
    0    0.9      used
    1    NaN  no value
    2    1.1      used
    """
    rolls = _rolls(values, prices, by, sales, start, end, date, fence)
    tables = {name: roll.table for name, roll in rolls.items()}
    return pd.concat(tables, names=["roll"]) if len(tables) > 1 else tables.popitem()[1]


def in_order(keys: list[tuple], names: list[str]) -> pd.MultiIndex:
    """With index levels in the rows' order, which avoids pandas's warning of an unsorted index."""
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
    earlier: Any = None,
) -> dict[Any, _Roll]:
    if not fence > 0:
        raise InputError(f"fence counts interquartile ranges, such as 1.5 or 3; got {fence}.")
    labelled = (x for x in (sales, prices, values) if isinstance(x, pd.Series | pd.DataFrame))
    price = money_of(prices, "prices", sales, next((x.index for x in labelled), None))
    index, needs_dates = price.index, any(day is not None for day in (start, end, date))
    if isinstance(values, list) and values and all(isinstance(name, str) for name in values):
        values = {name: name for name in values}
    given = dict(values.items()) if isinstance(values, dict | pd.DataFrame) else {"": values}
    given = {name: values_by(each, sales, date) for name, each in given.items()}
    rolls = {name: money_of(each, "values", sales, index) for name, each in given.items()}
    before = None if earlier is None else money_of(earlier, "earlier", sales, index)
    group = None if by is None or _is_by_value(by) else labels_of(by, sales, index)
    days = days_of(sales, len(index), is_needed=needs_dates)

    faults = {
        _OUTSIDE: (days < _edge(start, "01-01")) | (days > _edge(end, "12-31")),
        "the price is only a range": is_banded(prices, sales, len(index)),
        _UNSOLD: price.isna(),
        "no date": days.isna() & needs_dates,
        "no value": pd.DataFrame({k: v.to_numpy() for k, v in rolls.items()}).isna().any(axis=1),
    }
    status = np.select(list(map(np.asarray, faults.values())), list(faults), USED)
    is_used = status == USED
    has_no_group = np.zeros(len(index), bool) if group is None else group.isna().to_numpy()
    is_sale = (status != _UNSOLD) | (before is None)
    _account_for(status[is_sale], has_no_group[is_sale])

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
        if before is not None:
            table["change"] = np.log(value / before)
        if _is_by_value(by):
            numbers = np.full(len(index), np.nan)
            numbers[is_used] = value_groups(value.to_numpy()[is_used], adjusted.to_numpy()[is_used])
            table["group"] = pd.array(numbers, "Int64")
        table = table.assign(outlier=_outliers(table, is_used, fence), status=status)
        found[name] = _Roll(table, error, leans_on_its_sales(given[name]))
    return found


def _groups(used: pd.DataFrame, by: Any, margins: bool) -> Iterator[tuple[Any, pd.DataFrame]]:
    if margins and by is not None:
        if (used["group"].astype(object) == ALL).any():
            raise InputError(f"A group is called {ALL!r}, as the first row is. Rename that group.")
        yield ALL, used
    yield from used.groupby("group", observed=True)


def _unsold(table: pd.DataFrame, group: Any) -> np.ndarray | None:
    """The log changes in the values of a group's unsold homes, if the earlier roll is known."""
    if "change" not in table:
        return None
    is_in = (table["group"].astype(object) == group) | (group == ALL)
    return table["change"][is_in & table["price"].isna()].dropna().to_numpy()


def _outliers(table: pd.DataFrame, is_used: np.ndarray, fence: float) -> np.ndarray:
    is_outlier, ratio = np.zeros(len(table), bool), table["ratio"].to_numpy()
    for rows in table[is_used].groupby("group", observed=True).indices.values():
        members = np.flatnonzero(is_used)[rows]
        is_outlier[members] = outliers(ratio[members], fence)[0]
    return is_outlier


def _account_for(status: np.ndarray, has_no_group: np.ndarray) -> None:
    status = np.where((status == USED) & has_no_group, "in no group", status)
    counts = pd.Series(status).value_counts()

    def listed(counts: pd.Series) -> str:
        return "; ".join(f"{count:,}: {reason}" for reason, count in counts.items())

    if USED not in counts:
        raise InputError(
            f"None of the {len(status):,} sales can be studied ({listed(counts)}). Each needs a "
            "value and an exact price above 0, a date within any window, and a group if there are "
            "groups."
        )
    if len(lost := counts.drop([USED, _OUTSIDE], errors="ignore")):
        inside = len(status) - counts.get(_OUTSIDE, 0)
        where = " in the window" if _OUTSIDE in counts else ""
        warn(f"{lost.sum():,} of {inside:,} sales{where} are left out ({listed(lost)}).")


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
