"""The options of the readers, checked before any file is opened."""

import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from geoposs.errors import InputError
from geoposs.io.files import PathLike
from geoposs.io.sales.vocabulary import AREA_UNIT_COLUMN
from geoposs.io.tables.cells import TEXT, fold, to_text
from geoposs.io.tables.columns import find, named_like, require
from geoposs.io.tables.dates import to_dates
from geoposs.io.tables.numbers import to_numbers

Source: TypeAlias = PathLike | pd.DataFrame

#: The screens that `keep` can turn off.
SCREENS = (
    *("duplicates", "listings", "token-prices", "impossible-dates", "not-market", "part-shares"),
    *("not-homes", "off-plan", "several-parcels", "vague-locations", "cancelled"),
    "other-markets",
)
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True, kw_only=True)
class Options:
    price: str | None = None
    date: str | None = None
    dwelling_type: str | None = None
    sale_id: str | None = None
    area: str | None = None
    x: str | None = None
    y: str | None = None
    crs: object = None
    address: str | None = None
    street: str | None = None
    number: str | None = None
    zone: str | None = None
    join: Source | None = None
    on: str | Sequence[str] | None = None
    locations: Source | None = None
    location_key: str | Sequence[str] | None = None
    decimal: str | None = None
    encoding: str | None = None
    date_format: str | None = None
    area_unit: str | None = None
    where: str | Sequence[str] | None = None
    keep: str | Sequence[str] | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal option must be '.' or ',', not {self.decimal!r}.")
        if self.location_key and self.locations is None:
            raise InputError("location_key needs a table to look in. Give it as locations.")
        if self.on and self.join is None:
            raise InputError("The on option needs a table to look in. Give it as join.")
        if unknown := sorted(self.screens_off - {"all", *SCREENS}):
            raise InputError(
                f"There is no screen {unknown[0]!r} to turn off. The keep option takes "
                f"{', '.join(SCREENS)}, or all."
            )
        for condition in _listed(self.where):
            if not isinstance(condition, str) or len(_parts(condition)) < 3:
                raise InputError(
                    f"The where option takes conditions such as 'town=Leeds|York' or 'year>=2020', "
                    f"not {condition!r}."
                )

    @property
    def screens_off(self) -> set[str]:
        names = set(re.findall(r"[^,\s]+", ",".join(_listed(self.keep)).replace("_", "-").lower()))
        return names | set(SCREENS) if "all" in names else names

    def like(self, reading: Mapping[str, Any], table: pd.DataFrame) -> "Options":
        """With the gaps filled from an earlier `reading`, as far as the table has its columns."""
        found: dict[str, Any] = {
            role: column
            for role, name in reading.get("columns", {}).items()
            if role in ("area", "dwelling_type") and (column := find(table, [name]))
        }
        if "area" in found and self.area is None and not named_like(table, AREA_UNIT_COLUMN):
            found["area_unit"] = reading.get("units", {}).get("area")
        place = [find(table, [name]) for name in reading.get("location", ())]
        if len(place) == 2 and all(place) and not (self.x or self.y):
            found |= {"x": place[0], "y": place[1], "crs": reading.get("crs")}
        for role, names in reading.get("words", {}).items():
            if hasattr(self, role) and all(find(table, [name]) for name in names):
                found[role] = ",".join(names)
        found["decimal"] = reading.get("decimal")
        return replace(self, **{k: v for k, v in found.items() if getattr(self, k) is None})

    def wanted(self, table: pd.DataFrame, values: pd.DataFrame) -> np.ndarray:
        """The rows that meet every `where` condition, on a parsed column or else the file's."""
        wanted = np.full(len(table), True)
        for condition in _listed(self.where):
            name, sign, value = _parts(condition)
            cells = values[name] if name in values else table[require(table, name, "where")]
            wanted &= _meets(cells, sign, value, self.decimal)
        return wanted


def _listed(given: str | Sequence[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


def _parts(condition: str) -> list[str]:
    return [
        part.strip().strip("`'\"") for part in re.split(r"(==?|!=|<=?|>=?)", condition, maxsplit=1)
    ]


def _meets(cells: pd.Series, sign: str, value: str, decimal: str | None) -> np.ndarray:
    wanted = pd.Series([each.strip("'\" ") for each in value.split("|")], dtype=TEXT)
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
