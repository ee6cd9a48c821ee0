"""Checking where a run's files will go, and then writing them and its summary."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import geopandas as gpd
import typer

from geoposs.cli.options import OutputOptions, names_in
from geoposs.display.geopackage import write_tables
from geoposs.display.page.places import named_districts
from geoposs.display.summary import summary_text
from geoposs.errors import InputError, warn
from geoposs.io.files import PathLike, check_distinct, check_writable
from geoposs.io.layers import read_layer
from geoposs.io.layers.coordinates import parse_crs
from geoposs.market.distributions import check_level
from geoposs.metrics import describe
from geoposs.storage.geopackage import Tables
from geoposs.storage.package import check_target, check_unedited
from geoposs.valuation.questions.partition import with_partition
from geoposs.valuation.valuation import Valuation


class Files(NamedTuple):
    network: Path | None
    package: Path
    model: Path | None
    report: Path | None


def planned(
    out: OutputOptions,
    inputs: Sequence[PathLike],
    holding: Sequence[str],
    kinds: Sequence[str] = ("",),
) -> dict[str, Files]:
    """The files for each dwelling type. One that would fail or replace an input is refused."""
    check_level(out.level)
    if not out.report and (out.title or out.districts or out.backtest or out.report_sales):
        raise InputError(
            "--title, --districts, --backtest and --report-sales shape the report. "
            "Name its file with --report."
        )
    if out.to_crs and out.to_crs.lower() != "utm":
        parse_crs(out.to_crs)
    plan = {kind: _files(out, suffix) for kind, suffix in zip(kinds, _suffixes(kinds), strict=True)}
    paths = [path for files in plan.values() for path in files if path]
    check_distinct([*inputs, out.districts], paths)
    for path in paths:
        check_writable(path)
    for files in plan.values():
        check_target(files.package, holding)
        check_unedited(files.package)
    if out.districts:  # a fault in them should not wait for the end of the run
        named_districts(read_layer(out.districts, name="districts"))
    return plan


def deliver(
    valuations: Mapping[str, Valuation | Tables],
    plan: dict[str, Files],
    out: OutputOptions,
    seed: int,
    landscape: gpd.GeoDataFrame | Path | None,
) -> None:
    """Write each valuation, under its dwelling type's name if it has one, and print its figures."""
    figures: dict[str, Any] = {}
    for kind, valuation in valuations.items():
        files = plan[kind]
        if files.network:
            _write_dependencies(valuation, files.network, seed)
        if isinstance(valuation, Valuation):
            valuation.to_gpkg(files.package, crs=out.to_crs, sales=names_in(out.store))
        else:
            write_tables(valuation, files.package, out.to_crs, names_in(out.store))
        if files.model and valuation.model:
            valuation.model.save(files.model)
        if files.report and isinstance(valuation, Valuation):
            _write_report(valuation, files.report, out, landscape)
        written = [str(path) for path in files if path]
        summary = (
            with_partition(valuation) if isinstance(valuation, Valuation) else valuation.summary
        )
        figures[kind] = summary | {"files": written}
        if not out.json:
            heading = f"\n{kind}\n" if kind else ""
            typer.echo(heading + summary_text(summary, ", ".join(written)))
    if out.json:
        typer.echo(json.dumps(figures.get("", figures), indent=2))


def _write_report(
    valuation: Valuation, path: Path, out: OutputOptions, landscape: gpd.GeoDataFrame | Path | None
) -> None:
    try:
        tested = valuation.backtest() if out.backtest else False
    except InputError as error:
        warn(f"The report is written without a back-test. {error}")
        tested = False
    if isinstance(landscape, Path):
        landscape = read_layer(landscape, name="landscape")
    valuation.to_report(
        path,
        title=out.title,
        landscape=landscape,
        districts=read_layer(out.districts, name="districts") if out.districts else None,
        sales=out.report_sales,
        backtest=tested,
    )


def _write_dependencies(valuation: Valuation | Tables, path: Path, seed: int) -> None:
    from geoposs.steps.dependencies import PRICE, dependencies

    if isinstance(valuation, Valuation):
        network = valuation.dependencies(seed=seed)
    else:
        network = dependencies(valuation.streets, seed=seed)
    labels = {**describe(valuation.streets.columns)["label"], PRICE: PRICE}
    valuation.summary["dependencies"] = [[labels[end] for end in edge] for edge in network.edges]
    network.save(path)


def _files(out: OutputOptions, suffix: str) -> Files:
    def named(path: Path, ending: str = "") -> Path:
        return path.with_name(f"{path.stem}{suffix}{ending or path.suffix}") if path.name else path

    return Files(
        named(out.output, "-network.json") if out.dependencies else None,
        named(out.output),
        out.save_model and named(out.save_model),
        out.report and named(out.report),
    )


def _suffixes(kinds: Sequence[str]) -> list[str]:
    """Endings for file names that are safe and distinct, whatever the types are called."""
    slugs = [re.sub(r"\W+", "-", kind.lower()).strip("-")[:40] for kind in kinds]
    if len(set(slugs)) < len(slugs):
        slugs = [f"{slug}-{number}" for number, slug in enumerate(slugs, 1)]
    return [f"-{slug}" if kind else "" for kind, slug in zip(kinds, slugs, strict=True)]
