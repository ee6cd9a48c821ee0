"""How to parse a table, as far as its user says. Whatever is None is found from the table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import pandas as pd

from geoposs.errors import InputError
from geoposs.io.files import PathLike

Source: TypeAlias = PathLike | pd.DataFrame


@dataclass(frozen=True, kw_only=True)
class Options:
    price: str | None = None
    date: str | None = None
    dwelling_type: str | None = None
    sale_id: str | None = None
    area: str | None = None
    lot: str | None = None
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
    plots: bool | None = None
    #: Whether days come before months, where the cells leave that open.
    day_first: bool | None = None
    #: Whether to refuse a table that does not say where its rows are.
    needs_place: bool = True

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal option must be '.' or ',', not {self.decimal!r}.")
        if self.location_key and self.locations is None:
            raise InputError("location_key needs a table to look in. Give it as locations.")
        if self.lot and not self.plots:
            raise InputError("The lot option names the size of plots. Ask for those with plots.")
        if self.on and self.join is None:
            raise InputError("The on option needs a table to look in. Give it as join.")
