"""Each layer of a GeoPackage, with its legends, its field names and its map tip."""

from dataclasses import asdict, replace
from typing import Any

import geopandas as gpd
import pandas as pd
import shapely

from geoposs.data_schemas.geopackage import AREAS, DRIVERS, HOMES, METRICS, REASONS, SHAP
from geoposs.data_schemas.sales import PLACED_SALES
from geoposs.data_schemas.schema import Layer
from geoposs.data_schemas.streets import STREETS, VALUED_STREETS
from geoposs.io.gpkg.decoration import Content
from geoposs.io.gpkg.styles import Style
from geoposs.io.gpkg.tips import Cell, Line
from geoposs.metrics import FAMILIES, describe
from geoposs.report.legends import Theme, unfronted
from geoposs.report.themes import sales_theme, street_themes
from geoposs.report.wording import (
    Caption,
    capitalised,
    column_label,
    declared_label,
    metric_labels,
    range_name,
)
from geoposs.streets.columns import class_columns
from geoposs.streets.frontage import name_column
from geoposs.valuation.outputs.answers import (
    answer_theme,
    caption_of,
    label_column,
    mapped_reasons,
    question_of,
    with_frontage,
)
from geoposs.valuation.result import Result

# What sales are ranked into when the streets have none attached.
_DEFAULT_CLASSES = 20
_DECLARED = {"homes": HOMES, "summarise": AREAS, "drivers": DRIVERS}
_GEOMETRIES = {0: "points", 1: "lines", 2: "polygons"}


def result_layers(result: Result, reasons: pd.DataFrame | None = None) -> list[Content]:
    """With `reasons`, the map of drivers is a layer of its own, and not a view of the streets."""
    sales, shap, caption = result.sales, result.shap, caption_of(result)
    plain = pd.DataFrame(result.streets)  # without attrs, which pandas copies for every column
    plain.attrs = {} if "ranked_adjusted" in plain else result.streets.attrs
    dictionary = _dictionary(plain, shap)
    declared = [name for name in plain if VALUED_STREETS.column(name) or STREETS.column(name)]
    themes = street_themes(plain, caption)
    themes = [theme for theme in themes if reasons is None or theme.name != "drivers"]
    contents = [
        Content(
            VALUED_STREETS,
            result.streets,
            "segment",
            aliases=metric_labels(dictionary.index, units=True)
            | {name: column_label(plain, name, caption) for name in declared},
            styles=[_style(theme, plain) for theme in themes],
            view_columns=[name_column(plain), *(column.name for column in VALUED_STREETS.columns)],
            tip=_street_tip(plain, themes[0], caption),
            is_shown=True,
        )
    ]
    if reasons is not None:
        contents.append(_reasons_layer(reasons, result.streets, caption))
    if sales is not None:
        theme = sales_theme(len(class_columns(plain, "own")) or _DEFAULT_CLASSES)
        tip = [
            Line([Cell("price", "whole"), caption.unit], bold=True),
            Line(["Sold on ", Cell("date", "day")] if "date" in sales else [Cell("year")]),
            Line([Cell("dwelling_type")]),
            Line([Cell("area", "whole"), " m²"]),
            Line(["Status: ", Cell("status")]),
        ]
        aliases = _aliases(PLACED_SALES, caption)
        contents.append(
            Content(PLACED_SALES, sales, "row", aliases, [_style(theme, sales)], tip=tip)
        )
    if shap is not None:
        contents.append(Content(SHAP, shap, "segment", metric_labels(shap.columns)))
    if len(dictionary):
        contents.append(Content(METRICS, dictionary, "metric", _aliases(METRICS, caption)))
    return contents


def answer_layer(answer: pd.DataFrame, result: Result) -> Content:
    """An answer of a valuation, styled as its figure is."""
    question, caption = question_of(answer), caption_of(result)
    layer = _DECLARED.get(str(question), Layer("answer", "none", "An answer of a valuation."))
    if not isinstance(answer, gpd.GeoDataFrame):
        return Content(replace(layer, geometry="none"), answer, "row", _aliases(layer, caption))
    dimension = shapely.get_dimensions(answer.geometry.array).max(initial=0)
    layer = replace(layer, geometry=_GEOMETRIES[dimension])
    if question in ("summarise", "change"):
        answer = _without_bridges(answer, result.streets)
    theme = answer_theme(answer, result)
    if theme is None:
        return Content(layer, answer, "row")
    tip = [
        Line([Cell(label_column(answer))], bold=True),
        *_fronted_or_not(answer, _answer_tip(answer, theme, caption)),
    ]
    aliases, styles = _aliases(layer, caption), [_style(theme, answer)]
    return Content(layer, answer, "row", aliases, styles, tip=tip, is_shown=question == "homes")


def _reasons_layer(reasons: pd.DataFrame, streets: gpd.GeoDataFrame, caption: Caption) -> Content:
    shapes, theme = mapped_reasons(reasons, streets, caption)
    parts = {name: capitalised(name) for name in reasons.columns.drop(["typical", "value"])}
    sums = [
        Line(["Typical of the city: ", Cell("typical", "whole"), caption.unit]),
        *(Line([f"{label}: ", Cell(name, "sum")]) for name, label in parts.items()),
        Line(["This street: ", Cell("value", "whole"), caption.unit], bold=True),
    ]
    tip = [Line([Cell(name_column(streets))], bold=True), *_fronted_or_not(shapes, sums)]
    aliases = {name: caption.priced(label) for name, label in parts.items()}
    aliases, styles = _aliases(REASONS, caption) | aliases, [_style(theme, shapes)]
    return Content(REASONS, shapes, "segment", aliases, styles, tip=tip, group=VALUED_STREETS.name)


