"""From street lines as they are published to segments: one row per stretch between junctions.

Lines are taken apart into edges between nodes, repaired at that level, and strung together again.
"""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import Transformer
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from geoposs.errors import InputError, warn
from geoposs.streets.chains import component_labels, string_together
from geoposs.streets.columns import without_results
from geoposs.streets.credits import has_osm_ids, sources_of
from geoposs.streets.crs import check_extent, metric_crs
from geoposs.streets.layout import Layout
from geoposs.streets.overture import is_overture, streets_of

# Lines that cross with less than this between their Z values meet.
_HEADROOM_METRES = 3.0
_NO = ["", "no", "false", "0", "0.0", "n", "f", "non"]


@dataclass(frozen=True)
class _Network:
    given: np.ndarray  # per node, its coordinates in the input's CRS
    metric: np.ndarray  # per node, its coordinates in metres
    edges: np.ndarray  # per edge, its two nodes
    rows: np.ndarray  # per edge, the input row it comes from


def segments(streets: gpd.GeoDataFrame, *, tolerance: float = 0.1) -> gpd.GeoDataFrame:
    """Cut and join street lines into segments that run from junction to junction.

    Lines meet where they share a vertex, or where one ends on another, within `tolerance`
    metres. Lines that merely cross stay unjoined, as do lines whose Z values or ``bridge``,
    ``tunnel`` or ``layer`` columns put them on different levels. In OpenStreetMap's ways,
    known by an ``osm_id`` or ``osmid`` column, a shared vertex is always a junction. A stretch
    drawn twice, in either direction, counts once. Overture's lines meet at their connectors, gain
    the columns ``name``, ``highway``, ``bridge``, ``tunnel`` and ``layer``, and lose their railways
    and sidewalks. The credits that either map requires are added to ``attrs["sources"]``.

    A segment takes the attributes of the row that gives most of its length, and that row's
    position as ``source_row``. Geometry comes back in 2D, in the CRS given. Rows with no line
    are counted in a warning and in ``attrs["segments"]``. A line that leaps 200 km between two
    vertices, or lies 3,000 km from the others, is refused.

    >>> import geopandas as gpd, geoposs
    >>> lines = ["LINESTRING (0 0, 100 0)", "LINESTRING (40 0, 40 30)"]
    >>> streets = gpd.GeoDataFrame(geometry=gpd.GeoSeries.from_wkt(lines), crs=2154)
    >>> streets.poss.segments().length.tolist()
    [40.0, 60.0, 30.0]
    """
    if not tolerance >= 0:
        raise InputError(f"tolerance is a distance in metres, from 0 up; got {tolerance}.")
    crs = metric_crs(streets)
    to_metres = (
        None if crs == streets.crs else Transformer.from_crs(streets.crs, crs, always_xy=True)
    )
    count, sources = len(streets), sources_of(streets)
    lines, rows = _lines(streets)
    position, without_line, others = np.arange(count), count - len(np.unique(rows)), 0
    if is_overture(streets):
        streets, position = streets_of(streets, crs)
        others, (lines, rows) = count - len(np.unique(position)), _lines(streets)
    levels = _levels(streets)
    xyz, line = shapely.get_coordinates(lines, include_z=True, return_index=True)
    metric = xyz[:, :2] if to_metres is None else np.column_stack(to_metres.transform(*xyz.T[:2]))
    check_extent(metric, line, streets.index[rows], "streets")
    from_osm = has_osm_ids(streets)
    network = _take_apart(xyz, metric, line, rows, levels[rows], tolerance, from_osm)
    if not len(network.edges):
        raise InputError(
            "The streets layer holds no line with any length. Give street centre lines, "
            "not points or polygons."
        )
    network = _drop_repeats(_split_at_side_streets(network, levels, tolerance))
    chain_of_edge, nodes, chain_of_node = string_together(network.edges)

    source = _main_rows(network, chain_of_edge)
    # Counts and values belong to the old segments, not to those that are cut from them.
    streets = without_results(streets, "attach")
    attributes = streets.reset_index(drop=not _has_new_labels(streets))
    result = attributes.iloc[source].reset_index(drop=True).assign(source_row=position[source])
    result[streets.geometry.name] = gpd.GeoSeries(
        shapely.linestrings(network.given[nodes], indices=chain_of_node), crs=streets.crs
    )
    if others:
        warn(f"{others:,} of Overture's {count:,} lines are no streets, and were left out.")
    if without_line:
        warn(f"{without_line:,} of {count:,} street rows hold no line and were left out.")
    result.attrs |= {"sources": sources} if sources else {}
    result.attrs["segments"] = {
        "rows": count,
        "rows_without_line": without_line,
        "components": int(connected_components(Layout(result).adjacency, return_labels=False)),
    }
    return result


def _has_new_labels(streets: gpd.GeoDataFrame) -> bool:
    """A named index, like the u, v and key of OSMnx, is an attribute worth keeping."""
    return all(name is not None and name not in streets.columns for name in streets.index.names)


