"""The map of land: a valuation turned from its homes to its building plots."""

import warnings
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from geoposs.data_schemas.sales import FIT_COLUMNS
from geoposs.errors import GeopossWarning, InputError
from geoposs.learning.threads import plain_algebra
from geoposs.sales.preparing import prepare_again
from geoposs.steps.adjusting import market_sales
from geoposs.steps.diagnostics import counts, parameters
from geoposs.steps.ranking import adjusted_classes
from geoposs.streets.columns import without_results
from geoposs.valuation.fitting import (
    Options,
    attached,
    explained,
    map_to_refit,
    metrics_of,
    with_effects,
)
from geoposs.valuation.land import for_plots

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

_AS_BEFORE = ("sources", "town", "value")
_NAMING = ("currency", "area_unit", "labels")


@plain_algebra()
def map_of_land(valuation: "Valuation") -> "Valuation":
    """The valuation of the usual plot on each street, yet to be `priced`.

    Its market is not fitted again, but the paper's steps are taken for the plots.
    """
    land = for_plots(valuation)
    market, asked = land.market, land.parameters["value"]
    reading = replace(land.reading, max_distance=asked["max_distance"])
    # The streets' frontage was inferred from the homes, and it stays.
    asked = asked | {"traits": [], "assessments": [], "has_given_frontage": True}
    asked |= {"has_given_model": False}
    land = replace(land, reading=reading, parameters=land.parameters | {"value": asked})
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
    with suppress(InputError):  # the plots may lie on too few streets to learn from
        parts = explained(parts, land.layout, sold, options)
        metrics = metrics_of(land.streets, land.layout, options, None)
        parts |= with_effects(metrics, ranked, sold, options)
    named = {key: land.summary[key] for key in _NAMING if key in land.summary}
    parts["summary"] = counts(parts["streets"], parts["sales"]) | parts["summary"] | named
    steps = parameters(parts["streets"], parts["sales"], parts["model"])
    parts["parameters"] = steps | {name: land.parameters[name] for name in _AS_BEFORE}
    return replace(land, **parts, home=home, per_area=False, partitions={})
