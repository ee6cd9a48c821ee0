from pathlib import Path

import geopandas as gpd
import pytest
import shapely

from geoposs.errors import InputError
from geoposs.io.osm import read_osm

LINE, RING = [(0, 0), (1, 1)], [(0, 0), (1, 0), (1, 1), (0, 0)]
FAR_LINE = [(100, 0), (101, 1)]


def extract(path, *features):
    """Write (points, tags) features, in thousandths of a degree, with ids as an editor gives."""
    nodes, ways = [], []
    for points, tags in features:
        text = "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())
        ids = {point: 1000 - len(nodes) - n for n, point in enumerate(dict.fromkeys(points))}
        for (x, y), node in ids.items():
            own = text if len(points) == 1 else ""
            nodes.append(f'<node id="{node}" lon="{2 + x / 1e3}" lat="{48 + y / 1e3}">{own}</node>')
        if len(points) > 1:
            members = "".join(f'<nd ref="{ids[point]}"/>' for point in points)
            ways.append(f'<way id="{len(ways) + 1}">{members}{text}</way>')
    path.write_text(f'<?xml version="1.0"?>\n<osm version="0.6">{"".join(nodes + ways)}</osm>')
    return path


def test_streets_are_the_ways_with_addresses(tmp_path):
    streets = [
        {"highway": "residential", "bridge": "yes", "layer": "1"},
        {"highway": "pedestrian", "tunnel": "building_passage"},
        {"highway": "steps", "name": "Rue Foyatier"},
        {"highway": "service", "service": "alley"},
    ]
    others = [
        *({"highway": kind} for kind in ("motorway", "construction", "footway", "service")),
        {"highway": "footway", "footway": "sidewalk", "name": "A"},
        {"highway": "footway", "footway": "crossing", "name": "A"},
        {"highway": "service", "service": "driveway", "name": "A"},
        {"highway": "service", "service": "parking_aisle", "name": "A"},
    ]
    layers = read_osm(extract(tmp_path / "a.osm", *((LINE, tags) for tags in streets + others)))
    assert list(layers) == ["streets"]
    found = layers["streets"]
    assert found["osm_id"].tolist() == [1, 2, 3, 4]
    assert found.loc[0, ["bridge", "layer"]].tolist() == ["yes", 1]
    assert found["tunnel"].isna().all()


def test_buildings_places_and_landscape(tmp_path):
    path = extract(
        tmp_path / "a.osm",
        (RING, {"building": "house", "height": "12 m", "building:levels": "3"}),
        (RING, {"building": "yes", "amenity": "school"}),
        (RING, {"building": "no"}),
        ([(0, 0)], {"shop": "bakery"}),
        ([(0, 0)], {"shop": "vacant"}),
        ([(0, 0)], {"railway": "station", "highway": "bus_stop"}),
        (LINE, {"railway": "rail"}),
        (LINE, {"railway": "subway", "tunnel": "yes"}),
        (LINE, {"waterway": "river"}),
        (RING, {"leisure": "park"}),
        (RING, {"natural": "coastline"}),
    )
    layers = read_osm(path)
    assert layers["buildings"][["height", "levels", "use"]].isna().sum().tolist() == [1, 1, 1]
    assert layers["buildings"].iloc[0, :3].tolist() == ["12 m", 3, "house"]
    assert layers["places"]["kind"].tolist() == ["shop", "station", "school"]
    assert set(layers["places"].geom_type) == {"Point"}
    landscape = layers["landscape"].set_index("kind").geom_type.to_dict()
    assert landscape == dict.fromkeys(["railway", "water", "coast"], "LineString") | {
        "green": "Polygon"
    }


def test_a_boundary_keeps_its_streets_and_their_surroundings(tmp_path):
    path = extract(
        tmp_path / "a.osm",
        (LINE, {"highway": "residential"}),
        ([(10, 0), (11, 0)], {"highway": "residential"}),
        ([(10, 0)], {"highway": "bus_stop"}),
        ([(100, 0)], {"shop": "bakery"}),
        ([(100, 0)], {"place": "city"}),
        (FAR_LINE, {"waterway": "river"}),
    )
    boundary = gpd.GeoDataFrame(geometry=[shapely.box(1.999, 47.999, 2.0005, 48.0005)], crs=4326)
    boundary.to_crs(2154).to_file(tmp_path / "boundary.gpkg")
    layers = read_osm(path, boundary=tmp_path / "boundary.gpkg")
    assert list(layers) == ["streets", "places"]
    assert layers["streets"]["osm_id"].tolist() == [1]
    assert layers["places"]["kind"].tolist() == ["stop", "centre"]
    with pytest.raises(InputError, match="no street inside the boundary"):
        read_osm(path, boundary=boundary.set_geometry(boundary.translate(1, 1)))
    with pytest.raises(InputError, match="no polygon"):
        read_osm(path, boundary=boundary.set_geometry(boundary.boundary))


def test_other_files_are_refused(tmp_path):
    gpd.GeoSeries([shapely.Point(2, 48)], crs=4326).to_file(tmp_path / "a.gpkg")
    with pytest.raises(InputError, match="not an OpenStreetMap extract"):
        read_osm(tmp_path / "a.gpkg")
    with pytest.raises(InputError, match="has no street, building"):
        read_osm(extract(tmp_path / "a.osm", (LINE, {"barrier": "fence"})))


@pytest.mark.filterwarnings("ignore")
def test_a_real_extract_agrees_with_pyrosm_and_is_refused_when_cut_short(tmp_path):
    pyrosm = pytest.importorskip("pyrosm")
    path = Path(pyrosm.__file__).parent / "data" / "test.osm.pbf"
    streets = read_osm(path)["streets"].set_index("osm_id").query("highway == 'residential'")
    peer = pyrosm.OSM(str(path)).get_network("all").set_index("id")
    peer = peer.query("highway == 'residential'")
    assert set(streets.index) == set(peer.index)
    assert streets["name"].dropna().to_dict() == peer["name"].dropna().to_dict()
    assert streets.to_crs(3067).length.sum() == pytest.approx(peer.to_crs(3067).length.sum(), 1e-3)

    (tmp_path / "cut.osm.pbf").write_bytes(path.read_bytes()[:100_000])
    with pytest.raises(InputError, match="file is whole"):
        read_osm(tmp_path / "cut.osm.pbf")
