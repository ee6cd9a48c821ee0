"""The study command."""

from pathlib import Path
from typing import Annotated

import typer

from geoposs.cli.input_options import LayerOptions, SalesOptions
from geoposs.cli.options import RankingOptions, Seed, grouped
from geoposs.io.files import check_writable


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
    """Thin the sales, compare eleven methods, and say which to trust here. Takes minutes."""
    from geoposs.cli.inputs import client_of, layers_from, sales_from
    from geoposs.datasets.town import simulate_town
    from geoposs.study import thinning as protocol
    from geoposs.valuation.job import Valuation, prepare

    check_writable(output / "study.md" if output.exists() else output)
    valuation = Valuation(**ranking.for_valuation())
    if demo:
        town = simulate_town(seed=seed)
        streets, _ = prepare(town.streets, town.layers, town.sales, valuation)
    else:
        with client_of(layers.scheduler) as client:
            streets, _ = prepare(*layers_from(layers, client), sales_from(sold), valuation)
    found = protocol.study(
        streets,
        rates=rate or protocol.RATES,
        splits=split or protocol.SPLITS,
        repeats=repeats,
        truth="true_median" if demo else None,
        seed=seed,
    )
    typer.echo(f"{found!r}\n\nWritten: {found.save(output)}")
