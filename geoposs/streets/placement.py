"""Giving each sale a segment and a price class, or the reason why it gets none."""

import math

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geoposs.data_schemas.ranges import with_stand_ins
from geoposs.data_schemas.sales import SALES
from geoposs.errors import InputError, warn
from geoposs.possibility import rank_classes, samples
from geoposs.streets.addresses.gazetteer import Gazetteer
from geoposs.streets.addresses.locating import (
    FURTHEST_METRES,
    REMEDIES,
    WAYS,
    Located,
    locate,
    settle_corners,
)
from geoposs.streets.addresses.matching import named_streets, shapes_for
from geoposs.streets.addresses.named import NamedStreets
from geoposs.streets.addresses.parts import NAMED
from geoposs.streets.addresses.records import as_layer, read_records
from geoposs.streets.addresses.surveying import surveyed
from geoposs.streets.columns import moved_aside
from geoposs.streets.crs import require_crs, to_metric
from geoposs.streets.dates import dates_of
from geoposs.streets.frontage import takes_sales
from geoposs.streets.layout import Layout

USED = "used"
USUAL_DISTANCE = 50.0
# Converting between coordinate systems moves a sale by far less than this.
_SAME_METRES = 0.5
_ADDED = ("adjusted_price", "price_class", "segment", "distance", "status", "placed_by")


class Placing:
    """Sales on their way onto streets. Each step may set some aside, under the first reason met."""

    def __init__(
        self,
        streets: gpd.GeoDataFrame,
        layout: Layout,
        sales: gpd.GeoDataFrame,
        dwelling_type: str | None,
        per_area: bool,
    ) -> None:
        if not streets.index.is_unique:
            raise InputError("The streets' index repeats labels. Call streets.reset_index() first.")
        sales = with_stand_ins(as_layer(sales, streets, "sales"), ["price", "area"])
        require_crs(sales, "sales")
        self._given = sales
        if {"price_class", "status"} <= set(sales.columns):  # placed before
            sales = sales.drop(columns=list(_ADDED), errors="ignore")
        self.streets, self.layout = streets, layout
        self.sales = moved_aside(sales, _ADDED, "sales")
        self.amounts = ranked_amounts(sales, per_area=per_area)
        self.status = pd.Series(USED, index=range(len(sales)), dtype="category")
        self.set_aside("another dwelling type", ~of_type(sales, dwelling_type))
        self.set_aside("price missing, zero or negative", ~_is_positive(sales["price"]))
        self.set_aside("floor area missing, zero or negative", ~_is_positive(self.amounts))
        self.dates = dates_of(sales)
        if self.dates.notna().any():
            self.set_aside("no year", self.dates.isna().to_numpy())

    @property
    def used(self) -> np.ndarray:
        return (self.status == USED).to_numpy()

    def set_aside(self, reason: str, where: np.ndarray) -> None:
        if (chosen := where & self.used).any():
            new = {reason} - {*self.status.cat.categories}
            self.status = self.status.cat.add_categories([*new]).mask(chosen, reason)

    def locate(
        self, max_distance: float | None, among: np.ndarray, given: Gazetteer | None
    ) -> float:
        """Find each sale's segment `among` those marked. Returns the limit, chosen if None."""
        if max_distance is not None and not max_distance > 0:
            raise InputError(f"max_distance is a distance in metres, above 0; got {max_distance}.")
        named, given = NamedStreets(self.streets, self.layout, among), given or Gazetteer()
        records = read_records(self._given, named, given, "sales")
        self.gazetteer = surveyed(given, records, named)
        self.found = found = locate(records, named, self.gazetteer, max_distance or FURTHEST_METRES)
        if max_distance is None:
            max_distance = _usual_reach(found.distance[self.used])
        settle_corners(found, records, named, max_distance)
        self._named = named_streets(found, records, named)
        for reason in sorted(set(found.failure[found.way < 0])):
            self.set_aside(reason, found.failure == reason)
        is_near = (found.distance <= max_distance) | (found.set >= 0)
        self.set_aside(f"more than {max_distance:g} m from a street", ~is_near)
        return max_distance

    def placed(self, price_class: np.ndarray, **more: np.ndarray) -> gpd.GeoDataFrame:
        labels = pd.Series(self.streets.index.to_flat_index()).convert_dtypes().array
        found, named = self.found, {NAMED: self._named} if self._named.notna().any() else {}
        return self.sales.assign(
            **{self.sales.geometry.name: shapes_for(self.sales, found, self.layout)},
            **more,
            price_class=pd.array(price_class, dtype="Int16"),
            segment=labels.take(np.where(self.used, found.position, -1), allow_fill=True),
            distance=np.where(self.used, found.distance, np.nan),
            status=self.status.array,
            placed_by=pd.Categorical.from_codes(np.where(self.used, found.way, -1), WAYS),
            **named,
        )


