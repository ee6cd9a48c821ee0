"""The answer of `compare`."""

from typing import Any

import pandas as pd

from geoposs.display.answers.question import Printed, Question, in_round_money
from geoposs.display.legends import Legend, blank, signed
from geoposs.display.qgis.tips import Cell, Line, labelled
from geoposs.display.wording import Caption, date_in_words
from geoposs.language import per_cent, phrase, say, translated
from geoposs.streets.frontage import is_fronted

_IN_MONEY = {
    "change": phrase("Change in value"),
    "market": phrase("The market's move"),
    "revision": phrase("Revision"),
}


def _period(answer: pd.DataFrame) -> str:
    days = answer.attrs.get("days")
    start, end = map(date_in_words, days) if days else ("", "")
    return start and say("From {start} to {end}", start=start, end=end)


def _legend(answer: pd.DataFrame, caption: Caption, column: Any) -> Legend | None:
    if column in (None, "revised"):
        title, note = say("Revision from new evidence"), say("Apart from the market's move")
        return signed(blank("value", title, "revised", note=note), answer, per_cent())
    if column in _IN_MONEY:
        legend = blank(
            "value", caption.priced(translated(_IN_MONEY[column])), column, note=_period(answer)
        )
        return signed(legend, answer, caption.unit)
    return None


def _printed(answer: pd.DataFrame, caption: Caption) -> Printed:
    answer = answer[is_fronted(answer)]
    move = 100 * (answer["market"] / (answer["value"] - answer["market"])).median()
    large = answer[answer["large"]].sort_values("revised", ascending=False)
    sentences = [
        _period(answer),
        say("The market moved by a median of {move:+z.1f}%", move=move),
        say(
            "Half of the revisions are under {half:.1f}%, and {large:,} of {all:,} are large",
            half=answer["revised"].abs().median(),
            large=len(large),
            all=len(answer),
        ),
    ]
    shown = large.filter(["name", "address", "before", "market", "revision", "value", "sales"])
    return Printed(sentences, in_round_money(shown, ["before", "market", "revision", "value"]))


def _tip(caption: Caption) -> list[Line]:
    return [
        labelled(say("Revision"), Cell("revised", "signed"), per_cent(), bold=True),
        labelled(say("The sales behind it"), Cell("sales")),
    ]


COMPARE = Question(columns=("revised", "large"), legend=_legend, printed=_printed, tip=_tip)
