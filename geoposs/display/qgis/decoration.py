"""What makes stored tables open as maps: views, styles, tips, metadata and a project."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from geoposs.data_schemas.schema import Layer
from geoposs.display.qgis.project import Listed, add_project
from geoposs.display.qgis.styles import Look, Style, render
from geoposs.display.qgis.tips import Line, tip_of
from geoposs.language import say, translated
from geoposs.storage import database as sql
from geoposs.storage.fields import Field, free_name
from geoposs.storage.tables import Table

_QGIS_METADATA = "http://mrcc.com/qgis.dtd"
_TOP_DOWN = ("points", "lines", "polygons", "none")


@dataclass(frozen=True)
class Content:
    """A frame to store. Its first style is its own, and each further one gets a view.

    `aliases` go by column name. The views show the index and `view_columns`. In the project the
    layer is switched on if it `is_shown`, and may join the maps of another layer, its `group`.
    """

    layer: Layer
    frame: pd.DataFrame
    index_name: str
    aliases: dict[Any, str] = field(default_factory=dict)
    styles: Sequence[Style] = ()
    view_columns: Sequence[str] = ()
    tip: Sequence[Line] = ()
    is_shown: bool = False
    group: str = ""


def decorate(
    contents: Sequence[Content],
    file: str,
    credits: str,
    database: sqlite3.Connection,
    tables: dict[str, Table],
) -> dict[str, Any]:
    """Add all that QGIS needs for the `contents`, the main one first, and say what was added."""
    layers, views, styles, project = [], [], [], None
    for content in sorted(contents, key=lambda each: _TOP_DOWN.index(each.layer.geometry)):
        listed, fingerprints = _styled(database, content, tables[content.layer.name], credits)
        layers += listed
        views += [view.table for view in listed[1:]]
        styles += fingerprints
    if contents[0].layer.geometry != "none":
        project = add_project(database, file, layers, contents[0].frame, credits)
    return {"views": views, "styles": styles, "project": project}


def _styled(
    database: sqlite3.Connection, content: Content, table: Table, credits: str
) -> tuple[list[Listed], list[str]]:
    """Add a table's views and styles. Returns its layers, and their styles' fingerprints."""
    index, columns = table.fields[: table.levels], table.fields[table.levels :]
    in_views = index + [each for each in columns if each.column in content.view_columns]
    layers, fingerprints, group = [], [], _title(content.group or content.layer.name)
    for position, style in enumerate(content.styles or [None]):
        name, fields = table.name, table.fields
        if style and position:
            name, fields = free_name(f"{name}_{style.name}", sql.table_names(database)), in_views
            sql.add_view(database, name, table.name, [f.name for f in fields], style.title)
        look = _look(content, style, fields, credits)
        style_name, spatial = style.name if style else "aliases", table.geometry is not None
        fingerprints.append(sql.add_style(database, name, style_name, look.qml(), spatial=spatial))
        title = ". ".join(filter(None, [style.title, style.note])) if style else group
        abstract = translated(content.layer.meaning).replace("`", "")
        metadata = render("metadata.qmd", title=title, abstract=abstract, credits=credits)
        sql.add_metadata(database, name, _QGIS_METADATA, metadata)
        listed = _title(style_name) if len(content.styles) > 1 or content.group else group
        listed = listed if spatial else name
        crs, is_shown = getattr(content.frame, "crs", None), content.is_shown and not position
        layers.append(
            Listed(
                name,
                listed,
                group if spatial else say("Tables"),
                look,
                crs if spatial else None,
                is_shown,
            )
        )
    return layers, fingerprints


def _title(name: str) -> str:
    """What the panel of layers calls a layer or a style."""
    return translated(name).capitalize()


def _look(content: Content, style: Style | None, fields: list[Field], credits: str) -> Look:
    aliases = {f.name: content.aliases[f.column] for f in fields if f.column in content.aliases}
    tip = tip_of(content.tip, {each.column: each.name for each in fields})
    return Look(style, content.layer.geometry, aliases, tip, credits)
