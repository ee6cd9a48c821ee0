"""Results to and from GeoPackages."""

import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import pandas as pd

from geoposs.data_schemas.geopackage import SHAP
from geoposs.data_schemas.sales import PLACED_SALES
from geoposs.data_schemas.streets import VALUED_STREETS
from geoposs.errors import GeopossError, InputError, warn
from geoposs.io.files import PathLike
from geoposs.io.gpkg.fields import to_json
from geoposs.io.gpkg.package import (
    check_target,
    read_frame,
    read_record,
    write_layer,
    write_package,
)
from geoposs.memory import release_freed_memory
from geoposs.report.wording import credits_of
from geoposs.steps.model import Model, model_from_json
from geoposs.streets.crs import require_crs
from geoposs.valuation.appraisal import Appraisal, packed, unpacked
from geoposs.valuation.findings import findings
from geoposs.valuation.outputs.answers import beside_homes, labelled, question_of
from geoposs.valuation.outputs.layers import answer_layer, result_layers
from geoposs.valuation.outputs.projection import output_crs
from geoposs.valuation.questions.groups import By
from geoposs.valuation.result import Result

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

log = logging.getLogger(__name__)


def to_gpkg(
    streets: gpd.GeoDataFrame,
    path: PathLike,
    *,
    model: Model | None = None,
    sales: gpd.GeoDataFrame | None = None,
    year: int | None = None,
    dwelling_type: str | None = None,
    crs: Any = None,
    seed: int = 0,
) -> None:
    """Write the streets, at any stage of the work, as a GeoPackage that opens styled in QGIS.

    `model` adds its predictions, their SHAP values and the model itself. `sales` adds their layer,
    and values in the money of `year` and `dwelling_type`. `crs` is the coordinate system to write
    in. In an existing file, only what geoposs wrote is replaced. `geoposs.read_gpkg` gives
    everything back.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=200)
    >>> town.streets.poss.attach(town.sales).poss.to_gpkg("streets.gpkg", sales=town.sales)
    >>> len(geoposs.read_gpkg("streets.gpkg").sales) == len(town.sales)
    True
    """
    check_target(path)
    crs = None if crs is None else output_crs(streets, crs)
    result = findings(streets, model, sales, year=year, dwelling_type=dwelling_type, seed=seed)
    write_gpkg(result, path, crs=crs)


def valuation_to_gpkg(
    valuation: "Valuation",
    path: PathLike,
    *,
    crs: Any = None,
    homes: gpd.GeoDataFrame | None = None,
    areas: By | None = None,
) -> None:
    """Write a GeoPackage that opens styled in QGIS, and that `geoposs.read_gpkg` reads back.

    In an existing file, only what geoposs wrote is replaced.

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

    Examples
    --------
    >>> valuation.to_gpkg("value.gpkg", crs="utm", homes=town.sales.head(), areas="name")
    >>> geoposs.read_gpkg("value.gpkg").home == valuation.home
    True
    """
    check_target(path)
    crs = None if crs is None else output_crs(valuation.streets, crs)
    answers = []
    if homes is not None:
        require_crs(homes, "homes")
        if question_of(homes) != "homes":
            homes = beside_homes(homes, valuation.homes(homes))
        answers.append(
            homes if "valued_on" in homes else homes.rename(columns={"date": "valued_on"})
        )
    if isinstance(areas, gpd.GeoDataFrame) and question_of(areas) == "summarise":
        answers.append(areas)
    elif areas is not None:
        by = labelled(areas) if isinstance(areas, gpd.GeoDataFrame) else areas
        answers.append(valuation.summarise(by))
    release_freed_memory()
    if valuation._appraisal is not None:
        answers += [valuation.drivers(), valuation.reasons()]
    write_gpkg(valuation, path, valuation._appraisal, crs=crs, answers=answers)


def write_gpkg(
    result: Result,
    path: PathLike,
    appraisal: Appraisal | None = None,
    *,
    crs: Any = None,
    answers: Sequence[pd.DataFrame] = (),
) -> None:
    log.info("Writing the GeoPackage")
    record: dict[str, Any] = {
        "summary": to_json(result.summary),
        "parameters": to_json(result.parameters),
    }
    if result.model is not None:
        try:
            record["model"] = result.model.to_json()
        except GeopossError as error:
            warn(f"{path} is written without its model. {error}")
    if appraisal is not None:
        record["appraisal"] = packed(appraisal)
    asked = {question_of(answer): answer for answer in answers}
    contents = result_layers(result, asked.pop("reasons", None))
    contents += [answer_layer(answer, result) for answer in asked.values()]
    for position, content in enumerate(contents):
        if crs is not None and content.layer.geometry != "none":
            contents[position] = replace(content, frame=content.frame.to_crs(crs))
    write_package(path, contents, record, credits_of(result.parameters))


def write_answer(answer: pd.DataFrame, result: Result, path: PathLike) -> None:
    """Write one answer as a GeoPackage of its own, styled as its figure is."""
    write_layer(path, answer_layer(answer, result), credits_of(result.parameters))


def read_parts(path: PathLike) -> tuple[Result, Appraisal | None]:
    record = read_record(path)
    streets = read_frame(path, record, VALUED_STREETS)
    if streets is None:
        raise InputError(f"{path} has lost its layer 'streets'. Write it again.")
    model = None
    if "model" in record:
        model = model_from_json(record["model"], f"The model in {path}")
        model = replace(model, held_out=streets.get("held_out"))
    result = Result(
        streets=streets,
        sales=read_frame(path, record, PLACED_SALES),
        model=model,
        shap=read_frame(path, record, SHAP),
        summary=json.loads(record.get("summary", "{}")),
        parameters=json.loads(record.get("parameters", "{}")),
    )
    return result, unpacked(record["appraisal"], str(path)) if "appraisal" in record else None
