"""The answer of `what_if`."""

from dataclasses import replace
from typing import Any

import pandas as pd

from geoposs.display.answers.question import Question
from geoposs.display.legends import GREY, Legend, blank, signed, with_sign
from geoposs.display.qgis.tips import Cell, Line
from geoposs.display.wording import Caption, metric_labels


def _legend(answer: pd.DataFrame, caption: Caption, column: Any) -> Legend | None:
    if (column := column or "change") not in ("change", "change_percent"):
        return None
    note = caption.subject
    if total := answer.attrs.get("total"):
        change, low, high = (with_sign(total[key]) for key in ("change", "low", "high"))
        note += f"\nOver all homes counted: {change}{caption.unit} (from {low} to {high})"
    if unstable := answer.attrs.get("unstable"):
        names = ", ".join(metric_labels(unstable).values()).lower()
        note += f"\nIt rests on a driver that is unstable: {names}"
    title = f"What the scenario does to the {caption.price.lower()}"
    # A change whose range holds zero is no number to map, so the formula divides by zero.
    formula = f"{column} * 2 * low * high / (low * high + abs(low * high))"
    legend = blank("value", title, column, "low", "high", formula=formula, note=note)
    legend = signed(legend, answer, caption.unit if column == "change" else "%")
    labels, colours = list(legend.labels), list(legend.colours)
    labels[legend.other], colours[legend.other] = "No detectable change", GREY
    return replace(legend, labels=labels, colours=colours)


def _tip(caption: Caption) -> list[Line]:
    change, low, high = (Cell(name, "sum") for name in ("change", "low", "high"))
    return [
        Line(["Change: ", change, caption.unit], bold=True),
        Line(["Range: ", low, " to ", high, caption.unit]),
        Line([Cell("outcome")]),
    ]


WHAT_IF = Question(columns=("change", "low", "high"), legend=_legend, tip=_tip)
