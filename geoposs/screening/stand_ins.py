"""Numbers that are typed where the true one is unknown, and areas that no price bears out."""

import numpy as np

_NINES = 10.0 ** np.arange(2, 10) - 1
_USUAL = np.concatenate([_NINES, _NINES + 0.9, _NINES + 0.99, -_NINES, [-9, -1, 0]])
_FEWEST_VALUES, _FEWEST_REPEATS = 4, 3
_ENOUGH_TO_BEND = 0.01


def stand_ins(numbers: np.ndarray) -> list[float]:
    """The usual stand-ins that lie far from a column's other values, or heap up among them.

    >>> stand_ins(np.array([1890, 1925, 1961, 2004, 0, 9999])), stand_ins(np.arange(100.0))
    ([0.0, 9999.0], [])
    """
    values, count = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    is_suspect = np.isin(values, _USUAL)
    others, repeats = values[~is_suspect], count[~is_suspect]
    if len(others) < _FEWEST_VALUES:
        return []
    low, high = np.quantile(np.repeat(others, repeats), [0.001, 0.999], method="nearest")
    found = []
    for value, times in zip(values[is_suspect], count[is_suspect], strict=True):
        is_far = max(low - value, value - high) > max(high - low, 2) * (3 if value == 0 else 1)
        beside = repeats[np.abs(others - value) < 0.1 * value]
        is_heap = value >= 999 and times >= max(_FEWEST_REPEATS, 5 * beside.max(initial=0))
        is_impossible = value < -1 and low >= 0
        if is_far or is_heap or is_impossible:
            found.append(float(value))
    return found


def false_areas(area: np.ndarray, price: np.ndarray) -> np.ndarray:
    """Mark the areas far from the usual that have usual prices, if enough to bend a fit.

    Any stand-in ends up here, as does a part of the file that is in another unit.
    """
    known = (area > 0) & (price > 0)
    found = np.isin(area, stand_ins(area[known]))
    if known.any():
        size, dearness = (np.log(x[known] / np.median(x[known])) for x in (area, price))
        is_false = (np.abs(size) > np.log(4)) & (np.sign(size) * (size - dearness) > np.log(4))
        found[known] |= is_false & (is_false.mean() >= _ENOUGH_TO_BEND)
    return found
