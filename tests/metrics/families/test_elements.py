from functools import partial

import momepy
import numpy as np
import pandas as pd
import pytest
from libpysal.graph import Graph
from shapely import box

from geoposs.errors import InputError
from geoposs.metrics import Metric, catalogue, describe, measure

of = Metric.from_function


@pytest.fixture(scope="module")
def by_hand(bubenec):
    """Metrics in one line each, and the same measures as momepy's manual would take them."""
    streets, buildings = bubenec.streets, bubenec.buildings
    limit = momepy.buffered_limit(buildings, 100)
    cells = momepy.morphological_tessellation(buildings, limit, segment=2)
    near = Graph.build_fuzzy_contiguity(cells)
    around = near.higher_order(3, lower_order=True).assign_self_weight()
    touching, height = Graph.build_fuzzy_contiguity(buildings), buildings["height"]
    street = momepy.get_nearest_street(buildings.centroid, streets, max_distance=100)
    turned = momepy.orientation(buildings)
    degree = momepy.gdf_to_nx(streets).degree

    def by_street(values, statistic="median"):
        return values.groupby(street).agg(statistic).reindex(streets.index)

    pairs = {
        of(momepy.squareness): by_street(momepy.squareness(buildings)),
        of(partial(momepy.corners, eps=40), statistic="max"): by_street(
            momepy.corners(buildings, eps=40), "max"
        ),
        of(momepy.form_factor): by_street(momepy.form_factor(buildings, height)),
        of(momepy.volume): by_street(buildings.area * height),
        of(momepy.centroid_corner_distance, column="std"): by_street(
            momepy.centroid_corner_distance(buildings)["std"]
        ),
        of(momepy.alignment): by_street(momepy.alignment(turned, near)),
        of(momepy.courtyards): by_street(momepy.courtyards(buildings, touching)),
        of(momepy.building_adjacency): by_street(momepy.building_adjacency(touching, around)),
        of(momepy.values_range, values="height"): by_street(momepy.values_range(height, around)),
        of(momepy.convexity, of="cells"): by_street(momepy.convexity(cells)),
        of(momepy.linearity, of="streets"): momepy.linearity(streets),
        of(momepy.node_degree, of="streets"): [
            (degree[line.coords[0]] + degree[line.coords[-1]]) / 2 for line in streets.geometry
        ],
        "fabric_cell_coverage": by_street(buildings.area / cells.area),
        "fabric_floor_area_ratio": by_street(buildings.area * (height // 3) / cells.area),
    }
    return measure(streets, buildings=buildings, metrics=[*pairs]), pairs


def test_a_momepy_measure_becomes_a_street_metric(by_hand):
    result, pairs = by_hand
    for metric, expected in pairs.items():
        name = getattr(metric, "name", metric)
        assert result[name].nunique() > 1
        np.testing.assert_allclose(result[name], expected, rtol=5e-3, err_msg=name)


def test_it_is_described_like_the_rest():
    row = describe([of(momepy.form_factor, theme="building height")]).iloc[0]
    assert row[["label", "input", "theme"]].tolist() == [
        "Building form factor",
        "buildings (height)",
        "building height",
    ]
    assert "form factor" in row["meaning"] and np.isfinite(row["reach"])


def test_the_named_set_is_measured_on_request_and_in_tiles(layer, assert_same):
    rng = np.random.default_rng(0)
    streets = layer([[(x, 0), (x + 250, 0)] for x in range(0, 4000, 250)])
    corner = rng.uniform([0, -60], [4000, 60], (150, 2))
    shapes = [box(x, y, x + w, y + h) for x, y, w, h in np.c_[corner, rng.uniform(6, 20, (150, 2))]]
    # An overlap, a sliver and a courtyard must not stop it.
    shapes += [
        shapes[0].buffer(3),
        box(9, 80, 30, 80.2),
        box(90, 70, 120, 99) - box(99, 80, 110, 90),
    ]
    buildings = layer(shapes, height=[np.nan, *rng.uniform(3, 30, len(shapes) - 1)])
    names = catalogue(metrics="momepy").index
    assert names.intersection(catalogue(metrics=["all", "fabric"]).index).empty
    assert (describe(names)[["unit", "meaning"]] != "").all(axis=None)

    whole = measure(streets, buildings=buildings, metrics="momepy")
    assert whole[names].notna().all(axis=None)
    assert_same(
        measure(streets, buildings=buildings, metrics="momepy", tile_size=9), whole, tolerance=1e-6
    )


def test_a_tile_without_buildings_has_no_values(layer):
    streets = layer([[(x, 0), (x + 100, 0)] for x in (0, 900, 1800)])
    buildings = layer([box(x, 10, x + 20, 30) for x in (0, 1880)])
    own = of(lambda footprints: footprints.area, name="fabric_size", reach=200)
    result = measure(streets, buildings=buildings, metrics=own, tile_size=1)
    pd.testing.assert_series_equal(
        result["fabric_size"], pd.Series([400, np.nan, 400], name="fabric_size")
    )


def test_mistakes_are_explained(street, layer):
    buildings = layer([box(0, 10, 20, 30)])
    for make, message in [
        (lambda: of(momepy.corners, of="plots"), "'buildings', 'cells' or 'streets'"),
        (lambda: of(momepy.corners, statistic="avg"), "no statistic"),
        (lambda: of(lambda geometry: 1), "Give a lambda's metric a name"),
        (lambda: of(momepy.describe_agg), "for `aggregation_key`"),
        (lambda: of(momepy.centroid_corner_distance), "column=: mean, std"),
        (lambda: of(lambda y: y, values="age", name="fabric_age"), "no column 'age'"),
    ]:
        with pytest.raises(InputError, match=message):
            measure(street, buildings=buildings, metrics=make())
