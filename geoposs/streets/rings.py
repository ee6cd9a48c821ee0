"""Sums over ever wider surroundings of each segment, in time linear in their number."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from geoposs.streets.samples import Samples

_WALK_STEPS = 4
_BLUR_METRES = (200.0, 500.0, 1250.0)


class Rings:
    """The pooled sample, a short walk along the streets, and three bell curves on the map."""

    def __init__(self, samples: Samples, centres: np.ndarray) -> None:
        self._pool = samples.pool
        self._pooled_segments = samples.pool(np.ones((len(centres), 1)))
        self._blurs = [_blur(centres / metres) for metres in _BLUR_METRES]

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Turn values by segment and column into weighted sums by column, segment and ring."""
        pooled = walked = self._pool(values)
        for _ in range(_WALK_STEPS - 1):
            walked = self._pool(walked / self._pooled_segments)
        blurred = [to_grid.T @ (bell @ (to_grid @ values)) for to_grid, bell in self._blurs]
        return np.stack([pooled, walked, *blurred], axis=2).transpose(1, 0, 2)


def _blur(points: np.ndarray) -> tuple[sparse.csc_array, sparse.csr_array]:
    """Share each point among the corners of its unit square, and link those by a bell curve."""
    cell, inside = np.divmod(points, 1)
    corner = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    share = np.abs(1 - corner - inside[:, None]).prod(axis=2).ravel()
    nodes, node = np.unique(((cell[:, None] + corner) @ [1, 1j]).ravel(), return_inverse=True)
    to_grid = sparse.csc_array((share, node, np.arange(0, len(share) + 1, 4)))

    tree = KDTree(np.column_stack([nodes.real, nodes.imag]))
    near = tree.sparse_distance_matrix(tree, 3.0, output_type="ndarray")
    return to_grid, sparse.csr_array((np.exp(-(near["v"] ** 2)), (near["i"], near["j"])))
