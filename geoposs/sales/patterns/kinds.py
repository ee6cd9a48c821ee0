"""Rows that belong to another market than the rest: rents among sales, and loans beside them."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geoposs.sales.patterns.baseline import Baseline

# A year's rent is a tenth of a price or less. A month's can still be a thousandth.
_APART, _FURTHEST = 8.0, 2_000.0
# No two districts, and no two years, of one market lie this far apart.
_BEYOND_DOUBT = 50.0
_MOST_KINDS, _FEWEST_ROWS, _FEWEST_UNMARKED, _SAMPLE = 30, 3, 10, 20_000
_SMALL_SHARE = 0.1
_NEAR_METRES = 1_000.0
_FEWEST_PAIRS = 5
_ODD, _FEWEST_ODD = 2.0, 20


class Split(NamedTuple):
    """The rows of the other market, and the reason to set them aside."""

    rows: np.ndarray
    reason: str


def other_market(table: pd.DataFrame, sales: pd.DataFrame, among: np.ndarray) -> Split | None:
    """Find the rows whose prices lie far from the others', for homes of one size, place and time.

    `sales` has a ``price``, an ``area``, a ``year``, and ``x`` and ``y`` in metres for each row of
    `table`, any of whose columns may mark the two markets. The cheaper one is set aside, unless
    the dearer is a small minority.
    """
    among = among & (sales["price"] > 0).to_numpy()
    rows = np.flatnonzero(among)[:: 1 + among.sum() // _SAMPLE]
    sample = sales.iloc[rows].reset_index(drop=True)
    if len(rows) < 2 * _FEWEST_ROWS or sample["price"].max() < _APART * sample["price"].min():
        return None
    found = []
    for name, kinds in _kinds(table.iloc[rows]):
        middles = np.log(sample["price"]).groupby(kinds.to_numpy()).agg(["median", "size"])
        middles = middles[middles["size"] >= _FEWEST_ROWS]["median"].sort_values()
        if len(middles) > 1:
            cheap = middles.index[: np.diff(middles).argmax() + 1]
            is_cheap, is_placed = kinds.isin(cheap).to_numpy(), kinds.isin(middles.index).to_numpy()
            if ratio := _ratio(sample[is_cheap], sample[is_placed & ~is_cheap]):
                others = cheap if is_cheap.mean() <= 1 - _SMALL_SHARE else middles.index.drop(cheap)
                found.append((kinds.isin(others).sum(), -len(middles), ratio, name, others, cheap))
    if found:
        *_, ratio, name, others, cheap = max(found, key=lambda each: each[:3])
        marked = _labels(table[name], _is_mark(table[name].iloc[rows])).isin(others).to_numpy()
        listed = " or ".join(map(str, others[:3])) + " or others" * (len(others) > 3)
        return Split(among & marked, f"{_what(ratio, others is cheap)}, where '{name}' is {listed}")
    return _unmarked(sales["price"].to_numpy(), sample, among)


def loans(table: pd.DataFrame, price: np.ndarray, home: np.ndarray) -> Split | None:
    """Find a kind of row that keeps coming with a dearer one for the same home on the same day.

    `home` numbers the rows that share their day, place and size, and is -1 where those are unknown.
    """
    size = np.bincount(home + 1)[home + 1]
    paired = np.flatnonzero((size == 2) & (home >= 0) & (price > 0))
    paired = paired[np.bincount(home[paired], minlength=len(home))[home[paired]] == 2]
    lower, higher = paired[np.lexsort((price[paired], home[paired]))].reshape(-1, 2).T
    lower, higher = (each[price[lower] < price[higher]][:_SAMPLE] for each in (lower, higher))
    if len(lower) < _FEWEST_PAIRS:
        return None
    for name, kinds in _kinds(table.iloc[np.append(lower, higher)]):
        pairs = pd.DataFrame(kinds.to_numpy().reshape(2, -1).T).value_counts()
        (loan, sale), count = pairs.index[0], pairs.iloc[0]
        if loan != sale and count >= max(_FEWEST_PAIRS, 0.7 * len(lower)):
            marked = (_labels(table[name], _is_mark(table[name][:_SAMPLE])) == loan).to_numpy()
            if count >= marked.sum() / 10 and marked.any():
                return Split(marked, f"a loan or the like beside a sale, where '{name}' is {loan}")
    return None


def odd_kinds(table: pd.DataFrame, base: Baseline) -> Iterator[tuple[Hashable, str, float]]:
    """For each column, a kind of row that fetches far more or less than like homes next door.

    Gifts and shops do, but so do ruins, so only the user can tell. `table` has the baseline's rows.
    Yields the column, the kind, and the factor on its prices.
    """
    own, near = base.neighbours
    left = base.left_of(base.price)
    for name, kinds in _kinds(table) if len(own) else ():
        labels = kinds.to_numpy()
        beside_usual = labels[near] == kinds.mode()[0]
        nearest = near[np.arange(len(own)), beside_usual.argmax(axis=1)]
        gaps = pd.Series(left[own] - left[nearest]).where(beside_usual.any(axis=1))
        gaps = gaps.groupby(labels[own]).agg(["median", "count", "size"])
        # A dear district meets the usual kind only along its border.
        gaps = gaps.loc[gaps["count"] >= np.maximum(_FEWEST_ODD, gaps["size"] / 2), "median"]
        if gaps.abs().max() > np.log(_ODD):
            kind = gaps.abs().idxmax()
            yield name, kind, float(np.exp(gaps[kind]))


def _kinds(table: pd.DataFrame) -> Iterator[tuple[Hashable, pd.Series]]:
    for name, cells in table.items():
        if (
            cells.dtype.name != "geometry"
            and (kinds := _labels(cells, _is_mark(cells))).nunique() > 1
        ):
            yield name, kinds


def _is_mark(cells: pd.Series) -> bool:
    """A column of many values, such as a deposit, can still mark rows by being filled."""
    try:
        return cells.nunique() > min(_MOST_KINDS, len(cells) / _FEWEST_ROWS)
    except TypeError:  # cells that hold lists
        return True


def _labels(cells: pd.Series, is_mark: bool) -> pd.Series:
    if is_mark:
        return pd.Series(np.where(cells.isna(), "empty", "filled"))
    codes, distinct = pd.factorize(cells)
    return pd.Series(np.array([*(f"'{each}'" for each in distinct), "empty"], object)[codes])


def _ratio(cheap: pd.DataFrame, dear: pd.DataFrame) -> float | None:
    """How many times dearer one group is, unless its homes' size, place or time may explain it."""
    if min(cheap["price"].nunique(), dear["price"].nunique()) < _FEWEST_ROWS:
        return None
    ratio = dear["price"].median() / cheap["price"].median()
    if not _APART <= ratio <= _FURTHEST or cheap["price"].quantile(0.9) >= dear["price"].quantile(
        0.1
    ):
        return None
    if cheap["year"].max() + 1 < dear["year"].median() and ratio < _BEYOND_DOUBT:
        return None
    if dear["area"].median() / cheap["area"].median() > ratio / _APART:
        return None
    here, there = (each[["x", "y"]].dropna().to_numpy() for each in (cheap, dear))
    if ratio < _BEYOND_DOUBT and len(here) and len(there):
        small, large = sorted([here, there], key=len)
        if np.median(KDTree(large).query(small)[0]) > _NEAR_METRES:
            return None
    return float(ratio)


