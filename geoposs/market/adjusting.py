"""Adjusting every price to one reference home at one date."""

import logging
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geoposs.data_schemas.ranges import range_columns, with_stand_ins
from geoposs.errors import InputError, warn
from geoposs.market.dwellings import AREA, TYPE
from geoposs.market.ground import Ground
from geoposs.market.market import Market
from geoposs.market.market_fit import MarketFit
from geoposs.market.vagueness import with_sets
from geoposs.possibility import rank_classes
from geoposs.screening.dates import STRAY_DATE, stragglers
from geoposs.streets.addresses.gazetteer import Gazetteer
from geoposs.streets.addresses.locating import WAYS, Located
from geoposs.streets.dates import years_after
from geoposs.streets.frontage import open_to_homes
from geoposs.streets.layout import Layout
from geoposs.streets.placement import Placing, check_classes, report_set_aside

log = logging.getLogger(__name__)

_FEWEST_SALES = 20
_NO_TRAITS = ("price", "date", "year", "geometry")


class Adjustment:
    """Sales placed on streets, with a first fit of the market, which adjusts their prices.

    `rows` are the positions of the sales that are used, in the order in which `fit` has them.
    `set_aside` gives the reason for each sale that is not to be used, and empty text for others.
    Without it, only mistyped dates are looked for.
    """

    def __init__(
        self,
        streets: gpd.GeoDataFrame,
        layout: Layout,
        sales: gpd.GeoDataFrame,
        *,
        traits: Sequence[str],
        dwelling_type: str | None,
        max_distance: float | None,
        seed: int,
        set_aside: np.ndarray | None = None,
        without: Collection[str] = (),
        gazetteer: Gazetteer | None = None,
        client: Any = None,
        earlier: Market | None = None,
    ) -> None:
        traits = checked_traits(sales, traits)
        sales = with_stand_ins(sales, traits)
        self._placing = placing = Placing(streets, layout, sales, dwelling_type, per_area=False)
        if set_aside is None:
            years = years_after(placing.dates, placing.dates.max())
            set_aside = np.where(stragglers(np.where(placing.used, years, np.nan)), STRAY_DATE, "")
        for reason in filter(None, pd.unique(set_aside).tolist()):
            placing.set_aside(reason, set_aside == reason)
        self.max_distance = placing.locate(max_distance, open_to_homes(streets), gazetteer)
        self.found, self.gazetteer = placing.found, placing.gazetteer
        report_set_aside(placing.status, _FEWEST_SALES)

        used = np.flatnonzero(placing.used)
        log.info("Adjusting %s prices", f"{len(used):,}")
        self.ground = Ground.of(layout)
        spots = spots_of(self.ground, layout, self.found, used)
        self.latest = None if placing.dates.isna().all() else placing.dates[used].max()
        time, price = years_after(placing.dates[used], self.latest), placing.amounts[used]
        wanted = [AREA, TYPE, *traits, *range_columns([AREA, *traits, "price"])]
        homes = pd.DataFrame(placing.sales).iloc[used].filter(wanted).reset_index(drop=True)
        # Sorted by what they are, the sales meet the same random draws however they arrived.
        described = price if homes.empty else homes[sorted(homes)]
        tie_break = pd.util.hash_pandas_object(pd.DataFrame(described), index=False).to_numpy()
        keys = (tie_break, self.found.building[used], price, time, spots["x"], spots["y"])
        order = np.lexsort((*keys, spots["segment"]))
        self.rows, self.spots = used[order], spots.iloc[order].reset_index(drop=True)
        self._homes = homes.assign(price=price).iloc[order].reset_index(drop=True)
        self.fit = MarketFit(
            self.ground,
            self.spots,
            self._homes,
            self.latest,
            time[order],
            price[order],
            traits,
            seed,
            without,
            client,
            earlier,
        )
        if unused := [name for name in traits if name not in self.fit.dwellings.names]:
            warn(f"Prices are not adjusted for {', '.join(unused)}: too few sales differ in that.")

    def usual_home(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return self.fit.dwellings.typical(self._homes, dict(given))

    def sold(self, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
        """Mark the segments that have a sale or are its street's, and give all spots of sales."""
        found, rows = self.found, self.rows
        by_street = found.set[rows[found.way[rows] == WAYS.index("street")]]
        sold_on = np.zeros(len(layout.centres), bool)
        sold_on[found.position[rows[found.set[rows] < 0]]] = True
        sold_on[found.sets[np.unique(by_street)].indices] = True
        # A zone reaches far beyond its homes, so it counts only where little else is known.
        by_zone = found.set[rows[found.way[rows] == WAYS.index("zone")]]
        telling = np.union1d(by_street, by_zone if 4 * len(by_zone) > len(rows) else by_street)
        in_sets = layout.centres[found.sets[telling].indices]
        return sold_on, np.vstack([self.spots[["x", "y"]].to_numpy(), in_sets])

    def placed(self, home: Mapping[str, Any], classes: int) -> gpd.GeoDataFrame:
        """The sales, with what `home` would have fetched in their place at the latest date."""
        check_classes(classes)
        adjusted, price_class = np.full((2, len(self._placing.sales)), np.nan)
        adjusted[self.rows] = self.fit.adjusted(self.fit.dwellings.one(home))
        ranked = np.log(adjusted[self.rows] / np.median(adjusted[self.rows])).round(6)
        price_class[self.rows] = rank_classes(ranked, classes=classes)
        return self._placing.placed(price_class, adjusted_price=adjusted)


def spots_of(ground: Ground, layout: Layout, found: Located, rows: np.ndarray) -> pd.DataFrame:
    """Where on the ground these rows lie."""
    position = found.position[rows]
    points, lines = shapely.centroid(found.shapes[rows]), layout.lines.geometry.to_numpy()[position]
    along = np.nan_to_num(shapely.line_locate_point(lines, points, normalized=True), nan=0.5)
    xy = shapely.get_coordinates(points).round(3)
    spots = ground.spots(ground.find(layout.centres[position]), along.round(4), xy)
    return with_sets(spots, ground, layout, found, rows)


def checked_traits(sales: pd.DataFrame, traits: Sequence[str]) -> list[str]:
    names = [traits] if isinstance(traits, str) else list(traits)
    others = [str(name) for name in sales.columns if name not in _NO_TRAITS]
    known = {*others, *(name.removesuffix("_low").removesuffix("_high") for name in others)}
    if wrong := [name for name in names if name not in known or name in _NO_TRAITS]:
        raise InputError(
            f"{', '.join(map(repr, wrong))} cannot be a trait of the homes. Choose among the "
            f"sales' other columns: {', '.join(others[:40]) or 'they have none'}."
        )
    return names
