import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from shapely import Point, box

from geoposs.errors import GeopossWarning, InputError, LimitError
from geoposs.metrics import measure
from geoposs.metrics.layers.cleaning import clean


def cleaned(name, layer):
    return clean(name, layer, layer.crs)[0]


@pytest.mark.parametrize(
    ("columns", "height"),
    [
        ({"height": "12 m"}, 12),
        ({"HAUTEUR": "12,5"}, 12.5),
        ({"height": "40 ft"}, 12.192),
        ({"height": "12;15"}, 12),
        ({"height": "~12 metres (estimated)"}, 12),
        ({"height": "40'6\""}, 12.192),
        ({"height": "12.345"}, 12.345),
        ({"height": "1,250.5 CM"}, 12.505),
        ({"height": "1,250 ft"}, 381),
        ({"height": None, "building:levels": "4"}, 12),
        ({"height": 0, "levels": 2}, 6),
        ({"height": "tall"}, np.nan),
        ({"height": -9999}, np.nan),
        ({"height": pd.NA}, np.nan),
        ({}, np.nan),
    ],
)
def test_heights_as_people_write_them(layer, columns, height):
    buildings = layer([box(0, 0, 9, 9)], **{name: [value] for name, value in columns.items()})
    np.testing.assert_allclose(cleaned("buildings", buildings)["height"], [height])


@pytest.mark.parametrize(
    ("written", "areas"),
    [
        (["1,250.5", "80"], [1250.5, 80]),
        (["1.250,5 m²", "80,5"], [1250.5, 80.5]),
        (["1 250", "80"], [1250, 80]),
        (["1,250", "85.125"], [1250, 85.125]),
    ],
)
def test_marks_between_thousands(layer, written, areas):
    dwellings = layer([Point(0, 0), Point(9, 9)], area=written)
    assert cleaned("dwellings", dwellings)["area"].tolist() == areas


@pytest.mark.parametrize(
    ("name", "column", "value", "kind"),
    [
        ("places", "kind", " Shop ", "shop"),
        ("places", "TYPEQU", "B203", "shop"),
        ("places", "TYPEQU", "C104", "school"),
        ("places", "TYPEQU", "D201", "health"),
        ("places", "TYPEQU", "F303", "leisure"),
        ("places", "shop", "florist", "shop"),
        ("places", "amenity", "pharmacy", "health"),
        ("places", "highway", "bus_stop", "stop"),
        ("places", "stop_id", 22036, "stop"),
        ("places", "railway", "station", "station"),
        ("places", "kind", "City center", "centre"),
        ("places", "highway", "motorway_junction", "motorway_junction"),
        ("landscape", "tag", "leisure = park", "green"),
        ("landscape", "tag", "landuse = cemetery", "green"),
        ("landscape", "waterway", "river", "water"),
        ("landscape", "natural", "coastline", "coast"),
        ("landscape", "railway", "rail", "railway"),
        ("landscape", "landuse", "industrial", "industry"),
    ],
)
def test_kinds_as_people_write_them(layer, name, column, value, kind):
    assert cleaned(name, layer([Point(0, 0)], **{column: [value]}))["kind"].tolist() == [kind]


def test_stacked_files_keep_each_their_own_way_of_naming_kinds(layer):
    points = [Point(x, 0) for x in range(4)]
    places = layer(
        points, TYPEQU=["B203", "A203", None, "B203"], kind=[None, None, "stop", "school"]
    )
    result, tally = clean("places", places, places.crs)
    assert result["kind"].tolist() == ["shop", "stop", "school"]
    assert tally.as_dict()["set_aside"] == {"no known kind": 1}


def test_dirty_buildings_give_the_clean_result_and_are_counted(street, layer, assert_same):
    tidy = [box(0, 10, 20, 20), box(30, 10, 50, 20), box(60, 10, 80, 20), box(40, -20, 60, -10)]
    spiked = shapely.Polygon([(40, -20), (60, -20), (90, -20), (60, -20), (60, -10), (40, -10)])
    dirty = layer(
        [
            tidy[0],
            tidy[0],
            shapely.MultiPolygon(tidy[1:3]),
            spiked,
            Point(5, 5),
            None,
            shapely.Polygon(),
        ],
        height=["9 m", None, 9, 9, 9, 9, 9],
    )
    dirty.geometry = dirty.force_3d(30)
    before = dirty.copy()
    result = measure(street, buildings=dirty, metrics="fabric")
    assert_same(result, measure(street, buildings=layer(tidy, height=[9] * 4), metrics="fabric"))
    assert result.attrs["measure"]["layers"]["buildings"] == {
        "rows": 7,
        "set_aside": {"no geometry": 2, "no area": 1, "repeated outline": 1},
        "mended": {"invalid geometry repaired": 1},
    }
    pd.testing.assert_frame_equal(dirty, before)


