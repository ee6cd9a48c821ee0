"""The network around a segment: its texture, the continuous street, the class of road."""

import numpy as np
from scipy.sparse import coo_array, csgraph

from geoposs.metrics.builtin import Edge, Site, declare
from geoposs.metrics.kernels import edge
from geoposs.metrics.kernels.arrays import Columns, ratio
from geoposs.metrics.kernels.graph import StreetGraph
from geoposs.metrics.kernels.lines import turn
from geoposs.metrics.kernels.paths import sum_within

_TEXTURE_RADIUS = 600.0
_SHARPEST_CONTINUATION = 60.0
_AVERAGE = Edge(edge.average, _TEXTURE_RADIUS, levelled=True)


def texture(scene: Site) -> Columns:
    graph = scene.graph
    whole = ~scene.on_rim
    dead_end = ((graph.degree == 1) & whole)[graph.ends].any(axis=0)[graph.segment]
    # The edge of the data cuts the junctions on it in half.
    part, length = np.where(whole, 1, 0.5), graph.arcs.cost
    on_junctions = np.column_stack([part, whole, graph.degree * whole])
    on_arcs = np.column_stack([part[graph.tail], part[graph.tail] * length, length * dead_end]) / 2

    ends = np.unique(graph.ends[:, scene.rows])
    sums = np.zeros((len(graph.degree), 6))
    sums[ends] = sum_within(graph.arcs, ends, _TEXTURE_RADIUS, on_junctions, on_arcs, scene.threads)
    nodes, whole_nodes, degrees, segments, metres, dead_end_metres = sums.T
    at_junctions = {
        "network_meshedness": ratio(segments - nodes + 1, 2 * nodes - 5),
        "network_junction_density": 1000 * ratio(nodes, metres),
        "network_dead_end_length": dead_end_metres,
        "network_mean_degree": ratio(degrees, whole_nodes),
    }
    return {name: graph.on_segments(values, scene.rows) for name, values in at_junctions.items()}


_texture = declare(texture, "street layout", reach=_TEXTURE_RADIUS, edge=_AVERAGE)
TEXTURE = [
    _texture("network_meshedness", "ratio", "Meshedness",
             "Loops within a walk of 600 m, over the most that its junctions could form"),
    _texture("network_junction_density", "per km", "Junction density",
             "Junctions and dead ends per length of street within a walk of 600 m"),
    _texture("network_dead_end_length", "m", "Dead-end streets nearby",
             "Length of dead-end segments within a walk of 600 m",
             edge=Edge(edge.total, _TEXTURE_RADIUS)),
    _texture("network_mean_degree", "segments", "Streets per junction",
             "Mean number of segments at the junctions within a walk of 600 m"),
]  # fmt: skip


def continuity(scene: Site) -> Columns:
    graph = scene.graph
    stroke = _strokes(graph)
    length = np.bincount(stroke, graph.lines.length)

    connections = _connections(graph, stroke[graph.segment])
    measured = stroke[scene.rows]
    return {
        "network_stroke_length": length[measured],
        "network_stroke_connections": connections[measured],
        "network_stroke_spacing": ratio(length, connections)[measured],
    }


_stroke = declare(continuity, "street layout", edge=_AVERAGE)
CONTINUITY = [
    _stroke("network_stroke_length", "m", "Length of the continuous street",
            "Length of the stroke, the chain of segments that continue each other most straightly"),
    _stroke("network_stroke_connections", "streets", "Side streets",
            "Side streets of the stroke: two where another crosses it, one where either ends"),
    _stroke("network_stroke_spacing", "m", "Spacing of side streets",
            "Length of the stroke per side street"),
]  # fmt: skip


def _connections(graph: StreetGraph, stroke: np.ndarray) -> np.ndarray:
    """Count a stroke's meetings with others: two where they cross, one where either ends."""
    _, visit, ends = np.unique(
        stroke * len(graph.degree) + graph.tail, return_inverse=True, return_counts=True
    )
    arc, other = graph.continuations()
    own = graph.opposite[arc]
    share = (stroke[own] != stroke[other]) / np.maximum(ends[visit[own]], ends[visit[other]])
    return np.bincount(stroke[own], share, stroke.max() + 1).round()


def _strokes(graph: StreetGraph) -> np.ndarray:
    """Label segments by stroke: two join where each is the other's straightest continuation."""
    arc, following = graph.continuations()
    end = graph.opposite[arc]
    angle = np.round(turn(-graph.leaving[end], graph.leaving[following]), 3)
    allowed = (angle < _SHARPEST_CONTINUATION) | (graph.degree[graph.tail[end]] == 2)
    end, following, angle = end[allowed], following[allowed], angle[allowed]

    straightest_first = np.lexsort((graph.segment[following], angle, end))
    end, choice = np.unique(end[straightest_first], return_index=True)
    best = np.full(len(graph.tail), -1)
    best[end] = following[straightest_first][choice]
    joined = end[best[best[end]] == end]

    count = len(graph.lines)
    links = (np.ones(len(joined)), (graph.segment[joined], graph.segment[best[joined]]))
    _, labels = csgraph.connected_components(coo_array(links, shape=(count, count)), directed=False)
    return labels.astype(np.int64)


def road_class(scene: Site) -> np.ndarray:
    return scene.streets["road_class"].to_numpy()


ROAD_CLASS = declare(road_class, "nuisance", needs="streets.road_class", reach=0)(
    "network_road_class", "rank", "Road class",
    "Rank of its `highway` value, from 0 (path) to 7 (motorway)",
)  # fmt: skip
