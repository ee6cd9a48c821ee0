"""`geoposs metrics`: the catalogue, for people and for scripts."""

from typing import Annotated

import typer

from geoposs.errors import InputError


def metrics(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            help="Show only metrics whose name holds one of these words, such as a family: "
            "fabric, network, function, stock or landscape.",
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
    from geoposs.metrics.registry import reach_text

    table = catalogue()
    words = [name.lower() for name in names or [""]]
    for word in words:
        if not any(word in name for name in table.index):
            raise InputError(
                f"No metric has '{word}' in its name. Try a family ({', '.join(FAMILIES)}), or "
                "run `geoposs metrics` to see them all."
            )
    table = table[[any(word in name for word in words) for name in table.index]]
    if as_json:
        typer.echo(table.reset_index().to_json(orient="records", force_ascii=False, indent=2))
        return

    console = Console(highlight=False)
    for family, members in table.groupby("family", sort=False):
        console.print(f"{family.capitalize()} ({len(members)})", style="bold underline")
        for name, metric in members.iterrows():
            facts = f"{metric['unit']}; from {metric['input']}; reach {reach_text(metric['reach'])}"
            facts += f"; theme: {metric['theme']}"
            console.print(Text.assemble("  ", (name, "bold"), (f"  {facts}", "dim")))
            console.print(Padding(Text(metric["meaning"]), (0, 0, 0, 6), expand=False))
        console.print()
