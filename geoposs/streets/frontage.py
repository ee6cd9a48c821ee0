"""Which segments can have homes on them."""

import re
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geoposs.streets.columns import moved_aside, with_columns
from geoposs.streets.layout import Layout

# As OpenStreetMap and common public street files call them.
_NAME_COLUMNS = ("name", "street_name", "street", "name_1", "fullname", "nom", "l_longmin")
_CLASS_COLUMNS = ("highway", "fclass", "road_class", "mtfcc")
# OpenStreetMap's classes, and TIGER's codes for a motorway and a ramp.
_FAST_ROADS = r"motorway|trunk_link|s1100|s1630"
_NOT_SO = r"|no|non|n|f|false|0|0\.0|building_passage|covered|nan|none|<na>"
_TELLING_NAMES = (
    r"^(?:pont|puente|ponte|passerelle|t[uú]n+el|souterrain|[ée]changeur|auto(?:route|strada|pista))\b"
    r"|\b(?:p[ée]riph[ée]rique|expressway|expy|freeway|fwy|motorway|autobahn|flyover)\b"
    r"|(?:\bbridge|brücke|tunnel|\bviaduct|\bunderpass)$"
)
_ORDINARY_NAMES = r"\b(?:street|st|road|rd|lane|avenue|ave|close|rue|place)\b"
# A through road is at least this long, and other streets join it no more often than this.
_THROUGH_METRES, _METRES_A_JUNCTION = 500.0, 200.0
# No building fits between two streets that run this close.
_BESIDE_METRES, _MOSTLY_BESIDE = 25.0, 0.9
# A through road has at most 5% of the sold addresses within 75 m of it, or 25% for a trunk road.
_PASSED_METRES, _OWN_SHARE, _OWN_SHARE_OF_TRUNK = 75.0, 0.05, 0.25


def takes_sales(streets: gpd.GeoDataFrame, *, by_name: bool = False) -> np.ndarray:
    """Mark all but the tunnels, bridges and motorways, known by their tags and maybe `by_name`."""
    columns = {str(name).lower(): name for name in streets.columns}
    barred = np.zeros(len(streets), bool)
    for name in columns.keys() & {"bridge", "tunnel", "motorroad"}:
        barred |= ~_matches(streets[columns[name]], f"^(?:{_NOT_SO})$")
    barred |= _is_of_class(streets, _FAST_ROADS)
    if by_name:
        names = street_names(streets)
        barred |= _matches(names, _TELLING_NAMES) & ~_matches(names, _ORDINARY_NAMES)
    return ~barred


def is_fronted(frame: pd.DataFrame) -> np.ndarray:
    """Mark the rows that can have homes: all but those whose ``fronted`` is False."""
    if not _states_frontage(frame):
        return np.ones(len(frame), bool)
    return ~frame["fronted"].isin([False]).to_numpy(bool)


def open_to_homes(streets: gpd.GeoDataFrame) -> np.ndarray:
    """The segments that may take a sale or a home. A ``fronted`` column overrides."""
    return is_fronted(streets) if _states_frontage(streets) else takes_sales(streets, by_name=True)


def with_frontage(
    streets: gpd.GeoDataFrame, layout: Layout, sold_on: np.ndarray, sold_at: np.ndarray
) -> gpd.GeoDataFrame:
    """Add ``fronted``, unless it is given, from the segments `sold_on` and the points `sold_at`.

    A lack of sales says nothing, however wide the district. A street has no homes only because
    of its kind, because no building is in sight, or because it runs through green land.
    """
    if _states_frontage(streets):
        return streets.assign(fronted=is_fronted(streets))

    def metric(name: str) -> np.ndarray:
        return streets.get(name, pd.Series(np.nan, streets.index)).to_numpy(float, na_value=np.nan)

    openness = metric("fabric_openness")
    is_empty = (openness == 1) | (np.isnan(openness) & (metric("landscape_green_50") > 0.8))
    addresses = np.unique(sold_at.round(), axis=0)
    is_open = takes_sales(streets, by_name=True)
    fronted = sold_on | (is_open & ~is_empty)
    fronted &= ~_through_roads(streets, layout, is_open, sold_on, addresses)
    return with_columns(moved_aside(streets, ["fronted"], "streets"), {"fronted": fronted})


