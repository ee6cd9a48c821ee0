"""Local centralities, by metres walked and by angle turned."""

from functools import partial

import numpy as np

from geoposs.metrics.builtin import Builtin, Edge, Site, declare
from geoposs.metrics.kernels import edge, paths
from geoposs.metrics.kernels.arrays import Columns, ratio, records
from geoposs.metrics.kernels.graph import Arcs, StreetGraph, arcs_from, distance_from
from geoposs.metrics.kernels.lines import TIE, turn

# Of two routes that turn equally, the shorter wins: a kilometre weighs as much as one degree.
_DEGREES_PER_METRE = 0.001


def centralities(scene: Site) -> Columns:
    graph, rows = scene.graph, scene.rows
    radii = sorted({int(name.rpartition("_")[2]) for name in scene.names})

    def asked(*stems: str) -> list[bool]:
        return [any(f"network_{stem}_{r}" in scene.names for stem in stems) for r in radii]

    angle = asked("angular_closeness", "angular_betweenness")
    wanted = {"metres": asked("betweenness"), "length": asked("reach"), "angle": angle}
    levels = records(paths.LEVEL, len(radii), radius=radii, **wanted)
    # Trips start from every junction that is near enough for them to touch a measured segment.
    away = distance_from(graph.arcs, np.unique(graph.ends[:, rows]), radii[-1])
    sources = np.flatnonzero(np.isfinite(away))
    turning = away[sources] <= levels["radius"].max(where=angle, initial=0) + TIE
    turns = _turn_graph(graph) if any(angle) else graph.arcs
    found = np.zeros((len(away), len(radii)), paths.FOUND)
    found[sources], flow, turn_flow = paths.send_trips(
        graph.arcs, turns, graph.position, sources, turning, levels, scene.threads
    )

    columns = {}
    for level, radius in enumerate(radii):
        sums = found[:, level]
        at_junctions = {
            "reach": sums["length"],
            "closeness": 1000 * ratio(sums["reached"], sums["farness"]),
            "straightness": ratio(sums["straightness"], sums["reached"]),
            "angular_closeness": 1 / (1 + ratio(sums["degrees"], sums["reached"]) / 90),
        }
        on_arcs = {"betweenness": flow[level]}
        if angle[level]:
            entering = np.bincount(turns.head, turn_flow[level])
            on_arcs["angular_betweenness"] = entering[len(away) : len(away) + len(graph.tail)]
        for name, values in at_junctions.items():
            columns[f"network_{name}_{radius}"] = graph.on_segments(values, rows)
        for name, trips in on_arcs.items():
            # Every pair of junctions made two trips, one each way.
            columns[f"network_{name}_{radius}"] = np.bincount(graph.segment, trips)[rows] / 2
    return columns


def by_metres_within(radius: int) -> list[Builtin]:
    one = declare(centralities, "centrality", reach=radius, radius=radius)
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


def by_angle_within(radius: int) -> list[Builtin]:
    one = declare(centralities, "centrality", reach=radius, radius=radius)
    walk, near = f"{radius:,} m", partial(Edge, radius=radius, levelled=True)
    return [
        one(f"network_angular_closeness_{radius}", "ratio", f"Directness within {walk}",
            "Inverse of one plus the mean right angles turned to reach the junctions "
            f"within {walk}", edge=near(edge.average, most=1)),
        one(f"network_angular_betweenness_{radius}", "pairs", f"Simplest routes within {walk}",
            f"Pairs of junctions up to {walk} apart whose least-angle route uses the segment",
            reach=2 * radius, edge=near(edge.routes)),
    ]  # fmt: skip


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
