"""The commands that bring a stored valuation up to date, and say what that changed."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from geoposs.cli.input_options import SalesOptions
from geoposs.cli.options import Language, grouped, option
from geoposs.cli.questions import Answering, HomesFile, OwnSales, Stored


@grouped
def update(
    stored: Stored,
    files: Annotated[list[str], typer.Argument(help="The new sales, which may overlap the old.")],
    output: Annotated[Path, option("Output", "The new GeoPackage.", "--output", "-o")],
    sold: SalesOptions,
    language: Language = "en",
) -> None:
    """Merge a new download into a valuation. It is read as the first sales were."""
    from geoposs.cli.answers import valuation_in
    from geoposs.cli.inputs import files_named
    from geoposs.display.summary import summary_text
    from geoposs.io.files import check_distinct, check_writable
    from geoposs.storage.added_layers import added_layers
    from geoposs.storage.package import check_target, check_unedited
    from geoposs.valuation.questions.partition import with_partition

    sold = replace(sold, sales=[*files, *(sold.sales or [])])
    check_distinct([stored, *files_named(sold)], [output])
    check_writable(output)
    check_target(output, ["valuation", "model", "sales"])
    check_unedited(output)
    earlier = valuation_in(stored)
    options = asdict(sold)
    later = earlier.update(options.pop("sales"), **options)
    later.to_gpkg(output, sales=list(earlier.used_sales), **added_layers(stored, later))
    typer.echo(summary_text(with_partition(later), str(output)))


@grouped
def compare(
    stored: Stored,
    earlier: Annotated[Path, typer.Argument(help="An earlier valuation of the same streets.")],
    out: Answering,
    reading: HomesFile,
    homes: Annotated[
        str | None, option("Homes", "Compare these in place of the streets.", metavar="FILE")
    ] = None,
    large: Annotated[float, typer.Option(help="List revisions of so many per cent.")] = 5.0,
    own_sales: OwnSales = True,
) -> None:
    """Split each change in value into the market's move and the revision from new sales."""
    from geoposs.cli import answers

    later, before = answers.opened(stored, out, [earlier, homes]), answers.valuation_in(earlier)
    if homes is None:
        found = answers.named(later.compare(before, large=large, own_sales=own_sales), later)
    else:
        given = answers.homes_in(homes, later, vars(reading)).rename_axis("home")
        found = later.compare(before, homes=given, large=large, own_sales=own_sales)
    answers.deliver(answers.rounded(found), later, out)
