"""What a layer's declaration holds, and its check."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from geoposs.errors import InputError


@dataclass(frozen=True)
class Column:
    """One column. A name that ends in ``_*`` stands for the numbered columns of the classes."""

    name: str
    kind: Literal["number", "integer", "text", "boolean", "date", "any"]
    label: str
    meaning: str
    unit: str = ""
    minimum: float | None = None
    maximum: float | None = None
    required: bool = False

    def matches(self, name: object) -> bool:
        if self.name.endswith("_*"):
            return bool(re.fullmatch(rf"{self.name[:-1]}(\d{{2,3}}|1000)", str(name)))
        return name == self.name


@dataclass(frozen=True)
class Layer:
    name: str
    geometry: str
    meaning: str
    columns: tuple[Column, ...] = ()

    def column(self, name: object) -> Column | None:
        return next((column for column in self.columns if column.matches(name)), None)

    def validate(self, frame: pd.DataFrame) -> None:
        """Raise one error that lists every declared column that is absent or out of range."""
        problems = [
            f"it has no column '{column.name}' ({column.meaning})"
            for column in self.columns
            if column.required and not any(map(column.matches, frame.columns))
        ]
        for name, cells in frame.items():
            column = self.column(name)
            if column is None or column.kind not in ("number", "integer"):
                continue
            if len(wrong := _out_of_range(cells, column)):
                problems.append(
                    f"column '{name}' must hold {_expectation(column)}, but {len(wrong)} row(s) "
                    f"do not, such as {wrong.head(1).tolist()[0]!r} in row {wrong.index[0]}"
                )
        if problems:
            raise InputError(
                f"The {self.name} layer cannot be used: {'; '.join(problems)}. "
                "Correct or rename these columns, and try again."
            )


def _out_of_range(cells: pd.Series, column: Column) -> pd.Series:
    filled = cells.dropna()
    # As objects, dates and categories are judged by what they hold, not by their codes.
    plain = filled if pd.api.types.is_numeric_dtype(filled) else filled.astype(object)
    numbers = pd.to_numeric(plain, errors="coerce").to_numpy(float, na_value=np.nan)
    low = -np.inf if column.minimum is None else column.minimum
    high = np.inf if column.maximum is None else column.maximum
    return filled[~((numbers >= low) & (numbers <= high))]


def _expectation(column: Column) -> str:
    low = "" if column.minimum is None else f" from {column.minimum:g}"
    high = "" if column.maximum is None else f" up to {column.maximum:g}"
    return f"numbers{low}{high}"
