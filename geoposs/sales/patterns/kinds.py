"""Rows whose prices lie far from those of like homes next door: rents, land, whole blocks, gifts.

They are found by a column that marks them, in any language, or by forming a heap of their own.
Those that are still homes become a kind of their own in the fit. The others get no weight in it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from geoposs.data_schemas.sales import AREA, TYPE
from geoposs.sales.patterns.baseline import DATE, Baseline, spread
from geoposs.sales.patterns.levels import Kind, Levels, is_measure, levels_of
from geoposs.sales.patterns.traits import is_band, shared_by_neighbours

# Log ratios to a like home's price. Rows are another kind from 1.4, and may be no homes below a
# half or above 3. Doubtful cases need a ratio of 4.
_OTHER_KIND, _FAR_BELOW, _FAR_ABOVE, _VERY_FAR = np.log([1.4, 2, 3, 4])
# The log ratio that marks another market, since a year's rent is a twelfth of a price or less.
# Without floor areas, a villa can be that far above a flat, so more is needed.
_OTHER_MARKET, _OTHER_MARKET_UNSIZED = np.log([12, 25])
# No two districts of one market lie this far apart at one time.
_BEYOND_DOUBT = np.log(50)
# Of a district's homes, fewer than this share have their nearest neighbour outside it. A dear
# one may be a mere strip, as along a shore.
_MIXED, _MIXED_IF_DEAR = 0.2, 0.35
# Shares of the rows. If fewer than `_FEW` are dear, those are the odd rows, and otherwise the cheap
# ones are. More than `_MANY` is a large part of the file.
_FEW, _MANY = 0.1, 0.25
# Rarer levels are left to the market's robust weights.
_FEWEST_ROWS, _LEAST_SHARE = 3, 0.001
_FEWEST_TO_FIT, _SMALL_LEVEL, _FEWEST_IN_A_HEAP, _FEWEST_BUILDINGS = 10, 30, 5, 4
_STANDARD_ERRORS = 4


class Odd(NamedTuple):
    """Some rows, their number in the sample, and the log of the factor on their prices."""

    kind: Kind
    sales: int
    effect: float
    #: The cells that they are compared with.
    usual: str
    are_homes: bool


def odd_kinds(base: Baseline, table: pd.DataFrame) -> list[list[Odd]]:
    """The odd levels of each column that has any. `table` has the baseline's rows."""
    return [odd for _, cells in table.items() if (odd := _odd_levels(base, cells))]


def strongest(columns: list[list[Odd]], *, are_homes: bool) -> list[Odd]:
    found = ([each for each in odd if each.are_homes == are_homes] for odd in columns)
    return max(found, key=lambda odd: sum(each.sales * each.effect**2 for each in odd), default=[])


def other_heap(base: Baseline) -> tuple[float, float] | None:
    """Two well-separated modes of the prices, which no column tells apart.

    Returns Otsu's threshold between them, as a price, and the log of the odd mode's factor.
    """
    logs, below = np.sort(base.price), np.arange(1, len(base))
    if len(base) < 2 * _FEWEST_IN_A_HEAP or np.ptp(logs) < _OTHER_MARKET:
        return None
    cut = np.argmax(np.cumsum(logs - logs.mean())[:-1] ** 2 / (below * below[::-1]))
    is_cheap = base.price <= logs[cut]
    if min(len(np.unique(base.price[each])) for each in (is_cheap, ~is_cheap)) < _FEWEST_IN_A_HEAP:
        return None
    if _is_named(base, is_cheap):
        return None
    # Size is fitted within the heaps, since it would otherwise be bent to explain them.
    left = _undated(base, is_cheap)
    gap = _gap(base, left, ~is_cheap, is_cheap)
    is_odd = is_cheap if (~is_cheap).mean() >= _FEW else ~is_cheap
    is_apart = np.quantile(left[~is_cheap], 0.1) - np.quantile(left[is_cheap], 0.9) > _FAR_ABOVE
    is_mixed = _mixed(base, is_cheap.astype(int), 2).max() >= _MIXED
    if is_apart and gap >= (_other_market(base) if is_mixed else _BEYOND_DOUBT):
        return float(np.exp(logs[cut : cut + 2].mean())), -gap if is_odd is is_cheap else gap
    return None


