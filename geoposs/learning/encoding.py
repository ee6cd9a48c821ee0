"""From a table's columns to the matrix that a model was trained on, by name."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from geoposs.errors import InputError


@dataclass(frozen=True)
class Encoding:
    """The feature names in order, and the categories of those that are not numbers."""

    names: list[str]
    categories: dict[str, list[str]]

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> "Encoding":
        if not frame.columns.is_unique:
            repeated = list(frame.columns[frame.columns.duplicated()])
            raise InputError(f"Feature names must differ, but these repeat: {repeated}.")
        categories = {
            name: sorted(column.dropna().astype(str).unique())
            for name, column in frame.items()
            if not pd.api.types.is_numeric_dtype(column)
        }
        return cls(list(frame.columns), categories)

    @property
    def feature_types(self) -> list[str] | None:
        """For XGBoost, which checks them in every round unless they are None."""
        kinds = ["c" if name in self.categories else "q" for name in self.names]
        return kinds if self.categories else None

    def matrix(self, frame: pd.DataFrame) -> np.ndarray:
        """Numbers as float32 and categories as codes; infinities and new categories are missing."""
        if absent := [name for name in self.names if name not in frame.columns]:
            raise InputError(
                f"The model needs {len(absent)} column(s) that the data lack, such as "
                f"{', '.join(map(str, absent[:5]))}. Measure these streets with the same layers "
                "as the ones it was trained on, or fit again without those columns."
            )
        matrix = np.empty((len(frame), len(self.names)), np.float32)
        for position, name in enumerate(self.names):
            matrix[:, position] = self._numbers(frame[name], name)
        matrix[np.isinf(matrix)] = np.nan
        return matrix

    def _numbers(self, column: pd.Series, name: str) -> np.ndarray:
        if name in self.categories:
            codes = pd.Index(self.categories[name]).get_indexer(column.astype(str))
            return np.where(column.notna() & (codes >= 0), codes, np.nan)
        try:
            return column.to_numpy(np.float32, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"Column '{name}' held numbers in training but does not now ({error}). "
                "Convert it with pandas.to_numeric."
            ) from error
