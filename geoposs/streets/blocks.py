"""Square blocks of the map, the unit by which streets are held out."""

import numpy as np

from geoposs.errors import InputError

_USUAL_METRES = 1000.0
_SMALLEST_METRES = 125.0
# With fewer, a fold is a handful of blocks and its error is mostly luck.
_ENOUGH_BLOCKS = 30


def squares(centres: np.ndarray, width: float) -> np.ndarray:
    """Number the squares of this `width` that hold some of the `centres`, and give each one's."""
    return np.unique(np.floor(centres / width) @ [1, 1j], return_inverse=True)[1]


def spatial_blocks(
    centres: np.ndarray, has_sales: np.ndarray, size: float | None = None
) -> tuple[np.ndarray, float]:
    """Number each segment's block, and return the blocks' size in metres.

    Unless `size` is given, blocks are 1 km wide, halved until 30 of them hold sales.
    """
    if size is not None and not size > 0:
        raise InputError(f"block_size is a distance in metres, above 0; got {size}.")
    width = size or _USUAL_METRES
    while True:
        block = squares(centres, width)
        if size or width <= _SMALLEST_METRES or len(np.unique(block[has_sales])) >= _ENOUGH_BLOCKS:
            return block, width
        width /= 2


def block_folds(
    blocks: np.ndarray, has_sales: np.ndarray, folds: int, rng: np.random.Generator
) -> np.ndarray:
    """Deal whole blocks out at random, so that each fold has as many blocks with sales."""
    is_empty = np.bincount(blocks, weights=has_sales) == 0
    dealt = np.lexsort((rng.random(len(is_empty)), is_empty))
    return np.argsort(dealt)[blocks] % folds
