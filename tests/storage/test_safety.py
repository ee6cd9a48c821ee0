"""A stored valuation is not lost, misread or leaked."""

import gzip
import shutil
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyogrio
import pytest
from typer.testing import CliRunner

import geoposs
from geoposs import InputError, OutputError
from geoposs.cli import app


@pytest.fixture(scope="module")
def written(valuation, tmp_path_factory):
    valuation.to_gpkg(path := tmp_path_factory.mktemp("written") / "value.gpkg")
    return path


@pytest.fixture
def path(written, tmp_path):
    return shutil.copy(written, tmp_path / "value.gpkg") and tmp_path / "value.gpkg"


def edit(path, layer, change):
    """Save a layer anew, as a GIS does."""
    changed = change(gpd.read_file(path, layer=layer))
    pyogrio.write_dataframe(changed, path, layer=layer, layer_options={"OVERWRITE": "YES"})


def assert_same_answers(found, valuation, homes):
    for ask in (
        lambda each: each.under(300_000),
        lambda each: each.homes(homes),
        lambda each: each.comparables(homes),
        lambda each: each.summarise(),
    ):
        before, after = (ask(each).select_dtypes("number") for each in (valuation, found))
        pd.testing.assert_frame_equal(after, before, rtol=1e-4, check_dtype=False)


@pytest.mark.skipif(shutil.which("ogr2ogr") is None, reason="needs GDAL's programs")
@pytest.mark.parametrize("options", [["-t_srs", "EPSG:3857"], ["-t_srs", "EPSG:4326"]])
def test_a_copy_that_gdal_reprojected_gives_the_same_answers(
    valuation, town, written, tmp_path, options
):
    subprocess.run(["ogr2ogr", *options, tmp_path / "copy.gpkg", written], check=True)
    assert_same_answers(geoposs.read_gpkg(tmp_path / "copy.gpkg"), valuation, town.sales.head(9))


@pytest.mark.parametrize("layer", ["streets", "sales"])
def test_a_layer_saved_in_another_crs_gives_the_same_answers(valuation, town, path, layer):
    edit(path, layer, lambda frame: frame.to_crs(3857))
    assert_same_answers(geoposs.read_gpkg(path), valuation, town.sales.head(9))


def moved(frame):
    return frame.set_geometry(frame.translate(40, 0).where(frame.index == 3, frame.geometry))


def extended(frame):
    return pd.concat([frame, frame.tail(1).set_geometry(frame.tail(1).translate(0, 700))])


def mislabelled(frame):
    return frame.set_crs(32630, allow_override=True)


@pytest.mark.parametrize("change", [moved, extended, mislabelled])
@pytest.mark.parametrize("layer", ["streets", "sales"])
def test_a_layer_that_was_moved_or_extended_is_refused(town, path, layer, change):
    edit(path, layer, change)
    with pytest.raises(InputError, match="again"):
        geoposs.read_gpkg(path).comparables(town.sales.head(1))


def test_streets_that_were_deleted_leave_the_others_their_values(valuation, path):
    edit(path, "streets", lambda frame: frame.iloc[::2])
    found = geoposs.read_gpkg(path).under(300_000)["value"]
    assert found.to_numpy() == pytest.approx(valuation.streets["value_money"][::2], rel=1e-4)


@pytest.mark.parametrize(
    "write",
    [
        lambda v, path: v.streets.poss.to_gpkg(path),
        lambda v, path: v.streets.poss.to_gpkg(path, model=v.model, sales=v.sales),
        lambda v, path: v.to_gpkg(path, sales=False),
    ],
)
def test_a_valuation_is_not_replaced_by_less(valuation, path, write):
    before = path.read_bytes()
    with pytest.raises(OutputError, match=r"valuation.* would be lost"):
        write(valuation, path)
    assert path.read_bytes() == before


def test_a_field_that_a_user_added_is_not_lost(valuation, path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("ALTER TABLE streets ADD COLUMN visited TEXT DEFAULT 'yes'")
    with pytest.raises(OutputError, match=r"\(visited\) would be lost"):
        valuation.to_gpkg(path)
    geoposs.read_gpkg(path).to_gpkg(path)
    assert set(geoposs.read_gpkg(path).streets["visited"]) == {"yes"}


def test_only_the_sales_columns_in_use_are_stored(valuation, attached, town, tmp_path):
    private = {"buyer": "A. Buyer", "phone": "555 0100", "sale_id": "deed 7", "ward": "Quayside"}
    named = replace(valuation, sales=valuation.sales.assign(**private))
    named.to_gpkg(tmp_path / "value.gpkg")
    attached.poss.to_gpkg(tmp_path / "steps.gpkg", sales=town.sales.assign(**private))
    for name in ("value.gpkg", "steps.gpkg"):
        content = (tmp_path / name).read_bytes()
        assert [text.encode() in content for text in private.values()] == [
            False,
            False,
            True,
            False,
        ]
    assert "built" in geoposs.read_gpkg(tmp_path / "value.gpkg").sales
    named.to_gpkg(tmp_path / "value.gpkg", sales=["ward"])
    assert {"ward", "buyer"} & set(geoposs.read_gpkg(tmp_path / "value.gpkg").sales) == {"ward"}


def by_sql(statement):
    def run(path):
        with closing(sqlite3.connect(path)) as database, database:
            for name in ("IsEmpty", "MinX", "MaxX", "MinY", "MaxY"):  # for the spatial index
                database.create_function(f"ST_{name}", 1, lambda shape: 0)
            database.execute(statement)

    return run


def by_gdal(path):
    """As QGIS adds a feature."""
    pyogrio.write_dataframe(gpd.read_file(path, layer="sales")[:1], path, "sales", append=True)


@pytest.mark.parametrize(
    "change",
    [
        by_sql("UPDATE streets SET name = 'Mill Lane' WHERE fid = 3"),
        by_sql("DELETE FROM sales WHERE fid = 3"),
        by_sql("UPDATE drivers SET label = 'Trees'"),
        by_gdal,
        lambda path: edit(path, "streets", lambda frame: frame.assign(name="Mill Lane")),
    ],
)
def test_rows_that_a_user_edited_are_not_lost(valuation, path, change):
    change(path)
    before = path.read_bytes()
    with pytest.raises(OutputError, match="has been edited"):
        valuation.to_gpkg(path)
    assert path.read_bytes() == before
    outcome = CliRunner().invoke(app, ["demo", "-o", str(path)])
    assert outcome.exit_code == 1 and "has been edited" in " ".join(outcome.stderr.split())


def test_edits_that_were_read_back_can_be_written_over(path):
    by_sql("UPDATE streets SET name = 'Mill Lane' WHERE fid = 3")(path)
    for _ in range(2):
        geoposs.read_gpkg(path).to_gpkg(path)
    assert geoposs.read_gpkg(path).streets["name"].iloc[2] == "Mill Lane"


def test_edits_to_a_file_of_an_earlier_release_are_not_lost(valuation, tmp_path):
    stored = Path(__file__).parents[1] / "released" / "0.3.0" / "bare-v3.gpkg.gz"
    (path := tmp_path / "value.gpkg").write_bytes(gzip.decompress(stored.read_bytes()))
    by_gdal(path)
    with pytest.raises(OutputError, match="'sales' has been edited"):
        valuation.to_gpkg(path)
