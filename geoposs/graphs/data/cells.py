"""Reading a column whose cells are values, sets of values or unknown."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from geoposs.errors import InputError, LimitError, warn
from geoposs.graphs.limits import MAX_VALUES, listing

COLLECTIONS = (set, frozenset, list, tuple, range, np.ndarray)
NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


@dataclass(frozen=True)
class Column:
    """One attribute of a table. Each distinct cell is read once; rows point to their cell."""

    domain: tuple[Any, ...]
    masks: list[int]  # per distinct cell: bit i is set if it allows domain[i]
    codes: np.ndarray  # per row: a position in `masks`
    strangers: tuple[Any, ...] = ()  # values outside the domain, whose cells were made unknown

    def members(self) -> np.ndarray:
        """Return, for each distinct cell and each value, whether the cell allows the value."""
        values = range(len(self.domain))
        return np.array([[mask >> value & 1 for value in values] for mask in self.masks], bool)

    def single_values(self) -> np.ndarray:
        """Return, for each row, the position of the one value that it allows, or -1."""
        singles = [mask.bit_length() - 1 if mask.bit_count() == 1 else -1 for mask in self.masks]
        return np.array(singles)[self.codes]


def read_cell(cell: Any, unknown: Any) -> list[Any] | None:
    """Return the values that a cell allows, or None if it is unknown.

    >>> read_cell("{red, green}", "?")
    ['red', 'green']
    """
    if isinstance(cell, str):
        cell = cell.strip()
        if cell.startswith("{") and cell.endswith("}"):
            parts = (part.strip().strip("'\"") for part in re.split("[,;|]", cell[1:-1]))
            cell = [part for part in parts if part]
    values = [plain(value) for value in (cell if isinstance(cell, COLLECTIONS) else [cell])]
    if any(pd.isna(value) is True or value in ("", unknown) for value in values):
        return None
    return values


def read_column(
    name: Hashable, cells: pd.Series, unknown: Any, domain: Sequence[Any] | None = None
) -> Column:
    """Encode a column over `domain`: by default its categories, or else its sorted values."""
    codes, distinct = _factorize(name, cells)
    if domain is None and len(distinct) > MAX_VALUES:
        # A column of identifiers is refused on a sample, before all of it has been read.
        _check_size(name, _values_in(read_cell(c, unknown) for c in distinct[: 2 * MAX_VALUES]))
    allowed = [read_cell(cell, unknown) for cell in distinct]
    if [] in allowed:
        row = cells.index[codes == allowed.index([])].tolist()[0]
        raise InputError(
            f"Column {name!r} holds an empty set in row {row!r}. "
            f"Give at least one value, or {unknown!r} if the value is unknown."
        )
    if domain is None and isinstance(cells.dtype, pd.CategoricalDtype):
        domain = _values_in(read_cell(cell, unknown) for cell in cells.cat.categories)
    elif domain is None:
        domain = sorted(_values_in(allowed), key=_natural_order)
        _warn_of_spellings(name, domain)
    _check_size(name, domain)

    bit = {value: 1 << position for position, value in enumerate(domain)}
    everything = (1 << len(domain)) - 1
    masks = [
        sum({bit[value] for value in values}) if values and bit.keys() >= {*values} else everything
        for values in allowed
    ]
    strangers = tuple(value for value in _values_in(allowed) if value not in bit)
    return Column(tuple(domain), masks, codes, strangers)


def _factorize(name: Hashable, cells: pd.Series) -> tuple[np.ndarray, list[Any]]:
    if cells.dtype == object:
        cells = cells.map(lambda cell: tuple(cell) if isinstance(cell, COLLECTIONS) else cell)
    try:
        codes, distinct = cells.array.factorize()
    except TypeError as error:
        raise InputError(
            f"Column {name!r} holds something that is neither a value nor a set of values "
            f"({error}). Use text, numbers, or sets of them."
        ) from error
    # Missing cells have the code -1, which points to the None added here.
    return codes % (len(distinct) + 1), [*distinct.tolist(), None]


def plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value


def _values_in(cells: Iterable[list[Any] | None]) -> list[Any]:
    return list(dict.fromkeys(value for values in cells for value in values or ()))


def _natural_order(value: Any) -> tuple[bool, float, str]:
    """Sort numbers by size, also where a file gave them as text, and the rest as text."""
    is_number = isinstance(value, Real) or (isinstance(value, str) and NUMBER.fullmatch(value))
    return not is_number, float(value) if is_number else 0.0, str(value)


def _warn_of_spellings(name: Hashable, domain: Sequence[Any]) -> None:
    """Case can carry meaning, as in the genotypes Aa and AA, so such values are not merged."""
    seen: dict[str, Any] = {}
    for value in domain:
        if (first := seen.setdefault(_spelling(value), value)) != value:
            warn(
                f"Column {name!r} holds both {first!r} and {value!r}, which count as different "
                "values. If they mean the same, write them alike."
            )
            return


def _spelling(value: Any) -> str:
    text = unicodedata.normalize("NFKC", str(value)).casefold().rstrip(".")
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", text)


def _check_size(name: Hashable, values: Sequence[Any]) -> None:
    if len(values) > MAX_VALUES:
        raise LimitError(
            f"Column {name!r} has more than {MAX_VALUES:,} different values "
            f"({listing(values[:3])}, ...). Cut a measurement into a few bins (pandas.qcut), "
            "and leave out identifiers."
        )
