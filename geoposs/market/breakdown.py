"""The difference between two homes' log prices in parts, found one change at a time."""

import numpy as np
import pandas as pd

from geoposs.market.market import Market


def breakdown(
    market: Market, rows: pd.DataFrame, reference: pd.DataFrame, time: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """What each trait adds; and ``place``, ``date``, ``building``, ``address`` and ``dwelling``.

    `rows` are the market's `home_rows`. The ``place`` is the log price there of the `reference`
    home at `time`. Together, the parts add up to the estimate.
    """
    start = market.rows(rows.drop(columns=reference.columns), reference, time)
    place = _estimate(market, start)
    added, state, after = _traits_changed(market, start, rows, place)
    parts = {"place": market.estimator.level + place}
    for name, column in (("date", "time"), ("address", "address"), ("dwelling", "dwelling")):
        state = state.assign(**rows.filter([column]))
        before, after = after, _estimate(market, state)
        parts[name] = after - before
    parts["building"] = _estimate(market, rows, of_homes=True) - after
    return added, pd.DataFrame(parts, rows.index)


def adjustments(
    market: Market, sold: pd.DataFrame, homes: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """From each row of `sold` to that of `homes`: the traits; ``date``, ``place``, ``building``.

    A step is exactly zero where the two are alike in it.
    """
    start, end = (rows.assign(address=-1, dwelling=-1) for rows in (sold, homes))
    dated = start.assign(**end.filter(["time"]))
    first, then, last = (_estimate(market, rows) for rows in (start, dated, end))
    added, _, after = _traits_changed(market, dated, end, then)
    theirs, ours = (_estimate(market, rows, of_homes=True) for rows in (sold, homes))
    parts = {"date": then - first, "place": last - after, "building": ours - last - theirs + first}
    return added, pd.DataFrame(parts, sold.index)


def _traits_changed(
    market: Market, start: pd.DataFrame, end: pd.DataFrame, first: np.ndarray
) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
    """What each trait adds to the `first` estimate, and the rows and estimate that they lead to.

    Traits act together, so each gets the mean of what it adds in two opposite orders.
    """
    added, traits = pd.DataFrame(0.0, start.index, market.dwellings.names), market.dwellings.traits
    for order in (traits, traits[::-1]):
        state, after = start, first
        for trait in order:
            state = state.assign(**end.filter([trait.column, f"gap_{trait.column}"]))
            before, after = after, _estimate(market, state)
            added[trait.name] += (after - before) / 2
    return added, state, after


def _estimate(market: Market, rows: pd.DataFrame, *, of_homes: bool = False) -> np.ndarray:
    return market.estimator.features(rows, of_homes=of_homes)["estimate"].to_numpy(float)


def in_money(parts: pd.DataFrame, start: np.ndarray | float) -> pd.DataFrame:
    """The logarithmic mean turns factors on `start`, which multiply, into sums that add exactly."""
    whole = parts.sum(axis=1).to_numpy(float)
    per_log = np.divide(np.expm1(whole), whole, out=np.ones(len(whole)), where=whole != 0)
    return parts.mul(start * per_log, axis=0)
