"""Overture's transportation segments, as OpenStreetMap's ways.

One of Overture's lines runs through junctions, its ``connectors``, and may change on the way: each
rule holds ``between`` two fractions of its length.
"""

import json
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from geoposs.streets.ways import NOT_STREETS, ROADS, is_street

_FLAGS = {
    "bridge": "is_bridge",
    "tunnel": "is_tunnel",
    "indoor": "is_indoor",
    "abandoned": "is_abandoned",
    "proposed": "is_under_construction",
}
_RULES = ("road_flags", "level_rules", "subclass_rules")
_KINDS = {"road", "rail", "water"}
_ADDED = ["name", "highway", "bridge", "tunnel", "layer"]
# Fractions are rounded, and measured on the ellipsoid. A cut this near to a vertex is at it.
_SNAP_METRES = 1.0


def is_overture(lines: pd.DataFrame) -> bool:
    has_columns = {"class", "subtype"} <= set(lines) or {"class", "names"} <= set(lines)
    is_known = "subtype" not in lines or lines["subtype"].isin(_KINDS).all()
    return bool(has_columns and is_known and "highway" not in lines)


def streets_of(lines: gpd.GeoDataFrame, crs: CRS) -> tuple[gpd.GeoDataFrame, np.ndarray]:
    """The stretches that are streets, with OpenStreetMap's columns, and each one's row in `lines`.

    A line gives a row for each set of tags that it has, cut at its connectors. `crs` is in metres.
    """
    cells = {
        name: [_nested(cell) for cell in lines.get(name, [None] * len(lines))]
        for name in (*_RULES, "connectors", "names")
    }
    row, middle, shapes = _pieces(lines.geometry, crs, _cuts(cells))
    ways = _tags(lines, cells, row, middle)
    ways = ways.assign(row=row, shape=shapes)[is_street(ways)]
    alike = ways.groupby(["row", *_ADDED], dropna=False, sort=False).ngroup().to_numpy()
    order, first = np.argsort(alike, kind="stable"), np.unique(alike, return_index=True)[1]
    parts, owner = shapely.get_parts(ways["shape"].to_numpy()[order], return_index=True)
    is_line = shapely.get_dimensions(parts) == 1
    shapes = np.full(len(first), None)
    shapely.multilinestrings(parts[is_line], indices=alike[order][owner[is_line]], out=shapes)
    ways = ways.iloc[first]
    found = lines.iloc[ways["row"]].assign(**{name: ways[name].array for name in _ADDED})
    found[lines.geometry.name] = gpd.array.from_shapely(shapes, lines.crs)
    return found, ways["row"].to_numpy()


def _cuts(cells: dict[str, list]) -> pd.DataFrame:
    """Each ``row`` and fraction ``at`` which a line meets a ``connector``, or a rule changes."""
    found = [
        (row, each["at"], each.get("connector_id"))
        for row, connectors in enumerate(cells["connectors"])
        for each in connectors or []
        if isinstance(each, dict) and each.get("at") is not None
    ]
    for name in _RULES:
        for row, rules in enumerate(cells[name]):
            found += [(row, at, None) for rule in rules or [] for at in _span(rule) if 0 < at < 1]
    return pd.DataFrame(found, columns=["row", "at", "connector"]).astype({"row": int, "at": float})


