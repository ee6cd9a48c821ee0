"""A home's log price in parts: from the reference home at its place, one change at a time."""

import numpy as np
import pandas as pd

from geoposs.market.market import Market


def breakdown(
    market: Market, rows: pd.DataFrame, reference: pd.DataFrame, time: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """What each trait adds; and ``place``, ``date``, ``premises``, ``address`` and ``dwelling``.

    `rows` are the market's `home_rows`. The ``place`` is the log price there of the `reference`
    home at `time`. Together, the parts add up to the estimate.
    """

    def estimate(rows: pd.DataFrame, *, of_homes: bool = False) -> np.ndarray:
        return market.estimator.features(rows, of_homes=of_homes)["estimate"].to_numpy(float)

    start = market.rows(rows.drop(columns=reference.columns), reference, time)
    place, traits = estimate(start), market.dwellings.traits
    # Traits act together, so each gets the mean of what it adds in two opposite orders.
    added = pd.DataFrame(0.0, rows.index, market.dwellings.names)
    for order in (traits, traits[::-1]):
        state, after = start, place
        for trait in order:
            state = state.assign(**rows.filter([trait.column, f"gap_{trait.column}"]))
            before, after = after, estimate(state)
            added[trait.name] += (after - before) / 2

    parts = {"place": market.estimator.level + place}
    for name, column in (("date", "time"), ("address", "address"), ("dwelling", "dwelling")):
        state = state.assign(**rows.filter([column]))
        before, after = after, estimate(state)
        parts[name] = after - before
    parts["premises"] = estimate(rows, of_homes=True) - after
    return added, pd.DataFrame(parts, rows.index)


def in_money(parts: pd.DataFrame, start: np.ndarray | float) -> pd.DataFrame:
    """The logarithmic mean turns factors on `start`, which multiply, into sums that add exactly."""
    whole = parts.sum(axis=1).to_numpy(float)
    per_log = np.divide(np.expm1(whole), whole, out=np.ones(len(whole)), where=whole != 0)
    return parts.mul(start * per_log, axis=0)
