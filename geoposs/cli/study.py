"""The study command."""

from pathlib import Path
from typing import Annotated

import typer

from geoposs.cli.input_options import LayerOptions, SalesOptions
from geoposs.cli.options import RankingOptions, Seed, grouped
from geoposs.io.files import check_distinct, check_writable


@grouped
def study(
    layers: LayerOptions,
    sold: SalesOptions,
    ranking: RankingOptions,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="Folder for the page, its figure and a CSV.")
    ] = Path("study"),
    demo: Annotated[bool, typer.Option("--demo", help="Study the simulated town.")] = False,
    rate: Annotated[
        list[float] | None, typer.Option(help="Share of sales kept. Repeat it.")
    ] = None,
    split: Annotated[list[str] | None, typer.Option(help="Only 'random' or 'blocks'.")] = None,
    repeats: Annotated[int, typer.Option(help="Number of seeds.", min=1)] = 3,
    seed: Seed = 0,
) -> None:
    """Thin the sales, compare ten methods, and say which to trust here. Takes minutes."""
    from geoposs.cli.inputs import client_of, files_named
    from geoposs.cli.job import measured, sales_for
    from geoposs.datasets.town import simulate_town
    from geoposs.steps.attaching import attach
    from geoposs.steps.study import thinning as protocol

    check_writable(output / "study.md" if output.exists() else output)
    check_distinct(files_named(layers, sold), [output / f"study.{e}" for e in ("md", "csv", "png")])
    placing: dict = {}
    if demo:
        town = simulate_town(seed=seed)
        streets, sales = town.streets.poss.measure(**town.layers), town.sales
    else:
        with client_of(layers.scheduler) as client:
            sales = sales_for(sold, ranking, [])
            streets, _, placing = measured(layers, sales, client, correct_edges=True)
    streets = attach(
        streets,
        sales,
        addresses=placing.get("addresses"),
        zones=placing.get("zones"),
        names=placing.get("names"),
        dwelling_type=ranking.only_type,
        per_area=ranking.per_area,
        max_distance=ranking.max_distance,
        method=ranking.distributions,
    )
    found = protocol.study(
        streets,
        rates=rate or protocol.RATES,
        splits=split or protocol.SPLITS,
        repeats=repeats,
        seed=seed,
    )
    typer.echo(f"{found!r}\n\nWritten: {found.save(output)}")
