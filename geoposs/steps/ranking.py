"""Giving each prepared sale its price class: by its raw price, or adjusted to one home and date."""

import numpy as np
import pandas as pd

from geoposs.data_schemas.sales import AREA, TYPE
from geoposs.errors import InputError
from geoposs.possibility import rank_classes, samples
from geoposs.sales import Prepared
from geoposs.sales.status import Reason
from geoposs.streets.dates import dates_of


def check_classes(classes: int) -> None:
    if classes < 2:
        raise InputError(f"Prices are cut into 2 or more classes, got {classes}.")
    samples.check_classes(classes)


def check_per_area(sales: pd.DataFrame, per_area: bool) -> None:
    if per_area and AREA not in sales:
        raise InputError(
            "Price per area needs an 'area' column in the sales. Name it with area= (--area)."
        )


def raw_classes(prepared: Prepared, classes: int, per_area: bool) -> Prepared:
    """Rank the prices within each year and dwelling type, and set aside those that cannot be.

    Sales that lie off the streets are ranked too, since they are part of the same market.
    """
    sales, status = prepared.sales, prepared.status
    check_per_area(sales, per_area)
    amounts = sales["price"].to_numpy(float, na_value=np.nan)
    if per_area:
        area = sales[AREA].to_numpy(float, na_value=np.nan)
        amounts = amounts / np.where(area > 0, area, np.nan)
    rows = np.flatnonzero((status.used | prepared.is_unplaced) & np.isfinite(amounts))
    years = dates_of(sales).dt.year
    if "year_in_file" in sales:  # users shift the year to rank by a fiscal one
        fiscal = pd.to_numeric(sales["year_in_file"].reset_index(drop=True), errors="coerce")
        years = fiscal if (fiscal - years).abs().max() <= 1 else years
    keys = pd.DataFrame({"year": years, "kind": sales[TYPE].array if TYPE in sales else 0})
    price_class = np.full(len(sales), np.nan)
    for members in (
        keys.iloc[rows].groupby(list(keys), dropna=False, observed=True).indices.values()
    ):
        if len(members) >= classes:
            price_class[rows[members]] = rank_classes(amounts[rows[members]], classes=classes)
    unranked = {
        Reason("floor area missing, zero or negative", column=AREA): np.isnan(amounts),
        Reason(f"fewer than {classes} sales of its year and type"): np.isnan(price_class),
    }
    return prepared.without(unranked).assign(price_class=pd.array(price_class, dtype="Int16"))


def adjusted_classes(prepared: Prepared, prices: np.ndarray, classes: int) -> Prepared:
    """With the adjusted `prices` of the used sales, and their classes."""
    rows, (adjusted, price_class) = prepared.rows, np.full((2, len(prepared.sales)), np.nan)
    adjusted[rows] = prices
    price_class[rows] = rank_classes(np.log(prices / np.median(prices)).round(6), classes=classes)
    return prepared.assign(adjusted_price=adjusted, price_class=pd.array(price_class, "Int16"))
