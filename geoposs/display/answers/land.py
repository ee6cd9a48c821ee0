"""The answer of `land`."""

from typing import Any

import pandas as pd

from geoposs.data_schemas.geopackage import LAND as LAYER
from geoposs.display.answers.homes import home_label, when_valued
from geoposs.display.answers.question import Printed, Question, heading, in_round_money
from geoposs.display.legends import VALUE_RAMP, Legend, blank, graduated
from geoposs.display.qgis.tips import Cell, Line, labelled, ranged
from geoposs.display.wording import Caption
from geoposs.language import phrase, say, translated

_TITLES = {
    "land": phrase("Value of each home's land"),
    "lower": phrase("Value of each home's land, lower bound"),
    "upper": phrase("Value of each home's land, upper bound"),
    "building": phrase("Value of each building, without its land"),
    "total": phrase("Value of each home"),
}


def _legend(answer: pd.DataFrame, caption: Caption, column: Any) -> Legend | None:
    if (column := column or "land") not in _TITLES:
        return None
    note = when_valued(answer, caption)
    legend = blank("land", caption.priced(translated(_TITLES[column])), column, note=note)
    return graduated(legend, answer, VALUE_RAMP, ("", caption.unit))


def _printed(answer: pd.DataFrame, caption: Caption) -> Printed:
    shown = [home_label(answer), "lot", *_TITLES, *["flag"] * int(answer["flag"].notna().any())]
    sentences = [
        *heading(_legend(answer, caption, None)),
        say("The {level} ranges are for one sale of the lot as a bare plot", level=caption.level),
        say("The building is the rest of the home's value"),
    ]
    return Printed(sentences, in_round_money(answer.filter(shown), list(_TITLES)))


def _tip(caption: Caption) -> list[Line]:
    land, lower, upper, building, total = (Cell(name, "money") for name in _TITLES)
    return [
        labelled(say("Land"), land, caption.unit, bold=True),
        ranged(say("Range for one sale"), lower, upper, caption.unit),
        labelled(say("Building"), building, caption.unit),
        labelled(say("Whole home"), total, caption.unit),
        labelled(say("Warning"), Cell("flag")),
    ]


LAND = Question(
    columns=("land",), legend=_legend, printed=_printed, tip=_tip, layer=LAYER, label=home_label
)
