"""The work behind the front door: adjust the prices, learn from them, and fit the market."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.learning.threads import plain_algebra
from geoposs.market.assessments import learn_assessments
from geoposs.market.effects.curves import Effects
from geoposs.market.effects.finding import expected_effects, find_effects
from geoposs.market.effects.sample import observations
from geoposs.market.premises import Premises
from geoposs.memory import release_freed_memory
from geoposs.metrics.premises import describe_premises
from geoposs.sales import Prepared, StreetMap, street_map
from geoposs.sales.placing import sold_places
from geoposs.steps import fit
from geoposs.steps.attaching import attach_prepared
from geoposs.steps.diagnostics import counts, diagnose, parameters
from geoposs.steps.model import Model
from geoposs.steps.predicting import with_predictions
from geoposs.steps.ranking import adjusted_classes, first_fit
from geoposs.streets.columns import without_results
from geoposs.streets.frontage import with_frontage
from geoposs.streets.layout import Layout
from geoposs.valuation.units import METRIC, metric_home, round_area

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Options:
    """The arguments of `value` that shape the fit. A back-test repeats them."""

    features: Sequence[str] | None = None
    directions: Mapping[str, int] | None = None
    has_given_model: bool = False
    #: Whether the streets came with ``fronted``. A record that does not say is taken to mean so.
    has_given_frontage: bool = True
    method: str = "tempered"
    distributions: str = "likelihood"
    classes: int = 20
    block_size: float | None = None
    seed: int = 0
    area_unit: str = METRIC
    labels: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, parameters: Mapping[str, Any]) -> "Options":
        """From ``valuation.parameters``, which also tell how the sales were prepared."""
        asked = parameters["value"]
        return cls(**{f.name: asked[f.name] for f in fields(cls) if f.name in asked})


def map_to_refit(valuation: "Valuation") -> StreetMap:
    """The valuation's map, without the frontage that was inferred from its own sales."""
    streets = valuation.streets
    if not Options.of(valuation.parameters).has_given_frontage:
        streets = streets.drop(columns="fronted", errors="ignore")
    return street_map(streets, valuation.layout)._replace(gazetteer=valuation.gazetteer)


def refitted(valuation: "Valuation", prepared: Prepared, **more: Any) -> "Valuation":
    """Fitted afresh, with the same options, to sales that were prepared on `map_to_refit`."""
    assert prepared.placed.streets is not None
    streets, options = prepared.placed.streets.named.streets, Options.of(valuation.parameters)
    model = valuation.model if options.has_given_model else None
    premises = valuation.market.estimator.corrections.premises
    parts = fit_parts(
        streets, valuation.layout, prepared, options, model=model, premises=premises, **more
    )
    return replace(valuation, **parts)


@plain_algebra()
def fit_parts(
    streets: gpd.GeoDataFrame,
    layout: Layout,
    prepared: Prepared,
    options: Options,
    *,
    home: Mapping[str, Any] | None = None,
    per_area: bool = False,
    model: Model | None = None,
    premises: Premises | Mapping[str, Any] | None = None,
    client: Any = None,
    without: Collection[str] = (),
    explain: bool = True,
) -> dict[str, Any]:
    """The fields of a `Valuation`. `without` names parts of the market to leave out of a study.

    What only has to value homes need not `explain`, and has no drivers, SHAP or Moran's tests.
    """
    streets = without_results(streets, "attach")
    release_freed_memory()
    first, spots = first_fit(prepared, layout, options.seed, without, client)
    rows, findings = prepared.rows, prepared.findings
    reference = first.dwellings.typical(prepared.homes, metric_home(home or {}))
    if options.area_unit != METRIC and "area" in reference.keys() - (home or {}).keys():
        reference["area"] = round_area(reference["area"], options.area_unit)
    prepared = adjusted_classes(prepared, first, reference, options.classes)
    placed, (found, _, on, _, max_distance, _) = prepared.sales, prepared.placed
    assert on is not None, "the sales were prepared on these streets"
    attaching = {"per_area": per_area, "classes": options.classes, "method": options.distributions}
    streets = attach_prepared(streets, layout, prepared, attaching | {"adjust": True})
    streets = with_frontage(streets, layout, *sold_places(found, rows, layout))
    release_freed_memory()
    is_given = model is not None
    if model is None:
        learning = ("features", "directions", "method", "block_size", "seed")
        model = fit(
            streets, client=client, layout=layout, **{n: getattr(options, n) for n in learning}
        )
        model.settings["traits"] = list(findings.traits)
    streets = with_predictions(streets, layout, model)

    adjusted = placed["adjusted_price"].to_numpy()[rows]
    held_out = streets["predicted"] if is_given else model.held_out
    release_freed_memory()
    metrics = pd.DataFrame(streets[model.features]).iloc[layout.order]
    metrics, xy = metrics.select_dtypes(["number", "bool"]), first.ground.middle
    effects = Effects({}, dict(options.directions or {}))
    observed = observations(
        spots["segment"].to_numpy(), spots[["x", "y"]].to_numpy(), placed.iloc[rows]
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
    if "set" in spots and spots["set"].notna().mean() > 0.5:
        premises = None  # most sales are in no known building
    elif isinstance(premises, Mapping):  # the layers to describe them from
        buildings = describe_premises(layout.lines, spots[["x", "y"]].to_numpy(), premises)
        premises = None if buildings is None else Premises.of(buildings)
    market = first.market(explained[0], explained[1], proven, premises, doubt)
    assessed = pd.DataFrame(placed[findings.assessments]).iloc[rows]
    assessments = learn_assessments(assessed, prepared.price, prepared.time, first.held_out)
    market = replace(market, assessments=assessments)
    release_freed_memory()

    figures: dict[str, Any] = {}
    shap, naming = None, {"area_unit": options.area_unit, "labels": dict(options.labels)}
    if explain:
        streets, shap, figures = diagnose(streets, layout, model, options.seed)
    asked = asdict(options) | {
        "traits": findings.traits,
        "assessments": findings.assessments,
        "dwelling_type": prepared.reading.dwelling_type,
        "max_distance": max_distance,
    }
    told = {"rents": prepared.reading.rents, "assessments": [each.name for each in assessments]}
    figures |= {key: fact for key, fact in told.items() if fact}
    return {
        "streets": streets,
        "sales": placed,
        "home": reference,
        "date": market.latest,
        "model": model,
        "shap": shap,
        "summary": counts(streets, placed) | figures | naming,
        "parameters": parameters(streets, placed, model) | {"value": asked},
        "market": market,
        "effects": effects,
        "gazetteer": on.gazetteer,
        "reading": prepared.reading,
    }
