import json

import geopandas as gpd
import pandas as pd
from typer.testing import CliRunner

from geoposs.cli import app


def geoposs(*words):
    result = CliRunner().invoke(app, list(map(str, words)))
    assert result.exit_code == 0, result.output or result.exception
    return result.stdout


def test_from_two_tables_with_no_coordinates_to_valued_homes(town, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sales = town.sales[:400]
    name = town.streets["name"].to_numpy()[town.streets.sindex.nearest(sales.geometry, False)[1]]
    rows = sales.assign(pin=range(400), Lieu=[f"{n % 40 + 1} {s}" for n, s in enumerate(name)])
    rows.loc[:2, "Lieu"] = "7 The Old Ropewalk"
    rows[["pin", "price", "date", "Lieu"]].to_csv("deeds.csv", index=False)
    rows[["pin", "area", "Lieu"]].to_csv("roll.csv", index=False)
    town.streets.to_file("streets.gpkg")
    given = ["--address", "Lieu", "--join", "roll.csv", "--on", "pin", "--streets", "streets.gpkg"]

    said = geoposs("check", "deeds.csv", *given, "--unmatched", "names.csv")
    assert "397 by their street" in said and "3  The Old Ropewalk" in said
    assert "400 rows matched by 'pin'" in said
    pd.read_csv("names.csv").assign(name=name[0]).to_csv("names.csv", index=False)

    more = ["--names", "names.csv", "--metric", "fabric_length", "-o", "v.gpkg", "--json"]
    summary = json.loads(
        geoposs("run", "--sales", "deeds.csv", *given, *more, "--report", "v.html")
    )
    assert summary["placed_by"] == {"street": 400} and "area" in summary["home"]
    geoposs("homes", "v.gpkg", "roll.csv", "-o", "valued.gpkg")
    valued = gpd.read_file("valued.gpkg")
    assert valued["value"].notna().all() and set(valued["placed_by"]) == {"street"}
    assert valued.geometry.notna().all()
