"""A compiled shortest-path search that stops at a radius.

One search serves every measure: Dijkstra's, on a queue of sorted buckets. A search of a few
hundred junctions spends most of its time in a binary heap, and hardly any in these buckets.
Betweenness follows Brandes (2001), with tied paths sharing their pair equally.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from geoposs.compiling import kernel, step
from geoposs.metrics.kernels.arrays import in_threads, record, records
from geoposs.metrics.kernels.graph import Arcs
from geoposs.metrics.kernels.lines import TIE

_BUCKETS = 4096
_BUCKETS_PER_DEGREE = 2.0
# No search enters a vertex at this distance, since no path can improve on it.
_CLOSED = -1.0
_OPEN = np.inf
# A fixed number, so that sums are taken in the same order on any number of threads.
_BATCHES = 16
_NOTHING = np.zeros((0, 0))

# A vertex's arcs are first:stop. `paths` counts the shortest ones that lead to it.
_VERTEX = record(distance="f8", paths="f8", onward="f8", first="u4", stop="u4")
_ARC = record(cost="f8", head="u4")
# An arc that a search tried, and the try that follows it in its bucket.
_TRY = record(distance="f8", next="u4", tail="u4", head="u4", arc="u4")
# A radius, and what to find within it: trips by metres, street length, trips by angle.
LEVEL = record(radius="f8", metres="?", length="?", angle="?")
# What a source found within a radius: the other junctions, and sums over them.
FOUND = record(reached="f8", farness="f8", straightness="f8", length="f8", degrees="f8")


class _Search(NamedTuple):
    """A graph, and the memory that one search after another uses."""

    vertices: np.ndarray
    arcs: np.ndarray
    tries: np.ndarray
    settled: np.ndarray
    bucket: np.ndarray


def _new_search(graph: Arcs, distance: float) -> _Search:
    count, first = len(graph.first) - 1, graph.first
    return _Search(
        records(_VERTEX, count, distance=distance, first=first[:-1], stop=first[1:]),
        records(_ARC, len(graph.head), cost=graph.cost, head=graph.head),
        records(_TRY, len(graph.head) + 2),
        np.zeros(count, np.uint32),
        np.zeros(_BUCKETS, np.uint32),
    )


def send_trips(
    arcs: Arcs,
    turns: Arcs,
    position: np.ndarray,
    sources: np.ndarray,
    turning: np.ndarray,
    levels: np.ndarray,
    threads: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Travel from each source to every junction within each level's radius.

    Return what was `FOUND` by source and level, and the trips by level and arc, of `arcs` and of
    `turns`. Only sources marked as `turning` also travel by angle. The vertices of `turns` are the
    junctions as origins, then the arcs of `arcs`, then the junctions as goals.
    """
    found, xy = np.zeros((len(sources), len(levels)), FOUND), position.view(float).reshape(-1, 2)
    flow, turn_flow = (np.zeros((len(levels), len(graph.head))) for graph in (arcs, turns))

    def send(batch: slice) -> tuple[np.ndarray, np.ndarray]:
        flows = np.zeros_like(flow), np.zeros_like(turn_flow)
        searches = _new_search(arcs, _OPEN), _new_search(turns, _CLOSED)
        trips = (xy, turning[batch], found[batch], *flows)
        _walk(*searches, sources[batch], levels, *trips, _NOTHING, _NOTHING, _NOTHING)
        return flows

    for by_metres, by_angle in in_threads(send, _batches(len(sources)), threads):
        flow += by_metres
        turn_flow += by_angle
    return found, flow, turn_flow


def sum_within(
    arcs: Arcs,
    sources: np.ndarray,
    radius: float,
    on_vertices: np.ndarray,
    on_arcs: np.ndarray,
    threads: int,
) -> np.ndarray:
    """Sum columns of vertex values, then of whole arcs' values, within `radius` of each source."""
    sums = np.zeros((len(sources), on_vertices.shape[1] + on_arcs.shape[1]))
    no_trips = (_NOTHING, np.zeros(0, bool), np.zeros((0, 0), FOUND), _NOTHING, _NOTHING)

    def add(batch: slice) -> None:
        search, level = _new_search(arcs, _OPEN), records(LEVEL, 1, radius=radius)
        _walk(search, search, sources[batch], level, *no_trips, on_vertices, on_arcs, sums[batch])

    list(in_threads(add, _batches(len(sources)), threads))
    return sums


def _batches(count: int) -> list[slice]:
    size = count // _BATCHES + 1
    return [slice(start, start + size) for start in range(0, count, size)]


