"""The fit behind `value`: the market, and the paper's steps beside it."""

import logging
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.data_schemas.sales import FIT_COLUMNS
from geoposs.learning.threads import on_one_core, plain_algebra
from geoposs.market.adjustment import Adjustment, Sales
from geoposs.market.buildings import BuildingForm
from geoposs.market.effects.curves import Effects
from geoposs.market.effects.finding import find_effects
from geoposs.market.effects.sample import observations
from geoposs.market.fitting import fit_market
from geoposs.market.land import fit_land, map_of_homes
from geoposs.market.market import Market
from geoposs.market.setting import Setting
from geoposs.market.vagueness import has_point
from geoposs.memory import release_freed_memory
from geoposs.metrics import describe
from geoposs.metrics.buildings import describe_buildings
from geoposs.sales import Prepared, StreetMap, street_map
from geoposs.sales.placing import sold_places
from geoposs.steps.adjusting import market_sales, warn_of_unused
from geoposs.steps.attaching import attach_prepared
from geoposs.steps.diagnostics import counts, diagnose, parameters
from geoposs.steps.fitting import feature_frame, fit
from geoposs.steps.model import Model
from geoposs.steps.predicting import with_predictions
from geoposs.steps.ranking import adjusted_classes
from geoposs.streets.columns import without_results
from geoposs.streets.frontage import with_frontage
from geoposs.streets.layout import Layout
from geoposs.valuation.units import METRIC, metric_home, round_area

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

log = logging.getLogger(__name__)

# The steps run beside the market only for so many sales. In a town they would just take turns at
# the interpreter's lock, and a region's patches use the cores and the memory already.
_SALES_BESIDE = range(5_000, 200_000)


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
    buildings = valuation.market.estimator.corrections.buildings
    more["homes_map"] = valuation.market.setting
    parts = fit_parts(
        streets, valuation.layout, prepared, options, model=model, buildings=buildings, **more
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
    buildings: BuildingForm | Mapping[str, Any] | None = None,
    client: Any = None,
    explain: bool = True,
    homes_map: Setting | None = None,
) -> dict[str, Any]:
    """The fields of a `Valuation`. `buildings` may be the layers to describe them from.

    What only has to value homes need not `explain`: it has no model, drivers, SHAP or tests.
    Plots with no homes beside them may be given an earlier `homes_map`.
    """
    streets, sales = without_results(streets, "attach"), market_sales(prepared)
    metrics = metrics_of(streets, layout, options, model)
    release_freed_memory(len(streets))

    def steps(ranked: Prepared) -> dict[str, Any]:
        parts = attached(streets, layout, ranked, options, per_area)
        release_freed_memory(len(streets))
        return explained(parts, layout, sales, options, model, client) if explain else parts

    # The paper's steps and the drivers change no value, so they run beside the market.
    with ThreadPoolExecutor(2, initializer=on_one_core) as beside:
        found: list[Callable[[], dict[str, Any]]] = []

        def planned(job: Callable[[], Any]) -> Callable[[], Any]:
            if len(sales.homes) in _SALES_BESIDE:
                return beside.submit(job).result
            return lambda: beside.submit(job).result()

        def start(adjustment: Adjustment) -> None:
            warn_of_unused(sales, adjustment.dwellings)
            reference = _reference(adjustment, prepared, home or {}, options)
            ranked = adjusted_classes(prepared, adjustment.prices(reference), options.classes)
            jobs: list[Callable[[], Any]] = [partial(steps, ranked), lambda: {"home": reference}]
            jobs += [partial(with_effects, metrics, ranked, sales, options)] * explain
            found.extend(map(planned, jobs))

        if prepared.is_land:
            market, in_the_fit = fit_land(sales, homes_map, options.seed, start)
        else:
            market, in_the_fit = fit_market(
                sales,
                metrics=metrics,
                directions=options.directions,
                buildings=planned(partial(_building_form, buildings, layout, sales)),
                seed=options.seed,
                client=client,
                when_adjusted=start,
            )
        land, of_plots = land_beside(prepared, market, sales, options.seed)
        parts: dict[str, Any] = {}
        for job in found:
            release_freed_memory(len(streets))
            parts |= job()
    release_freed_memory(len(streets))

    assert prepared.placed.streets is not None, "the sales were prepared on these streets"
    asked = asdict(options) | {
        "traits": list(sales.traits),
        "assessments": list(sales.assessments),
        "dwelling_type": prepared.reading.dwelling_type,
        "max_distance": prepared.placed.max_distance,
    }
    told = {"rents": prepared.reading.rents, "assessments": [a.name for a in market.assessments]}
    naming = {"area_unit": options.area_unit, "labels": dict(options.labels)}
    figures = parts["summary"] | {key: fact for key, fact in told.items() if fact} | naming
    figures |= {} if of_plots is None else {"plots_used": len(of_plots)}
    in_the_fit = pd.concat([in_the_fit.set_axis(prepared.rows), of_plots])
    fits = in_the_fit.reindex(range(len(prepared.sales))).to_numpy().T
    streets = parts["streets"]
    placed = parts["sales"].assign(**dict(zip(FIT_COLUMNS, fits.round(8), strict=True)))
    return parts | {
        "sales": placed,
        "date": market.latest,
        "summary": counts(streets, placed) | figures,
        "parameters": parameters(streets, placed, parts["model"]) | {"value": asked},
        "market": market,
        "land_market": land,
        "gazetteer": prepared.placed.streets.gazetteer,
        "reading": prepared.reading,
        "partitions": {},
    }


