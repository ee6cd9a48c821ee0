"""Handing prepared sales to the market, which knows nothing of how they were prepared."""

import numpy as np
import pandas as pd

from geoposs.errors import warn
from geoposs.market.adjustment import Sales
from geoposs.market.dwellings import Dwellings
from geoposs.market.ground import Ground
from geoposs.market.vagueness import spots_of
from geoposs.sales import Prepared


def market_sales(prepared: Prepared) -> Sales:
    """On the streets that they were prepared on, or else on their own points."""
    places, placed, findings = prepared.places, prepared.placed, prepared.findings
    if placed.streets is None:
        assert placed.crs is not None, "the sales have points"
        xy = places[["x", "y"]].to_numpy()
        ground = Ground.of_points(placed.crs, xy)
        spots = ground.spots(ground.find(xy), xy=xy)
    else:
        ground = Ground.of(placed.streets.layout)
        spots = spots_of(ground, placed.streets.layout, places, placed.found.sets)
    others = pd.DataFrame(prepared.sales[[*findings.place_traits, *findings.assessments]])
    return Sales(
        ground,
        spots,
        prepared.homes.join(others.iloc[prepared.rows].reset_index(drop=True)),
        prepared.latest,
        prepared.time,
        prepared.original,
        prepared.weight,
        np.asarray(prepared.sales["placed_by"] == "zone")[prepared.rows],
        findings.traits,
        findings.place_traits,
        findings.assessments,
    )


def warn_of_unused(sales: Sales, dwellings: Dwellings) -> None:
    if unused := [name for name in sales.traits if name not in dwellings.names]:
        warn(f"Prices are not adjusted for {', '.join(unused)}: too few sales differ in that.")
