"""The answer of `compare`."""

from typing import Any

import pandas as pd

from geoposs.display.answers.question import Printed, Question, in_round_money
from geoposs.display.legends import Legend, blank, signed
from geoposs.display.qgis.tips import Cell, Line
from geoposs.display.wording import Caption, date_in_words
from geoposs.streets.frontage import is_fronted

_IN_MONEY = {"change": "Change in value", "market": "The market's move", "revision": "Revision"}


def _period(answer: pd.DataFrame) -> str:
    days = answer.attrs.get("days")
    return "From {} to {}".format(*map(date_in_words, days)) if days else ""


def _legend(answer: pd.DataFrame, caption: Caption, column: Any) -> Legend | None:
    if column in (None, "revised"):
        title, note = "Revision from new evidence", "Apart from the market's move"
        return signed(blank("value", title, "revised", note=note), answer, "%")
    if column in _IN_MONEY:
        legend = blank("value", caption.priced(_IN_MONEY[column]), column, note=_period(answer))
        return signed(legend, answer, caption.unit)
    return None


def _printed(answer: pd.DataFrame, caption: Caption) -> Printed:
    answer = answer[is_fronted(answer)]
    move = 100 * (answer["market"] / (answer["value"] - answer["market"])).median()
    large = answer[answer["large"]].sort_values("revised", ascending=False)
    sentences = [
        _period(answer),
        f"The market moved by a median of {move:+z.1f}%",
        f"Half of the revisions are under {answer['revised'].abs().median():.1f}%, "
        f"and {len(large):,} of {len(answer):,} are large",
    ]
    shown = large.filter(["name", "address", "before", "market", "revision", "value", "sales"])
    return Printed(sentences, in_round_money(shown, ["before", "market", "revision", "value"]))


def _tip(caption: Caption) -> list[Line]:
    return [
        Line(["Revision: ", Cell("revised", "signed"), "%"], bold=True),
        Line(["The sales behind it: ", Cell("sales")]),
    ]


COMPARE = Question(columns=("revised", "large"), legend=_legend, printed=_printed, tip=_tip)
