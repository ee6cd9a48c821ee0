"""Every question and command, on a small and a large valuation: python benchmarks/questions.py DATA

Each question is the first one asked of a valuation that was just opened, and each command is a new
process. Times are by the clock, and are set beside that of `value` itself.
"""

import shlex
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from cities import CITIES
from harness import markdown, seconds

import geoposs

HOMES, DISTRICTS_ACROSS = 1_000, 10

# fmt: off
QUESTIONS: dict[str, Callable[[geoposs.Valuation, Any], object]] = {
    "at": lambda v, c: v.at(c.earlier, home={"area": 80}),
    "homes": lambda v, c: v.homes(c.homes),
    "homes, without their own sales": lambda v, c: v.homes(c.homes, own_sales=False),
    "comparables": lambda v, c: v.comparables(c.homes),
    "reasons of homes": lambda v, c: v.reasons(homes=c.homes),
    "under": lambda v, c: v.under(c.budget),
    "summarise streets": lambda v, c: v.summarise(),
    "summarise districts": lambda v, c: v.summarise(c.districts),
    "index": lambda v, c: v.index(),
    "index of districts": lambda v, c: v.index(c.districts),
    "change": lambda v, c: v.change(c.earlier),
    "change of districts": lambda v, c: v.change(c.earlier, by=c.districts),
    "impact": lambda v, c: v.impact(c.station, c.earlier, within=300),
    "backtest": lambda v, c: v.backtest(),
    "partition by family": lambda v, c: v.partition("family"),
    "drivers": lambda v, c: v.drivers(),
    "curve": lambda v, c: v.curve(c.metric),
    "what_if": lambda v, c: v.what_if(v.streets.assign(**{c.metric: v.streets[c.metric] / 2})),
    "dependencies": lambda v, c: v.dependencies(),
    "update": lambda v, c: v.update(c.new),
    "plot": lambda v, c: v.plot().figure.savefig("out.png"),
    "to_gpkg": lambda v, c: v.to_gpkg("out.gpkg"),
    "to_report": lambda v, c: v.to_report("out.html", districts=c.districts),
    "to_sheet": lambda v, c: v.to_sheet("out.pdf", c.homes[:1]),
    "to_excel": lambda v, c: v.to_excel("out.xlsx"),
}
# fmt: on
COMMANDS = [
    "check homes.parquet",
    "homes value.gpkg homes.parquet -o out.csv",
    "under value.gpkg {budget}",
    "summarise value.gpkg --by districts.parquet",
    "index value.gpkg",
    "change value.gpkg {earlier}",
    "drivers value.gpkg",
    "curve value.gpkg {metric}",
    "partition value.gpkg",
    "impact value.gpkg station.parquet {earlier} --within 300",
    "backtest value.gpkg",
    "update value.gpkg new.parquet -o later.gpkg",
    "compare later.gpkg value.gpkg",
    "publish value.gpkg public.gpkg",
]


def case_of(valuation: geoposs.Valuation, sales: gpd.GeoDataFrame, new: gpd.GeoDataFrame) -> Any:
    """What the questions ask about, which is also saved for the commands."""
    streets = valuation.streets
    west, south, east, north = streets.total_bounds
    side = max(east - west, north - south) / DISTRICTS_ACROSS
    x, y = np.mgrid[west:east:side, south:north:side].reshape(2, -1)
    layers = {
        "homes": sales.sample(min(HOMES, len(sales)), random_state=0),
        "new": new,
        "districts": gpd.GeoDataFrame(
            geometry=shapely.box(x, y, x + side, y + side), crs=streets.crs
        ),
        "station": sales[["geometry"]].dissolve().centroid.to_frame("geometry"),
    }
    for name, layer in layers.items():
        layer.to_parquet(f"{name}.parquet")
    return SimpleNamespace(
        **layers,
        budget=round(sales["price"].median()),
        earlier=f"{sales['date'].median():%Y-%m-%d}",
        metric=valuation.drivers(by="metric").index[0],
    )


def timed(streets: gpd.GeoDataFrame, sales: gpd.GeoDataFrame, traits: list[str]) -> pd.Series:
    is_new, found = sales["date"] > sales["date"].quantile(0.95), []
    times = {
        "value": seconds(lambda: found.append(streets.poss.value(sales[~is_new], traits=traits)))
    }
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        case = case_of(found[0], sales[~is_new], sales[is_new])
        found[0].to_gpkg("value.gpkg")
        times["read_gpkg"] = seconds(partial(geoposs.read_gpkg, "value.gpkg"))
        for name, question in QUESTIONS.items():
            times[name] = seconds(partial(question, geoposs.read_gpkg("value.gpkg"), case))
        for line in COMMANDS:
            words = [sys.executable, "-m", "geoposs", *shlex.split(line.format(**vars(case)))]
            run = partial(subprocess.run, words, check=True, capture_output=True)
            times[f"`geoposs {line.split()[0]}`"] = seconds(run)
    return pd.Series(times).map(lambda each: f"{each:.2f} s, {each / times['value']:.0%}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    town, paris = (
        geoposs.simulate_town(size=300, sales=900),
        CITIES["paris"](Path(sys.argv[1]) / "paris"),
    )
    small = town.streets.poss.measure(**town.layers), town.sales, ["built"]
    timed(*small)  # for the imports and the compiling
    table = {
        "a small town": timed(*small),
        "Paris": timed(paris.streets, paris.sales, paris.traits),
    }
    print(markdown(pd.DataFrame(table).rename_axis("beside `value`")))
