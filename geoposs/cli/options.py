"""The options that several commands share, in groups."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer


def _option(panel: str, text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, **more)


def _file(text: str) -> Any:
    return _option("Layers", text, metavar="FILE")


def _column(text: str, *names: str) -> Any:
    return _option("Sales", text, *names, metavar="COLUMN")


Seed = Annotated[int, typer.Option(help="Seed of every random step.", min=0, max=2**32 - 1)]
Json = Annotated[bool, typer.Option("--json", help="Print the figures as one JSON object.")]
Files = list[str] | None


@dataclass(frozen=True)
class LayerOptions:
    streets: Annotated[str | None, _file("Street lines. FILE:LAYER picks a layer.")] = None
    osm: Annotated[str | None, _file("OpenStreetMap extract, for every layer not given.")] = None
    boundary: Annotated[str | None, _file("Polygons to cut the extract to.")] = None
    buildings: Annotated[str | None, _file("Footprints, with heights if known.")] = None
    places: Annotated[
        Files, _file("Shops, schools, stops... Repeat it; KIND=FILE sets a kind.")
    ] = None
    landscape: Annotated[Files, _file("Green, water, railways... As for --places.")] = None
    green: Annotated[Files, _file("Parks and woods.")] = None
    water: Annotated[Files, _file("Rivers and lakes.")] = None
    coast: Annotated[Files, _file("The coastline.")] = None
    dwellings: Annotated[str | None, _file("The whole housing stock.")] = None
    census: Annotated[str | None, _file("Census areas.")] = None
    parcels: Annotated[str | None, _file("Plots of land.")] = None
    elevation: Annotated[str | None, _file("Raster of ground heights.")] = None
    layer: Annotated[Files, _file("NAME=FILE: a layer of your own, by distance and count.")] = None
    metric: Annotated[
        list[str] | None, _option("Measuring", "Measure only this family or metric. Repeat it.")
    ] = None
    radius: Annotated[
        list[int] | None, _option("Measuring", "Radius of the centralities in metres. Repeat it.")
    ] = None
    work_dir: Annotated[
        Path | None, _option("Measuring", "Keep finished tiles here, to resume or reuse them.")
    ] = None
    scheduler: Annotated[
        str | None, _option("Measuring", "Work on this Dask cluster.", metavar="ADDRESS")
    ] = None


@dataclass(frozen=True)
class SalesOptions:
    sales: Annotated[Files, _option("Sales", "Sales. Repeat it for more.", metavar="FILE")] = None
    price: Annotated[str | None, _column("The price, if its name is not a usual one.")] = None
    date: Annotated[str | None, _column("The date or the year.")] = None
    dwelling_type: Annotated[str | None, _column("The kind of dwelling.")] = None
    sale_id: Annotated[str | None, _column("The identifier of the deed.")] = None
    area: Annotated[str | None, _column("The floor area.")] = None
    x: Annotated[str | None, _column("Longitude or easting.", "--x")] = None
    y: Annotated[str | None, _column("Latitude or northing.", "--y")] = None
    crs: Annotated[str | None, _option("Sales", "Their coordinate system: EPSG:2154.")] = None
    locations: Annotated[
        str | None, _option("Sales", "Table that places sales by a key.", metavar="FILE")
    ] = None
    location_key: Annotated[
        list[str] | None, _column("That key: postcode, or postcode=pcds where names differ.")
    ] = None
    decimal: Annotated[str | None, _option("Sales", "Decimal mark, where in doubt.")] = None
    encoding: Annotated[str | None, _option("Sales", "Text encoding, if not UTF-8.")] = None


@dataclass(frozen=True)
class RankingOptions:
    only_type: Annotated[str | None, _option("Prices", "Use only this dwelling type.")] = None
    per_area: Annotated[bool, _option("Prices", "Rank price per m².", "--per-area")] = False
    max_distance: Annotated[float, _option("Prices", "Metres from a sale to its street.")] = 50.0
    distributions: Annotated[
        Literal["likelihood", "sign"], _option("Prices", "What the pi columns hold.")
    ] = "likelihood"

    def for_valuation(self) -> dict[str, Any]:
        options = dict(vars(self))
        return {"dwelling_type": options.pop("only_type"), **options}


@dataclass(frozen=True)
class FitOptions:
    classes: Annotated[int, _option("Prices", "Number of price classes.", min=2)] = 20
    method: Annotated[
        Literal["tempered", "paper", "sign"], _option("Model", "How sales become labels.")
    ] = "tempered"
    block_size: Annotated[float | None, _option("Model", "Held-out blocks, in metres.")] = None


@dataclass(frozen=True)
class OutputOptions:
    output: Annotated[Path, _option("Output", "GeoPackage to write.", "--output", "-o")] = Path(
        "value.gpkg"
    )
    report: Annotated[Path | None, _option("Output", "Also write this HTML page.")] = None
    save_model: Annotated[Path | None, _option("Output", "Also write the model, as JSON.")] = None
    level: Annotated[float, _option("Output", "Chance that the bounds hold the median.")] = 0.9
    money_year: Annotated[int | None, _option("Output", "Year to give prices for.")] = None
    money_type: Annotated[str | None, _option("Output", "Dwelling type to give prices for.")] = None
    dependencies: Annotated[
        bool, _option("Output", "Also learn how price and the drivers depend.", "--dependencies")
    ] = False
    json: Json = False


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer each field of a command's dataclass arguments as an option of its own."""
    given = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in given if is_dataclass(p.annotation)}

    @wraps(command)
    def regrouped(**options: Any) -> None:
        built = {
            name: group(**{field.name: options.pop(field.name) for field in fields(group)})
            for name, group in groups.items()
        }
        command(**options, **built)

    flat = [
        each.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for p in given
        for each in (
            inspect.signature(p.annotation).parameters.values() if p.name in groups else [p]
        )
    ]
    regrouped.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    regrouped.__annotations__ = {each.name: each.annotation for each in flat}
    return regrouped