def _without_bridges(areas: gpd.GeoDataFrame, streets: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Whole streets lose the segments that have no homes, unless those are all that they have."""
    parts = with_frontage(areas[[areas.geometry.name]].reset_index(drop=True), streets)
    if "fronted" not in parts:
        return areas
    has_homes = parts["fronted"].groupby(level=0).any()
    areas = areas.assign(fronted=has_homes.reindex(range(len(areas)), fill_value=True).to_numpy())
    if len(parts) > len(areas):
        kept = parts[parts["fronted"].to_numpy() | ~has_homes[parts.index].to_numpy()]
        lines = areas.geometry.to_numpy().copy()
        shapely.multilinestrings(kept.geometry.to_numpy(), indices=kept.index, out=lines)
        areas[areas.geometry.name] = gpd.array.from_shapely(lines, areas.crs)
    return areas


def _street_tip(streets: pd.DataFrame, main: Theme, caption: Caption) -> list[Line]:
    lines, bounds = [], f"{range_name(streets)}: "
    if main.fields == ("value_money",):
        lines += [*_price_lines(main.title, bounds, "_money", caption), Line([main.note])]
    elif main.fields:
        lines.append(Line([f"{main.title}: ", Cell(main.fields[0], "tenths")], bold=True))
        lines.append(Line([bounds, Cell("lower", "tenths"), " to ", Cell("upper", "tenths")]))
    if "leading_reason" in streets:
        lines.append(Line(["Change in a year: ", Cell("yearly_change", "signed"), "%"]))
        lines.append(Line(["Leading reason: ", Cell("leading_reason")]))
        lines.append(Line(["Sales on this segment: ", Cell("own_sales", "whole")]))
    elif main.fields:
        lines.append(Line(["Sales on it and its neighbours: ", Cell("n_sales", "whole")]))
    name = name_column(streets)
    return [*([Line([Cell(name)], bold=True)] if name else []), *_fronted_or_not(streets, lines)]


def _answer_tip(answer: pd.DataFrame, theme: Theme, caption: Caption) -> list[Line]:
    note, question = Line([theme.note.partition("\n")[0]]), question_of(answer)
    if question in ("change", "what_if"):
        unit = "%" if question == "change" else caption.unit
        change, low, high = (
            Cell(name, "signed" if question == "change" else "sum")
            for name in ("change", "low", "high")
        )
        lines = [Line(["Change: ", change, unit], True), Line(["Range: ", low, " to ", high, unit])]
        return [*lines, Line([Cell("pace" if question == "change" else "outcome")]), note]
    if question == "homes":
        return [
            *_price_lines("Value", "Range for one sale: ", "", caption),
            Line(["Valued on ", Cell("valued_on", "day")]),
            Line(["Assumed: ", Cell("assumed")]),
            Line(["Warning: ", Cell("flag")]),
        ]
    title = "Typical price" if question == "under" else theme.title
    return [
        *_price_lines(title, "Range: ", "", caption),
        note,
        Line(["Under the budget: ", Cell("verdict")]),
        Line(["Change in a year: ", Cell("change", "signed"), "%"]),
        Line(["Sales: ", Cell("sales", "whole")]),
    ]


def _price_lines(title: str, bounds: str, suffix: str, caption: Caption) -> list[Line]:
    value, lower, upper = (Cell(name + suffix, "money") for name in ("value", "lower", "upper"))
    title = title.removesuffix(caption.priced(""))
    return [
        Line([f"{title}: ", value, caption.unit], bold=True),
        Line([bounds, lower, " to ", upper, caption.unit]),
    ]


def _fronted_or_not(frame: pd.DataFrame, lines: list[Line]) -> list[Line]:
    if not unfronted(frame).any():
        return lines
    without = Line(["No homes here, so no price"], fronted=False)
    return [*(line._replace(fronted=True) for line in lines), without]


def _dictionary(streets: pd.DataFrame, shap: pd.DataFrame | None) -> pd.DataFrame:
    effects = pd.Series(dtype=float) if shap is None else shap.abs().mean().astype(float)
    prefixes = tuple(f"{family}_" for family in FAMILIES)
    names = [name for name in streets if name in effects or str(name).startswith(prefixes)]
    table = describe(names)[["family", "label", "unit", "meaning"]].rename_axis("metric")
    return table.assign(effect=effects)


def _aliases(layer: Layer, caption: Caption) -> dict[Any, str]:
    return {
        column.name: f"{column.label} ({caption.currency or 'money'})"
        if column.unit == "money"
        else declared_label(column, column.name)
        for column in layer.columns
    }


def _style(theme: Theme, frame: pd.DataFrame) -> Style:
    has_gaps = bool((theme.entries(frame) == theme.other).any())
    return Style(**asdict(theme), quiet=theme.quiet, has_gaps=has_gaps)
