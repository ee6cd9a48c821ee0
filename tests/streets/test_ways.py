import json

import pytest

import geoposs
from geoposs import GeopossWarning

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
