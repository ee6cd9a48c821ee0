"""Screening sales that a user has put in a frame, with our names and units, by other means."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from geoposs.io.layers.coordinates import Positions
from geoposs.io.sales.deeds import has_days, numbers_deeds
from geoposs.io.sales.fates import MERGED, judge
from geoposs.io.sales.fields import Fields, add_id
from geoposs.io.sales.options import Options
from geoposs.io.sales.registers import Register


def screen_frame(
    sales: pd.DataFrame, values: pd.DataFrame, positions: Positions, keep: Collection[str]
) -> np.ndarray:
    """The reason why `read_sales` would screen out each row, or empty text.

    `values` has the rows' ``price``, ``area``, ``date`` and ``year``, as far as they are known.
    """
    # Whoever places the sales judges their points.
    keep = {*keep, "vague-locations"}
    fields = Fields(sales, positions, Register(), Options(keep=sorted(keep)))
    fields.values = values.dropna(axis="columns", how="all").assign(price=values["price"])
    fields.columns = {role: role for role in ("price", "date", "dwelling_type") if role in sales}
    if "dwelling_type" in sales:
        fields.values["dwelling_type"] = sales["dwelling_type"].array
    add_id(fields)
    # With few columns left and only months for dates, twin flats cannot be told from one.
    if not (has_days(fields).any() or numbers_deeds(fields)):
        fields.options = Options(keep=[*keep, "duplicates"])
    fates = judge(fields)
    told = {reason: reason for reason in fates.screens} | {MERGED: "an annex to another row's sale"}
    labels = fates.labels()
    return np.array([told.get(label, "") for label in labels.categories], object)[labels.codes]
