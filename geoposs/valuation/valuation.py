"""The `Valuation`: what it holds, and which function answers each of its questions."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.errors import InputError
from geoposs.lazy import Method, Unloaded
from geoposs.market.effects.curves import Effects
from geoposs.market.market import Market
from geoposs.market.resolving import Resolved
from geoposs.sales import Reading
from geoposs.sales.addresses.gazetteer import Gazetteer
from geoposs.sales.addresses.named import NamedStreets
from geoposs.sales.placing import used_sales
from geoposs.steps.model import Model
from geoposs.steps.partition.parts import Partition
from geoposs.streets.frontage import is_fronted, open_to_homes
from geoposs.streets.layout import Layout
from geoposs.valuation.questions.budgets import under
from geoposs.valuation.questions.comparables import comparables
from geoposs.valuation.questions.curves import curve
from geoposs.valuation.questions.drivers import drivers
from geoposs.valuation.questions.homes import homes
from geoposs.valuation.questions.impact import impact
from geoposs.valuation.questions.land import land
from geoposs.valuation.questions.own_sales import Register, register
from geoposs.valuation.questions.places import possibility, summarise
from geoposs.valuation.questions.pricing import at
from geoposs.valuation.questions.reasons import reasons
from geoposs.valuation.questions.revisions import compare
from geoposs.valuation.questions.sold import afresh, resolved
from geoposs.valuation.questions.time import change, index
from geoposs.valuation.units import METRIC

if TYPE_CHECKING:
    from geoposs.display import geopackage, plotting, report, sheet, workbook
    from geoposs.display import methods as paragraph
    from geoposs.display import summary as words
    from geoposs.valuation.questions import backtest as backtesting
    from geoposs.valuation.questions import dependencies as network
    from geoposs.valuation.questions import partition as partitioning
    from geoposs.valuation.questions import scenarios, updating
else:
    backtesting, network, partitioning, scenarios, updating = (
        Unloaded(f"valuation.questions.{name}")
        for name in ("backtest", "dependencies", "partition", "scenarios", "updating")
    )
    geopackage, plotting, report, words = (
        Unloaded(f"display.{name}") for name in ("geopackage", "plotting", "report", "summary")
    )
    paragraph, sheet, workbook = (
        Unloaded(f"display.{name}") for name in ("methods", "sheet", "workbook")
    )


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Valuation:
    """What `streets.poss.value` and `geoposs.read_gpkg` return.

    `streets` holds the typical price of the reference `home` on each segment at `date`, as
    ``value_money``, ``lower_money`` and ``upper_money``. Every answer about streets concerns that
    home and date; `at` gives the valuation for another. Where a method takes a `level`, the
    default is the valuation's own.

    `summary` holds the main figures, and `parameters` what was asked for. `shap` has a row per
    segment and a column per metric; with ``summary["shap_baseline"]``, a row adds up to the price
    class that `model` predicts.

    The examples of the methods use this valuation of a simulated town:

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=600)
    >>> valuation = town.streets.poss.measure(**town.layers).poss.value(town.sales)
    >>> list(valuation.home)
    ['area', 'dwelling_type']
    """

    streets: gpd.GeoDataFrame
    sales: gpd.GeoDataFrame | None
    home: dict[str, Any]
    date: pd.Timestamp | None
    level: float
    per_area: bool
    model: Model | None
    shap: pd.DataFrame | None
    summary: dict[str, Any]
    parameters: dict[str, Any]
    layout: Layout
    market: Market
    effects: Effects
    gazetteer: Gazetteer
    reading: Reading
    #: That of the building plots which were sold beside the homes.
    land_market: Market | None
    #: By their loss. Each is worked out on first use, and shared by the copies that `at` makes.
    partitions: dict[str, Partition] = field(default_factory=dict)

    at = at
    homes = homes
    land = land
    comparables = comparables
    possibility = possibility
    under = under
    summarise = summarise
    index = index
    change = change
    impact = impact
    drivers = drivers
    curve = curve
    reasons = reasons
    compare = compare

    # These fit or measure again, with libraries that the other questions need not import.
    backtest = Method(lambda: backtesting.backtest)
    partition = Method(lambda: partitioning.partition)
    what_if = Method(lambda: scenarios.what_if)
    dependencies = Method(lambda: network.dependencies)
    update = Method(lambda: updating.update)

    plot = Method(lambda: plotting.plot)
    to_gpkg = Method(lambda: geopackage.to_gpkg)
    to_report = Method(lambda: report.to_report)
    to_sheet = Method(lambda: sheet.to_sheet)
    to_excel = Method(lambda: workbook.to_excel)
    methods = Method(lambda: paragraph.methods)
    explore = Method(lambda: report.explore)

    @property
    def has_land(self) -> bool:
        """Whether enough building plots were sold beside the homes for `land` to answer."""
        return self.land_market is not None

    @cached_property
    def segments(self) -> np.ndarray:
        """Each street's place on the market's ground."""
        return self.market.ground.segments_of(self.layout, self.streets.index)

    @cached_property
    def named(self) -> NamedStreets:
        """The streets by name, on which homes are placed."""
        return NamedStreets(self.streets, self.layout, open_to_homes(self.streets))

    @cached_property
    def area_unit(self) -> str:
        """The unit in which areas are shown, and of which a value per area is that of one."""
        return self.parameters["value"].get("area_unit", METRIC)

    @cached_property
    def frontage(self) -> np.ndarray:
        """Each street's weight in an average: its length, or next to nothing without homes."""
        length = self.market.ground.length[self.segments].clip(1)
        return length * np.where(is_fronted(self.streets), 1, 1e-9)

    @cached_property
    def city(self) -> np.ndarray:
        """The `frontage` in figures for the whole city, which leave out streets far from sales."""
        return self.frontage * np.where(self.market.is_in_city[self.segments], 1, 1e-9)

    @cached_property
    def used_sales(self) -> gpd.GeoDataFrame:
        """The sales that were not set aside."""
        if self.sales is None:
            raise InputError(
                "This needs the single sales, which the file lacks. Value the streets again."
            )
        count = self.parameters["attach"]["used"]
        return used_sales(self.sales, self.streets.index, self.layout, count)

    @cached_property
    def resolved(self) -> Resolved:
        """The market with its sales, for the questions that solve its field again."""
        return resolved(self)

    @cached_property
    def register(self) -> Register:
        """The used sales by their door, size and unit, in which a home's own are found."""
        return register(self)

    @cached_property
    def afresh(self) -> "Valuation":
        """The same sales fitted again, where the stored ones lack their part in the fit."""
        return afresh(self)

    def __repr__(self) -> str:
        return words.as_text(self)

    def _repr_html_(self) -> str:
        return words.as_html(self)
