"""The commands that put a question to a stored valuation."""

import datetime
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from geoposs.cli.options import At, Home, Language, grouped, in_their_unit, option, pairs_in
from geoposs.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from geoposs.valuation.valuation import Valuation

Stored = Annotated[Path, typer.Argument(help="A GeoPackage that `geoposs run` wrote.")]
StoredOrHomes = Annotated[
    str, typer.Argument(help="A GeoPackage that `geoposs run` wrote. With --sales, the homes.")
]
Homes = Annotated[str | None, typer.Argument(help="The homes, unless --sales is given.")]
By = Annotated[
    str | None,
    typer.Option(
        help="Group by name, by a column of the streets or sales, or by a file of polygons.",
        metavar="COLUMN|FILE",
    ),
]
Among = Annotated[
    str | None,
    typer.Option(
        help="Compare groups: a column of the sales or the streets, or a file of polygons.",
        metavar="COLUMN|FILE",
    ),
]
OwnSales = Annotated[
    bool, option("Homes", "For a roll, value each home as if it had never sold: --no-own-sales.")
]


@dataclass(frozen=True)
class Answering:
    output: Annotated[
        Path | None,
        option("Output", "Write it as .csv, .xlsx, .gpkg, .geojson or .parquet.", "--output", "-o"),
    ] = None
    plot: Annotated[Path | None, option("Output", "Draw the answer: .png, .svg or .pdf.")] = None
    level: Annotated[
        float | None,
        option("Output", "Chance that a range holds the truth. By default, the valuation's."),
    ] = None
    language: Language = "en"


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
    address: Annotated[str | None, option("Homes", "The address.", metavar="COLUMN")] = None
    street: Annotated[str | None, option("Homes", "The street's name.", metavar="COLUMN")] = None
    number: Annotated[str | None, option("Homes", "The house number.", metavar="COLUMN")] = None
    zone: Annotated[str | None, option("Homes", "The zone or district.", metavar="COLUMN")] = None
    join: Annotated[str | None, option("Homes", "Table of traits to add.", metavar="FILE")] = None
    on: Annotated[list[str] | None, option("Homes", "Its key.", "--on", metavar="COLUMN")] = None
    locations: Annotated[
        str | None, option("Homes", "Table that places homes by a key.", metavar="FILE")
    ] = None
    location_key: Annotated[list[str] | None, option("Homes", "That key.", metavar="COLUMN")] = None
    decimal: Annotated[str | None, option("Homes", "Decimal mark, where in doubt.")] = None
    encoding: Annotated[str | None, option("Homes", "Text encoding, if not UTF-8.")] = None


@dataclass(frozen=True)
class PointSales:
    """The options under Homes that name columns describe these files too."""

    sales: Annotated[
        list[str] | None,
        option("Sales", "Value from these sales' points, with no streets.", metavar="FILE"),
    ] = None
    traits: Annotated[
        str | None, option("Sales", "Further columns to use, or auto.", metavar="COLUMNS")
    ] = None
    price: Annotated[str | None, option("Sales", "The price.", metavar="COLUMN")] = None
    date: Annotated[str | None, option("Sales", "The date or the year.", metavar="COLUMN")] = None
    sale_id: Annotated[str | None, option("Sales", "The deed's identifier.", metavar="COLUMN")] = (
        None
    )
    date_format: Annotated[str | None, option("Sales", "How dates are written: %d/%m/%Y.")] = None
    where: Annotated[
        list[str] | None, option("Sales", "Use only such rows: 'year>=2020'.", metavar="TEST")
    ] = None
    keep: Annotated[
        list[str] | None, option("Sales", "Turn off a screen, or all.", metavar="SCREEN")
    ] = None


@dataclass(frozen=True)
class Defence:
    reasons: Annotated[Path | None, option("Defence", "Write how each value adds up.")] = None
    comparables: Annotated[
        Path | None, option("Defence", "Write each home's ten best sales, adjusted to it.")
    ] = None
    sheet: Annotated[Path | None, option("Defence", "Write a page for each home: .pdf.")] = None
    since: Annotated[str | None, option("Defence", "First day of sales.", metavar="DATE")] = None
    until: Annotated[str | None, option("Defence", "Their last day.", metavar="DATE")] = None
    within: Annotated[float | None, option("Defence", "Their distance.", metavar="METRES")] = None
    same_type: Annotated[bool, option("Defence", "Of the home's type.", "--same-type")] = False
    chosen: Annotated[
        str | None, option("Defence", "Or these sales, by id or label: 12,40.", metavar="SALES")
    ] = None
    prepared_by: Annotated[str | None, option("Defence", "Who signs.", metavar="NAME")] = None


