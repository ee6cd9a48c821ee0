import numpy as np
import shapely

from geoposs.metrics.kernels.walls import cast, index_walls


def test_rays_equal_shapely_among_overlapping_polygons_far_apart():
    rng = np.random.default_rng(0)
    # Two clusters one grid width apart fall in the same cells of the wrapped grid.
    centres = rng.uniform(-150, 150, (80, 2)) + np.repeat([[0, 0], [1024, 0]], 40, axis=0)
    polygons = shapely.buffer(shapely.points(centres), rng.uniform(5, 30, 80), quad_segs=2)
    union = shapely.union_all(polygons)
    origin = rng.uniform(-150, 150, (400, 2)) @ [1, 1j]
    heading = np.exp(1j * rng.uniform(0, 2 * np.pi, 400))
    heading[:4] = [1, -1, 1j, -1j]
    start = shapely.points(origin.real, origin.imag)
    rays = shapely.linestrings(
        np.column_stack([origin, origin + 120 * heading]).view(float).reshape(-1, 2, 2)
    )
    layers = shapely.contains(polygons[:, None], start).sum(axis=0)

    hits = cast(index_walls(polygons), origin, heading, 120.0, layers=layers)
    built = shapely.intersection(rays, union)
    np.testing.assert_allclose(hits.covered, shapely.length(built), atol=1e-8)
    outside = layers == 0
    first = np.nan_to_num(shapely.distance(start, built), nan=120)
    np.testing.assert_allclose(hits.distance[outside], first[outside])
    assert not hits.starts_inside[outside].any()
    met = outside & (hits.polygon >= 0)
    depth = shapely.length(shapely.intersection(rays[met], polygons[hits.polygon[met]]))
    np.testing.assert_allclose(hits.depth[met], depth)
