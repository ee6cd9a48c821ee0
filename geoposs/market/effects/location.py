"""Taking location out of any map, so that each street is compared with its neighbours.

The sold segments are cut into compact tiles, which are taken as independent. Within a tile,
whatever changes as slowly as `BROAD_METRES` belongs to location outright, since a hidden cause
could look just like it. Finer differences are weighed by generalised least squares, under a
covariance that is learned from the prices.
"""

from collections.abc import Sequence
from copy import copy

import numpy as np
from scipy.linalg import lapack, qr
from scipy.optimize import nnls
from scipy.spatial.distance import cdist

BROAD_METRES = 800.0
# The tolerance of the pivoted Cholesky factor: the variance of a broad map that it may leave out.
_LEFT_OF_BROAD = 0.03
_FINE_METRES = np.array([40, 130, 420], np.float32)
_TILE_SEGMENTS, _MOST_TILES, _LEARNING_SEGMENTS = 400, 64, 3_000
_LEAST_VARIANCE = 0.003**2
# A price whose left-out error exceeds this many deviations is downweighted.
_ORDINARY = 2.5
# Each tile's noise scale is shrunk towards the city's, which weighs as much as this many segments.
_PULL = 30


def halves(xy: np.ndarray, times: int) -> list[np.ndarray]:
    """The rows, cut in two across their longer side that many `times`."""
    parts = [np.arange(len(xy))]
    for _ in range(times):
        ordered = (
            rows[np.argsort(xy[rows, xy[rows].std(axis=0).argmax()], kind="stable")]
            for rows in parts
        )
        parts = [half for rows in ordered for half in np.array_split(rows, 2)]
    return parts


def tiles_of(xy: np.ndarray) -> list[np.ndarray]:
    """The rows of each tile. A region has too many, so an even spread of them is taken."""
    times = int(np.ceil(np.log2(max(len(xy) / _TILE_SEGMENTS, 1))))
    return _spread(halves(xy, times), _MOST_TILES)


