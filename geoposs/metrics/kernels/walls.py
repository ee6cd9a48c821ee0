"""Compiled questions about the walls of polygons: what a ray meets, and which walls are shared."""

from typing import NamedTuple

import numpy as np
import shapely

from geoposs.metrics.kernels.arrays import unroll
from geoposs.metrics.kernels.compiling import kernel
from geoposs.metrics.kernels.lines import TIE, straight_pieces

_CELL = 16.0
# Walls this close and this parallel are one party wall, drawn twice.
_PARTY_WALL_GAP = 0.1
_PARTY_WALL_SLOPE = 0.1
_MOST_CROSSINGS = 512


class Walls(NamedTuple):
    """Walls, each with its polygon on its left, filed in a square grid that wraps around.

    Wrapping keeps the grid small however far apart the polygons lie.
    """

    start: np.ndarray
    end: np.ndarray
    polygon: np.ndarray
    side: int
    cell_first: np.ndarray
    cell_walls: np.ndarray


class Hits(NamedTuple):
    """For each ray: the first polygon it enters (-1 for none) and how far away that is; whether
    it starts inside one; the metres it runs inside any polygon, and inside that first one."""

    polygon: np.ndarray
    distance: np.ndarray
    starts_inside: np.ndarray
    covered: np.ndarray
    depth: np.ndarray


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
    return Walls(start, end, owner[ring], side, first.astype(np.uint32), filed)


def cast(
    walls: Walls,
    origin: np.ndarray,
    heading: np.ndarray,
    length: float,
    *,
    through: bool = True,
    layers: np.ndarray | None = None,
) -> Hits:
    """Follow rays for `length` metres, or only to their first wall if not `through`.

    `layers` counts the polygons that each ray starts in; by default, none.
    """
    count = len(origin)
    hits = Hits(
        np.full(count, -1), np.full(count, length), np.zeros(count, bool), *np.zeros((2, count))
    )
    layers = np.zeros(count, np.int64) if layers is None else layers
    _cast(walls, origin, heading, layers, length, through, hits)
    return hits


@kernel
def _cast(
    walls: Walls,
    origins: np.ndarray,
    headings: np.ndarray,
    first_layers: np.ndarray,
    length: float,
    through: bool,
    hits: Hits,
) -> None:
    start, end, polygon, side, cell_first, cell_walls = walls
    crossed = np.empty(_MOST_CROSSINGS, np.uint32)
    distances = np.empty(_MOST_CROSSINGS)
    entering = np.empty(_MOST_CROSSINGS, np.bool_)
    for ray in range(len(origins)):
        origin, heading = origins[ray], headings[ray]
        unturn = heading.conjugate()
        column, column_step, next_column = _first_cell(origin.real, heading.real)
        row, row_step, next_row = _first_cell(origin.imag, heading.imag)
        count, walked = 0, 0.0
        while walked < length and (through or count == 0 or walked < distances[0] + TIE):
            cell = (column & (side - 1)) * side + (row & (side - 1))
            for filed in range(cell_first[cell], cell_first[cell + 1]):
                wall = cell_walls[filed]
                # Turned so that the ray runs along the real axis.
                a, b = (start[wall] - origin) * unturn, (end[wall] - origin) * unturn
                if (a.imag > 0) == (b.imag > 0):
                    continue
                distance = a.real + (b.real - a.real) * a.imag / (a.imag - b.imag)
                known = False
                for other in range(count):
                    known |= crossed[other] == wall
                if known or not 0 <= distance < length or count == _MOST_CROSSINGS:
                    continue
                slot = count
                while slot and distances[slot - 1] > distance:
                    crossed[slot], distances[slot] = crossed[slot - 1], distances[slot - 1]
                    entering[slot] = entering[slot - 1]
                    slot -= 1
                crossed[slot], distances[slot], entering[slot] = wall, distance, a.imag > 0
                count += 1
            if next_column < next_row:
                column, walked = column + column_step, next_column
                next_column += _CELL / abs(heading.real)
            else:
                row, walked = row + row_step, next_row
                next_row += _CELL / abs(heading.imag)

        first, layers, in_first = -1, first_layers[ray], 0
        hits.covered[ray] = (distances[0] if count else length) * (layers > 0)
        for slot in range(count):
            owner, change = polygon[crossed[slot]], 1 if entering[slot] else -1
            # Overlapping polygons may share a front; the later one in the layer is taken.
            tied = distances[slot] <= hits.distance[ray] + TIE
            if entering[slot] and (first < 0 or (tied and owner > first)):
                first, hits.distance[ray], in_first = owner, distances[slot], 0
            layers += change
            in_first += change * (owner == first)
            stretch = (distances[slot + 1] if slot + 1 < count else length) - distances[slot]
            hits.covered[ray] += stretch * (layers > 0)
            hits.depth[ray] += stretch * (in_first > 0)
        hits.polygon[ray] = first
        hits.starts_inside[ray] = count > 0 and distances[0] < hits.distance[ray] - TIE


@kernel
def _first_cell(position: float, speed: float) -> tuple[int, int, float]:
    """Along one axis: the ray's cell, its step to the next, and the metres until that step."""
    cell = int(np.floor(position / _CELL))
    if speed == 0:
        return cell, 0, np.inf
    return cell, 1 if speed > 0 else -1, ((cell + (speed > 0)) * _CELL - position) / speed


@kernel
def add_shared_lengths(walls: Walls, shared: np.ndarray) -> None:
    """Add to each polygon the metres of its walls that run back to back with another's."""
    start, end, polygon, side, cell_first, cell_walls = walls
    last_asked_by = np.full(len(start), -1)
    for wall in range(len(start)):
        origin, tip = start[wall], end[wall]
        length = abs(tip - origin)
        unturn = (tip - origin).conjugate() / length
        west, east = min(origin.real, tip.real) // _CELL, max(origin.real, tip.real) // _CELL
        south, north = min(origin.imag, tip.imag) // _CELL, max(origin.imag, tip.imag) // _CELL
        total = 0.0
        for column in range(int(west), int(east) + 1):
            for row in range(int(south), int(north) + 1):
                cell = (column & (side - 1)) * side + (row & (side - 1))
                for filed in range(cell_first[cell], cell_first[cell + 1]):
                    other = cell_walls[filed]
                    if last_asked_by[other] == wall or polygon[other] == polygon[wall]:
                        continue
                    last_asked_by[other] = wall
                    a, b = (end[other] - origin) * unturn, (start[other] - origin) * unturn
                    low, high = max(a.real, 0.0), min(b.real, length)
                    if high <= low:
                        continue
                    slope = (b.imag - a.imag) / (b.real - a.real)
                    gap_low = abs(a.imag + slope * (low - a.real))
                    gap_high = abs(a.imag + slope * (high - a.real))
                    if abs(slope) < _PARTY_WALL_SLOPE and max(gap_low, gap_high) < _PARTY_WALL_GAP:
                        total += high - low
        shared[polygon[wall]] += min(total, length)
