"""The answer of `curve`."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from geoposs.display.answers.question import Printed, Question, in_round_money, one_of
from geoposs.display.wording import Caption, capitalised, metric_labels, number
from geoposs.market.effects.curves import SUPPORTED
from geoposs.valuation.units import in_unit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FIGURES = ("effect", "low", "high")


def _named(answer: pd.DataFrame, caption: Caption) -> tuple[pd.DataFrame, str, list[str]]:
    """The curve in the user's words and unit, its label, and what it is compared with."""
    name, naming = answer.index.name, caption.naming
    against, verdict = answer.attrs.get("against"), answer.attrs.get("verdict")
    label = metric_labels([name], units=True)[name]
    if answer.attrs.get("of") == "trait":
        label = capitalised(naming.trait(name))
    if name == "area":
        label, against = f"{label} ({naming.unit})", against and naming.area(float(against))
        answer = answer.set_axis(in_unit(answer.index, naming.unit))
    elif answer.index.dtype.kind not in "iuf":
        answer, against = answer.rename(index=naming.kind), against and naming.kind(against)
    elif against is not None:
        against = f"{number(float(against), 6)} {label.partition(' (')[2].rstrip(')')}".strip()
    compared = "Against " + (against or "the city's average street") + ", with all else the same"
    return answer, label, [compared, *([f"Verdict: {verdict}"] if verdict else [])]


def _curve_chart(
    answer: pd.DataFrame, streets: pd.DataFrame, caption: Caption, column: Any, **look: Any
) -> "Axes":
    from geoposs.display.figures.answer_charts import banded, ranges

    answer, label, compared = _named(answer, caption)
    has_money = {"low_money", "high_money"} <= set(answer)
    suffix = one_of(column, ["effect", "effect_money"][: 1 + has_money], answer)[len("effect") :]
    table = pd.DataFrame({name: answer[name + suffix] for name in _FIGURES}).dropna()
    change = caption.priced("Change in price") if suffix else "Change in price (%)"
    look |= {"title": label.partition(" (")[0], "note": ". ".join(compared)}
    if table.index.dtype.kind not in "iuf":
        kinds, labels = ["Effect and range", "", " "], [capitalised(str(n)) for n in table.index]
        return ranges(table.assign(kind=kinds[0]).set_axis(labels), kinds, x_label=change, **look)
    is_sure = (answer.attrs.get("verdict") or SUPPORTED).startswith(SUPPORTED)
    return banded(table.sort_index(), is_sure, x_label=label, y_label=change, **look)


def _curve_printed(answer: pd.DataFrame, caption: Caption) -> Printed:
    answer, label, compared = _named(answer, caption)
    shown = in_round_money(answer[[*_FIGURES, "effect_money"]], ["effect_money"])
    if shown.index.dtype.kind == "f":
        shown = shown.rename(index=lambda value: number(value, 4))
    sentences = [
        f"{label}: its effect on the price, in per cent",
        *compared,
        f"The {caption.range}s run from low to high",
    ]
    return Printed(sentences, shown.rename(columns={"effect_money": caption.priced("in money")}))


CURVE = Question(columns=_FIGURES, figure=_curve_chart, printed=_curve_printed)
