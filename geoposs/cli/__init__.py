"""The ``geoposs`` command."""

import atexit
import gc
from collections.abc import Callable
from typing import Annotated

import typer

import geoposs
from geoposs.cli import audit, check, graph, impact, land, metrics, questions, run, study, updates
from geoposs.cli.terminal import PlainErrors

app = typer.Typer(
    cls=PlainErrors, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)
_PANELS: dict[str, list[Callable[..., None]]] = {
    "Value streets": [run.demo, check.check, run.run, updates.update, run.predict, run.publish],
    "Ask a valuation": [
        *questions.COMMANDS,
        land.land,
        impact.impact,
        updates.compare,
        audit.audit,
    ],
    "Methods": [study.study, metrics.metrics],
}
for panel, commands in _PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
app.add_typer(graph.app, name="graph", rich_help_panel="Methods")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"geoposs {geoposs.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """What each street is worth, how sure that is, and why."""


def main() -> None:
    atexit.register(gc.freeze)  # A last collection of garbage would add half a second.
    app(prog_name="geoposs")
