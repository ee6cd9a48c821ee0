"""The report and the interactive map, which are one page with more or fewer words."""

import logging
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import pandas as pd

from geoposs.display.page.base_map import base_map
from geoposs.display.page.explorer import Explorer
from geoposs.display.page.story import story
from geoposs.display.page.writing import page
from geoposs.errors import InputError, LimitError, warn
from geoposs.io.files import PathLike, check_writable
from geoposs.language import in_language, say
from geoposs.valuation.publishing import published

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

log = logging.getLogger(__name__)

MOST_SEGMENTS = 1_000_000


@in_language
def to_report(
    valuation: "Valuation",
    path: PathLike,
    *,
    title: str | None = None,
    landscape: gpd.GeoDataFrame | None = None,
    districts: gpd.GeoDataFrame | None = None,
    homes: Sequence[Mapping[str, Any]] | None = None,
    sales: bool = False,
    backtest: bool | pd.DataFrame = False,
    language: str | None = None,
) -> None:
    """Write the report to `path`: one HTML file with a map, which needs no network.

    Parameters
    ----------
    title
        By default it names the town, if a column of the sales or the streets does.
    landscape
        Parks, water, the coast and railways to draw, as given to `measure`.
    districts
        Polygons with names. The map shows them, and a table gives their values.
    homes
        The homes that readers can pick besides the reference home, each as for `at`. By default,
        a few usual ones.
    sales
        By default the file can be published: no single sale is in it, and its values are
        slightly moved and rounded, so that no price can be worked out. With True, its figures are
        the valuation's own, and each card lists the sales nearby, with their prices and places.
    backtest
        With True, the page says how far to trust it from `backtest`, which takes as long as `value`
        did. A table that `backtest` returned at the valuation's level will also do.
    language
        ``"en"``, which is the default, ``"fr"`` or ``"es"``.

    Examples
    --------
    >>> from pathlib import Path
    >>> valuation.to_report("report.html", landscape=town.landscape)
    >>> "No single sale is in this page" in Path("report.html").read_text(encoding="utf-8")
    True
    """
    check_writable(path)
    _check_options(homes, sales)
    if len(valuation.streets) > MOST_SEGMENTS:
        warn(
            f"A report of {len(valuation.streets):,} segments may be too large for a browser to "
            f"open. Keep to {MOST_SEGMENTS:,}, or look at the GeoPackage in QGIS."
        )
    tested = backtest if isinstance(backtest, pd.DataFrame) else None
    if tested is None and backtest:
        tested = valuation.backtest()
    log.info("Writing the report")
    valuation = valuation if sales else published(valuation)
    words = story(valuation, tested, not sales) | {"title": title or _title(valuation)}
    options: dict[str, Any] = {"landscape": landscape, "districts": districts, "homes": homes}
    html = page(valuation, words, private=not sales, **options)
    Explorer(html).save(path)


@in_language
def explore(
    valuation: "Valuation",
    *,
    landscape: gpd.GeoDataFrame | None = None,
    districts: gpd.GeoDataFrame | None = None,
    homes: Sequence[Mapping[str, Any]] | None = None,
    sales: bool = False,
    tiles: str | None = None,
    language: str | None = None,
) -> Explorer:
    """Return the report's map, with its search and its cards, for a notebook to show.

    `landscape`, `districts`, `homes`, `sales` and `language` are as in `to_report`.

    Nothing is fetched unless `tiles` asks for a base map, by
    a name such as ``"OpenStreetMap"`` or an address with ``{z}``, ``{x}`` and ``{y}``.

    >>> view = valuation.explore(landscape=town.landscape, homes=[{"area": 100}])
    >>> view._repr_html_().startswith("<iframe")
    True
    >>> view.save("map.html")
    """
    _check_options(homes, sales)
    if len(valuation.streets) > MOST_SEGMENTS:
        raise LimitError(
            f"An interactive map holds up to {MOST_SEGMENTS:,} segments, and these are "
            f"{len(valuation.streets):,}. Look at them in QGIS, with to_gpkg()."
        )
    valuation, words = valuation if sales else published(valuation), {"title": _title(valuation)}
    options: dict[str, Any] = {"landscape": landscape, "districts": districts, "homes": homes}
    return Explorer(page(valuation, words, private=not sales, tiles=base_map(tiles), **options))


def _title(valuation: "Valuation") -> str:
    if valuation.parameters.get("simulated"):
        return say("What homes are worth in a simulated town, street by street")
    if town := valuation.parameters["town"]:
        return say("What homes are worth in {town}, street by street", town=town)
    return say("What homes are worth, street by street")


def _check_options(homes: Sequence[Mapping[str, Any]] | None, sales: bool) -> None:
    if not isinstance(sales, bool):
        raise InputError("`sales` is True or False here, since a valuation holds its own sales.")
    if homes is not None and not all(isinstance(home, Mapping) for home in homes):
        raise InputError("`homes` is a list of homes, such as [{'area': 40}, {'area': 90}].")
