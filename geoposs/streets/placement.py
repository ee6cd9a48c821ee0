"""Giving each sale a price class and a segment, or the reason why it gets none."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geoposs.data_schemas.sales import SALES
from geoposs.errors import InputError
from geoposs.possibility import rank_classes
from geoposs.streets.adjacency import centres, spatial_order
from geoposs.streets.crs import align, metric_crs, require_crs, to_metric

USED = "used"
PLACING_OPTIONS = ("dwelling_type", "per_area", "max_distance", "classes")
_CHUNK_SALES = 200_000


def place_sales(
    streets: gpd.GeoDataFrame,
    sales: gpd.GeoDataFrame,
    *,
    dwelling_type: str | None = None,
    per_area: bool = False,
    max_distance: float = 50.0,
    classes: int = 20,
) -> gpd.GeoDataFrame:
    """Return the sales with their ``price_class``, ``segment``, ``distance`` and ``status``.

    Prices are ranked within each year and dwelling type, among all the sales given; a group
    with fewer sales than classes is set aside. A sale belongs to the nearest segment within
    `max_distance` metres, and ties go by position on the map, never by row order. ``segment``
    is an index label of `streets`, and ``status`` is ``"used"`` or the reason why not.
    """
    if not streets.index.is_unique:
        raise InputError("The streets' index repeats labels. Call streets.reset_index() first.")
    if classes < 2 or not max_distance > 0:
        raise InputError(
            f"Need 2 or more classes and a distance above 0, got {classes} and {max_distance}."
        )
    require_crs(sales, "sales")
    amounts = ranked_amounts(sales, per_area=per_area)
    status = pd.Series(USED, index=range(len(sales)), dtype="category")

    def set_aside(reason: str, where: np.ndarray) -> None:
        nonlocal status
        if (chosen := where & (status == USED).to_numpy()).any():
            status = status.cat.add_categories(reason).mask(chosen, reason)

    set_aside("another dwelling type", ~of_type(sales, dwelling_type))
    set_aside("price missing, zero or negative", ~_is_positive(sales["price"]))
    set_aside("floor area missing, zero or negative", ~_is_positive(amounts))
    if "year" in sales and sales["year"].notna().any():
        set_aside("no year", sales["year"].isna().to_numpy())

    price_class = _rank_within_groups(sales, amounts, (status == USED).to_numpy(), classes)
    set_aside(f"fewer than {classes} sales of its year and type", np.isnan(price_class))

    position, distance = _nearest_segments(streets, sales, max_distance)
    set_aside("no location", (sales.geometry.isna() | sales.geometry.is_empty).to_numpy())
    set_aside(f"more than {max_distance:g} m from a street", position < 0)

    used = (status == USED).to_numpy()
    labels = pd.Series(streets.index.to_flat_index()).convert_dtypes().array
    return sales.assign(
        price_class=pd.array(price_class, dtype="Int16"),
        segment=labels.take(np.where(used, position, -1), allow_fill=True),
        distance=np.where(used, distance, np.nan),
        status=status.array,
    )


def ranked_amounts(sales: gpd.GeoDataFrame, *, per_area: bool) -> np.ndarray:
    """The amounts that classes rank: prices, or prices per square metre."""
    SALES.validate(sales)
    price = sales["price"].to_numpy(float, na_value=np.nan)
    if not per_area:
        return price
    if "area" not in sales:
        raise InputError(
            "Price per area needs an 'area' column in the sales. Name it with area= (--area)."
        )
    area = sales["area"].to_numpy(float, na_value=np.nan)
    return price / np.where(area > 0, area, np.nan)


def of_type(sales: gpd.GeoDataFrame, dwelling_type: str | None) -> np.ndarray:
    """Mark the sales of one dwelling type, in any letter case; all of them for None."""
    if dwelling_type is None:
        return np.ones(len(sales), bool)
    known = list(sales["dwelling_type"].dropna().unique()) if "dwelling_type" in sales else []
    wanted = [kind for kind in known if str(kind).casefold() == str(dwelling_type).casefold()]
    if not wanted:
        raise InputError(
            f"No sale has the dwelling type {dwelling_type!r}. "
            f"The sales hold: {', '.join(sorted(map(str, known))[:12]) or 'no types at all'}."
        )
    return sales["dwelling_type"].isin(wanted).to_numpy()


def _is_positive(values: pd.Series | np.ndarray) -> np.ndarray:
    numbers = pd.Series(values).to_numpy(float, na_value=np.nan)
    return np.isfinite(numbers) & (numbers > 0)


def _rank_within_groups(
    sales: gpd.GeoDataFrame, amounts: np.ndarray, usable: np.ndarray, classes: int
) -> np.ndarray:
    keys = pd.DataFrame(sales).filter(["year", "dwelling_type"]).assign(everything=0)[usable]
    rows, price_class = np.flatnonzero(usable), np.full(len(sales), np.nan)
    for members in keys.groupby(list(keys), dropna=False, observed=True).indices.values():
        if len(members) >= classes:
            price_class[rows[members]] = rank_classes(amounts[rows[members]], classes=classes)
    return price_class


def _nearest_segments(
    streets: gpd.GeoDataFrame, sales: gpd.GeoDataFrame, max_distance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each sale's segment by row position (-1 for none) and its distance in metres."""
    lines = to_metric(streets[[streets.geometry.name]], metric_crs(streets), "streets")
    order = spatial_order(centres(lines))
    tree = shapely.STRtree(lines.geometry.to_numpy()[order])
    points = align(sales[[sales.geometry.name]], lines, "sales").geometry.to_numpy()
    rank, distance = np.full(len(sales), len(order)), np.full(len(sales), np.nan)
    for start in range(0, len(sales), _CHUNK_SALES):
        chunk = points[start : start + _CHUNK_SALES]
        chunk = np.where(np.isfinite(shapely.bounds(chunk)).all(axis=1), chunk, None)
        (sale, segment), metres = tree.query_nearest(chunk, max_distance, return_distance=True)
        np.minimum.at(rank, start + sale, segment)
        distance[start + sale] = metres
    return np.append(order, -1)[rank], distance
