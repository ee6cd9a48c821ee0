"""Possibility distributions over money, shaped by held-out errors.

A price is as possible as the share of held-out errors that were at least as extreme on its side,
doubled. If new errors are like those, the cut at alpha holds the truth 1 - alpha of the time.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, ndtri

from geoposs.errors import InputError

# Tails are tabulated at these log-odds, which reach shares of one in ten million.
_HALVINGS = 7
_LOG_ODDS = np.linspace(-16, 16, 2**_HALVINGS + 1)


@dataclass(frozen=True)
class Tails:
    """The quantiles of standardised errors, around their median."""

    quantiles: np.ndarray

    @classmethod
    def of(cls, errors: np.ndarray, *, padding: int, spread: float = 1.0) -> "Tails":
        """Pool the errors with `padding` normal quantiles of that `spread`, as a prior."""
        pool = np.sort(np.append(errors, spread * ndtri((np.arange(padding) + 0.5) / padding)))
        pool -= np.median(pool)
        odds = logit(np.arange(1, len(pool) + 1) / (len(pool) + 1))
        quantiles = np.interp(_LOG_ODDS, odds, pool)
        # Beyond the extreme errors, quantiles are linear in the log-odds, so no price is ruled out.
        quantiles += np.minimum(_LOG_ODDS - odds[0], 0) * pool[0] / odds[0]
        quantiles += np.maximum(_LOG_ODDS - odds[-1], 0) * pool[-1] / odds[-1]
        return cls(quantiles + 1e-9 * _LOG_ODDS)

    def bounds(self, level: float) -> np.ndarray:
        check_level(level)
        return np.interp(logit([(1 - level) / 2, (1 + level) / 2]), _LOG_ODDS, self.quantiles)

    @property
    def per_deviation(self) -> float:
        """The scale at which the 90% range is as wide as that of a standard normal error."""
        return float(2 * 1.645 / np.ptp(self.bounds(0.9)))

    def share_below(self, errors: np.ndarray, evened: np.ndarray | float = 0.0) -> np.ndarray:
        """For quantiles that have lost a share of their skew, as in `Prices`."""
        skew = (self.quantiles + self.quantiles[::-1]) / 2

        def quantile(at: np.ndarray) -> np.ndarray:
            return self.quantiles[at] - evened * skew[at]

        at = np.zeros(np.broadcast(errors, evened).shape, int)
        for step in 2 ** np.arange(_HALVINGS)[::-1]:  # bisection, since each row has its own table
            at += step * (quantile(at + step) <= errors)
        onward = np.clip((errors - quantile(at)) / (quantile(at + 1) - quantile(at)), 0, 1)
        return expit(_LOG_ODDS[at] + onward * (_LOG_ODDS[1] - _LOG_ODDS[0]))


@dataclass(frozen=True)
class Prices:
    """A distribution for each of some prices: its `centre` and `scale` in logs, and one shape.

    Sales are skewed. The doubt about a place, a missing trait or a later date is not. So each shape
    loses the share `evened` of its skew, which moves both ends of a range and keeps its width.
    """

    centre: np.ndarray
    scale: np.ndarray
    tails: Tails
    evened: np.ndarray | float = 0.0

    @property
    def value(self) -> np.ndarray:
        return np.exp(self.centre)

    def bounds(self, level: float) -> np.ndarray:
        """The lower and the upper ends of the cuts at ``1 - level``."""
        ends = self.tails.bounds(level)
        return np.exp(self.centre + (ends[:, None] - self.evened * ends.mean()) * self.scale)

    def possibility(self, price: ArrayLike) -> np.ndarray:
        below = self._share_below(price)
        return 2 * np.minimum(below, 1 - below)

    def under(self, price: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """How possible and how necessary it is that the truth is less than `price`."""
        below = self._share_below(price)
        return np.minimum(2 * below, 1), np.maximum(2 * below - 1, 0)

    def _share_below(self, price: ArrayLike) -> np.ndarray:
        return self.tails.share_below((np.log(price) - self.centre) / self.scale, self.evened)


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise InputError(f"level is a share between 0 and 1, such as 0.9; got {level}.")
