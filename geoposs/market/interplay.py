"""A smooth function of a few numbers, for what the field's sums miss: ridge regression on waves.

The waves stand in for a Gaussian kernel (Rahimi and Recht, 2007). Unlike trees, the fit hardly
moves when one sale comes or goes.
"""

import zlib
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.linalg import solve

_WAVES = 160
# Two rows are alike within this share of the usual distance between rows.
_WIDTH = 0.7
# The function is expected to vary by a third of a sale's noise.
_RIDGE = 8.0 * _WAVES
_RARE_KIND, _KIND_WEIGHT = 0.02, 1.5
_CHUNK_ROWS = 20_000


@dataclass(frozen=True)
class Interplay:
    """Each input is one of the `columns` or, where it has one of the `kinds`, a mark for that."""

    columns: list[str]
    kinds: np.ndarray
    centre: np.ndarray
    unit: np.ndarray
    frequencies: np.ndarray
    coefficients: np.ndarray

    @classmethod
    def fitted(
        cls, table: pd.DataFrame, error: np.ndarray, weight: np.ndarray
    ) -> tuple["Interplay", np.ndarray]:
        """Also returns what the fit would be at each row, had that row been left out."""
        inputs = []
        for name, values in table.items():
            shares = values.value_counts(normalize=True) if str(name).startswith("kind_") else None
            common = [np.nan] if shares is None else sorted(shares.index[shares >= _RARE_KIND])
            inputs += [(str(name), float(kind)) for kind in common]
        columns, kinds = [name for name, _ in inputs], np.array([kind for _, kind in inputs])
        raw = _inputs(table, columns, kinds)
        unit = np.where(np.isnan(kinds), raw.std(axis=0) + 1e-3, 1 / _KIND_WEIGHT)
        # Each input has the same waves in every fit.
        seeds = (zlib.crc32(repr(each).encode()) for each in inputs)
        frequencies = np.array([np.random.default_rng(s).standard_normal(_WAVES) for s in seeds])
        blank = cls(columns, kinds, raw.mean(axis=0), unit, frequencies, np.empty(0))
        usual = np.sqrt(np.mean(np.sum(blank._squashed(table) ** 2, axis=1))) or 1.0
        blank = replace(blank, frequencies=frequencies / (_WIDTH * usual))

        root = np.sqrt(weight / weight.mean())
        waves = blank._waves(table) * root[:, None]
        inverse = solve(waves.T @ waves + _RIDGE * np.eye(2 * _WAVES), np.eye(2 * _WAVES))
        coefficients = inverse @ (waves.T @ (root * error))
        leverage = np.sum(waves @ inverse * waves, axis=1)
        left_out = (waves @ coefficients / root - leverage * error) / (1 - leverage)
        return replace(blank, coefficients=coefficients), left_out

    def predict(self, table: pd.DataFrame) -> np.ndarray:
        chunks = (table[at : at + _CHUNK_ROWS] for at in range(0, len(table) or 1, _CHUNK_ROWS))
        return np.concatenate([self._waves(chunk) @ self.coefficients for chunk in chunks])

    def _squashed(self, table: pd.DataFrame) -> np.ndarray:
        """Standardised, and within two deviations, so that no wild row gets a wave to itself."""
        return 2 * np.tanh((_inputs(table, self.columns, self.kinds) - self.centre) / self.unit / 2)

    def _waves(self, table: pd.DataFrame) -> np.ndarray:
        phases = (self._squashed(table) @ self.frequencies).astype(np.float32)
        return np.hstack([np.cos(phases), np.sin(phases)], dtype=float)


def _inputs(table: pd.DataFrame, columns: list[str], kinds: np.ndarray) -> np.ndarray:
    values = table[columns].to_numpy(float)
    return np.where(np.isnan(kinds), values, values == kinds)