def _amount(text: str) -> float:
    """A comma could part thousands or decimals, so it is taken only before groups of three."""
    found = re.fullmatch(r"(\d+|\d{1,3}(?:[, _]\d{3})+)(\.\d+)?([km]?)", text.strip().lower())
    if found is None or (len(found[2] or "") == 4 and not found[3]):
        raise typer.BadParameter(f"Write it as 400000, 400k or 1.2m; got {text!r}.")
    whole, decimals, suffix = found.groups("")
    return float(re.sub(r"\D", "", whole) + decimals + {"": "", "k": "e3", "m": "e6"}[suffix])


def _budgets_in(file: str, column: str) -> "pd.Series":
    """One column of a table, on the labels in its first other column."""
    from geoposs.io.tables import read_table
    from geoposs.io.tables.columns import require

    table = read_table(file)
    budgets = table.pop(require(table, column, "the budget"))
    if table.columns.empty:
        raise InputError(f"{file} needs a column that says whose each budget is.")
    return budgets.set_axis(table.iloc[:, 0].to_numpy())


@grouped
def homes(
    stored: StoredOrHomes,
    reading: HomesFile,
    sold: PointSales,
    out: Answering,
    defence: Defence,
    file: Homes = None,
    at: At = None,
    own_sales: OwnSales = True,
) -> None:
    """Value each home in a file, with a range for its sale."""
    from geoposs.cli import answers
    from geoposs.display.sheet import check_sheet
    from geoposs.io.files import check_distinct

    check_dates(at, defence.since, defence.until)
    check_sources("homes", file, sold, own_sales)
    if file is None:
        from geoposs.cli.points import value_from_points

        return value_from_points(stored, reading, sold, out, defence, at)
    inputs, tables = [file, reading.locations, reading.join], [defence.reasons, defence.comparables]
    check_distinct([stored, *inputs], [defence.sheet, out.plot])
    valuation = answers.opened(Path(stored), out, inputs, other_tables=tables)
    given = answers.homes_in(file, valuation, asdict(reading))
    if defence.sheet:
        check_sheet(defence.sheet, len(given))
    answers.deliver(answers.valued(given, valuation, out.level, at, own_sales), valuation, out)
    answers.defend(given, valuation, defence, out.level, at, own_sales)


@grouped
def under(
    stored: Stored,
    budget: Annotated[
        str,
        typer.Argument(
            help="The price of a whole home, as 400000 or 400k, or a column that holds budgets."
        ),
    ],
    out: Answering,
    by: By = None,
    budgets: Annotated[
        str | None,
        typer.Option(
            help="A table with that column. Its first names the districts or the segments.",
            metavar="FILE",
        ),
    ] = None,
    home: Home = None,
    at: At = None,
) -> None:
    """Find the streets where a home surely, or possibly, costs less than a budget."""
    given: Any = _amount(budget) if re.fullmatch(r"[\W\d_]+[km]?", budget.lower()) else budget
    if budgets:
        from geoposs.io.files import check_distinct

        check_distinct([budgets], [out.output, out.plot])
        given = _budgets_in(budgets, budget)
    _ask(
        stored,
        out,
        lambda found, by: found.under(given, by=by, level=out.level),
        by,
        home=home,
        at=at,
    )


@grouped
def summarise(
    stored: Stored, out: Answering, by: By = "name", home: Home = None, at: At = None
) -> None:
    """Give the value of whole streets or districts, with their ranges."""
    _ask(stored, out, lambda found, by: found.summarise(by, level=out.level), by, home=home, at=at)


@grouped
def change(
    stored: Stored,
    start: Annotated[str, typer.Argument(help="The first date, such as 2021-06-30.")],
    out: Answering,
    end: Annotated[
        str | None,
        typer.Option(help="The second. By default, the valuation's.", metavar="DATE"),
    ] = None,
    by: By = None,
) -> None:
    """Say how values have changed between two dates, and where unlike the city's."""
    check_dates(start, end)
    _ask(stored, out, lambda found, by: found.change(start, end, by=by, level=out.level), by)


