"""Imprecise records: python benchmarks/places.py DATA [--only places|ranges|speed] [--city NAME]

As in the contest, each valuation learns from all years but the last, and values the last year's
sales. Here their coordinates are taken away, or a third of their numbers are put in bands.
"""

import argparse
import time
import warnings
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from cities import CITIES, WORDS, City
from harness import markdown

import geoposs
from geoposs.sales.addresses.parts import PLACE_COLUMNS
from geoposs.sales.addresses.records import read_records
from geoposs.valuation.questions.siting import located


def read_city(name: str, folder: Path, share: float) -> City:
    """With the addresses among the sales' columns."""
    city = CITIES[name](folder / name)
    return replace(city, sales=city.sales.join(city.words).sample(frac=share, random_state=0))


def scores(homes: pd.DataFrame, prices: pd.Series) -> dict[str, float]:
    """The RMSE of log prices and the share within their range, given the market's level."""
    bounds = np.log(homes[["lower", "value", "upper"]]).sub(np.log(prices), axis=0).dropna()
    bounds -= bounds["value"].median()
    return {
        "error": np.sqrt(np.mean(bounds["value"] ** 2)),
        "held": np.mean((bounds["lower"] <= 0) & (bounds["upper"] >= 0)),
    }


def without_points(sales: gpd.GeoDataFrame) -> pd.DataFrame:
    return pd.DataFrame(sales.drop(columns="geometry"))


def without_words(sales: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    return sales.drop(columns=list(PLACE_COLUMNS), errors="ignore")


def places(city: City) -> dict[str, float]:
    """Both errors are over the same homes: those that their address places."""
    train, test = city.split()
    test = test.drop(columns="date")
    by_point = city.streets.poss.value(without_words(train), traits=city.traits)
    by_address = city.streets.poss.value(without_points(train), traits=city.traits)
    homes = by_address.homes(without_points(test))
    ours = scores(homes, test["price"])
    theirs = scores(by_point.homes(without_words(test))[homes["value"].notna()], test["price"])

    found = located(by_address, without_points(city.sales))
    lines = by_address.layout.lines.geometry.to_numpy()
    sets = [
        *map(shapely.multilinestrings, np.split(lines[found.sets.indices], found.sets.indptr[1:-1]))
    ]
    on_street = found.placed_by == "street"
    points = city.sales.geometry.to_crs(by_address.layout.crs).to_numpy()
    metres = shapely.distance(np.array(sets)[found.set[on_street]], points[on_street])
    # No matching can help where the map's own street of that exact name is so far off.
    records = read_records(
        without_points(city.sales), by_address.named, by_address.gazetteer, "sales"
    )
    rows = on_street & records.is_exact & (records.street >= 0)
    xy = shapely.get_coordinates(points[rows])
    beyond_reach = (by_address.named.nearest(xy, records.street[rows], 250)[0] < 0).sum()
    return {
        "sales": len(city.sales),
        "on a street": on_street.mean(),
        "in a zone": (found.placed_by == "zone").mean(),
        "over 250 m off": np.mean(metres > 250),
        "as is the street of that very name": beyond_reach / on_street.sum(),
        "error from points": theirs["error"],
        "error from addresses": ours["error"],
        "ratio": ours["error"] / theirs["error"],
        "held": ours["held"],
    }


def banded(sales: pd.DataFrame, name: str, rows: np.ndarray, edges: np.ndarray) -> pd.DataFrame:
    """The first and the last band are open."""
    band = np.searchsorted(edges, sales[name], "right")
    low, high = np.append(np.nan, edges)[band], np.append(edges, np.nan)[band]
    columns = {f"{name}_low": low, f"{name}_high": high}
    columns = {column: np.where(rows, bound, np.nan) for column, bound in columns.items()}
    return sales.assign(**columns, **{name: sales[name].mask(rows)})


def ranges(city: City) -> dict[str, dict[str, float]]:
    """Bands are cut at the quintiles. The later homes are described exactly."""
    train, test = map(without_words, city.split())
    test, chance = test.drop(columns="date"), np.random.default_rng(0).random(len(train))
    fifths = {
        name: train[name].quantile([0.2, 0.4, 0.6, 0.8]).to_numpy() for name in ("area", "price")
    }
    cap = train["price"].quantile([2 / 3]).to_numpy()
    cases = {
        "a third of areas": ("area", chance < 1 / 3, fifths["area"]),
        "a third of prices": ("price", chance < 1 / 3, fifths["price"]),
        "the dearest third": ("price", (train["price"] >= cap[0]).to_numpy(), cap),
    }
    found = {}
    for case, (name, rows, edges) in cases.items():
        given = banded(train, name, rows, edges)
        middle = given[[name, f"{name}_low", f"{name}_high"]].mean(axis=1)
        ways = {
            "dropped": train[~rows],
            "midpoints": train.assign(
                **dict.fromkeys([name, f"{name}_low", f"{name}_high"], middle)
            ),
            "as ranges": given,
        }
        for way, sales in ways.items():
            valuation = city.streets.poss.value(sales, traits=city.traits)
            figures = scores(valuation.homes(test), test["price"])
            found.setdefault(f"{city.name}, {case}", {})[way] = figures["error"]
        found[f"{city.name}, {case}"]["held"] = figures["held"]
        if name == "area":
            vague = banded(test, name, np.ones(len(test), bool), edges)
            figures = scores(valuation.homes(vague), test["price"])
            found[f"{city.name}, {case}"]["held, homes in bands"] = figures["held"]
    return found


def speed(city: City, count: int = 1_000_000) -> dict[str, float]:
    """Each address is a different line of text, with its flat, number, street and town."""
    valuation = city.streets.poss.value(city.sales, traits=city.traits)
    homes = city.sales.sample(count, replace=True, random_state=0, ignore_index=True)
    line = homes["address"] if "address" in homes else "1 " + homes["street"]
    rng = np.random.default_rng(0)
    number = pd.Series(rng.integers(1, 300, count)).astype(str)
    flats = "Flat " + homes.groupby([line, number]).cumcount().add(1).astype(str) + ", "
    lines = flats + number + " " + line.str.split(n=1).str[1] + f", {city.name}"
    start = time.process_time()
    located(valuation, pd.DataFrame({"address": lines}))
    matched = time.process_time()
    valuation.homes(without_words(homes))
    seconds = {"to match": matched - start, "to value from points": time.process_time() - matched}
    return {"different lines": lines.nunique(), **seconds}


if __name__ == "__main__":
    names = [name.lower() for name in WORDS]
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("--city", choices=names, action="append")
    parser.add_argument("--only", choices=["places", "ranges", "speed"])
    parser.add_argument("--share", type=float, default=1.0, help="use this share of the sales")
    options = parser.parse_args()
    warnings.simplefilter("ignore", geoposs.GeopossWarning)
    cities = [read_city(name, options.data, options.share) for name in options.city or names]
    parts = {
        "places": lambda: {city.name: places(city) for city in cities},
        "ranges": lambda: {case: row for city in cities for case, row in ranges(city).items()},
        "speed": lambda: {city.name: speed(city) for city in cities},
    }
    for part in [options.only] if options.only else parts:
        print(
            markdown(pd.DataFrame(parts[part]()).T.round(4).rename_axis(part)),
            end="\n\n",
            flush=True,
        )
