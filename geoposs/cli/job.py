"""From a command's options to measured streets and the arguments of `value`."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import geopandas as gpd

from geoposs.cli.input_options import LayerOptions, SalesOptions
from geoposs.cli.inputs import layers_from, sales_from
from geoposs.cli.options import (
    FitOptions,
    HomeOptions,
    OutputOptions,
    RankingOptions,
    names_in,
    pairs_in,
)
from geoposs.data_schemas.sales import SALES
from geoposs.errors import InputError
from geoposs.metrics import measure
from geoposs.steps.adjusting import as_date, checked_traits
from geoposs.streets import segments
from geoposs.streets.crs import align, metric_crs, to_metric
from geoposs.streets.placement import check_classes, of_type, ranked_amounts
from geoposs.valuation.outputs.page.words import town_column

log = logging.getLogger(__name__)


def sales_for(
    sold: SalesOptions, ranking: RankingOptions, traits: Sequence[str]
) -> gpd.GeoDataFrame:
    """The sales, checked before the long steps, and without names or addresses to pass on."""
    sales = sales_from(sold)
    checked_traits(sales, traits)
    of_type(sales, ranking.only_type)
    ranked_amounts(sales.head(), per_area=ranking.per_area)
    wanted = (*traits, town_column(sales), sales.geometry.name)
    return sales[[name for name in sales if SALES.column(name) or name in wanted]]


def measured(
    layers: LayerOptions, sales: gpd.GeoDataFrame | None, client: Any, *, correct_edges: bool = True
) -> gpd.GeoDataFrame:
    return measured_with_landscape(layers, sales, client, correct_edges=correct_edges)[0]


def measured_with_landscape(
    layers: LayerOptions, sales: gpd.GeoDataFrame | None, client: Any, *, correct_edges: bool
) -> tuple[gpd.GeoDataFrame, gpd.GeoDataFrame | Path | None]:
    """The measured segments, and the layer that the report draws.

    The other layers, which are the bulk of a region, end with this call.
    """
    lines, measuring = layers_from(layers, client, sales)
    if sales is not None:  # sales from another town should not wait for the measuring
        align(
            sales[:: 1 + len(sales) // 10_000],
            to_metric(lines, metric_crs(lines), "streets"),
            "sales",
        )
    log.info("Cutting streets into segments")
    streets = measure(segments(lines), **measuring, correct_edges=correct_edges)
    return streets, measuring.get("landscape")


def valuing(
    ranking: RankingOptions, homes: HomeOptions, fitting: FitOptions, out: OutputOptions, seed: int
) -> dict[str, Any]:
    """The arguments of `value`, but for the features and the client."""
    check_classes(fitting.classes)
    if homes.at and out.money_year:
        raise InputError("--at and --money-year both say when to value. Give one of them.")
    home = pairs_in(homes.home, "--home")
    if out.money_type:
        home["dwelling_type"] = out.money_type
    return {
        "traits": names_in(homes.traits),
        "home": home or None,
        "date": as_date(homes.at) if homes.at else out.money_year,
        "level": out.level,
        "per_area": ranking.per_area,
        "currency": homes.currency,
        "dwelling_type": ranking.only_type,
        "max_distance": ranking.max_distance,
        "directions": pairs_in(fitting.direction, "--direction"),
        "adjust": fitting.adjust,
        "method": fitting.method,
        "distributions": ranking.distributions,
        "classes": fitting.classes,
        "block_size": fitting.block_size,
        "seed": seed,
    }
