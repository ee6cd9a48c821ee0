"""`geoposs audit`: a ratio study of the values that a file of sales holds."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from geoposs.cli.input_options import SalesOptions
from geoposs.cli.options import grouped, option, pairs_in
from geoposs.cli.questions import Answering, check_dates
from geoposs.errors import GeopossWarning, InputError

if TYPE_CHECKING:
    import geopandas as gpd


def _study(text: str, metavar: str) -> Any:
    return option("Study", text, metavar=metavar)


@grouped
def audit(
    files: Annotated[list[str], typer.Argument(help="The sales, with the values to test.")],
    sold: SalesOptions,
    out: Answering,
    values: Annotated[list[str] | None, _study("The values. Repeat it for more.", "COLUMN")] = None,
    beside: Annotated[
        Path | None, _study("Also test this valuation, with each home as if unsold.", "FILE")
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
    like: Annotated[str | None, _study("What makes homes alike.", "COLUMNS")] = None,
    earlier: Annotated[str | None, _study("The values of the roll before.", "COLUMN")] = None,
    unsold: Annotated[Path | None, _study("Unsold homes, with both values.", "FILE")] = None,
    ratios: Annotated[Path | None, option("Output", "Also write each sale's ratio here.")] = None,
) -> None:
    """Test an assessor's values against sale prices, as the IAAO's standard does."""
    import geoposs
    from geoposs.audit.columns import values_by
    from geoposs.cli import answers
    from geoposs.cli.inputs import files_named, sales_from
    from geoposs.display.answers.printing import printed
    from geoposs.display.wording import Caption
    from geoposs.sales import Reading
    from geoposs.sales.identifiers import identifying

    if not (values or beside):
        raise InputError("Name the column of values with --values, or a valuation with --beside.")
    if (earlier is None) != (unsold is None) or (unsold and beside):
        raise InputError("Give --earlier and --unsold together, and without --beside.")
    check_dates(start, end, at)
    judging: dict[str, Any] = {"limits": _limits(limits), "level": 0.9}
    judging |= {} if out.level is None else {"level": out.level}
    sold = replace(sold, sales=[*files, *(sold.sales or [])])
    inputs = [*files_named(sold), by, beside, unsold]
    answers.check_outputs(out, inputs, other_tables=[ratios], has_shapes=False)
    sales = _usable(sales_from(sold, needs_place=False))
    rolls: dict[str, Any] = {name: name for name in values or []}
    if beside:
        rolls["geoposs"] = values_by(answers.valuation_in(beside), sales, at)
    groups = answers.grouping(by, sales)
    judging |= {"like": like and like.split(","), "earlier": earlier, "sales": sales}
    if earlier and unsold:
        judging["sales"] = _with_unsold(sales, unsold, [*rolls, earlier])
    which: dict[str, Any] = {"start": start, "end": end, "date": at, "fence": fence}
    study = geoposs.ratio_study(
        rolls, "price", groups, trim="both", margins=True, **which, **judging
    )
    typer.echo(printed(study, Caption()))
    if out.output:
        answers.write(answers.rounded(study), None, out.output)
    if ratios:
        with warnings.catch_warnings(action="ignore", category=GeopossWarning):  # given above
            each = geoposs.sale_ratios(rolls, "price", groups, sales=sales, **which)
        names = sales.filter(list(dict.fromkeys(["sale_id", *identifying(sales, Reading(), each)])))
        names = names.reindex(each.index.get_level_values(-1))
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


def _with_unsold(sales: "gpd.GeoDataFrame", file: Path, names: list[str]) -> "gpd.GeoDataFrame":
    """The homes that did not sell come after the sales, with only their values."""
    import pandas as pd

    from geoposs.audit.columns import cells_of
    from geoposs.io.sales.parsing import open_table

    homes = open_table(file, "unsold homes", None)
    found = {cells_of(n, n, sales, None).name: cells_of(n, "--unsold", homes, None) for n in names}
    added = pd.DataFrame(found).astype(object).reset_index(drop=True)
    return pd.concat([sales, added.set_axis(-1 - added.index)])


def _limits(text: str | None) -> dict[str, tuple[float, ...]]:
    try:
        pairs = pairs_in(text, "--limits").items()
        return {name: tuple(map(float, str(ends).split(":"))) for name, ends in pairs}
    except ValueError as error:
        raise InputError(f"Write --limits as cod=5:20,prd=0.97:1.04; got {text!r}.") from error
