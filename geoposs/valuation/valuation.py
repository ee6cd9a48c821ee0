"""The `Valuation`. Each method turns its arguments into one call in `questions` or `drivers`."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal

import geopandas as gpd
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from geoposs.errors import InputError
from geoposs.market.distributions import check_level
from geoposs.steps.adjusting import Date, as_date
from geoposs.valuation.appraisal import Appraisal, Appraised
from geoposs.valuation.appraising import Request, appraise
from geoposs.valuation.drivers import scenarios, tables
from geoposs.valuation.outputs import figures, geopackage, page
from geoposs.valuation.pricing import priced
from geoposs.valuation.questions import backtest, homes, places, time
from geoposs.valuation.questions.groups import By
from geoposs.valuation.result import Result


@dataclass(frozen=True, repr=False, eq=False)
class Valuation(Result):
    """What `streets.poss.value` and `geoposs.read_gpkg` return.

    `streets` holds the typical price of the reference `home` on each segment at `date`, as
    ``value_money``, ``lower_money`` and ``upper_money``. Every answer about streets concerns that
    home and date; `at` gives the valuation for another. Where a method takes a `level`, the
    default is the valuation's own.

    The examples of the methods use this valuation of a simulated town:

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=600)
    >>> valuation = town.streets.poss.measure(**town.layers).poss.value(town.sales)
    >>> list(valuation.home)
    ['area', 'dwelling_type']
    """

    _appraisal: Appraisal | None = field(default=None, kw_only=True)

    @classmethod
    def _of(cls, result: Result, appraisal: Appraisal | None = None) -> "Valuation":
        return cls(*(getattr(result, each.name) for each in fields(Result)), _appraisal=appraisal)

    @cached_property
    def _town(self) -> Appraised:
        if self._appraisal is None:
            raise InputError(
                "This valuation holds price classes, but no market of homes and dates, so it "
                "cannot answer that. It was made by geoposs 0.1, from raw prices, or step by step. "
                "Value the streets again with streets.poss.value(sales) or `geoposs run`."
            )
        return Appraised(self._appraisal, self.streets, self.sales)

    @property
    def home(self) -> dict[str, Any] | None:
        """The reference home's traits, or None if prices were not adjusted."""
        return None if self._appraisal is None else dict(self._appraisal.home)

    @property
    def date(self) -> pd.Timestamp | None:
        """The day that values are given for, or None if there is none."""
        return (
            pd.Timestamp(self._appraisal.date) if self._appraisal and self._appraisal.date else None
        )

    def _level(self, level: float | None) -> float:
        level = self._town.appraisal.level if level is None else level
        check_level(level)
        return level

    def at(
        self,
        date: Date | None = None,
        *,
        home: Mapping[str, Any] | None = None,
        level: float | None = None,
    ) -> "Valuation":
        """The same valuation for another date, home or level, without fitting again.

        Traits that `home` leaves out are those usual for such a home. Beyond the latest sale the
        market is not forecast: values stay, and ranges widen. The price classes do not change.

        >>> earlier = valuation.at("2021-06-30", home={"dwelling_type": "house"})
        >>> earlier.date.year, earlier.home["area"] > valuation.home["area"]
        (2021, True)
        """
        town = self._town
        town.time(date)
        day = town.appraisal.date if date is None else f"{as_date(date):%Y-%m-%d}"
        appraisal = replace(
            town.appraisal, date=day, home=town.home(home), level=self._level(level)
        )
        return Valuation._of(priced(self, appraisal), appraisal)

    def homes(
        self, frame: gpd.GeoDataFrame, *, level: float | None = None, date: Date | None = None
    ) -> gpd.GeoDataFrame:
        """Value whole homes, given as points with ``area``, ``dwelling_type`` and the traits.

        ``lower`` and ``upper`` are for one sale of the home, so they lie far wider than a street's.
        Each home is valued at `date`, or else at its own ``date``, or else at the valuation's.
        ``assumed`` names the traits that were missing. ``flag`` says why a value deserves no trust,
        or why there is none.

        >>> valued = valuation.homes(town.sales[["area", "dwelling_type", "geometry"]].head(3))
        >>> list(valued)
        ['value', 'lower', 'upper', 'date', 'segment', 'distance', 'assumed', 'flag', 'geometry']
        """
        return homes.value_homes(self._town, frame, date, self._level(level))

    def comparables(
        self, frame: gpd.GeoDataFrame, *, count: int = 10, date: Date | None = None
    ) -> gpd.GeoDataFrame:
        """List the `count` sales that say most about each home, indexed by home and sale.

        ``adjusted`` is what a sale's price suggests for the home, allowing for traits, date and
        place. ``weight`` is larger for sales that are near, recent and alike. The value itself
        draws on all sales, so it is close to their weighted mean, but not equal to it.

        >>> found = valuation.comparables(town.sales.head(1), count=5)
        >>> len(found), float(found["weight"].sum().round(6))
        (5, 1.0)
        """
        return homes.comparables(self._town, frame, count, date)

    def possibility(
        self, prices: ArrayLike, *, homes: gpd.GeoDataFrame | None = None
    ) -> pd.DataFrame:
        """How possible each of `prices` is, from 0 to 1, with a column for each.

        Rows are the streets, for their typical price, or else the `homes`, for one sale. The
        prices that are possible to at least 0.1 are exactly the 90% range, and so at any level.

        >>> street = valuation.streets.iloc[0]
        >>> found = valuation.possibility([street["lower_money"], street["value_money"]])
        >>> found.iloc[0].round(2).tolist()
        [0.1, 1.0]
        """
        return places.possibility(self._town, np.atleast_1d(prices), homes)

    def under(
        self, budget: float, *, home: Mapping[str, Any] | None = None, level: float | None = None
    ) -> gpd.GeoDataFrame:
        """Say, for each street, whether such a home typically costs less than `budget`.

        ``possibility`` is how far the sales allow it, and ``necessity`` how far they demand it.
        ``verdict`` is "surely" where the whole range is under the budget, "surely not" where it is
        all above, and "possibly" between.

        >>> valuation.under(10_000_000, home={"area": 60})["verdict"].unique().tolist()
        ['surely']
        """
        return places.under(self._town, budget, home, self._level(level))

    def summarise(self, by: By = "name", *, level: float | None = None) -> gpd.GeoDataFrame:
        """Give the value of whole streets or districts, with a range, the sales and the change.

        `by` is ``"name"``, another column, a Series, or a GeoDataFrame of polygons. Streets of one
        name that lie apart stay apart. A value is the geometric mean along the fronted segments,
        and its range allows for the errors that they share. ``change`` is the last year's, in
        per cent.

        >>> list(valuation.summarise(by="name"))[:5]
        ['value', 'lower', 'upper', 'sales', 'segments']
        """
        return places.summarise(self._town, by, self._level(level))

    def index(
        self,
        by: By | None = None,
        *,
        period: Literal["month", "quarter", "year"] | None = None,
        level: float | None = None,
    ) -> pd.DataFrame:
        """Follow the reference home's price through time, for the city or `by` area.

        ``index``, with its ``lower`` and ``upper`` bounds, is 100 in the latest period. Periods
        are quarters, unless the sales give only their year.

        >>> valuation.index(period="year")["index"].round().iloc[-1].item()
        100.0
        """
        return time.index(self._town, by, period, self._level(level))

    def change(
        self,
        start: Date,
        end: Date | None = None,
        *,
        by: By | None = None,
        level: float | None = None,
    ) -> gpd.GeoDataFrame:
        """Give the change in per cent between two dates, for each street or `by` area.

        ``low`` and ``high`` are its range, ``city`` is the city's change, and ``pace`` says where
        the two can be told apart.

        >>> bool(valuation.change("2020-06-30")["change"].median() > 0)
        True
        """
        return time.change(self._town, start, end, by, self._level(level))

    def backtest(self, by: By | None = None, *, level: float | None = None) -> pd.DataFrame:
        """Value the last year's sales from the earlier ones alone, beside plain comparables.

        Rows give all the sales, each price decile and each area (`by`, or else ninths of the map).
        Columns are the assessors' ``median_ratio``, ``cod``, ``prd`` and ``prb``; the ``rmse`` of
        log prices once the market's level is given; and the share of sales within their range, as
        it was (``coverage``) and once that level is given. It takes as long as `value` did.

        >>> valuation.backtest().loc[("all", "all")].index.tolist()
        ['geoposs', 'comparables']
        """
        town = self._town

        def refit(sales: gpd.GeoDataFrame) -> Appraised:
            result, appraisal = appraise(self.streets, sales, Request(**town.appraisal.options))
            return Appraised(appraisal, result.streets, result.sales)

        return backtest.backtest(town, refit, by, self._level(level))

    def drivers(
        self, by: Literal["theme", "metric"] = "theme", *, level: float | None = None
    ) -> pd.DataFrame:
        """Say what about a street moves the price of the same home, once location is taken out.

        ``effect`` is the difference in per cent between a street that is low in the metric
        (``from``, its first decile) and one that is high (``to``, its ninth), with a range from
        ``low`` to ``high``. ``supported`` is True where it beats placebo maps as smooth as itself,
        allowing for the number of tests. ``share`` is its part in the differences between streets.
        A theme speaks through the ``metric`` that leads it, and the last theme is location.

        >>> valuation.drivers().index[-1]
        'location'
        >>> bool(valuation.drivers(by="metric").loc["fabric_height", "effect"] < 0)
        True
        """
        return tables.drivers(self._town, by, self._level(level))

    def reasons(self, segment: Hashable | None = None) -> pd.DataFrame | pd.Series:
        """Add up from the city's ``typical`` value to each street's ``value``, in money.

        Between the two stand the supported themes and ``location``. With the index label of a
        `segment`, returns that row.

        >>> parts = valuation.reasons(0)
        >>> bool(abs(parts.drop("value").sum() - parts["value"]) < 0.01)
        True
        """
        table = tables.reasons(self._town)
        if segment is not None and segment not in table.index:
            raise InputError(f"No segment has the index label {segment!r}. Give the label of one.")
        return table if segment is None else table.loc[segment]

    def what_if(
        self,
        changed_streets: gpd.GeoDataFrame,
        *,
        directions: Mapping[str, int] | None = None,
        dwellings: str | None = None,
        level: float | None = None,
        seed: int = 0,
    ) -> gpd.GeoDataFrame:
        """Say how values would differ on streets that were measured again with a change.

        This assumes that the effects of `drivers` are causes, and that location and the market
        stay as they are. ``change``, ``low`` and ``high`` are in the money of ``value_money``.
        ``outcome`` is "undetectable" where the range holds zero, and ``beyond`` names a metric that
        leaves the range that the city shows. ``attrs["total"]`` sums the change over one home on
        each fronted segment, or over as many as the column `dwellings` gives.

        `directions` states that a metric can only raise (1) or only lower (-1) a price. Its
        estimate then counts even if it is not supported.

        >>> lower = valuation.streets.assign(fabric_height=valuation.streets["fabric_height"] * 0.9)
        >>> valuation.what_if(lower).attrs["total"]["change"] > 0
        True
        """
        options = directions or {}, dwellings, self._level(level), seed
        return scenarios.what_if(self._town, changed_streets, *options)

    plot = figures.valuation_plot

    to_gpkg = geopackage.valuation_to_gpkg

    to_report = page.valuation_to_report

    explore = page.valuation_explore