def _odd_levels(base: Baseline, cells: pd.Series) -> list[Odd]:
    levels, is_type = levels_of(cells), cells.name == TYPE
    if len(levels.texts) < 2:
        return []
    base = base.with_terms({}, without=[TYPE]) if is_type else base
    counts, effect = levels.counts, _effects(base, cells, levels)
    # The usual level is the commonest, unless that is of rents and enough rows are far dearer.
    is_dear = (effect >= _other_market(base)) & pd.notna(levels.texts)
    usual = int(is_dear.argmax()) if counts[is_dear].sum() >= _FEW * len(base) else 0
    effect = effect - effect[usual]
    found = []
    for at in np.flatnonzero(np.abs(effect) >= _OTHER_KIND):
        rows, others = levels.codes == at, levels.codes == usual
        if _is_named(base, rows):
            continue
        are_homes = _are_homes(base, rows, others, effect[at], is_type)
        if not are_homes or (counts[at] >= _FEWEST_TO_FIT and not (is_type or is_measure(cells))):
            kind, against = (
                Kind.of(str(cells.name), levels, np.arange(len(counts)) == n) for n in (at, usual)
            )
            found.append(Odd(kind, int(counts[at]), effect[at], against.cells, are_homes))
    return [] if found and is_band(base, cells) else found


def _effects(base: Baseline, cells: pd.Series, levels: Levels) -> np.ndarray:
    """Each level's log factor against the commonest, or 0 where it is no sign of another kind."""
    effect, counts = np.zeros(len(levels.texts)), levels.counts
    is_large = counts >= max(_FEWEST_ROWS, _LEAST_SHARE * len(base))
    fit = base.effects_of(levels.dummies())
    size = np.abs(beside := fit.coefficients)
    is_sure = is_large[1:] & (size >= _STANDARD_ERRORS * fit.errors)
    if (is_sure & (size >= _OTHER_KIND)).any():
        # The median guards against one wild price in a small level.
        medians = pd.Series(fit.left).groupby(levels.codes).median().to_numpy()
        size = np.abs(beside := beside + (medians[1:] - medians[0]) * (counts[1:] < _SMALL_LEVEL))
        # In a graded column, such as rooms, the extreme levels are homes too, so they need a larger
        # gap.
        is_graded = counts[1:][is_sure & (size < _OTHER_KIND)].sum() > _MANY * len(base)
        spots = pd.Series(base.xy.round(-1) @ [1, 1j]).groupby(levels.codes).nunique().to_numpy()
        is_doubtful = is_graded | (spots[1:] < _FEWEST_BUILDINGS)
        is_sure &= size >= np.where(is_doubtful, _VERY_FAR, _OTHER_KIND)
        mixed = _mixed(base, levels.codes, len(counts))
        mixed = np.maximum(mixed[1:], mixed[0] * (len(counts) == 2))
        is_sure &= mixed >= np.where(beside < 0, _MIXED, _MIXED_IF_DEAR)
        names_districts = len(counts) > 3 and shared_by_neighbours(base, cells) > 0.5
        effect[1:] = beside * (is_sure & (not names_districts))
    if np.ptp(base.price) >= _BEYOND_DOUBT:
        middles = pd.Series(base.price).groupby(levels.codes).median().to_numpy()
        is_far = np.abs(middles - middles[0]) >= _BEYOND_DOUBT
        for at in np.flatnonzero(is_far & is_large & (effect == 0)):
            rows, others = levels.codes == at, levels.codes == 0
            gap = _gap(base, _undated(base, rows), rows, others)
            effect[at] = gap * (abs(gap) >= _BEYOND_DOUBT)
    return effect


