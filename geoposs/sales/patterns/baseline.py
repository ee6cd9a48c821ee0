"""A rough model of log prices, good enough to see what a column or a point does to them.

It is a linear regression on size, type, date and any traits. Location is taken out by spatial
differencing: each sale is compared with the mean of its nearest few.
"""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree

from geoposs.data_schemas.sales import AREA, TYPE
from geoposs.sales.patterns.levels import basis_of, hats

DATE = "date"
_SAMPLE, _NEIGHBOURS, _MOST_YEARS = 12_000, 5, 30
# The median absolute deviation of a normal variable is this many standard deviations.
MAD = 0.6745


class Effects(NamedTuple):
    """What some further columns add to the baseline."""

    coefficients: np.ndarray
    errors: np.ndarray
    #: The share of the variance between neighbours that they explain, and the F-test of that.
    share: float
    p_value: float
    #: Each sale's contrast with its neighbours that they leave.
    left: np.ndarray


@dataclass(frozen=True)
class Baseline:
    """A sample of the sales, which are `rows` of all. It does not depend on their order."""

    rows: np.ndarray
    #: The logs of the price and of the floor area, which may be NaN, and the date in years.
    price: np.ndarray
    size: np.ndarray
    time: np.ndarray
    #: In metres. Unless the sales are `placed`, these are made up and mean nothing.
    xy: np.ndarray
    placed: bool
    #: The regression's columns, by what they stand for.
    terms: Mapping[Hashable, np.ndarray]

    @classmethod
    def of(cls, facts: pd.DataFrame, among: np.ndarray) -> "Baseline":
        """`facts` has ``price``, ``area``, ``time``, the type, ``x``, ``y`` and a ``blur``.

        A row is moved by up to its blur, so that those of one street or zone have neighbours.
        """
        placed = bool(facts["x"][among].notna().mean() > 0.5)
        rows = np.flatnonzero(among & (facts["x"].notna().to_numpy() | (not placed)))
        known = facts[["time", AREA, "x", "y"]].iloc[rows].round({"x": 0, "y": 0})
        price = facts["price"].to_numpy()[rows]
        known = known.assign(price=(price / np.median(price)).round(6))
        key = pd.util.hash_pandas_object(known, index=False).to_numpy()
        if len(rows) > _SAMPLE:
            is_drawn = key <= np.partition(key, _SAMPLE)[_SAMPLE]
            rows, key = rows[is_drawn], key[is_drawn]
        order = np.argsort(key, kind="stable")[:_SAMPLE]
        sample = facts.iloc[rows[order]]
        xy, blur = sample[["x", "y"]].to_numpy(), sample[["blur"]].to_numpy()
        moved = np.random.default_rng(0).uniform(-1, 1, xy.shape)
        size, time = np.log(sample[AREA].to_numpy()), sample["time"].fillna(0).to_numpy()
        usual = np.nanmedian(size) if np.isfinite(size).any() else 0.0
        years = np.linspace(time.min(), time.max(), min(int(np.ptp(time)) + 2, _MOST_YEARS))
        terms: dict[Hashable, np.ndarray] = {
            AREA: np.nan_to_num(size - usual)[:, None],
            TYPE: basis_of(sample[TYPE].astype(object)),
            DATE: hats(time, np.unique(years))[:, 1:],
        }
        xy = xy + blur * moved if placed else 1e3 * moved
        return cls(rows[order], np.log(sample["price"].to_numpy()), size, time, xy, placed, terms)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: np.ndarray) -> "Baseline":
        if chosen.all():
            return self
        parts = (each[chosen] for each in (self.rows, self.price, self.size, self.time, self.xy))
        rows, price, size, time, xy = parts
        terms = {name: columns[chosen] for name, columns in self.terms.items()}
        return Baseline(rows, price, size, time, xy, self.placed, terms)

    def with_terms(
        self, more: Mapping[Hashable, np.ndarray], without: Collection[Hashable] = ()
    ) -> "Baseline":
        terms = {name: each for name, each in {**self.terms, **more}.items() if name not in without}
        other = replace(self, terms=terms)
        for cached in vars(self).keys() & {"neighbours", "nearest", "differences"}:
            vars(other)[cached] = vars(self)[cached]
        return other

    @cached_property
    def design(self) -> np.ndarray:
        return np.hstack([np.ones((len(self), 1)), *self.terms.values()])

    def left_of(self, values: np.ndarray, *more: np.ndarray) -> np.ndarray:
        """What the terms and `more` leave unexplained. This still holds the worth of the place."""
        return unexplained(values, np.column_stack([self.design, *more]))

    @cached_property
    def neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        """One row for each point, and the rows of the points nearest to each of those."""
        own = np.unique(self.xy.round() @ [1, 1j], return_index=True)[1]
        if not self.placed or len(own) < 6 * _NEIGHBOURS:
            return own[:0], np.empty((0, _NEIGHBOURS), int)
        return own, own[KDTree(self.xy[own]).query(self.xy[own], range(2, _NEIGHBOURS + 2))[1]]

    def shared(self, one: np.ndarray, other: np.ndarray) -> float:
        """The covariance of `one` with the neighbours' `other`: what the place gives to both."""
        own, near = self.neighbours
        return float(np.cov(one[own], other[near].mean(axis=1))[0, 1]) if len(own) else np.nan

    @cached_property
    def nearest(self) -> np.ndarray:
        """For each sale its nearest others, which may be in its own building."""
        xy = self.xy + np.random.default_rng(0).uniform(0, 0.1, self.xy.shape)
        return KDTree(xy).query(xy, range(2, min(_NEIGHBOURS + 2, len(self) + 1)))[1]

    @cached_property
    def differences(self) -> sparse.csr_array:
        """Takes each sale's value to its contrast with the mean of its nearest."""
        count, each = self.nearest.shape
        columns = np.column_stack([np.arange(count), self.nearest]).ravel()
        weights = np.tile([1.0, *[-1 / each] * each], count)
        return sparse.csr_array((weights, columns, (each + 1) * np.arange(count + 1)))

    def effects_of(self, columns: np.ndarray) -> Effects:
        """Regress the contrasts on these columns too, by Frisch-Waugh-Lovell."""
        from scipy.special import fdtrc

        span, left, tame = self._contrasts
        added = self.differences @ columns
        added -= span @ (span.T @ added)
        gram = added.T @ added
        # A ridge gives a column that the terms already explain no effect and a vast error.
        inverse = np.linalg.inv(gram + 1e-6 * np.eye(len(gram)))
        coefficients, of_tame = inverse @ (added.T @ left), added.T @ tame
        count = max(float(np.trace(inverse @ gram)), 1.0)
        freedom = max(len(self) - span.shape[1] - count, 1.0)
        share = min(float(of_tame @ inverse @ of_tame / (tame @ tame + 1e-12)), 1 - 1e-9)
        # Contrasts that share a neighbour are correlated, which inflates each sum of squares.
        inflation = 1.5
        p_value = fdtrc(count, freedom, share / (1 - share) * freedom / count / inflation)
        left = left - added @ coefficients
        variance = inflation * (spread(left) / MAD) ** 2 * len(self) / freedom
        return Effects(coefficients, np.sqrt(variance * np.diag(inverse)), share, p_value, left)

    @cached_property
    def _contrasts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """An orthonormal basis of the terms' contrasts, and the residuals: raw and winsorised."""
        terms = self.differences @ self.design
        strength, axes = np.linalg.eigh(terms.T @ terms)
        span = terms @ (axes[:, strength > 1e-6] / np.sqrt(strength[strength > 1e-6]))
        left = self.differences @ self.price
        left -= span @ (span.T @ left)
        tame = np.clip(left, *np.array([-4, 4]) * spread(left) / MAD)
        return span, left, tame - span @ (span.T @ tame)


def spread(values: np.ndarray) -> float:
    """The median absolute deviation."""
    return float(np.median(np.abs(values - np.median(values))))


def unexplained(values: np.ndarray, design: np.ndarray) -> np.ndarray:
    """The residuals of a linear fit that is repeated without its wild rows."""
    is_tame = np.full(len(values), True)
    for _ in range(3):
        tame = design[is_tame]
        left = values - design @ np.linalg.lstsq(tame.T @ tame, tame.T @ values[is_tame], 1e-12)[0]
        is_tame = np.abs(left - np.median(left)) <= 5 * spread(left) + 1e-9
    return left
