"""Map tips: a few lines of HTML that QGIS fills in for the feature under the pointer."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Literal, NamedTuple

import pandas as pd

from geoposs.storage.database import quoted
from geoposs.streets.frontage import is_fronted

_FORMS = {
    "text": "replace(to_string({0}), array('&', '<', '>'), array('&amp;', '&lt;', '&gt;'))",
    "whole": "format_number({0}, 0)",
    "tenths": "format_number({0}, 1)",
    "signed": "if({0} >= 0.05, '+', if({0} <= -0.05, '-', '')) || format_number(abs({0}), 1)",
    "sum": "if({0} >= 0.5, '+', if({0} <= -0.5, '-', '')) || format_number(abs({0}), 0)",
    "money": "format_number(round({0}, 2 - floor(log10({0}))), if({0} < 100, 2, 0))",
    "day": "format_date({0}, 'yyyy-MM-dd')",
}


class Cell(NamedTuple):
    column: Hashable
    form: Literal["text", "whole", "tenths", "signed", "sum", "money", "day"] = "text"
    factor: float = 1


class Line(NamedTuple):
    """Words and cells. It is shown if no cell is blank and, where given, ``fronted`` agrees."""

    parts: Sequence[str | Cell]
    bold: bool = False
    fronted: bool | None = None


def price_lines(title: str, bounds: str, unit: str, suffix: str = "") -> list[Line]:
    value, lower, upper = (Cell(name + suffix, "money") for name in ("value", "lower", "upper"))
    return [
        Line([f"{title}: ", value, unit], bold=True),
        Line([f"{bounds}: ", lower, " to ", upper, unit]),
    ]


def where_fronted(frame: pd.DataFrame, lines: list[Line]) -> list[Line]:
    if is_fronted(frame).all():
        return lines
    without = Line(["No homes here, so no price"], fronted=False)
    return [*(line._replace(fronted=True) for line in lines), without]


def tip_of(lines: Sequence[Line], fields: Mapping[Hashable, str]) -> str:
    """`fields` names each column's field. A line that needs another column is left out."""
    shown = []
    for line in lines:
        cells = [part for part in line.parts if isinstance(part, Cell)]
        if not all(cell.column in fields and _is_safe(fields[cell.column]) for cell in cells):
            continue
        parts = [
            _FORMS[part.form].format(
                quoted(fields[part.column]) + f" * {part.factor}" * (part.factor != 1)
            )
            if isinstance(part, Cell)
            else f"'{_as_text(part)}'"
            for part in line.parts
        ]
        start, end = ("<div><b>", "</b></div>") if line.bold else ("<div>", "</div>")
        tests = [f"{quoted(fields[cell.column])} IS NOT NULL" for cell in cells]
        if line.fronted is not None:
            tests.append(f"fronted = {str(line.fronted).lower()}")
        html = " || ".join([f"'{start}'", *parts, f"'{end}'"])
        shown.append(f"[% if({' AND '.join(tests) or 'true'}, {html}, '') %]")
    return "".join(shown)


def _as_text(words: str) -> str:
    """As character references, words can end neither a string, an expression nor an element."""
    return "".join(c if c.isalnum() or c in " ,.:()" else f"&#{ord(c)};" for c in words)


def _is_safe(field: str) -> bool:
    return "%]" not in field
