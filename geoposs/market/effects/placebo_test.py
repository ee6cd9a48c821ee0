"""Relating maps to the price once a surface is removed from both, with placebos as yardstick."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import stdtr

from geoposs.market.effects.surface import Surface


class Slopes(NamedTuple):
    """Per map: its slope, that slope's error and degrees of freedom, and each block's influence."""

    slope: np.ndarray
    error: np.ndarray
    freedom: np.ndarray
    influence: np.ndarray

    @property
    def p_value(self) -> np.ndarray:
        return 2 * stdtr(self.freedom, -np.abs(self.slope) / self.error)


class PlaceboTest:
    """The price, the metrics' `maps` and the placebos, all without the surface as it now is."""

    def __init__(
        self,
        surface: Surface,
        price: np.ndarray,
        maps: np.ndarray,
        placebos: list[np.ndarray],
        block: np.ndarray,
    ) -> None:
        self._surface, self._price = surface, surface.removed(price[:, None])[0]
        self._by_block = sparse.csr_array((np.ones(len(block)), (block, np.arange(len(block)))))
        self.maps, self.distinct = self.left_of(maps)
        removed = [surface.removed(each) for each in placebos]
        self._placebos = [left.astype(np.float32) for left, _ in removed]
        self._placebo_distinct = np.array([distinct.mean() for _, distinct in removed])
        self._stretch = np.ones(maps.shape[1])

    def left_of(self, maps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `Surface.removed`, for maps with gaps, which then count for nothing."""
        left, distinct = self._surface.removed(np.nan_to_num(maps - np.nanmean(maps, axis=0)))
        return left * ~np.isnan(maps), distinct

    def calibrate(self, chosen: list[int]) -> None:
        """Widen each metric's errors as much as placebos of its smoothness overstep their own."""
        tests = [self._test(maps, self.maps[:, chosen]) for maps in self._placebos]
        stretch = np.array([np.sqrt(np.mean((each.slope / each.error) ** 2)) for each in tests])
        order = np.argsort(self._placebo_distinct)
        known, asked = (np.log(x.clip(1e-12)) for x in (self._placebo_distinct, self.distinct))
        self._stretch = np.interp(asked, known[order], stretch[order]).clip(1)

    def slopes(self, chosen: list[int]) -> Slopes:
        """Each metric's slope, with the other `chosen` ones held fixed."""
        found = self._test(self.maps, self.maps[:, chosen])
        for at in chosen:
            alone = self._test(self.maps[:, [at]], self.maps[:, [c for c in chosen if c != at]])
            for whole, part in zip(found, alone, strict=True):
                whole[..., at] = part[..., 0]
        return found._replace(error=found.error * self._stretch)

    def gain(self, maps: np.ndarray, chosen: list[int]) -> np.ndarray:
        """How much of the price each of `maps` explains beyond the `chosen` metrics."""
        maps = _without(maps, self.maps[:, chosen])
        return (self._price[:, 0] @ maps) ** 2 / np.sum(maps**2, axis=0).clip(1e-300)

    def _test(self, maps: np.ndarray, beside: np.ndarray) -> Slopes:
        whole = np.sum(maps**2, axis=0)
        maps, price = _without(maps, beside), _without(self._price, beside)
        products, squares = self._by_block @ (maps * price), self._by_block @ maps**2
        total = squares.sum(axis=0).clip(1e-300)
        slope, share = products.sum(axis=0) / total, squares / total
        influence = (products - slope * squares) / total / np.sqrt((1 - share).clip(1e-6))
        # A metric that varies in a few blocks alone has as few degrees of freedom.
        freedom = 1 / np.sum(share**2, axis=0).clip(1e-6, 1)
        is_new = (total > 1e-6 * whole) & (freedom > 2)
        error = np.where(is_new, np.linalg.norm(influence, axis=0).clip(1e-12), np.inf)
        return Slopes(slope * is_new, error, freedom, influence)


def _without(maps: np.ndarray, beside: np.ndarray) -> np.ndarray:
    basis = np.linalg.qr(beside)[0].astype(maps.dtype)
    return maps - basis @ (basis.T @ maps)
