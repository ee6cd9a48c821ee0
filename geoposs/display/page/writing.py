"""Gathering a valuation's figures and words into the page."""

from collections.abc import Sequence
from typing import Any

import geopandas as gpd

from geoposs.display.page.base_map import BaseMap
from geoposs.display.page.document import document
from geoposs.display.page.doors import door_runs
from geoposs.display.page.geography import district_shapes, landscape_shapes, street_lines
from geoposs.display.page.market import Home, market_values
from geoposs.display.page.places import Places, named_districts
from geoposs.display.page.sales import latest_sales, sale_counts
from geoposs.display.page.vocabulary import vocabulary
from geoposs.display.wording import Naming, date_in_words
from geoposs.language import currency_sign
from geoposs.sales.account import source_in_words
from geoposs.storage.handover import FEWEST_SALES
from geoposs.streets.credits import sources_of
from geoposs.valuation.asking import time_of
from geoposs.valuation.valuation import Valuation


def page(
    valuation: Valuation,
    words: dict[str, Any],
    *,
    private: bool,
    landscape: gpd.GeoDataFrame | None = None,
    districts: gpd.GeoDataFrame | None = None,
    homes: Sequence[Home] | None = None,
    tiles: BaseMap | None = None,
) -> str:
    """The HTML. A `private` page gives no sale away, and needs a `published` valuation."""
    streets, layout = valuation.streets, valuation.layout
    areas = None if districts is None else named_districts(districts)
    data: dict[str, Any] = {
        "lines": street_lines(layout),
        "landscape": landscape_shapes(
            landscape, layout, is_real=not valuation.parameters.get("simulated")
        ),
        "vocabulary": vocabulary(valuation),
        "curves": [driver["curve"] for driver in words.get("drivers", ())],
    }
    places = Places(streets, layout, areas, valuation.frontage, valuation.city)
    data |= market_values(valuation, places, homes, private)
    if areas is not None:
        hearts = places.shares[places.of_districts] @ layout.centres
        data["districts"] = district_shapes(areas, layout, hearts)
    data |= places.described() | {
        "currency": valuation.summary.get("currency"),
        "fewest": FEWEST_SALES,
        "counts": sale_counts(streets, places, private),
        "sales": None
        if private
        else latest_sales(streets, valuation.sales, Naming.of(valuation.summary)),
    }
    data["doors"] = door_runs(valuation, data["names"][: data["streets"]], private)
    sources = [*valuation.parameters.get("sources", []), *sources_of(landscape, districts)]
    sources += [tiles.credit] if tiles else []
    latest = valuation.market.latest
    facts = {
        "sources": list(dict.fromkeys(map(source_in_words, sources))),
        "simulated": valuation.parameters.get("simulated"),
        "private": private,
        "fewest": FEWEST_SALES,
        "lists_sales": data["sales"] is not None,
        "last_sale": date_in_words(latest) if latest and time_of(valuation) > 0 else None,
        "has_districts": areas is not None,
        "has_history": data.get("history") is not None,
        "has_doors": data["doors"] is not None,
        "currency": data["currency"] and currency_sign(data["currency"]),
        "level": valuation.level,
    }
    return document(data, words | facts, tiles=tiles)
