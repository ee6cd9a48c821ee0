"""Dates that cannot be those of the sales."""

import numpy as np

# The gap in years that marks the dates after it, or before it, as stray. The first is short, since
# the latest date becomes the valuation's. Early years often have few sales.
_SILENCE, _EARLY_SILENCE = 0.5, 10
_FEWEST_EXPECTED, _STRAY_SHARE = 8, 0.02


def stragglers(years: np.ndarray) -> np.ndarray:
    """Mark the few dates that a long silence parts from all the others. Dates are in years.

    >>> stragglers(np.append(np.linspace(2020, 2024, 200), 2026)).nonzero()[0]
    array([200])
    """
    known = np.sort(years[np.isfinite(years)])
    if len(known) < _FEWEST_EXPECTED:
        return np.zeros(len(years), bool)
    return (years > _last(known, _SILENCE)) | (-years > _last(-known[::-1], _EARLY_SILENCE))


def _last(known: np.ndarray, silence: float) -> float:
    """The last date before a gap of `silence` years in which many sales were to be expected."""
    gaps = np.diff(known)
    # Sales that are dated by their year or quarter leave such gaps all the time.
    steps = np.diff(np.unique(known[: int(0.9 * len(known))]))
    step = min(np.median(steps), 1) if len(steps) else 1
    for at in range(len(gaps) - max(2, int(_STRAY_SHARE * len(known))), len(gaps)):
        if (quiet := gaps[at] - step) >= silence:
            rate = at + 1 - np.searchsorted(known, known[at] - 0.99)
            if quiet * rate >= _FEWEST_EXPECTED and rate > 5 * (len(gaps) - at):
                return known[at]
    return np.inf
