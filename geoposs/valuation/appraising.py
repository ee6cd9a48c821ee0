"""The work behind the front door: the paper's steps, on adjusted prices or on raw ones."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.errors import InputError
from geoposs.market.market import sale_variance
from geoposs.memory import release_freed_memory
from geoposs.steps import fit, in_money, predict
from geoposs.steps.adjusting import Adjustment, Date, as_date
from geoposs.steps.model import Model
from geoposs.steps.money import PriceScale
from geoposs.steps.predicting import with_predictions
from geoposs.streets.columns import class_table, moved_aside, with_columns
from geoposs.streets.frontage import fronted
from geoposs.streets.layout import layout_of
from geoposs.streets.placement import USUAL_DISTANCE, place_sales, report_set_aside
from geoposs.streets.pooling import attach_placed
from geoposs.valuation.appraisal import Appraisal
from geoposs.valuation.drivers.effects import Effects, find_effects
from geoposs.valuation.findings import findings
from geoposs.valuation.pricing import priced
from geoposs.valuation.result import Result

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options of `value`. `without` names parts of the market to leave out, for ablations."""

    home: Mapping[str, Any] | None = None
    date: Date | None = None
    level: float = 0.9
    per_area: bool = False
    currency: str | None = None
    adjust: bool = True
    traits: Sequence[str] = ()
    dwelling_type: str | None = None
    max_distance: float | None = None
    features: Sequence[str] | None = None
    directions: Mapping[str, int] | None = None
    method: str = "tempered"
    distributions: str = "likelihood"
    classes: int = 20
    block_size: float | None = None
    seed: int = 0
    without: Collection[str] = ()

    def attaching(self, max_distance: float, adjust: bool) -> dict[str, Any]:
        return {
            "dwelling_type": self.dwelling_type,
            "per_area": self.per_area,
            "max_distance": max_distance,
            "classes": self.classes,
            "method": self.distributions,
            "adjust": adjust,
        }

    def fit(self, streets: gpd.GeoDataFrame, client: Any) -> Model:
        names = ("features", "directions", "method", "block_size", "seed")
        return fit(streets, client=client, **{name: getattr(self, name) for name in names})


def appraise(
    streets: gpd.GeoDataFrame,
    sales: gpd.GeoDataFrame,
    request: Request,
    model: Model | None = None,
    client: Any = None,
) -> tuple[Result, Appraisal]:
    """Adjust the prices, learn from them (unless `model` is given), and fit the market."""
    layout, home, date, level = layout_of(streets), request.home, request.date, request.level
    options = ("traits", "dwelling_type", "max_distance", "seed", "without")
    release_freed_memory()
    adjustment = Adjustment(streets, sales, **{name: getattr(request, name) for name in options})
    reference = adjustment.usual_home(home or {})
    if request.per_area and "area" not in reference:
        raise InputError("Price per area needs an 'area' column in the sales. Name it with --area.")
    if date is not None and adjustment.latest is None:
        raise InputError("The sales have no dates, so values cannot be given at a date.")

    placed = adjustment.placed(reference, request.classes)
    attaching = request.attaching(adjustment.max_distance, adjust=True)
    streets = _with_frontage(attach_placed(streets, placed, attaching), adjustment)
    release_freed_memory()
    is_given = model is not None
    model = model or request.fit(streets, client)
    if not is_given:
        model.settings["traits"] = list(request.traits)

    adjusted = placed["adjusted_price"].to_numpy()[adjustment.rows]
    scale, predicted = PriceScale(adjusted, request.classes), model.predict(streets)
    held_out = predicted if is_given else model.held_out
    log.info("Testing the drivers against placebos")
    release_freed_memory()
    effects, proven = _effects(streets[model.features], layout.order, adjustment, adjusted, request)
    proven *= "effects" not in request.without
    explained = np.vstack([proven, proven])  # an untested model is not believed
    if held_out is not None and "metrics" not in request.without:
        classes = np.vstack([predicted, held_out])[:, layout.order]
        explained = np.log(scale.money(classes) / adjusted[0]).round(8)
    release_freed_memory()
    market = adjustment.survey.market(explained[0], explained[1], proven)
    release_freed_memory()

    latest = None if adjustment.latest is None else f"{adjustment.latest:%Y-%m-%d}"
    appraisal = Appraisal(
        market=market,
        effects=effects,
        home=reference,
        date=latest if date is None else f"{as_date(date):%Y-%m-%d}",
        latest=latest,
        level=level,
        per_area=request.per_area,
        max_distance=adjustment.max_distance,
        options=vars(request)
        | {"max_distance": adjustment.max_distance, "home": None, "date": None},
    )
    log.info("Valuing every segment")
    table = market.dwellings.one(reference)
    now = market.streets(market.ground.find(layout.centres), table, 0)
    in_classes = scale.classes(np.vstack([now.value, now.bounds(level)]))
    streets = with_predictions(streets, model, predicted, in_classes, level)
    return priced(findings(streets, model, placed, seed=request.seed), appraisal), appraisal


