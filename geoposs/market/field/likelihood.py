"""How each sale's price is observed: with noise, with heavy tails, and perhaps only as a bound."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

#: Huber's threshold in deviations. From 1.5 to 2.5, the cities of the evidence differ by under 1%.
ORDINARY = 2.0
# Beyond this, a price's pull falls again, so that a mistyped one has almost none.
_WILD = 2.5 * ORDINARY
#: The mean weighted square of a standard normal under those weights: 1 - 2 Φ(-ORDINARY).
KEPT_VARIANCE = 0.9545


class Observed(NamedTuple):
    """Log prices, each with the variance that its ranges add to the noise.

    Where `low` or `high` is finite, the price is only known to lie between the two.
    """

    price: np.ndarray
    added: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @property
    def is_censored(self) -> np.ndarray:
        return np.isfinite(self.low) | np.isfinite(self.high)

    def less(self, offset: np.ndarray) -> "Observed":
        return Observed(self.price - offset, self.added, self.low - offset, self.high - offset)


def robust_weights(errors: np.ndarray, of_fit: np.ndarray | float, noise: np.ndarray) -> np.ndarray:
    """What to multiply each sale's precision by, given its left-out error and its two variances.

    The whole variance is widened as in Huber's M-estimator, and all of the widening is the noise's.
    """
    z = np.abs(errors) / np.sqrt(of_fit + noise)
    widening = np.maximum(z / ORDINARY, 1) * np.maximum(z / _WILD, 1)
    return noise / ((of_fit + noise) * widening - of_fit)


def as_gaussian(observed: Observed, mean: np.ndarray, variance: np.ndarray) -> Observed:
    """Replace each bound by the normal observation that would teach the fit as much.

    This is the site update of expectation propagation (Minka, 2001). `mean` and `variance` are
    those of each price as the other sales foretell it.
    """
    rows = observed.is_censored
    if not rows.any():
        return observed
    deviation, price, added = np.sqrt(variance[rows]), observed.price.copy(), observed.added.copy()
    low, high = ((end[rows] - mean[rows]) / deviation for end in (observed.low, observed.high))
    shift, left = _truncated_moments(low, high)
    learned = np.clip(1 - left, 1e-4, 1)
    price[rows] = mean[rows] + deviation * shift / learned
    added[rows] += variance[rows] * (1 / learned - 1)
    return observed._replace(price=price, added=added)


def _truncated_moments(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of a standard normal between bounds. SciPy's own are too slow."""
    sign = np.where(low > 0, -1.0, 1.0)
    low, high = np.sort([sign * low, sign * high], axis=0).clip(-1e3, 1e3)
    log_mass = log_ndtr(high) + np.log1p(-np.exp(log_ndtr(low) - log_ndtr(high)).clip(max=1 - 1e-9))
    at_low, at_high = (np.exp(-(end**2) / 2 - log_mass) / np.sqrt(2 * np.pi) for end in (low, high))
    mean = at_low - at_high
    return sign * mean, 1 + low * at_low - high * at_high - mean**2
