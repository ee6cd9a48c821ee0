"""From valued streets to a result: drivers, residual clusters, money and the figures."""

import logging
from importlib.metadata import version
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.errors import InputError, warn
from geoposs.learning.explanation import contributions, main_drivers, rank_drivers
from geoposs.metrics import describe
from geoposs.possibility import sample_quantile
from geoposs.steps.model import Model
from geoposs.steps.money import in_money
from geoposs.steps.predicting import predict
from geoposs.streets import clusters, moran, place_sales
from geoposs.streets.placement import PLACING_OPTIONS
from geoposs.streets.pooling import class_columns, class_table, with_columns
from geoposs.valuation.result import Result

log = logging.getLogger(__name__)

_LIBRARIES = ("geoposs", "geopandas", "shapely", "momepy", "esda", "numpy")
_TOP_DRIVERS = 10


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
    summary: dict[str, Any] = {"segments": len(streets)}
    if measured := streets.attrs.get("measure"):
        summary["metrics"] = measured["metrics"]
        summary["metrics_left_out"] = sum(map(len, measured["left_out"].values()))
    shap = None
    if model is not None:
        streets = _valued_by(streets, model)
        log.info("Explaining the predictions")
        shap, baseline = contributions(model.regressor, streets, seed=seed)
        streets = with_columns(streets, dict(main_drivers(shap).items()))
        summary |= model.scores | {"shap_baseline": baseline, "drivers": _drivers(shap, streets)}
        summary["unfamiliar_segments"] = int(streets["unfamiliar"].sum())
    if "residual" in streets and streets["residual"].notna().any():
        log.info("Testing the residuals")
        streets, tests = _test_residuals(streets, model, seed)
        summary |= tests
    if sales is not None:
        if "status" not in sales or "price_class" not in sales:
            attached = streets.attrs.get("attach", {})
            options = {name: attached[name] for name in PLACING_OPTIONS if name in attached}
            sales = place_sales(streets, sales, **options)
        if "value" in streets and ("value_money" not in streets or year or dwelling_type):
            streets = in_money(streets, sales, year=year, dwelling_type=dwelling_type)
    summary |= _sales_figures(streets, sales)
    return Result(streets, sales, model, shap, summary, _parameters(streets, model))


def _valued_by(streets: gpd.GeoDataFrame, model: Model) -> gpd.GeoDataFrame:
    """Keep predictions that are this model's, with their level; replace any others."""
    done = {"predicted", "unfamiliar"} <= set(streets.columns)
    if not (done and np.allclose(streets["predicted"], model.predict(streets))):
        stale = ["value_money", "lower_money", "upper_money", "held_out"]
        streets = predict(streets.drop(columns=stale, errors="ignore"), model)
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
    tested = streets[[streets.geometry.name, "residual"]]
    figures: dict[str, Any] = {}
    try:
        if model is None or "held_out" not in streets:
            return with_columns(streets, dict(clusters(tested).items())), figures
        shift = streets["predicted"] - streets["held_out"]
        tested = tested.assign(residual=streets["residual"] + shift)
        streets = with_columns(streets, dict(clusters(tested).items()))

        scored = streets["n_sales"] >= model.scores["scored_from_sales"]
        own = sample_quantile(class_table(streets, "own"), model.settings["quantile"])
        residuals = {"moran": tested["residual"], "own_moran": own - streets["held_out"]}
        for name, residual in residuals.items():
            test = moran(tested.assign(residual=residual.where(scored)), seed=seed)
            figures |= {
                f"{name}_i": float(test.I),
                f"{name}_p": float(test.p_sim),
                f"{name}_segments": int(test.n),
                f"{name}_isolated": test.n_isolated,
            }
    except InputError as undefined:
        warn(str(undefined))
    return streets, figures


def _sales_figures(streets: gpd.GeoDataFrame, sales: gpd.GeoDataFrame | None) -> dict[str, Any]:
    if not class_columns(streets, "own"):
        return {}
    figures: dict[str, Any] = {
        "sales_used": int(class_table(streets, "own").sum()),
        "segments_with_sales": int((streets["n_sales"] > 0).sum()),
        "sales_set_aside": streets.attrs.get("attach", {}).get("set_aside", {}),
    }
    if sales is not None and (read := sales.attrs.get("read")):
        figures |= {
            "rows_read": read["rows"],
            "rows_merged": read["merged"],
            "rows_set_aside": read["set_aside"],
        }
    return figures


def _parameters(streets: gpd.GeoDataFrame, model: Model | None) -> dict[str, Any]:
    import xgboost

    steps = ("segments", "measure", "attach", "predict", "money")
    return {
        **{step: streets.attrs[step] for step in steps if step in streets.attrs},
        **({} if model is None else {"fit": model.settings}),
        "versions": {name: version(name) for name in _LIBRARIES} | {"xgboost": xgboost.__version__},
    }
