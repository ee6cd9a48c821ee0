"""Homes placed on a valuation's streets, and read as its sales were."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geoposs.market.vagueness import spots_of
from geoposs.sales.addresses.locating import Located, shapes_for
from geoposs.sales.addresses.records import as_layer
from geoposs.sales.placing import StreetMap, place_homes, places_of
from geoposs.streets.columns import class_table
from geoposs.streets.dates import Date
from geoposs.streets.frontage import is_fronted
from geoposs.valuation.asking import time_of
from geoposs.valuation.describing import REMOTE_METRES, Homes, described, to_value

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation


@dataclass(frozen=True)
class Sited(Homes):
    """With the row of the `street` that each stands on, and how all the `frame`'s were `found`."""

    frame: pd.DataFrame
    street: np.ndarray
    distance: np.ndarray
    found: Located

    def shapes(self, valuation: "Valuation") -> gpd.array.GeometryArray:
        """The homes' own, or the points that their addresses gave them."""
        return shapes_for(
            as_layer(self.frame, valuation.streets.crs, "homes"), self.found, valuation.layout
        )


def located(valuation: "Valuation", homes: gpd.GeoDataFrame) -> Located:
    """Place homes as the sales were placed."""
    limit = valuation.parameters["value"]["max_distance"]
    streets = StreetMap(valuation.named, valuation.gazetteer)
    return place_homes(homes, streets, REMOTE_METRES, limit)


def spots_at(valuation: "Valuation", found: Located, rows: np.ndarray) -> pd.DataFrame:
    places = places_of(found, rows, valuation.layout)
    return spots_of(valuation.market.ground, valuation.layout, places, found.sets)


def sited(valuation: "Valuation", homes: gpd.GeoDataFrame, date: Date | None) -> Sited:
    market, found = valuation.market, located(valuation, homes)
    street, distance = found.position, found.distance
    read = described(market, valuation.reading, homes, time_of(valuation, date), dated=date is None)
    read.faults[street < 0] = "more than 1 km from a street, so not valued"
    read.faults[found.way < 0] = found.failure[found.way < 0] + ", so not valued"

    rows, flags = np.flatnonzero(read.faults == ""), read.flags
    spots, has_sales = spots_at(valuation, found, rows), class_table(valuation.streets, "own")
    sold_on = market.ground.middle[valuation.segments][has_sales.any(axis=1)]
    to_sales = KDTree(sold_on).query(spots[["x", "y"]].to_numpy())[0]
    is_alone = ~is_fronted(valuation.streets)[street[rows]]
    flags[rows[is_alone]] = "no other home is known on its street"
    flags[rows[to_sales > REMOTE_METRES]] = "no sale within 1 km"
    limit = valuation.parameters["value"]["max_distance"]
    flags[distance > limit] = f"more than {limit:g} m from a street"
    flags[found.doubt != ""] = found.doubt[found.doubt != ""]
    ready = vars(to_value(market, read, spots))
    return Sited(**ready, frame=homes, street=street[rows], distance=distance[rows], found=found)
