"""The commands that end in a map: demo, run, predict and publish."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from geoposs.cli.input_options import LayerOptions, SalesOptions
from geoposs.cli.options import (
    FitOptions,
    HomeOptions,
    Language,
    OutputOptions,
    RankingOptions,
    Seed,
    grouped,
    in_their_unit,
    names_in,
)
from geoposs.errors import InputError, warn
from geoposs.language import say

if TYPE_CHECKING:
    import geopandas as gpd

    from geoposs.storage.geopackage import Tables
    from geoposs.valuation.valuation import Valuation


@grouped
def demo(
    out: OutputOptions,
    homes: HomeOptions,
    fitting: FitOptions,
    size: Annotated[int, typer.Option(help="About this many street segments.")] = 4000,
    seed: Seed = 0,
) -> None:
    """Value a simulated town whose price drivers are known. Needs no file."""
    from geoposs.cli.delivery import deliver, planned
    from geoposs.cli.job import valuing
    from geoposs.datasets.town import simulate_town
    from geoposs.metrics.buildings import usable_layers

    holding = _holding(fitting, homes, out)
    if "valuation" in holding:
        homes = replace(homes, traits=homes.traits or "built")
    plan, options = planned(out, [], holding), valuing(RankingOptions(), homes, fitting, out, seed)
    town = simulate_town(size=size, seed=seed)
    streets = town.streets.poss.measure(**town.layers, correct_edges=fitting.method != "paper")
    options |= usable_layers(town.layers)
    options["features"] = _features(streets, LayerOptions(), fitting)
    valuation = _value(streets, town.sales.drop(columns="true_value"), options, fitting, None)
    if not out.json:
        typer.echo("A simulated town: dearer near parks, near the river, among low buildings.\n")
    deliver({"": valuation}, plan, out, seed, town.landscape)


@grouped
def run(
    layers: LayerOptions,
    sold: SalesOptions,
    homes: HomeOptions,
    ranking: RankingOptions,
    fitting: FitOptions,
    out: OutputOptions,
    by_type: Annotated[
        bool, typer.Option("--by-type", help="Value each dwelling type apart, a file for each.")
    ] = False,
    seed: Seed = 0,
) -> None:
    """Value every street from the sales, and write a GeoPackage for QGIS."""
    from geoposs.cli.delivery import deliver, planned
    from geoposs.cli.inputs import client_of, files_named
    from geoposs.cli.job import check_valuable, measured, sales_for, valuing

    if by_type and ranking.only_type:
        raise InputError("--by-type covers every dwelling type. Drop it, or drop --only-type.")
    inputs, holding = files_named(layers, sold), _holding(fitting, homes, out)
    plan = planned(out, inputs, holding)
    options = valuing(ranking, homes, fitting, out, seed)
    sales = sales_for(sold, ranking, options["traits"], names_in(out.store))
    if "valuation" in holding:
        check_valuable(sales, options["traits"])
    if by_type:
        if "dwelling_type" not in sales:
            raise InputError(
                "The sales have no dwelling types. Name their column with --dwelling-type."
            )
        plan = planned(
            out,
            inputs,
            holding,
            [str(kind) for kind in sales["dwelling_type"].value_counts().index],
        )
    with client_of(layers.scheduler) as client:
        # The paper's method has no edge correction of its metrics.
        streets, landscape, placing = measured(
            layers, sales, client, correct_edges=fitting.method != "paper"
        )
        options |= placing | {"features": _features(streets, layers, fitting)}
        if by_type:
            valuations = _by_type(streets, sales, list(plan), options, fitting, client)
        else:
            valuations = {"": _value(streets, sales, options, fitting, client)}
    deliver(valuations, plan, out, seed, landscape)


@grouped
def predict(
    model: Annotated[
        Path, typer.Option(help="A model from --save-model, or a GeoPackage that `run` wrote.")
    ],
    layers: LayerOptions,
    sold: SalesOptions,
    homes: HomeOptions,
    ranking: RankingOptions,
    out: OutputOptions,
    seed: Seed = 0,
) -> None:
    """Apply a model to another town. Sales are optional, but money needs them."""
    from geoposs.cli.delivery import deliver, planned
    from geoposs.cli.inputs import client_of, files_named
    from geoposs.cli.job import (
        check_without_money,
        classes_of,
        measured,
        sales_for,
        valuing,
    )
    from geoposs.steps.diagnostics import gathered
    from geoposs.steps.fitting import metric_names
    from geoposs.storage.geopackage import Tables, stored_model
    from geoposs.valuation.front_door import value

    fitted = stored_model(model)
    learned, holding = fitted.settings, ["model", *["sales"] * bool(sold.sales)]
    if not sold.sales:
        check_without_money(homes, out, "Without --sales there are only price classes")
    elif not learned.get("adjusted"):
        check_without_money(homes, out, "A model of raw prices gives only price classes")
    else:
        holding.append("valuation")
    plan = planned(out, [model, *files_named(layers, sold)], holding)
    ranking = replace(
        ranking,
        per_area=ranking.per_area or bool(learned.get("per_area")),
        only_type=ranking.only_type or learned.get("dwelling_type"),
    )
    homes = replace(
        homes, traits=",".join(learned.get("traits", [])) if homes.traits is None else homes.traits
    )
    options = valuing(ranking, homes, FitOptions(classes=fitted.classes), out, seed)
    sales = sales_for(sold, ranking, options["traits"], names_in(out.store)) if sold.sales else None
    layers = replace(layers, metric=layers.metric or metric_names(fitted.features))
    with client_of(layers.scheduler) as client:
        streets, landscape, placing = measured(
            layers, sales, client, correct_edges=learned.get("corrected_edges", False)
        )
    options |= placing
    found: Valuation | Tables
    if sales is None:
        found = Tables(**gathered(streets, fitted, None, seed))
    elif "valuation" in holding:
        found = value(streets, sales, **_for_sales(options, sales), model=fitted)
    else:
        found = classes_of(streets, sales, options, model=fitted)
    deliver({"": found}, plan, out, seed, landscape)


@grouped
def publish(
    stored: Annotated[Path, typer.Argument(help="A GeoPackage that `geoposs run` wrote.")],
    output: Annotated[Path, typer.Argument(help="The GeoPackage to hand over.")],
    language: Language = "en",
) -> None:
    """Write a valuation's maps, homes and areas so that no single price can be worked out."""
    from geoposs.cli.answers import valuation_in
    from geoposs.io.files import check_distinct
    from geoposs.storage.added_layers import added_layers

    check_distinct([stored], [output])
    valuation = valuation_in(stored)
    valuation.to_gpkg(output, sales=False, **added_layers(stored, valuation))
    typer.echo(say("Written: {file}", file=str(output)))


