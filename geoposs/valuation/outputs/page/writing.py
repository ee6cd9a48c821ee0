"""Gathering a result's figures and words into the page."""

from collections.abc import Sequence
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.report.page.base_map import BaseMap
from geoposs.report.page.document import document
from geoposs.report.page.geography import district_shapes, landscape_shapes, street_lines
from geoposs.streets.layout import layout_of
from geoposs.valuation.appraisal import Appraised
from geoposs.valuation.outputs.page.classes import class_figures, class_values
from geoposs.valuation.outputs.page.market import Home, market_values
from geoposs.valuation.outputs.page.places import FEWEST_SALES, Places, named_districts
from geoposs.valuation.outputs.page.sales import latest_sales, sale_counts
from geoposs.valuation.result import Result
from geoposs.valuation.summary import date_in_words


def page(
    result: Result,
    town: Appraised | None,
    words: dict[str, Any],
    *,
    private: bool,
    landscape: gpd.GeoDataFrame | None = None,
    districts: gpd.GeoDataFrame | None = None,
    homes: Sequence[Home] | None = None,
    tiles: BaseMap | None = None,
) -> str:
    """The HTML. Without a `town` it shows classes; if `private`, it gives away no single sale."""
    streets, layout = result.streets, layout_of(result.streets)
    areas = None if districts is None else named_districts(districts)
    data: dict[str, Any] = {
        "lines": street_lines(layout),
        "landscape": None if landscape is None else landscape_shapes(landscape, layout),
    }
    fronted = streets.get("fronted", pd.Series(True, streets.index))
    fronted = fronted.to_numpy(bool) if fronted.dtype == bool else np.ones(len(streets), bool)
    if town is None:
        figures = class_figures(streets, FEWEST_SALES if private else 1)
        is_valued = fronted & figures["value"].notna().to_numpy()
        metres = layout.lines.length.fillna(0).to_numpy().clip(1)
        places = Places(streets, areas, metres * np.where(is_valued, 1, 1e-9))
        data |= class_values(result, places, figures, private)
    else:
        places = Places(streets, areas, town.frontage)
        data |= market_values(town, places, homes)
    if areas is not None:
        hearts = places.shares[-1 - len(areas) : -1] @ layout.centres
        data["districts"] = district_shapes(areas, layout, hearts)
    data |= places.described() | {
        "fronted": fronted.astype(np.uint8),
        "unfamiliar": _unfamiliar(streets) if town is None else None,
        "currency": result.summary.get("currency"),
        "fewest": FEWEST_SALES,
        "counts": sale_counts(streets, places, private),
        "sales": None if private else latest_sales(streets, result.sales),
    }
    notes = [
        result.parameters,
        *(each.attrs for each in (landscape, districts) if each is not None),
    ]
    sources = [source for noted in notes for source in noted.get("sources", [])]
    sources += [tiles.credit] if tiles else []
    facts = {
        "sources": list(dict.fromkeys(sources)),
        "simulated": result.parameters.get("simulated"),
        "lists_sales": data["sales"] is not None,
        "has_market": town is not None,
        "last_sale": town and _last_sale_if_past(town),
        "has_districts": areas is not None,
        "has_history": data.get("history") is not None,
        **{key: data.get(key) for key in ("unit", "classes", "currency", "level", "quantile")},
    }
    return document(data, words | facts, tiles=tiles)


def _last_sale_if_past(town: Appraised) -> str | None:
    latest = town.appraisal.latest
    return date_in_words(latest) if latest and town.time(None) > 0 else None


def _unfamiliar(streets: pd.DataFrame) -> np.ndarray | None:
    if "unfamiliar_metric" not in streets or "unfamiliar" not in streets:
        return None
    return streets["unfamiliar"].isin([True]).to_numpy(np.uint8)
