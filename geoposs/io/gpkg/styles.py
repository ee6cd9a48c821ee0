"""QGIS styles: a legend, and a readable alias for each field."""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import jinja2

from geoposs.io.gpkg.database import quoted


@dataclass(frozen=True)
class Style:
    """A legend for one field, or for the first of two fields less the second.

    Its entries are the ranges between `bounds`, or else `categories`. One last entry takes every
    other feature; with ranges, only if the field `has_gaps`. Entries marked `quiet` are drawn
    thin, beneath the others.
    """

    name: str
    title: str
    fields: tuple[str, ...]
    labels: list[str]
    colours: list[str]
    quiet: list[bool]
    bounds: list[float]
    categories: list[str]
    has_gaps: bool


def to_qml(style: Style | None, aliases: dict[str, str], *, points: bool = False) -> str:
    """The style as QGIS stores it. Without one, only the fields are described."""
    fields = style.fields if style else ()
    source = fields[0] if len(fields) == 1 else " - ".join(map(quoted, fields))
    ranges = list(pairwise(style.bounds)) if style else []
    if style and style.has_gaps:
        # QGIS draws nothing for a null, so nulls get a range of their own.
        nowhere = style.bounds[0] - 1
        source = f"coalesce({' - '.join(map(quoted, fields))}, {nowhere})"
        ranges.append((nowhere, nowhere))
    return _template().render(
        style=style, source=source, ranges=ranges, aliases=aliases, points=points
    )


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("geoposs.io.gpkg"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_printable,
    )
    return environment.get_template("style.qml")


def _printable(content: Any) -> Any:
    """XML forbids control characters, and QGIS silently ignores a style that has one."""
    return "".join(filter(str.isprintable, content)) if type(content) is str else content
