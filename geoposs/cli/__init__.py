"""The ``geoposs`` command."""

from typing import Annotated

import typer

import geoposs
from geoposs.cli import check, graph, metrics, run, study
from geoposs.cli.terminal import PlainErrors

app = typer.Typer(
    cls=PlainErrors, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)
for command in (run.demo, check.check, run.run, run.predict, study.study, metrics.metrics):
    app.command()(command)
app.add_typer(graph.app, name="graph")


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
    app(prog_name="geoposs")
