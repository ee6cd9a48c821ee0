"""`geoposs graph`: graphical models for any table, with no geometry."""

import typer

from geoposs.cli.graph import classify, compare, learn, query

app = typer.Typer(
    help="Learn and query networks, and classify, on tables with imprecise or missing values.",
    no_args_is_help=True,
)
for command in (learn.learn, query.query, compare.compare, classify.classify):
    app.command()(command)