def _pieces(
    lines: gpd.GeoSeries, crs: CRS, cuts: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each piece's row, the fraction at its middle, and its shape."""
    shapes = lines.to_numpy()
    can_cut = (shapely.get_num_geometries(shapes) == 1) & (shapely.get_dimensions(shapes) == 1)
    can_cut &= np.isin(np.arange(len(shapes)), cuts["row"]) & (shapely.length(shapes) > 0)
    cuts, whole = cuts[can_cut[cuts["row"]]], np.flatnonzero(~can_cut)
    if cuts.empty:
        return whole, np.full(len(whole), 0.5), shapes
    xy, line = shapely.get_coordinates(np.where(can_cut, shapes, None), return_index=True)
    metres = lines[can_cut].to_crs(crs).get_coordinates().to_numpy() @ [1, 1j]
    # The lines lie end to end on one axis, with gaps between them.
    steps = np.where(np.diff(line) == 0, np.abs(np.diff(metres)), 3 * _SNAP_METRES)
    along, points = np.append(0, steps.cumsum()), xy @ [1, 1j]
    rows = np.arange(len(shapes))
    start = along[np.searchsorted(line, rows).clip(max=len(line) - 1)]
    length = along[np.searchsorted(line, rows, "right") - 1] - start

    row = cuts["row"].to_numpy()
    at = start[row] + cuts["at"].to_numpy().clip(0, 1) * length[row]
    vertex = np.rint(np.interp(at, along, np.arange(len(along)))).astype(int)
    is_vertex = np.abs(along[vertex] - at) <= _SNAP_METRES
    at = np.where(is_vertex, along[vertex], at)
    cut = pd.DataFrame(
        {"row": row, "at": at, "point": np.interp(at, along, points), "is_cut": True}
    )
    # The lines of one connector meet at one point, which is a vertex where any has one there.
    connector = pd.factorize(cuts["connector"])[0]
    order = np.argsort(~is_vertex, kind="stable")
    known, first = np.unique(connector[order], return_index=True)
    shared = cut["point"].to_numpy()[order[first]][np.searchsorted(known, connector)]
    cut["point"] = np.where(connector < 0, cut["point"], shared)

    vertices = pd.DataFrame({"row": line, "at": along, "point": points, "is_cut": False})
    path = pd.concat([cut, vertices]).drop_duplicates("at").sort_values("at")
    is_inside = (path["row"].diff() == 0) & (path["row"].diff(-1) == 0)
    path = path.iloc[np.arange(len(path)).repeat(1 + (path["is_cut"] & is_inside).to_numpy())]
    piece = ((path["row"].diff() != 0) | (path["at"].diff() == 0)).cumsum().to_numpy() - 1
    ends = path.groupby(piece).agg(row=("row", "first"), low=("at", "min"), high=("at", "max"))
    row = ends["row"].to_numpy()
    middle = (ends[["low", "high"]].mean(axis=1).to_numpy() - start[row]) / length[row]
    points = path["point"].to_numpy(complex)
    pieces = shapely.linestrings(points.real, points.imag, indices=piece)
    order = np.argsort(np.append(whole, row), kind="stable")
    pairs = (whole, row), (np.full(len(whole), 0.5), middle), (shapes[whole], pieces)
    row, middle, pieces = (np.concatenate(pair)[order] for pair in pairs)
    return row, middle, pieces


def _tags(
    lines: pd.DataFrame, cells: dict[str, list], row: np.ndarray, middle: np.ndarray
) -> pd.DataFrame:
    """OpenStreetMap's tags, for pieces of these rows with their middles at these fractions."""

    def column(name: str) -> pd.Series:
        return pd.Series(
            np.asarray(lines.get(name, [None] * len(lines)), object)[row], dtype=object
        )

    def holding(name: str, key: str) -> list[list]:
        return [_holding(cells[name][each], key, at) for each, at in zip(row, middle, strict=True)]

    def first_of(name: str) -> pd.Series:
        return pd.Series([next(iter(each), None) for each in holding(name, "value")], dtype=object)

    names = pd.Series([(cells["names"][each] or {}).get("primary") for each in row], dtype=object)
    has_rules = [bool(cells["subclass_rules"][each]) for each in row]
    part = first_of("subclass_rules").where(has_rules, column("subclass"))
    flags, highway = holding("road_flags", "values"), column("class").replace("unknown", "road")
    links = highway.astype(str) + "_link"
    is_link = (part == "link") & links.isin(ROADS)
    ways = pd.DataFrame(None, range(len(row)), [*NOT_STREETS], object).assign(
        name=names.combine_first(column("name")).combine_first(column("names.primary")),
        highway=highway.mask(is_link, links).mask(column("subtype").isin(["rail", "water"])),
        service=part,
        footway=part.replace({"crosswalk": "crossing", "cycle_crossing": "crossing"}).mask(is_link),
        layer=first_of("level_rules").astype(float),
        **{
            tag: np.where([flag in each for each in flags], "yes", "no")
            for tag, flag in _FLAGS.items()
        },
    )
    return ways.assign(path=ways["footway"])


def _holding(rules: list | None, key: str, at: float) -> list:
    """The values of the rules that hold at a fraction of a line's length."""
    held = (rule.get(key) for rule in rules or [] if _span(rule)[0] <= at <= _span(rule)[1])
    return [value for values in held for value in np.atleast_1d(values).tolist()]


def _span(rule: dict[str, Any]) -> tuple[float, float]:
    return (0, 1) if rule.get("between") is None else tuple(rule["between"])


def _nested(cell: Any) -> Any:
    """Parquet gives dictionaries and arrays, and GDAL's formats the same as JSON."""
    if isinstance(cell, str):
        return json.loads(cell) if cell.startswith(("[", "{")) else None
    if isinstance(cell, np.ndarray):
        return list(cell)
    return cell if isinstance(cell, dict | list) else None
