"""`geoposs graph learn`."""

import json
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from geoposs.cli.graph.tables import AsJson, Reading, Table, check_outputs, match
from geoposs.cli.options import grouped
from geoposs.errors import InputError
from geoposs.io.files import replacing


def _setting(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel="Settings of one search")


@grouped
def learn(
    table: Table,
    output: Annotated[Path, typer.Option("--output", "-o", help="The network's JSON file.")],
    reading: Reading,
    search: Annotated[
        str, typer.Option(help="tree, greedy, annealing, genetic, independence or exhaustive.")
    ] = "tree",
    measure: Annotated[
        str, typer.Option(help="Such as d_mi or d_chi2; info_gain makes it probabilistic.")
    ] = "S_gain",
    require: Annotated[
        list[str] | None, typer.Option(help="An edge A,B that must be there.")
    ] = None,
    forbid: Annotated[list[str] | None, typer.Option(help="An edge A,B that must not.")] = None,
    draw: Annotated[Path | None, typer.Option(help="Also draw it: a PNG, SVG or PDF.")] = None,
    as_json: AsJson = False,
    threshold: Annotated[float | None, _setting("tree, independence: the score to beat.")] = None,
    max_parents: Annotated[int | None, _setting("greedy: parents per attribute (2).")] = None,
    max_given: Annotated[int | None, _setting("independence: attributes given (2).")] = None,
    max_clique: Annotated[int | None, _setting("annealing, genetic: size of a clique (3).")] = None,
    penalty: Annotated[
        float | None, _setting("annealing, genetic, exhaustive: cost of a parameter (0).")
    ] = None,
    steps: Annotated[int | None, _setting("annealing: graphs to try (5000).")] = None,
    population: Annotated[int | None, _setting("genetic: graphs in a generation (20).")] = None,
    generations: Annotated[int | None, _setting("genetic: how often to breed (250).")] = None,
    seed: Annotated[int | None, _setting("annealing, genetic: the random seed (0).")] = None,
) -> None:
    """Learn a network from a table, save it and list its edges."""
    check_outputs([output, draw], inputs=[table])
    from geoposs import graphs

    settings = {"threshold": threshold, "max_parents": max_parents, "max_given": max_given}
    settings |= {"max_clique": max_clique, "penalty": penalty, "steps": steps, "seed": seed}
    settings |= {"population": population, "generations": generations}
    chosen = _search(search, {name: value for name, value in settings.items() if value is not None})
    if draw and draw.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"Cannot draw to {draw}. End its name in .png, .svg or .pdf.")
    cases = reading.cases(table)
    network = graphs.learn(
        cases,
        search=chosen,
        measure=measure,
        required=[_edge(text, cases.attributes) for text in require or []],
        forbidden=[_edge(text, cases.attributes) for text in forbid or []],
    )
    network.save(output)
    if draw:
        figure: Any = network.draw().figure
        with replacing(draw) as draft:
            figure.savefig(draft, dpi=150)

    facts = {"kind": network.kind, "directed": network.directed, "rows": len(cases)}
    facts |= {"distinct": len(cases.distinct()), "parameters": network.parameters}
    if as_json:
        typer.echo(json.dumps(facts | {"edges": network.edges}, ensure_ascii=False))
        return
    for first, second in network.edges:
        typer.echo(f"{first} {'->' if network.directed else '--'} {second}")
    typer.echo(
        f"A {network.kind} network of {len(network.edges):,} edges and {network.parameters:,} "
        f"parameters, from {len(cases):,} rows ({facts['distinct']:,} distinct), is in {output}."
    )


def _search(name: str, settings: dict[str, Any]) -> Any:
    from geoposs.graphs.limits import choose
    from geoposs.graphs.search.learning import SEARCHES

    search: Any = choose("search", name, SEARCHES)
    for setting in settings.keys() - {field.name for field in fields(search)}:
        option = setting.replace("_", "-")
        raise InputError(
            f"--{option} is no setting of --search {name}. See --help for whose it is."
        )
    return search(**settings)


def _edge(text: str, attributes: Iterable[Any]) -> list[Any]:
    if text.count(",") != 1:
        raise InputError(f"Write an edge as two columns and a comma, A,B; got {text!r}.")
    return [match(name, attributes) for name in text.split(",")]
