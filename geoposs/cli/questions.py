"""The commands that put a question to a stored valuation."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from geoposs.cli.options import At, Home, grouped, option, pairs_in

if TYPE_CHECKING:
    import pandas as pd

    from geoposs.valuation.valuation import Valuation

Stored = Annotated[Path, typer.Argument(help="A GeoPackage that `geoposs run` wrote.")]
By = Annotated[
    str | None,
    typer.Option(help="Group by name, by a column of the streets, or by a file of polygons."),
]


@dataclass(frozen=True)
class Answering:
    output: Annotated[
        Path | None,
        option("Output", "Write the table: .csv, .gpkg, .geojson or .parquet.", "--output", "-o"),
    ] = None
    level: Annotated[float | None, option("Output", "Chance that a range holds the truth.")] = None


@dataclass(frozen=True)
class HomesFile:
    area: Annotated[str | None, option("Homes", "The floor area.", metavar="COLUMN")] = None
    area_unit: Annotated[str | None, option("Homes", "Its unit: m2, sqft, sqyd or ping.")] = None
    dwelling_type: Annotated[
        str | None, option("Homes", "The kind of dwelling.", metavar="COLUMN")
    ] = None
    x: Annotated[str | None, option("Homes", "Longitude or easting.", "--x", metavar="COLUMN")] = (
        None
    )
    y: Annotated[str | None, option("Homes", "Latitude or northing.", "--y", metavar="COLUMN")] = (
        None
    )
    crs: Annotated[str | None, option("Homes", "Their coordinate system: EPSG:2154.")] = None
    locations: Annotated[
        str | None, option("Homes", "Table that places homes by a key.", metavar="FILE")
    ] = None
    location_key: Annotated[list[str] | None, option("Homes", "That key.", metavar="COLUMN")] = None
    decimal: Annotated[str | None, option("Homes", "Decimal mark, where in doubt.")] = None
    encoding: Annotated[str | None, option("Homes", "Text encoding, if not UTF-8.")] = None


@grouped
def homes(
    stored: Stored,
    file: Annotated[str, typer.Argument(help="The homes, with their place and their traits.")],
    reading: HomesFile,
    out: Answering,
    at: At = None,
    comparables: Annotated[
        Path | None, option("Output", "Also write each home's ten best comparable sales here.")
    ] = None,
) -> None:
    """Value each home in a file, with a range for its sale."""
    from geoposs.cli.answers import opened, show, write
    from geoposs.io.sales import read_homes
    from geoposs.streets.columns import moved_aside

    valuation = opened(stored, [file, reading.locations], [out.output, comparables])
    sold = valuation.sales
    types = (
        []
        if sold is None or "dwelling_type" not in sold
        else sold["dwelling_type"].dropna().unique()
    )
    given = read_homes(file, known_types=list(map(str, types)), **asdict(reading))
    # A file's own dates are mostly those of old sales, so only --at sets the day.
    asked = given.drop(columns="date", errors="ignore")
    valued = valuation.homes(asked, level=out.level, date=at).drop(columns="geometry")
    valued = valued.rename(columns={"date": "valued_on"})
    show(moved_aside(given, valued.columns, "homes").join(valued), out, index=False)
    if comparables:
        write(valuation.comparables(asked, date=at).reset_index(), comparables)


@grouped
def under(
    stored: Stored,
    budget: Annotated[float, typer.Argument(help="The price of a whole home.")],
    out: Answering,
    home: Home = None,
    at: At = None,
) -> None:
    """Find the streets where a home surely, or possibly, costs less than a budget."""
    from geoposs.cli.answers import named, opened, show

    valuation = _at(opened(stored, [], [out.output]), at, home)
    answer = valuation.under(budget, level=out.level)
    counts = answer["verdict"][valuation.streets["fronted"]].value_counts(sort=False)
    show(named(answer, valuation), out, instead=counts.rename("segments").to_frame())


@grouped
def summarise(
    stored: Stored, out: Answering, by: By = "name", home: Home = None, at: At = None
) -> None:
    """Give the value of whole streets or districts, with their ranges."""
    _ask(stored, out, by, lambda found, by: _at(found, at, home).summarise(by, level=out.level))


@grouped
def change(
    stored: Stored,
    start: Annotated[str, typer.Argument(help="The first date, such as 2021-06-30.")],
    out: Answering,
    end: Annotated[
        str | None, typer.Option(help="The second. By default, the valuation's.")
    ] = None,
    by: By = None,
) -> None:
    """Say how values have changed between two dates, and where unlike the city's."""
    _ask(stored, out, by, lambda found, by: found.change(start, end, by=by, level=out.level))


@grouped
def index(
    stored: Stored,
    out: Answering,
    by: By = None,
    period: Annotated[
        Literal["month", "quarter", "year"] | None, typer.Option(help="The step.")
    ] = None,
) -> None:
    """Follow the market through time."""
    _ask(stored, out, by, lambda found, by: found.index(by, period=period, level=out.level))


@grouped
def drivers(
    stored: Stored,
    out: Answering,
    by: Annotated[Literal["theme", "metric"], typer.Option(help="What a row is.")] = "theme",
) -> None:
    """Say what about a street moves prices, tested against placebo maps."""
    _ask(stored, out, None, lambda found, _: found.drivers(by, level=out.level))


@grouped
def backtest(stored: Stored, out: Answering, by: By = None) -> None:
    """Foresee the last year's sales from the others, and give the assessors' ratio study."""
    _ask(stored, out, by, lambda found, by: found.backtest(by, level=out.level))


def _ask(
    stored: Path,
    out: Answering,
    by: str | None,
    question: Callable[["Valuation", Any], "pd.DataFrame"],
) -> None:
    from geoposs.cli.answers import grouping, named, opened, show

    valuation = opened(stored, [by], [out.output])
    show(named(question(valuation, grouping(by, valuation)), valuation), out)


def _at(valuation: "Valuation", date: str | None, home: str | None) -> "Valuation":
    return valuation.at(date, home=pairs_in(home, "--home") or None) if date or home else valuation


COMMANDS = [homes, under, summarise, change, index, drivers, backtest]
