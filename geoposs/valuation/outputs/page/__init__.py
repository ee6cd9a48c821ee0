"""The report and the interactive map, which are one page with more or fewer words."""

import logging
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import pandas as pd

from geoposs.errors import InputError, LimitError, warn
from geoposs.io.files import PathLike, check_writable
from geoposs.report.page.base_map import base_map
from geoposs.report.page.explorer import Explorer
from geoposs.steps.model import Model
from geoposs.valuation.appraisal import Appraised
from geoposs.valuation.findings import findings
from geoposs.valuation.outputs.page.words import place_name, report_words
from geoposs.valuation.outputs.page.writing import page
from geoposs.valuation.result import Result

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

log = logging.getLogger(__name__)

_TITLE = "Street values"
MOST_SEGMENTS = 1_000_000


def valuation_to_report(
    valuation: "Valuation",
    path: PathLike,
    *,
    title: str | None = None,
    landscape: gpd.GeoDataFrame | None = None,
    districts: gpd.GeoDataFrame | None = None,
    homes: Sequence[Mapping[str, Any]] | None = None,
    sales: bool = True,
    backtest: bool | pd.DataFrame = False,
) -> None:
    """Write the report: one HTML file with a map, which needs no network.

    Parameters
    ----------
    title
        By default it names the town, if a column of the sales or the streets does.
    landscape
        Parks, water and railways to draw, as given to `measure`.
    districts
        Polygons with names. The map shows them, and a table gives their values.
    homes
        The homes that readers can pick besides the reference home, each as for `at`. By default,
        a few usual ones.
    sales
        With False, no single sale is in the file. Choose that for a page that will be published.
    backtest
        With True, the page says how far to trust it from `backtest`, which takes as long as `value`
        did. A table that `backtest` returned at the valuation's level will also do.

    Examples
    --------
    >>> from pathlib import Path
    >>> valuation.to_report("report.html", landscape=town.landscape, sales=False)
    >>> "No single sale is in this page" in Path("report.html").read_text(encoding="utf-8")
    True
    """
    check_writable(path)
    _warn_if_large(valuation.streets)
    if not isinstance(sales, bool):
        raise InputError("`sales` is True or False here, since a valuation holds its own sales.")
    tested = backtest if isinstance(backtest, pd.DataFrame) else None
    if tested is None and backtest:
        tested = valuation.backtest()
    log.info("Writing the report")
    place = place_name(valuation)
    title = title or f"What homes are worth{f' in {place}' if place else ''}, street by street"
    words = report_words(valuation, tested, not sales) | {"title": title}
    options: dict[str, Any] = {"landscape": landscape, "districts": districts, "homes": homes}
    html = page(valuation, _town(valuation, homes), words, private=not sales, **options)
    Explorer(html).save(path)


def valuation_explore(
    valuation: "Valuation",
    *,
    landscape: gpd.GeoDataFrame | None = None,
    districts: gpd.GeoDataFrame | None = None,
    homes: Sequence[Mapping[str, Any]] | None = None,
    tiles: str | None = None,
) -> Explorer:
    """Return the report's map, with its search and its cards, for a notebook to show.

    The options are those of `to_report`. Nothing is fetched unless `tiles` asks for a base map, by
    a name such as ``"OpenStreetMap"`` or an address with ``{z}``, ``{x}`` and ``{y}``.

    >>> view = valuation.explore(landscape=town.landscape, homes=[{"area": 100}])
    >>> view._repr_html_().startswith("<iframe")
    True
    >>> view.save("map.html")
    """
    _refuse_if_large(valuation.streets)
    options: dict[str, Any] = {"landscape": landscape, "districts": districts, "homes": homes}
    town, words = _town(valuation, homes), {"title": _title(valuation)}
    return Explorer(page(valuation, town, words, private=False, tiles=base_map(tiles), **options))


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
    """Write the report for streets at any stage of the steps: one HTML file that works offline.

    The options are those of `to_gpkg`. The sales give values in money, and stay out of the page.
    `Valuation.to_report` can also show other homes, change over time and districts.

    >>> import geoposs, pathlib
    >>> town = geoposs.simulate_town(size=200)
    >>> town.streets.poss.attach(town.sales).poss.to_report("sales.html", title="Where sales rank")
    >>> "<h1>Where sales rank</h1>" in pathlib.Path("sales.html").read_text(encoding="utf-8")
    True
    """
    check_writable(path)
    _warn_if_large(streets)
    result = findings(streets, model, sales, year=year, dwelling_type=dwelling_type, seed=seed)
    log.info("Writing the report")
    words = report_words(result, None, True) | {"title": title}
    Explorer(page(result, None, words, private=True)).save(path)


def explore(
    streets: gpd.GeoDataFrame,
    model: Model | None = None,
    *,
    tiles: str | None = "OpenStreetMap",
    seed: int = 0,
) -> Explorer:
    """Return an interactive map, where a click on a street shows its distribution and reasons.

    Without `model`, only a stored main driver can be shown. `tiles` is a base map's name, an
    address with ``{z}``, ``{x}`` and ``{y}``, or None. Nothing else is fetched, so with no network
    the streets are drawn on a plain ground.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=200)
    >>> town.streets.poss.attach(town.sales).poss.explore().save("map.html")
    """
    _refuse_if_large(streets)
    base = base_map(tiles)
    if model is None:
        noted = {
            key: streets.attrs[key] for key in ("sources", "simulated") if key in streets.attrs
        }
        result = Result(streets, parameters=noted)
    else:
        result = findings(streets, model, seed=seed)
    return Explorer(page(result, None, {"title": _title(result)}, private=False, tiles=base))


def _refuse_if_large(streets: gpd.GeoDataFrame) -> None:
    if len(streets) > MOST_SEGMENTS:
        raise LimitError(
            f"An interactive map holds up to {MOST_SEGMENTS:,} segments, and these are "
            f"{len(streets):,}. Explore a part, such as streets.cx[x0:x1, y0:y1], or use to_gpkg()."
        )


def _warn_if_large(streets: gpd.GeoDataFrame) -> None:
    if len(streets) > MOST_SEGMENTS:
        warn(
            f"A report of {len(streets):,} segments may be too large for a browser to open. "
            f"Keep to {MOST_SEGMENTS:,}, or look at the GeoPackage in QGIS."
        )


def _town(valuation: "Valuation", homes: Sequence[Mapping[str, Any]] | None) -> Appraised | None:
    if homes is not None and not all(isinstance(home, Mapping) for home in homes):
        raise InputError("`homes` is a list of homes, such as [{'area': 40}, {'area': 90}].")
    return valuation._town if homes or valuation.home is not None else None


def _title(result: Result) -> str:
    return f"{_TITLE} in {place}" if (place := place_name(result)) else _TITLE
