"""`geoposs graph compare`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from geoposs.cli.graph.tables import AsJson, Reading, Table, check_outputs
from geoposs.cli.options import grouped


@grouped
def compare(
    table: Table,
    reading: Reading,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also save the comparison as CSV.")
    ] = None,
    search: Annotated[list[str] | None, typer.Option(help="Only this one. Repeatable.")] = None,
    measure: Annotated[list[str] | None, typer.Option(help="Only this one. Repeatable.")] = None,
    penalty: Annotated[
        float | None, typer.Option(min=0, help="Also anneal and breed at this cost per parameter.")
    ] = None,
    test_share: Annotated[float, typer.Option(help="The share of the cases to hold out.")] = 0.3,
    variant: Annotated[
        str, typer.Option(help="An imprecise case gets the min, avg or max of its states' degrees.")
    ] = "avg",
    seed: Annotated[int, typer.Option(min=0, help="Of the split and the random searches.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Try every search with every measure, and list each network's size and quality."""
    check_outputs([output], inputs=[table])
    from geoposs import graphs
    from geoposs.graphs.search.learning import SEARCHES
    from geoposs.io.tables import write_csv

    cases = reading.cases(table)
    searches: list[Any] = list(search or SEARCHES)
    if penalty:
        searches += [
            kind(penalty=penalty, seed=seed) for kind in (graphs.Annealing, graphs.Genetic)
        ]
    found = graphs.compare_searches(
        cases,
        searches=searches,
        measures=measure or None,
        test_share=test_share,
        variant=variant,
        seed=seed,
    )
    if output:
        write_csv(found, output)
    if as_json:
        typer.echo(found.to_json(orient="records"))
        return
    refused = found["note"] != ""
    shown = found[~refused].drop(columns="note").dropna(axis=1)
    formats = {"train": "{:.5f}".format, "test": "{:.5f}".format, "missed": "{:.1%}".format}
    typer.echo(shown.to_string(index=False, formatters=formats))
    typer.echo("\ntrain, test: the mean degree of a case, which is smaller for a closer fit.")
    typer.echo("missed: test cases held to be impossible. They lower test, so read both.")
    for name, rows in found[refused].groupby("search", sort=False):
        measures = f" with {', '.join(rows['measure'])}" if rows["measure"].any() else ""
        typer.echo(f"\nToo large: {name}{measures}. {rows['note'].iloc[0]}")
