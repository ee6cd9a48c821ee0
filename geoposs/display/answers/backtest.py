"""The answer of `backtest`."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from geoposs.display.answers.question import Printed, Question, indexed, one_of
from geoposs.display.wording import Caption, capitalised

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_AREAS, _TENTHS = 20, 10
_METHODS = {"geoposs": "geoposs", "comparables": "Plain comparable sales"}
# What each column is called, and the figure that would be perfect.
_STATISTICS = {
    "cod": ("Average miss, in per cent (the assessors' COD)", 0.0),
    "median_ratio": ("Median of value over price", 1.0),
    "prd": ("Price-related differential (PRD)", 1.0),
    "prb": ("Price-related bias (PRB)", 0.0),
    "rmse": ("Root mean squared error of log prices", 0.0),
    "coverage": ("Share of sales within their range", None),
    "coverage_given_level": ("Share within their range, given the market's level", None),
}


def _chart(
    table: pd.DataFrame, streets: pd.DataFrame, caption: Caption, column: Any, **look: Any
) -> "Axes":
    from geoposs.display.figures.answer_charts import rows_that_fit, side_by_side

    column = one_of(column, list(_STATISTICS), table)
    rows = indexed(table, ["by", "group", "method"]).reset_index()
    rows["group"] = rows["group"].map(str)
    areas = rows[rows["by"] == "area"].groupby("group", sort=False)["sales"].first()
    most = rows_that_fit(look["ax"], 1 + _TENTHS + _MOST_AREAS)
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
    return side_by_side(wide, ideal, title=title, x_label=label, note=note, **look)


def _printed(answer: pd.DataFrame, caption: Caption) -> Printed:
    ours, plain = (answer.iloc[row] for row in (0, 1))
    sentences = [
        f"The last year's {ours['sales']:,.0f} sales were valued from the earlier ones alone",
        "Leaving aside the move of the whole market, the average miss (cod) was "
        f"{ours['cod']:.1f}%, against {plain['cod']:.1f}% for plain comparable sales",
        f"The {caption.range}s held {ours['coverage']:.0%} of the prices (coverage), or "
        f"{ours['coverage_given_level']:.0%} once that move is allowed for (given level)",
    ]
    return Printed(sentences, answer.rename(columns={"coverage_given_level": "given level"}), 80)


BACKTEST = Question(columns=("sales", "cod"), figure=_chart, printed=_printed)
