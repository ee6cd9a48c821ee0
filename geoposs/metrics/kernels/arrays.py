"""Statistics by group, in which an empty group is missing and never zero; records; batches."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
import pandas as pd

Columns = dict[str, np.ndarray]
Item = TypeVar("Item")
Result = TypeVar("Result")


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    out = np.full(np.broadcast(top, bottom).shape, np.nan)
    return np.divide(top, bottom, out=out, where=bottom > 0)


def mean_by(
    group: np.ndarray, values: np.ndarray, size: int, weights: np.ndarray | float = 1.0
) -> np.ndarray:
    """Average the known values of each group in ``range(size)``."""
    known = ~np.isnan(values)
    total = np.bincount(group, np.where(known, values * weights, 0), size)
    return ratio(total, np.bincount(group, known * (1.0 * weights), size))


def median_by(
    group: np.ndarray, values: np.ndarray, size: int, repeats: np.ndarray | None = None
) -> np.ndarray:
    """Median of the known values of each group, each value counted `repeats` times."""
    if repeats is not None:
        row, _ = unroll(np.ceil(repeats))
        group, values = group[row], values[row]
    return pd.Series(values).groupby(group).median().reindex(range(size)).to_numpy(float)


def unroll(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For counts (2, 3), return the owners (0, 0, 1, 1, 1) and the ranks (0, 1, 0, 1, 2)."""
    counts = counts.astype(np.int64)
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def record(**fields: str) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


def records(dtype: np.dtype, count: int, **fields: Any) -> np.ndarray:
    """Make an array of records, with zero in the fields that are not given."""
    array = np.zeros(count, dtype)
    for name, values in fields.items():
        array[name] = values
    return array


def in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterable[Result]:
    """Map in order. Kernels and shapely release the interpreter lock, so threads do help."""
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(function, items)


def joined(batches: Iterable[Columns]) -> Columns:
    parts = list(batches)
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
