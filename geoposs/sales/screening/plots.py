"""Sales of building plots, which are kept beside the homes where the user asks for them."""

import numpy as np
import pandas as pd

from geoposs.data_schemas.sales import AREA, LOT, PLOT, TYPE
from geoposs.io.layers.coordinates import Positions
from geoposs.io.sales.fields import Fields
from geoposs.io.sales.registers import with_parcel_id
from geoposs.io.sales.vocabulary import PARCEL_COLUMNS
from geoposs.io.tables.alike import first_alike
from geoposs.io.tables.cells import TEXT, says
from geoposs.io.tables.columns import find, find_all
from geoposs.sales.screening import flags
from geoposs.sales.screening import vocabulary as words
from geoposs.sales.screening.deeds import Deeds


def find_plots(fields: Fields, deeds: Deeds) -> np.ndarray:
    """Mark the rows of each deed that sells building land and no building."""
    table = fields.table
    is_land, is_plot = np.full((2, len(table)), False)
    if fields.register.lists_parts:
        kind, use = find(table, ["type_local"]), find(table, ["nature_culture"])
        is_land |= table[kind].isna().to_numpy() if kind else False
        # Building land is a tax class, which a home sold off plan has too.
        for _, off_plan in flags.in_register(fields, "off-plan"):
            is_land &= ~off_plan
        is_plot |= says(table[use], r"^(?:ab|terrains? ?a ?batir)$") if use else False
        for _, marked in flags.in_register(fields, "not-homes"):
            is_plot |= marked
    else:
        for name, marked in deeds.others:
            is_other = says(table[name], f"{words.NOT_TO_BUILD_ON}|{words.BUSINESS}|{words.ANNEX}")
            is_land |= marked & says(table[name], f"{words.LAND}|{words.PLOT}") & ~is_other
        is_plot = is_land
    return (deeds.total(is_plot) > 0) & (deeds.total(~is_land) == 0)


def gather_lots(fields: Fields, deeds: Deeds, is_plot: np.ndarray) -> None:
    """Give each row its deed's whole lot, and each plot its type and the middle of its parcels."""
    values, table = fields.values, with_parcel_id(fields.table)
    lot = values[LOT] if LOT in values else pd.Series(np.nan, values.index)
    if AREA in values:  # where a file has one size, that of a plot is its lot
        lot = lot.fillna(values[AREA].where(is_plot))
        values[AREA] = values[AREA].mask(is_plot)
    # A parcel is listed again for each building on it.
    parcel = find_all(table, ["id_parcelle", "nature_culture", *PARCEL_COLUMNS])
    first = first_alike([deeds.number, lot, *(table[name] for name in parcel)])
    whole = deeds.total(lot.fillna(0).to_numpy() * (first == np.arange(len(first))))
    values[LOT] = np.where(whole > 0, whole, np.nan)
    kinds = values[TYPE].astype(TEXT) if TYPE in values else pd.Series(None, values.index, TEXT)
    values[TYPE] = kinds.mask(is_plot, PLOT)
    old = fields.positions
    middle = pd.DataFrame({"x": old.x, "y": old.y}).groupby(deeds.number).transform("mean")
    x, y = np.where(is_plot, middle.to_numpy().T, [old.x, old.y])
    fields.positions = Positions(x, y, old.crs, old.columns)
