"""The report and the interactive map."""

import logging
from functools import partial
from typing import TYPE_CHECKING

import geopandas as gpd

from geoposs.io.files import PathLike, check_writable, replacing
from geoposs.steps.model import Model
from geoposs.streets.columns import class_columns
from geoposs.valuation.findings import findings
from geoposs.valuation.result import Result
from geoposs.valuation.summary import direction

if TYPE_CHECKING:
    import folium

    from geoposs.valuation.valuation import Valuation

log = logging.getLogger(__name__)

_TITLE = "Street values"


def valuation_to_report(valuation: "Valuation", path: PathLike, *, title: str = _TITLE) -> None:
    """Write one HTML page that works offline."""
    write_report(valuation, path, title=title)


def to_report(
    streets: gpd.GeoDataFrame,
    path: PathLike,
    *,
    model: Model | None = None,
    sales: gpd.GeoDataFrame | None = None,
    year: int | None = None,
    dwelling_type: str | None = None,
    title: str = _TITLE,
    seed: int = 0,
) -> None:
    """Write one HTML page that works offline: the map, its drivers, and how far to trust it.

    The options are those of `to_gpkg`. The sales give values in money, and stay out of the page.
    Above 150,000 segments the maps are pictures.
    """
    check_writable(path)
    result = findings(streets, model, sales, year=year, dwelling_type=dwelling_type, seed=seed)
    write_report(result, path, title=title)


def write_report(result: Result, path: PathLike, *, title: str = _TITLE) -> None:
    # These import matplotlib, which a GeoPackage does not need.
    from geoposs.report.page import report_page
    from geoposs.valuation.outputs.figures import plot_predicted

    log.info("Writing the report")
    streets, model, summary = result.streets, result.model, result.summary
    drivers = [
        each | {"direction": direction(each["trend"])} for each in summary.get("drivers", [])
    ]
    comparable = "predicted" in streets and summary.get("sales_used")
    page = report_page(
        streets,
        result.shap,
        summary | {"drivers": drivers},
        result.parameters,
        title=title,
        classes=model.classes if model else len(class_columns(streets, "pi")),
        draw_accuracy=partial(plot_predicted, streets, model) if comparable else None,
    )
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")


def explore(
    streets: gpd.GeoDataFrame,
    model: Model | None = None,
    *,
    tiles: str | None = "OpenStreetMap",
    seed: int = 0,
) -> "folium.Map":
    """An interactive map, where a click on a street shows its distribution and its drivers.

    Without `model`, only a stored main driver can be shown. `tiles` names folium's base map, and
    None leaves it out. The map loads Leaflet from the internet; `to_report` works offline.
    """
    from geoposs.report.explorer import check_size, explorer

    check_size(streets)
    if model is None:
        return explorer(streets, None, tiles)
    result = findings(streets, model, seed=seed)
    return explorer(result.streets, result.shap, tiles)
