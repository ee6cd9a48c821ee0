"""The main job: `prepare` layers, then `value` them.

They are two calls so that the layers, which are the bulk of a region, can be let go in between.
"""

import logging
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import geopandas as gpd

from geoposs.data_schemas.streets import VALUED_STREETS
from geoposs.errors import InputError, warn
from geoposs.metrics import describe, measure
from geoposs.steps.calibration import check_level
from geoposs.steps.fitting import fit
from geoposs.steps.model import Model
from geoposs.steps.money import in_money
from geoposs.steps.predicting import predict
from geoposs.streets import place_sales, segments
from geoposs.streets.placement import PLACING_OPTIONS
from geoposs.streets.pooling import attach_placed, class_columns
from geoposs.valuation.findings import findings
from geoposs.valuation.result import Result

if TYPE_CHECKING:
    from geoposs.graphs import Network

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Valuation:
    """The options of `attach`, `fit`, `predict` and `in_money`, for one pass through them all."""

    dwelling_type: str | None = None
    per_area: bool = False
    max_distance: float = 50.0
    classes: int = 20
    distributions: Literal["likelihood", "sign"] = "likelihood"
    method: str = "tempered"
    block_size: float | None = None
    level: float = 0.9
    year: int | None = None
    money_type: str | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_level(self.level)


class Prepared(NamedTuple):
    """Segments with their sales attached, and those sales with what became of each."""

    streets: gpd.GeoDataFrame
    sales: gpd.GeoDataFrame | None


def prepare(
    streets: gpd.GeoDataFrame,
    measuring: dict[str, Any],
    sales: gpd.GeoDataFrame | None,
    valuation: Valuation,
) -> Prepared:
    """Cut street lines into segments, attach the sales, and `measure` with `measuring`."""
    log.info("Cutting streets into segments")
    streets, placed = segments(_without_results(streets)), None
    if sales is not None:  # before the long step, so that unusable sales stop the job early
        streets, placed = _attach(streets, sales, valuation)
    return Prepared(measure(streets, **measuring), placed)


def value(
    prepared: Prepared, valuation: Valuation, model: Model | None = None, client: Any = None
) -> Result:
    """Value the streets, with `model` or else with one fitted to them."""
    streets, placed = prepared
    if model is None:
        model = fit(
            streets,
            method=valuation.method,
            block_size=valuation.block_size,
            seed=valuation.seed,
            client=client,
        )
    log.info("Valuing every segment")
    streets = predict(streets, model, level=valuation.level)
    if placed is not None:
        streets = in_money(streets, placed, year=valuation.year, dwelling_type=valuation.money_type)
    return findings(streets, model, placed, seed=valuation.seed)


def value_by_type(
    prepared: Prepared, valuation: Valuation, client: Any = None
) -> dict[str, Result]:
    """Value the same measured streets for each dwelling type that has enough sales."""
    streets, sales = prepared
    if sales is None or "dwelling_type" not in sales:
        raise InputError(
            "The sales have no dwelling types. Name their column with --dwelling-type."
        )
    results = {}
    for kind in sales["dwelling_type"].value_counts().index:
        log.info("Valuing for the type %s", kind)
        one_type = replace(valuation, dwelling_type=kind, money_type=None)
        try:
            results[str(kind)] = value(_attach(streets, sales, one_type), one_type, client=client)
        except InputError as error:
            warn(f"The dwelling type {kind!r} was left out. {error}")
    if not results:
        raise InputError("No dwelling type can be valued by itself. Run them all together.")
    return results


def add_dependencies(result: Result, seed: int) -> "Network":
    """Learn how price and a few metrics depend on each other, and note it in the summary."""
    from geoposs.valuation.dependencies import PRICE, dependencies

    network = dependencies(result.streets, seed=seed)
    labels = {**describe(result.streets.columns)["label"], PRICE: PRICE}
    result.summary["dependencies"] = [[labels[end] for end in edge] for edge in network.edges]
    return network


def _without_results(streets: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Streets that an earlier run wrote carry figures that this one must not take for its own."""
    if not class_columns(streets, "own"):
        return streets
    return streets.drop(columns=[name for name in streets if VALUED_STREETS.column(name)])


def _attach(streets: gpd.GeoDataFrame, sales: gpd.GeoDataFrame, valuation: Valuation) -> Prepared:
    log.info("Placing %s sales on %s segments", f"{len(sales):,}", f"{len(streets):,}")
    options = {name: getattr(valuation, name) for name in PLACING_OPTIONS}
    placed = place_sales(streets, sales, **options)
    return Prepared(attach_placed(streets, placed, valuation.distributions, options), placed)
