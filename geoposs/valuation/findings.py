"""From valued streets to a result: drivers, residual clusters, money and the figures."""

import logging
from importlib.metadata import version
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.errors import InputError, warn
from geoposs.learning.explanation import main_drivers, rank_drivers
from geoposs.memory import release_freed_memory
from geoposs.metrics import catalogue, describe
from geoposs.possibility import sample_quantile
from geoposs.steps import in_money, predict
from geoposs.steps.fitting import metric_names
from geoposs.steps.model import Model
from geoposs.steps.predicting import shap_of
from geoposs.streets import clusters, place_sales
from geoposs.streets.autocorrelation import moran_figures
from geoposs.streets.columns import (
    class_columns,
    class_table,
    meaning_of,
    with_columns,
    with_results,
)
from geoposs.streets.layout import layout_of
from geoposs.streets.placement import USUAL_DISTANCE, set_aside_counts
from geoposs.valuation.result import Result

log = logging.getLogger(__name__)

_LIBRARIES = ("geoposs", "geopandas", "shapely", "momepy", "esda", "numpy")
_TOP_DRIVERS = 10
_TOLD_OF_READING = ("columns", "units", "dates", "location", "currency", "source", "notes")


def findings(
    streets: gpd.GeoDataFrame,
    model: Model | None = None,
    sales: gpd.GeoDataFrame | None = None,
    *,
    year: int | None = None,
    dwelling_type: str | None = None,
    seed: int = 0,
) -> Result:
    """Gather all that can be said of the streets with what is given.

    A model adds predictions, if they are missing, and explanations; sales add their own layer and
    values in the money of `year` and `dwelling_type`.
    """
    _shared_by_the_steps = layout_of(streets)
    summary: dict[str, Any] = {"segments": len(streets)} | _metric_counts(streets)
    shap = None
    if model is not None:
        streets = _valued_by(streets, model)
        log.info("Explaining the predictions")
        shap, baseline = shap_of(streets, model, seed)
        streets = with_results(streets, "explain", dict(main_drivers(shap).items()))
        summary |= model.scores | {"shap_baseline": baseline, "drivers": _drivers(shap, streets)}
        summary["unfamiliar_segments"] = int(streets["unfamiliar"].sum())
    if (
        "unfamiliar_metric" in streets
        and "residual" in streets
        and streets["residual"].notna().any()
    ):
        log.info("Testing the residuals")
        release_freed_memory()
        streets, tests = _test_residuals(streets, model, seed)
        summary |= tests
    meaning = meaning_of(streets)
    if sales is not None:
        if not {"status", "price_class"} <= set(sales.columns):
            sales = place_sales(
                streets,
                sales,
                dwelling_type=meaning.dwelling_type,
                per_area=bool(meaning.per_area),
                max_distance=meaning.max_distance or USUAL_DISTANCE,
                classes=len(class_columns(streets, "own")) or 20,
            )
        is_valued = {"value", "unfamiliar_metric"} <= set(streets.columns)
        if is_valued and (
            year or dwelling_type or not ("value_money" in streets or meaning.adjusted)
        ):
            streets = in_money(streets, sales, year=year, dwelling_type=dwelling_type)
    summary |= _sales_figures(streets, sales)
    return Result(streets, sales, model, shap, summary, _parameters(streets, sales, model))


def _metric_counts(streets: gpd.GeoDataFrame) -> dict[str, int]:
    """How many metrics there are, and how many more need an input that none of them shows."""
    if not (names := metric_names(streets.columns)):
        return {}
    inputs = catalogue()["input"]
    given = {"streets", *inputs.reindex(names).dropna()}
    return {"metrics": len(names), "metrics_left_out": int((~inputs.isin(given)).sum())}


def _valued_by(streets: gpd.GeoDataFrame, model: Model) -> gpd.GeoDataFrame:
    """Keep predictions that are this model's, with their level; replace any others."""
    done = {"predicted", "unfamiliar", "unfamiliar_metric"} <= set(streets.columns)
    if not (done and np.allclose(streets["predicted"], model.predict(streets))):
        streets = predict(streets, model)
    if (held_out := model.held_out_for(streets)) is not None:
        streets = with_columns(streets, {"held_out": held_out})
    return streets


def _drivers(shap: pd.DataFrame, streets: gpd.GeoDataFrame) -> list[dict[str, Any]]:
    top = rank_drivers(shap, streets).head(_TOP_DRIVERS).query("effect > 0")
    labels = describe(top.index)["label"]
    return top.assign(label=labels).reset_index().to_dict("records")


def _test_residuals(
    streets: gpd.GeoDataFrame, model: Model | None, seed: int
) -> tuple[gpd.GeoDataFrame, dict[str, Any]]:
    """Moran's tests, on held-out predictions where there are some: fitted ones flatter."""
    counts = class_columns(streets, "own")
    tested = streets[[streets.geometry.name, "predicted", "residual", *counts]]
    figures: dict[str, Any] = {}
    try:
        if model is None or "held_out" not in streets:
            return with_results(streets, "clusters", dict(clusters(tested).items())), figures
        residual = streets["residual"] + streets["predicted"] - streets["held_out"]
        tested = tested.assign(residual=residual, predicted=streets["held_out"])
        streets = with_results(streets, "clusters", dict(clusters(tested).items()))

        scored = streets["n_sales"] >= model.scores["scored_from_sales"]
        own = sample_quantile(class_table(streets, "own"), model.settings["quantile"])
        tested = tested.assign(residual=residual.where(scored))
        tested["unpooled"] = (own - streets["held_out"]).where(scored)
        for name, column in (("moran", "residual"), ("own_moran", "unpooled")):
            found = moran_figures(tested, column, seed)
            figures |= {f"{name}_{key}": figure for key, figure in found.items()}
    except InputError as undefined:
        warn(str(undefined))
    return streets, figures


def _sales_figures(streets: gpd.GeoDataFrame, sales: gpd.GeoDataFrame | None) -> dict[str, Any]:
    if not class_columns(streets, "own"):
        return {}
    figures: dict[str, Any] = {
        "sales_used": int(class_table(streets, "own").sum()),
        "segments_with_sales": int((streets["n_sales"] > 0).sum()),
        "sales_set_aside": streets.attrs.get("attach", {}).get("set_aside", {})
        if sales is None
        else set_aside_counts(sales["status"]),
    }
    if sales is not None and (read := sales.attrs.get("read")):
        figures |= {
            "rows_read": read["rows"],
            "rows_merged": read["merged"],
            "rows_set_aside": read["set_aside"],
            "reading": {key: read[key] for key in _TOLD_OF_READING if key in read},
        }
        if read.get("currency"):
            figures["currency"] = read["currency"]
    return figures


def _parameters(
    streets: gpd.GeoDataFrame, sales: gpd.GeoDataFrame | None, model: Model | None
) -> dict[str, Any]:
    import xgboost

    steps = ("segments", "measure", "attach", "predict", "money")
    read = {} if sales is None else sales.attrs.get("read", {})
    return {
        "sources": [*streets.attrs.get("sources", []), *filter(None, [read.get("source")])],
        **({"simulated": True} if streets.attrs.get("simulated") else {}),
        **{step: streets.attrs[step] for step in steps if step in streets.attrs},
        **({} if model is None else {"fit": model.settings}),
        "versions": {name: version(name) for name in _LIBRARIES} | {"xgboost": xgboost.__version__},
    }
