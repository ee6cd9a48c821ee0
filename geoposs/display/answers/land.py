"""The answer of `land`."""

from typing import Any

import pandas as pd

from geoposs.data_schemas.geopackage import LAND as LAYER
from geoposs.display.answers.homes import home_label, when_valued
from geoposs.display.answers.question import Printed, Question, heading, in_round_money
from geoposs.display.legends import VALUE_RAMP, Legend, blank, graduated
from geoposs.display.qgis.tips import Cell, Line
from geoposs.display.wording import Caption

_TITLES = {
    "land": "Value of each home's land",
    "lower": "Value of each home's land, lower bound",
    "upper": "Value of each home's land, upper bound",
    "building": "Value of each building, without its land",
    "total": "Value of each home",
}


def _legend(answer: pd.DataFrame, caption: Caption, column: Any) -> Legend | None:
    if (column := column or "land") not in _TITLES:
        return None
    note = when_valued(answer, caption)
    legend = blank("land", caption.priced(_TITLES[column]), column, note=note)
    return graduated(legend, answer, VALUE_RAMP, ("", caption.unit))


def _printed(answer: pd.DataFrame, caption: Caption) -> Printed:
    shown = [home_label(answer), "lot", *_TITLES, *["flag"] * int(answer["flag"].notna().any())]
    sentences = [
        *heading(_legend(answer, caption, None)),
        f"The {caption.range}s are for one sale of the lot as a bare plot",
        "The building is the rest of the home's value",
    ]
    return Printed(sentences, in_round_money(answer.filter(shown), list(_TITLES)))


def _tip(caption: Caption) -> list[Line]:
    land, lower, upper, building, total = (Cell(name, "money") for name in _TITLES)
    return [
        Line(["Land: ", land, caption.unit], bold=True),
        Line(["Range for one sale: ", lower, " to ", upper, caption.unit]),
        Line(["Building: ", building, caption.unit]),
        Line(["Whole home: ", total, caption.unit]),
        Line(["Warning: ", Cell("flag")]),
    ]


LAND = Question(
    columns=("land",), legend=_legend, printed=_printed, tip=_tip, layer=LAYER, label=home_label
)
