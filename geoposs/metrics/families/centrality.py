"""Local centralities, by metres walked and by angle turned."""

from collections.abc import Callable
from functools import partial

import numpy as np

from geoposs.metrics.kernels import edge, paths
from geoposs.metrics.kernels.arrays import Columns, in_threads, ratio
from geoposs.metrics.kernels.graph import Arcs, StreetGraph, arcs_from, distance_from
from geoposs.metrics.kernels.lines import turn
from geoposs.metrics.metric import Builtin, Edge, Site, declare

# A fixed number, so that sums are taken in the same order on any number of threads.
_BATCHES = 16
# Of two routes that turn equally, the shorter wins: a kilometre weighs as much as one degree.
_DEGREES_PER_METRE = 0.001


def by_metres(scene: Site) -> Columns:
    graph, radii = scene.graph, _radii(scene)
    with_length = any(name.startswith("network_reach") for name in scene.names)
    sums = np.zeros((len(graph.degree), len(radii), 4))

    def walk(sources: np.ndarray) -> np.ndarray:
        flow = np.zeros((len(radii), len(graph.tail)))
        search = paths.new_search(graph.arcs)
        paths.by_metres(graph.arcs, search, graph.position, sources, radii, with_length, sums, flow)
        return flow

    flow = _total_flow(walk, graph, radii[-1], scene)
    columns = {}
    for level, radius in enumerate(radii.astype(int)):
        reached, farness, straightness, length = sums[:, level].T
        at_junctions = {
            "reach": length,
            "closeness": 1000 * ratio(reached, farness),
            "straightness": ratio(straightness, reached),
        }
        for name, values in at_junctions.items():
            columns[f"network_{name}_{radius}"] = graph.on_segments(values, scene.rows)
        columns[f"network_betweenness_{radius}"] = _pairs_using(graph, flow[level])[scene.rows]
    return columns


def by_metres_within(radius: int) -> list[Builtin]:
    one = declare(by_metres, "centrality", reach=radius, radius=radius)
    walk, near = f"{radius:,} m", partial(Edge, radius=radius, levelled=True)
    return [
        one(f"network_reach_{radius}", "m", f"Street length within {walk}",
            f"Length of street within a walk of {walk}", edge=near(edge.total)),
        one(f"network_closeness_{radius}", "1/km", f"Closeness within {walk}",
            f"Inverse of the mean walk to the junctions within {walk}",
            edge=near(edge.closeness)),
        one(f"network_straightness_{radius}", "ratio", f"Straightness within {walk}",
            f"Mean straight distance over walk to the junctions within {walk}",
            edge=near(edge.average, most=1)),
        one(f"network_betweenness_{radius}", "pairs", f"Through routes within {walk}",
            f"Pairs of junctions up to {walk} apart whose shortest path uses the segment",
            edge=near(edge.routes)),
    ]  # fmt: skip


def by_angle(scene: Site) -> Columns:
    graph, radii = scene.graph, _radii(scene)
    turns = _turn_graph(graph)
    junctions, arcs = len(graph.degree), len(graph.tail)
    sums = np.zeros((junctions, len(radii), 2))

    def walk(sources: np.ndarray) -> np.ndarray:
        flow = np.zeros((len(radii), len(turns.head)))
        search, turn_search = paths.new_search(graph.arcs), paths.new_search(turns, closed=True)
        paths.by_angle(graph.arcs, search, turns, turn_search, sources, radii, sums, flow)
        return flow

    flow = _total_flow(walk, graph, radii[-1], scene)
    columns = {}
    for level, radius in enumerate(radii.astype(int)):
        reached, degrees = sums[:, level].T
        closeness = 1 / (1 + ratio(degrees, reached) / 90)
        entering = np.bincount(turns.head, flow[level])[junctions : junctions + arcs]
        columns[f"network_angular_closeness_{radius}"] = graph.on_segments(closeness, scene.rows)
        columns[f"network_angular_betweenness_{radius}"] = _pairs_using(graph, entering)[scene.rows]
    return columns


def by_angle_within(radius: int) -> list[Builtin]:
    one = declare(by_angle, "centrality", reach=radius, radius=radius)
    walk, near = f"{radius:,} m", partial(Edge, radius=radius, levelled=True)
    return [
        one(f"network_angular_closeness_{radius}", "ratio", f"Directness within {walk}",
            "Inverse of one plus the mean right angles turned to reach the junctions "
            f"within {walk}", edge=near(edge.average, most=1)),
        one(f"network_angular_betweenness_{radius}", "pairs", f"Simplest routes within {walk}",
            f"Pairs of junctions up to {walk} apart whose least-angle route uses the segment",
            reach=2 * radius, edge=near(edge.routes)),
    ]  # fmt: skip


def _radii(scene: Site) -> np.ndarray:
    return np.unique([float(name.rpartition("_")[2]) for name in scene.names])


def _total_flow(
    walk: Callable[[np.ndarray], np.ndarray], graph: StreetGraph, radius: float, scene: Site
) -> np.ndarray:
    """Walk from every junction whose trips can touch a measured segment."""
    ends = np.unique(graph.ends[:, scene.rows])
    sources = np.flatnonzero(np.isfinite(distance_from(graph.arcs, ends, radius)))
    return np.asarray(sum(in_threads(walk, np.array_split(sources, _BATCHES), scene.threads)))


def _pairs_using(graph: StreetGraph, trips_on_arcs: np.ndarray) -> np.ndarray:
    """Every pair of junctions made two trips, one each way."""
    return np.bincount(graph.segment, trips_on_arcs) / 2


def _turn_graph(graph: StreetGraph) -> Arcs:
    """Link origins to arcs, arcs to arcs and arcs to goals, at a cost in degrees."""
    junctions, arcs = len(graph.degree), len(graph.tail)
    along = (graph.lines.bending() + _DEGREES_PER_METRE * graph.lines.length)[graph.segment]
    arc, following = graph.continuations()
    at_junction = turn(-graph.leaving[graph.opposite[arc]], graph.leaving[following])
    arc_vertex = junctions + np.arange(arcs)
    goal_vertex = junctions + arcs + graph.arcs.head.astype(int)
    return arcs_from(
        tail=np.concatenate([graph.tail, arc_vertex[arc], arc_vertex]),
        head=np.concatenate([arc_vertex, arc_vertex[following], goal_vertex]),
        cost=np.concatenate([along, at_junction + along[following], np.zeros(arcs)]),
        size=2 * junctions + arcs,
    )
