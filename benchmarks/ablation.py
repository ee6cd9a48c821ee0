"""What each part of the valuation earns: python benchmarks/ablation.py DATA [CITY…]

A quarter of each city's 1.5 km squares lose all their sales. The last year's sales are then valued
from the earlier ones, in the squares that kept their sales and in those that did not.
"""

import sys
import warnings
from functools import partial
from pathlib import Path
from unittest.mock import patch

import geopandas as gpd
import numpy as np
import pandas as pd
from cities import CITIES, City
from harness import markdown
from peers import error

import geoposs
from geoposs.possibility import from_intervals
from geoposs.streets.columns import class_columns
from geoposs.valuation import fitting, front_door

PARTS = {
    "nothing": (),
    "the possibilistic loss": (),
    "XGBoost on the metrics": ("metrics",),
    "the metrics' curves": ("effects",),
    "both of these": ("metrics", "effects"),
    **{
        term: (term,)
        for term in ("district", "neighbourhood", "street graph", "segment", "address", "dwelling")
    },
    **{term: (term,) for term in ("local drift", "take-off", "local size", "local traits")},
    "robustness": ("robustness",),
    "the interplay of traits": ("interplay",),
    "trees": ("trees",),
    "the home's building": ("premises",),
}


def squared_error(streets: gpd.GeoDataFrame, **_: object) -> geoposs.Model:
    """Takes each pooled median for certain, which makes the loss plain squared error."""
    certain = streets.copy()
    certain[class_columns(streets, "pi")] = from_intervals(streets["median"], streets["median"])
    return certain.poss.fit(method="given")


def valued(
    streets: gpd.GeoDataFrame, sales: gpd.GeoDataFrame, part: str, **options: object
) -> geoposs.Valuation:
    fit = squared_error if part == "the possibilistic loss" else fitting.fit
    parts = partial(fitting.fit_parts, without=PARTS[part], explain=False)
    with patch.object(fitting, "fit", fit), patch.object(front_door, "fit_parts", parts):
        return streets.poss.value(sales, **options)


def is_emptied(shapes: gpd.GeoDataFrame) -> np.ndarray:
    column, row = (shapes.centroid.get_coordinates().to_numpy() // 1500).T
    return (column % 2 == 0) & (row % 2 == 0)


def on_city(city: City, part: str) -> dict[str, float]:
    train, test = city.split()
    train = train[~is_emptied(train)]
    valuation = valued(city.streets, train, part, traits=city.traits, **city.layers)
    found = np.log(valuation.homes(test.drop(columns="date"))["value"].to_numpy())
    actual, emptied = np.log(test["price"].to_numpy(float)), is_emptied(test)
    return {
        city.name: error(actual[~emptied], found[~emptied]),
        f"{city.name}, no sales": error(actual[emptied], found[emptied]),
    }


def on_town(streets: gpd.GeoDataFrame, sales: gpd.GeoDataFrame, part: str) -> dict[str, float]:
    home = {"area": 60, "built": 1970}
    found = valued(streets, sales[~is_emptied(sales)], part, traits=["built"], home=home).streets
    squares = (np.log(found["value_money"] / found["true_value"]) ** 2).groupby(is_emptied(found))
    return dict(zip(["town", "town, no sales"], np.sqrt(squares.mean()), strict=True))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    cities = [CITIES[name](Path(sys.argv[1]) / name) for name in sys.argv[2:] or CITIES]
    town = geoposs.simulate_town()
    measured, rows = town.streets.poss.measure(**town.layers), {}
    for part in PARTS:
        rows[part] = {
            name: figure for city in cities for name, figure in on_city(city, part).items()
        }
        rows[part] |= on_town(measured, town.sales, part)
        print(part, rows[part], file=sys.stderr)
    table = pd.DataFrame(rows).T.rename_axis("without")
    shown = (table / table.iloc[0] - 1).map("{:+.1%}".format)
    shown.iloc[0] = table.iloc[0].map("{:.4f}".format)
    print(markdown(shown))
