"""Adjusting every price to one reference home at one date."""

import datetime
import logging
from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geoposs.errors import InputError, warn
from geoposs.market.dwellings import AREA, TYPE
from geoposs.market.ground import Ground
from geoposs.market.survey import Survey
from geoposs.possibility import rank_classes
from geoposs.streets.frontage import takes_sales
from geoposs.streets.layout import Layout, layout_of
from geoposs.streets.placement import Placing, as_dates, check_classes, report_set_aside

log = logging.getLogger(__name__)

Date: TypeAlias = str | int | datetime.date | np.datetime64 | pd.Period

_FEWEST_SALES = 20
_YEAR = pd.Timedelta(days=365.25)
_NO_TRAITS = ("price", "date", "year", "geometry")


class Adjustment:
    """Sales placed on streets, with a first fit of the market, which adjusts their prices.

    `rows` are the positions of the sales that are used, in the order in which `survey` has them.
    """

    def __init__(
        self,
        streets: gpd.GeoDataFrame,
        sales: gpd.GeoDataFrame,
        *,
        traits: Sequence[str],
        dwelling_type: str | None,
        max_distance: float | None,
        seed: int,
        without: Collection[str] = (),
    ) -> None:
        layout = layout_of(streets)
        self._placing = placing = Placing(streets, sales, dwelling_type, per_area=False)
        traits = checked_traits(sales, traits)
        placing.set_aside(
            "a date far from all the others", _stragglers(placing.dates, placing.used)
        )
        self.max_distance = placing.locate(max_distance, open_to_homes(streets))
        report_set_aside(placing.status, _FEWEST_SALES)

        used = np.flatnonzero(placing.used)
        log.info("Adjusting %s prices", f"{len(used):,}")
        self.ground = Ground.of(layout)
        spots = spots_of(self.ground, layout, placing.position[used], placing.points[used])
        self.latest = None if placing.dates.isna().all() else placing.dates[used].max()
        time, price = years_after(placing.dates[used], self.latest), placing.amounts[used]
        homes = pd.DataFrame(sales).iloc[used].filter([AREA, TYPE, *traits]).reset_index(drop=True)
        # Sorted by what they are, the sales meet the same random draws however they arrived.
        described = price if homes.empty else homes[sorted(homes)]
        tie_break = pd.util.hash_pandas_object(pd.DataFrame(described), index=False).to_numpy()
        order = np.lexsort((tie_break, price, time, spots["x"], spots["y"], spots["segment"]))
        self.rows, self.spots = used[order], spots.iloc[order].reset_index(drop=True)
        self._homes = homes.iloc[order].reset_index(drop=True)
        self.survey = Survey(
            self.ground, self.spots, self._homes, time[order], price[order], traits, seed, without
        )
        if unused := [name for name in traits if name not in self.survey.dwellings.names]:
            warn(f"Prices are not adjusted for {', '.join(unused)}: too few sales differ in that.")

    def usual_home(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return self.survey.dwellings.typical(self._homes, dict(given))

    def placed(self, home: Mapping[str, Any], classes: int) -> gpd.GeoDataFrame:
        """The sales, with what `home` would have fetched in their place at the latest date."""
        check_classes(classes)
        adjusted, price_class = np.full((2, len(self._placing.sales)), np.nan)
        adjusted[self.rows] = self.survey.adjusted(self.survey.dwellings.one(home))
        ranked = np.log(adjusted[self.rows] / np.median(adjusted[self.rows])).round(6)
        price_class[self.rows] = rank_classes(ranked, classes=classes)
        return self._placing.placed(price_class, adjusted_price=adjusted)


def open_to_homes(streets: gpd.GeoDataFrame) -> np.ndarray:
    """The segments that may take a sale or a home. A ``fronted`` column has the last word."""
    if "fronted" in streets and streets["fronted"].dtype == bool:
        return streets["fronted"].to_numpy()
    return takes_sales(streets, by_name=True)


def spots_of(
    ground: Ground, layout: Layout, position: np.ndarray, shapes: np.ndarray
) -> pd.DataFrame:
    """Where on the ground `shapes` lie, given the row of the street that each belongs to."""
    points, lines = shapely.centroid(shapes), layout.lines.geometry.to_numpy()[position]
    along = np.nan_to_num(shapely.line_locate_point(lines, points, normalized=True), nan=0.5)
    xy = shapely.get_coordinates(points).round(3)
    return ground.spots(ground.find(layout.centres[position]), along.round(4), xy)


def years_after(dates: pd.Series, latest: pd.Timestamp | None) -> np.ndarray:
    """The field's time. A missing date counts as the latest."""
    if latest is None:
        return np.zeros(len(dates))
    return ((dates - latest) / _YEAR).fillna(0).to_numpy(float)


def as_date(date: Date) -> pd.Timestamp:
    """One day, from a date, from text such as ``2024-03-31``, or from a year."""
    is_year = isinstance(date, str) and date.isdigit() and len(date) == 4
    return as_dates(pd.Series([int(str(date)) if is_year else date], name="date")).iloc[0]


def checked_traits(sales: pd.DataFrame, traits: Sequence[str]) -> list[str]:
    names = [traits] if isinstance(traits, str) else list(traits)
    others = [str(name) for name in sales.columns if name not in _NO_TRAITS]
    if wrong := [name for name in names if name not in others]:
        raise InputError(
            f"{', '.join(map(repr, wrong))} cannot be a trait of the homes. Choose among the "
            f"sales' other columns: {', '.join(others[:40]) or 'they have none'}."
        )
    return names


def _stragglers(dates: pd.Series, used: np.ndarray) -> np.ndarray:
    """A mistyped year would otherwise become the date of the whole valuation."""
    if dates[used].isna().all():
        return np.zeros(len(dates), bool)
    early, late = dates[used].quantile([0.05, 0.9])
    is_future = (dates > late + 3 * _YEAR) & (dates > pd.Timestamp.now())
    return (is_future | (dates.dt.year < early.year - max(25, late.year - early.year))).to_numpy()
