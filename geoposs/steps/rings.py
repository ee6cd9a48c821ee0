"""How models of format 1 join a prediction with the sales around it.

Newer models use the field. This stays so that stored models give exactly the values they gave.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from scipy.special import ndtri

from geoposs.possibility.families import normal_scores
from geoposs.streets.layout import Layout
from geoposs.streets.samples import Samples

_LEVELS = np.arange(1, 200) / 200
_WALK_STEPS = 4
_BLUR_METRES = (200.0, 500.0, 1250.0)


@dataclass(frozen=True)
class Rings:
    """The worth of the pooled sample, of a short walk, and of three bell curves on the map."""

    spread: float
    centre_terms: list[float]
    variance_terms: list[float]
    multipliers: list[float]

    def bounds(
        self, layout: Layout, samples: Samples, prior: np.ndarray, quantile: float, level: float
    ) -> np.ndarray:
        """The best estimate, the lower bound and the upper bound, in normal scores."""
        count = samples.own.sum(axis=1)
        total = samples.own @ normal_scores(samples.own.shape[1])
        total = total + count * ndtri(quantile) * self.spread
        usual = np.full(len(count), count.sum() / max(1, (samples.size > 0).sum()))
        values = np.column_stack([count, usual, total, count * prior])
        sales, expected, seen, foreseen = _ring_sums(samples, layout.centres, values)
        divisor = np.where(sales > 0, sales, 1)
        turnover = sales / (divisor + expected)

        gain, contrast, offset = self.centre_terms[:3]
        log_cost, log_ceiling, shift = np.split(np.array(self.centre_terms[3:]), 3)
        weight = sales / (np.exp(log_cost) + sales * np.exp(-log_ceiling))
        suggested = gain * seen / divisor + contrast * (prior[:, None] - foreseen / divisor)
        mean = (prior + (weight * suggested).sum(axis=1)) / (1 + weight.sum(axis=1))
        centre = mean + offset + turnover @ shift

        descriptors = np.column_stack([np.ones(len(count)), turnover, sales / (sales + 10)])
        one_sale = np.pi / 2 * self.spread**2
        variance = 1 / (np.exp(-descriptors @ self.variance_terms) / 0.12 + sales[:, 0] / one_sale)
        deviation = np.sqrt(variance + one_sale / (sales[:, 0] + 20))
        reach = np.interp(level, _LEVELS, self.multipliers) * deviation
        return np.stack([centre, centre - reach, centre + reach])


def _ring_sums(samples: Samples, centres: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Turn values by segment and column into weighted sums by column, segment and ring."""
    pooled = walked = samples.pool(values)
    pool_size = samples.pool(np.ones((len(centres), 1)))
    for _ in range(_WALK_STEPS - 1):
        walked = samples.pool(walked / pool_size)
    blurs = (_blur(centres / metres) for metres in _BLUR_METRES)
    blurred = [to_grid.T @ (bell @ (to_grid @ values)) for to_grid, bell in blurs]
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
