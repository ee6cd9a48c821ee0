"""Points that stand for a whole town or zone, and not for a building."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from geoposs.sales.patterns.baseline import Baseline, spread

# Buildings with many sales have neighbours that also sell. The centres of zones have none.
_CROWD, _LONELY_METRES, _ONE_SPOT_METRES = 8, 200.0, 50.0
_FEWEST_SALES, _FEWEST_POINTS = 20, 5
_THRONG, _THRONG_SHARE = 30, 0.05


def too_few(xy: np.ndarray) -> str | None:
    """Why these points, in metres, say nothing of single streets. NaN is a row with no point."""
    spots = xy.round() @ [1, 1j]
    if np.isfinite(spots).sum() < max(_FEWEST_SALES, len(spots) / 2):
        return None
    fault, count = _on_centres(xy), len(pd.unique(spots[np.isfinite(spots)]))
    if fault is None and count < _FEWEST_POINTS:
        fault = f"The sales lie on only {count} points, which says nothing of other streets."
    return fault and (
        f"{fault} Give each sale its own point or address, or give the zones. If these are real "
        "buildings, set the keep option to vague-locations, and trust no value away from them."
    )


def _on_centres(xy: np.ndarray) -> str | None:
    """Say so if most sales share a few points that lie far apart."""
    points = pd.DataFrame(xy[np.isfinite(xy).all(axis=1)])
    # Centres may have been jittered, so each island of sales is judged as a whole.
    cells = points.groupby([points[axis] // (_LONELY_METRES / 2) for axis in points])
    pairs = KDTree(cells.mean()).query_pairs(_LONELY_METRES, output_type="ndarray")
    links = coo_array((np.ones(len(pairs)), pairs.T), shape=(cells.ngroups,) * 2)
    islands = points.groupby(connected_components(links, directed=False)[1][cells.ngroup()])
    count, width = islands.size(), (islands.max() - islands.min()).max(axis=1)
    lonely = count[(count >= _CROWD) & (width <= _ONE_SPOT_METRES)]
    if lonely.sum() <= count.sum() / 2:
        return None
    where = "one point" if len(lonely) == 1 else f"only {len(lonely):,} points, far apart"
    return (
        f"{lonely.sum():,} of {count.sum():,} sales lie on {where}, so they seem to have been "
        "placed by their town or zone, which says nothing of single streets."
    )


def catch_alls(base: Baseline) -> list[complex]:
    """The crowded points, to the metre, whose prices vary like the town's and not a street's.

    A geocoder puts the addresses that it cannot find on such a point.
    """
    spots = base.xy.round() @ [1, 1j]
    points, count = np.unique(spots[np.isfinite(spots)], return_counts=True)
    thronged = points[count >= max(_THRONG, _THRONG_SHARE * len(base))]
    elsewhere = ~np.isin(spots, thronged)
    if not len(thronged) or not len((nearby := base[elsewhere].neighbours)[0]):
        return []
    left, (own, near) = base.left_of(base.price), nearby
    others = left[elsewhere]
    in_town, in_street = spread(others), spread(others[own] - others[near[:, 0]]) / 2**0.5
    limit = max(1.3 * in_street, (in_street + in_town) / 2)
    return [p for p in thronged if _scatter(base[spots == p], left[spots == p]) > limit]


def _scatter(spot: Baseline, left: np.ndarray) -> float:
    """A tower may price its floors and sizes in its own way, so it gets its own fit if it can."""
    freedom = len(spot) - np.linalg.matrix_rank(spot.design)
    if 2 * freedom < len(spot):
        return spread(left)
    own = spread(spot.left_of(spot.price)) * np.sqrt(len(spot) / freedom)
    return min(spread(left), 1.15 * own)
