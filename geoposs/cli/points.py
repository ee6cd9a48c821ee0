"""`geoposs homes --sales` and `geoposs land --sales`: values from points alone."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import typer

from geoposs.cli import answers
from geoposs.cli.options import names_in
from geoposs.display.answers.printing import printed
from geoposs.display.wording import Caption, Naming, date_in_words, percent
from geoposs.errors import InputError
from geoposs.sales import read_homes, read_sales
from geoposs.valuation.regressor import MarketRegressor
from geoposs.valuation.units import unit_for

if TYPE_CHECKING:
    from geoposs.cli.questions import Answering, Defence, HomesFile, PointSales


def value_from_points(
    file: str,
    reading: "HomesFile",
    sold: "PointSales",
    out: "Answering",
    defence: "Defence",
    at: str | None,
    of_land: bool = False,
) -> None:
    if out.plot or any(asdict(defence).values()):
        raise InputError(
            "Maps, reasons, comparables and sheets need streets. Make a valuation with `geoposs "
            "run`, and give its GeoPackage in place of --sales."
        )
    of_sales, of_both = asdict(sold), asdict(reading)
    files, traits = of_sales.pop("sales"), names_in(of_sales.pop("traits"))
    inputs = [file, *files, reading.locations, reading.join]
    answers.check_outputs(out, inputs, other_tables=(), has_shapes=True)
    sales = read_sales(files, **of_sales, **of_both, plots=of_land)
    model = MarketRegressor(traits).fit(sales, sales["price"])

    homes = read_homes(file, traits=model.reading_.stored_columns, like=model.reading_, **of_both)
    level, unit = 0.9 if out.level is None else out.level, unit_for(sales, None)
    day = at or model.market_.latest
    answer = (model.land if of_land else model.homes)(homes, level=level, date=day)
    caption = Caption(
        date=date_in_words(day) if day else "",
        currency=sales.attrs["read"].get("currency") or "",
        level=percent(level),
        naming=Naming(unit=unit),
    )
    table = answers.beside(homes, answer, unit)
    typer.echo(printed(table, caption))
    if out.output:
        answers.write(table, None, out.output)
