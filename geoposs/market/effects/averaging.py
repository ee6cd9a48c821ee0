"""Curves to predict with: all that the metrics might do, each weighed by its probability.

A verdict is yes or no, and one sale can tip it. These weights move smoothly with the prices. The
model is a sum of single effects (Wang, Sarkar, Carbonetto and Stephens, 2020): each slot holds one
shape of one metric, or nothing, and is fitted in turn to what the others leave.
"""

from dataclasses import dataclass

import numpy as np

from geoposs.market.effects.evidence import UNKNOWN_SPREAD, Evidence
from geoposs.market.effects.shapes import SPANS

_SLOTS, _SWEEPS = 10, 3
# The prior odds that a slot holds a given metric rather than nothing.
_ODDS = 0.02


@dataclass(frozen=True)
class Average:
    """`chances`, `sizes` and `deviations` run over (slot, span, metric, shape)."""

    shapes: np.ndarray
    chances: np.ndarray
    sizes: np.ndarray
    deviations: np.ndarray

    def heights(self) -> np.ndarray:
        """The expected height of each metric's curve at each of its knots."""
        return (np.einsum("lams,lams->ms", self.chances, self.sizes)[:, None] @ self.shapes)[:, 0]

    def errors(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draws (metric, knot, draw) of how far the true heights lie from the expected ones."""
        found = np.repeat(-self.heights()[..., None], count, axis=2)
        for chances, sizes, deviations in zip(
            self.chances, self.sizes, self.deviations, strict=True
        ):
            picks = np.searchsorted(chances.cumsum(), rng.random(count))
            steps = rng.standard_normal(count)
            for draw in np.flatnonzero(picks < chances.size):
                _, metric, shape = pick = np.unravel_index(picks[draw], chances.shape)
                size = sizes[pick] + steps[draw] * deviations[pick]
                found[metric, :, draw] += size * self.shapes[metric, shape]
        return found


def averaged(evidence: Evidence) -> Average:
    # A curve's level only sets the segments that have the metric against those that lack it.
    level = evidence.information.sum(axis=2, keepdims=True)
    level /= level.sum(axis=1, keepdims=True).clip(0) + UNKNOWN_SPREAD**-2
    shapes = evidence.shapes - evidence.shapes @ level
    known = np.sum(shapes @ evidence.information * shapes, axis=2).clip(0) / evidence.widening
    variance = 1 / (known + SPANS[:, None, None] ** -2)
    prior = np.log(_ODDS / len(SPANS) * evidence.chances * variance**0.5 / SPANS[:, None, None])
    sign, is_rising = evidence.signs[:, None], evidence.axes[0].is_rising

    # `rest` holds the maps' products with what the other slots leave of the prices.
    maps = evidence.maps.reshape(-1, len(evidence.price))
    gram = maps @ maps.T if maps.shape[1] > len(maps) / 2 else None
    rest, taken = (maps @ evidence.price).astype(float), np.zeros((_SLOTS, len(maps)))
    prior, variance, single = (each.astype(np.float32) for each in (prior, variance, shapes))
    chances, sizes = np.zeros((2, _SLOTS, *variance.shape), np.float32)
    for slot in [*range(_SLOTS)] * _SWEEPS:
        rest += taken[slot]
        score = ((shapes @ rest.reshape(level.shape))[..., 0] / evidence.widening).astype(
            np.float32
        )
        if sign.any():
            score *= (sign == 0) | (is_rising & (sign * score > 0))
        sizes[slot] = variance * score
        log_odds = prior + sizes[slot] * (score / 2)
        # Odds near underflow are very slow to multiply.
        odds = np.exp((log_odds - (most := max(log_odds.max(), 0))).clip(min=-30))
        chances[slot] = odds / (odds.sum() + np.exp(-most))
        heights = (np.sum(chances[slot] * sizes[slot], axis=0)[:, None] @ single).ravel()
        taken[slot] = maps @ (heights @ maps) if gram is None else gram @ heights
        rest -= taken[slot]
    return Average(shapes, chances, sizes, np.broadcast_to(variance**0.5, sizes.shape))
