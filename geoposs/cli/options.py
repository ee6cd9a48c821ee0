"""The options that several commands share, in groups."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from geoposs.errors import InputError
from geoposs.language import speaking


def option(panel: str, text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, **more)


Seed = Annotated[int, typer.Option(help="Seed of every random step.", min=0, max=2**32 - 1)]
Language = Annotated[
    Literal["en", "fr", "es"], option("Output", "The language of its words and numbers.")
]
Json = Annotated[bool, typer.Option("--json", help="Print the figures as one JSON object.")]


Home = Annotated[
    str | None, option("Prices", "The home to value, as in area=60,rooms=3.", metavar="TRAITS")
]
At = Annotated[
    str | None,
    option("Prices", "The day to value on. By default, the latest sale's.", metavar="DATE"),
]


@dataclass(frozen=True)
class RankingOptions:
    only_type: Annotated[str | None, option("Prices", "Use only this dwelling type.")] = None
    per_area: Annotated[bool, option("Prices", "Give prices per unit of area.", "--per-area")] = (
        False
    )
    max_distance: Annotated[
        float | None, option("Prices", "Metres from a sale to its street. By default, chosen.")
    ] = None
    distributions: Annotated[
        Literal["likelihood", "sign"], option("Prices", "What the pi columns hold.")
    ] = "likelihood"


@dataclass(frozen=True)
class HomeOptions:
    traits: Annotated[
        str | None,
        option("Prices", "Columns of the sales to adjust for: rooms,built.", metavar="COLUMNS"),
    ] = None
    home: Home = None
    at: At = None
    currency: Annotated[str | None, option("Prices", "What to call the money.")] = None
    labels: Annotated[
        str | None,
        option("Prices", "What to call traits and types: nb_pieces=rooms.", metavar="NAMES"),
    ] = None


@dataclass(frozen=True)
class FitOptions:
    classes: Annotated[int, option("Model", "Number of price classes.", min=2)] = 20
    method: Annotated[
        Literal["tempered", "paper", "sign"],
        option("Model", "How sales become labels. 'paper' gives price classes, and no money."),
    ] = "tempered"
    block_size: Annotated[float | None, option("Model", "Held-out blocks, in metres.")] = None
    feature: Annotated[
        list[str] | None,
        option("Model", "Also learn from this column of the streets. Repeat it.", metavar="COLUMN"),
    ] = None
    direction: Annotated[
        str | None,
        option(
            "Model", "Metrics that only raise or lower prices: fabric_height=-1.", metavar="SIGNS"
        ),
    ] = None


@dataclass(frozen=True)
class OutputOptions:
    output: Annotated[Path, option("Output", "GeoPackage to write.", "--output", "-o")] = Path(
        "value.gpkg"
    )
    save_model: Annotated[Path | None, option("Output", "Also write the model, as JSON.")] = None
    level: Annotated[float, option("Output", "Chance that a range holds the truth.")] = 0.9
    store: Annotated[
        str | None, option("Output", "Further columns of the sales to store.", metavar="COLUMNS")
    ] = None
    dependencies: Annotated[
        bool, option("Output", "Also learn how price and the drivers depend.", "--dependencies")
    ] = False
    json: Json = False
    language: Language = "en"
    to_crs: Annotated[
        str | None,
        option("Output", "Write the GeoPackage in this system: EPSG:2154, or utm.", metavar="CRS"),
    ] = None
    report: Annotated[Path | None, option("Report", "Also write this HTML page.")] = None
    title: Annotated[str | None, option("Report", "Its title. By default, it names the town.")] = (
        None
    )
    districts: Annotated[
        str | None, option("Report", "Named polygons, for its map and a table.", metavar="FILE")
    ] = None
    backtest: Annotated[
        bool, option("Report", "Test it on the last year's sales, with a second fit.", "--backtest")
    ] = False
    report_sales: Annotated[
        bool, option("Report", "List single sales in it. It is then not fit to publish.")
    ] = False


def names_in(text: str | None) -> list[str]:
    return [name.strip() for name in (text or "").split(",") if name.strip()]


def pairs_in(text: str | None, flag: str) -> dict[str, Any]:
    """Read ``area=60,grade=good``. What can be a number is one."""
    pairs: dict[str, Any] = {}
    for entry in names_in(text):
        name, _, given = (part.strip() for part in entry.partition("="))
        if not given:
            raise InputError(f"{flag} takes NAME=VALUE pairs with commas between; got {entry!r}.")
        is_number = re.fullmatch(r"[+-]?(0|[1-9]\d*)(\.\d+)?", given)
        pairs["dwelling_type" if name == "type" else name] = float(given) if is_number else given
    return pairs


def in_their_unit(home: dict[str, Any] | None, unit: str) -> dict[str, Any] | None:
    """An area that is typed without a unit has that of the sales."""
    if home and isinstance(home.get("area"), float):
        return home | {"area": f"{home['area']} {unit}"}
    return home


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer each field of a command's dataclass arguments as an option of its own.

    The command runs in the language of its option ``language``.
    """
    given = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in given if is_dataclass(p.annotation)}

    @wraps(command)
    def regrouped(**options: Any) -> None:
        language = options.get("language")
        built = {
            name: group(**{field.name: options.pop(field.name) for field in fields(group)})
            for name, group in groups.items()
        }
        with speaking(language):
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