def place_sales(
    streets: gpd.GeoDataFrame,
    layout: Layout,
    sales: gpd.GeoDataFrame,
    *,
    dwelling_type: str | None = None,
    per_area: bool = False,
    max_distance: float = USUAL_DISTANCE,
    classes: int = 20,
    gazetteer: Gazetteer | None = None,
) -> tuple[gpd.GeoDataFrame, Located]:
    """Return the sales with their ``price_class``, ``segment``, ``distance`` and ``status``.

    Prices are ranked within each year and dwelling type, among all the sales given; a group
    with fewer sales than classes is set aside. A sale belongs to the nearest segment within
    `max_distance` metres that is no tunnel, bridge or motorway. ``segment`` is an index label of
    `streets`, and ``status`` is ``"used"`` or the reason why not. The sets of those that have
    no point come back beside them.
    """
    check_classes(classes)
    placing = Placing(streets, layout, sales, dwelling_type, per_area)
    kind = sales["dwelling_type"].array if "dwelling_type" in sales else 0
    keys = pd.DataFrame({"year": placing.dates.dt.year, "kind": kind})[placing.used]
    rows, price_class = np.flatnonzero(placing.used), np.full(len(sales), np.nan)
    for members in keys.groupby(list(keys), dropna=False, observed=True).indices.values():
        if len(members) >= classes:
            price_class[rows[members]] = rank_classes(
                placing.amounts[rows[members]], classes=classes
            )
    placing.set_aside(f"fewer than {classes} sales of its year and type", np.isnan(price_class))
    placing.locate(max_distance, takes_sales(streets), gazetteer)
    return placing.placed(price_class), placing.found


def used_sales(
    placed: gpd.GeoDataFrame, labels: pd.Index, layout: Layout, count: int
) -> gpd.GeoDataFrame:
    """Those of the `count` sales that were used, unless a GIS has since moved or added to them."""
    used = placed[(placed["status"] == USED).to_numpy(bool, na_value=False)]
    row = labels.to_flat_index().get_indexer(used["segment"])
    points = to_metric(used[[used.geometry.name]], layout.crs, "sales").geometry.to_numpy()
    distance = shapely.distance(points, layout.lines.geometry.to_numpy()[row])
    is_moved = (row >= 0) & (np.abs(distance - used["distance"].to_numpy(float)) > _SAME_METRES)
    if is_moved.any() or len(used) > count:
        fault = f"{is_moved.sum():,} have moved" if is_moved.any() else "some have been added"
        raise InputError(
            f"The sales are not those that were valued: {fault}. Undo that, or value the streets "
            "again with the sales as they now are."
        )
    return used


def check_classes(classes: int) -> None:
    if classes < 2:
        raise InputError(f"Prices are cut into 2 or more classes, got {classes}.")
    samples.check_classes(classes)


def set_aside_counts(status: pd.Series) -> dict[str, int]:
    return {
        str(reason): int(n) for reason, n in status.value_counts().items() if reason != USED and n
    }


def placed_counts(placed: pd.DataFrame) -> dict[str, int]:
    counts = placed["placed_by"].value_counts()
    return {way: int(counts[way]) for way in WAYS if counts.get(way)}


def report_set_aside(status: pd.Series, fewest: int = 1) -> None:
    """Warn of the sales that were set aside, and refuse if fewer than `fewest` are left."""
    counts, used = set_aside_counts(status), int((status == USED).sum())
    reasons = "; ".join(f"{count:,}: {reason}" for reason, count in counts.items())
    remedy = "".join(f" {REMEDIES[reason]}" for reason in counts if reason in REMEDIES)
    if not used:
        raise InputError(
            f"None of the {len(status):,} sales can be used ({reasons or 'there are none'}). "
            f"Check the prices, the locations and the dwelling type, or give more sales.{remedy}"
        )
    if used < fewest:
        raise InputError(
            f"Only {used} sales can be used{f' ({reasons})' * bool(reasons)}, and a market cannot "
            f"be told from fewer than {fewest} sales. Give more years or a wider area."
        )
    if counts:
        warn(f"{len(status) - used:,} of {len(status):,} sales were set aside ({reasons}).{remedy}")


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


def _usual_reach(distance: np.ndarray) -> float:
    """Four times the usual distance to a street, in steps of 50 m."""
    found = distance[np.isfinite(distance)]
    steps = math.ceil(4 * np.median(found) / USUAL_DISTANCE) if found.size else math.inf
    return min(max(steps, 1) * USUAL_DISTANCE, FURTHEST_METRES)
