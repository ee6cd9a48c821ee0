"""Events planted in zones of many widths: python benchmarks/zones.py [DATA]

In simulated towns the true change is known. With DATA, events are also planted in Nice,
where only the part that was planted is known.
"""

import sys
import warnings
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
from cities import nice
from harness import markdown
from truth import LAST_DAY, Case, truth_of

import geoposs
from geoposs.datasets.town import Town

TOWNS, SIZES = 80, [0.0, 0.05, 0.1, 0.15, -0.15]
WIDTHS = ([2000, 200, 200, 400], [1000, 200, 400, 400, 700])


def zones_among(
    sales: gpd.GeoDataFrame, widths: list[int], rng: np.random.Generator
) -> gpd.GeoDataFrame:
    """Discs around random sales, which lie apart. Each has a `size` and a `share` of the period."""
    discs: dict = {}
    for width in widths:
        for point in sales.geometry.sample(200, random_state=rng):
            if all(point.distance(other) > width / 2 + 150 for other in discs):
                discs[point.buffer(width / 2)] = width
                break
    sizes, shares = rng.choice(SIZES, len(discs)), rng.uniform(0.2, 0.8, len(discs))
    columns = {"width": list(discs.values()), "size": sizes, "share": shares}
    return gpd.GeoDataFrame(columns, geometry=list(discs), crs=sales.crs).rename_axis("zone")


def planted(sales: gpd.GeoDataFrame, zones: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    first, last, rise = sales["date"].min(), sales["date"].max(), np.zeros(len(sales))
    for zone in zones.itertuples():
        is_after = sales["date"] >= first + zone.share * (last - first)
        rise += zone.size * (sales.within(zone.geometry) & is_after)
    return sales.assign(price=sales["price"] * np.exp(rise))


def changes(
    streets: gpd.GeoDataFrame, sales: gpd.GeoDataFrame, zones: gpd.GeoDataFrame
) -> pd.DataFrame:
    """In logs, from a tenth of the way through the sales' period to nine tenths."""
    first, last = sales["date"].min(), sales["date"].max()
    days = (first + share * (last - first) for share in (0.1, 0.9))
    found = streets.poss.value(sales).change(*days, by=zones)
    return np.log1p(pd.DataFrame(found[["change", "low", "high"]]) / 100)


def in_a_town(town: Town, seed: int) -> pd.DataFrame:
    rng, streets = np.random.default_rng(seed), town.streets.assign(fabric_x=1.0)
    middles = streets.centroid
    truth = truth_of(
        Case(), middles.get_coordinates().to_numpy(), np.log(streets["true_value"].to_numpy()), rng
    )
    sales = town.sales[["date", "geometry"]]
    time = ((sales["date"] - LAST_DAY).dt.days / 365.25).to_numpy()
    segment = streets.sindex.nearest(sales.geometry, return_all=False)[1]
    sales = sales.assign(price=np.exp(truth(time, segment) + rng.normal(0, 0.12, len(sales))))
    zones = zones_among(sales, WIDTHS[seed % 2], rng)
    start, end = time.min() + np.array([0.1, 0.9]) * np.ptp(time)
    inside = np.array([middles.within(zone) * streets.length for zone in zones.geometry])
    actual = inside @ (truth(end) - truth(start)) / inside.sum(axis=1) + zones["size"]
    found = changes(streets, planted(sales, zones), zones).dropna()
    sold = zones.geometry.map(lambda zone: sales.within(zone).sum())
    held = actual[found.index].between(found["low"], found["high"])
    columns = {"sales": sold, "held": held, "missed": found["change"] - actual}
    return zones[["width", "size"]].join(pd.DataFrame(columns), how="inner").dropna()


def recovered(table: pd.DataFrame) -> float:
    """The slope of the estimate on the planted size."""
    return 1 + table["missed"] @ table["size"] / (table["size"] @ table["size"])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    towns = [geoposs.simulate_town(size=2500, sales=6000, seed=seed) for seed in range(100, 104)]
    found = pd.concat(in_a_town(towns[seed // 2 % 4], seed) for seed in range(TOWNS))
    by_width, is_event = found.groupby("width"), found["size"] != 0
    table = {
        "zones": by_width.size(),
        "median sales": by_width["sales"].median().astype(int),
        "held, with an event": found[is_event].groupby("width")["held"].mean().map("{:.0%}".format),
        "held, with none": found[~is_event].groupby("width")["held"].mean().map("{:.0%}".format),
        "recovered": by_width.apply(recovered).map("{:.0%}".format),
    }
    if len(sys.argv) > 1:
        city, real = nice(Path(sys.argv[1]) / "nice"), []
        streets = city.streets[["geometry"]].assign(fabric_x=1.0)
        for seed in range(12):
            zones = zones_among(city.sales, WIDTHS[seed % 2] * 2, np.random.default_rng(seed))
            before, after = (
                changes(streets, each, zones) for each in (city.sales, planted(city.sales, zones))
            )
            real.append(zones.assign(missed=(after - before)["change"] - zones["size"]).dropna())
        table["recovered in Nice"] = (
            pd.concat(real).groupby("width").apply(recovered).map("{:.0%}".format)
        )
    print(markdown(pd.DataFrame(table)))
