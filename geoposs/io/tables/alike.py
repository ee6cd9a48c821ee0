"""Which rows of a table are alike in some columns, in time that grows with the rows alone."""

from collections.abc import Iterable

import numpy as np
import pandas as pd


def first_alike(columns: Iterable[pd.Series | np.ndarray]) -> np.ndarray:
    """For each row, the position of the first row that equals it in every column."""
    others = iter(columns)
    original = _first_with(codes_of(pd.Series(next(others))))
    codes = np.zeros_like(original)
    repeats = np.flatnonzero(original != np.arange(len(original)))
    for column in others:
        # Only rows still alike need comparing, and most soon stand alone.
        compared = np.zeros(len(original), dtype=bool)
        compared[repeats] = compared[original[repeats]] = True
        codes[compared] = codes_of(pd.Series(column)[compared])
        differing = repeats[codes[repeats] != codes[original[repeats]]]
        pairs = original[differing] * len(original) + codes[differing]
        original[differing] = differing[_first_with(pd.factorize(pairs)[0])]
        repeats = repeats[original[repeats] != repeats]
    return original


def _first_with(codes: np.ndarray) -> np.ndarray:
    """Where each code first appears, for codes that are numbered in order of appearance."""
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
    return firsts[codes]


def codes_of(column: pd.Series) -> np.ndarray:
    """Number the distinct cells, the empty one too, in order of appearance."""
    try:
        return pd.factorize(column, use_na_sentinel=False)[0]
    except TypeError:  # cells that hold lists
        return pd.factorize(column.map(repr))[0]


def group_sizes(groups: np.ndarray) -> np.ndarray:
    """For each row, how many rows have its group's number."""
    return np.bincount(groups)[groups]
