"""The work behind the front door: adjust the prices, learn from them, and fit the market."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.learning.threads import plain_algebra
from geoposs.market.adjusting import Adjustment
from geoposs.market.assessments import learn_assessments
from geoposs.market.effects.curves import Effects
from geoposs.market.effects.finding import expected_effects, find_effects
from geoposs.market.effects.sample import observations
from geoposs.market.premises import Premises
from geoposs.memory import release_freed_memory
from geoposs.metrics.premises import describe_premises
from geoposs.steps import fit
from geoposs.steps.diagnostics import counts, diagnose, parameters
from geoposs.steps.model import Model
from geoposs.steps.predicting import with_predictions
from geoposs.streets.addresses.gazetteer import Gazetteer
from geoposs.streets.columns import our_columns, without_results
from geoposs.streets.dates import dates_of, years_after
from geoposs.streets.frontage import with_frontage
from geoposs.streets.layout import Layout
from geoposs.streets.pooling import attach_placed
from geoposs.valuation.units import METRIC, metric_home, round_area

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Options:
    """The arguments of `value` that shape the fit. A back-test repeats them."""

    traits: Sequence[str] = ()
    assessments: Sequence[str] = ()
    #: How the cells of some traits are read.
    rules: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    keep: str | Sequence[str] | None = None
    dwelling_type: str | None = None
    max_distance: float | None = None
    features: Sequence[str] | None = None
    directions: Mapping[str, int] | None = None
    has_given_model: bool = False
    method: str = "tempered"
    distributions: str = "likelihood"
    classes: int = 20
    block_size: float | None = None
    seed: int = 0
    area_unit: str = METRIC
    labels: Mapping[str, str] = field(default_factory=dict)


@plain_algebra()
def fit_parts(
    streets: gpd.GeoDataFrame,
    layout: Layout,
    sales: gpd.GeoDataFrame,
    options: Options,
    *,
    home: Mapping[str, Any] | None = None,
    per_area: bool = False,
    model: Model | None = None,
    premises: Premises | Mapping[str, Any] | None = None,
    client: Any = None,
    set_aside: np.ndarray | None = None,
    without: Collection[str] = (),
    gazetteer: Gazetteer | None = None,
    explain: bool = True,
    earlier: "Valuation | None" = None,
) -> dict[str, Any]:
    """The fields of a `Valuation`. `without` names parts of the market to leave out of a study.

    What only has to value homes need not `explain`, and has no drivers, SHAP or Moran's tests.
    An `earlier` valuation of the same streets lends those, its model and its market's variances.
    """
    streets = without_results(streets, "attach")
    placing = ("traits", "dwelling_type", "max_distance", "seed")
    release_freed_memory()
    adjustment = Adjustment(
        streets,
        layout,
        sales,
        set_aside=set_aside,
        without=without,
        gazetteer=gazetteer,
        client=client,
        earlier=earlier.market if earlier else None,
        **{n: getattr(options, n) for n in placing},
    )
    options = replace(options, max_distance=adjustment.max_distance)
    reference = adjustment.usual_home(metric_home(home or {}))
    if options.area_unit != METRIC and "area" in reference.keys() - (home or {}).keys():
        reference["area"] = round_area(reference["area"], options.area_unit)
    placed = adjustment.placed(reference, options.classes)
    attaching = {
        "dwelling_type": options.dwelling_type,
        "per_area": per_area,
        "max_distance": options.max_distance,
        "classes": options.classes,
        "method": options.distributions,
        "adjust": True,
    }
    streets = attach_placed(streets, layout, placed, adjustment.found, attaching)
    streets = with_frontage(streets, layout, *adjustment.sold(layout))
    release_freed_memory()
    is_given = model is not None
    if earlier is not None:
        model, explain = earlier.model, False
    if model is None:
        learning = ("features", "directions", "method", "block_size", "seed")
        model = fit(
            streets, client=client, layout=layout, **{n: getattr(options, n) for n in learning}
        )
        model.settings["traits"] = list(options.traits)
    streets = with_predictions(streets, layout, model)

    adjusted = placed["adjusted_price"].to_numpy()[adjustment.rows]
    held_out = streets["predicted"] if is_given else model.held_out
    release_freed_memory()
    metrics = pd.DataFrame(streets[model.features]).iloc[layout.order]
    metrics, xy = metrics.select_dtypes(["number", "bool"]), adjustment.ground.middle
    spots, effects = adjustment.spots, Effects({}, dict(options.directions or {}))
    observed = observations(
        spots["segment"].to_numpy(), spots[["x", "y"]].to_numpy(), placed.iloc[adjustment.rows]
    )
    if explain:
        log.info("Testing the drivers against placebos")
        effects = find_effects(metrics, xy, observed, effects.directions)
    used = metrics.iloc[:, :0] if "effects" in without else metrics
    proven, doubt = expected_effects(used, xy, observed, effects.directions)
    explained = np.vstack([proven, proven])  # an untested model is not believed
    if held_out is not None and "metrics" not in without:
        points = np.linspace(1, options.classes, 10 * options.classes)
        prices = np.quantile(adjusted, (points - 0.5) / options.classes)
        classes = np.vstack([streets["predicted"], held_out])[:, layout.order]
        explained = np.log(np.interp(classes, points, prices) / adjusted[0]).round(8)
    release_freed_memory()
    if "set" in adjustment.spots and adjustment.spots["set"].notna().mean() > 0.5:
        premises = None  # most sales are in no known building
    elif isinstance(premises, Mapping):  # the layers to describe them from
        buildings = describe_premises(
            layout.lines, adjustment.spots[["x", "y"]].to_numpy(), premises
        )
        premises = None if buildings is None else Premises.of(buildings)
    market = adjustment.fit.market(explained[0], explained[1], proven, premises, doubt)
    sold = sales.iloc[adjustment.rows]
    assessments = learn_assessments(
        sold[list(options.assessments)],
        sold["price"].to_numpy(float),
        years_after(dates_of(sold), market.latest),
        adjustment.fit.held_out,
    )
    market = replace(market, assessments=assessments)
    release_freed_memory()

    figures: dict[str, Any] = {}
    shap, naming = None, {"area_unit": options.area_unit, "labels": dict(options.labels)}
    if explain:
        streets, shap, figures = diagnose(streets, layout, model, options.seed)
    elif earlier is not None:
        tests = earlier.streets.filter(["held_out", *our_columns(earlier.streets, ["clusters"])])
        streets, shap, effects = streets.assign(**tests), earlier.shap, earlier.effects
    return {
        "streets": streets,
        "sales": placed,
        "home": reference,
        "date": market.latest,
        "model": model,
        "shap": shap,
        "summary": counts(streets, placed) | figures | naming,
        "parameters": parameters(streets, placed, model) | {"value": asdict(options)},
        "market": market,
        "effects": effects,
        "gazetteer": adjustment.gazetteer,
    }
