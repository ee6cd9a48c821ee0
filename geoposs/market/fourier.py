"""Ridge regression on random Fourier features, for the smooth interactions that a sum misses.

The features stand in for a Gaussian kernel (Rahimi and Recht, 2007). Unlike trees, the fit hardly
moves when one sale comes or goes, and its leave-out errors have a closed form.
"""

import zlib
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.linalg import cho_solve, cholesky, solve_triangular

from geoposs.market.deletion import inflated, members

_FREQUENCIES = 256
# The kernel's length scale, as a share of the rows' usual distance from their centre.
_WIDTH = 1.1
# The function's prior variance is an eighth of that of a sale's error.
_RIDGE = 8.0 * _FREQUENCIES
_RARE_KIND, _KIND_WEIGHT = 0.02, 1.5
# A part of the field that all sales share differs only by each one's own left-out error. In units
# of its own deviation, it would give that error away.
_LEAST_UNIT = 0.02
_CHUNK_ROWS = 10_000


@dataclass(frozen=True)
class FourierRidge:
    """Each input is one of the `columns` or, where it has one of the `kinds`, a mark for that."""

    columns: list[str]
    kinds: np.ndarray
    centre: np.ndarray
    unit: np.ndarray
    frequencies: np.ndarray
    coefficients: np.ndarray

    def predict(self, table: pd.DataFrame) -> np.ndarray:
        inputs = self._squashed(table)
        chunks = np.array_split(inputs, 1 + len(inputs) // _CHUNK_ROWS)
        return np.concatenate([self._waves(chunk) @ self.coefficients for chunk in chunks])

    def features(self, table: pd.DataFrame) -> np.ndarray:
        return self._waves(self._squashed(table))

    def _squashed(self, table: pd.DataFrame) -> np.ndarray:
        """Standardised, and within two deviations, so that no outlier is fitted by itself."""
        return 2 * np.tanh((_inputs(table, self.columns, self.kinds) - self.centre) / self.unit / 2)

    def _waves(self, inputs: np.ndarray) -> np.ndarray:
        phases = (inputs @ self.frequencies).astype(np.float32)
        return np.hstack([np.cos(phases), np.sin(phases)])


@dataclass(frozen=True)
class RidgeFit:
    """A `ridge` with the `rows` that it learned from, each multiplied by the `root` of its weight.

    `lower` is the Cholesky factor L of the normal matrix, and `whitened` has L⁻¹ times each row.
    """

    ridge: FourierRidge
    rows: pd.Index
    error: np.ndarray
    root: np.ndarray
    lower: np.ndarray
    whitened: np.ndarray
    fitted: np.ndarray

    @property
    def left_out(self) -> np.ndarray:
        """What the fit would be at each row, had that row been left out."""
        leverage = np.einsum("ij,ij->i", self.whitened, self.whitened)
        return (self.fitted - leverage * self.error) / (1 - leverage)

    def owed_to(self, groups: np.ndarray, case: np.ndarray, table: pd.DataFrame) -> np.ndarray:
        """How much of the fit at each row of `table` would go with the `rows` ``groups[case]``."""
        groups = self.rows.get_indexer(groups.ravel()).reshape(groups.shape)
        residuals, found = self.root * (self.error - self.fitted), np.zeros(len(table))
        seen = np.flatnonzero(groups.max(axis=1)[case] >= 0)
        seen = seen[np.argsort(case[seen], kind="stable")]
        for rows in np.array_split(seen, 1 + len(seen) * groups.shape[1] // _CHUNK_ROWS):
            cases, which = np.unique(case[rows], return_inverse=True)
            deleted = members(self.whitened, groups[cases])
            errors = inflated(deleted @ deleted.mT, members(residuals, groups[cases]))
            pulls = np.einsum("csf,cs->fc", deleted, errors.astype(np.float32))
            moves = solve_triangular(self.lower, pulls, trans="T", lower=True, check_finite=False)
            found[rows] = np.vecdot(self.ridge.features(table.iloc[rows]), moves.T[which])
        return found


def fit_fourier_ridge(table: pd.DataFrame, error: np.ndarray, weight: np.ndarray) -> RidgeFit:
    ridge, root = _unfitted(table), np.sqrt(weight / weight.mean()).astype(np.float32)
    features = ridge.features(table)
    features *= root[:, None]
    lower = cholesky(features.T @ features + _RIDGE * np.eye(2 * _FREQUENCIES), lower=True)
    coefficients = cho_solve((lower, True), features.T @ (root * error).astype(np.float32))
    fitted, lower = features @ coefficients.astype(np.float32) / root, lower.astype(np.float32)
    whitened = solve_triangular(lower, features.T, lower=True, overwrite_b=True, check_finite=False)
    ridge = replace(ridge, coefficients=coefficients)
    return RidgeFit(ridge, table.index, error, root, lower, whitened.T, fitted)


def _unfitted(table: pd.DataFrame) -> FourierRidge:
    inputs = []
    for name, values in table.items():
        shares = values.value_counts(normalize=True) if "kind_" in str(name) else None
        common = [np.nan] if shares is None else sorted(shares.index[shares >= _RARE_KIND])
        inputs += [(str(name), float(kind)) for kind in common]
    columns, kinds = [name for name, _ in inputs], np.array([kind for _, kind in inputs])
    raw = _inputs(table, columns, kinds)
    unit = np.where(np.isnan(kinds), np.maximum(raw.std(axis=0), _LEAST_UNIT), 1 / _KIND_WEIGHT)
    # The frequencies are a fixed basis, like a spline's knots: an input's name alone sets its own.
    generators = (np.random.default_rng(zlib.crc32(repr(each).encode())) for each in inputs)
    frequencies = np.array([each.standard_normal(_FREQUENCIES) for each in generators])
    ridge = FourierRidge(columns, kinds, raw.mean(axis=0), unit, frequencies, np.empty(0))
    usual = np.sqrt(np.mean(np.sum(ridge._squashed(table) ** 2, axis=1))) or 1.0
    return replace(ridge, frequencies=frequencies / (_WIDTH * usual))


def _inputs(table: pd.DataFrame, columns: list[str], kinds: np.ndarray) -> np.ndarray:
    values = table[columns].to_numpy(float)
    return np.where(np.isnan(kinds), values, values == kinds)
