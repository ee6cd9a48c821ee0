"""A metric's knots, and the shapes that its effect is expected to take over them.

A curve is a broken line through the knots. The shapes are straight lines, effects that fade from
either end, thresholds and humps. They give the test its power, and the curve its prior.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from geoposs.market.effects.curves import between

# The tails have knots of their own, since a seafront is a small share of a city.
COARSE = np.array([0.2, 1, 2.5, 5, *range(10, 100, 10), 95, 97.5, 99.8]) / 100
#: Every metric is tested on the coarse quantiles, and the supported ones are drawn on these.
FINE = np.array([0.2, 0.5, 1, 1.7, 2.5, 3.5, *np.linspace(5, 95, 28), 97.5, 99, 99.8]) / 100
_FADES = np.array([0.025, 0.06, 0.15, 0.3, 0.55])
_HUMPS = np.array([(0.1, 0.06), *((at, 0.12) for at in (0.2, 0.35, 0.5, 0.65, 0.8)), (0.9, 0.06),
                   (0.35, 0.25), (0.5, 0.25), (0.65, 0.25)])  # fmt: skip
#: A line, an effect that fades and a hump: the shapes that placebos are tried with.
PROBES = [0, 5, -7]
# How much a curve may span, in log price, and how far it may wander from its shape beside that.
SPANS, _WANDERING = np.array([0.03, 0.1, 0.3, 0.7]), np.array([0.05, 0.2, 0.8])


@dataclass(frozen=True)
class Axis:
    """`shapes` has a row of heights, spanning 1, for each shape. `walk` is a covariance.

    Both are padded to the number of quantiles, so that all metrics can be worked on at once.
    `chances` are the shapes' prior chances, which are the same for each family.
    """

    knots: np.ndarray
    shapes: np.ndarray
    chances: np.ndarray
    walk: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, quantiles: np.ndarray = COARSE) -> "Axis":
        """For the `values` of sold segments, which must give two knots at least."""
        values, size = np.sort(values[~np.isnan(values)]), len(quantiles)
        knots = knots_of(values, quantiles)
        place = np.minimum(np.arange(size), len(knots) - 1)
        below, up_to = (np.searchsorted(values, knots[place], side) for side in ("left", "right"))
        rank, scaled = (below + up_to) / 2 / len(values), _unit(knots)[place]
        near, far = np.interp([_FADES, 1 - _FADES], rank, scaled)[:, :, None]
        fading = [-np.exp(-scaled / near.clip(1e-9)), np.exp((scaled - 1) / (1 - far).clip(1e-9))]
        families = [
            np.array([rank, scaled, np.sqrt(scaled), np.log(scaled + 0.03)]),
            np.vstack(fading),
            place > np.arange(size - 1)[:, None] % (len(knots) - 1),
            np.exp(-(((rank - _HUMPS[:, :1]) / _HUMPS[:, 1:]) ** 2) / 2),
        ]
        chances = np.concatenate([np.full(len(each), 1 / len(each)) for each in families])
        along = (_unit(rank) + _unit(place)) / 2
        walk = np.minimum.outer(along, along)
        return cls(knots, _unit(np.vstack(families)), chances / chances.sum(), walk)

    @property
    def is_rising(self) -> np.ndarray:
        """Whether each shape never falls."""
        return np.arange(len(self.shapes)) < len(self.shapes) - len(_HUMPS)


def knots_of(values: np.ndarray, quantiles: np.ndarray = COARSE) -> np.ndarray:
    """Values that sold segments have, so that a metric with few values has a knot on each."""
    known = np.sort(values[~np.isnan(values)])
    return np.unique(known[np.round(quantiles * (len(known) - 1)).astype(int)])


def hats(knots: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """A map for each knot, of its weight in the curve; then empty maps, to make up the `count`."""
    known, left, onward = between(knots, values)
    weights = np.zeros((count, len(values)), np.float32)
    weights[left, known], weights[left + 1, known] = 1 - onward, onward
    return weights


def learned_prior(axis: Axis, information: np.ndarray, score: np.ndarray) -> np.ndarray:
    """The covariance of a curve's heights: that of each shape, span and wandering, by its evidence.

    `information` and `score` are the data's log likelihood as a quadratic in the heights.
    """
    sizes, vectors = np.linalg.eigh(information)
    seen = sizes > 1e-7 * max(sizes[-1], 1)
    root, observed = (vectors[:, seen] * sizes[seen] ** 0.5).T, score @ vectors[:, seen]
    # Where the walk is diagonal, each shape adds a term of rank one, which needs no solving.
    walk, turn = np.linalg.eigh(root @ axis.walk @ root.T)
    observed, shapes = observed / sizes[seen] ** 0.5 @ turn, axis.shapes @ root.T @ turn
    span = np.repeat(SPANS, len(_WANDERING))[:, None] ** 2
    wandering = span * np.tile(_WANDERING, len(SPANS))[:, None] ** 2
    weight = 1 / (1 + wandering * walk.clip(0))
    gain = 1 + span * (weight @ shapes.T**2)
    twice = np.sum(np.log(weight) - weight * observed**2, axis=1, keepdims=True)
    twice = twice + span * (weight * observed @ shapes.T) ** 2 / gain - np.log(gain)
    chance = softmax(twice / 2 + np.log(axis.chances))
    own = (axis.shapes.T * np.sum(chance * span, axis=0)) @ axis.shapes
    return own + np.sum(chance * wandering) * axis.walk


def _unit(heights: np.ndarray) -> np.ndarray:
    low = heights.min(axis=-1, keepdims=True)
    return (heights - low) / (heights.max(axis=-1, keepdims=True) - low).clip(1e-300)