def _lines(streets: gpd.GeoDataFrame) -> tuple[np.ndarray, np.ndarray]:
    parts, rows = streets.geometry.to_numpy(), np.arange(len(streets))
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts, owner = shapely.get_parts(parts, return_index=True)
        rows = rows[owner]
    length = shapely.length(parts)
    usable = (shapely.get_dimensions(parts) == 1) & (length > 0) & np.isfinite(length)
    return parts[usable], rows[usable]


def _levels(streets: gpd.GeoDataFrame) -> np.ndarray:
    """Number each row's level, from the columns that OpenStreetMap uses for it."""
    columns = {str(name).lower(): streets[name] for name in streets.columns}
    levels = np.zeros(len(streets))
    for name, level in (("bridge", 1), ("tunnel", -1)):
        if name in columns:
            said = columns[name].astype(str).str.lower()
            levels[(columns[name].notna() & ~said.isin(_NO)).to_numpy()] = level
    if "layer" in columns:
        stated = pd.to_numeric(columns["layer"].astype(str), errors="coerce").to_numpy(float)
        levels = np.where(np.abs(stated) > 0, stated, levels)
    return levels


def _take_apart(
    xyz: np.ndarray,
    metric: np.ndarray,
    line: np.ndarray,
    rows: np.ndarray,
    levels: np.ndarray,
    tolerance: float,
    from_osm: bool,
) -> _Network:
    _, first, point = np.unique(metric @ [1, 1j], return_index=True, return_inverse=True)
    close = KDTree(metric[first]).query_pairs(tolerance, output_type="ndarray")
    place = component_labels(close, len(first))
    vertex_of_place = first[np.unique(place, return_index=True)[1]]
    place = place[point]

    # A line's end joins whatever is there, as a ramp does; lines that run on must share a level.
    is_end = (np.diff(line, prepend=-1) != 0) | (np.diff(line, append=-1) != 0)
    # In OpenStreetMap a node that two ways share is a junction, whatever their layers.
    is_shared = from_osm & (np.bincount(point)[point] > 1)
    runs_on = ~np.isin(place, place[is_end | is_shared])
    storey = np.nan_to_num(np.round(xyz[:, 2] / _HEADROOM_METRES))
    keys = pd.DataFrame({"place": place, "level": levels[line], "storey": storey})
    keys.loc[~runs_on, ["level", "storey"]] = 0
    node = keys.groupby(list(keys)).ngroup().to_numpy()
    vertex = vertex_of_place[place[np.unique(node, return_index=True)[1]]]

    is_edge = (line[:-1] == line[1:]) & (node[:-1] != node[1:])
    edges = np.column_stack([node[:-1], node[1:]])[is_edge]
    return _Network(xyz[vertex, :2], metric[vertex], edges, rows[line[:-1][is_edge]])


def _split_at_side_streets(network: _Network, levels: np.ndarray, tolerance: float) -> _Network:
    """Cut an edge wherever another line of its level ends on it."""
    edges, rows = network.edges, network.rows
    starts = (edges[:, 0] != np.roll(edges[:, 1], 1)) | (np.diff(rows, prepend=-1) != 0)
    stops = np.roll(starts, -1)
    ends = pd.DataFrame(
        {
            "node": np.append(edges[starts, 0], edges[stops, 1]),
            "level": levels[np.append(rows[starts], rows[stops])],
        }
    ).drop_duplicates()
    xy = network.metric[ends["node"]]
    sticks = shapely.linestrings(network.metric[edges])
    end, edge = shapely.STRtree(sticks).query(shapely.box(*(xy - tolerance).T, *(xy + tolerance).T))
    node = ends["node"].to_numpy()[end]
    apart = (network.metric[edges[edge]] != network.metric[node][:, None]).any(axis=2).all(axis=1)
    hit = np.flatnonzero(apart & (ends["level"].to_numpy()[end] == levels[rows[edge]]))
    hit = hit[shapely.dwithin(shapely.points(xy[end[hit]]), sticks[edge[hit]], tolerance)]
    along = shapely.line_locate_point(sticks[edge[hit]], shapely.points(xy[end[hit]]))

    every = np.arange(len(edges))
    owner = np.concatenate([every, edge[hit], every])
    position = np.concatenate([np.full(len(edges), -1.0), along, np.full(len(edges), np.inf)])
    order = np.lexsort((position, owner))
    owner, path = owner[order], np.concatenate([edges[:, 0], node[hit], edges[:, 1]])[order]
    within = owner[:-1] == owner[1:]
    pieces = np.column_stack([path[:-1], path[1:]])[within]
    return _Network(network.given, network.metric, pieces, rows[owner[:-1][within]])


def _drop_repeats(network: _Network) -> _Network:
    low, high = np.sort(network.edges, axis=1).T
    first = np.sort(np.unique(low * len(network.given) + high, return_index=True)[1])
    return _Network(network.given, network.metric, network.edges[first], network.rows[first])


def _main_rows(network: _Network, chain_of_edge: np.ndarray) -> np.ndarray:
    start, end = network.metric[network.edges.T]
    lengths = pd.Series(np.hypot(*(end - start).T)).groupby([chain_of_edge, network.rows]).sum()
    shares = lengths.rename_axis(["chain", "row"]).reset_index(name="length")
    longest_first = shares.sort_values(["chain", "length"], ascending=[True, False], kind="stable")
    return longest_first.drop_duplicates("chain")["row"].to_numpy()
