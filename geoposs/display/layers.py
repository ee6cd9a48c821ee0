"""Each layer of a GeoPackage, with its legends, its field names and its map tip."""

from dataclasses import asdict, replace
from typing import Any

import geopandas as gpd
import pandas as pd
import shapely

from geoposs.data_schemas.geopackage import METRICS, REASONS, SHAP
from geoposs.data_schemas.sales import PLACED_SALES
from geoposs.data_schemas.schema import Layer
from geoposs.data_schemas.streets import STREETS, VALUED_STREETS
from geoposs.display.answers.catalogue import asked, question_of
from geoposs.display.answers.drivers import mapped_reasons
from geoposs.display.answers.question import Question
from geoposs.display.answers.shapes import without_bridges
from geoposs.display.legends import Legend
from geoposs.display.qgis.decoration import Content
from geoposs.display.qgis.styles import Style
from geoposs.display.qgis.tips import (
    Cell,
    Line,
    filled,
    in_words,
    labelled,
    price_lines,
    where_fronted,
    worded,
)
from geoposs.display.street_legends import sales_legend, street_legends
from geoposs.display.wording import (
    Caption,
    capitalised,
    caption_of,
    column_label,
    declared_label,
    metric_labels,
)
from geoposs.language import per_cent, say, translated
from geoposs.metrics import FAMILIES, describe
from geoposs.storage.geopackage import Tables
from geoposs.streets.columns import class_columns
from geoposs.streets.frontage import is_fronted, name_column
from geoposs.valuation.units import in_unit
from geoposs.valuation.valuation import Valuation

# What sales are ranked into when the streets have none attached.
_DEFAULT_CLASSES = 20
_GEOMETRIES = {0: "points", 1: "lines", 2: "polygons"}


def main_layers(held: Valuation | Tables, reasons: pd.DataFrame | None = None) -> list[Content]:
    """With `reasons`, the map of drivers is a layer of its own, and not a view of the streets."""
    sales, shap, caption = held.sales, held.shap, caption_of(held.summary, held.parameters)
    plain = pd.DataFrame(held.streets)  # without attrs, which pandas copies for every column
    plain.attrs = {}
    dictionary = _dictionary(plain, shap)
    declared = [name for name in plain if VALUED_STREETS.column(name) or STREETS.column(name)]
    legends = street_legends(plain, caption)
    legends = [legend for legend in legends if reasons is None or legend.name != "drivers"]
    contents = [
        Content(
            VALUED_STREETS,
            held.streets,
            "segment",
            aliases=metric_labels(dictionary.index, units=True)
            | {name: column_label(name, caption) for name in declared},
            styles=[_style(legend, plain) for legend in legends],
            view_columns=[name_column(plain), *(column.name for column in VALUED_STREETS.columns)],
            tip=_street_tip(plain, legends[0], caption),
            is_shown=True,
        )
    ]
    if reasons is not None:
        contents.append(_reasons_layer(reasons, held.streets, caption))
    if sales is not None:
        unit = caption.naming.unit
        legend = sales_legend(len(class_columns(plain, "own")) or _DEFAULT_CLASSES)
        tip = [
            Line([Cell("price", "whole"), caption.unit], bold=True),
            filled(say("Sold on {day}"), day=Cell("date", "day"))
            if "date" in sales
            else Line([Cell("year")]),
            Line([worded(sales, "dwelling_type")]),
            Line([Cell("area", "whole", in_unit(1, unit)), f" {translated(unit)}"]),
            labelled(say("Status"), worded(sales, "status")),
        ]
        aliases = _aliases(PLACED_SALES, caption)
        contents.append(
            Content(PLACED_SALES, sales, "row", aliases, [_style(legend, sales)], tip=tip)
        )
    if shap is not None:
        contents.append(Content(SHAP, shap, "segment", metric_labels(shap.columns)))
    if len(dictionary):
        contents.append(Content(METRICS, dictionary, "metric", _aliases(METRICS, caption)))
    return contents


