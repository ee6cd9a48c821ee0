"""The answers of `change` and `index`."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from geoposs.display.answers.question import (
    Printed,
    Question,
    heading,
    in_round_money,
    indexed,
    one_of,
    ranges_run,
    stated,
)
from geoposs.display.legends import (
    CATEGORY_COLOURS,
    GREY,
    SIGNED_RAMP,
    Legend,
    blank,
    categorical,
    in_words,
    masked,
    signed,
)
from geoposs.display.qgis.tips import Cell, Line, labelled, ranged
from geoposs.display.wording import Caption, capitalised, date_in_words, signed_percent
from geoposs.language import per_cent, phrase, say, translated
from geoposs.streets.frontage import is_fronted
from geoposs.valuation.questions.time import PACES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PACES = {
    pace: (pace, colour)
    for pace, colour in zip(PACES, (SIGNED_RAMP[-1], GREY, SIGNED_RAMP[0]), strict=True)
}
_WIDTHS = {phrase("Surely unlike the city"): 1.4, phrase("Possibly like the city"): 0.675}


def _change_legend(answer: pd.DataFrame, caption: Caption, column: Any) -> Legend | None:
    note = capitalised(caption.home)
    if days := answer.attrs.get("days"):
        start, end = map(date_in_words, days)
        note += ", " + say("from {first_day} to {last_day}", first_day=start, last_day=end)
    if (city := stated(answer, "city")) is not None:
        note += ". " + say("The city as a whole: {change}", change=signed_percent(city))
    if column == "pace":
        legend = blank("value", say("Change in value, beside the city's"), column, note=note)
        return masked(categorical(legend, in_words(_PACES), say("Unknown")), answer)
    if column in (None, "change"):
        return signed(
            blank("value", say("Change in value"), "change", note=note), answer, per_cent()
        )
    return None


def _change_widths(answer: pd.DataFrame) -> tuple[np.ndarray, dict[str, float]]:
    keys = {translated(label): width for label, width in _WIDTHS.items()}
    return np.where(answer["pace"].isin([PACES[0], PACES[2]]), *keys.values()), keys


def _change_printed(answer: pd.DataFrame, caption: Caption) -> Printed:
    shown = answer[is_fronted(answer)].sort_values("change", ascending=False)
    ranges = say("{ranges}, in per cent", ranges=ranges_run(caption, "low", "high"))
    return Printed(
        [*heading(_change_legend(answer, caption, None)), ranges],
        shown.filter(["name", "change", "low", "high", "pace"]),
    )


def _change_tip(caption: Caption) -> list[Line]:
    change, low, high = (Cell(name, "signed") for name in ("change", "low", "high"))
    return [
        labelled(say("Change"), change, per_cent(), bold=True),
        ranged(say("Range"), low, high, per_cent()),
        Line([Cell("pace")]),
    ]


def _index_chart(
    table: pd.DataFrame, streets: pd.DataFrame, caption: Caption, column: Any, **look: Any
) -> "Axes":
    from geoposs.display.figures.answer_charts import over_time

    labels = {
        "index": say("Index (latest period = 100)"),
        "value_money": caption.priced(caption.price),
        "sales": say("Sales"),
    }
    column, note = one_of(column, list(labels), table), capitalised(caption.home)
    periods = pd.PeriodIndex(indexed(table, ["period"]).index.get_level_values("period"))
    middles = periods.start_time + (periods.end_time - periods.start_time) / 2
    dated = table.set_axis(middles)
    series = {say("The city"): dated}
    if table.index.nlevels > 1:
        areas = table.index.droplevel("period").to_flat_index()
        sales = table.get("sales", 0 * table["index"]).groupby(areas.to_numpy(), sort=False).sum()
        shown = sales.nlargest(len(CATEGORY_COLOURS)).index
        series = {str(name): dated[areas.isin([name])] for name in shown}
        if len(shown) < len(sales):
            note += ". " + say(
                "The {shown} with most sales, of {all:,}", shown=len(shown), all=len(sales)
            )
    title = say("Prices over time")
    return over_time(series, column, title=title, y_label=labels[column], note=note, **look)


def _index_printed(answer: pd.DataFrame, caption: Caption) -> Printed:
    sentences = [
        say("The index follows the reference home: {home}", home=caption.home),
        say("It is 100 in the latest period"),
        ranges_run(caption, "lower", "upper"),
    ]
    shown = in_round_money(answer, ["value_money"])
    return Printed(sentences, shown.rename(columns={"value_money": caption.priced(caption.price)}))


CHANGE = Question(
    columns=("change", "pace"),
    legend=_change_legend,
    widths=_change_widths,
    printed=_change_printed,
    tip=_change_tip,
)
INDEX = Question(columns=("index", "lower", "upper"), figure=_index_chart, printed=_index_printed)
