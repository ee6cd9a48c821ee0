"""Writing a valuation, the paper's steps or one answer as a GeoPackage that opens styled."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

from geoposs.data_schemas.geopackage import HOMES
from geoposs.display.answers.catalogue import asked
from geoposs.display.answers.homes import beside_homes
from geoposs.display.layers import answer_layer, main_layers
from geoposs.display.qgis.decoration import Content, decorate
from geoposs.display.qgis.projection import output_crs
from geoposs.display.wording import credits_of
from geoposs.errors import InputError
from geoposs.io.files import PathLike
from geoposs.language import in_language
from geoposs.memory import release_freed_memory
from geoposs.steps.diagnostics import gathered
from geoposs.steps.model import Model
from geoposs.storage.added_layers import grouping_behind, homes_behind
from geoposs.storage.geopackage import Tables, record_of, storable_sales
from geoposs.storage.handover import public_answer, public_reasons, to_hand_over
from geoposs.storage.package import EVERYTHING, Stored, check_target, write_layer, write_package
from geoposs.valuation.publishing import published
from geoposs.valuation.questions.groups import By
from geoposs.valuation.questions.partition import with_partition
from geoposs.valuation.valuation import Valuation

log = logging.getLogger(__name__)


@in_language
def to_gpkg(
    valuation: Valuation,
    path: PathLike,
    *,
    crs: Any = None,
    homes: gpd.GeoDataFrame | None = None,
    areas: By | None = None,
    sales: bool | Sequence[str] = True,
    language: str | None = None,
) -> None:
    """Write a GeoPackage to `path`. It opens styled in QGIS, and `geoposs.read_gpkg` reads it.

    In an existing file, only what geoposs wrote is replaced, and never at the loss of your edits.

    Parameters
    ----------
    crs
        The coordinate system to write in, such as ``"EPSG:2154"``, or ``"utm"`` for the streets'
        own zone. By default each layer keeps its own.
    homes
        Homes to value and add as a layer, with their own columns, or else an answer of `homes`.
    areas
        Adds a layer of whole streets (``"name"``) or of districts. It takes what `summarise`
        takes, or its answer.
    sales
        The file holds those columns of the sales that the valuation uses, and ``sale_id``. A list
        names further ones. With False, the file is one to hand over. Its values are slightly moved
        and rounded, and its homes are valued as if they had never sold, so that no price can be
        worked out from it. It answers no further questions.
    language
        That of the legends, tips and field names in QGIS: ``"en"``, which is the default, ``"fr"``
        or ``"es"``. The tables are the same in each.

    Examples
    --------
    >>> valuation.to_gpkg("value.gpkg", crs="utm", homes=town.sales.head(), areas="name")
    >>> geoposs.read_gpkg("value.gpkg").home == valuation.home
    True
    >>> valuation.to_gpkg("public.gpkg", sales=False)
    >>> geoposs.read_gpkg("public.gpkg").sales is None
    True
    """
    if isinstance(sales, pd.DataFrame):
        raise InputError("`sales` is True, False or a list of columns: a valuation holds its own.")
    check_target(path, () if sales is False else EVERYTHING)
    crs = None if crs is None else output_crs(valuation.streets, crs)
    is_public = sales is False
    valuation = published(valuation) if is_public else valuation
    answers = []
    if homes is not None:
        answers.append((_public_homes if is_public else _valued_homes)(valuation, homes))
    if is_public and asked(areas) == "summarise":
        areas = grouping_behind(areas, valuation)
    if asked(areas) == "summarise":
        answers.append(areas)
    elif areas is not None:
        answers.append(valuation.summarise(areas))
    release_freed_memory(len(valuation.streets))
    answers.append(valuation.drivers())
    if "partition" in (summary := with_partition(valuation)):
        answers.append(valuation.partition())
    held: Valuation | Tables = valuation
    reasons = valuation.reasons()
    if is_public:
        held = to_hand_over(replace(valuation, summary=summary))
        reasons = public_reasons(reasons, held.streets)
        answers = [public_answer(answer, valuation.level) for answer in answers]
    elif valuation.sales is not None:
        more = [] if isinstance(sales, bool) else [sales] if isinstance(sales, str) else sales
        traits = [name for name in valuation.reading.stored_columns if name in valuation.sales]
        held = replace(valuation, sales=storable_sales(valuation.sales, [*traits, *more]))
    contents = main_layers(held, reasons) + [answer_layer(each, valuation) for each in answers]
    _write(held, contents, path, crs)


def _valued_homes(valuation: Valuation, homes: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    if asked(homes) != "homes":
        valued = valuation.homes(homes)
        if not isinstance(homes, gpd.GeoDataFrame):  # they are known by their addresses
            homes = gpd.GeoDataFrame(homes, geometry=valued.geometry.array)
        return beside_homes(homes, valued)
    return homes if "valued_on" in homes else homes.rename(columns={"date": "valued_on"})


def _public_homes(valuation: Valuation, homes: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """On the valuation's day, and without the homes' own columns: both may be those of a sale."""
    if asked(homes) == "homes" and (homes := homes_behind(homes, valuation)) is None:
        raise InputError(
            "An answer of `homes` cannot be made public, since its values follow each home's own "
            "sales. Give `homes` the homes themselves, which are then valued without those."
        )
    valued = valuation.homes(homes.drop(columns="date", errors="ignore"))
    valued = valued.rename(columns={"date": "valued_on"}).drop(columns="own_sales")
    return valued.filter([*(column.name for column in HOMES.columns), valued.geometry.name])


@in_language
def streets_to_gpkg(
    streets: gpd.GeoDataFrame,
    path: PathLike,
    *,
    model: Model | None = None,
    sales: gpd.GeoDataFrame | None = None,
    crs: Any = None,
    seed: int = 0,
    language: str | None = None,
) -> None:
    """Write the streets, at any of the paper's steps, as a GeoPackage that opens styled in QGIS.

    `model` adds its predictions, their SHAP values and the model itself. `sales` adds their layer,
    with the columns that geoposs uses. `crs` is the coordinate system to write in. In an existing
    file, only what geoposs wrote is replaced, and never at the loss of a valuation, a model or
    sales. `geoposs.read_gpkg` gives the tables back. `language` is that of the legends.

    The file is written to `path`, and the `seed` sets the shuffles of Moran's test.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=200)
    >>> town.streets.poss.attach(town.sales).poss.to_gpkg("steps.gpkg", sales=town.sales)
    >>> len(geoposs.read_gpkg("steps.gpkg").sales) == len(town.sales)
    True
    """
    check_target(
        path, [name for name, part in (("model", model), ("sales", sales)) if part is not None]
    )
    crs = None if crs is None else output_crs(streets, crs)
    write_tables(Tables(**gathered(streets, model, sales, seed)), path, crs)


def write_tables(
    tables: Tables, path: PathLike, crs: Any = None, columns: Sequence[str] = ()
) -> None:
    """`columns` names those of the sales to store beyond what geoposs uses."""
    if tables.sales is not None:
        tables = replace(tables, sales=storable_sales(tables.sales, columns))
    _write(tables, main_layers(tables), path, crs and output_crs(tables.streets, crs))


def write_answer(answer: pd.DataFrame, valuation: Valuation | None, path: PathLike) -> None:
    """Write one answer as a GeoPackage of its own, styled as its figure is."""
    content = answer_layer(answer, valuation)
    credits = credits_of(valuation.parameters) if valuation else ""
    write_layer(
        path, _stored(content), partial(decorate, [content], Path(path).name, credits), credits
    )


def _write(held: Valuation | Tables, contents: list[Content], path: PathLike, crs: Any) -> None:
    log.info("Writing the GeoPackage")
    if crs is not None:
        contents = [
            each if each.layer.geometry == "none" else replace(each, frame=each.frame.to_crs(crs))
            for each in contents
        ]
    credits = credits_of(held.parameters)
    decoration = partial(decorate, contents, Path(path).name, credits)
    write_package(path, [*map(_stored, contents)], record_of(held, path), decoration, credits)


def _stored(content: Content) -> Stored:
    return Stored(content.layer, content.frame, content.index_name)
