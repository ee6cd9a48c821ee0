"""The street network as arrays."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csgraph, csr_array

from geoposs.metrics.kernels.arrays import unroll
from geoposs.metrics.kernels.lines import TIE, Lines

# Counting tied paths needs every step to cost clearly more than a tie.
_LEAST_COST = 10 * TIE
_STRIP = 250.0


class Arcs(NamedTuple):
    """A directed graph. The arcs that leave vertex v are ``first[v]:first[v + 1]``."""

    first: np.ndarray
    head: np.ndarray
    cost: np.ndarray


def arcs_from(tail: np.ndarray, head: np.ndarray, cost: np.ndarray, size: int) -> Arcs:
    order = np.argsort(tail, kind="stable")
    first = np.searchsorted(tail[order], np.arange(size + 1))
    # Unsigned indices spare the kernels a test for negative ones at every step.
    return Arcs(
        first.astype(np.uint32), head[order].astype(np.uint32), np.maximum(cost[order], _LEAST_COST)
    )


def distance_from(arcs: Arcs, sources: np.ndarray, limit: float) -> np.ndarray:
    """Return each vertex's distance from the nearest source; infinity beyond `limit`."""
    size = len(arcs.first) - 1
    parts = (arcs.cost, arcs.head.astype(np.int32), arcs.first.astype(np.int32))
    matrix = csr_array(parts, shape=(size, size))
    return csgraph.dijkstra(matrix, indices=sources, limit=limit + TIE, min_only=True)


class StreetGraph:
    """Junctions, and two opposite arcs for each segment.

    Attributes
    ----------
    position, degree
        Of each junction.
    ends
        The start and end junction of each segment, shape (2, segments).
    tail, segment, opposite, leaving
        Of each arc: where it starts, its segment, the arc back, and its heading at the start.
    """

    def __init__(self, lines: np.ndarray) -> None:
        self.geometry, self.lines = lines, Lines(lines)
        count = len(lines)
        places, tail = np.unique([self.lines.start, self.lines.end], return_inverse=True)
        # Numbered strip by strip, neighbours lie close in memory too, which speeds searches up.
        in_strips = np.lexsort((places.imag, places.real // _STRIP))
        self.position, tail = places[in_strips], np.argsort(in_strips)[tail.ravel()]
        self.ends = tail.reshape(2, count)
        self.degree = np.bincount(tail)

        order = np.argsort(tail, kind="stable")
        self.tail = tail[order]
        self.segment = order % count
        self.opposite = np.argsort(order)[(order + count) % (2 * count)]
        self.leaving = np.concatenate([self.lines.start_heading, -self.lines.end_heading])[order]
        self.arcs = arcs_from(
            self.tail, self.tail[self.opposite], self.lines.length[self.segment], len(self.degree)
        )

    def continuations(self) -> tuple[np.ndarray, np.ndarray]:
        """Return every pair of an arc and one that can follow it without a U-turn."""
        arc, rank = unroll(self.degree[self.arcs.head])
        following = self.arcs.first[self.arcs.head[arc]] + rank
        onward = following != self.opposite[arc]
        return arc[onward], following[onward]

    def on_segments(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Average junction values over the two ends of the given segments."""
        return (values[self.ends[0, rows]] + values[self.ends[1, rows]]) / 2
