"""The options that several commands share, in groups."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer


def option(panel: str, text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, **more)


Seed = Annotated[int, typer.Option(help="Seed of every random step.", min=0, max=2**32 - 1)]
Json = Annotated[bool, typer.Option("--json", help="Print the figures as one JSON object.")]


@dataclass(frozen=True)
class RankingOptions:
    only_type: Annotated[str | None, option("Prices", "Use only this dwelling type.")] = None
    per_area: Annotated[bool, option("Prices", "Rank price per m².", "--per-area")] = False
    max_distance: Annotated[float, option("Prices", "Metres from a sale to its street.")] = 50.0
    distributions: Annotated[
        Literal["likelihood", "sign"], option("Prices", "What the pi columns hold.")
    ] = "likelihood"

    def for_valuation(self) -> dict[str, Any]:
        options = dict(vars(self))
        return {"dwelling_type": options.pop("only_type"), **options}


@dataclass(frozen=True)
class FitOptions:
    classes: Annotated[int, option("Prices", "Number of price classes.", min=2)] = 20
    method: Annotated[
        Literal["tempered", "paper", "sign"], option("Model", "How sales become labels.")
    ] = "tempered"
    block_size: Annotated[float | None, option("Model", "Held-out blocks, in metres.")] = None


@dataclass(frozen=True)
class OutputOptions:
    output: Annotated[Path, option("Output", "GeoPackage to write.", "--output", "-o")] = Path(
        "value.gpkg"
    )
    report: Annotated[Path | None, option("Output", "Also write this HTML page.")] = None
    save_model: Annotated[Path | None, option("Output", "Also write the model, as JSON.")] = None
    level: Annotated[float, option("Output", "Chance that the bounds hold the median.")] = 0.9
    money_year: Annotated[int | None, option("Output", "Year to give prices for.")] = None
    money_type: Annotated[str | None, option("Output", "Dwelling type to give prices for.")] = None
    dependencies: Annotated[
        bool, option("Output", "Also learn how price and the drivers depend.", "--dependencies")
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
