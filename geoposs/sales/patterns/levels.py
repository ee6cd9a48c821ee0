"""Any column as a few levels, or as the terms of a regression, whatever its language."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

_MOST_LEVELS, _FEWEST_ROWS = 30, 3
# A number with more values than this is a measure, of which a rare value marks nothing.
_MOST_CODES, _RARE = 12, 0.02
# Even among identifiers, a value that this share of the rows have is a level.
_HEAP = 0.2
_KNOTS = (0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 1)


class Levels(NamedTuple):
    """The commonest level comes first. Empty text is an empty cell, and None is any other cell."""

    codes: np.ndarray
    texts: list[str | None]

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.texts))

    def dummies(self) -> np.ndarray:
        """A column for each level but the commonest."""
        return (self.codes[:, None] == np.arange(1, len(self.texts))).astype(float)


class Kind(NamedTuple):
    """The rows whose cell in `column` is one of `values`, or with `invert` is none of them."""

    column: str
    values: Sequence[str]
    invert: bool = False

    @classmethod
    def of(cls, column: str, levels: Levels, chosen: np.ndarray) -> "Kind":
        invert = any(text is None for text, c in zip(levels.texts, chosen, strict=True) if c)
        texts = (text for text, c in zip(levels.texts, chosen, strict=True) if c != invert)
        return cls(column, [text for text in texts if text is not None], invert)

    def marks(self, cells: pd.Series) -> np.ndarray:
        if cells.dtype.kind in "iuf":
            numbers = pd.to_numeric(pd.Series(self.values, dtype=object), errors="coerce")
            found = cells.isin(numbers.dropna()) | (cells.isna() & ("" in self.values))
            return found.to_numpy(bool) != self.invert
        codes, texts = _distinct(cells)
        wanted = {value.casefold() for value in self.values}
        return np.array([text.casefold() in wanted for text in texts])[codes] != self.invert

    @property
    def cells(self) -> str:
        """In words, such as "'gift' or 'loan'"."""
        if list(self.values) == [""]:
            return "filled" if self.invert else "empty"
        listed = " or ".join(f"'{each}'" if each else "empty" for each in self.values[:4])
        return "not " * self.invert + listed + " or the like" * (len(self.values) > 4)

    @property
    def without(self) -> str:
        """The condition for the where option that leaves these rows out."""
        return f"{self.column}{'=' if self.invert else '!='}{'|'.join(self.values)}"


def levels_of(cells: pd.Series) -> Levels:
    """Cells that differ only in letter case or surrounding spaces are one level."""
    fewest = _FEWEST_ROWS
    if cells.dtype.kind in "iuf":
        codes, distinct = pd.factorize(
            cells.to_numpy(float, na_value=np.nan), use_na_sentinel=False
        )
        fewest = max(fewest, int(_RARE * len(cells)) * (len(distinct) > _MOST_CODES))
    else:
        codes, texts = _distinct(cells)
        same = pd.factorize(np.array([text.casefold() for text in texts], object))[0]
        codes, distinct = (
            same[codes],
            np.array(texts, object)[np.unique(same, return_index=True)[1]],
        )
    counts, is_empty = (
        np.bincount(codes, minlength=len(distinct)),
        pd.isna(distinct) | (distinct == ""),
    )
    common = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
    common = common[counts[common] >= np.where(is_empty[common], _FEWEST_ROWS, fewest)]
    if 2 * counts[common[~is_empty[common]]].sum() < counts[~is_empty].sum() > len(cells) / 2:
        common = common[is_empty[common] | (counts[common] >= _HEAP * len(cells))]  # an identifier
    level = np.full(len(distinct), len(common))
    level[common] = np.arange(len(common))
    labels = [*("" if is_empty[at] else _text(distinct[at]) for at in common), None]
    counts = np.bincount(level[codes], minlength=len(labels))
    order = np.argsort(-counts, kind="stable")
    return Levels(np.argsort(order)[level[codes]], [labels[at] for at in order if counts[at]])


def is_measure(cells: pd.Series) -> bool:
    return cells.dtype.kind in "iuf" and cells.nunique() > _MOST_CODES


def basis_of(cells: pd.Series) -> np.ndarray:
    """A linear spline for a measure, with a term for its gaps. Dummies for anything else."""
    if cells.dtype.kind == "M":
        cells = cells.dt.year + cells.dt.dayofyear / 365
    if not is_measure(cells):
        return levels_of(cells).dummies()
    numbers = cells.to_numpy(float, na_value=np.nan)
    is_gap = ~np.isfinite(numbers)
    knots = np.unique(np.quantile(numbers[~is_gap], _KNOTS, method="nearest"))
    filled = np.where(is_gap, np.median(numbers[~is_gap]), numbers)
    return np.column_stack([hats(filled, knots)[:, 1:], is_gap])


def hats(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """The basis of linear splines, with a column for each knot."""
    return np.column_stack([np.interp(values, knots, one) for one in np.eye(len(knots))])


def _distinct(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Codes into the distinct cells as text. The last is empty, so that -1 finds it."""
    cells = cells.map(str, na_action="ignore") if cells.dtype == object else cells  # lists, too
    codes, distinct = pd.factorize(cells)
    return codes, [*map(_text, distinct.tolist()), ""]


def _text(cell: object) -> str:
    return str(cell).strip().removesuffix(".0")
