"""Compiled questions about the walls of polygons: what a ray meets, and which walls are shared."""

import math
from typing import NamedTuple

import numpy as np
import shapely

from geoposs.compiling import kernel
from geoposs.metrics.kernels.arrays import record, records, unroll
from geoposs.metrics.kernels.lines import TIE, straight_pieces

_CELL = 16.0
# Walls this close and this parallel are one party wall, drawn twice.
_PARTY_WALL_GAP = 0.1
_PARTY_WALL_SLOPE = 0.1
_MOST_CROSSINGS = 512

_WALL = record(x0="f8", y0="f8", x1="f8", y1="f8", polygon="i8")
_CROSSING = record(distance="f8", wall="u4", entering="?")
# A ray: where it starts, its heading, and the number of polygons that it starts in. Then what it
# finds: the first polygon it enters (-1 for none) and how far away that is; whether it starts
# inside one; the metres it runs inside any polygon, and inside that first one.
_RAY = record(
    x="f8", y="f8", east="f8", north="f8", layers="i8",
    polygon="i8", distance="f8", starts_inside="?", covered="f8", depth="f8",
)  # fmt: skip


class Walls(NamedTuple):
    """Walls, each with its polygon on its left, filed in a square grid that wraps around.

    Wrapping keeps the grid small however far apart the polygons lie.
    """

    walls: np.ndarray
    side: int
    cell_first: np.ndarray
    cell_walls: np.ndarray


