"""The answer of `curve`."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from geoposs.display.answers.question import Printed, Question, in_round_money, one_of
from geoposs.display.wording import Caption, capitalised, metric_labels, number
from geoposs.market.effects.curves import SUPPORTED

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FIGURES = ("effect", "low", "high")
_TRAITS = {"area": "Floor area (m²)", "dwelling_type": "Dwelling type"}


def _label(answer: pd.DataFrame) -> str:
    name = answer.index.name
    return _TRAITS.get(name) or metric_labels([name], units=True)[name]


def _compared(answer: pd.DataFrame) -> list[str]:
    against, verdict = answer.attrs.get("against"), answer.attrs.get("verdict")
    if against is not None:
        unit = _label(answer).partition(" (")[2].rstrip(")")
        against = against if isinstance(against, str) else f"{number(against, 6)} {unit}".strip()
    return [
        "Against " + (against or "the city's average street") + ", with all else the same",
        *([f"Verdict: {verdict}"] if verdict else []),
    ]


def _curve_chart(
    answer: pd.DataFrame, streets: pd.DataFrame, caption: Caption, column: Any, **look: Any
) -> "Axes":
    from geoposs.display.figures.answer_charts import banded, ranges

    has_money = {"low_money", "high_money"} <= set(answer)
    suffix = one_of(column, ["effect", "effect_money"][: 1 + has_money], answer)[len("effect") :]
    table = pd.DataFrame({name: answer[name + suffix] for name in _FIGURES}).dropna()
    change = caption.priced("Change in price") if suffix else "Change in price (%)"
    look |= {"title": _label(answer).partition(" (")[0], "note": ". ".join(_compared(answer))}
    if table.index.dtype.kind not in "iuf":
        kinds, labels = ["Effect and range", "", " "], [capitalised(str(n)) for n in table.index]
        return ranges(table.assign(kind=kinds[0]).set_axis(labels), kinds, x_label=change, **look)
    is_sure = (answer.attrs.get("verdict") or SUPPORTED).startswith(SUPPORTED)
    return banded(table.sort_index(), is_sure, x_label=_label(answer), y_label=change, **look)


def _curve_printed(answer: pd.DataFrame, caption: Caption) -> Printed:
    shown = in_round_money(answer[[*_FIGURES, "effect_money"]], ["effect_money"])
    if shown.index.dtype.kind == "f":
        shown = shown.rename(index=lambda value: number(value, 4))
    sentences = [
        f"{_label(answer)}: its effect on the price, in per cent",
        *_compared(answer),
        f"The {caption.range}s run from low to high",
    ]
    return Printed(sentences, shown.rename(columns={"effect_money": caption.priced("in money")}))


CURVE = Question(columns=_FIGURES, figure=_curve_chart, printed=_curve_printed)