def _is_named(base: Baseline, rows: np.ndarray) -> bool:
    """Whether the type and the traits explain over 80% of the variance of being one of `rows`."""
    design = base.with_terms({}, without=[AREA, DATE]).design
    left = rows - design @ np.linalg.lstsq(design.T @ design, design.T @ rows, 1e-12)[0]
    return bool(left.var() < 0.2 * rows.var())


def _are_homes(
    base: Baseline, rows: np.ndarray, others: np.ndarray, effect: float, is_type: bool
) -> bool:
    """Whether odd rows can be fitted with the others, as a kind of their own."""
    has_areas, others_have = (np.isfinite(base.size[each]).mean() > 0.5 for each in (rows, others))
    if is_type:  # the market fits each type as a kind of its own already
        is_cheap = effect <= -_VERY_FAR and has_areas and others_have
        return not is_cheap and abs(effect) < _BEYOND_DOUBT
    if -_FAR_BELOW < effect < _FAR_ABOVE:
        return True
    if abs(effect) >= _other_market(base) or rows.sum() < _FEWEST_TO_FIT:
        return False
    # Rows that may differ only by size, or that are many, are homes if their prices follow place.
    return (not others_have or rows.mean() > _MANY) and _follow_the_map(base, rows, others)


def _follow_the_map(base: Baseline, rows: np.ndarray, others: np.ndarray) -> bool:
    """Whether their prices follow their neighbours' with about the others' slope and scatter."""
    left = base.left_of(base.price, rows)
    is_other = others[base.nearest]
    place = (left[base.nearest] * is_other).sum(axis=1) / is_other.sum(axis=1).clip(1)

    def regression(chosen: np.ndarray) -> Iterator[float]:
        x, y = (each[chosen & is_other.any(axis=1)] for each in (place, left))
        x = x - x.mean() if len(x) else x
        yield (slope := x @ y / (x @ x + 1e-12))
        yield (scatter := spread(y - slope * x) if len(x) else 0.0)
        yield 1.5 * scatter / np.sqrt(x @ x + 1e-12)

    (slope, scatter, error), (usual_slope, usual_scatter, _) = regression(rows), regression(others)
    return bool(scatter < 2.5 * usual_scatter and slope + 2 * error > 0.6 * usual_slope)


def _other_market(base: Baseline) -> float:
    return _OTHER_MARKET if np.isfinite(base.size).mean() > 0.5 else _OTHER_MARKET_UNSIZED


def _mixed(base: Baseline, codes: np.ndarray, levels: int) -> np.ndarray:
    """For each level, the share of its buildings whose nearest neighbour is of another."""
    own, near = base.neighbours
    differs = np.bincount(codes[own], codes[own] != codes[near[:, 0]], levels)
    return differs / np.bincount(codes[own], minlength=levels).clip(1)


def _undated(base: Baseline, rows: np.ndarray) -> np.ndarray:
    """Log prices less what size, type and traits explain, with the gap of these `rows` left in."""
    design = base.with_terms({}, without=[DATE]).design
    both = np.column_stack([design, rows])
    return base.price - design @ np.linalg.lstsq(both.T @ both, both.T @ base.price, 1e-12)[0][:-1]


def _gap(base: Baseline, left: np.ndarray, rows: np.ndarray, others: np.ndarray) -> float:
    """How far these rows lie above the others: overall, or at like dates if that is less."""
    order = np.flatnonzero(others)[np.argsort(base.time[others], kind="stable")]
    rank = pd.Series(base.time[rows]).groupby(base.time[rows]).cumcount().to_numpy()
    at = np.searchsorted(base.time[order], base.time[rows]) + rank % _FEWEST_TO_FIT
    twin = order[at.clip(max=len(order) - 1)]
    soonest = np.argsort(np.abs(base.time[rows] - base.time[twin]), kind="stable")[:30]
    gaps = (
        np.median(left[rows]) - np.median(left[others]),
        np.median((left[rows] - left[twin])[soonest]),
    )
    return float(min(gaps, key=abs))
