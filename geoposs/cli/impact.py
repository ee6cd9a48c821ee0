"""The command that studies an event."""

from typing import Annotated, Literal

import typer

from geoposs.cli.options import Seed, grouped
from geoposs.cli.questions import Answering, Stored


@grouped
def impact(
    stored: Stored,
    places: Annotated[str, typer.Argument(help="A file of points, lines or polygons.")],
    date: Annotated[
        str, typer.Argument(help="The day, such as 2023-01-01, or the places' column of days.")
    ],
    out: Answering,
    within: Annotated[float, typer.Option(help="How near counts.", metavar="METRES")] = 500,
    controls: Annotated[
        list[float] | None,
        typer.Option(
            help="Where the controls end. Give it twice, to leave a gap.", metavar="METRES"
        ),
    ] = None,
    by: Annotated[
        Literal["period", "distance", "place"] | None, typer.Option(help="What a row is.")
    ] = None,
    period: Annotated[
        Literal["year", "half-year", "quarter"] | None,
        typer.Option(help="The step of --by period."),
    ] = None,
    placebos: Annotated[int, typer.Option(help="How many placebo events to draw.")] = 99,
    crs: Annotated[str | None, typer.Option(help="The places' system, if they state none.")] = None,
    seed: Seed = 0,
) -> None:
    """Say what an event, such as a new station, did to the prices near it."""
    from geoposs.cli import answers
    from geoposs.io.layers import read_layer

    valuation = answers.opened(stored, out, [places], has_shapes=by != "period")
    answer = valuation.impact(
        read_layer(places, name="places", crs=crs),
        date,
        within=within,
        controls=controls or None,
        by=by,
        period=period,
        level=out.level,
        placebos=placebos,
        seed=seed,
    )
    answers.deliver(answers.rounded(answer), valuation, out)
