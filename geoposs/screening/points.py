"""Points that stand for a whole town or zone, and not for a building."""

import numpy as np
from scipy.spatial import KDTree

# Buildings with many sales have neighbours that also sell. The centres of zones have none.
_CROWD, _LONELY_METRES = 8, 200.0


def on_centres(xy: np.ndarray) -> str | None:
    """Say so if most sales share a few points that lie far apart. `xy` is in metres."""
    points, count = np.unique(xy[np.isfinite(xy).all(axis=1)].round() @ [1, 1j], return_counts=True)
    crowded = np.flatnonzero(count >= _CROWD)
    if count[crowded].sum() <= count.sum() / 2:
        return None
    places = np.column_stack([points.real, points.imag])
    gap = KDTree(places).query(places[crowded], [2])[0][:, 0]
    lonely = count[crowded[gap > _LONELY_METRES]]
    if lonely.sum() <= count.sum() / 2:
        return None
    where = "one point" if len(lonely) == 1 else f"only {len(lonely):,} points, far apart"
    return (
        f"{lonely.sum():,} of {count.sum():,} sales lie on {where}, so they seem to have been "
        "placed by their town or zone, which says nothing of single streets."
    )
