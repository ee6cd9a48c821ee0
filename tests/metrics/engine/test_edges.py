import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import CRS

from geoposs.data_schemas.surroundings import CENSUS, LANDSCAPE_KINDS, PLACE_KINDS
from geoposs.metrics import catalogue, measure
from geoposs.metrics.layers.sea import is_sea

SIDE = 3600
ANGLE = np.linspace(0, 2 * np.pi, 90)
LOBES = (1 + 1j) * SIDE / 2 + np.exp(1j * ANGLE) * (1400 + 350 * np.sin(3 * ANGLE))
OUTLINES = {
    "square": shapely.box(260, 260, SIDE - 260, SIDE - 260),
    "lobed": shapely.Polygon(np.column_stack([LOBES.real, LOBES.imag])),
}
LOCAL = ["network_reach_600", "network_closeness_600", "network_betweenness_600"]


@pytest.fixture(scope="module")
def even_land(grid, layer, raster, tmp_path_factory):
    """Simulated streets and every layer, spread so evenly that no trend arises by chance."""
    rng = np.random.default_rng(0)

    def spread(step):
        xy = np.mgrid[0:SIDE:step, 0:SIDE:step].reshape(2, -1).T
        return xy + rng.uniform(0, step, xy.shape)

    def boxes(step, size):
        corner = spread(step)
        return shapely.box(*corner.T, *(corner + rng.uniform(size / 2, size, corner.shape)).T)

    def with_any(shapes, **columns):
        return layer(
            shapes, **{n: rng.choice(values, len(shapes)) for n, values in columns.items()}
        )

    streets = grid(SIDE // 100 + 1, jitter=10, keep=0.9).geometry
    streets = streets.to_frame().assign(highway="residential")
    streets.loc[::29, "highway"] = "primary"
    homes = {"dwelling_type": ["house", "flat"], "area": range(20, 99), "rooms": range(1, 6)}
    land = [kind for kind in LANDSCAPE_KINDS if kind != "coast"]
    return streets, {
        "buildings": with_any(boxes(55, 40), height=range(5, 25), use=["house", "retail"]),
        "parcels": layer(boxes(80, 60)),
        "places": pd.concat(with_any(boxes(250, 2), kind=[kind]) for kind in PLACE_KINDS),
        "landscape": pd.concat(with_any(boxes(250, 60), kind=[kind]) for kind in land),
        "dwellings": with_any(boxes(70, 2), year_built=range(1880, 2020), **homes),
        "census": with_any(boxes(90, 120), **{c.name: rng.random(99) for c in CENSUS.columns}),
        "elevation": raster(
            tmp_path_factory.mktemp("even") / "dem.tif",
            lambda x, y: 20 * np.sin(x / 45) * np.cos(y / 35),
            extent=(0, 0, SIDE, SIDE),
            cell=20.0,
        ),
    }


@pytest.mark.parametrize("shape", OUTLINES)
def test_no_metric_tracks_the_boundary_of_a_uniform_town(even_land, layer, shape):
    streets, layers = even_land
    outline = layer([OUTLINES[shape]]).geometry[0]
    streets = streets[streets.within(outline)]
    layers = {n: x if n == "elevation" else x[x.within(outline)] for n, x in layers.items()}
    inland = streets.centroid.distance(outline.boundary)

    values = measure(streets, **layers).select_dtypes(float)
    # A coast is a true edge, so this town has none.
    assert set(catalogue().index) - set(values) == {
        "landscape_coast_distance",
        "landscape_sea_view",
    }
    tracking = values.loc[:, values.std() > 1e-9].corrwith(inland).abs()
    assert tracking[tracking > 0.25].to_dict() == {}
    assert values.filter(like="network_").notna().mean().min() > 0.97
    as_found = measure(streets, metrics="network_reach_1200", correct_edges=False)
    assert as_found["network_reach_1200"].corr(inland) > 0.85


@pytest.fixture(scope="module")
def cut(even_land, layer):
    """A square cut from the even land: measured alone, uncorrected, and with all that is around."""
    streets, layers = even_land
    outline = layer([shapely.box(760, 760, SIDE - 760, SIDE - 760)]).geometry[0]
    inside, places = streets[streets.within(outline)], layers["places"]
    names = [*LOCAL, "network_mean_degree", "fabric_crossroads", "function_shop_count"]
    options = {"metrics": names, "places": places[places.within(outline)]}
    truth = measure(streets, metrics=names, places=places, correct_edges=False).loc[inside.index]
    found = measure(inside, **options, correct_edges=False)
    return measure(inside, **options), found, truth, inside.centroid.distance(outline.boundary)


@pytest.mark.parametrize("name", [*LOCAL, "network_mean_degree", "function_shop_count"])
def test_a_corrected_value_is_near_what_more_data_shows(cut, name):
    corrected, found, truth, inland = cut
    bias = [
        abs(x[name][inland < 300].mean() / truth[name][inland < 300].mean() - 1) for x in cut[:2]
    ]
    assert bias[0] < bias[1] / 2
    far = inland > 750
    assert far.sum() > 30
    assert corrected[name][far].equals(found[name][far])
    np.testing.assert_allclose(corrected[name][far], truth[name][far])


def test_the_flags_say_which_metrics_are_affected(cut):
    corrected, found, _, inland = cut
    listed = corrected["edge_metrics"].str.split(", ")
    for name in [*LOCAL, "fabric_crossroads", "function_shop_count"]:
        is_listed = listed.map(lambda names, name=name: name in names)
        assert corrected[name][~is_listed].equals(found[name][~is_listed])
        assert 0 < is_listed.mean() < 0.85
    assert corrected["near_edge"][inland < 250].all()
    assert not corrected["near_edge"][inland > 370].any()
    assert corrected["edge_metrics"].equals(found["edge_metrics"])
    assert corrected.attrs["measure"]["near_edge"]["buffer"] == 600


def test_a_buffer_is_suggested(grid, caplog):
    with caplog.at_level("INFO", "geoposs"):
        measure(grid(9), metrics="network_reach", radii=[200, 800])
    assert "buffer of 800 m" in caplog.text


def test_a_coast_and_a_lake_are_true_edges(grid, layer):
    streets = grid(31)
    x, y = (streets.centroid.get_coordinates() - streets.total_bounds[:2]).to_numpy().T
    streets = streets[np.hypot(x - 1500, y - 1500) > 600]
    options = {
        "metrics": "network_reach_300",
        "landscape": layer([[(-80, -999), (-80, 4000)]], kind=["coast"]),
    }
    ratio = (
        measure(streets, **options).iloc[:, 1]
        / measure(streets, **options, correct_edges=False).iloc[:, 1]
    )
    x, y = x[streets.index], y[streets.index]
    assert (ratio[(x < 2700) & (abs(y - 1500) < 1200)] == 1).all()
    assert (ratio[x == 3000] > 1.3).all()


def test_a_layer_that_goes_on_beyond_the_streets_is_not_corrected(even_land, cut):
    streets, landscape = even_land[0].loc[cut[0].index], even_land[1]["landscape"]
    result = measure(streets, landscape=landscape, metrics="landscape_green_300")
    assert (result["edge_metrics"] == "").all()


def test_a_distant_town_changes_nothing(grid, assert_same):
    streets, other = grid(9, jitter=10), grid(10, block=70, jitter=5)
    both = pd.concat([streets, other.set_geometry(other.translate(9000))], ignore_index=True)
    assert_same(measure(both)[: len(streets)], measure(streets))


def test_paris_no_longer_measures_its_boundary(real_data):
    streets = gpd.read_parquet(real_data / "paris" / "segments.parquet")
    city = gpd.read_parquet(real_data / "paris" / "arrondissements.parquet").union_all()
    result = measure(streets, metrics="network_reach_2400")
    assert result["network_reach_2400"].corr(streets.centroid.distance(city.boundary)) < 0.4
    assert result["near_edge"].mean() < 0.15


def test_a_road_out_of_town_does_not_become_central(grid, layer):
    road = layer([[(x, 500), (x + 100, 500)] for x in range(1000, 4000, 100)])
    reach = measure(pd.concat([grid(11), road]), metrics="network_reach_600")["network_reach_600"]
    assert reach[-20:].max() < reach[:-30].median() / 2


def test_the_sea_is_not_taken_for_town_when_no_coast_is_given(real_data):
    streets = gpd.read_parquet(real_data / "nice" / "streets.parquet")
    coast = gpd.read_parquet(real_data / "nice" / "landscape.parquet").query("kind == 'coast'")
    name, by_the_sea = "network_reach_600", streets["name"] == "Promenade des Anglais"
    known, unknown, as_found = (
        measure(streets, metrics=name, **options)[name]
        for options in ({"landscape": coast}, {}, {"correct_edges": False})
    )
    assert (unknown / known)[by_the_sea].mean() < 1.05
    inland = (streets.distance(coast.union_all()) > 3_000) & (known > 1.1 * as_found)
    assert inland.sum() > 200 and unknown[inland].to_numpy() == pytest.approx(
        known[inland], rel=0.1
    )


def test_a_wide_lake_is_a_true_edge_and_a_river_is_not(grid, layer):
    streets = grid(31)
    waters = layer(
        [shapely.box(-4000, -999, -80, 4000), shapely.box(3080, -999, 3400, 4000)],
        kind=["water"] * 2,
    )
    corrected, as_found = (
        measure(streets, metrics="network_reach_300", landscape=waters, correct_edges=each).iloc[
            :, 1
        ]
        for each in (True, False)
    )
    x, y = (streets.centroid.get_coordinates() - streets.total_bounds[:2]).to_numpy().T
    assert (corrected == as_found)[(x < 2700) & (abs(y - 1500) < 1200)].all()
    assert (corrected / as_found)[x == 3000].min() > 1.3


def test_the_land_mask_knows_land_from_sea():
    land = [2.35 + 48.86j, -77.04 + 38.9j, 103.82 + 1.36j, 151.0 - 33.85j]
    for point, expected in [
        *zip(land, [False] * 4, strict=True),
        (7.25 + 43.6j, True),
        (151.4 - 33.9j, True),
    ]:
        assert is_sea(np.array([point]), CRS(4326)).item() is expected