def rank(
    streets: gpd.GeoDataFrame,
    sales: gpd.GeoDataFrame | None,
    request: Request,
    model: Model | None,
    client: Any = None,
) -> Result:
    """The paper's steps on raw prices, with `model` or else with one fitted to them."""
    _shared_by_the_steps, placed, home = layout_of(streets), None, request.home or {}
    if request.traits or set(home) - {"dwelling_type"}:
        raise InputError(
            "Raw prices are ranked here, so no home or traits can be allowed for. Leave those "
            "out, or drop adjust=False (--no-adjust) and method='paper'."
        )
    if sales is not None:
        options = request.attaching(request.max_distance or USUAL_DISTANCE, adjust=False)
        placing = ("dwelling_type", "per_area", "max_distance", "classes")
        placed = place_sales(streets, sales, **{name: options[name] for name in placing})
        report_set_aside(placed["status"])
        streets = attach_placed(streets, placed, options)
    model = model or request.fit(streets, client)
    log.info("Valuing every segment")
    streets = predict(streets, model, level=request.level)
    if placed is not None and "value" in streets:
        year = None if request.date is None else as_date(request.date).year
        streets = in_money(streets, placed, year=year, dwelling_type=home.get("dwelling_type"))
    return findings(streets, model, placed, seed=request.seed)


def _with_frontage(streets: gpd.GeoDataFrame, adjustment: Adjustment) -> gpd.GeoDataFrame:
    if "fronted" in streets and streets["fronted"].dtype == bool:
        return streets
    sold_on = class_table(streets, "own").sum(axis=1) > 0
    marks = fronted(streets, sold_on, adjustment.spots[["x", "y"]].to_numpy())
    return with_columns(moved_aside(streets, ["fronted"], "streets"), {"fronted": marks})


def _effects(
    metrics: pd.DataFrame,
    order: np.ndarray,
    adjustment: Adjustment,
    adjusted: np.ndarray,
    request: Request,
) -> tuple[Effects, np.ndarray]:
    """Test the metrics against the mean adjusted price of each segment that has sales.

    Also returns what the supported ones add to the log price of each segment, in `order`.
    """
    features = pd.DataFrame(metrics).iloc[order]
    segment, weight = adjustment.spots["segment"].to_numpy(), adjustment.survey.weights
    sold_on, position = np.unique(segment, return_inverse=True)
    count = np.bincount(position, weight)
    price = np.bincount(position, weight * np.log(adjusted / adjusted[0]).round(8)) / count
    variances = adjustment.survey.variances
    local = sum(variances.terms.get(name, 0) for name in ("segment", "street graph"))
    variance = sale_variance(variances) / count + local
    numeric = features.select_dtypes(["number", "bool"]).iloc[sold_on]
    directions = request.directions or {}
    effects = find_effects(
        numeric, adjustment.ground.middle[sold_on], price, variance, directions, request.seed
    )
    added = effects.contributions(features, np.ones(len(features))).sum(axis=1)
    return effects, added.to_numpy().round(8)
