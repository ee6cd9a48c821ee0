"""What is said of streets and their model: the metrics' importance, Moran's tests and counts."""

import logging
from importlib.metadata import version
from typing import Any

import geopandas as gpd
import pandas as pd

from geoposs.errors import InputError, warn
from geoposs.learning.explanation import contributions, rank_drivers
from geoposs.memory import release_freed_memory
from geoposs.metrics import catalogue, describe
from geoposs.sales import prepare, street_map
from geoposs.sales.status import set_aside_counts
from geoposs.steps.fitting import metric_names
from geoposs.steps.model import Model
from geoposs.steps.predicting import predict
from geoposs.steps.ranking import raw_classes
from geoposs.streets import clusters
from geoposs.streets.autocorrelation import residual_test
from geoposs.streets.columns import class_columns, class_table, with_columns, with_results
from geoposs.streets.layout import Layout
from geoposs.streets.towns import town_name

log = logging.getLogger(__name__)

_LIBRARIES = ("geoposs", "geopandas", "shapely", "momepy", "esda", "numpy")
_MOST_IMPORTANT = 10
_SHUFFLES = 199
_TOLD_OF_READING = (
    "crs",
    "decimal",
    "columns",
    "units",
    "dates",
    "location",
    "currency",
    "source",
    "notes",
    "sales",
    "without_point",
    "words",
    "joined",
    "ranges",
)


def gathered(
    streets: gpd.GeoDataFrame,
    model: Model | None,
    sales: gpd.GeoDataFrame | None,
    seed: int,
    placing: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """The tables and figures of the paper's steps, as far as those have been taken."""
    layout = Layout(streets)
    if model is not None:
        streets = predict(streets, model, layout=layout)
    streets, shap, figures = diagnose(streets, layout, model, seed)
    if sales is not None and not {"status", "price_class"} <= set(sales):
        attached = streets.attrs.get("attach", {})
        asked = {name: attached.get(name) for name in ("dwelling_type", "max_distance", "keep")}
        prepared = prepare(sales, street_map(streets, layout, **(placing or {})), **asked)
        classes = len(class_columns(streets, "own")) or 20
        sales = raw_classes(prepared, classes, bool(attached.get("per_area"))).sales
    return {
        "streets": streets,
        "sales": sales,
        "model": model,
        "shap": shap,
        "summary": counts(streets, sales) | figures,
        "parameters": parameters(streets, sales, model),
    }


def diagnose(
    streets: gpd.GeoDataFrame, layout: Layout, model: Model | None, seed: int
) -> tuple[gpd.GeoDataFrame, pd.DataFrame | None, dict[str, Any]]:
    """The streets, which have `model`'s predictions, with their clusters; SHAP; and figures."""
    figures: dict[str, Any] = {}
    shap = None
    if model is not None:
        if (held_out := model.held_out_for(streets)) is not None:
            streets = with_columns(streets, {"held_out": held_out})
        log.info("Explaining the predictions")
        shap, baseline = contributions(model.regressor, streets, seed=seed)
        figures = model.scores | {
            "scored_here": held_out is not None,
            "shap_baseline": baseline,
            "importance": _importance(shap, streets),
            "unfamiliar_segments": int(streets["unfamiliar"].sum()),
        }
    if {"unfamiliar_metric", "residual"} <= set(streets) and streets["residual"].notna().any():
        log.info("Testing the residuals")
        release_freed_memory(len(streets))
        streets, tests = _test_residuals(streets, layout, model, seed)
        figures |= tests
    return streets, shap, figures


def counts(streets: gpd.GeoDataFrame, sales: gpd.GeoDataFrame | None) -> dict[str, Any]:
    """Of the segments and their metrics, and of what became of the sales."""
    return {"segments": len(streets)} | _metric_counts(streets) | _sales_figures(streets, sales)


def _metric_counts(streets: gpd.GeoDataFrame) -> dict[str, int]:
    """How many metrics there are, and how many more need an input that none of them shows."""
    if not (names := metric_names(streets.columns)):
        return {}
    inputs = catalogue()["input"]
    given = {"streets", *inputs.reindex(names).dropna()}
    return {"metrics": len(names), "metrics_left_out": int((~inputs.isin(given)).sum())}


def _importance(shap: pd.DataFrame, streets: gpd.GeoDataFrame) -> list[dict[str, Any]]:
    top = rank_drivers(shap, streets).head(_MOST_IMPORTANT).query("effect > 0")
    labels = describe(top.index)["label"]
    return top.assign(label=labels).reset_index().to_dict("records")


def _test_residuals(
    streets: gpd.GeoDataFrame, layout: Layout, model: Model | None, seed: int
) -> tuple[gpd.GeoDataFrame, dict[str, Any]]:
    """Moran's tests, on held-out predictions if there are any, since fitted ones overfit."""
    names = [streets.geometry.name, "n_sales", "predicted", "residual"]
    tested = streets[[*names, *class_columns(streets, "own")]]
    is_held_out = model is not None and "held_out" in streets
    if is_held_out:
        residual = streets["residual"] + streets["predicted"] - streets["held_out"]
        tested = tested.assign(residual=residual, predicted=streets["held_out"])
    figures: dict[str, Any] = {}
    try:
        streets = with_results(streets, "clusters", dict(clusters(tested, layout=layout).items()))
        if model is None or not is_held_out:
            return streets, figures
        scored = streets["n_sales"] >= model.scores["scored_from_sales"]
        test = residual_test(
            tested.assign(residual=residual.where(scored)), layout, _SHUFFLES, seed
        )
        figures = {f"moran_{key}": figure for key, figure in test.items()}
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
    if placed_by := streets.attrs.get("attach", {}).get("placed_by"):
        figures["placed_by"] = placed_by
    if sales is not None and "columns" in sales.attrs:
        figures["columns"] = sales.attrs["columns"]
    if sales is not None and (read := sales.attrs.get("read")):
        figures["reading"] = {key: read[key] for key in _TOLD_OF_READING if key in read}
        if "rows" in read:
            figures |= {"rows_read": read["rows"], "rows_merged": read["merged"]}
            figures["rows_set_aside"] = read["set_aside"]
        if read.get("currency"):
            figures["currency"] = read["currency"]
    return figures


def parameters(
    streets: gpd.GeoDataFrame, sales: gpd.GeoDataFrame | None, model: Model | None
) -> dict[str, Any]:
    """What each step was asked for, the data's sources, and the libraries' versions."""
    import xgboost

    steps = ("segments", "measure", "attach", "predict")
    read = {} if sales is None else sales.attrs.get("read", {})
    return {
        "sources": [*streets.attrs.get("sources", []), *filter(None, [read.get("source")])],
        **({"simulated": True} if streets.attrs.get("simulated") else {}),
        "town": town_name(sales, streets),
        **{step: streets.attrs[step] for step in steps if step in streets.attrs},
        **({} if model is None else {"fit": model.settings}),
        "versions": {name: version(name) for name in _LIBRARIES} | {"xgboost": xgboost.__version__},
    }
