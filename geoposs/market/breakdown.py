"""The difference between two homes' log prices in parts, found one change at a time."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import pandas as pd

from geoposs.market.dwellings import Kind, Number
from geoposs.market.field.sets import at_rows
from geoposs.market.market import Market

#: The log prices, less the level, of rows that are each a variant of the case in their ``case``.
#: Those that are ``in_building`` stand in their own building, and the others in a middling one.
Estimate: TypeAlias = Callable[[pd.DataFrame], np.ndarray]

_CHUNK_ROWS = 150_000


def by_market(market: Market, rows: pd.DataFrame) -> np.ndarray:
    found = market.estimator.features(rows, of_homes=rows["in_building"].to_numpy())
    return found["estimate"].to_numpy(float)


def by_field(market: Market, rows: pd.DataFrame) -> np.ndarray:
    """Without the corrections, which take most of the time."""
    return market.estimator.field.estimate(rows) + at_rows(market.estimator.explained, rows)


def breakdown(
    market: Market, rows: pd.DataFrame, typical: pd.DataFrame, time: float, estimate: Estimate
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """What each trait adds; and ``place``, ``date``, ``address``, ``dwelling`` and ``building``.

    `rows` are the market's `home_rows`. The ``place`` is the log price there, at `time`, of each
    one's `typical` home. Together, the parts add up to the estimate.
    """
    # The trees know their columns by position, so every variant keeps the order of `rows`.
    start = market.rows(rows, typical, time)
    states = _traits_changed(market, start, rows)
    for column in ("time", "address", "dwelling"):
        states.append(states[-1].assign(**rows.filter([column])))
    found = _estimates(market, [*states, rows.assign(in_building=True)], estimate)
    steps = np.diff(found[:, -5:])
    parts = pd.DataFrame(steps, rows.index, ["date", "address", "dwelling", "building"])
    parts["place"] = market.estimator.level + found[:, 0]
    if "time" in rows:
        parts["date"] *= rows["time"] != start["time"]
    return _added(market, start, rows, found[:, :-4]), parts


def adjustments(
    market: Market, sold: pd.DataFrame, homes: pd.DataFrame, estimate: Estimate
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """From each row of `sold` to that of `homes`: the traits; ``sale``, ``date`` and ``place``.

    ``sale`` is the estimate that they start from. The traits change last, at the home's place and
    date, so their rates are those of its `breakdown`. Neither address has an effect of its own.
    """
    start, end = (rows.assign(address=-1, dwelling=-1, sold_here=0) for rows in (sold, homes))
    moved = end.assign(**start.filter(_columns(*market.dwellings.traits)))
    states = [start, start.assign(**end.filter(["time"])), *_traits_changed(market, moved, end)]
    found = _estimates(market, states, estimate)
    date, place = np.diff(found[:, :3]).T
    parts = {"sale": market.estimator.level + found[:, 0], "date": date, "place": place}
    return _added(market, moved, end, found[:, 2:]), pd.DataFrame(parts, sold.index)


def in_money(parts: pd.DataFrame, start: np.ndarray | float) -> pd.DataFrame:
    """The logarithmic mean turns factors on `start`, which multiply, into sums that add exactly."""
    whole = parts.sum(axis=1).to_numpy(float)
    per_log = np.divide(np.expm1(whole), whole, out=np.ones(len(whole)), where=whole != 0)
    return parts.mul(start * per_log, axis=0)


def _traits_changed(market: Market, start: pd.DataFrame, end: pd.DataFrame) -> list[pd.DataFrame]:
    """`start`, the steps to the traits of `end` in one order and in its opposite, and the last."""
    traits = market.dwellings.traits
    changed = [order[:n] for order in (traits, traits[::-1]) for n in range(1, len(traits))]
    return [start.assign(**end.filter(_columns(*each))) for each in ([], *changed, traits)]


def _added(
    market: Market, start: pd.DataFrame, end: pd.DataFrame, found: np.ndarray
) -> pd.DataFrame:
    """From the estimates of `_traits_changed`, the mean of what each trait adds in the two orders.

    A trait in which the two are alike adds exactly 0.
    """
    forth, back = (
        np.diff(np.column_stack([found[:, 0], between, found[:, -1]]))
        for between in np.hsplit(found[:, 1:-1], 2)
    )
    added = pd.DataFrame(index=start.index)
    for trait, step in zip(market.dwellings.traits, (forth + back[:, ::-1]).T / 2, strict=False):
        differs = (start.filter(_columns(trait)) != end.filter(_columns(trait))).any(axis=1)
        added[trait.name] = np.where(differs, step, 0)
    return added


def _columns(*traits: Number | Kind) -> list[str]:
    return [name for trait in traits for name in (trait.column, f"gap_{trait.column}")]


def _estimates(market: Market, states: list[pd.DataFrame], estimate: Estimate) -> np.ndarray:
    """A column for each of some variants of the same cases, which are taken patch by patch."""
    found = np.empty((len(states[0]), len(states)))
    patch = market.estimator.field.patch_of_segment[states[-1]["segment"].to_numpy()]
    order, most = np.argsort(patch, kind="stable"), 1 + _CHUNK_ROWS // len(states)
    for cases in (order[at : at + most] for at in range(0, len(order), most)):
        rows = pd.concat(
            [each.iloc[cases].assign(in_building="in_building" in each) for each in states],
            ignore_index=True,
        )
        found[cases] = (
            estimate(rows.assign(case=np.tile(cases, len(states)))).reshape(-1, len(cases)).T
        )
    return found
