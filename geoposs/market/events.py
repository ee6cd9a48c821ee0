"""What a zone's own sales show beyond the smooth field: an event, of unknown date and size.

The field has cells of a kilometre and steps of a year, so it smears a sudden move within a sharp
border. For one zone, the market is therefore given one more term: a step on some day, or a rise
over the last months. Its size may well be zero, and its date is averaged over.

With P the inverse covariance of the prices under the field, an event z has the information z'Pz and
the score z'Py. It moves any figure by its size times the part of z that the field did not take up.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from geoposs.market.resolving import Solved

#: A zone with fewer sales is left to the field.
FEWEST_SALES = 10
# The prior deviation of an event's size. It is wide, so that a real one is hardly shrunk.
_SIZE = 0.3
_STEPS = 12
# The years over which a gradual rise lasts, up to the latest sale, and such rises' prior share.
_RISES, _GRADUAL = np.array([0.75, 1.5, 3.0]), 0.1
# Few sales date an event poorly, so its variance is multiplied by 1 + this / the number of sales.
# The figure comes from simulation.
_DATING_SALES = 15
#: The number of terms in a correction's errors.
TERMS = 2 * (_STEPS + len(_RISES))


class Correction(NamedTuple):
    """For each time: the shift to add, and terms whose squares add up to its variance."""

    shift: np.ndarray
    errors: np.ndarray


def correction(
    solved: Solved, time: np.ndarray, inside: np.ndarray, zone: sparse.csr_array, times: np.ndarray
) -> Correction:
    """`time` is that of each of the patch's sales, of which those at `inside` are in the zone.

    `zone` has a row of the design for each of the `times`: that of the zone's mean.
    """
    posterior, time = solved.posterior, time[inside]
    precision, residuals = posterior.precision[inside], solved.residuals[inside]
    days, chances = _days(time, precision, residuals)

    def events(at: np.ndarray) -> np.ndarray:
        return np.hstack([at[:, None] >= days, (1 + at[:, None] / _RISES).clip(0)])

    shapes = events(time)
    pulls = posterior.regression.design[inside].T @ sparse.csr_array(precision[:, None] * shapes)
    whitened = posterior.factor.whitened(sparse.hstack([pulls, zone.T], "csr"))
    of_events, of_zone = np.vsplit(whitened.T @ whitened[:, : shapes.shape[1]], [shapes.shape[1]])
    information = (precision @ shapes**2 - np.diag(of_events)).clip(0)
    variance = 1 / (information + _SIZE**-2)
    size = variance * (precision * residuals @ shapes)

    priors = np.append((1 - _GRADUAL) * chances, np.full(len(_RISES), _GRADUAL / len(_RISES)))
    # Each candidate's posterior probability. Under Jeffreys' prior it has no factor for the
    # variance, which would favour the days with the least information.
    chance = softmax(np.log(priors) + size**2 / variance / 2)
    left = events(times) - of_zone
    shifts = left * size
    shift = shifts @ chance
    between = (shifts - shift[:, None]) * chance**0.5
    errors = np.hstack([between, left * (chance * variance) ** 0.5])
    errors *= np.sqrt(1 + _DATING_SALES / len(inside))
    return Correction(shift, np.pad(errors, [(0, 0), (0, TERMS - errors.shape[1])]))


def clearest_step(time: np.ndarray, precision: np.ndarray, residuals: np.ndarray) -> float:
    """The largest squared z-score of a step in the residuals, which needs no solve."""
    return float(_squared_scores(time, precision, residuals)[1].max(initial=0))


def _squared_scores(
    time: np.ndarray, precision: np.ndarray, residuals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct days, and the squared z-score of a step after each but the last."""
    days, day = np.unique(time, return_inverse=True)
    weight = np.bincount(day, precision).cumsum()
    centred = residuals - np.average(residuals, weights=precision)
    score, before = np.bincount(day, precision * centred).cumsum()[:-1], weight[:-1]
    return days, score**2 * weight[-1] / (before * (weight[-1] - before)).clip(1e-12)


def _days(
    time: np.ndarray, precision: np.ndarray, residuals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A few days that stand for all, closest together where a step is likeliest, with priors."""
    days, squares = _squared_scores(time, precision, residuals)
    if not len(squares):
        return days, np.ones(1)
    # A Beta(2, 2) prior over the period, since a step near either end cannot be told from luck.
    share = (days - days[0]) / np.ptp(days)
    prior = np.diff(3 * share**2 - 2 * share**3)
    mixed = (prior + softmax(np.log(prior) + squares / 2)) / 2
    chosen = np.unique(np.searchsorted(mixed.cumsum(), (np.arange(_STEPS) + 0.5) / _STEPS))
    middles = (days[1:] + days[:-1]) / 2
    nearest = np.abs(middles[:, None] - middles[chosen]).argmin(axis=1)
    return middles[chosen], np.bincount(nearest, prior)
