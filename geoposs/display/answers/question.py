"""What is declared of a question, and the parts that several have in common."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from geoposs.data_schemas.schema import Layer
from geoposs.display.legends import VALUE_RAMP, Legend, blank, graduated
from geoposs.display.qgis.tips import Line
from geoposs.display.wording import Caption, bound_of, number
from geoposs.errors import InputError
from geoposs.language import formatted, say
from geoposs.streets.frontage import name_column

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PRICES = ("value", "lower", "upper")
_ANSWER = Layer("answer", "none", "An answer of a valuation.")


class Printed(NamedTuple):
    """An answer for a terminal. Beyond `most` rows, the middle of the table is left out."""

    sentences: Sequence[str]
    table: pd.DataFrame
    most: int = 40


@dataclass(frozen=True, kw_only=True)
class Question:
    """All that is shown of one question's answer, which needs `columns` for it.

    An answer with shapes is mapped by its `legend`, which is given the column that was asked for
    and returns None for one that it does not know. `widths` gives each row's line a width,
    and says what each means. Any other answer has a `figure`.
    """

    columns: tuple[str, ...]
    legend: Callable[[pd.DataFrame, Caption, Any], Legend | None] | None = None
    widths: Callable[[pd.DataFrame], tuple[np.ndarray, dict[str, float]]] | None = None
    figure: "Callable[..., Axes] | None" = None
    printed: Callable[[pd.DataFrame, Caption], Printed] | None = None
    tip: Callable[[Caption], list[Line]] | None = None
    layer: Layer = _ANSWER
    #: The column that says what a row is called.
    label: Callable[[pd.DataFrame], Any] = lambda answer: name_column(answer) or answer.index.name


def price_legend(
    answer: pd.DataFrame, caption: Caption, column: Any, title: str, note: str
) -> Legend | None:
    if column not in PRICES:
        return None
    legend = blank("value", caption.priced(bound_of(title, column)), column, note=note)
    return graduated(legend, answer, VALUE_RAMP, ("", caption.unit))


def heading(legend: Legend | None) -> list[str]:
    return [] if legend is None else [legend.title, legend.note]


def ranges_run(caption: Caption, low: str, high: str) -> str:
    """Which two columns hold the ranges."""
    return say(
        "The {level} ranges run from {low} to {high}", level=caption.level, low=low, high=high
    )


def in_round_money(table: pd.DataFrame, columns: Sequence[str] = PRICES) -> pd.DataFrame:
    """To three digits, as on the maps. More would claim a precision that no value has."""
    return table.assign(**{name: table[name].map(number, na_action="ignore") for name in columns})


def in_figures(values: pd.Series, spec: str) -> pd.Series:
    return values.map(lambda value: formatted(value, spec), na_action="ignore")


def stated(answer: pd.DataFrame, column: str) -> Any:
    """The one value that a column holds, or None."""
    values = answer[column].dropna().unique() if column in answer else []
    return values[0] if len(values) == 1 else None


def one_of(column: Any, choices: list[Any], answer: pd.DataFrame) -> Any:
    choices = [name for name in choices if name in answer]
    if column is not None and not (isinstance(column, Hashable) and column in choices):
        raise InputError(f"For this answer, column is one of {', '.join(map(repr, choices))}.")
    return choices[0] if column is None else column


def indexed(table: pd.DataFrame, levels: list[str]) -> pd.DataFrame:
    if not set(levels) <= set(table.index.names):
        raise InputError(f"This answer needs its index, with {', '.join(levels)}. Set it again.")
    return table
