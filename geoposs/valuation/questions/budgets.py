"""Where a budget reaches: one for the whole city, or one for each district or segment."""

from collections.abc import Hashable, Mapping
from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.errors import InputError, warn
from geoposs.io.tables import to_numbers
from geoposs.io.tables.columns import find
from geoposs.streets.frontage import is_fronted
from geoposs.valuation.asking import answer_to, home_of, level_of, on_streets, street_prices
from geoposs.valuation.questions.groups import By, Groups, areas_of

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

VERDICTS = ("surely", "possibly", "surely not")


def under(
    valuation: "Valuation",
    budget: float | str | pd.Series | Mapping[Any, float],
    *,
    by: By | None = None,
    home: Mapping[str, Any] | None = None,
    level: float | None = None,
) -> gpd.GeoDataFrame:
    """Say, for each street, whether such a home typically costs less than `budget`.

    Parameters
    ----------
    budget
        The price of a whole home. It is one number, or the name of a column of the streets or of
        the polygons in `by`, or a Series or dict. That is keyed by the districts if `by` is given,
        and else by the streets' index.
    by
        The districts: polygons, a column of the streets or the sales, or a Series. A segment that
        lies in several takes the one with the lowest budget.
    home, level
        By default, the valuation's.

    Returns
    -------
    GeoDataFrame
        ``possibility`` is how far the sales allow a price under the budget, and ``necessity`` how
        far they demand it. ``verdict`` is "surely" where the whole range is under the budget,
        "surely not" where it is all above, "possibly" between, and missing where there is no
        budget. Local budgets add the columns ``budget`` and ``ratio``, the value over the budget,
        and `by` adds ``district``.

    Examples
    --------
    >>> valuation.under(10_000_000, home={"area": 60})["verdict"].unique().tolist()
    ['surely']
    >>> x = town.streets.centroid.x
    >>> side = (x > x.median()).map({True: "east", False: "west"})
    >>> found = valuation.under({"east": 10_000_000, "west": 10_000}, by=side)
    >>> found.groupby("district")["verdict"].first().to_dict()
    {'east': 'surely', 'west': 'surely not'}
    """
    is_one = isinstance(budget, Real | Decimal)
    budgets, district = _of_segments(valuation, budget, by)
    home, level = home_of(valuation, home), level_of(valuation, level)
    prices = street_prices(valuation, home)
    possibility, necessity = prices.under(budgets)
    verdict = np.select(
        [np.isnan(budgets), necessity >= level, possibility > 1 - level], [-1, 0, 1], 2
    )
    lower, upper = prices.bounds(level)
    columns = {
        "possibility": possibility,
        "necessity": necessity,
        "verdict": pd.Categorical.from_codes(verdict, VERDICTS, ordered=True),
        "value": prices.value,
        "lower": lower,
        "upper": upper,
    }
    if not is_one:
        columns |= {"budget": budgets, "ratio": prices.value / budgets}
    if district is not None:
        columns["district"] = district
    asked = {"budget": float(budgets[0])} if is_one else {}
    return answer_to("under", on_streets(valuation, columns), **asked, home=dict(home))


def _of_segments(valuation: "Valuation", budget: Any, by: By | None) -> tuple[np.ndarray, Any]:
    """Each segment's budget and, with `by`, its district. Either may be missing."""
    streets = valuation.streets
    groups = None if by is None else areas_of(valuation, by)
    of_groups, budgets = np.zeros(0 if groups is None else len(groups.labels)), None
    if isinstance(budget, Real | Decimal) and 0 < float(budget) < np.inf:
        budgets = np.full(len(streets), float(budget))
    elif isinstance(budget, pd.Series | Mapping):
        given = pd.Series(budget)
        if groups is None:
            budgets = _matched(given, streets.index, "segment")
        elif isinstance(by, gpd.GeoDataFrame) and given.index.isin(by.index).all():
            of_groups = _matched(given, by.index, "district")
        else:
            of_groups = _matched(given, groups.labels, "district")
    elif isinstance(by, gpd.GeoDataFrame) and (column := _column(by, budget)) is not None:
        of_groups = _amounts(column)
    elif (column := _column(streets, budget)) is not None:
        budgets = _amounts(column)
    else:
        raise InputError(
            f"The budget is one number above 0, the price of a whole home; got {budget!r}. For "
            "local budgets, name a column of the streets or of the districts' polygons, or give "
            "a Series."
        )
    district = None
    if groups is not None:
        group = _group_of(groups, of_groups)
        district = pd.array(groups.labels.to_flat_index()).take(group, allow_fill=True)
        budgets = np.append(of_groups, np.nan)[group] if budgets is None else budgets
    assert budgets is not None
    if np.isnan(budgets).all():
        raise InputError("No segment has a budget. Check that the budgets cover these streets.")
    if lacking := (np.isnan(budgets) & is_fronted(streets)).sum():
        warn(f"{lacking:,} segments with homes have no budget, so they get no verdict.")
    return budgets, district


def _column(table: pd.DataFrame, name: Any) -> pd.Series | None:
    if not isinstance(name, str):
        return None
    column: Hashable = name if name in table.columns else find(table, [name])
    return None if column is None else table[column]


def _matched(given: pd.Series, labels: pd.Index, kind: str) -> np.ndarray:
    """By the labels' text, since a code is a number in one file and text in another."""

    def texts(index: pd.Index) -> pd.Index:
        return pd.Index([str(each).strip().casefold().removesuffix(".0") for each in index])

    if given.index.equals(labels):
        return _amounts(given)
    keys, wanted = texts(given.index), texts(labels)
    if keys.has_duplicates:
        raise InputError(
            f"The {kind} {given.index[keys.duplicated()][0]} has two budgets. Keep one."
        )
    unknown = given.index[~keys.isin(wanted)]
    if len(unknown) == len(keys):
        remedy = "For budgets of districts, give by= too." if kind == "segment" else "Use those."
        raise InputError(
            f"No budget belongs to any {kind}, whose labels are such as "
            f"{', '.join(map(str, labels[:3]))}. {remedy}"
        )
    # Districts numbered from 0 would otherwise be taken for the first few segments.
    if kind == "segment" and 2 * len(keys) < len(wanted):
        raise InputError(
            f"There are {len(keys):,} budgets for {len(wanted):,} segments. If they are those of "
            "districts, give by= too. Otherwise reindex them on the streets' index."
        )
    if len(unknown):
        warn(f"{len(unknown):,} budgets belong to no {kind}, such as that of {unknown[0]}.")
    return np.append(_amounts(given), np.nan)[keys.get_indexer(wanted)]


def _amounts(cells: pd.Series) -> np.ndarray:
    amounts = to_numbers(cells)
    if (is_wrong := cells.notna().to_numpy() & ~(amounts > 0)).any():
        raise InputError(
            f"The budget of {cells.index[is_wrong][0]} is {cells[is_wrong].tolist()[0]!r}. Give a "
            "number above 0, or leave it empty."
        )
    return amounts


def _group_of(groups: Groups, budgets: np.ndarray) -> np.ndarray:
    """Each segment's group with the lowest budget, or -1."""
    group, segment = groups.members.nonzero()
    order = np.lexsort((budgets[group], segment))
    members, first = np.unique(segment[order], return_index=True)
    found = np.full(groups.members.shape[1], -1)
    found[members] = group[order][first]
    return found
