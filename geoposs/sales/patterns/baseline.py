"""A rough model of prices, good enough to see what a column or a point does to them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

_SAMPLE, _NEIGHBOURS, _MOST_KINDS = 20_000, 5, 40


@dataclass(frozen=True)
class Baseline:
    """Some `rows` of the sales: their log price, their place, and their size, type and year."""

    rows: np.ndarray
    price: np.ndarray
    xy: np.ndarray
    design: np.ndarray
    #: The log of the floor area, or NaN.
    size: np.ndarray

    @classmethod
    def of(cls, sales: pd.DataFrame, kinds: pd.Series, among: np.ndarray) -> "Baseline":
        """`sales` has a ``price``, an ``area``, a ``year``, and ``x`` and ``y`` in metres."""
        rows = np.flatnonzero(among)
        # The sample must not depend on the order of the rows.
        rows = rows[np.lexsort(sales[["area", "year", "price"]].to_numpy()[rows].T)]
        rows = rows[:: 1 + len(rows) // _SAMPLE]
        sample = sales.iloc[rows]
        size = np.log(sample["area"])
        columns = [np.ones(len(rows)), size.fillna(0), size.isna()]
        for labels in (sample["year"], kinds.iloc[rows]):
            columns += [labels.isin([k]) for k in labels.value_counts().index[1:_MOST_KINDS]]
        design = np.column_stack(columns).astype(float)
        xy = sample[["x", "y"]].to_numpy()
        return cls(rows, np.log(sample["price"].to_numpy()), xy, design, size.to_numpy())

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: np.ndarray) -> "Baseline":
        parts = (self.rows, self.price, self.xy, self.design, self.size)
        return Baseline(*(part[chosen] for part in parts))

    def left_of(self, values: np.ndarray, *more: np.ndarray) -> np.ndarray:
        """What size, type, year and `more` leave unexplained."""
        return unexplained(values, np.column_stack([self.design, *more]))

    @cached_property
    def neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        """One row for each point, and the rows of the points nearest to each of those."""
        placed = np.flatnonzero(np.isfinite(self.xy).all(axis=1))
        own = placed[np.unique(self.xy[placed].round() @ [1, 1j], return_index=True)[1]]
        if len(own) < 6 * _NEIGHBOURS:
            return own[:0], np.empty((0, _NEIGHBOURS), int)
        return own, own[KDTree(self.xy[own]).query(self.xy[own], range(2, _NEIGHBOURS + 2))[1]]

    def shared(self, one: np.ndarray, other: np.ndarray) -> float:
        """The covariance of `one` with the neighbours' `other`: what the place gives to both."""
        own, near = self.neighbours
        return float(np.cov(one[own], other[near].mean(axis=1))[0, 1]) if len(own) else np.nan


def spread(values: np.ndarray) -> float:
    """The median distance from the median."""
    return float(np.median(np.abs(values - np.median(values))))


def unexplained(values: np.ndarray, design: np.ndarray) -> np.ndarray:
    """The residuals of a linear fit that wild rows do not pull."""
    is_tame = np.full(len(values), True)
    for _ in range(3):
        left = values - design @ np.linalg.lstsq(design[is_tame], values[is_tame])[0]
        is_tame = np.abs(left - np.median(left)) <= 5 * spread(left) + 1e-9
    return left
