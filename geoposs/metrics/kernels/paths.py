"""Compiled shortest-path searches that stop at a radius.

One search serves every measure: Dijkstra's, on a queue of sorted buckets. A search of a few
hundred junctions spends most of its time in a binary heap, and hardly any in these buckets.
Betweenness follows Brandes (2001), with tied paths sharing their pair equally.
"""

from typing import NamedTuple

import numpy as np

from geoposs.metrics.kernels.arrays import in_threads
from geoposs.metrics.kernels.compiling import kernel
from geoposs.metrics.kernels.graph import Arcs
from geoposs.metrics.kernels.lines import TIE

_BUCKETS = 4096
_BUCKETS_PER_DEGREE = 2.0
# No search enters a vertex at this distance, since no path can improve on it.
_CLOSED = -1.0


class Search(NamedTuple):
    """Memory that one search after another uses. A step is an arc that a search tried."""

    distance: np.ndarray
    settled: np.ndarray
    paths: np.ndarray
    onward: np.ndarray
    bucket: np.ndarray
    step_next: np.ndarray
    step_tail: np.ndarray
    step_head: np.ndarray
    step_arc: np.ndarray
    step_distance: np.ndarray


def new_search(arcs: Arcs, *, closed: bool = False) -> Search:
    vertices, steps = len(arcs.first) - 1, len(arcs.head) + 2
    return Search(
        distance=np.full(vertices, _CLOSED if closed else np.inf),
        settled=np.zeros(vertices, np.uint32),
        paths=np.zeros(vertices),
        onward=np.zeros(vertices),
        bucket=np.zeros(_BUCKETS, np.uint32),
        step_next=np.zeros(steps, np.uint32),
        step_tail=np.zeros(steps, np.uint32),
        step_head=np.zeros(steps, np.uint32),
        step_arc=np.zeros(steps, np.uint32),
        step_distance=np.zeros(steps),
    )


@kernel
def _explore(
    arcs: Arcs, search: Search, source: int, limit: float, buckets_per_unit: float
) -> tuple[int, int]:
    """Settle vertices from the nearest outwards; return how many, and the number of steps."""
    first, head, cost = arcs
    distance, settled, _, _, bucket, step_next, step_tail, step_head, step_arc, step_distance = (
        search
    )
    # Step 0 ends every bucket's list, and step 1 arrives at the source.
    step_distance[0] = np.inf
    step_head[1], step_distance[1], step_next[1] = source, 0.0, 0
    distance[source], bucket[0] = 0.0, 1
    n_settled, n_steps, waiting, current = 0, 2, 1, 0
    while waiting:
        while bucket[current] == 0:
            current += 1
        step = bucket[current]
        bucket[current] = step_next[step]
        waiting -= 1
        vertex, here = step_head[step], step_distance[step]
        if here > distance[vertex]:
            continue
        settled[n_settled] = vertex
        n_settled += 1
        for arc in range(first[vertex], first[vertex + 1]):
            target, there = head[arc], here + cost[arc]
            if there > min(distance[target], limit) + TIE:
                continue
            step_tail[n_steps], step_head[n_steps] = vertex, target
            step_arc[n_steps], step_distance[n_steps] = arc, there
            if there < distance[target]:
                distance[target] = there
                slot = min(int(there * buckets_per_unit), _BUCKETS - 1)
                before, after = np.uint32(0), bucket[slot]
                while step_distance[after] < there:
                    before, after = after, step_next[after]
                step_next[n_steps] = after
                if before:
                    step_next[before] = n_steps
                else:
                    bucket[slot] = n_steps
                waiting += 1
            n_steps += 1
    return n_settled, n_steps


@kernel
def _count_paths(search: Search, n_settled: int, n_steps: int) -> int:
    """Count shortest paths to each vertex. Move the steps on them to the front; say how many."""
    distance, settled, paths, _, _, _, step_tail, step_head, step_arc, step_distance = search
    for rank in range(n_settled):
        paths[settled[rank]] = 0.0
    paths[settled[0]] = 1.0
    kept = 0
    for step in range(2, n_steps):
        tail, head = step_tail[step], step_head[step]
        if step_distance[step] <= distance[head] + TIE:
            paths[head] += paths[tail]
            step_tail[kept], step_head[kept], step_arc[kept] = tail, head, step_arc[step]
            kept += 1
    return kept


@kernel
def _add_flow(
    search: Search, n_steps: int, radius: float, first_goal: int, flow: np.ndarray
) -> None:
    """Send one trip to each vertex from `first_goal` up within `radius`; add them to the arcs."""
    distance, _, paths, onward, _, _, step_tail, step_head, step_arc, _ = search
    inside = 0
    while inside < n_steps and distance[step_tail[inside]] <= radius:
        onward[step_head[inside]] = 0.0
        inside += 1
    for step in range(inside - 1, -1, -1):
        tail, head = step_tail[step], step_head[step]
        if distance[head] <= radius + TIE:
            per_path = (head >= first_goal) / paths[head] + onward[head]
            onward[tail] += per_path
            flow[step_arc[step]] += paths[tail] * per_path


@kernel
def _buckets_per_metre(radius: float) -> float:
    return min(1.0, _BUCKETS / radius)


