"""How some sales were read. A valuation stores it, and reads homes and later downloads alike."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import pandas as pd

from geoposs.data_schemas.sales import LOT
from geoposs.errors import InputError
from geoposs.io.sales.options import Options
from geoposs.io.sales.vocabulary import AREA_UNIT_COLUMN
from geoposs.io.tables.columns import find, named_like

#: Among the traits, this asks for the columns that help.
AUTO = "auto"
_COLUMN_OPTIONS = ("price", "date", "dwelling_type", "sale_id", "area", "lot", "x", "y")
_TABLE_OPTIONS = ("join", "locations")


@dataclass(frozen=True, kw_only=True)
class Reading:
    """Every field can be written as JSON. Sales that no reader made have the defaults."""

    # What the user asked of `read_sales`.
    #: The options of the parser that were given. A table that was given as a frame is empty text.
    options: Mapping[str, Any] = field(default_factory=dict)
    #: The conditions on the rows. None stands for some that were not recorded.
    where: Sequence[str] | None = ()
    #: The screens that are turned off.
    kept: Sequence[str] = ()

    # What it found.
    #: By role, the file's column and its unit, and the columns that name a place.
    columns: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    words: Mapping[str, Sequence[str]] = field(default_factory=dict)
    #: The columns of the coordinates, and their system where the file declares none.
    location: Sequence[str] = ()
    crs: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    currency: str | None = None
    rents: bool = False
    token_limit: float | None = None
    #: The national register that the file is from, and the credit that its licence asks for.
    register: str | None = None
    source: str | None = None

    # What the user asked of `prepare`.
    traits: Sequence[str] = ()
    dwelling_type: str | None = None
    max_distance: float | None = None

    # What it found.
    #: How the cells of some traits are read, as `patterns.traits.rule_for` describes it.
    rules: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    #: The traits that were chosen for `AUTO`.
    chosen: Sequence[str] = ()
    #: Each a `patterns.levels.Kind`: the kinds of their own, and the rows that got no weight.
    kinds: Sequence[Sequence[Any]] = ()
    unweighted: Sequence[Sequence[Any]] = ()

    @classmethod
    def of(cls, record: Mapping[str, Any]) -> Self:
        """From a mapping that may hold more, such as ``attrs["read"]``."""
        return cls(**{f.name: record[f.name] for f in fields(cls) if f.name in record})

    @property
    def stored_columns(self) -> list[str]:
        """Those of the sales, beside ours, that are needed to prepare them again."""
        marking = (kind[0] for kind in (*self.kinds, *self.unweighted))
        lot = [LOT] * bool(self.options.get("plots"))
        return list(dict.fromkeys([*self.traits, *self.chosen, *marking, *lot]))

    def options_for(self, table: pd.DataFrame, given: Options) -> Options:
        """`given`, with its gaps filled from this reading as far as `table` has its columns."""
        found: dict[str, Any] = {"decimal": self.decimal, "day_first": self.day_first}
        named = {role: self.options.get(role) for role in _COLUMN_OPTIONS}
        named |= {role: self.columns.get(role) for role in ("area", "dwelling_type", "date")}
        found |= {role: find(table, [name]) for role, name in named.items() if name}
        if found.get("area") and not given.area and not named_like(table, AREA_UNIT_COLUMN):
            found["area_unit"] = self.units.get("area")
        if self.options.get("plots"):
            lot = find(table, [self.columns.get(LOT, LOT), LOT])
            found |= {"plots": True, "lot": found.get("lot") or lot}
        place = [find(table, [name]) for name in self.location]
        if len(place) == 2 and all(place) and not (given.x or given.y):
            found |= {"x": place[0], "y": place[1], "crs": self.crs}
        for role, names in self.words.items():
            if hasattr(given, role) and all(find(table, [name]) for name in names):
                found[role] = ",".join(names)
        return replace(given, **{k: v for k, v in found.items() if getattr(given, k) is None})

    def file_options(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """`given`, and the options that a later download needs before its columns are seen."""
        options = {k: v for k, v in self.options.items() if k not in (*_COLUMN_OPTIONS, "crs")}
        options = {k: v for k, v in options.items() if k not in ("area_unit", *self.words)}
        if "locations" in options and not self.location:  # they describe that table
            options |= {k: v for k, v in self.options.items() if k in ("x", "y", "crs")}
        options |= {name: option for name, option in given.items() if option is not None}
        options["plots"] = bool(options.get("plots") or self.options.get("plots")) or None
        for name in _TABLE_OPTIONS:
            if isinstance(table := options.get(name), str) and not table:
                raise InputError(
                    f"The first sales were read with a frame as their {name} option, which is not "
                    "stored. Give that option again."
                )
        return options


def recorded(options: Options) -> dict[str, Any]:
    """The options that were given, as JSON can hold them."""

    def plain(name: str, option: Any) -> Any:
        if name in _TABLE_OPTIONS:
            return "" if isinstance(option, pd.DataFrame) else os.fspath(option)
        if isinstance(option, list | tuple):
            return list(option)
        return option if isinstance(option, bool) else str(option)

    given = {k: v for k, v in vars(options).items() if k not in ("day_first", "needs_place")}
    return {name: plain(name, option) for name, option in given.items() if option is not None}