def _holding(fitting: FitOptions, homes: HomeOptions, out: OutputOptions) -> list[str]:
    """What the GeoPackage of such a run will hold."""
    from geoposs.cli.job import check_without_money

    if fitting.method != "paper":
        return ["valuation", "model", "sales"]
    check_without_money(homes, out, "The paper's method gives only price classes")
    return ["model", "sales"]


def _features(
    streets: "gpd.GeoDataFrame", layers: LayerOptions, fitting: FitOptions
) -> list[str] | None:
    """None stands for every metric, with those that `value` would measure of its layers."""
    from geoposs.steps.fitting import metric_names

    if not (layers.metric or fitting.feature):
        return None
    return [*dict.fromkeys([*metric_names(streets.columns), *(fitting.feature or ())])]


def _value(
    streets: "gpd.GeoDataFrame",
    sales: "gpd.GeoDataFrame",
    options: dict[str, Any],
    fitting: FitOptions,
    client: Any,
) -> "Valuation | Tables":
    from geoposs.cli.job import classes_of
    from geoposs.valuation.front_door import value

    if fitting.method == "paper":
        return classes_of(streets, sales, options, client)
    return value(streets, sales, **_for_sales(options, sales), client=client)


def _for_sales(options: dict[str, Any], sales: "gpd.GeoDataFrame") -> dict[str, Any]:
    from geoposs.valuation.units import unit_for

    return options | {"home": in_their_unit(options["home"], unit_for(sales, None))}


def _by_type(
    streets: "gpd.GeoDataFrame",
    sales: "gpd.GeoDataFrame",
    kinds: list[str],
    options: dict[str, Any],
    fitting: FitOptions,
    client: Any,
) -> dict[str, "Valuation | Tables"]:
    valuations = {}
    for kind in kinds:
        logging.getLogger(__name__).info("Valuing for the type %s", kind)
        one_type = {
            "dwelling_type": kind,
            "home": (options["home"] or {}) | {"dwelling_type": kind},
        }
        try:
            valuations[kind] = _value(streets, sales, options | one_type, fitting, client)
        except InputError as error:
            warn(f"The dwelling type {kind!r} was left out. {error}")
    if not valuations:
        raise InputError("No dwelling type can be valued by itself. Run them all together.")
    return valuations
