"""Placebos: each metric's own map, moved and turned, so that it can have no effect.

The placebo of a distance is thus the distance to the same things, lying somewhere else. The moves
follow a fixed, evenly spread sequence, so that no verdict depends on a seed.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from geoposs.market.effects.evidence import Evidence
from geoposs.market.effects.location import Location
from geoposs.market.effects.shapes import PROBES

MOVES = 12
# The least factor on a test's theoretical variance, however small its placebos' z-scores.
_LEAST_WIDENING = 0.75
_NEIGHBOURS = 5
# Their multiples spread evenly over the unit square (Roberts's sequence).
_STRIDES = np.array([0.7548776662466927, 0.5698402909980532])


def widening(
    evidence: Evidence, maps: np.ndarray, location: Location, xy: np.ndarray, rest: np.ndarray
) -> np.ndarray:
    """The factor on the variance of each test (metric, shape).

    It is the mean z² of the metric's placebos against the `rest` of the prices, times the ratio of
    the heteroscedasticity-robust variance to the plain one, if that exceeds 1.
    """
    rest = location.removed(rest)
    squares = rest**2 / np.mean(rest**2).clip(1e-30)
    means = maps.sum(axis=2) / maps.sum(axis=(1, 2))[:, None]
    shapes = evidence.shapes - evidence.shapes @ means[:, :, None]
    noisy = np.array([each * squares @ each.T for each in evidence.maps])
    plain, noisy = (np.sum(shapes @ e * shapes, axis=2) for e in (evidence.information, noisy))

    probes = shapes[:, PROBES].astype(np.float32) @ maps
    columns, z2 = np.ascontiguousarray(probes.reshape(-1, len(rest)).T), []
    for move in moves(xy, [tile.rows for tile in location.tiles]):
        left = location.removed((move @ columns).T)
        score = left @ rest
        left *= left
        z2.append(score**2 / np.maximum(left.sum(axis=1), left @ squares).clip(1e-6))
    own = np.reshape(z2, (-1, len(probes), len(PROBES))).mean(axis=(0, 2))
    # A metric has few placebos, so their mean z² is shrunk to that of equally smooth metrics.
    smoothness = np.log(location.distinct(probes[:, 0]).clip(1e-3))
    alike = np.exp(-(np.subtract.outer(smoothness, smoothness) ** 2) / 2)
    pooled = (alike @ own + 1) / (alike.sum(axis=1) + 1)
    stretch = np.maximum((own + 2 * pooled) / 3, _LEAST_WIDENING)
    return stretch[:, None] * (noisy / plain.clip(1e-6)).clip(1)


def moves(xy: np.ndarray, tiles: list[slice]) -> Iterator[sparse.csr_array]:
    """Matrices that resample a map of the segments, with each tile rotated and translated."""
    tree, points = KDTree(xy), xy @ [1, 1j]
    for move in range(MOVES):
        moved = np.empty_like(points)
        for at, rows in enumerate(tiles):
            turn, target = (1 + move + MOVES * at) * _STRIDES % 1
            offsets = (points[rows] - points[rows].mean()) * np.exp(2j * np.pi * (0.1 + 0.8 * turn))
            moved[rows] = points[int(target * len(points))] + offsets
        yield _interpolation(tree, np.column_stack([moved.real, moved.imag]))


def _interpolation(tree: KDTree, xy: np.ndarray) -> sparse.csr_array:
    """By a plane through the nearest values, which keeps a smooth map as smooth as it was."""
    metres, nearest = tree.query(xy, _NEIGHBOURS)
    weight = 1 / (metres + 5) ** 2
    weight /= weight.sum(axis=1, keepdims=True)
    offset = (tree.data @ [1, 1j])[nearest] - (xy @ [1, 1j])[:, None]
    centre = np.sum(weight * offset, axis=1, keepdims=True)
    offset -= centre
    # The 2 by 2 normal equations, in complex numbers, with a ridge that bounds the slope.
    spread = 1.02 * np.sum(weight * np.abs(offset) ** 2, axis=1, keepdims=True)
    spread += 0.1 * np.abs(centre) ** 2 + 1
    skew = np.sum(weight * offset**2, axis=1, keepdims=True)
    toward = 2 * (spread * centre - skew * centre.conj()) / (spread**2 - np.abs(skew) ** 2)
    weight *= 1 - (toward.conj() * offset).real
    starts = np.arange(len(xy) + 1) * _NEIGHBOURS
    parts = weight.ravel().astype(np.float32), nearest.ravel(), starts
    return sparse.csr_array(parts, shape=(len(xy), tree.n))
