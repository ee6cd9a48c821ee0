"""`geoposs audit`: a ratio study of the values that a file of sales holds."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from geoposs.cli.input_options import SalesOptions
from geoposs.cli.options import grouped, option, pairs_in
from geoposs.cli.questions import Answering, check_dates
from geoposs.errors import GeopossWarning, InputError, warn

if TYPE_CHECKING:
    import geopandas as gpd

    from geoposs.valuation.valuation import Valuation


def _study(text: str, metavar: str) -> Any:
    return option("Study", text, metavar=metavar)


@grouped
def audit(
    files: Annotated[list[str], typer.Argument(help="The sales, with the values to test.")],
    sold: SalesOptions,
    out: Answering,
    values: Annotated[list[str] | None, _study("The values. Repeat it for more.", "COLUMN")] = None,
    beside: Annotated[
        Path | None, _study("Also test this valuation, on the sales that came after it.", "FILE")
    ] = None,
    by: Annotated[
        str, _study("Group by a column, by a file of polygons, or by value.", "COLUMN|FILE")
    ] = "value",
    start: Annotated[str | None, _study("The first day of the sales to use.", "DATE")] = None,
    end: Annotated[str | None, _study("The last.", "DATE")] = None,
    at: Annotated[str | None, _study("Adjust prices to this day, the values' own.", "DATE")] = None,
    fence: Annotated[
        float, _study("Interquartile ranges to an outlier: 1.5 or 3.", "NUMBER")
    ] = 1.5,
    limits: Annotated[str | None, _study("Other limits, as in cod=5:20.", "RANGES")] = None,
    ratios: Annotated[Path | None, option("Output", "Also write each sale's ratio here.")] = None,
) -> None:
    """Test an assessor's values against sale prices, as the IAAO's standard does."""
    import geoposs
    from geoposs.cli import answers
    from geoposs.cli.inputs import files_named, sales_from
    from geoposs.display.answers.printing import printed
    from geoposs.display.wording import UNSAID

    if not (values or beside):
        raise InputError("Name the column of values with --values, or a valuation with --beside.")
    check_dates(start, end, at)
    judging: dict[str, Any] = {"limits": _limits(limits), "level": 0.9}
    judging |= {} if out.level is None else {"level": out.level}
    sold = replace(sold, sales=[*files, *(sold.sales or [])])
    inputs = [*files_named(sold), by, beside]
    answers.check_outputs(out, inputs, other_tables=[ratios], has_shapes=False)
    sales = _usable(sales_from(sold, needs_place=False))
    rolls: dict[str, Any] = {name: name for name in values or []}
    if beside:
        valuation = answers.valuation_in(beside)
        sales = _unseen(sales, valuation)
        rolls["geoposs"] = valuation.homes(sales, date=at or valuation.date)["value"]
    groups = answers.grouping(by, sales)
    which: dict[str, Any] = {"sales": sales, "start": start, "end": end, "date": at, "fence": fence}
    study = geoposs.ratio_study(
        rolls, "price", groups, trim="both", margins=True, **which, **judging
    )
    typer.echo(printed(study, UNSAID))
    if out.output:
        answers.write(answers.rounded(study), None, out.output)
    if ratios:
        with warnings.catch_warnings(action="ignore", category=GeopossWarning):  # given above
            each = geoposs.sale_ratios(rolls, "price", groups, **which)
        names = sales.filter(["sale_id", "address"]).reindex(each.index.get_level_values(-1))
        each = answers.rounded(each).assign(**{name: ids.array for name, ids in names.items()})
        answers.write(each.rename_axis([*each.index.names[:-1], "sale"]), None, ratios)
    if out.plot:
        answers.draw(lambda: geoposs.plot_ratio_study(study.xs(False, level="trimmed")), out.plot)


def _usable(sales: "gpd.GeoDataFrame") -> "gpd.GeoDataFrame":
    """Those that a valuation would use, wherever they lie."""
    from geoposs.sales.preparing import prepare, report_set_aside

    prepared = prepare(sales, needs_point=False)
    if prepared.refusals:
        raise InputError(" ".join(prepared.refusals))
    report_set_aside(prepared.status, 1)
    return sales[prepared.status.used]


def _unseen(sales: "gpd.GeoDataFrame", valuation: "Valuation") -> "gpd.GeoDataFrame":
    """A valuation would look too good on the sales that it was made from."""
    from geoposs.streets.dates import dates_of

    latest = valuation.market.latest
    if latest is None or not (is_later := (dates_of(sales) > latest).to_numpy()).any():
        raise InputError(
            "No sale is dated after those of the valuation, so none can test it. Give later "
            "sales, or use `geoposs backtest`."
        )
    if not is_later.all():
        warn(f"{(~is_later).sum():,} sales up to {latest:%Y-%m-%d} are too early to test geoposs.")
    return sales[is_later]


def _limits(text: str | None) -> dict[str, tuple[float, ...]]:
    try:
        pairs = pairs_in(text, "--limits").items()
        return {name: tuple(map(float, str(ends).split(":"))) for name, ends in pairs}
    except ValueError as error:
        raise InputError(f"Write --limits as cod=5:20,prd=0.97:1.04; got {text!r}.") from error