def index_walls(polygons: np.ndarray) -> Walls:
    rings, owner = shapely.get_rings(shapely.orient_polygons(polygons), return_index=True)
    start, end, ring = straight_pieces(rings)
    side = 1 << max(4, int(np.log2(len(start) + 1) / 2 + 1))

    def cells(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        low = np.floor((np.minimum(a, b) - _PARTY_WALL_GAP) / _CELL).astype(np.int64)
        high = np.floor((np.maximum(a, b) + _PARTY_WALL_GAP) / _CELL).astype(np.int64)
        return low, np.minimum(high - low + 1, side)

    (column, columns), (row, rows) = cells(start.real, end.real), cells(start.imag, end.imag)
    wall, rank = unroll(columns * rows)
    across, up = np.divmod(rank, rows[wall])
    cell = (column[wall] + across) % side * side + (row[wall] + up) % side
    first = np.concatenate([[0], np.cumsum(np.bincount(cell, minlength=side * side))])
    filed = wall[np.argsort(cell)].astype(np.uint32)
    ends = {"x0": start.real, "y0": start.imag, "x1": end.real, "y1": end.imag}
    walls = records(_WALL, len(start), **ends, polygon=owner[ring])
    return Walls(walls, side, first.astype(np.uint32), filed)


def cast(
    walls: Walls,
    origin: np.ndarray,
    heading: np.ndarray,
    length: float,
    *,
    through: bool = True,
    layers: np.ndarray | int = 0,
) -> np.recarray:
    """Follow rays for `length` metres, or only to their first wall if not `through`."""
    course = {"x": origin.real, "y": origin.imag, "east": heading.real, "north": heading.imag}
    rays = records(_RAY, len(origin), **course, layers=layers)
    _cast(walls, rays, float(length), through, records(_CROSSING, _MOST_CROSSINGS))
    return rays.view(np.recarray)


@kernel
def _cast(index: Walls, rays: np.ndarray, length: float, through: bool, met: np.ndarray) -> None:
    walls, side, cell_first, cell_walls = index
    for number in range(len(rays)):
        ray = rays[number]
        x, y, east, north = ray.x, ray.y, ray.east, ray.north
        column, row = math.floor(x / _CELL), math.floor(y / _CELL)
        count, walked = 0, 0.0
        while walked < length and (through or count == 0 or walked < met[0].distance + TIE):
            cell = (column & (side - 1)) * side + (row & (side - 1))
            for filed in range(cell_first[cell], cell_first[cell + 1]):
                wall = walls[cell_walls[filed]]
                # How far to the left of the ray the wall's ends lie, and then how far ahead.
                left0 = (wall.y0 - y) * east - (wall.x0 - x) * north
                left1 = (wall.y1 - y) * east - (wall.x1 - x) * north
                if (left0 > 0) == (left1 > 0):
                    continue
                ahead0 = (wall.x0 - x) * east + (wall.y0 - y) * north
                ahead1 = (wall.x1 - x) * east + (wall.y1 - y) * north
                distance = ahead0 + (ahead1 - ahead0) * left0 / (left0 - left1)
                slot = count
                while slot and met[slot - 1].wall != cell_walls[filed]:
                    slot -= 1
                if slot or distance < 0 or distance >= length or count == _MOST_CROSSINGS:
                    continue
                slot = count
                while slot and met[slot - 1].distance > distance:
                    met[slot] = met[slot - 1]
                    slot -= 1
                new = met[slot]
                new.wall, new.distance, new.entering = cell_walls[filed], distance, left0 > 0
                count += 1
            next_column = ((column + (east > 0)) * _CELL - x) / east if east else math.inf
            next_row = ((row + (north > 0)) * _CELL - y) / north if north else math.inf
            if next_column < next_row:
                column, walked = column + 2 * (east > 0) - 1, next_column
            else:
                row, walked = row + 2 * (north > 0) - 1, next_row

        first, nearest, layers, in_first = -1, length, ray.layers, 0
        ray.covered = (met[0].distance if count else length) * (layers > 0)
        for slot in range(count):
            crossing = met[slot]
            owner, change = walls[crossing.wall].polygon, 2 * crossing.entering - 1
            # Overlapping polygons may share a front; the later one in the layer is taken.
            if crossing.entering and owner > first and crossing.distance <= nearest + TIE:
                first, nearest, in_first = owner, crossing.distance, 0
            layers += change
            in_first += change * (owner == first)
            stretch = (met[slot + 1].distance if slot + 1 < count else length) - crossing.distance
            ray.covered += stretch * (layers > 0)
            ray.depth += stretch * (in_first > 0)
        ray.polygon, ray.distance = first, nearest
        ray.starts_inside = count > 0 and met[0].distance < nearest - TIE


def shared_lengths(polygons: np.ndarray) -> np.ndarray:
    """Return the metres of each polygon's walls that run back to back with another's."""
    index = index_walls(polygons)
    walls = index.walls
    shared = np.zeros(len(walls))
    _add_shared(index, np.full(len(walls), -1), shared)
    length = np.hypot(walls["x1"] - walls["x0"], walls["y1"] - walls["y0"])
    return np.bincount(walls["polygon"], np.minimum(shared, length), len(polygons))


@kernel
def _add_shared(index: Walls, last_asked_by: np.ndarray, shared: np.ndarray) -> None:
    walls, side, cell_first, cell_walls = index
    for number in range(len(walls)):
        wall = walls[number]
        x, y, east, north = wall.x0, wall.y0, wall.x1 - wall.x0, wall.y1 - wall.y0
        length = math.sqrt(east * east + north * north)
        east, north = east / length, north / length
        column, last_column = math.floor(x / _CELL), math.floor(wall.x1 / _CELL)
        row, last_row = math.floor(y / _CELL), math.floor(wall.y1 / _CELL)
        column, last_column = (column, last_column) if east > 0 else (last_column, column)
        row, last_row = (row, last_row) if north > 0 else (last_row, row)
        rows = last_row - row + 1
        for place in range((last_column - column + 1) * rows):
            cell = (column + place // rows) % side * side + (row + place % rows) % side
            for filed in range(cell_first[cell], cell_first[cell + 1]):
                other = walls[cell_walls[filed]]
                if last_asked_by[cell_walls[filed]] == number or other.polygon == wall.polygon:
                    continue
                last_asked_by[cell_walls[filed]] = number
                # A party wall runs the other way, so its end comes first along this wall.
                ahead0 = (other.x1 - x) * east + (other.y1 - y) * north
                ahead1 = (other.x0 - x) * east + (other.y0 - y) * north
                low, high = ahead0 if ahead0 > 0 else 0.0, ahead1 if ahead1 < length else length
                left0 = (other.y1 - y) * east - (other.x1 - x) * north
                slope = ((other.y0 - y) * east - (other.x0 - x) * north - left0) / (ahead1 - ahead0)
                shared[number] += (high - low) * (
                    (high > low)
                    & (math.fabs(slope) < _PARTY_WALL_SLOPE)
                    & (math.fabs(left0 + slope * (low - ahead0)) < _PARTY_WALL_GAP)
                    & (math.fabs(left0 + slope * (high - ahead0)) < _PARTY_WALL_GAP)
                )
