"""From price classes back to money."""

import geopandas as gpd
import numpy as np

from geoposs.errors import InputError
from geoposs.streets.placement import of_type, ranked_amounts
from geoposs.streets.pooling import class_table, with_columns


def in_money(
    streets: gpd.GeoDataFrame,
    sales: gpd.GeoDataFrame,
    *,
    year: int | None = None,
    dwelling_type: str | None = None,
    per_area: bool | None = None,
) -> gpd.GeoDataFrame:
    """Add ``value_money``, ``lower_money`` and ``upper_money``: the prices that hold those ranks.

    The market is that of one year and dwelling type: by default the type that was attached, or
    else the most often sold, and its latest year with enough sales to rank. `per_area` is as it
    was in `attach`. The choice is recorded in ``attrs["money"]``.
    """
    if "value" not in streets:
        raise InputError("The streets have no 'value' column. Call streets.poss.predict() first.")
    attached = streets.attrs.get("attach", {})
    if per_area is None:
        per_area = attached.get("per_area")
    if per_area is None:
        raise InputError(
            "These streets no longer record whether price or price per area was ranked. "
            "Say which: streets.poss.in_money(sales, per_area=False), or True."
        )
    classes = class_table(streets, "own").shape[1]
    amounts = ranked_amounts(sales, per_area=per_area)
    market = np.isfinite(amounts) & (amounts > 0)

    dwelling_type = dwelling_type or attached.get("dwelling_type")
    if dwelling_type is None and "dwelling_type" in sales:
        dwelling_type = next(iter(sales["dwelling_type"].mode()), None)
    market &= of_type(sales, dwelling_type)

    if "year" in sales and sales["year"].notna().any():
        sold = sales["year"][market].value_counts()
        years = sorted(int(y) for y in sold.index[sold >= classes])
        year = years[-1] if year is None and years else year
        if year not in years:
            raise InputError(
                f"Too few such sales in {year or 'any year'} to put a price on {classes} classes. "
                f"Choose another dwelling type, or one of these years: {years}."
            )
        market &= sales["year"].isin([year]).to_numpy()
    elif year is not None:
        raise InputError(f"The sales have no years, so there is no market of {year} to choose.")

    ranks = np.linspace(0.5, classes - 0.5, 10 * classes) / classes
    prices = np.quantile(amounts[market], ranks)
    result = with_columns(
        streets,
        {
            f"{name}_money": np.interp((streets[name] - 0.5) / classes, ranks, prices)
            for name in ("value", "lower", "upper")
        },
    )
    result.attrs["money"] = {
        "year": year,
        "dwelling_type": None if dwelling_type is None else str(dwelling_type),
        "per_area": per_area,
    }
    return result
