"""Curves to predict with: all that the metrics might do, each weighed by its probability.

A verdict is yes or no, and one sale can tip it. These weights move smoothly with the prices. The
model is a sum of single effects (Wang, Sarkar, Carbonetto and Stephens, 2020): each slot holds one
shape of one metric, or nothing, and is fitted in turn to what the others leave.
"""

import numpy as np
from scipy.special import softmax

from geoposs.market.effects.evidence import UNKNOWN_SPREAD, Evidence
from geoposs.market.effects.shapes import SPANS

_SLOTS, _SWEEPS = 10, 3
# The prior odds that a slot holds a given metric rather than nothing.
_ODDS = 0.02


def averaged(evidence: Evidence) -> np.ndarray:
    """The expected height of each metric's curve at each of its knots."""
    # A curve's level only sets the segments that have the metric against those that lack it.
    level = evidence.information.sum(axis=2, keepdims=True)
    level /= level.sum(axis=1, keepdims=True).clip(0) + UNKNOWN_SPREAD**-2
    shapes = evidence.shapes - evidence.shapes @ level
    known = np.sum(shapes @ evidence.information * shapes, axis=2).clip(0) / evidence.widening
    variance = 1 / (known + SPANS[:, None, None] ** -2)
    prior = np.log(_ODDS / len(SPANS) * evidence.chances * variance**0.5 / SPANS[:, None, None])
    sign, is_rising = evidence.signs[:, None], evidence.axes[0].is_rising

    maps, rest = evidence.maps.reshape(-1, len(evidence.price)), evidence.price.copy()
    heights = np.zeros((_SLOTS, *evidence.maps.shape[:2]), np.float32)
    for slot in [*heights] * _SWEEPS:
        rest += slot.ravel() @ maps
        score = (shapes @ (maps @ rest).reshape(level.shape))[..., 0] / evidence.widening
        score *= (sign == 0) | (is_rising & (sign * score > 0))
        chance = softmax(np.append(prior + variance * score**2 / 2, 0))[:-1]
        sizes = np.sum(chance.reshape(variance.shape) * variance, axis=0) * score
        slot[:] = (sizes[:, None] @ shapes)[:, 0]
        rest -= slot.ravel() @ maps
    return heights.sum(axis=0, dtype=float)
