import datetime
import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from xml.etree import ElementTree

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyogrio
import pytest
from geopandas.testing import assert_geodataframe_equal

import geoposs
from geoposs.data_schemas.geopackage import SHAP
from geoposs.display import geopackage
from geoposs.display.geopackage import write_tables
from geoposs.storage import arrays
from geoposs.storage import package as gpkg

LINES = ("LINESTRING (0 0, 90 0)", "LINESTRING (90 0, 90 70)", "LINESTRING (90 70, 0 70)")
COLUMNS = {
    "float32": np.array([0.1, np.nan, np.inf], np.float32),
    "int8": np.array([1, -2, 3], np.int8),
    "long ids": pd.array([2**62 + 1, None, 3], "Int64"),
    "unsigned": np.array([2**64 - 1, 0, 1], np.uint64),
    "flag": [True, False, True],
    "open flag": pd.array([True, None, False], "boolean"),
    "text": ["=1+1", None, "Rue de l'Église <script>"],
    "blank": pd.array([None, None, None], object),
    "osmid": pd.array([[1, 2], 3, None], object),
    "name": pd.array([["A", "B"], "12", "Main Street"], object),
    "pairs": pd.Series([(1, 2), (3, 4), np.nan]).array,
    "grade": pd.Categorical(["b", None, "a"], ["b", "a", "unused"], ordered=True),
    "coded": pd.Categorical([3, None, 1]),
    "day": pd.to_datetime(["2024-01-31", None, "1999-12-01"]),
    "date": [datetime.date(2024, 1, 31), None, datetime.date(1999, 12, 1)],
    "moment": pd.to_datetime(["2024-01-31 10:00:00.123456789", None, "2024-07-01 00:00:00.0"]),
    "zoned": pd.to_datetime(["2024-01-31", None, "2024-07-01"]).tz_localize("Europe/Paris"),
    "half": np.array([0.1, np.nan, 2], np.float16),
    "short": np.array([1, 0, 200], np.uint8),
    "open real": pd.array([0.5, None, 2], "Float32"),
    "string": pd.array(["a", None, ""], "string"),
    "objects": pd.Series(["a", np.nan, ""], dtype=object),
    "odd cells": pd.Series(["", {"a": [1]}, "null"], dtype=object),
    "boxed": pd.Series([2**62 + 1, None, True], dtype=object),
    "no day": pd.to_datetime([None, None, None]),
    "month": pd.PeriodIndex(["2024-01", None, "1999-12"], freq="M"),
    "wait": pd.to_timedelta([1, None, 90], unit="h"),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "value.gpkg"


def round_trip(streets, path):
    streets.poss.to_gpkg(path)
    return geoposs.read_gpkg(path).streets


def undecorated(*_):
    return {"views": [], "styles": []}


def query(path, statement, *values):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement, values).fetchall()


def layers(path):
    return set(pyogrio.list_layers(path)[:, 0])


def test_every_kind_of_column_comes_back(sketch, path):
    streets = sketch(*LINES, **COLUMNS)
    streets["middle"] = streets.centroid.to_crs(4326)
    back = round_trip(streets, path)
    pd.testing.assert_frame_equal(back, streets, check_exact=True)
    assert (back.crs, back["middle"].crs) == (streets.crs, streets["middle"].crs)
    assert gpd.read_file(path, layer="streets")["name"][2] == "Main Street"


def test_types_that_arrow_lacks_keep_their_values(sketch, path):
    odd = {
        "band": pd.cut([1, 5, 99], [0, 2, 9]),
        "sparse": pd.arrays.SparseArray([1, 0, 0]),
        "lists": pd.array([[1, 2], [], [3]], pd.ArrowDtype(pa.list_(pa.int64()))),
    }
    back = round_trip(sketch(*LINES, **odd), path)
    assert back["band"].cat.codes.tolist() == [0, 1, -1]
    assert list(back["band"].cat.categories) == ["(0, 2]", "(2, 9]"]
    assert (back["sparse"].tolist(), back["lists"].tolist()) == ([1, 0, 0], [[1, 2], [], [3]])


def test_a_gis_sees_numbers_dates_and_labels_as_such(sketch, path):
    round_trip(sketch(*LINES, **COLUMNS), path)
    kinds = {name: kind for _, name, kind, *_ in query(path, "PRAGMA table_info(streets)")}
    shown = [kinds[name] for name in ("float32", "long ids", "flag", "day", "date", "grade")]
    assert shown == ["FLOAT", "INTEGER", "BOOLEAN", "DATE", "DATE", "TEXT"]


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([(1, "a"), (2, "b"), (3, "c")], tupleize_cols=False),
        pd.CategoricalIndex(["x", "y", "x"], name="kind"),
        pd.Index([30, 10, 20]),
        pd.Index(["c", "a", "a"], name="fid"),
        pd.MultiIndex.from_tuples([(5, 6, 0), (6, 7, 0), (1, 5, 1)], names=["u", "v", "key"]),
    ],
)
def test_the_index_comes_back(sketch, path, index):
    streets = sketch(*LINES, index=index, segment=[7, 8, 9])
    pd.testing.assert_frame_equal(round_trip(streets, path), streets)