def answer_layer(answer: pd.DataFrame, valuation: Valuation | None) -> Content:
    """An answer of a valuation, styled as its figure is. A table that answers nothing is plain."""
    question = question_of(answer) if asked(answer) else Question(columns=())
    caption = caption_of(valuation.summary, valuation.parameters) if valuation else Caption()
    layer, aliases = question.layer, _aliases(question.layer, caption)
    is_homes = asked(answer) in ("homes", "land")
    if not isinstance(answer, gpd.GeoDataFrame) or (valuation is None and not is_homes):
        return Content(replace(layer, geometry="none"), answer, "row", aliases)
    dimension = shapely.get_dimensions(answer.geometry.array).max(initial=0)
    layer = replace(layer, geometry=_GEOMETRIES[dimension])
    if valuation and asked(answer) in ("summarise", "change"):
        answer = without_bridges(answer, valuation.layout, is_fronted(valuation.streets))
    if question.legend is None or (legend := question.legend(answer, caption, None)) is None:
        return Content(layer, answer, "row")
    lines = [in_words(line, answer) for line in question.tip(caption)] if question.tip else []
    lines += [] if is_homes else [Line([legend.note.partition("\n")[0]])]
    tip = [Line([Cell(question.label(answer))], bold=True), *where_fronted(answer, lines)]
    return Content(
        layer, answer, "row", aliases, [_style(legend, answer)], tip=tip, is_shown=is_homes
    )


def _reasons_layer(reasons: pd.DataFrame, streets: gpd.GeoDataFrame, caption: Caption) -> Content:
    shapes, legend = mapped_reasons(reasons, streets, caption)
    themes = reasons.columns.drop(["typical", "value"])
    parts = {name: capitalised(caption.theme(name)) for name in themes}
    sums = [
        labelled(say("Typical of the city"), Cell("typical", "whole"), caption.unit),
        *(labelled(label, Cell(name, "sum")) for name, label in parts.items()),
        labelled(say("This street"), Cell("value", "whole"), caption.unit, bold=True),
    ]
    tip = [Line([Cell(name_column(streets))], bold=True), *where_fronted(shapes, sums)]
    aliases = {name: caption.priced(label) for name, label in parts.items()}
    aliases, styles = _aliases(REASONS, caption) | aliases, [_style(legend, shapes)]
    return Content(REASONS, shapes, "segment", aliases, styles, tip=tip, group=VALUED_STREETS.name)


def _street_tip(streets: pd.DataFrame, main: Legend, caption: Caption) -> list[Line]:
    lines = []
    if main.fields == ("value_money",):
        lines += [
            *price_lines(caption.price, capitalised(caption.range), caption.unit, "_money"),
            Line([main.note]),
        ]
    elif main.fields:
        lines.append(labelled(main.title, Cell(main.fields[0], "tenths"), bold=True))
    if "leading_reason" in streets:
        counted = (
            say("Sales on this segment: {sales}")
            if "n_sales" in streets
            else say("Sales on this segment: {sales} or more")  # a file to hand over rounds down
        )
        lines += [
            labelled(say("Change in a year"), Cell("yearly_change", "signed"), per_cent()),
            labelled(say("Leading reason"), worded(streets, "leading_reason")),
            filled(counted, sales=Cell("own_sales", "whole")),
        ]
    elif main.fields:
        lines.append(labelled(say("Sales on it and its neighbours"), Cell("n_sales", "whole")))
    name = name_column(streets)
    return [*([Line([Cell(name)], bold=True)] if name else []), *where_fronted(streets, lines)]


def _dictionary(streets: pd.DataFrame, shap: pd.DataFrame | None) -> pd.DataFrame:
    effects = pd.Series(dtype=float) if shap is None else shap.abs().mean().astype(float)
    prefixes = tuple(f"{family}_" for family in FAMILIES)
    names = [name for name in streets if name in effects or str(name).startswith(prefixes)]
    table = describe(names)[["family", "label", "unit", "meaning"]].rename_axis("metric")
    return table.assign(effect=effects)


def _aliases(layer: Layer, caption: Caption) -> dict[Any, str]:
    return {
        column.name: f"{translated(column.label)} ({caption.unit.strip() or say('money')})"
        if column.unit == "money"
        else declared_label(column, column.name)
        for column in layer.columns
    }


def _style(legend: Legend, frame: pd.DataFrame) -> Style:
    has_gaps = bool((legend.entries(frame) == legend.other).any())
    entries = {key: each for key, each in asdict(legend).items() if key not in ("ramp", "pattern")}
    return Style(**entries, quiet=legend.quiet, has_gaps=has_gaps)
