"""The answers of `under`, `summarise`, `deciles` and `types`."""

from dataclasses import replace
from typing import Any

import pandas as pd

from geoposs.data_schemas.geopackage import AREAS
from geoposs.display.answers.question import (
    PRICES,
    Printed,
    Question,
    heading,
    in_round_money,
    price_legend,
    ranges_run,
)
from geoposs.display.legends import (
    PAIRS,
    VALUE_RAMP,
    Legend,
    blank,
    categorical,
    graduated,
    in_words,
    masked,
    signed,
)
from geoposs.display.qgis.tips import Cell, Line, labelled, price_lines
from geoposs.display.street_legends import mix_legend
from geoposs.display.wording import Caption, kind_of_street, number
from geoposs.language import per_cent, phrase, say, translated
from geoposs.streets.frontage import is_fronted
from geoposs.valuation.questions.budgets import VERDICTS

_VERDICTS = {
    VERDICTS[0]: (phrase("Surely under"), "#0b6e4f"),
    VERDICTS[1]: (phrase("Possibly under"), "#f0a830"),
    VERDICTS[2]: (phrase("Surely not under"), "#bfaed2"),
}
# Dark and light shades by turns, so that kinds next in order are easily told apart.
_SPACED = (4, 7, 2, 6, 3, 11, 0, 8, 1, 9, 5, 10)


def _budget_legend(answer: pd.DataFrame, caption: Caption, column: Any) -> Legend | None:
    home, budget = answer.attrs.get("home"), answer.attrs.get("budget")
    words = say("the home that was asked for") if home is None else caption.naming.home(home)
    note = replace(caption, home=words).subject
    if column == "ratio":
        legend = blank("value", say("Typical price over the local budget"), column, note=note)
        return graduated(legend, answer, VALUE_RAMP)
    if column not in (None, "verdict"):
        return price_legend(answer, caption, column, say("Typical price"), note)
    title, other = say("Where the typical price is under the budget"), say("Unknown")
    if "ratio" in answer:
        title, other = say("Where the typical price is under the local budget"), say("No budget")
    elif budget is not None:
        title = say(
            "Where the typical price is under {budget}", budget=number(budget, 12) + caption.unit
        )
    legend = blank("value", title, "verdict", note=note)
    return masked(categorical(legend, in_words(_VERDICTS), other), answer)


def _budget_printed(answer: pd.DataFrame, caption: Caption) -> Printed:
    sentences = [
        *heading(_budget_legend(answer, caption, None)),
        say("The {level} ranges decide the verdict", level=caption.level),
        say("To see where they are, use --plot or -o"),
    ]
    judged = answer[is_fronted(answer)].dropna(subset="verdict")
    if "district" not in answer:
        counts = judged["verdict"].value_counts(sort=False)
        shares = pd.DataFrame({"segments": counts, "%": 100 * counts / counts.sum()})
        return Printed(sentences, shares)
    shares = 100 * pd.get_dummies(judged["verdict"]).groupby(judged["district"]).mean()
    districts = judged.groupby("district")
    table = districts[list(judged.filter(["budget", "ratio"]))].median()
    table = table.assign(segments=districts.size()).join(
        shares.rename(columns=translated).add_prefix("% ")
    )
    return Printed(sentences, table.rename(columns={"ratio": say("median price / budget")}))


def _budget_tip(caption: Caption) -> list[Line]:
    return [
        *price_lines(say("Typical price"), say("Range"), caption.unit),
        labelled(say("District"), Cell("district")),
        labelled(say("Budget"), Cell("budget", "whole"), caption.unit),
        labelled(say("Under the budget"), Cell("verdict")),
    ]


def _area_legend(answer: pd.DataFrame, caption: Caption, column: Any) -> Legend | None:
    if column != "change":
        return price_legend(answer, caption, column or "value", caption.price, caption.subject)
    title = say("Change in value over the last year of sales")
    return signed(blank("value", title, column, note=caption.subject), answer, per_cent())


def _area_printed(answer: pd.DataFrame, caption: Caption) -> Printed:
    shown = in_round_money(answer[is_fronted(answer)].sort_values("value", ascending=False))
    ranges = ranges_run(caption, "lower", "upper")
    return Printed(
        [*heading(_area_legend(answer, caption, None)), ranges],
        shown[[*PRICES, "sales", "change"]].rename(columns={"change": say("% in a year")}),
    )


def _area_tip(caption: Caption) -> list[Line]:
    return [
        *price_lines(caption.price, say("Range"), caption.unit),
        labelled(say("Change in a year"), Cell("change", "signed"), per_cent()),
        labelled(say("Sales"), Cell("sales", "whole")),
    ]


def _kind_legend(answer: pd.DataFrame, caption: Caption, column: Any) -> Legend | None:
    if column not in (None, "kind"):
        return None
    kinds = sorted(answer["kind"].dropna().unique(), key=lambda kind: (str(kind).find("."), kind))
    colours = [pair[shade] for shade in (0, 1) for pair in PAIRS]
    entries = {
        kind: (kind_of_street(kind), colours[_SPACED[at]])
        for at, kind in enumerate(kinds[: len(colours)])
    }
    note = say("By the form of each segment and of its surroundings")
    return masked(
        categorical(
            blank("kind", say("Kinds of street"), "kind", note=note), entries, say("Other")
        ),
        answer,
    )


UNDER = Question(
    columns=("verdict",), legend=_budget_legend, printed=_budget_printed, tip=_budget_tip
)
SUMMARISE = Question(
    columns=("value",), legend=_area_legend, printed=_area_printed, tip=_area_tip, layer=AREAS
)
DECILES = Question(
    columns=("mixed_possibility", "mixed_necessity"),
    legend=lambda answer, _, column: mix_legend(answer) if column is None else None,
)
TYPES = Question(columns=("kind",), legend=_kind_legend)
