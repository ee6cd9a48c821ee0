"""The strongest peer: trees over comparables, given each home's own building and earlier sale.

It is the mean of two learners. One corrects the comparables' estimate, and the other learns the
price from coordinates. Each is tuned on the latest sixth of the training sales.
"""

import geopandas as gpd
import numpy as np
import pandas as pd
import xgboost as xgb
from cities import City
from peers import TREES, Problem, tuned
from scipy.spatial import KDTree

from geoposs.market.comparables import home_and_place
from geoposs.metrics.buildings import describe_buildings

NEAREST = 100


def stack(problem: Problem, city: City) -> np.ndarray:
    table = problem.table.join(premises(problem.sales, city))
    everything = np.ones_like(problem.train)
    trial = learners(problem, table, problem.train, problem.latest)
    final = learners(problem, table, everything, ~problem.train)
    found = []
    for (earlier, latest, _), (train, test, start) in zip(trial, final, strict=True):
        # Long steps choose among the settings, and short ones then find the number of trees.
        best = tuned(earlier, latest, [each | {"eta": 0.2} for each in TREES])["params"]
        booster = xgb.train(dtrain=train, **tuned(earlier, latest, [best | {"eta": 0.05}]))
        found.append(start + booster.predict(test))
    return np.mean(found, axis=0)


def learners(
    problem: Problem, table: pd.DataFrame, rows: np.ndarray, asked: np.ndarray
) -> list[tuple[xgb.DMatrix, xgb.DMatrix, np.ndarray]]:
    """For each learner: its known sales, those `asked`, and the estimate that it corrects."""
    table, asked, sales = table[rows].copy(), asked[rows], problem.sales[rows]
    table["day"] = table["day"].clip(upper=table["day"][~asked].max())
    xy, day, price = table[["x", "y"]].to_numpy(), table["day"].to_numpy(), np.log(sales["price"])
    home, place = home_and_place(sales, problem.traits, xy, day, asked, 30)
    residual = price.to_numpy(float) - home
    table = table.assign(**earlier_sale(table, residual - place, asked))
    around = neighbours(xy, problem.offset[rows], day, residual, asked)
    return [
        (
            *(xgb.DMatrix(seen[part], (price - start)[part]) for part in (~asked, asked)),
            start[asked],
        )
        for seen, start in [
            (table.assign(place=place, **around), home + place),
            (table, problem.offset[rows]),
        ]
    ]


def neighbours(
    xy: np.ndarray, size: np.ndarray, day: np.ndarray, residual: np.ndarray, asked: np.ndarray
) -> dict[str, np.ndarray]:
    """Six means of the nearest other sales' residuals: by distance, likeness and recency."""
    known = np.flatnonzero(~asked)
    metres, nearest = KDTree(xy[known]).query(xy, min(NEAREST + 1, len(known)))
    nearest, found = known[nearest], {}
    also = {
        "near": 1.0,
        "alike": np.exp(-np.abs(size[nearest] - size[:, None]) / 0.2),
        "recent": np.exp(-np.abs(day[nearest] - day[:, None]) / 730),
    }
    for reach in (30, 150):
        near = (nearest != np.arange(len(xy))[:, None]) / (metres + reach) ** 2
        for name, factor in also.items():
            found[f"{name} {reach}"] = np.average(residual[nearest], 1, near * factor)
    return found


def earlier_sale(
    table: pd.DataFrame, residual: np.ndarray, asked: np.ndarray
) -> dict[str, pd.Series]:
    """The residual and the age of the last known sale at the same point with the same area."""
    known = table[["day"]].assign(residual=residual).mask(pd.Series(asked, table.index), axis=0)
    order = table.assign(asked=asked).sort_values(["asked", "day"]).index
    dwelling = table.groupby(["x", "y", "area"], dropna=False).ngroup()
    last = known.loc[order].groupby(dwelling).shift().groupby(dwelling).ffill()
    return {"own residual": last["residual"], "own age": table["day"] - last["day"]}


def premises(sales: gpd.GeoDataFrame, city: City) -> pd.DataFrame:
    """All that geoposs knows of the nearest building, and the point's distances to landscape."""
    xy, found = sales.get_coordinates().to_numpy(), pd.DataFrame(index=sales.index)
    if (buildings := describe_buildings(city.streets, xy, city.layers)) is not None:
        metres, own = KDTree(buildings[["x", "y"]]).query(xy)
        found = buildings.drop(columns=["x", "y"]).iloc[own].set_axis(sales.index)
        found["from its building"] = metres
    points, which = np.unique(xy, axis=0, return_inverse=True)
    landscape = city.layers["landscape"].to_crs(sales.crs)
    for kind, features in landscape.groupby("kind", observed=True):
        metres = features.sindex.nearest(
            gpd.points_from_xy(*points.T), return_all=False, return_distance=True
        )[1]
        found[f"to {kind}"] = metres[which]
    return found