def land_beside(
    prepared: Prepared, market: Market, homes: Sales, seed: int
) -> tuple[Market | None, pd.DataFrame | None]:
    """The market of the plots beside some `homes`, and their part in its fit, by position."""
    if (plots := prepared.plots) is None:
        return None, None
    land, in_the_fit = fit_land(sold := market_sales(plots), map_of_homes(market, homes), seed)
    warn_of_unused(sold, land.dwellings)
    return land, in_the_fit.set_axis(plots.rows)


def _building_form(
    given: BuildingForm | Mapping[str, Any] | None, layout: Layout, sales: Sales
) -> BuildingForm | None:
    if not has_point(sales.spots).mean() >= 0.5:
        return None
    if not isinstance(given, Mapping):
        return given
    found = describe_buildings(layout.lines, sales.spots[["x", "y"]].to_numpy(), given)
    return None if found is None else BuildingForm.of(found)


def _reference(
    adjustment: Adjustment, prepared: Prepared, given: Mapping[str, Any], options: Options
) -> dict[str, Any]:
    """The `given` home, completed with what is usual. A usual area is round in the unit shown."""
    home = adjustment.dwellings.typical(prepared.homes, metric_home(given))
    if options.area_unit != METRIC and "area" in home.keys() - given.keys():
        home["area"] = round_area(home["area"], options.area_unit)
    return home


def metrics_of(
    streets: gpd.GeoDataFrame, layout: Layout, options: Options, model: Model | None
) -> pd.DataFrame:
    """Indexed by the ground's segments, but not sorted by them: a region's copy would be large."""
    features = model.features if model else options.features
    return (
        feature_frame(streets, features)
        .select_dtypes(["number", "bool"])
        .set_axis(np.argsort(layout.order))
    )


def attached(
    streets: gpd.GeoDataFrame, layout: Layout, ranked: Prepared, options: Options, per_area: bool
) -> dict[str, Any]:
    """The streets with their possibility distributions, and nothing learned from them."""
    attaching = {"per_area": per_area, "classes": options.classes, "method": options.distributions}
    # The paper's family of deciles would rule out the true median of a street with two markets.
    attaching |= {"family": "any", "adjust": True}
    streets = attach_prepared(streets, layout, ranked, attaching)
    streets = with_frontage(streets, layout, *sold_places(ranked.placed.found, ranked.rows, layout))
    unexplained = {"model": None, "shap": None, "effects": Effects({}, {})}
    return {"streets": streets, "sales": ranked.sales, "summary": {}, **unexplained}


def explained(
    parts: dict[str, Any],
    layout: Layout,
    sales: Sales,
    options: Options,
    model: Model | None = None,
    client: Any = None,
) -> dict[str, Any]:
    """The `attached` parts with the paper's model, its predictions, SHAP and Moran's test."""
    streets = parts["streets"]
    if model is None:
        names = ("features", "directions", "method", "block_size", "seed")
        model = fit(
            streets, client=client, layout=layout, **{n: getattr(options, n) for n in names}
        )
        model.settings["traits"] = list(sales.traits)
    streets = with_predictions(streets, layout, model)
    streets, shap, figures = diagnose(streets, layout, model, options.seed)
    return parts | {"streets": streets, "model": model, "shap": shap, "summary": figures}


def with_effects(
    metrics: pd.DataFrame, ranked: Prepared, sales: Sales, options: Options
) -> dict[str, Any]:
    log.info("Testing the drivers against placebos")
    segment, xy = sales.spots["segment"].to_numpy(), sales.spots[["x", "y"]].to_numpy()
    observed = observations(segment, xy, ranked.sales.iloc[ranked.rows])
    directions, themes = dict(options.directions or {}), describe(list(metrics))["theme"].to_dict()
    return {"effects": find_effects(metrics, sales.ground.middle, observed, directions, themes)}
