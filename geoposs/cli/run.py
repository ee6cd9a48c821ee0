"""The commands that end in a map: demo, run and predict."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from geoposs.cli.input_options import LayerOptions, SalesOptions
from geoposs.cli.options import (
    FitOptions,
    OutputOptions,
    RankingOptions,
    Seed,
    grouped,
)
from geoposs.errors import InputError
from geoposs.io.files import check_writable

if TYPE_CHECKING:
    from geoposs.valuation.job import Valuation
    from geoposs.valuation.result import Result


@grouped
def demo(
    out: OutputOptions,
    fitting: FitOptions,
    size: Annotated[int, typer.Option(help="About this many street segments.")] = 4000,
    seed: Seed = 0,
) -> None:
    """Value a simulated town whose price drivers are known. Needs no file."""
    from geoposs.datasets.town import simulate_town
    from geoposs.valuation import job

    valuation = _valuation(RankingOptions(), fitting, _checked(out), seed)
    town = simulate_town(size=size, seed=seed)
    result = job.value(job.prepare(town.streets, town.layers, town.sales, valuation), valuation)
    result.parameters["simulated"] = True
    if not out.json:
        typer.echo("A simulated town: dearer near parks, near the river, among low buildings.\n")
    _deliver({"": result}, out, seed)


@grouped
def run(
    layers: LayerOptions,
    sold: SalesOptions,
    ranking: RankingOptions,
    fitting: FitOptions,
    out: OutputOptions,
    by_type: Annotated[
        bool, typer.Option("--by-type", help="Value each dwelling type apart, a file for each.")
    ] = False,
    seed: Seed = 0,
) -> None:
    """Value every street from the sales, and write a GeoPackage for QGIS."""
    from geoposs.cli.inputs import client_of, layers_from, sales_from
    from geoposs.valuation import job

    if by_type and ranking.only_type:
        raise InputError("--by-type covers every dwelling type. Drop it, or drop --only-type.")
    valuation = _valuation(ranking, fitting, _checked(out), seed)
    with client_of(layers.scheduler) as client:
        prepared = job.prepare(*layers_from(layers, client), sales_from(sold), valuation)
        if by_type:
            results = job.value_by_type(prepared, valuation, client)
        else:
            results = {"": job.value(prepared, valuation, client=client)}
    _deliver(results, out, seed)


@grouped
def predict(
    model: Annotated[
        Path, typer.Option(help="A model from --save-model, or a GeoPackage that `run` wrote.")
    ],
    layers: LayerOptions,
    sold: SalesOptions,
    ranking: RankingOptions,
    out: OutputOptions,
    seed: Seed = 0,
) -> None:
    """Apply a model to another town, or to a changed plan. Sales are optional."""
    from geoposs.cli.inputs import client_of, layers_from, sales_from
    from geoposs.steps.fitting import metric_names
    from geoposs.steps.model import load_model
    from geoposs.valuation import job
    from geoposs.valuation.storage import read_gpkg

    fitted = read_gpkg(model).model if model.suffix.lower() == ".gpkg" else load_model(model)
    if fitted is None:
        raise InputError(f"{model} holds no model. Write it with to_gpkg(..., model=model).")
    valuation = _valuation(ranking, FitOptions(classes=fitted.classes), _checked(out), seed)
    sales = sales_from(sold) if sold.sales else None
    layers = replace(layers, metric=layers.metric or metric_names(fitted.features))
    with client_of(layers.scheduler) as client:
        prepared = job.prepare(*layers_from(layers, client), sales, valuation)
    _deliver({"": job.value(prepared, valuation, fitted)}, out, seed)


def _valuation(
    ranking: RankingOptions, fitting: FitOptions, out: OutputOptions, seed: int
) -> "Valuation":
    from geoposs.valuation.job import Valuation

    return Valuation(
        **ranking.for_valuation(),
        **vars(fitting),
        level=out.level,
        year=out.money_year,
        money_type=out.money_type,
        seed=seed,
    )


def _checked(out: OutputOptions) -> OutputOptions:
    from geoposs.io.gpkg.package import check_target

    check_target(out.output)
    for path in filter(None, (out.report, out.save_model)):
        check_writable(path)
    return out


def _deliver(results: dict[str, "Result"], out: OutputOptions, seed: int) -> None:
    """Write each result, under its dwelling type's name if it has one, and print its figures."""
    from geoposs.valuation.summary import summary_text

    figures: dict[str, Any] = {}
    for (kind, result), suffix in zip(results.items(), _suffixes(list(results)), strict=True):
        files = [str(path) for path in _write(result, out, suffix, seed)]
        figures[kind] = result.summary | {"files": files}
        if not out.json:
            heading = f"\n{kind}\n" if kind else ""
            typer.echo(
                f"{heading}{summary_text(result.summary)}\n{'Written':<16}{', '.join(files)}"
            )
    if out.json:
        typer.echo(json.dumps(figures.get("", figures), indent=2))


def _suffixes(kinds: list[str]) -> list[str]:
    """Endings for file names that are safe and distinct, whatever the types are called."""
    slugs = [re.sub(r"\W+", "-", kind.lower()).strip("-")[:40] for kind in kinds]
    if len(set(slugs)) < len(slugs):
        slugs = [f"{slug}-{number}" for number, slug in enumerate(slugs, 1)]
    return [f"-{slug}" if kind else "" for kind, slug in zip(kinds, slugs, strict=True)]


def _write(result: "Result", out: OutputOptions, suffix: str, seed: int) -> list[Path]:
    from geoposs.valuation.job import add_dependencies
    from geoposs.valuation.storage import write_gpkg, write_report

    written = []

    def named(path: Path, ending: str = "") -> Path:
        written.append(path.with_name(f"{path.stem}{suffix}{ending or path.suffix}"))
        return written[-1]

    if out.dependencies:
        add_dependencies(result, seed).save(named(out.output, "-network.json"))
    write_gpkg(result, named(out.output))
    if out.save_model and result.model:
        result.model.save(named(out.save_model))
    if out.report:
        write_report(result, named(out.report))
    return written
