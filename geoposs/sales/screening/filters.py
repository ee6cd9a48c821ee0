"""The user's own conditions, such as ``town=Leeds|York`` and ``year>=2020``."""

import operator
import re
from collections.abc import Hashable, Iterator, Sequence

import numpy as np
import pandas as pd

from geoposs.errors import InputError
from geoposs.io.sales.fields import Fields
from geoposs.io.tables.cells import TEXT, fold, to_text
from geoposs.io.tables.columns import find, require
from geoposs.io.tables.dates import to_dates
from geoposs.io.tables.numbers import to_numbers

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def checked_conditions(where: str | Sequence[str] | None) -> list[str]:
    conditions = [where] if isinstance(where, str) else list(where or ())
    for condition in conditions:
        if not isinstance(condition, str) or len(_parts(condition)) < 3:
            raise InputError(
                f"The where option takes conditions such as 'town=Leeds|York' or 'year>=2020', "
                f"not {condition!r}."
            )
    return conditions


def failing(fields: Fields, where: Sequence[str]) -> Iterator[tuple[Hashable, np.ndarray]]:
    """For each condition, its column and the rows that do not meet it."""
    for condition in where:
        name, sign, value = _parts(condition)
        # Sales that were read before have our name for the file's column, or a new one for it.
        ours = name if name in fields.table else fields.aliases.get(name, name)
        if ours in fields.values:
            cells = fields.values[ours]
        else:
            renamed = None if name in fields.table else find(fields.table, [f"{name}_in_file"])
            cells = fields.table[renamed or require(fields.table, name, "where")]
        yield name, ~_meets(cells, sign, value, fields.options.decimal)


def _parts(condition: str) -> list[str]:
    return [
        part.strip().strip("`'\"") for part in re.split(r"(==?|!=|<=?|>=?)", condition, maxsplit=1)
    ]


def _meets(cells: pd.Series, sign: str, value: str, decimal: str | None) -> np.ndarray:
    choices = [each.strip("'\" ") for each in value.split("|")]
    if "" in choices and sign not in _ORDERS:  # which stands for an empty cell
        others, is_met = "|".join(filter(None, choices)), to_text(cells).isna().to_numpy()
        is_met = is_met | (_meets(cells, "=", others, decimal) if others else False)
        return is_met == (sign != "!=")
    wanted = pd.Series(choices, dtype=TEXT)
    numbers = to_numbers(wanted, decimal=".")
    if cells.dtype.kind == "M" or (sign in _ORDERS and np.isnan(numbers).any()):
        bounds, found = to_dates(wanted).days, to_dates(cells).days
    elif sign in _ORDERS or cells.dtype.kind in "fiu":
        bounds, found = numbers, to_numbers(cells, decimal=decimal)
    else:
        bounds, found = fold(wanted).to_numpy(), fold(to_text(cells)).fillna("")
    if pd.isna(bounds).any():
        raise InputError(
            f"The where option cannot compare '{cells.name}' with {value!r}. Give one condition "
            "at a time, with a number or a date such as 2024-01-31."
        )
    if sign in _ORDERS:
        return _ORDERS[sign](found, bounds[0])
    return pd.Series(found).isin(bounds).to_numpy() == (sign != "!=")