def _through_roads(
    streets: gpd.GeoDataFrame,
    layout: Layout,
    is_open: np.ndarray,
    sold_on: np.ndarray,
    addresses: np.ndarray,
) -> np.ndarray:
    """Mark the expressways, quaysides and central promenades that no tag or name gives away.

    Few streets join them, and they are trunk roads or run beside other streets, whose homes they
    pass. The odd sale whose point lies nearest to one does not make it a street of homes.
    """
    road, names = pd.factorize(street_names(streets).to_numpy(object))
    lines = layout.lines.geometry.to_numpy()
    metres = np.nan_to_num(shapely.length(lines))

    def total(rows: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(road[rows], weights, len(names))

    is_street = is_open & ~_is_of_class(streets, "_link")
    ends = pd.DataFrame({"junction": layout.ends.ravel(), "road": road.repeat(2)})
    ends = ends[is_street.repeat(2)].drop_duplicates()
    junctions = np.bincount(ends["road"], ends["junction"].duplicated(keep=False), len(names))
    length = total(is_open, metres[is_open])
    is_unbroken = (names != "") & (
        length > np.maximum(_THROUGH_METRES, _METRES_A_JUNCTION * junctions)
    )
    rows = np.flatnonzero(is_open & is_unbroken[road])

    places = np.linspace(0.1, 0.9, 5)
    points = shapely.line_interpolate_point(lines[rows, None], places, normalized=True).ravel()
    named = np.flatnonzero(is_street & (names != "")[road])
    point, other = shapely.STRtree(lines[named]).query(points, "dwithin", _BESIDE_METRES)
    row = rows.repeat(len(places))
    beside = row[np.unique(point[road[row[point]] != road[named[other]]])]
    trunk = rows[_is_of_class(streets, "trunk")[rows]]
    is_trunk = total(trunk, metres[trunk]) > length / 2
    is_beside = total(beside, metres[beside] / len(places)) > _MOSTLY_BESIDE * length
    is_suspect = is_trunk | is_beside

    rows, sold = np.flatnonzero(is_suspect[road]), shapely.points(addresses)
    line, address = shapely.STRtree(sold).query(lines[rows], "dwithin", _PASSED_METRES)
    passer, address = np.unique([road[rows[line]], address], axis=1)
    nearest = layout.nearest(sold[address], sold_on)[0]
    own = np.bincount(passer, (nearest >= 0) & (road[nearest] == passer), len(names))
    share = own / np.bincount(passer, minlength=len(names)).clip(1)
    return (is_suspect & (share <= np.where(is_trunk, _OWN_SHARE_OF_TRUNK, _OWN_SHARE)))[road]


def _is_of_class(streets: pd.DataFrame, pattern: str) -> np.ndarray:
    classes = [name for name in streets.columns if str(name).lower() in _CLASS_COLUMNS]
    return np.any(
        [np.zeros(len(streets), bool), *(_matches(streets[c], pattern) for c in classes)], 0
    )


def _matches(texts: pd.Series, pattern: str) -> np.ndarray:
    row, distinct = pd.factorize(
        texts.map(str) if _has_lists(texts) else texts, use_na_sentinel=False
    )
    lowered = pd.Series([str(text).strip().lower() for text in distinct.tolist()], dtype=object)
    return lowered.str.contains(pattern).to_numpy(bool)[row]


def _states_frontage(frame: pd.DataFrame) -> bool:
    return "fronted" in frame and pd.api.types.infer_dtype(frame["fronted"]) == "boolean"


def name_column(streets: pd.DataFrame) -> Any:
    """The column that seems to hold the streets' names, or None."""
    columns = {str(column).lower(): column for column in streets.columns}
    return next((columns[name] for name in _NAME_COLUMNS if name in columns), None)


def street_names(streets: pd.DataFrame) -> pd.Series:
    """Each segment's name, or empty text."""
    if (column := name_column(streets)) is None:
        return pd.Series("", streets.index)
    cells = streets[column].astype(object)
    row, distinct = pd.factorize(
        cells.map(_listed, na_action="ignore") if _has_lists(streets[column]) else cells
    )
    names = np.array([*(_joined(str(name)) for name in distinct.tolist()), ""], object)
    return pd.Series(names[row], streets.index).astype(str)


def _has_lists(cells: pd.Series) -> bool:
    return cells.dtype == object and pd.api.types.infer_dtype(cells) != "string"


def _listed(name: Any) -> Any:
    """OSMnx lists the names of the ways that it merged."""
    return " / ".join(map(str, name)) if isinstance(name, list | np.ndarray) else name


def _joined(name: str) -> str:
    """A file that holds no lists has them as Python, JSON or GDAL writes them."""
    if name[:2] in ("['", '["') and name[-1] == "]":
        return " / ".join(
            one or other for one, other in re.findall(r"'([^']*)'|\"([^\"]*)\"", name)
        )
    if name[:1] == "(" and (found := re.fullmatch(r"\(\d+:(.*)\)", name)):
        return found[1].replace(",", " / ")
    return name
