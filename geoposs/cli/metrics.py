"""`geoposs metrics`: the catalogue, for people and for scripts."""

from typing import Annotated

import typer

from geoposs.errors import InputError


def metrics(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            help="Show only metrics whose name holds one of these words, such as a family: "
            "fabric, network, function, stock or landscape. The word momepy "
            "shows those that are measured only on request.",
            show_default=False,
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the list as JSON.")] = False,
) -> None:
    """List the street metrics, with their unit, input, theme and meaning."""
    from rich.console import Console
    from rich.padding import Padding
    from rich.text import Text

    from geoposs.metrics import FAMILIES, catalogue
    from geoposs.metrics.registry import ON_REQUEST, reach_text

    table, default = catalogue(metrics=["all", ON_REQUEST]), catalogue().index
    is_default = table.index.isin(default)
    # Scripts get what `measure` gives, unless they ask for more.
    shown = (is_default | (not as_json)) & (not names)
    for word in map(str.lower, names or []):
        holds = ~is_default if word == ON_REQUEST else table.index.str.contains(word, regex=False)
        if not holds.any():
            raise InputError(
                f"No metric has '{word}' in its name. Try a family ({', '.join(FAMILIES)}), or "
                "run `geoposs metrics` to see them all."
            )
        shown |= holds & is_default if word in FAMILIES else holds
    table = table[shown]
    if as_json:
        typer.echo(table.reset_index().to_json(orient="records", indent=2))
        return

    console = Console(highlight=False)
    on_request = f"Only with --metric {ON_REQUEST}"
    headings = table["family"].str.capitalize().where(is_default[shown], on_request)
    for heading, members in table.groupby(headings, sort=False):
        console.print(f"{heading} ({len(members)})", style="bold underline")
        for name, metric in members.iterrows():
            facts = f"{metric['unit']}; from {metric['input']}; reach {reach_text(metric['reach'])}"
            facts += f"; theme: {metric['theme']}"
            console.print(Text.assemble("  ", (name, "bold"), (f"  {facts}", "dim")))
            console.print(Padding(Text(metric["meaning"]), (0, 0, 0, 6), expand=False))
        console.print()
