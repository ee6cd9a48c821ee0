"""Map tips: a few lines of HTML that QGIS fills in for the feature under the pointer."""

from collections.abc import Hashable, Mapping, Sequence
from string import Formatter
from typing import Literal, NamedTuple

import pandas as pd

from geoposs.language import say, translated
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
    #: The English texts that the column may hold, which the tip shows in the reader's language.
    texts: Sequence[str] = ()


class Line(NamedTuple):
    """Words and cells. It is shown if no cell is blank and, where given, ``fronted`` agrees."""

    parts: Sequence[str | Cell]
    bold: bool = False
    fronted: bool | None = None


def filled(message: str, *, bold: bool = False, **parts: str | Cell) -> Line:
    """A line from a translated message, with a text or a cell for each of its placeholders."""
    pieces: list[str | Cell] = [""]
    for words, name, _, _ in Formatter().parse(message):
        for piece in (words, parts[name] if name else ""):
            if isinstance(piece, str) and isinstance(pieces[-1], str):
                pieces[-1] += piece
            else:
                pieces.append(piece)
    return Line([each for each in pieces if each], bold)


def labelled(label: str, cell: Cell, unit: str = "", *, bold: bool = False) -> Line:
    message = say("{label}: {figure}") + "{unit}"
    return filled(message, bold=bold, label=label, figure=cell, unit=unit)


def ranged(label: str, low: Cell, high: Cell, unit: str) -> Line:
    message = say("{label}: {low} to {high}") + "{unit}"
    return filled(message, label=label, low=low, high=high, unit=unit)


def price_lines(title: str, bounds: str, unit: str, suffix: str = "") -> list[Line]:
    value, lower, upper = (Cell(name + suffix, "money") for name in ("value", "lower", "upper"))
    return [labelled(title, value, unit, bold=True), ranged(bounds, lower, upper, unit)]


def worded(frame: pd.DataFrame, column: Hashable) -> Cell:
    """A cell of a column that holds our own words, such as a verdict or a flag."""
    return Cell(column, texts=tuple(frame[column].dropna().unique()) if column in frame else ())


def in_words(line: Line, frame: pd.DataFrame) -> Line:
    """The line with each of its cells of text `worded`."""
    parts = [
        worded(frame, part.column) if isinstance(part, Cell) and part.form == "text" else part
        for part in line.parts
    ]
    return line._replace(parts=parts)


def where_fronted(frame: pd.DataFrame, lines: list[Line]) -> list[Line]:
    if is_fronted(frame).all():
        return lines
    without = Line([say("No homes here, so no price")], fronted=False)
    return [*(line._replace(fronted=True) for line in lines), without]


def tip_of(lines: Sequence[Line], fields: Mapping[Hashable, str]) -> str:
    """`fields` names each column's field. A line that needs another column is left out."""
    shown = []
    for line in lines:
        cells = [part for part in line.parts if isinstance(part, Cell)]
        if not all(cell.column in fields and _is_safe(fields[cell.column]) for cell in cells):
            continue
        parts = [
            _expression(part, quoted(fields[part.column]))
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


def _expression(cell: Cell, field: str) -> str:
    shown = _FORMS[cell.form].format(field + f" * {cell.factor}" * (cell.factor != 1))
    cases = [
        "WHEN {} = '{}' THEN '{}'".format(field, text.replace("'", "''"), _as_text(words))
        for text in cell.texts
        if (words := translated(text)) != text and _is_safe(text) and "\\" not in text
    ]
    return f"(CASE {' '.join(cases)} ELSE {shown} END)" if cases else shown


def _as_text(words: str) -> str:
    """Escape as character references, so that no text can end a string, expression or element."""
    return "".join(c if c.isalnum() or c in " ,.:()" else f"&#{ord(c)};" for c in words)


def _is_safe(field: str) -> bool:
    return "%]" not in field
