"""A number that is known only as a range has the columns ``NAME_low`` and ``NAME_high``.

Either may be empty, for an open range. ``NAME`` is then empty too, or holds the range as it was
written, or its stand-in.
"""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np
import pandas as pd

from geoposs.errors import InputError

Frame = TypeVar("Frame", bound=pd.DataFrame)


def range_columns(names: Iterable[str]) -> list[str]:
    return [f"{name}_{end}" for name in names for end in ("low", "high")]


def stand_in(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """One number for a range: its middle, or its one bound."""
    return np.where(np.isnan(low) | np.isnan(high), np.fmax(low, high), (low + high) / 2)


def ranges_of(frame: pd.DataFrame, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The bounds, with NaN for an open end, and for both ends where the number itself is known."""
    low, high = (_numbers(frame, column) for column in range_columns([name]))
    if (is_reversed := low > high).any():
        raise InputError(
            f"'{name}_low' is above '{name}_high' in {is_reversed.sum():,} row(s), such as row "
            f"{frame.index[is_reversed.argmax()]}. Swap the two there, or leave them empty."
        )
    if not (np.isnan(low) & np.isnan(high)).all():
        given = _numbers(frame, name, errors="coerce")
        is_known = np.isfinite(given) & ~np.isclose(given, stand_in(low, high))
        low[is_known] = high[is_known] = np.nan
    return low, high


def with_stand_ins(frame: Frame, names: Iterable[str]) -> Frame:
    """Fill each of the columns `names` where it has only a range."""
    filled = {}
    for name in names:
        middle = stand_in(*ranges_of(frame, name))
        if np.isfinite(middle).any():
            filled[name] = np.where(np.isnan(middle), _numbers(frame, name, "coerce"), middle)
    return frame.assign(**filled) if filled else frame


def _numbers(frame: pd.DataFrame, column: str, errors: str = "raise") -> np.ndarray:
    if column not in frame.columns:
        return np.full(len(frame), np.nan)
    cells = frame[column].astype(object) if frame[column].dtype.kind == "O" else frame[column]
    try:
        numbers = pd.to_numeric(cells, errors=errors).to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Column '{column}' is part of a range, so it must hold numbers ({error}). "
            "Correct it, or leave the cell empty."
        ) from error
    return np.where(np.isfinite(numbers), numbers, np.nan)
