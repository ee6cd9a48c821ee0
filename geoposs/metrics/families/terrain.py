"""The lie of the land under and around a segment."""

import numpy as np
import shapely

from geoposs.metrics.builtin import Site, declare
from geoposs.metrics.families.landscape import features_of
from geoposs.metrics.kernels.arrays import Columns, mean_by
from geoposs.metrics.kernels.lines import Lines, as_points, disc, outline_pieces, vertices
from geoposs.metrics.kernels.nearby import in_batches

_SPACING = 20.0
_BAND_OFFSETS = np.arange(-40.0, 50.0, 20.0)
# A slope is the rise between two points this far to either side.
_HALF_RUN = 5.0
_STEEP = 0.3
_DISC = disc(300.0, 60)

_VIEW_SPACING = 50.0
_FARTHEST_COAST = 3_000.0
_OFFSHORE = 500.0
_EYE_HEIGHT = 5.0
_PROFILE = (np.arange(60) + 0.5) / 60


def relief(scene: Site) -> Columns:
    heights = scene.layers["elevation"].heights

    def slope(points: np.ndarray, heading: np.ndarray | complex) -> np.ndarray:
        ahead, behind = heights(
            np.array([points + _HALF_RUN * heading, points - _HALF_RUN * heading])
        )
        return (ahead - behind) / (2 * _HALF_RUN)

    def describe(lines: Lines) -> Columns:
        count = len(lines)
        street, points, heading = lines.stations(_SPACING)
        elevation = mean_by(street, heights(points), count)
        around = heights(lines.midpoints()[:, None] + _DISC)
        surroundings = mean_by(np.repeat(np.arange(count), len(_DISC)), around.ravel(), count)

        beside, band = lines.alongside(_SPACING, _BAND_OFFSETS)
        northward = slope(band, 1j)
        steepness = np.hypot(slope(band, 1), northward)
        steep = np.where(np.isnan(steepness), np.nan, steepness > _STEEP)
        return {
            "landscape_gradient": 100 * mean_by(street, np.abs(slope(points, heading)), count),
            "landscape_steep_land": mean_by(beside, steep, count),
            "landscape_elevation": elevation,
            "landscape_prominence": elevation - surroundings,
            "landscape_southness": 100 * mean_by(beside, northward, count),
        }

    return in_batches(scene, describe, threads=scene.threads)


_relief = declare(relief, "terrain", needs="elevation")
RELIEF = [
    _relief("landscape_gradient", "%", "Street gradient",
            "Mean slope along the street, uphill or down", reach=10),
    _relief("landscape_steep_land", "share", "Steep land",
            "Share of the land within 50 m to each side that is steeper than 30%", reach=60),
    _relief("landscape_elevation", "m", "Elevation", "Mean height of the street", reach=0),
    _relief("landscape_prominence", "m", "Height above the surroundings",
            "Its elevation minus the mean within 300 m of its middle", reach=300),
    _relief("landscape_southness", "%", "Southward slope",
            "Mean fall towards the south of the land within 50 m to each side", reach=60),
]  # fmt: skip


def sea_view(scene: Site) -> Columns:
    """Look from a first floor to sea level, a little beyond the nearest point of the coast."""
    heights = scene.layers["elevation"].heights
    coast = outline_pieces(features_of(scene, "coast"))
    tree = shapely.STRtree(coast)

    def describe(lines: Lines) -> Columns:
        street, points, _ = lines.stations(_VIEW_SPACING)
        eye = heights(points) + _EYE_HEIGHT
        (near, piece), gap = tree.query_nearest(
            as_points(points), all_matches=False, return_distance=True
        )
        near, piece = near[gap <= _FARTHEST_COAST], piece[gap <= _FARTHEST_COAST]
        ends, _ = vertices(shapely.shortest_line(as_points(points[near]), coast[piece]))
        to_shore = ends[1::2] - ends[::2]

        ground = heights(points[near, None] + to_shore[:, None] * _PROFILE)
        shore = np.abs(to_shore)[:, None]
        sight = eye[near, None] * (1 - _PROFILE * shore / (shore + _OFFSHORE))
        sees = np.zeros(len(points))
        sees[near] = ~(ground > sight).any(axis=1)
        sees[np.isnan(eye)] = np.nan
        return {"landscape_sea_view": mean_by(street, sees, len(lines))}

    return in_batches(scene, describe, threads=scene.threads)


SEA_VIEW = declare(sea_view, "water", needs=("elevation", "landscape.coast"), beyond_coverage=True)(
    "landscape_sea_view", "share", "Sea view",
    "Share of the street from which the terrain leaves the nearest sea in view, up to 3,000 m",
    reach=_FARTHEST_COAST + _OFFSHORE,
)  # fmt: skip