@kernel
def by_metres(
    arcs: Arcs,
    search: Search,
    position: np.ndarray,
    sources: np.ndarray,
    radii: np.ndarray,
    with_length: bool,
    sums: np.ndarray,
    flow: np.ndarray,
) -> None:
    """Add trips to ``flow[radius, arc]``, and fill ``sums[source, radius]``.

    The four sums are: junctions reached, their distances, their straightness, and street length.
    """
    first, head, cost = arcs
    distance, settled = search.distance, search.settled
    for source in sources:
        n_settled, n_steps = _explore(
            arcs, search, np.int64(source), radii[-1], _buckets_per_metre(radii[-1])
        )
        n_steps = _count_paths(search, n_settled, n_steps)
        inside, farness, straightness = 1, 0.0, 0.0
        for level, radius in enumerate(radii):
            while inside < n_settled and distance[settled[inside]] <= radius + TIE:
                vertex = settled[inside]
                chord = position[vertex] - position[source]
                farness += distance[vertex]
                straightness += np.sqrt(chord.real**2 + chord.imag**2) / distance[vertex]
                inside += 1
            length = 0.0
            for rank in range(inside if with_length else 0):
                vertex = settled[rank]
                here = distance[vertex]
                for arc in range(first[vertex], first[vertex + 1]):
                    # Each end answers for the part of a segment that is reached through it.
                    own_part = min((cost[arc] + distance[head[arc]] - here) / 2, cost[arc])
                    length += min(own_part, radius - here)
            sums[source, level, 0], sums[source, level, 1] = inside - 1, farness
            sums[source, level, 2], sums[source, level, 3] = straightness, length
            _add_flow(search, n_steps, radius, np.int64(0), flow[level])
        for rank in range(n_settled):
            distance[settled[rank]] = np.inf


@kernel
def by_angle(
    arcs: Arcs,
    search: Search,
    turns: Arcs,
    turn_search: Search,
    sources: np.ndarray,
    radii: np.ndarray,
    sums: np.ndarray,
    flow: np.ndarray,
) -> None:
    """Like `by_metres`, along the least-angle routes that stay within each radius.

    The vertices of `turns` are the junctions as origins, then the arcs of `arcs`, then the
    junctions as goals. The two sums are: junctions reached, and degrees turned.
    """
    first, head, _ = arcs
    metres, degrees = search.distance, turn_search.distance
    first_arc = len(first) - 1
    first_goal = first_arc + len(head)
    for source in sources:
        n_near, _ = _explore(
            arcs, search, np.int64(source), radii[-1], _buckets_per_metre(radii[-1])
        )
        for level, radius in enumerate(radii):
            for rank in range(n_near):
                junction = search.settled[rank]
                if metres[junction] > radius + TIE:
                    break
                degrees[first_goal + junction] = np.inf
                for arc in range(first[junction], first[junction + 1]):
                    if metres[head[arc]] <= radius + TIE:
                        degrees[first_arc + arc] = np.inf
            degrees[first_goal + source] = _CLOSED

            n_settled, n_steps = _explore(
                turns, turn_search, np.int64(source), np.inf, _BUCKETS_PER_DEGREE
            )
            n_steps = _count_paths(turn_search, n_settled, n_steps)
            _add_flow(turn_search, n_steps, np.inf, first_goal, flow[level])
            for rank in range(n_settled):
                vertex = turn_search.settled[rank]
                if vertex >= first_goal:
                    sums[source, level, 0] += 1
                    sums[source, level, 1] += degrees[vertex]
                degrees[vertex] = _CLOSED
            # Without U-turns some arcs cannot be reached, and they are still open.
            for rank in range(n_near):
                junction = search.settled[rank]
                for arc in range(first[junction], first[junction + 1]):
                    degrees[first_arc + arc] = _CLOSED
        for rank in range(n_near):
            metres[search.settled[rank]] = np.inf


@kernel
def add_within(
    arcs: Arcs,
    search: Search,
    sources: np.ndarray,
    radius: float,
    on_vertices: np.ndarray,
    on_arcs: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add up, for each source, the values of the vertices and whole arcs within `radius`.

    Row i of `sums` belongs to ``sources[i]``: the columns of `on_vertices`, then of `on_arcs`.
    """
    first, head, _ = arcs
    distance, settled = search.distance, search.settled
    offset = on_vertices.shape[1]
    for row, source in enumerate(sources):
        n_settled, _ = _explore(arcs, search, np.int64(source), radius, _buckets_per_metre(radius))
        for rank in range(n_settled):
            vertex = settled[rank]
            for column in range(offset):
                sums[row, column] += on_vertices[vertex, column]
            for column in range(on_arcs.shape[1]):
                for arc in range(first[vertex], first[vertex + 1]):
                    if distance[head[arc]] < np.inf:
                        sums[row, offset + column] += on_arcs[arc, column]
        for rank in range(n_settled):
            distance[settled[rank]] = np.inf


def sum_within(
    arcs: Arcs,
    sources: np.ndarray,
    radius: float,
    on_vertices: np.ndarray,
    on_arcs: np.ndarray,
    threads: int,
) -> np.ndarray:
    """Sum columns of vertex values and of arc values within `radius` of each source."""

    def walk(batch: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(batch), on_vertices.shape[1] + on_arcs.shape[1]))
        add_within(arcs, new_search(arcs), batch, radius, on_vertices, on_arcs, sums)
        return sums

    return np.concatenate(list(in_threads(walk, np.array_split(sources, threads), threads)))
