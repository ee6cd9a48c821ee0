import json

import pytest

import geoposs
from geoposs import GeopossWarning
from geoposs.io.osm.sorting import CREDIT

TUNNEL = [{"values": ["is_tunnel"], "between": None}]
CULVERT = [{"values": ["is_bridge"], "between": [0.1, 0.2]}]
# Its distance north, and its subtype, class, subclass, name and flags.
LINES = [
    (0, "road", "residential", None, "Larch Street", CULVERT),
    (9, "road", "footway", "sidewalk", "Larch Street", None),
    (100, "road", "residential", None, "Aspen Street", None),
    (115, "road", "motorway", "link", None, None),
    (200, "road", "tertiary", None, "Birch Street", None),
    (215, "rail", "standard_gauge", None, None, None),
    (218, "road", "primary", None, "Hill Road", TUNNEL),
    (222, "road", "service", "parking_aisle", None, None),
]


@pytest.mark.parametrize("suffix", ["parquet", "geojson", "gpkg"])
def test_only_overtures_streets_take_sales_and_they_keep_their_names(sketch, tmp_path, suffix):
    north, subtype, kind, subclass, names, flags = zip(*LINES, strict=True)
    nested = {"names": [name and {"primary": name} for name in names], "road_flags": list(flags)}
    if suffix != "parquet":
        nested = {key: [c and json.dumps(c) for c in cells] for key, cells in nested.items()}
    shapes = (f"LINESTRING (0 {y}, 200 {y})" for y in north)
    layer = sketch(*shapes, subtype=subtype, subclass=subclass, **nested, **{"class": kind})
    path = tmp_path / f"streets.{suffix}"
    (layer.to_parquet if suffix == "parquet" else layer.to_file)(path)
    with pytest.warns(GeopossWarning, match="3 of Overture's 8 lines"):
        streets = geoposs.read_layer(path, name="streets").poss.segments()
    assert sorted(streets["source_row"]) == [0, 2, 3, 4, 6]

    points = [f"POINT ({20 * x + 10} {y})" for y in (20, 120, 220) for x in range(8)]
    attached = streets.poss.attach(sketch(*points, price=range(1000, 1024)))
    own = attached.filter(regex=r"^own_\d").sum(axis=1).groupby(attached["name"]).sum()
    assert own[own > 0].to_dict() == {"Aspen Street": 8, "Birch Street": 8, "Larch Street": 8}


def test_other_layers_with_a_class_are_left_whole(sketch):
    layer = sketch("LINESTRING (0 0, 9 0)", subtype=["paved"], **{"class": ["footway"]})
    assert "highway" not in layer.poss.segments()


def overture(sketch, *wkt, **columns):
    return sketch(*wkt, subtype="road", **{"class": "residential"}, **columns)


def meeting(*places):
    return [{"connector_id": name, "at": at} for name, at in places]


@pytest.mark.parametrize("crs", [32631, 4326])
@pytest.mark.parametrize("vertex", ["", "200 0, "])
def test_a_line_that_is_mostly_bridge_keeps_its_junction_on_the_ground(sketch, vertex, crs):
    layer = overture(
        sketch,
        f"LINESTRING (0 0, {vertex}700 0, 1000 0)",
        f"LINESTRING (200 -50, {vertex}200 50)",
        "LINESTRING (700 -50, 700 0, 700 50)",  # it passes under the bridge
        road_flags=[[{"values": ["is_bridge"], "between": [0.4, 1]}], None, None],
        connectors=[
            meeting(("a", 0), ("x", 0.2), ("b", 1)),
            meeting(("x", 0.5)),
            meeting(("c", 0)),
        ],
    )
    streets = layer.to_crs(crs).poss.segments().to_crs(32631)
    assert streets.attrs["segments"] == {"rows": 3, "rows_without_line": 0, "components": 2}
    found = zip(streets["source_row"], streets.length.round(), streets["bridge"], strict=True)
    assert sorted(found) == [
        (0, 200, "no"),
        (0, 800, "yes"),
        (1, 50, "no"),
        (1, 50, "no"),
        (2, 100, "no"),
    ]


def test_only_the_part_that_is_a_driveway_is_left_out(sketch):
    rules = [[{"value": "driveway", "between": [0.75, 1]}], [{"value": "link", "between": None}]]
    layer = overture(
        sketch, "LINESTRING (0 0, 400 0)", "LINESTRING (0 50, 90 50)", subclass_rules=rules
    )
    streets = layer.assign(**{"class": ["residential", "primary"]}).poss.segments()
    assert streets.length.round().tolist() == [300, 90]
    assert streets["highway"].tolist() == ["residential", "primary_link"]


def test_a_report_credits_the_maps_that_it_was_made_from(tmp_path):
    town = geoposs.simulate_town(size=200, sales=60)
    lines = town.streets[["geometry"]].assign(subtype="road", **{"class": "residential"})
    lines.poss.segments().poss.value(town.sales).to_report(tmp_path / "report.html", homes=[])
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "© OpenStreetMap contributors (ODbL); Overture Maps Foundation" in html

    assert "sources" not in town.streets.poss.segments().attrs
    assert town.streets.assign(osmid=1).poss.segments().attrs["sources"] == [CREDIT]
    buildings = town.buildings.assign(id="a", version=1, sources=None)
    measured = town.streets.poss.measure(buildings=buildings, metrics="fabric_height")
    assert measured.attrs["sources"] == [CREDIT, "Overture Maps Foundation"]
