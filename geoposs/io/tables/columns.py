"""Finding a table's columns by their usual names."""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from functools import lru_cache

import pandas as pd

from geoposs.errors import InputError
from geoposs.io.tables.numbers import CURRENCY_CODES

_UNIT = re.compile(
    r"\s*[(\[].*[)\]]$|(?:[ _]in)?[ _]"
    rf"(?:k?(?:{CURRENCY_CODES}|euros?|[€£$])|k|thousands|m2|m²|sqm|sq[ _.]*ft|sf|ft2|ft²)\.?$",
    re.IGNORECASE,
)


@lru_cache(maxsize=4096)
def plain(name: Hashable) -> str:
    """A name without case, accents or punctuation: "Valeur foncière" is "valeurfonciere"."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", str(name)).casefold())


def find_all(table: pd.DataFrame, names: Iterable[str]) -> list[Hashable]:
    """The columns that bear these names, in their order, with or without a unit or format after."""
    columns: dict[str, list[Hashable]] = {}
    for column in table.columns:
        columns.setdefault(plain(column), []).append(column)
    for column in table.columns:
        columns.setdefault(plain(_UNIT.sub("", str(column))), []).append(column)
    return list(dict.fromkeys(each for name in names for each in columns.get(plain(name), [])))


def find(table: pd.DataFrame, names: Iterable[str]) -> Hashable | None:
    return next(iter(find_all(table, names)), None)


def named_like(table: pd.DataFrame, pattern: str) -> list[pd.Series]:
    """The columns whose `plain` name, less any unit, is this pattern."""
    names = (name for name in table if re.fullmatch(pattern, plain(_UNIT.sub("", str(name)))))
    return [table[name] for name in names if table[name].notna().any()]


def require(table: pd.DataFrame, name: str, role: str) -> Hashable:
    """The column that the user named for a role."""
    column = name if name in table.columns else find(table, [name])
    if column is None:
        raise InputError(f"There is no column '{name}', given as {role}. {listing(table)}")
    return column


def listing(table: pd.DataFrame) -> str:
    names = [str(name) for name in table.columns]
    return f"The columns are: {', '.join(names[:50])}{', ...' if len(names) > 50 else ''}."
