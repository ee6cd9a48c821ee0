import json

import geopandas as gpd
import pytest
import shapely

from geoposs.errors import GeopossWarning, InputError
from geoposs.io.layers import read_layer


@pytest.fixture
def streets():
    lines = [shapely.LineString([(2.35, 48.85 + n / 8), (2.375, 48.5)]) for n in range(3)]
    columns = {"name": ["A", "B", "C"], "code": ["06088", "1", "2"], "width": [12.5, 9, 7]}
    return gpd.GeoDataFrame(columns, geometry=lines, crs=4326)


def write_parts(streets, folder):
    folder.mkdir()
    streets[:2].to_parquet(folder / "part.0.parquet")
    streets[2:].to_parquet(folder / "part.1.parquet")


def write_text(streets, path, texts):
    streets.drop(columns="geometry").assign(geom=texts).to_csv(path, index=False)


WRITERS = {
    "s.gpkg": gpd.GeoDataFrame.to_file,
    "s.shp": gpd.GeoDataFrame.to_file,
    "s.geojson": gpd.GeoDataFrame.to_file,
    "s.parquet": gpd.GeoDataFrame.to_parquet,
    "parts": write_parts,
    "plain.parquet": lambda streets, path: streets.to_wkb().to_parquet(path),
    "s.csv": lambda streets, path: streets.to_csv(path, sep=";", decimal=",", index=False),
    "hex.csv": lambda streets, path: write_text(streets, path, streets.geometry.to_wkb(hex=True)),
    "json.csv": lambda streets, path: write_text(
        streets, path, shapely.to_geojson(streets.geometry)
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_layer(streets, tmp_path, name):
    WRITERS[name](streets, tmp_path / name)
    layer = read_layer(tmp_path / name, name="streets")
    assert layer.to_dict() == streets.to_dict()
    assert layer.crs == 4326


def test_choosing_among_layers(streets, tmp_path):
    path = tmp_path / "city.gpkg"
    streets[:1].to_file(path, layer="Buildings")
    streets[:2].to_file(path, layer="edges")
    streets.to_file(path, layer="nodes")
    assert len(read_layer(path, name="buildings")) == 1
    assert len(read_layer(path, name="streets")) == 2
    assert len(read_layer(f"{path}:nodes", name="streets")) == 3
    assert len(read_layer(path, name="streets", layer="nodes")) == 3
    with pytest.raises(InputError, match=r"several layers \(Buildings, edges, nodes\).*gpkg:"):
        read_layer(path, name="places")
    with pytest.raises(InputError, match="no layer 'roads'"):
        read_layer(f"{path}:roads", name="streets")


def test_osmnx_edges_keep_their_ids(streets, tmp_path):
    streets.assign(u=[1, 2, 3], v=9, key=0).set_index(["u", "v", "key"]).to_parquet(
        tmp_path / "e.pq"
    )
    assert read_layer(tmp_path / "e.pq", name="streets")["u"].tolist() == [1, 2, 3]


def test_points_from_columns_and_rows_without_any(tmp_path):
    (tmp_path / "p.csv").write_text("kind,X,Y\nshop,652000,6862000\nschool,,\n")
    with pytest.raises(InputError, match=r"places in .*p.csv.*no coordinate system"):
        read_layer(tmp_path / "p.csv", name="places")
    with pytest.warns(GeopossWarning, match="1 row.*line 3"):
        places = read_layer(tmp_path / "p.csv", name="places", crs=2154)
    assert (places.geometry.tolist(), places.crs) == ([shapely.Point(652e3, 6862e3)], 2154)


def test_postgis_text_declares_its_crs(tmp_path):
    (tmp_path / "p.csv").write_text("id,geom\n1,SRID=2154;POINT(652000 6862000)\n")
    assert read_layer(tmp_path / "p.csv", name="places").crs == 2154


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("s.gpkg", "junk", "Cannot read"),
        ("s.parquet", "junk", "Cannot read"),
        ("s.csv", "a,b\n1,2\n", "no geometry.*a, b"),
        ("s.csv", "a,wkt\n", "no rows"),
        ("s.csv", 'a,wkt\n1,POINT (1 2)\n2,"LINESTRING (1 2, 3"\n', "LINESTRING.*line 3"),
    ],
)
def test_bad_files_name_their_cause(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_layer(tmp_path / name, name="streets")


def test_a_shapefile_without_its_prj(streets, tmp_path):
    streets.to_file(tmp_path / "s.shp")
    (tmp_path / "s.prj").unlink()
    with pytest.raises(InputError, match="no coordinate system"):
        read_layer(tmp_path / "s.shp", name="streets")
    assert read_layer(tmp_path / "s.shp", name="streets", crs=4326).crs == 4326


@pytest.mark.parametrize("part", ["s.shp", "s.shx", "s.dbf"])
def test_a_shapefile_that_is_cut_short(streets, tmp_path, part):
    streets.to_file(tmp_path / "s.shp")
    (tmp_path / part).write_bytes((tmp_path / part).read_bytes()[:-10])
    with pytest.raises(InputError, match=f"{part} is cut short"):
        read_layer(tmp_path / "s.shp", name="streets")


def test_empty_layers_and_shapes(streets, tmp_path):
    for name in ("s.gpkg", "s.geojson", "s.shp", "s.parquet"):
        WRITERS[name](streets[:0], tmp_path / name)
        with pytest.raises(InputError, match="no rows"):
            read_layer(tmp_path / name, name="streets")
    streets.assign(geometry=shapely.LineString()).set_crs(4326).to_parquet(tmp_path / "s.parquet")
    with pytest.raises(InputError, match="No row has a geometry"):
        read_layer(tmp_path / "s.parquet", name="streets")


def write_features(path, streets, second):
    features = json.loads(streets.to_json())["features"]
    features[1] = second(features[1])
    whole = json.dumps({"type": "FeatureCollection", "features": features}, indent=1)
    path.write_text(whole if path.suffix == ".geojson" else "\n".join(map(json.dumps, features)))
    return path


@pytest.mark.parametrize("name", ["s.geojson", "s.geojsonl"])
@pytest.mark.parametrize("second", [lambda good: good | {"type": "Featur"}, lambda good: None])
def test_an_entry_that_is_no_feature_is_named(streets, tmp_path, name, second):
    with pytest.raises(InputError, match=r"lists 3 features.*Number 2 "):
        read_layer(write_features(tmp_path / name, streets, second), name="streets")


@pytest.mark.parametrize("shape", [{"coordinates": [[2, 48]]}, {"type": "Line"}])
def test_a_broken_shape_costs_its_row(streets, tmp_path, shape):
    path = write_features(
        tmp_path / "s.geojson", streets, lambda good: good | {"geometry": good["geometry"] | shape}
    )
    with pytest.warns(GeopossWarning, match="1 row.*row 2"):
        assert read_layer(path, name="streets")["name"].tolist() == ["A", "C"]
