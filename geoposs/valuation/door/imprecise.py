"""Bringing sales and homes to the conventions for imprecise records, however they were read."""

from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.data_schemas.ranges import ranges_of, with_stand_ins
from geoposs.errors import warn
from geoposs.io.tables.ranges import with_ranges
from geoposs.market.dwellings import AREA, TYPE, Dwellings, Number
from geoposs.screening.caps import at_ceiling
from geoposs.streets.addresses.gazetteer import Gazetteer
from geoposs.streets.addresses.named import NamedStreets
from geoposs.streets.addresses.parts import PLACE_COLUMNS
from geoposs.streets.addresses.records import as_layer, read_records
from geoposs.streets.addresses.surveying import with_centres
from geoposs.streets.frontage import open_to_homes
from geoposs.streets.layout import Layout


def imprecise_sales(
    sales: pd.DataFrame, streets: gpd.GeoDataFrame, traits: Sequence[str]
) -> gpd.GeoDataFrame:
    """With a geometry, which may be empty, and with bounds and a stand-in for every range."""
    names = ["price", AREA, *(name for name in traits if name != TYPE)]
    sales = with_stand_ins(with_ranges(as_layer(sales, streets, "sales"), names), names)
    if "price" not in sales or sales["price"].dtype.kind not in "iuf":
        return sales
    price, (low, high) = sales["price"].to_numpy(float, na_value=np.nan), ranges_of(sales, "price")
    if (is_capped := at_ceiling(price) & np.isnan(low) & np.isnan(high)).any():
        ceiling = f"{np.nanmax(price):,.10g}"
        warn(
            f"{is_capped.sum():,} sales have the highest price, {ceiling}, so it is taken to mean "
            f"{ceiling} or more. If it is exact, give it as both price_low and price_high."
        )
        sales = sales.assign(price_low=np.where(is_capped, price, low), price_high=high)
    return sales


def at_centres(
    sales: gpd.GeoDataFrame, streets: gpd.GeoDataFrame, layout: Layout, gazetteer: Gazetteer
) -> np.ndarray:
    """Mark the sales whose point will be passed over for their address or their zone."""
    has_words = not sales.columns.intersection(PLACE_COLUMNS).empty
    if sales.geometry.isna().all() or (gazetteer.zones.empty and not has_words):
        return np.zeros(len(sales), bool)
    named = NamedStreets(streets, layout, open_to_homes(streets))
    records = read_records(sales, named, gazetteer, "sales")
    return ~records.without_centres(with_centres(gazetteer, records, named).centres).has_point


def imprecise_homes(
    homes: pd.DataFrame, streets: gpd.GeoDataFrame, dwellings: Dwellings
) -> gpd.GeoDataFrame:
    names = [trait.name for trait in dwellings.traits if isinstance(trait, Number)]
    return with_stand_ins(with_ranges(as_layer(homes, streets, "homes"), names), names)
