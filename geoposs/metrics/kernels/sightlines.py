"""Where a walker looks: the sight lines of Araldi and Fusco, laid out as momepy lays them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from geoposs.metrics.kernels.arrays import Columns, in_threads, joined, unroll
from geoposs.metrics.kernels.graph import StreetGraph
from geoposs.metrics.kernels.lines import TIE, Lines

SIDE_LENGTH = 50.0
AHEAD_LENGTH = 300.0
SPACING = 3.0
_END_OFFSET = 0.5
_FAN_DEGREES = 5.0
_METRES_PER_BATCH = 50_000
_LEFT, _RIGHT = 0, 1


@dataclass(frozen=True)
class Sightlines:
    """Viewpoints along some segments, and the rays that leave them to either side.

    A view is one side of one viewpoint, numbered ``2 * viewpoint + side``. Most views have one
    ray; outside a bend and at a dead end they have a fan of them.
    """

    length: np.ndarray  # of each segment
    segment: np.ndarray  # of each viewpoint, like the next two
    point: np.ndarray
    heading: np.ndarray
    ray_view: np.ndarray
    ray_heading: np.ndarray

    @property
    def ray_origin(self) -> np.ndarray:
        return self.point[self.ray_view // 2]

    @property
    def ray_segment(self) -> np.ndarray:
        return self.segment[self.ray_view // 2]


def look_along(
    graph: StreetGraph, rows: np.ndarray, describe: Callable[[Sightlines], Columns], threads: int
) -> Columns:
    """Describe some segments from their sight lines, in batches that bound the memory."""
    lines = graph.geometry[rows]
    dead_ends = graph.degree[graph.ends[:, rows]] == 1
    batch = np.cumsum(graph.lines.length[rows]) // _METRES_PER_BATCH
    batches = np.split(np.arange(len(lines)), np.flatnonzero(np.diff(batch)) + 1)

    def look(some: np.ndarray) -> Columns:
        return describe(_lay_out(Lines(lines[some]), dead_ends[:, some]))

    return joined(in_threads(look, batches, threads))


def _lay_out(lines: Lines, dead_ends: np.ndarray) -> Sightlines:
    span = lines.length - 2 * _END_OFFSET
    gaps = np.maximum(np.floor(span / SPACING + TIE), 0)
    segment, rank = unroll(np.where(gaps > 0, gaps + 1, 0))
    distance = _END_OFFSET + rank * span[segment] / gaps[segment]
    point, own_heading = lines.at(segment, distance)
    behind, heading_behind = lines.at(segment, distance - _END_OFFSET / 2)
    ahead, heading_ahead = lines.at(segment, distance + _END_OFFSET / 2)
    on_corner = (heading_behind != heading_ahead) & (ahead != behind)
    heading = np.where(on_corner, np.exp(1j * np.angle(ahead - behind)), own_heading)

    square = np.column_stack([1j * heading, -1j * heading]).ravel()
    first = np.flatnonzero((rank == 0) & dead_ends[0, segment])
    last = np.flatnonzero((rank == gaps[segment]) & dead_ends[1, segment])
    fans = [
        *_bend_fans(point, heading, square, rank),
        _quarter_fans(2 * first + _LEFT, +1),
        _quarter_fans(2 * first + _RIGHT, -1),
        _quarter_fans(2 * last + _LEFT, -1),
        _quarter_fans(2 * last + _RIGHT, +1),
    ]
    view, degrees = (np.concatenate(column) for column in zip(*fans, strict=True))
    return Sightlines(
        lines.length,
        segment,
        point,
        heading,
        ray_view=np.concatenate([np.arange(len(square)), view]),
        ray_heading=np.concatenate([square, square[view] * np.exp(1j * np.radians(degrees))]),
    )


def _fans(view: np.ndarray, rays: np.ndarray, step: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the view of each extra ray, and its angle to that view's square ray."""
    fan, rank = unroll(rays)
    return view[fan], (rank + 1) * step[fan]


def _quarter_fans(view: np.ndarray, sense: int) -> tuple[np.ndarray, np.ndarray]:
    ones = np.ones(len(view))
    return _fans(view, ones * 90 / _FAN_DEGREES, ones * sense * _FAN_DEGREES)


def _bend_fans(
    point: np.ndarray, heading: np.ndarray, square: np.ndarray, rank: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Fill the wedge between successive rays that diverge, half from each of the two."""
    bend = np.round(np.angle(heading[1:] * heading[:-1].conj(), deg=True), 1)
    before = np.flatnonzero((np.abs(bend) > _FAN_DEGREES) & (rank[1:] > 0))
    view = np.concatenate([2 * before + _LEFT, 2 * before + _RIGHT])

    def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return (a.conj() * b).imag

    stride = point[view // 2 + 1] - point[view // 2]
    with np.errstate(divide="ignore", invalid="ignore"):
        meeting = np.array([cross(stride, square[view + 2]), cross(stride, square[view])])
        meeting /= cross(square[view], square[view + 2])
    view = view[~((meeting >= 0) & (meeting <= SIDE_LENGTH)).all(axis=0)]

    wedge = bend[view // 2]
    rays = np.floor(np.abs(wedge) / _FAN_DEGREES)
    step = wedge / rays
    return [_fans(view, rays - rays // 2, step), _fans(view + 2, rays // 2, -step)]
