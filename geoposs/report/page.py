"""The report: one page that needs no network and holds no single sale."""

import base64
import io
from collections.abc import Callable
from functools import partial
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from geoposs.metrics import describe
from geoposs.report.charts import trend
from geoposs.report.maps import theme_map
from geoposs.report.payload import MOST_SEGMENTS, payload
from geoposs.report.rendering import render
from geoposs.report.themes import street_themes
from geoposs.report.wording import market, range_name, spoken_unit
from geoposs.streets.columns import meaning_of
from geoposs.streets.crs import metric_crs

# The distribution of fewer sales than this would give their prices away.
FEWEST_SALES = 5
_DRIVERS_SHOWN = 8


def report_page(
    streets: gpd.GeoDataFrame,
    shap: pd.DataFrame | None,
    summary: dict[str, Any],
    parameters: dict[str, Any],
    *,
    title: str,
    classes: int,
    draw_accuracy: Callable[..., object] | None,
) -> str:
    """The page's HTML. Each of the summary's drivers comes with its ``direction`` in words."""
    links = summary.get("dependencies", [])
    has_range = "predicted" in streets and "lower" in streets
    return render(
        "report.html",
        title=title,
        summary=summary,
        parameters=parameters,
        classes=classes,
        per_area=parameters.get("attach", {}).get("per_area"),
        quantile=parameters.get("fit", {}).get("quantile", 0.5),
        market=market(meaning_of(streets)),
        typical=streets["value_money"].median() if "value_money" in streets else None,
        predicted="predicted" in streets,
        tested_here="held_out" in streets,
        range_name=range_name(streets),
        range_width=(streets["upper"] - streets["lower"]).median() if has_range else None,
        accuracy=draw_accuracy and _picture(draw_accuracy, (5.4, 5.2)),
        drivers=[] if shap is None else _drivers(summary.get("drivers", []), streets, shap),
        price_links=[a if b == "price" else b for a, b in links if "price" in (a, b)],
        other_links=[link for link in links if "price" not in link],
        fewest_sales=FEWEST_SALES,
        **_maps(streets, shap),
    )


def _maps(streets: gpd.GeoDataFrame, shap: pd.DataFrame | None) -> dict[str, Any]:
    if "predicted" not in streets and {"median", "n_sales"} <= set(streets.columns):
        # This map shows the sales' own median, which for one sale is its price class.
        streets = streets.assign(median=streets["median"].where(streets["n_sales"] >= FEWEST_SALES))
    themes = street_themes(streets)
    if len(streets) > MOST_SEGMENTS:
        pictures = {
            theme.name: _picture(partial(theme_map, streets, theme), (11, 7.5)) for theme in themes
        }
        return {"pictures": pictures, "most_segments": MOST_SEGMENTS}
    lines = streets.geometry.to_crs(metric_crs(streets)).to_numpy()
    return {
        "themes": [theme.name for theme in themes],
        "streets": payload(streets, lines, 1.0, shap, fewest_sales=FEWEST_SALES),
    }


def _drivers(
    ranked: list[dict[str, Any]], streets: pd.DataFrame, shap: pd.DataFrame
) -> list[dict[str, Any]]:
    """Add each driver's meaning, and its mean effect along the metric, on one scale for all."""
    ranked = ranked[:_DRIVERS_SHOWN]
    names = [driver["metric"] for driver in ranked]
    described = describe(names)
    curves = {
        name: trend(streets[name].to_numpy(float, na_value=np.nan), shap[name].to_numpy(float))
        for name in names
        if pd.api.types.is_numeric_dtype(streets[name])
    }
    curves = {name: (x, y) for name, (x, y) in curves.items() if len(x) > 1 and y.any()}
    height = max((np.abs(y).max() for _, y in curves.values()), default=1)

    def details(name: str) -> dict[str, Any]:
        words = {"meaning": described.at[name, "meaning"]}
        if name not in curves:
            return words
        x, y = curves[name]
        curve = np.column_stack([(x - x[0]) / np.ptp(x), y / height]).tolist()
        unit = spoken_unit(described.at[name, "unit"])
        return words | {"curve": curve, "least": x[0], "most": x[-1], "unit": unit}

    return [driver | details(driver["metric"]) for driver in ranked]


def _picture(draw: Callable[..., object], inches: tuple[float, float]) -> str:
    figure, image = Figure(inches, layout="constrained"), io.BytesIO()
    draw(ax=figure.subplots())
    figure.savefig(image, format="png", dpi=170, bbox_inches="tight", metadata={"Software": None})
    return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
