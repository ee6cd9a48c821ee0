"""The answer of `impact`."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import pandas as pd

from geoposs.data_schemas.impact import IMPACT as LAYER
from geoposs.display.answers.question import Printed, Question, one_of
from geoposs.display.legends import GREY, INK, SIGNED_RAMP, Legend, blank, categorical, signed
from geoposs.display.qgis.tips import Cell, Line
from geoposs.display.wording import Caption, capitalised, date_in_words, number, percent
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

_TITLE, _AXIS = "Effect on prices nearby", "Effect on price (%)"
_MOST_ROWS = 40
_SINCE = {
    "year": "Years since the event",
    "half-year": "Half-years since the event",
    "quarter": "Quarters since the event",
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
_FINDINGS = {
    RISE: "Rise: {effect:+.1f}% ({low:+.1f} to {high:+.1f}), p = {p_value:.2g}",
    FALL: "Fall: {effect:+.1f}% ({low:+.1f} to {high:+.1f}), p = {p_value:.2g}",
    UNCLEAR: "No clear effect: {effect:+z.1f}% ({low:+z.1f} to {high:+z.1f}), p = {p_value:.2g}",
    TRENDING: "No conclusion: these prices were leaving the others before the event",
}
_TREND = (
    "The earlier trend was {earlier_trend:+z.1f}% a year ({trend_low:+z.1f} to {trend_high:+z.1f})"
)


def _design(answer: pd.DataFrame) -> str:
    """What was compared with what, if the answer still says."""
    asked = answer.attrs
    if "ring" not in asked:
        return ""
    near, inner, outer = (number(each, 6) for each in (asked["bands"][-1], *asked["ring"]))
    first, last = map(date_in_words, asked["days"])
    zones = f"Homes within {near} m are compared with those {inner} to {outer} m away"
    if first == last:
        return f"{zones}. The event was on {first}"
    return f"{zones}. The events of {asked['places']:,} places were from {first} to {last}"


def _finding(answer: pd.DataFrame) -> list[str]:
    """The conclusion of a single row, or the earlier trend that all periods share."""
    is_periods = answer.index.name == "period"
    if len(answer) > 1 and not is_periods:
        return []
    if (known := answer.dropna(subset="effect")).empty:
        return ["No conclusion: too few homes sold near the places or around them, before or after"]
    row = known.iloc[-1]
    if row["verdict"] == FEW_PLACEBOS:
        return ["No conclusion: too few sales lie elsewhere for placebo events"]
    sentences = [_FINDINGS[row["verdict"]]] if not is_periods or row["verdict"] == TRENDING else []
    sentences.append(_TREND if pd.notna(row["trend_low"]) else "The earlier trend is unknown")
    return [each.format(**row) for each in sentences]


def _labels(answer: pd.DataFrame) -> list[str]:
    if answer.index.name != "distance":
        return list(map(str, answer.index))
    edges = answer.attrs.get("bands", [])
    starts = {end: number(start, 6) for start, end in pairwise(edges)}
    return [f"{starts.get(edge, 'Up')} to {number(edge, 6)} m" for edge in answer.index]


def _chart(
    answer: pd.DataFrame, streets: pd.DataFrame, caption: Caption, column: Any, **look: Any
) -> "Axes":
    from geoposs.display.figures.answer_charts import ranges, rows_that_fit
    from geoposs.display.figures.impact import among_placebos, over_periods

    one_of(column, ["effect"], answer)
    note = ". ".join(filter(None, [_design(answer), *_finding(answer)]))
    if answer.index.name == "period":
        since = _SINCE.get(answer.attrs.get("period", ""), "Periods since the event")
        return over_periods(answer, title=_TITLE, note=note, x_label=since, y_label=_AXIS, **look)
    look |= {"title": _TITLE, "x_label": _AXIS}
    if placebos := answer.attrs.get("placebos"):
        return among_placebos(answer.iloc[0], placebos, note=note, **look)
    shown = answer.set_axis(_labels(answer))
    if len(shown) > (room := rows_that_fit(look["ax"], _MOST_ROWS, list(shown.index))):
        shown = shown.nlargest(room, "after")
        note += f". The {room} with most sales, of {len(answer):,}"
    kinds = {capitalised(verdict): kind for verdict, kind in _VERDICTS.items()}
    shown = shown.assign(kind=shown["verdict"].astype(str).map(capitalised))
    return ranges(shown, kinds, note=note, **look)


def _legend(answer: pd.DataFrame, caption: Caption, column: Any) -> Legend | None:
    """By default the verdict, so that an effect which the sales do not support gets no colour."""
    if column == "effect":
        return signed(blank("value", _TITLE, column, note=_design(answer)), answer, "%")
    if column not in (None, "verdict"):
        return None
    entries = {
        verdict: (capitalised(verdict), "#8d8a85" if verdict == UNCLEAR else colour)
        for verdict, (colour, _) in _VERDICTS.items()
        if (answer["verdict"] == verdict).any()
    }
    return categorical(blank("value", _TITLE, "verdict", note=_design(answer)), entries, "Unknown")


def _printed(answer: pd.DataFrame, caption: Caption) -> Printed:
    sentences = [
        _design(answer),
        *_finding(answer),
        f"Effects are in per cent, and their {percent(answer.attrs['level'])} ranges answer to "
        "placebo events. Before and after count the sales nearby",
    ]
    if vague := answer.attrs["vague"]:
        sentences.append(f"{vague:,} more are left out, as their days or positions are too vague")
    names = ["effect", "low", "high", "p_value", "earlier_trend", "before", "after", "verdict"]
    shown = answer[names].rename(columns={"earlier_trend": "trend"})
    return Printed(sentences, shown if answer.index.name else shown.set_axis([""]))


def _tip(caption: Caption) -> list[Line]:
    effect, low, high, trend = (
        Cell(n, "signed") for n in ("effect", "low", "high", "earlier_trend")
    )
    return [
        Line(["Effect: ", effect, "%"], bold=True),
        Line(["Range: ", low, " to ", high, "%"]),
        Line(["Earlier trend: ", trend, "% a year"]),
        Line(["Verdict: ", Cell("verdict")]),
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
