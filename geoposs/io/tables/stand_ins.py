"""Numbers that are typed where the true one is unknown."""

import numpy as np

_NINES = 10.0 ** np.arange(2, 10) - 1
_USUAL = np.concatenate([_NINES, _NINES + 0.9, _NINES + 0.99, -_NINES, [-9, -1, 0]])
_FEWEST_VALUES, _FEWEST_REPEATS = 4, 3


def stand_ins(numbers: np.ndarray) -> list[float]:
    """The usual stand-ins that lie far from a column's other values, or heap up among them.

    >>> stand_ins(np.array([1890, 1925, 1961, 2004, 0, 9999])), stand_ins(np.arange(100.0))
    ([0.0, 9999.0], [])
    """
    values, count = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    is_suspect = np.isin(values, _USUAL)
    others, repeats = values[~is_suspect], count[~is_suspect]
    found = _fillers(values, count)
    if len(others) < _FEWEST_VALUES:
        return found
    low, high = np.quantile(np.repeat(others, repeats), [0.001, 0.999], method="nearest")
    for value, times in zip(values[is_suspect], count[is_suspect], strict=True):
        is_far = max(low - value, value - high) > max(high - low, 2) * (3 if value == 0 else 1)
        beside = repeats[np.abs(others - value) < 0.1 * value]
        is_heap = value >= 999 and times >= max(_FEWEST_REPEATS, 5 * beside.max(initial=0))
        is_impossible = value < -1 and low >= 0
        if is_far or is_heap or is_impossible:
            found.append(float(value))
    return found


def _fillers(values: np.ndarray, count: np.ndarray) -> list[float]:
    """A mean that fills a column's gaps is its commonest value, with decimals that no other has."""
    if len(values) < _FEWEST_VALUES or count.max() < _FEWEST_REPEATS:
        return []
    commonest, others = values[count.argmax()], np.delete(values, count.argmax())
    for digits in range(3):
        if np.mean(others == others.round(digits)) >= 0.98:
            return [float(commonest)] * bool(commonest != commonest.round(digits + 1))
    return []