@kernel
def _walk(
    search: _Search,
    turn_search: _Search,
    sources: np.ndarray,
    levels: np.ndarray,
    xy: np.ndarray,
    turning: np.ndarray,
    found: np.ndarray,
    flow: np.ndarray,
    turn_flow: np.ndarray,
    on_vertices: np.ndarray,
    on_arcs: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Do the work of `send_trips` and of `sum_within`: one kernel compiles the search once."""
    vertices, arcs, _, settled, _ = search
    turns, first_arc = turn_search.vertices, len(vertices)
    first_goal = first_arc + len(arcs)
    limit, offset = levels[len(levels) - 1].radius, on_vertices.shape[1]
    per_metre = 1.0 if limit < _BUCKETS else _BUCKETS / limit
    for row in range(len(sources)):
        source = sources[row]
        n_settled, n_tries = _explore(search, source, limit, per_metre, first_goal)

        for rank in range(n_settled if len(sums) else 0):
            for column in range(offset):
                sums[row, column] += on_vertices[settled[rank], column]
            vertex = vertices[settled[rank]]
            for column in range(on_arcs.shape[1]):
                for arc in range(vertex.first, vertex.stop):
                    if vertices[arcs[arc].head].distance < _OPEN:
                        sums[row, offset + column] += on_arcs[arc, column]

        inside, farness, straightness = 1, 0.0, 0.0
        for number in range(found.shape[1]):
            level, here = levels[number], found[row, number]
            radius = level.radius
            while inside < n_settled and vertices[settled[inside]].distance <= radius + TIE:
                goal = settled[inside]
                east, north = xy[goal, 0] - xy[source, 0], xy[goal, 1] - xy[source, 1]
                farness += vertices[goal].distance
                straightness += math.sqrt(east * east + north * north) / vertices[goal].distance
                inside += 1
            length, by_angle = 0.0, level.angle and turning[row]
            for rank in range(inside if level.length or by_angle else 0):
                vertex = vertices[settled[rank]]
                walked = vertex.distance
                for arc in range(vertex.first, vertex.stop):
                    cost, beyond = arcs[arc].cost, vertices[arcs[arc].head].distance
                    # Each end counts the part of a segment whose shortest path runs through it.
                    own = (cost + beyond - walked) / 2
                    own = own if own < cost else cost
                    length += own if own < radius - walked else radius - walked
                    if by_angle and beyond <= radius + TIE:
                        turns[first_arc + arc].distance = _OPEN
                        turns[first_goal + settled[rank]].distance = _OPEN if rank else _CLOSED
            here.reached, here.farness = inside - 1, farness
            here.straightness, here.length = straightness, length
            if level.metres:
                _add_flow(search, n_tries, radius, np.int64(0), flow, number)
            if by_angle:
                _, n_turn_tries = _explore(
                    turn_search, source, _OPEN, _BUCKETS_PER_DEGREE, first_goal
                )
                _add_flow(turn_search, n_turn_tries, _OPEN, first_goal, turn_flow, number)
                # Without U-turns some arcs are never reached, so all that were opened are closed.
                turns[source].distance = _CLOSED
                for rank in range(inside):
                    vertex, arrival = vertices[settled[rank]], turns[first_goal + settled[rank]]
                    here.degrees += arrival.distance if rank else 0.0
                    arrival.distance = _CLOSED
                    for arc in range(vertex.first, vertex.stop):
                        turns[first_arc + arc].distance = _CLOSED
        for rank in range(n_settled):
            vertices[settled[rank]].distance = _OPEN


@step
def _explore(
    search: _Search, source: int, limit: float, buckets_per_unit: float, first_goal: int
) -> tuple[int, int]:
    """Settle vertices from the nearest outwards, and count the shortest paths to each.

    Return the number settled, and that of the tries on those paths, which are moved to the front.
    Vertices from `first_goal` up lead nowhere, so they get a distance but are not settled.
    """
    vertices, arcs, tries, settled, bucket = search
    # Try 0 ends every bucket's list, and try 1 arrives at the source.
    tries[0].distance, start = _OPEN, tries[1]
    start.head, start.distance, start.next = source, 0.0, 0
    vertices[source].distance, bucket[0] = 0.0, 1
    n_settled, n_tries, waiting, current = 0, 2, 1, 0
    while waiting:
        while bucket[current] == 0:
            current += 1
        arrival = tries[bucket[current]]
        bucket[current], tail, here = arrival.next, arrival.head, arrival.distance
        waiting -= 1
        vertex = vertices[tail]
        if here > vertex.distance:
            continue
        settled[n_settled] = tail
        n_settled += 1
        for arc in range(vertex.first, vertex.stop):
            head, there = arcs[arc].head, here + arcs[arc].cost
            known = vertices[head].distance
            if there > (known if known < limit else limit) + TIE:
                continue
            new = tries[n_tries]
            new.tail, new.head, new.arc, new.distance = tail, head, arc, there
            if there < known:
                vertices[head].distance, vertices[head].paths = there, 0.0
            if there < known and head < first_goal:
                place = there * buckets_per_unit
                slot = np.uint32(place if place < _BUCKETS - 1 else _BUCKETS - 1)
                before, after = np.uint32(0), bucket[slot]
                while tries[after].distance < there:
                    before, after = after, tries[after].next
                new.next = after
                if before:
                    tries[before].next = n_tries
                else:
                    bucket[slot] = n_tries
                waiting += 1
            n_tries += 1

    vertices[source].paths, kept = 1.0, 0
    for number in range(2, n_tries):
        tried, target = tries[number], vertices[tries[number].head]
        if tried.distance <= target.distance + TIE:
            target.paths += vertices[tried.tail].paths
            front = tries[kept]
            front.tail, front.head, front.arc = tried.tail, tried.head, tried.arc
            kept += 1
    return n_settled, kept


@step
def _add_flow(
    search: _Search, n_tries: int, radius: float, first_goal: Any, flow: np.ndarray, level: int
) -> None:
    """Send one trip to each vertex from `first_goal` up within `radius`; add them to the arcs."""
    vertices, tries, inside = search.vertices, search.tries, 0
    while inside < n_tries and vertices[tries[inside].tail].distance <= radius:
        vertices[tries[inside].head].onward = 0.0
        inside += 1
    while inside:
        inside -= 1
        tried = tries[inside]
        tail, head = vertices[tried.tail], vertices[tried.head]
        if head.distance <= radius + TIE:
            per_path = (tried.head >= first_goal) / head.paths + head.onward
            tail.onward += per_path
            flow[level, tried.arc] += tail.paths * per_path