def test_clashing_names_are_numbered_and_restored(sketch, path):
    columns = {"H": 1, "h": 2, "fid": 3, "geom": 4, 'a"b': 5, "Median": 6, "median": 7}
    streets = sketch(*LINES, index=range(3), **columns).rename_geometry("shape")
    streets[2024] = 8
    back = round_trip(streets, path)
    pd.testing.assert_frame_equal(back, streets)
    assert back.active_geometry_name == "shape"
    fields = list(pyogrio.read_info(path, layer="streets")["fields"])
    assert fields == ["segment", "H", "h_2", "fid_2", "geom_2", 'a"b', "Median_2", "median", "2024"]


@pytest.mark.parametrize("crs", [4326, "+proj=laea +lat_0=48 +lon_0=2 +ellps=GRS80", None])
def test_awkward_geometry_and_any_crs_come_back(sketch, path, crs):
    streets = sketch("MULTILINESTRING ((0 0, 1 1), (2 2, 3 3))", None, "LINESTRING (0 0, 5 5)")
    streets = streets.to_crs(crs) if crs else streets.set_crs(None, allow_override=True)
    assert_geodataframe_equal(round_trip(streets, path), streets)


def test_no_rows(sketch, path):
    assert round_trip(sketch(*LINES, width=[3.0, 4.0, 5.0]).iloc[:0], path).shape == (0, 2)


def test_edits_made_in_a_gis_are_read(sketch, path):
    sketch(*LINES, lanes=[1, 2, 3]).poss.to_gpkg(path)
    query(path, "DELETE FROM streets WHERE fid = 1")
    query(path, "ALTER TABLE streets ADD COLUMN note TEXT DEFAULT 'seen'")
    back = geoposs.read_gpkg(path).streets
    assert back[["lanes", "note"]].to_dict("index") == {
        1: {"lanes": 2, "note": "seen"},
        2: {"lanes": 3, "note": "seen"},
    }


def test_a_blank_typed_among_integers_or_flags_stays_blank(path):
    frame = pd.DataFrame({"lanes": [1, 2], "lit": [True, True]})
    gpkg.write_package(path, [gpkg.Stored(SHAP, frame, "row")], {}, undecorated)
    query(path, "UPDATE shap SET lanes = NULL, lit = NULL WHERE fid = 1")
    back = gpkg.read_frame(path, gpkg.read_record(path), SHAP)
    assert back.isna().to_numpy().tolist() == [[True, True], [False, False]]


def test_binary_items_come_back_and_go_with_a_rewrite(sketch, path, monkeypatch):
    monkeypatch.setattr(arrays, "_PART_BYTES", 100)
    sketch(*LINES).to_file(path, layer="geoposs_binary")
    record = {"field": bytes(range(256)) * 4, "nothing": b"", "note": '"text"'}
    for _ in range(2):
        gpkg.write_package(path, [], record, undecorated)
    assert {name: gpkg.read_record(path)[name] for name in record} == record
    assert layers(path) == {"geoposs_binary", "geoposs_binary_2", "geoposs_run"}

    for damage in ("DELETE FROM geoposs_binary_2 WHERE part = 3", "DROP TABLE geoposs_binary_2"):
        query(path, damage)
        with pytest.raises(geoposs.InputError, match=r"damaged.*'field'"):
            gpkg.read_record(path)
    gpkg.write_package(path, [], record, undecorated)
    gpkg.write_package(path, [], {}, undecorated)
    assert "field" not in gpkg.read_record(path)
    assert layers(path) == {"geoposs_binary", "geoposs_run"}


def test_each_layer_has_one_default_style_of_its_own_fields(tables, path):
    write_tables(tables, path)
    styles = query(path, "SELECT f_table_name, styleQML FROM layer_styles WHERE useAsDefault")
    assert sorted(name for name, _ in styles) == sorted(
        layers(path) - {"layer_styles", "geoposs_run"}
    )
    for name, qml in styles:
        aliased = {alias.get("field") for alias in ElementTree.fromstring(qml).iter("alias")}
        assert aliased
        assert aliased <= set(pyogrio.read_info(path, layer=name)["fields"])


