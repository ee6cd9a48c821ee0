"""The answer of `curve`."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from geoposs.display.answers.question import Printed, Question, in_round_money, one_of, ranges_run
from geoposs.display.wording import Caption, capitalised, metric_labels, number, p_in_words
from geoposs.errors import InputError
from geoposs.language import say, translated
from geoposs.market.effects.curves import RISK, SUPPORTED
from geoposs.valuation.units import in_unit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FIGURES = ("effect", "low", "high")


def _named(answer: pd.DataFrame, caption: Caption) -> tuple[pd.DataFrame, str, list[str]]:
    """The curve in the user's words and unit, its label, and what it is compared with."""
    name, naming, facts = answer.index.names[-1], caption.naming, answer.attrs
    against, label = facts.get("against"), metric_labels([name], units=True)[name]
    if facts.get("of") == "trait":
        label = capitalised(naming.trait(name))
    if name == "area":
        label, against = (
            f"{label} ({naming.unit_in_words})",
            against and naming.area(float(against)),
        )
        answer = answer.rename(index=partial(in_unit, unit=naming.unit), level=name)
    elif answer.index.get_level_values(-1).dtype.kind not in "iuf":
        answer = answer.rename(index=naming.kind, level=name)
        against = against and naming.kind(against)
    elif against is not None:
        against = f"{number(float(against), 6)} {label.partition(' (')[2].rstrip(')')}".strip()
    if against is None and facts.get("of") == "trait":
        against = say("each group's usual home")
    notes = [
        say(
            "Against {usual}, with all else the same",
            usual=against or say("the city's average street"),
        ),
        "home" in facts and say("For this home: {home}", home=naming.home(facts["home"])),
        facts.get("verdict") and say("Verdict: {verdict}", verdict=translated(facts["verdict"])),
    ]
    if pd.notna(p_value := facts.get("p_differs", np.nan)):
        notes.append(
            say("The groups differ (p is {p})", p=p_in_words(p_value))
            if p_value <= RISK
            else say("The groups do not clearly differ (p is {p})", p=p_in_words(p_value))
        )
    return answer, label, [note for note in notes if note]


def _curve_chart(
    answer: pd.DataFrame, streets: pd.DataFrame, caption: Caption, column: Any, **look: Any
) -> "Axes":
    from geoposs.display.figures.answer_charts import banded, side_by_side

    is_sure = (answer.attrs.get("verdict") or SUPPORTED).startswith(SUPPORTED)
    is_sure |= answer.attrs.get("p_differs", 1) <= RISK
    answer, label, compared = _named(answer, caption)
    has_money = {"low_money", "high_money"} <= set(answer)
    suffix = one_of(column, ["effect", "effect_money"][: 1 + has_money], answer)[len("effect") :]
    table = pd.DataFrame({name: answer[name + suffix] for name in _FIGURES}).dropna()
    if table.empty:
        raise InputError("There is nothing to draw: this curve has no figures.")
    curves = {"": table}
    if table.index.nlevels > 1:
        groups = table.groupby(level=0, sort=False)
        curves = {caption.naming.kind(name): rows.droplevel(0) for name, rows in groups}
    change = caption.priced(say("Change in price")) if suffix else say("Change in price (%)")
    look |= {"title": label.partition(" (")[0], "note": ". ".join(compared)}
    if (values := table.index.unique(-1)).dtype.kind not in "iuf":
        series = {
            name or say("Effect and range"): rows.groupby(level=0)
            .first()
            .reindex(values)
            .to_numpy()
            for name, rows in curves.items()
        }
        labels = [capitalised(str(each)) for each in values]
        return side_by_side(series, labels, None, x_label=change, **look)
    curves = {name: rows.sort_index() for name, rows in curves.items()}
    return banded(curves, is_sure, x_label=label, y_label=change, **look)


def _curve_printed(answer: pd.DataFrame, caption: Caption) -> Printed:
    answer, label, compared = _named(answer, caption)
    shown = in_round_money(answer[[*_FIGURES, "effect_money"]], ["effect_money"])
    if shown.index.get_level_values(-1).dtype.kind == "f":
        shown = shown.rename(index=lambda value: number(value, 4), level=shown.index.names[-1])
    sentences = [
        say("{label}: its effect on the price, in per cent", label=label),
        *compared,
        ranges_run(caption, "low", "high"),
    ]
    shown = shown.rename(columns={"effect_money": caption.priced(say("in money"))})
    return Printed(sentences, shown, 40 if shown.index.nlevels == 1 else 160)


CURVE = Question(columns=_FIGURES, figure=_curve_chart, printed=_curve_printed)
