"""The map or the chart that fits each of a valuation's answers."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes

from geoposs.errors import InputError
from geoposs.report import answer_charts as charts
from geoposs.report import legends, themes
from geoposs.report.legends import CATEGORY_COLOURS
from geoposs.report.maps import SURENESS_WIDTHS, Stress, theme_map
from geoposs.report.wording import capitalised, money_name
from geoposs.valuation.drivers.tables import LOCATION
from geoposs.valuation.outputs.answers import (
    answer_theme,
    caption_of,
    contrast,
    mapped_reasons,
    question_of,
    with_frontage,
)
from geoposs.valuation.outputs.choosing import chosen_theme, segment_named, with_column
from geoposs.valuation.questions.time import PACES

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

_MOST_ROWS, _MOST_AREAS, _TENTHS = 15, 20, 10
_DRIVER_KINDS = ["Passed the placebo test", "Location", "Did not pass"]
_METHODS = {"geoposs": "geoposs", "comparables": "Plain comparable sales"}
# What each column of a back-test is called, and the figure that would be perfect.
_STATISTICS = {
    "cod": ("Average miss, in per cent (the assessors' COD)", 0.0),
    "median_ratio": ("Median of value over price", 1.0),
    "prd": ("Price-related differential (PRD)", 1.0),
    "prb": ("Price-related bias (PRB)", 0.0),
    "rmse": ("Root mean squared error of log prices", 0.0),
    "coverage": ("Share of sales within their range", None),
    "coverage_given_level": ("Share within their range, given the market's level", None),
}


def draw(valuation: "Valuation", answer: Any, column: Any, cmap: Any, **look: Any) -> Axes:
    """`look` holds ``ax`` and ``legend``."""
    look["credits"] = caption_of(valuation).credits
    question = question_of(answer) if isinstance(answer, pd.DataFrame | pd.Series) else None
    if isinstance(answer, pd.DataFrame | pd.Series) and answer.empty:
        raise InputError("There is nothing to draw: the answer has no rows.")
    if isinstance(answer, gpd.GeoDataFrame):
        return _map(valuation, answer, column, cmap=cmap, **look)
    if question == "reasons" and isinstance(answer, pd.Series):
        return _reasons(valuation, answer, **look)
    if question == "reasons":
        return _reasons_map(valuation, answer, column, cmap=cmap, **look)
    chart = {"index": _index, "drivers": _drivers, "backtest": _backtest}.get(str(question))
    if chart is None or not isinstance(answer, pd.DataFrame):
        raise InputError(
            "plot draws an answer of under, summarise, change, what_if, homes, index, drivers, "
            "reasons or backtest, with its columns and its geometry, or a column of the streets. "
            f"This {type(answer).__name__} is none of them. To map a Series, give it as column=."
        )
    return chart(valuation, answer, column, **look)


def distribution(valuation: "Valuation", segment: Hashable, **look: Any) -> Axes:
    street, title = segment_named(valuation.streets, segment)
    caption, level = caption_of(valuation), valuation._level(None)
    lower, value, upper = street[["lower_money", "value_money", "upper_money"]].to_numpy(float)[0]
    prices = np.geomspace(lower * (lower / value) ** 1.2, upper * (upper / value) ** 1.2, 200)
    prices = np.unique([*prices, lower, value, upper])
    degrees = type(valuation)(street, _appraisal=valuation._appraisal).possibility(prices)
    return charts.price_curve(
        prices,
        degrees.to_numpy()[0],
        [lower, value, upper],
        level,
        title=title,
        x_label=caption.priced(money_name(street)),
        note=caption.subject(street),
        credits=caption.credits,
        **look,
    )


def _map(valuation: "Valuation", answer: gpd.GeoDataFrame, column: Any, **look: Any) -> Axes:
    streets, caption, question = valuation.streets, caption_of(valuation), question_of(answer)
    is_own, (answer, column) = answer is streets, with_column(answer, column)
    answer = answer if is_own else with_frontage(answer, streets)
    if question == "homes" and answer["value"].notna().any():  # the others may lie far away
        answer = answer[answer["value"].notna()]
    theme = answer_theme(answer, valuation, column)
    theme = theme or chosen_theme(answer, column, themes.value_theme, caption)
    if question == "change" and column is None:
        thick, _, thin = SURENESS_WIDTHS
        differs = answer["pace"].isin([PACES[0], PACES[2]])
        keys = {"Surely unlike the city": thick, "Possibly like the city": 1.5 * thin}
        look["stress"] = Stress(np.where(differs, thick, 1.5 * thin), keys)
    if shapely.get_dimensions(answer.geometry.array).max() != 1 or question == "summarise":
        look["streets"] = streets.geometry
    return theme_map(answer, theme, **look)


def _reasons(valuation: "Valuation", parts: pd.Series, **look: Any) -> Axes:
    caption, streets = caption_of(valuation), valuation.streets
    name = segment_named(streets, parts.name)[1] if parts.name in streets.index else "This street"
    return charts.waterfall(
        parts,
        title=f"{name}: the reasons for its value",
        x_label=caption.priced(money_name(streets)),
        note=caption.subject(streets),
        **look,
    )


def _reasons_map(valuation: "Valuation", table: pd.DataFrame, column: Any, **look: Any) -> Axes:
    caption, streets = caption_of(valuation), valuation.streets
    if not table.index.isin(streets.index).all():
        raise InputError("These reasons are not on the index of the valuation's streets.")
    shapes, theme = mapped_reasons(table, streets, caption)
    if column is None:
        return theme_map(shapes, theme, **look)
    column = _one_of(column, list(table.columns.drop(["typical", "value"])))
    title = caption.priced(f"What {column} adds to the city's typical value")
    theme = legends.blank("reason", title, column, note=caption.subject(streets))
    return theme_map(shapes, legends.signed(theme, shapes, caption.unit), **look)


def _index(valuation: "Valuation", table: pd.DataFrame, column: Any, **look: Any) -> Axes:
    caption = caption_of(valuation)
    labels = {
        "index": "Index (latest period = 100)",
        "value_money": caption.priced(money_name(valuation.streets)),
        "sales": "Sales",
    }
    column, note = _one_of(column, list(labels)), capitalised(caption.home)
    table = _indexed(table, ["period"])
    periods = pd.PeriodIndex(table.index.get_level_values("period"))
    middles = periods.start_time + (periods.end_time - periods.start_time) / 2
    series = {"The city": table.set_axis(middles)}
    if table.index.nlevels > 1:
        areas = table.index.droplevel("period").to_flat_index()
        sales = table["sales"].groupby(areas.to_numpy(), sort=False).sum()
        shown = sales.nlargest(len(CATEGORY_COLOURS)).index
        series = {str(name): series["The city"][areas.isin([name])] for name in shown}
        if len(shown) < len(sales):
            note += f". The {len(shown)} with most sales, of {len(sales):,}"
    title = "Prices over time"
    return charts.over_time(series, column, title=title, y_label=labels[column], note=note, **look)


def _drivers(valuation: "Valuation", table: pd.DataFrame, column: Any, **look: Any) -> Axes:
    caption, column = caption_of(valuation), _one_of(column, ["effect", "effect_money"])
    tested = table[table["effect"].notna()]
    is_location = tested["verdict"] == LOCATION
    most = charts.rows_that_fit(look["ax"], _MOST_ROWS)
    shown = pd.concat([tested[~is_location].head(most), tested[is_location]])

    suffix = column.removeprefix("effect")
    rows = pd.DataFrame({name: shown[name + suffix] for name in ("effect", "low", "high")})
    kind = np.where(shown["supported"], 0, np.where(shown["verdict"] == LOCATION, 1, 2))
    rows = rows.assign(kind=np.take(_DRIVER_KINDS, kind))
    note = f"{caption.subject(valuation.streets)}. Lines are ranges"
    if len(shown) < len(tested):
        note += f". The first {most} of {(~is_location).sum()}"
    return charts.ranges(
        rows.set_axis([contrast(row) for _, row in shown.iterrows()]),
        _DRIVER_KINDS,
        title="What about a street moves the price of the same home",
        x_label=caption.priced("Change in price") if suffix else "Change in price (%)",
        note=note,
        **look,
    )


def _backtest(valuation: "Valuation", table: pd.DataFrame, column: Any, **look: Any) -> Axes:
    column = _one_of(column, list(_STATISTICS))
    rows = _indexed(table, ["by", "group", "method"]).reset_index()
    rows["group"] = rows["group"].map(str)
    areas = rows[rows["by"] == "area"].groupby("group", sort=False)["sales"].first()
    most = charts.rows_that_fit(look["ax"], 1 + _TENTHS + _MOST_AREAS)
    largest = areas.nlargest(max(most - 1 - _TENTHS, 0)).index
    rows = rows[(rows["by"] != "area") | rows["group"].isin(largest)]
    if most <= _TENTHS:
        rows = rows[(rows["by"] == "all") | rows["group"].isin(["1", str(_TENTHS)])]
    wide = rows.pivot_table(column, ["by", "group"], "method", sort=False)
    tenths = {"1": "Cheapest tenth of sales", "10": "Dearest tenth"}
    names = [
        {"all": "All sales", "area": capitalised(group)}.get(
            by, tenths.get(group, f"Tenth {group}")
        )
        for by, group in wide.index
    ]
    note = "The last year's sales, valued from the earlier ones alone"
    if 0 < len(largest) < len(areas):
        note += f". The {len(largest)} areas with most sales, of {len(areas):,}"
    label, ideal = _STATISTICS[column]
    wide = wide.set_axis(names).rename(columns=_METHODS)
    title = "How well later sales were foreseen"
    return charts.side_by_side(wide, ideal, title=title, x_label=label, note=note, **look)


def _one_of(column: Any, choices: list[Any]) -> Any:
    if column is not None and not (isinstance(column, Hashable) and column in choices):
        raise InputError(f"For this answer, column is one of {', '.join(map(repr, choices))}.")
    return choices[0] if column is None else column


def _indexed(table: pd.DataFrame, levels: list[str]) -> pd.DataFrame:
    if not set(levels) <= set(table.index.names):
        raise InputError(f"This answer needs its index, with {', '.join(levels)}. Set it again.")
    return table
