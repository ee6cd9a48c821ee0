"""How much of what a metric looks for lies inside the data, were the town the same all over.

Each function takes `clear`: for each segment and each of some evenly spread directions, the
distance to the edge of the data, as a share of the metric's radius and at most one. It returns
what the metric then finds, as a share of what it would find without the edge.
"""

import numpy as np

from geoposs.metrics.kernels.arrays import unroll
from geoposs.metrics.kernels.lines import straight_pieces

DIRECTIONS = 32
# Routes swing to either side of the straight line, by about this share of their length.
_SWING = 0.075
# The least shares, which are about those at the corner of a square town. They cap the correction.
_LEAST_AREA, _LEAST_ROUTES = 0.25, 0.1


def distances_to_edge(points: np.ndarray, edge: np.ndarray, limit: float) -> np.ndarray:
    """Look from points in every direction, as far as `limit`, for a way out across `edge`.

    The lines of `edge` have the inside on their left.
    """
    starts, ends, _ = straight_pieces(edge)
    step = 2 * np.pi / DIRECTIONS
    headings = np.exp(1j * step * (np.arange(DIRECTIONS) + 0.5))
    found = np.full((len(points), DIRECTIONS), np.inf, np.float32)
    eastwards = np.argsort(points.real)
    points = points[eastwards]
    for start, end in zip(starts, ends, strict=True):
        middle, span = (start + end) / 2, limit + abs(end - start) / 2
        west, east = np.searchsorted(points, [middle - span, middle + span])
        near = west + np.flatnonzero(np.abs(points[west:east].imag - middle.imag) <= span)
        to_start = start - points[near]
        # Seen from the inside, the piece spans a positive angle.
        first, spanned = np.angle(to_start), np.angle((end - points[near]) * to_start.conj())
        low, high = np.ceil(np.array([first, first + spanned]) / step - 0.5).astype(int)
        point, rank = unroll(np.maximum(high - low, 0))
        row, direction = eastwards[near[point]], (low[point] + rank) % DIRECTIONS
        across = (end - start).conjugate()
        distance = (to_start[point] * across).imag / (headings[direction] * across).imag
        found[row, direction] = np.minimum(found[row, direction], distance)
    return found


def area(clear: np.ndarray) -> np.ndarray:
    return (clear**2).mean(axis=1)


def total(clear: np.ndarray) -> np.ndarray:
    """A count or a length grows with the area searched."""
    return np.maximum(area(clear), _LEAST_AREA)


def nearest(clear: np.ndarray) -> np.ndarray:
    """The nearest is found once a certain area is searched: farther off, in part of a disc."""
    return total(clear) ** -0.5


def closeness(clear: np.ndarray) -> np.ndarray:
    """The edge hides far junctions sooner than near ones."""
    return area(clear) / (clear**3).mean(axis=1)


def routes(clear: np.ndarray) -> np.ndarray:
    """A route through a point needs room ahead and behind, for a length of one radius in all."""

    def longer_than(room: np.ndarray) -> np.ndarray:
        return np.maximum(1 - room, 0) ** 2 * (1 + room / 2)

    ahead = clear + _SWING
    behind = np.roll(ahead, DIRECTIONS // 2, axis=1)
    lost = (2 * longer_than(ahead) - longer_than(ahead + behind)).mean(axis=1)
    return np.maximum(1 - lost, _LEAST_ROUTES)


def average(clear: np.ndarray) -> np.ndarray:
    """An average over part of the neighbourhood stands for the whole."""
    return np.ones(len(clear))