@grouped
def index(
    stored: Stored,
    out: Answering,
    by: By = None,
    period: Annotated[
        Literal["month", "quarter", "year"] | None,
        typer.Option(help="The step. By default, a quarter."),
    ] = None,
) -> None:
    """Follow the market through time."""
    _ask(
        stored,
        out,
        lambda found, by: found.index(by, period=period, level=out.level),
        by,
        has_shapes=False,
    )


@grouped
def partition(
    stored: Stored,
    out: Answering,
    by: Annotated[
        Literal["family", "scale", "metric"] | None,
        typer.Option(help="Split it by family of metrics or by scale, or give SHAP by metric."),
    ] = None,
    loss: Annotated[
        Literal["possibilistic", "squared"], typer.Option(help="The loss that form is trained on.")
    ] = "possibilistic",
) -> None:
    """Say how much of the differences between streets their form foretells."""
    _ask(
        stored,
        out,
        lambda found, _: found.partition(by, loss=loss, level=out.level),
        has_shapes=False,
    )


@grouped
def drivers(
    stored: Stored,
    out: Answering,
    by: Annotated[Literal["theme", "metric"], typer.Option(help="What a row is.")] = "theme",
    among: Among = None,
    stability: Annotated[
        bool, typer.Option("--stability", help="Refit without parts of the city and the period.")
    ] = False,
) -> None:
    """Say what about a street moves prices, tested against placebos."""
    _ask(
        stored,
        out,
        lambda found, groups: found.drivers(by, among=groups, stability=stability, level=out.level),
        among,
        has_shapes=False,
    )


@grouped
def curve(
    stored: Stored,
    name: Annotated[str, typer.Argument(help="A metric, or a trait such as area.")],
    out: Answering,
    against: Annotated[str | None, typer.Option(help="The value to compare with.")] = None,
    among: Among = None,
) -> None:
    """Give the effect of one metric or trait on the price, over its whole range."""
    _ask(
        stored,
        out,
        lambda found, groups: found.curve(name, against=against, among=groups, level=out.level),
        among,
        has_shapes=False,
    )


@grouped
def backtest(stored: Stored, out: Answering, by: By = None) -> None:
    """Foresee the last year's sales from the others, and give the assessors' ratio study."""
    _ask(stored, out, lambda found, by: found.backtest(by, level=out.level), by, has_shapes=False)


def check_sources(command: str, file: str | None, sold: PointSales, own_sales: bool) -> None:
    """Homes are valued from a stored valuation or from --sales, and never from both."""
    if (file is None) != bool(sold.sales):
        raise InputError(
            f"Give a stored valuation and the homes, as in: geoposs {command} value.gpkg "
            f"homes.csv. With no streets, give the sales instead: geoposs {command} homes.csv "
            "--sales sales.csv"
        )
    if sold.sales and not own_sales:
        raise InputError("--no-own-sales needs a stored valuation. Make one with `geoposs run`.")
    if not sold.sales and any(asdict(sold).values()):
        raise InputError("The options under Sales describe the file of --sales. Give that too.")


def check_dates(*dates: str | None) -> None:
    for date in filter(None, dates):
        try:
            datetime.date.fromisoformat(f"{date}-01-01" if len(date) == 4 else date)
        except ValueError as error:
            raise InputError(
                f"Write a date as 2021-06-30, or a year as 2021; got {date!r}."
            ) from error


def _ask(
    stored: Path,
    out: Answering,
    question: Callable[["Valuation", Any], "pd.DataFrame"],
    by: str | None = None,
    *,
    home: str | None = None,
    at: str | None = None,
    has_shapes: bool = True,
) -> None:
    from geoposs.cli import answers

    check_dates(at)
    traits = pairs_in(home, "--home") or None
    valuation = answers.opened(stored, out, [by], has_shapes=has_shapes)
    if at or traits:
        valuation = valuation.at(at, home=in_their_unit(traits, valuation.area_unit))
    answer = question(valuation, answers.grouping(by, valuation.streets))
    answers.deliver(answers.rounded(answers.named(answer, valuation)), valuation, out)


COMMANDS = [homes, under, summarise, change, index, partition, drivers, curve, backtest]