def test_the_extra_maps_are_views_that_store_no_rows(valuation, path):
    valuation.to_gpkg(path)
    views = {name for (name,) in query(path, "SELECT name FROM sqlite_master WHERE type = 'view'")}
    assert views == {f"streets_{n}" for n in ("uncertainty", "change", "support", "clusters")}
    view, columns = gpd.read_file(path, layer="streets_uncertainty"), ["upper_money", "geometry"]
    assert_geodataframe_equal(view[columns], valuation.streets[columns])


def test_rewriting_keeps_the_users_layers_and_styles_and_drops_our_stale_ones(tables, sketch, path):
    mine = sketch(*LINES, note=["a", "b", "c"])
    mine.to_file(path, layer="Sales")
    write_tables(replace(tables, model=None, sales=None), path)
    assert len(geoposs.read_gpkg(path).shap) == len(tables.shap)
    mine.to_file(path, layer="notes")
    query(path, "UPDATE layer_styles SET styleQML = '<edited/>' WHERE f_table_name = 'streets'")
    query(path, "INSERT INTO layer_styles (f_table_name, styleQML) VALUES ('notes', '<mine/>')")

    sketch(*LINES).poss.to_gpkg(path)
    assert layers(path) == {"Sales", "notes", "streets", "geoposs_run", "layer_styles"}
    for name in ("Sales", "notes"):
        assert_geodataframe_equal(gpd.read_file(path, layer=name), mine)
    styles = query(path, "SELECT f_table_name, styleQML, useAsDefault FROM layer_styles")
    assert styles[:2] == [("streets", "<edited/>", 1), ("notes", "<mine/>", None)]
    assert [(name, default) for name, _, default in styles[2:]] == [("streets", 0)]
    assert query(path, "PRAGMA foreign_key_check") == []


def test_a_users_own_streets_layer_is_never_replaced(sketch, path):
    sketch(*LINES).to_file(path, layer="Streets")
    before = path.read_bytes()
    with pytest.raises(geoposs.OutputError, match="did not write"):
        sketch(*LINES).poss.to_gpkg(path)
    assert path.read_bytes() == before


def test_a_failed_write_leaves_the_old_file_whole(sketch, path, monkeypatch):
    sketch(*LINES).poss.to_gpkg(path)
    before = path.read_bytes()

    def full_disk(*_):
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr(geopackage, "decorate", full_disk)
    with pytest.raises(geoposs.OutputError, match="disk is full"):
        sketch(LINES[0]).poss.to_gpkg(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_a_file_that_a_gis_is_editing_is_refused_until_it_is_closed(sketch, path):
    streets = sketch(*LINES)
    streets.poss.to_gpkg(path)
    with closing(sqlite3.connect(path)) as gis:
        gis.execute("PRAGMA journal_mode = WAL")
        gis.execute("SELECT * FROM streets").fetchall()
        with pytest.raises(geoposs.OutputError, match="is editing it"):
            streets.poss.to_gpkg(path)
    assert len(round_trip(streets[:2], path)) == 2


def test_other_files_are_neither_read_nor_overwritten(sketch, path):
    with pytest.raises(geoposs.InputError, match="no such file"):
        geoposs.read_gpkg(path)
    sketch(*LINES).to_file(path, layer="roads")
    with pytest.raises(geoposs.InputError, match="not written by geoposs"):
        geoposs.read_gpkg(path)
    path.write_text("my notes " * 50)
    with pytest.raises(geoposs.InputError, match="as a GeoPackage"):
        geoposs.read_gpkg(path)
    with pytest.raises(geoposs.OutputError, match="as a GeoPackage"):
        sketch(*LINES).poss.to_gpkg(path)
    with pytest.raises(geoposs.OutputError, match=r"must end in \.gpkg"):
        sketch(*LINES).poss.to_gpkg(path.with_suffix(".shp"))


def test_a_newer_format_is_neither_read_nor_overwritten(sketch, path):
    sketch(*LINES).poss.to_gpkg(path)
    newer = json.dumps(gpkg.VERSION + 1)
    query(path, "UPDATE geoposs_run SET json = ? WHERE item = 'format_version'", newer)
    for attempt in (geoposs.read_gpkg, sketch(*LINES).poss.to_gpkg):
        with pytest.raises(geoposs.InputError, match="Upgrade geoposs"):
            attempt(path)


def test_too_many_columns_are_refused(sketch, path):
    wide = sketch(*LINES).join(pd.DataFrame(np.zeros((3, 2000))))
    with pytest.raises(geoposs.LimitError, match="1,998"):
        wide.poss.to_gpkg(path)


def test_a_users_layer_of_our_name_is_kept_beside_ours(tables, sketch, path):
    sketch(*LINES).to_file(path, layer="Sales")
    write_tables(tables, path)
    assert len(geoposs.read_gpkg(path).sales) == len(tables.sales)
    assert len(gpd.read_file(path, layer="Sales")) == len(LINES)
