"""The answer of `what_if`."""

from dataclasses import replace
from typing import Any

import pandas as pd

from geoposs.display.answers.question import Question
from geoposs.display.legends import GREY, Legend, blank, signed, with_sign
from geoposs.display.qgis.tips import Cell, Line, labelled, ranged
from geoposs.display.wording import Caption, metric_labels
from geoposs.language import per_cent, say


def _legend(answer: pd.DataFrame, caption: Caption, column: Any) -> Legend | None:
    if (column := column or "change") not in ("change", "change_percent"):
        return None
    note = caption.subject
    if total := answer.attrs.get("total"):
        change, low, high = (with_sign(total[key]) for key in ("change", "low", "high"))
        note += "\n" + say(
            "Over all homes counted: {change} (from {low} to {high})",
            change=change + caption.unit,
            low=low,
            high=high,
        )
    if unstable := answer.attrs.get("unstable"):
        names = ", ".join(metric_labels(unstable).values()).lower()
        note += "\n" + say("It rests on a driver that is unstable: {names}", names=names)
    title = say("What the scenario does to the {price}", price=caption.price.lower())
    # A change whose range holds zero is no number to map, so the formula divides by zero.
    formula = f"{column} * 2 * low * high / (low * high + abs(low * high))"
    legend = blank("value", title, column, "low", "high", formula=formula, note=note)
    legend = signed(legend, answer, caption.unit if column == "change" else per_cent())
    labels, colours = list(legend.labels), list(legend.colours)
    labels[legend.other], colours[legend.other] = say("No detectable change"), GREY
    return replace(legend, labels=labels, colours=colours)


def _tip(caption: Caption) -> list[Line]:
    change, low, high = (Cell(name, "sum") for name in ("change", "low", "high"))
    return [
        labelled(say("Change"), change, caption.unit, bold=True),
        ranged(say("Range"), low, high, caption.unit),
        Line([Cell("outcome")]),
    ]


WHAT_IF = Question(columns=("change", "low", "high"), legend=_legend, tip=_tip)
