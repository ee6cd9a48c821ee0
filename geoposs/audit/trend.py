"""Bringing prices to one day, by the trend of price over value: the assessors' own method."""

import numpy as np

from geoposs.errors import InputError

_FEWEST = 30
# The trend may bend once a year, where that many sales lie in each stretch.
_SALES_A_STRETCH = 100
_FURTHEST_YEARS = 1.0
_HUBER, _ROUNDS, _MAD_TO_DEVIATION = 1.345, 20, 1.4826


def to_the_day(log_ratio: np.ndarray, years: np.ndarray) -> tuple[np.ndarray, float]:
    """What to add to log prices that came `years` after the day, and the error of its mean.

    `log_ratio` is that of price over value. The values are all for one day, so it moves in time
    as the market does.
    """
    if not years.any():
        return np.zeros(len(years)), 0.0
    if len(years) < _FEWEST or np.ptp(years) == 0:
        raise InputError(
            f"Adjusting prices to a date needs {_FEWEST} sales on different days, and there are "
            f"{len(years):,} on {len(np.unique(years))}. Widen the window, or give no date."
        )
    if max(years.min(), -years.max()) > _FURTHEST_YEARS:
        raise InputError(
            "The date lies more than a year outside the sales, which cannot tell how the market "
            "moved meanwhile. Move the window towards it, or give no date."
        )
    stretches = max(1, min(round(np.ptp(years)), len(years) // _SALES_A_STRETCH))
    bends = np.unique(np.quantile(years, np.arange(stretches) / stretches))
    bends = bends[bends < years.max()][1:]
    times = np.append(years, 0)[:, None]
    basis = np.hstack([np.ones_like(times), times, np.maximum(times - bends, 0)])
    slopes, covariance = _huber_fit(basis[:-1], log_ratio)
    moves = basis[-1] - basis[:-1]
    mean = moves.mean(axis=0)
    return moves @ slopes, float(np.sqrt(mean @ covariance @ mean))


def _huber_fit(basis: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients that a few wild prices hardly move, and their covariance."""
    weight = np.ones(len(target))
    for _ in range(_ROUNDS):
        root = np.sqrt(weight)
        slopes = np.linalg.lstsq(basis * root[:, None], target * root)[0]
        error = target - basis @ slopes
        limit = _HUBER * _MAD_TO_DEVIATION * np.median(np.abs(error - np.median(error))) + 1e-12
        weight = limit / np.maximum(np.abs(error), limit)
    variance = np.mean((weight * error) ** 2) / max(np.mean(weight == 1), 0.5) ** 2
    return slopes, variance * np.linalg.pinv(basis.T @ basis)
