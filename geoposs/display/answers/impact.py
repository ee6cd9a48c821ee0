"""The answer of `impact`."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import pandas as pd

from geoposs.data_schemas.impact import IMPACT as LAYER
from geoposs.display.answers.question import Printed, Question, one_of
from geoposs.display.legends import GREY, INK, SIGNED_RAMP, Legend, blank, categorical, signed
from geoposs.display.qgis.tips import Cell, Line, filled, labelled, ranged
from geoposs.display.wording import Caption, between, capitalised, date_in_words, number, percent
from geoposs.language import per_cent, phrase, say, say_count, translated
from geoposs.valuation.questions.impact import (
    FALL,
    FEW_PLACEBOS,
    FEW_SALES,
    RISE,
    TRENDING,
    UNCLEAR,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TITLE, _AXIS = phrase("Effect on prices nearby"), phrase("Effect on price (%)")
_MOST_ROWS = 40
_SINCE = {
    "year": phrase("Years since the event"),
    "half-year": phrase("Half-years since the event"),
    "quarter": phrase("Quarters since the event"),
}
#: The colour of each verdict, and whether it is a conclusion.
_VERDICTS = {
    RISE: (SIGNED_RAMP[-1], True),
    FALL: (SIGNED_RAMP[0], True),
    UNCLEAR: (INK, True),
    TRENDING: ("#e69f00", False),
    FEW_PLACEBOS: ("#cc79a7", False),
    FEW_SALES: (GREY, False),
}


def _design(answer: pd.DataFrame) -> str:
    """What was compared with what, if the answer still says."""
    asked = answer.attrs
    if "ring" not in asked:
        return ""
    near, inner, outer = (number(each, 6) for each in (asked["bands"][-1], *asked["ring"]))
    first, last = map(date_in_words, asked["days"])
    zones = say(
        "Homes within {near} m are compared with those {inner} to {outer} m away",
        near=near,
        inner=inner,
        outer=outer,
    )
    if first == last:
        return f"{zones}. " + say("The event was on {day}", day=first)
    return f"{zones}. " + say(
        "The events of {places:,} places were from {first} to {last}",
        places=asked["places"],
        first=first,
        last=last,
    )


def _finding(answer: pd.DataFrame) -> list[str]:
    """The conclusion of a single row, or the earlier trend that all periods share."""
    is_periods = answer.index.name == "period"
    if len(answer) > 1 and not is_periods:
        return []
    if (known := answer.dropna(subset="effect")).empty:
        return [
            say("No conclusion: too few homes sold near the places or around them, before or after")
        ]
    row = known.iloc[-1]
    if row["verdict"] == FEW_PLACEBOS:
        return [say("No conclusion: too few sales lie elsewhere for placebo events")]
    sentences = [_conclusion(row)] if not is_periods or row["verdict"] == TRENDING else []
    if pd.isna(row["trend_low"]):
        return [*sentences, say("The earlier trend is unknown")]
    trend = say(
        "The earlier trend was {earlier_trend:+z.1f}% a year ({trend_low:+z.1f} to "
        "{trend_high:+z.1f})",
        **row,
    )
    return [*sentences, trend]


def _conclusion(row: pd.Series) -> str:
    if row["verdict"] == TRENDING:
        return say("No conclusion: these prices were leaving the others before the event")
    return say(
        "{finding}: {effect:+z.1f}% ({low:+z.1f} to {high:+z.1f}), p = {p_value:.2g}",
        finding=capitalised(translated(row["verdict"])),
        **row,
    )


def _labels(answer: pd.DataFrame) -> list[str]:
    if answer.index.name != "distance":
        return list(map(str, answer.index))
    edges = answer.attrs.get("bands", [])
    starts = {end: number(start, 6) for start, end in pairwise(edges)}
    ends = {edge: f"{number(edge, 6)} m" for edge in answer.index}
    return [
        between(starts[edge], end) if edge in starts else say("Up to {end}", end=end)
        for edge, end in ends.items()
    ]


def _chart(
    answer: pd.DataFrame, streets: pd.DataFrame, caption: Caption, column: Any, **look: Any
) -> "Axes":
    from geoposs.display.figures.answer_charts import ranges, rows_that_fit
    from geoposs.display.figures.impact import among_placebos, over_periods

    one_of(column, ["effect"], answer)
    note = ". ".join(filter(None, [_design(answer), *_finding(answer)]))
    title, axis = translated(_TITLE), translated(_AXIS)
    if answer.index.name == "period":
        since = translated(_SINCE.get(answer.attrs.get("period", ""))) or say(
            "Periods since the event"
        )
        return over_periods(answer, title=title, note=note, x_label=since, y_label=axis, **look)
    look |= {"title": title, "x_label": axis}
    if placebos := answer.attrs.get("placebos"):
        return among_placebos(answer.iloc[0], placebos, note=note, **look)
    shown = answer.set_axis(_labels(answer))
    if len(shown) > (room := rows_that_fit(look["ax"], _MOST_ROWS, list(shown.index))):
        shown = shown.nlargest(room, "after")
        note += ". " + say("The {shown} with most sales, of {all:,}", shown=room, all=len(answer))
    kinds = {capitalised(translated(verdict)): kind for verdict, kind in _VERDICTS.items()}
    shown = shown.assign(kind=shown["verdict"].astype(str).map(translated).map(capitalised))
    return ranges(shown, kinds, note=note, **look)


def _legend(answer: pd.DataFrame, caption: Caption, column: Any) -> Legend | None:
    """By default the verdict, so that an effect which the sales do not support gets no colour."""
    title = translated(_TITLE)
    if column == "effect":
        return signed(blank("value", title, column, note=_design(answer)), answer, per_cent())
    if column not in (None, "verdict"):
        return None
    entries = {
        verdict: (capitalised(translated(verdict)), "#8d8a85" if verdict == UNCLEAR else colour)
        for verdict, (colour, _) in _VERDICTS.items()
        if (answer["verdict"] == verdict).any()
    }
    return categorical(
        blank("value", title, "verdict", note=_design(answer)), entries, say("Unknown")
    )


def _printed(answer: pd.DataFrame, caption: Caption) -> Printed:
    sentences = [
        _design(answer),
        *_finding(answer),
        say(
            "Effects are in per cent, and their {level} ranges answer to "
            "placebo events. Before and after count the sales nearby",
            level=percent(answer.attrs["level"]),
        ),
    ]
    if vague := answer.attrs["vague"]:
        sentences.append(
            say_count(
                "{count} more is left out, as its day or position is too vague",
                "{count} more are left out, as their days or positions are too vague",
                vague,
            )
        )
    names = ["effect", "low", "high", "p_value", "earlier_trend", "before", "after", "verdict"]
    shown = answer[names].rename(columns={"earlier_trend": say("trend")})
    return Printed(sentences, shown if answer.index.name else shown.set_axis([""]))


def _tip(caption: Caption) -> list[Line]:
    effect, low, high, trend = (
        Cell(n, "signed") for n in ("effect", "low", "high", "earlier_trend")
    )
    return [
        labelled(say("Effect"), effect, per_cent(), bold=True),
        ranged(say("Range"), low, high, per_cent()),
        filled(say("Earlier trend: {trend}% a year"), trend=trend),
        labelled(say("Verdict"), Cell("verdict")),
    ]


IMPACT = Question(
    columns=(
        "effect",
        "low",
        "high",
        "p_value",
        "earlier_trend",
        "trend_low",
        "trend_high",
        "verdict",
        "after",
    ),
    legend=_legend,
    figure=_chart,
    printed=_printed,
    tip=_tip,
    layer=LAYER,
)
