"""From a command's options to measured streets and the arguments of `value`."""

import logging
import warnings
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
from geoposs.errors import GeopossWarning, InputError
from geoposs.memory import release_freed_memory
from geoposs.metrics import measure
from geoposs.metrics.buildings import usable_layers
from geoposs.sales import prepare
from geoposs.sales.frames import checked_traits, of_type
from geoposs.steps.attaching import attach
from geoposs.steps.diagnostics import gathered
from geoposs.steps.fitting import fit
from geoposs.steps.model import Model
from geoposs.steps.ranking import check_classes, check_per_area
from geoposs.storage.geopackage import Tables, storable_sales
from geoposs.streets import segments
from geoposs.streets.crs import align, metric_crs, to_metric
from geoposs.streets.dates import as_date

log = logging.getLogger(__name__)


def sales_for(
    sold: SalesOptions, ranking: RankingOptions, traits: Sequence[str], stored: Sequence[str] = ()
) -> gpd.GeoDataFrame:
    """The sales, checked before the long steps."""
    sales = sales_from(sold)
    checked_traits(sales, traits)
    of_type(sales, ranking.only_type)
    check_per_area(sales, ranking.per_area)
    storable_sales(sales, stored)
    return sales


def check_valuable(sales: gpd.GeoDataFrame, traits: Sequence[str]) -> None:
    """Refuse before the streets are measured what `value` would refuse of the sales alone."""
    with warnings.catch_warnings(action="ignore", category=GeopossWarning):  # `value` gives them
        prepared = prepare(sales, traits=traits, keep="vague-locations", needs_point=False)
    if refusals := prepared.refusals + prepared.findings.objections:
        raise InputError(" ".join(refusals))


def measured(
    layers: LayerOptions, sales: gpd.GeoDataFrame | None, client: Any, *, correct_edges: bool
) -> tuple[gpd.GeoDataFrame, gpd.GeoDataFrame | Path | None, dict[str, Any]]:
    """The measured segments, the layer that the report draws, and those that `value` takes.

    The other layers, which are the bulk of a region, end with this call.
    """
    release_freed_memory(0 if sales is None else len(sales))
    lines, measuring = layers_from(layers, client, sales)
    release_freed_memory(len(lines))
    placing = measuring.pop("placing")
    if sales is not None:  # sales from another town should not wait for the measuring
        align(
            sales[:: 1 + len(sales) // 10_000],
            to_metric(lines, metric_crs(lines), "streets"),
            "sales",
        )
    log.info("Cutting streets into segments")
    streets = measure(segments(lines), **measuring, correct_edges=correct_edges)
    return streets, measuring.get("landscape"), placing | usable_layers(measuring)


def valuing(
    ranking: RankingOptions, homes: HomeOptions, fitting: FitOptions, out: OutputOptions, seed: int
) -> dict[str, Any]:
    """The arguments of `value`, but for the features and the client."""
    check_classes(fitting.classes)
    return {
        "traits": names_in(homes.traits),
        "home": pairs_in(homes.home, "--home") or None,
        "date": as_date(homes.at) if homes.at else None,
        "level": out.level,
        "per_area": ranking.per_area,
        "currency": homes.currency,
        "labels": pairs_in(homes.labels, "--labels"),
        "dwelling_type": ranking.only_type,
        "max_distance": ranking.max_distance,
        "directions": pairs_in(fitting.direction, "--direction"),
        "method": fitting.method,
        "distributions": ranking.distributions,
        "classes": fitting.classes,
        "block_size": fitting.block_size,
        "seed": seed,
    }


def check_without_money(homes: HomeOptions, out: OutputOptions, reason: str) -> None:
    """Refuse the options that only a valuation can follow."""
    given = {
        "--traits": homes.traits,
        "--home": homes.home,
        "--at": homes.at,
        "--report": out.report,
    }
    if named := [flag for flag, value in given.items() if value]:
        raise InputError(f"{reason}, so {' and '.join(named)} cannot be followed. Leave that out.")


def classes_of(
    streets: gpd.GeoDataFrame,
    sales: gpd.GeoDataFrame,
    options: dict[str, Any],
    client: Any = None,
    model: Model | None = None,
) -> Tables:
    """The paper's steps on raw prices, with those of the `options` of `value` that apply."""
    placing: dict[str, Any] = {
        name: options[name] for name in ("addresses", "zones", "names") if name in options
    }
    streets = attach(
        streets,
        sales,
        **placing,
        max_distance=options["max_distance"],
        method=options["distributions"],
        **{name: options[name] for name in ("dwelling_type", "per_area", "classes")},
    )
    if model is None:
        learning = ("features", "directions", "method", "block_size", "seed")
        model = fit(streets, client=client, **{name: options[name] for name in learning})
    return Tables(**gathered(streets, model, sales, options["seed"], placing))