def _unmarked(price: np.ndarray, sample: pd.DataFrame, among: np.ndarray) -> Split | None:
    """Two heaps of prices with next to nothing between them, which no column tells apart."""
    logs = np.sort(np.log(sample["price"].to_numpy()))
    below = np.arange(1, len(logs))
    cut = np.argmax(np.cumsum(logs - logs.mean())[:-1] ** 2 / (below * below[::-1]))
    limit = np.exp(logs[cut : cut + 2].mean())
    cheap, dear = sample[sample["price"] < limit], sample[sample["price"] >= limit]
    if min(cheap["price"].nunique(), dear["price"].nunique()) < _FEWEST_UNMARKED:
        return None
    ratio = _ratio(cheap, dear)
    if not ratio or dear["price"].quantile(0.1) < _APART * cheap["price"].quantile(0.9):
        return None
    is_cheaper = len(dear) >= _SMALL_SHARE * len(sample)
    rows = among & ((price < limit) == is_cheaper)
    side = "under" if is_cheaper else "over"
    return Split(rows, f"{_what(ratio, is_cheaper)}, {side} {float(f'{limit:.2g}'):,.10g}")


def _what(ratio: float, is_cheaper: bool) -> str:
    times = f"{float(f'{ratio:.2g}'):,.0f} times"
    return (
        f"rents or the like, {times} cheaper" if is_cheaper else f"another market, {times} dearer"
    )