def test_a_layer_with_nothing_usable_is_named(street, layer):
    with pytest.warns(GeopossWarning, match=r"places layer.*no known kind: 1"):
        result = measure(street, places=layer([Point(0, 0)], name=["Chez Paul"]))
    assert not result.columns.str.startswith("function_").any()


@pytest.mark.parametrize(
    "name", ["buildings", "places", "landscape", "dwellings", "census", "parcels"]
)
def test_an_empty_layer_is_like_none_but_named(street, name, assert_same):
    empty = gpd.GeoDataFrame(geometry=[], crs=4326)
    with pytest.warns(GeopossWarning, match=f"{name} layer.*it is empty"):
        assert_same(measure(street, **{name: empty}), measure(street))


def test_misplaced_layers_are_named(street, layer):
    buildings = layer([box(0, 10, 20, 20)])
    with pytest.raises(InputError, match="buildings layer has no coordinate system"):
        measure(street, buildings=buildings.set_crs(None, allow_override=True))
    with pytest.raises(InputError, match="buildings layer does not overlap"):
        measure(street, buildings=layer([box(90_000, 0, 90_010, 10)]))
    swapped = buildings.to_crs(4326).transform(lambda xy: xy[:, ::-1]).to_frame("geometry")
    with pytest.raises(InputError, match="x and y swapped"):
        measure(street, buildings=swapped)
    with pytest.raises(InputError, match="buildings layer has no geometry"):
        measure(street, buildings=pd.DataFrame({"height": [3]}))


def test_streets_that_cannot_be_measured_keep_their_rows(layer):
    single = shapely.MultiLineString([[(100, 0), (150, 0)]])
    streets = layer([None, [(0, 0), (100, 0)], [(5, 5), (5, 5)], single, shapely.LineString()])
    result = measure(streets)
    np.testing.assert_allclose(result["fabric_length"], [np.nan, 100, np.nan, 50, np.nan])
    set_aside = result.attrs["measure"]["layers"]["streets"]["set_aside"]
    assert set_aside == {"no geometry": 2, "no length": 1}


def test_streets_that_are_not_segments_are_refused(layer):
    parts = shapely.MultiLineString([[(0, 0), (9, 0)], [(20, 0), (30, 0)]])
    with pytest.raises(InputError, match=r"MultiLineString in row b.*segments\(\)"):
        measure(layer([[(0, 9), (9, 9)], parts]).set_axis(["a", "b"]))


def test_the_two_ways_of_a_street_count_once(grid, layer, assert_same):
    # The diagonals have one length and one centroid, and are two streets all the same.
    extras = [[(0, 0), (100, 100)], [(0, 100), (100, 0)], [(0, 0), (-50, 9), (-9, -50), (0, 0)]]
    streets = pd.concat([grid(3), layer(extras)], ignore_index=True)
    both_ways = pd.concat([streets, streets.set_geometry(streets.reverse())], ignore_index=True)
    result = measure(both_ways.to_crs(4326))
    assert_same(result, pd.concat([measure(streets)] * 2), tolerance=1e-6)
    mended = result.attrs["measure"]["layers"]["streets"]["mended"]
    assert mended == {"repeated line measured once": len(streets)}


@pytest.mark.parametrize("name", ["buildings", "parcels", "landscape", "dwellings"])
def test_a_shape_with_a_dropped_digit_is_set_aside(street, layer, name, assert_same):
    spike = shapely.Polygon([(30, 10), (50, 10), (-400_000, -4_500_000), (30, 20)])
    shapes = layer([box(0, 10, 20, 20), spike], kind=["park"] * 2)
    with pytest.warns(GeopossWarning, match=f"1 row.* of the {name} layer.*position 1"):
        result = measure(street, **{name: shapes})
    assert_same(result, measure(street, **{name: shapes[:1]}))
    assert result.attrs["measure"]["layers"][name]["set_aside"] == {"a stray vertex": 1}


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ([(0, 0), (50, -4_500_000), (100, 0)], "a stray vertex"),
        ([(0, -4_500_000), (90, -4_500_000)], "far from the rest"),
    ],
)
def test_a_street_with_a_dropped_digit_is_set_aside(grid, layer, line, reason, assert_same):
    streets, buildings = grid(3), layer([box(9, 9, 50, 50)])
    with pytest.warns(GeopossWarning, match="streets layer.*position 12.*mistyped"):
        result = measure(pd.concat([streets, layer([line])]), buildings=buildings)
    assert_same(result[:-1], measure(streets, buildings=buildings))
    assert result.select_dtypes(float).iloc[-1].isna().all()
    assert result.attrs["measure"]["layers"]["streets"]["set_aside"] == {reason: 1}


def test_too_many_streets_are_refused(grid, monkeypatch):
    monkeypatch.setattr("geoposs.metrics.layers.cleaning.MOST_SEGMENTS", 11)
    with pytest.raises(LimitError, match="12 street segments, and the limit is 11"):
        measure(grid(3))
