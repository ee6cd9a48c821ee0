"""Results to and from GeoPackages."""

import json
import logging
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import pandas as pd

from geoposs.data_schemas.geopackage import METRICS, SHAP
from geoposs.data_schemas.sales import PLACED_SALES
from geoposs.data_schemas.schema import Layer
from geoposs.data_schemas.streets import STREETS, VALUED_STREETS
from geoposs.errors import GeopossError, InputError, warn
from geoposs.io.files import PathLike
from geoposs.io.gpkg.fields import to_json
from geoposs.io.gpkg.package import Content, check_target, read_frame, read_record, write_package
from geoposs.io.gpkg.styles import Style
from geoposs.metrics import FAMILIES, describe
from geoposs.report.themes import Theme, sales_theme, street_themes
from geoposs.report.wording import market, metric_labels, with_unit
from geoposs.steps.model import Model, model_from_json
from geoposs.streets.columns import class_columns, meaning_of
from geoposs.streets.frontage import name_column
from geoposs.valuation.appraisal import Appraisal, packed, unpacked
from geoposs.valuation.findings import findings
from geoposs.valuation.outputs.projection import output_crs
from geoposs.valuation.result import Result

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

log = logging.getLogger(__name__)

# What sales are ranked into when the streets have none attached.
_DEFAULT_CLASSES = 20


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
    and values in the money of `year` and `dwelling_type`. In an existing file, only what geoposs
    wrote is replaced. `geoposs.read_gpkg` gives everything back.
    """
    check_target(path)
    crs = None if crs is None else output_crs(streets, crs)
    result = findings(streets, model, sales, year=year, dwelling_type=dwelling_type, seed=seed)
    write_gpkg(result, path, crs=crs)


def valuation_to_gpkg(valuation: "Valuation", path: PathLike, *, crs: Any = None) -> None:
    """Write a GeoPackage that opens styled in QGIS, and that `geoposs.read_gpkg` reads back.

    `crs` is the coordinate system to write in, such as ``"EPSG:2154"`` or ``"utm"``.

    >>> valuation.to_gpkg("value.gpkg")
    >>> geoposs.read_gpkg("value.gpkg").home == valuation.home
    True
    """
    crs = None if crs is None else output_crs(valuation.streets, crs)
    write_gpkg(valuation, path, valuation._appraisal, crs=crs)


def write_gpkg(
    result: Result, path: PathLike, appraisal: Appraisal | None = None, *, crs: Any = None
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
    contents = [
        replace(each, frame=each.frame.to_crs(crs))
        if crs is not None and each.layer.geometry != "none"
        else each
        for each in _contents(result)
    ]
    write_package(path, contents, record)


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


def _contents(result: Result) -> list[Content]:
    streets, sales, shap = result.streets, result.sales, result.shap
    dictionary = _dictionary(result)
    labels = metric_labels(dictionary.index, units=True)
    contents = [
        Content(
            VALUED_STREETS,
            streets,
            "segment",
            aliases=labels | _aliases(streets, STREETS) | _aliases(streets, VALUED_STREETS),
            styles=[_style(theme, streets) for theme in street_themes(streets)],
            view_columns=[
                name_column(streets),
                *(column.name for column in VALUED_STREETS.columns),
            ],
        )
    ]
    if sales is not None:
        style = _style(sales_theme(len(class_columns(streets, "own")) or _DEFAULT_CLASSES), sales)
        contents.append(Content(PLACED_SALES, sales, "row", _aliases(sales, PLACED_SALES), [style]))
    if shap is not None:
        contents.append(Content(SHAP, shap, "segment", metric_labels(shap.columns)))
    if len(dictionary):
        aliases = {column.name: column.label for column in METRICS.columns}
        contents.append(Content(METRICS, dictionary, "metric", aliases))
    return contents


def _dictionary(result: Result) -> pd.DataFrame:
    effects = {} if result.shap is None else dict(result.shap.items())
    prefixes = tuple(f"{family}_" for family in FAMILIES)
    names = [name for name in result.streets if name in effects or str(name).startswith(prefixes)]
    table = describe(names)[["family", "label", "unit", "meaning"]].rename_axis("metric")
    mean = {name: float(values.abs().mean()) for name, values in effects.items()}
    return table.assign(effect=pd.Series(mean, dtype=float))


def _aliases(frame: pd.DataFrame, layer: Layer) -> dict[Any, str]:
    aliases = {}
    for name in frame.columns:
        if (column := layer.column(name)) is None:
            continue
        if column.name.endswith("_*"):
            aliases[name] = f"{column.label} {name.rpartition('_')[2].lstrip('0')}"
        elif name.endswith("_money"):
            aliases[name] = column.label.replace("money", market(meaning_of(frame)))
        else:
            unit = "" if column.unit in column.label.lower() else column.unit
            aliases[name] = with_unit(column.label, unit)
    return aliases


def _style(theme: Theme, frame: pd.DataFrame) -> Style:
    has_gaps = bool(theme.bounds and (theme.entries(frame) == len(theme.labels) - 1).any())
    return Style(**asdict(theme), quiet=theme.quiet, has_gaps=has_gaps)
