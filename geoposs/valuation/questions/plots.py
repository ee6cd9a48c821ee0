"""A valuation turned from its homes to its building plots."""

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from geoposs.data_schemas.sales import FIT_COLUMNS, USED
from geoposs.errors import GeopossWarning, InputError
from geoposs.sales.preparing import prepare_again
from geoposs.sales.status import FOR_LAND
from geoposs.steps.adjusting import market_sales
from geoposs.steps.diagnostics import counts
from geoposs.steps.ranking import adjusted_classes
from geoposs.streets.columns import without_results
from geoposs.valuation.asking import NO_PLOTS
from geoposs.valuation.fitting import Options, attached, map_to_refit
from geoposs.valuation.land import of_plots

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

_NAMING = ("currency", "area_unit", "labels")


def for_plots(valuation: "Valuation") -> "Valuation":
    """With the market and the sales of the plots, which is enough to value single ones."""
    if valuation.land_market is None:
        raise InputError(NO_PLOTS)
    sales, steps = valuation.sales, valuation.parameters
    if sales is not None:
        sales = sales[sales["status"].isin([FOR_LAND.text]).to_numpy()].assign(status=USED)
        steps = steps | {"attach": steps["attach"] | {"used": valuation.summary["plots_used"]}}
    return replace(
        valuation,
        market=valuation.land_market,
        land_market=None,
        sales=sales,
        reading=of_plots(valuation.reading),
        parameters=steps,
    )


def map_of_land(valuation: "Valuation") -> "Valuation":
    """The valuation of the usual plot on each street, yet to be `priced`. Nothing is fitted."""
    land = for_plots(valuation)
    market, asked = land.market, land.parameters["value"]
    reading = replace(land.reading, max_distance=asked["max_distance"])
    # The streets' frontage was inferred from the homes, and it stays.
    asked = asked | {"traits": [], "assessments": [], "has_given_frontage": True}
    steps = {name: noted for name, noted in land.parameters.items() if name != "fit"}
    land = replace(land, reading=reading, parameters=steps | {"value": asked}, model=None)
    with warnings.catch_warnings(action="ignore", category=GeopossWarning):
        prepared = prepare_again(land.used_sales, map_to_refit(land), reading)
    sold, options = market_sales(prepared), Options.of(land.parameters)
    home, field = market.dwellings.typical(sold.homes, {}), market.estimator.field
    own = market.dwellings.table(market.dwellings.encode(sold.homes))
    change = field.estimate(market.rows(sold.spots, market.dwellings.one(home), 0.0))
    change -= field.estimate(market.rows(sold.spots, own, sold.time))
    ranked = adjusted_classes(prepared, prepared.price * np.exp(change), options.classes)
    parts = attached(without_results(land.streets, "attach"), land.layout, ranked, options, False)
    parts["sales"] = parts["sales"].assign(**{n: land.used_sales[n].array for n in FIT_COLUMNS})
    named = {key: land.summary[key] for key in _NAMING if key in land.summary}
    parts["summary"] = counts(parts["streets"], parts["sales"]) | named
    parts["parameters"] = land.parameters | {"attach": parts["streets"].attrs["attach"]}
    return replace(land, **parts, home=home, per_area=False, partitions={})