class Tile:
    """Some neighbouring segments, which are the `rows` of every array that it is given."""

    def __init__(self, rows: slice, xy: np.ndarray, is_free: bool) -> None:
        self.rows, metres = rows, cdist(xy[rows], xy[rows])
        reach = metres.astype(np.float32) / _FINE_METRES[:, None, None]
        self.kernels = (1 + reach) * np.exp(-np.minimum(reach, 30))
        # A pivoted Cholesky factor spans the smooth maps with as few columns as will do.
        broad = np.exp(-np.minimum((metres / BROAD_METRES) ** 2 / 2, 30))
        factor, order, rank, _ = lapack.dpstrf(broad, tol=_LEFT_OF_BROAD, lower=1)
        surface = np.tril(factor[:, : min(rank, len(metres) // 4)])[np.argsort(order)]
        across = (xy[rows] - xy[rows].mean(axis=0)) / BROAD_METRES
        self.surface = np.column_stack([np.ones(len(metres)), across, surface])
        self.surface = self.surface if is_free else self.surface[:, :1]

    def whitener(self, fine: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """The matrix that whitens the prices and projects out the tile's smooth surface.

        `fine` is the variance at each range, and `noise` each segment's own, which is infinite for
        one that is to be left out.
        """
        if np.isinf(noise[self.rows]).all():
            return np.zeros(self.kernels.shape[1:], np.float32)
        covariance = np.tensordot(fine.astype(np.float32), self.kernels, 1)
        covariance[np.diag_indices_from(covariance)] += noise[self.rows].clip(max=1e8)
        root = lapack.strtri(lapack.spotrf(covariance.T, lower=1, overwrite_a=1)[0], lower=1)[0]
        root[np.isinf(noise[self.rows])] = 0
        root[np.abs(root) < 1e-12] = 0  # numbers near underflow are very slow to multiply
        free, sizes, _ = qr(root @ self.surface, mode="economic", pivoting=True, check_finite=False)
        free = free[:, np.abs(np.diag(sizes)) > 1e-6].astype(np.float32)
        return root - free @ (free.T @ root)


class Location:
    """How prices vary with place. The rows are those of `tiles_of`, one tile after another.

    `loadings` has a column for each source of noise in a segment's mean price, such as one over its
    number of sales. Their variances are learned too. Unless it `is_free`, a tile has no surface.
    """

    def __init__(
        self, xy: np.ndarray, sizes: list[int], loadings: np.ndarray, is_free: bool
    ) -> None:
        ends = np.cumsum(sizes)
        self.tiles = [
            Tile(slice(end - size, end), xy, is_free) for size, end in zip(sizes, ends, strict=True)
        ]
        self._loadings, self._variances = loadings, np.empty(0)
        self._excess, self._scales = np.zeros(len(xy)), np.ones(len(sizes))

    def learn(self, price: np.ndarray, rounds: int, robust: bool) -> None:
        """The variances, by restricted maximum likelihood. If `robust`, wild prices count less."""
        if not len(self._variances):
            count = len(_FINE_METRES) + self._loadings.shape[1]
            self._variances = np.full(count, price.var() / count / 2)
        some = _spread(self.tiles, max(_LEARNING_SEGMENTS * len(self.tiles) // len(price), 1))
        for _ in range(rounds):
            self._variances = self._improved(price, some)
        if robust:
            self._reweigh(price)
        self._whiten(self._loadings)

    def _reweigh(self, price: np.ndarray) -> None:
        """Give each outlier an extra variance, and each tile its own scale."""
        noise = self._noise(self._loadings)
        for at, tile in enumerate(self.tiles):
            whitener = tile.whitener(self._variances[: len(_FINE_METRES)], noise)
            precision = np.sum(whitener**2, axis=0).clip(1e-9)
            # The squared standardised leave-one-out errors.
            squares = (whitener.T @ (whitener @ price[tile.rows])) ** 2 / precision
            tamed = np.minimum(squares, _ORDINARY**2 * max(squares.mean(), 1))
            scale = (tamed.sum() + _PULL) / (len(tamed) + _PULL)
            excess = (squares / scale / _ORDINARY**2 - 1).clip(0) / precision
            self._scales[at], self._excess[tile.rows] = scale, excess

    def removed(self, maps: np.ndarray) -> np.ndarray:
        """Each map (the last axis), whitened and with the tiles' smooth surfaces projected out."""
        flat = maps.reshape(-1, maps.shape[-1]).astype(np.float32, copy=False)
        left = np.empty_like(flat)
        for tile, whitener in zip(self.tiles, self._whiteners, strict=True):
            left[:, tile.rows] = flat[:, tile.rows] @ whitener.T
        return left.reshape(maps.shape)

    def removed_again(self, maps: np.ndarray, whole: "Location", before: np.ndarray) -> np.ndarray:
        """As `removed`, reusing what the `whole` left `before` in the tiles that lost no sale."""
        flat, left = maps.reshape(-1, maps.shape[-1]), before.reshape(-1, maps.shape[-1]).copy()
        for tile, new, old in zip(self.tiles, self._whiteners, whole._whiteners, strict=True):
            if new is not old:
                left[:, tile.rows] = flat[:, tile.rows] @ new.T
        return left.reshape(maps.shape)

    def with_fewer_sales(self, loadings: np.ndarray) -> "Location":
        """The same variances, for means with these `loadings`, which are NaN where none is left."""
        fewer = copy(self)
        fewer._whiten(loadings, kept=self._whiteners)
        return fewer

    def distinct(self, maps: np.ndarray) -> np.ndarray:
        """The share of each centred map's weighted sum of squares that `removed` leaves."""
        return np.sum(self.removed(maps) ** 2, axis=-1) / (maps**2 @ self._precision).clip(1e-12)

    def _whiten(self, loadings: np.ndarray, kept: Sequence[np.ndarray] = ()) -> None:
        """Make each tile's whitener. One whose `loadings` are as they were uses its `kept` one."""
        fine, noise = self._variances[: len(_FINE_METRES)], self._noise(loadings) + self._excess
        self._whiteners = [
            kept[at]
            if kept and np.array_equal(loadings[tile.rows], self._loadings[tile.rows])
            else tile.whitener(fine, noise) / np.float32(np.sqrt(self._scales[at]))
            for at, tile in enumerate(self.tiles)
        ]
        self._precision = np.concatenate([np.einsum("ij,ij->j", w, w) for w in self._whiteners])

    def _noise(self, loadings: np.ndarray) -> np.ndarray:
        noise = loadings @ self._variances[len(_FINE_METRES) :] + _LEAST_VARIANCE
        return np.where(np.isnan(noise), np.inf, noise + 1e-4 * self._variances.sum())

    def _improved(self, price: np.ndarray, tiles: list[Tile]) -> np.ndarray:
        """One Newton step with the average information, kept from going below zero."""
        now, noise = self._variances, self._noise(self._loadings) + self._excess
        slope, information = np.zeros(len(now)), np.zeros((len(now), len(now)))
        for tile in tiles:
            whitener = tile.whitener(now[: len(_FINE_METRES)], noise)
            precision, loadings = whitener.T @ whitener, self._loadings[tile.rows].T
            pull = precision @ price[tile.rows].astype(np.float32)
            moved = np.vstack([tile.kernels @ pull, loadings * pull])
            expected = np.append(
                np.tensordot(tile.kernels, precision), loadings @ np.diag(precision)
            )
            slope += moved @ pull - expected
            information += moved @ precision @ moved.T
        information += np.diag(1e-3 * np.diag(information) + 1e-9)
        root = np.linalg.cholesky(information).T
        best = nnls(root, root @ now + np.linalg.solve(root.T, slope))[0]
        return np.maximum(best, now / 5)


def _spread(items: list, most: int) -> list:
    """At most that many, picked by the golden ratio sequence to avoid any periodic pattern."""
    chosen = np.argsort(np.arange(len(items)) * (np.sqrt(5) - 1) / 2 % 1)[:most]
    return [items[at] for at in np.sort(chosen)]
