"""Geometry of street lines on arrays. A point or a direction is the complex number x + iy."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geoposs.metrics.kernels.arrays import unroll

# Distances that differ by less than this are equal; reprojection alone moves points a little.
TIE = 1e-5


def shapes(layer: gpd.GeoDataFrame) -> np.ndarray:
    return np.asarray(layer.geometry.array)


def vertices(geometries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return every vertex, and the position of the geometry it belongs to."""
    xy, owner = shapely.get_coordinates(geometries, return_index=True)
    return xy[:, 0] + 1j * xy[:, 1], owner


def as_points(points: np.ndarray) -> np.ndarray:
    return shapely.points(points.real, points.imag)


def points_in_boxes(points: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pair boxes with the points in them, several times faster than making shapely points."""
    eastwards = np.argsort(points.real)
    west, east = np.searchsorted(points.real[eastwards], bounds[:, ::2].T)
    box, rank = unroll(east - west)
    point = eastwards[west[box] + rank]
    inside = (points.imag[point] >= bounds[box, 1]) & (points.imag[point] <= bounds[box, 3])
    return box[inside], point[inside]


def straight_pieces(lines: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the start, the end and the line of every straight piece of single lines or rings."""
    points, owner = vertices(lines)
    piece = (owner[1:] == owner[:-1]) & (points[1:] != points[:-1])
    return points[:-1][piece], points[1:][piece], owner[1:][piece]


class Lines:
    """Lines of positive length, ready to be walked along."""

    def __init__(self, lines: np.ndarray) -> None:
        self._start, end, self._owner = straight_pieces(lines)
        piece_length = np.abs(end - self._start)
        self._heading = (end - self._start) / piece_length
        # Summed line by line: in one running total, other lines would leave rounding errors.
        self._walked = pd.Series(piece_length).groupby(self._owner).cumsum().to_numpy()
        self._walked = self._walked - piece_length
        pieces = np.bincount(self._owner, minlength=len(lines))
        self._last = np.cumsum(pieces) - 1
        self._first = self._last - pieces + 1

        self.length = np.bincount(self._owner, piece_length, len(lines))
        self.start, self.end = self._start[self._first], end[self._last]
        self.start_heading = self._heading[self._first]
        self.end_heading = self._heading[self._last]

    def __len__(self) -> int:
        return len(self.length)

    def at(self, line: np.ndarray, distance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the point, and the heading there, at a distance along each given line."""
        # Complex numbers sort by their real part first: here by line, then by distance.
        piece = np.searchsorted(self._owner + 1j * self._walked, line + 1j * (distance + TIE)) - 1
        piece = np.clip(piece, self._first[line], self._last[line])
        heading = self._heading[piece]
        return self._start[piece] + heading * (distance - self._walked[piece]), heading

    def midpoints(self) -> np.ndarray:
        return self.at(np.arange(len(self)), self.length / 2)[0]

    def stations(self, spacing: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Cut lines in equal parts no longer than `spacing`; give their line, middle, heading."""
        parts = np.maximum(np.ceil(self.length / spacing - TIE), 1)
        line, rank = unroll(parts)
        return line, *self.at(line, (rank + 0.5) * (self.length / parts)[line])

    def alongside(self, spacing: float, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return points at the given offsets to the side of each station, and their lines."""
        line, middle, heading = self.stations(spacing)
        points = middle[:, None] + 1j * heading[:, None] * offsets
        return np.repeat(line, len(offsets)), points.ravel()

    def bending(self) -> np.ndarray:
        """Return the degrees turned, left or right, from one end of each line to the other."""
        inner = self._owner[1:] == self._owner[:-1]
        turns = turn(self._heading[:-1], self._heading[1:])
        return np.bincount(self._owner[1:][inner], turns[inner], len(self))


def turn(heading: np.ndarray, new_heading: np.ndarray) -> np.ndarray:
    return np.abs(np.angle(new_heading * heading.conj(), deg=True))


def disc(radius: float, count: int) -> np.ndarray:
    """Spread points evenly over a disc, in the spiral of a sunflower's seeds."""
    rank = np.arange(count) + 0.5
    return radius * np.sqrt(rank / count) * np.exp(1j * np.pi * (3 - np.sqrt(5)) * rank)


def outline_pieces(features: np.ndarray) -> np.ndarray:
    """Break features into points and straight pieces: a tree cannot prune within a long river."""
    parts = shapely.get_parts(features)
    dimension = shapely.get_dimensions(parts)
    outlines = np.concatenate([parts[dimension == 1], shapely.get_rings(parts[dimension == 2])])
    start, end, _ = straight_pieces(outlines)
    pieces = shapely.linestrings(np.column_stack([start, end]).view(float).reshape(-1, 2, 2))
    return np.concatenate([parts[dimension == 0], pieces])
