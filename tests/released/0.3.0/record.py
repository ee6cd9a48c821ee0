"""How the files beside this one were made. It runs with geoposs 0.3.0 installed, and no other."""

import gzip
import json
import runpy
from pathlib import Path
from unittest import mock

import geopandas as gpd
import numpy as np
import pandas as pd

import geoposs
from geoposs.datasets.town import DRIVERS

TEST = runpy.run_path(str(Path(__file__).parents[1] / "test_answers.py"))
QUESTIONS, ROWS, cells_of, halves, homes_of = map(
    TEST.get, ["QUESTIONS", "ROWS", "cells_of", "halves", "homes_of"]
)


def small_town(sales):
    town = geoposs.simulate_town(size=200, sales=sales, seed=3)
    return town, town.streets.poss.measure(**town.layers, metrics=list(DRIVERS))


def by_points():
    """Traits with gaps, towers, resales, buildings, an assessment, and an interaction for trees."""
    town, streets = small_town(700)
    rng = np.random.default_rng(0)
    first = town.sales.assign(quality=rng.lognormal(0, 0.1, 700))
    again = first[:150].assign(date=first["date"].to_numpy()[-150:])
    above = first[150:300].assign(area=first["area"][150:300] + 7)
    sales = pd.concat([first, again, above], ignore_index=True)
    lift = rng.choice(["yes", "no", None], len(sales))
    is_prized = (sales["built"] < 1965) ^ (sales["area"] > 62)
    worth = sales["true_value"] * sales["quality"] * np.where(is_prized, 1.7, 1)
    sales = sales[["date", "dwelling_type", "area", "geometry"]].assign(
        price=(worth * rng.lognormal(0, 0.05, len(sales))).round(-2),
        built=sales["built"].mask(rng.random(len(sales)) < 0.1),
        lift=lift,
        assessed_value=(0.8 * worth * rng.lognormal(0, 0.15, len(sales))).round(-3),
    )
    traits = ["built", "lift", "assessed_value"]
    with mock.patch("geoposs.market.trees._MOST_RUNS", 2):  # 24 runs of trees take 4 MB
        valuation = streets.poss.value(sales, traits=traits, buildings=town.buildings)
    market = valuation.market
    corrections = market.estimator.corrections
    assert corrections.trees and corrections.premises and corrections.interplay
    assert market.assessments and {"address", "dwelling"} <= set(market.variances.terms)
    sold = sales.iloc[[*range(0, 300, 25), *range(300, 700, 100)]]
    unsold = sold[::2].set_geometry(sold[::2].translate(9, 9))
    return valuation, pd.concat([sold, unsold], ignore_index=True).drop(columns="price")


def by_addresses():
    """Sales by point, address, street and zone, with banded areas and capped prices, per sq ft."""
    town, streets = small_town(500)
    sales, way = town.sales, np.arange(500) % 4
    name = streets["name"].to_numpy()[streets.sindex.nearest(sales.geometry, False)[1]]
    xy = sales.get_coordinates().to_numpy() - streets.total_bounds[:2]
    number = 2 * (np.where(pd.Series(name).str.startswith("Street"), *xy.T) // 30).astype(int) + 3
    zones = halves(town).rename_axis("zone").reset_index()
    low, ceiling = sales["area"] // 20 * 20, sales["price"].quantile(0.9).round(-3)
    sales = sales[["date", "dwelling_type"]].assign(
        price_low=sales["price"].clip(upper=ceiling),
        price_high=sales["price"].mask(sales["price"] > ceiling),
        area_low=low,
        area_high=low + 19,
        address=np.select([way < 2, way == 2], [number.astype(str) + " " + name, name], None),
        zone=np.where(xy[:, 0] < np.ptp(streets.total_bounds[::2]) / 2, "west", "east"),
        geometry=sales.geometry.where(way == 0),
    )
    sales = gpd.GeoDataFrame(sales, crs=streets.crs)
    valuation = streets.poss.value(
        sales, zones=zones, per_area=True, area_unit="sqft", level=0.8, currency="USD"
    )
    assert set(valuation.summary["placed_by"]) == {"point", "address", "street", "zone"}
    assert {"position", "ranges", "unplaced"} <= set(valuation.market.variances.terms)
    return valuation, sales[:ROWS].drop(columns=["price_low", "price_high"])


def in_patches():
    """Prices and points alone, fitted in two patches as a region is."""
    town, streets = small_town(120)
    limits = {"_MOST_SEGMENTS": 150, "_FEWEST_TO_SPLIT": 100, "_MARGIN_METRES": 100}
    with mock.patch.multiple("geoposs.market.field.patches", **limits):
        valuation = streets.poss.value(town.sales[["price", "geometry"]])
    assert len(valuation.market.estimator.field.patches) == 2
    return valuation, town.sales[["geometry"]][:ROWS]


def record(folder):
    def keep(name, content):
        (folder / f"{name}.gz").write_bytes(gzip.compress(content, mtime=0))

    def keep_package(name, valuation, **options):
        valuation.to_gpkg(path := folder / f"{name}-v3.gpkg", **options)
        keep(path.name, path.read_bytes())
        stored = geoposs.read_gpkg(path)
        path.unlink()
        return stored

    for name, make in {"points": by_points, "addresses": by_addresses, "bare": in_patches}.items():
        valuation, homes = make()
        cells = homes.to_wkt(rounding_precision=-1).to_json(orient="records", date_format="iso")
        found = {"homes": json.loads(cells), "answers": {}}
        homes = homes_of(found, valuation.streets.crs)
        layers = {"homes": homes, "areas": halves(valuation)} if name == "points" else {}
        stored = keep_package(name, valuation, **layers)
        for question, ask in QUESTIONS.items():
            try:
                found["answers"][question] = cells_of(ask(stored, homes))
            except geoposs.InputError:
                assert name == "bare", question
        keep(f"{name}-v3.answers.json", json.dumps(found).encode())
        if layers:
            keep_package("public", valuation, sales=False, **layers)
            valuation.model.save(folder / "model-v3.json")


if __name__ == "__main__":
    record(Path(__file__).parent)
