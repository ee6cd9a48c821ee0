"""QGIS styles: a legend, a map tip, credits, and a readable alias for each field."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from textwrap import wrap
from typing import Any

import jinja2

# About what the panel of layers shows of a row.
_PANEL_LETTERS = 34


@dataclass(frozen=True)
class Style:
    """A legend for one field, or for a `formula` of several, beneath its `title` and `note`.

    Its entries are the ranges between `bounds`, or else `categories`. The next entry takes every
    other feature, and is listed only if the field `has_gaps`. If it is `masked`, a last one takes
    those that are not ``fronted``. Entries marked `quiet` are drawn thin, beneath the others.
    """

    name: str
    title: str
    note: str
    fields: tuple[str, ...]
    formula: str
    labels: list[str]
    colours: list[str]
    quiet: list[bool]
    bounds: list[float]
    categories: list[str]
    has_gaps: bool
    masked: bool


@dataclass(frozen=True)
class Look:
    """All that QGIS is told of one layer. `geometry` is "points", "lines" or "polygons"."""

    style: Style | None
    geometry: str
    aliases: dict[str, str]
    tip: str = ""
    credits: str = ""

    def qml(self, *, in_project: bool = False) -> str:
        source, entries = _legend(self.style) if self.style else ("", [])
        return render("style.qml", **vars(self), source=source, entries=entries, bare=in_project)


def render(template: str, **content: Any) -> str:
    return _environment().get_template(template).render(**content)


def _legend(style: Style) -> tuple[str, Sequence[tuple[int | None, str, Any]]]:
    """What QGIS classifies, and for each row of the legend its entry, label and range or value.

    A legend has no title in QGIS, so it begins with rows that have no entry and match nothing.
    """
    source, other = style.formula or "".join(style.fields), len(style.labels) - 1 - style.masked
    titles = [row for text in (style.title, style.note) for row in wrap(text, _PANEL_LETTERS)]
    matches: list[Any]
    if style.bounds:
        # QGIS draws nothing for a null, so numbers below the lowest bound stand in.
        gap, closed, unused = (style.bounds[0] - step for step in (1, 2, 3))
        source = f"coalesce({source}, {gap})" if style.has_gaps else source
        matches = [*pairwise(style.bounds), (gap, gap), (closed, closed)]
        headings: list[Any] = [(unused - row,) * 2 for row in range(len(titles))]
        stand_in = str(closed)
    else:
        # To QGIS, the empty category is every other value.
        matches, stand_in = [*style.categories, "", "(no homes)"], "'(no homes)'"
        headings = [f"(title {row})" for row in range(len(titles))]
    if style.masked:
        source = f"if(fronted = false, {stand_in}, {source})"
    return source, [
        *((None, text, match) for text, match in zip(titles, headings, strict=True)),
        *(
            (entry, label, matches[entry])
            for entry, label in enumerate(style.labels)
            if entry != other or style.has_gaps
        ),
    ]


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("geoposs.display.qgis"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_printable,
    )


def _printable(content: Any) -> Any:
    """XML forbids control characters, and QGIS silently ignores a style that has one."""
    if type(content) is not str:
        return content
    return "".join(letter if letter.isprintable() else " " for letter in content)
