"""A table's columns under our names, and which of them hold the price, the type and the deed."""

import re
import unicodedata
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from geoposs.data_schemas.ranges import range_columns
from geoposs.errors import InputError
from geoposs.io.layers.coordinates import Positions
from geoposs.io.sales import vocabulary as words
from geoposs.io.sales.addresses import Words
from geoposs.io.sales.bands import ROLES, numbers_or_ranges
from geoposs.io.sales.options import Options
from geoposs.io.sales.registers import Register
from geoposs.io.tables.cells import TEXT, distinct_texts, says, to_labels
from geoposs.io.tables.columns import find_all, listing, plain, require
from geoposs.io.tables.numbers import CURRENCY_CODES, CURRENCY_SIGNS, decimal_mark, to_numbers

_DIGITS_OF_A_SUM = 5


@dataclass
class Fields:
    """The columns of one table under our names and in our units, with how each was understood."""

    table: pd.DataFrame
    positions: Positions
    register: Register
    options: Options
    #: False for homes to be valued, whose typical floor area need not be that of a town.
    are_sales: bool = True
    place: Words = field(default_factory=lambda: Words({}, {}))
    joined: dict[str, Any] | None = None
    values: pd.DataFrame = field(init=False)
    is_plot: np.ndarray = field(init=False)
    columns: dict[str, Hashable] = field(default_factory=dict)
    #: The roles of columns that the table had when it was first read, and has no longer.
    aliases: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    currency: str | None = None
    day_first: bool | None = None
    #: Whether the rows of one deed can be told, by a number or by the register's rules.
    joins_deeds: bool = False
    #: By column of the file, the two bounds of each of its ranges, as multiples of the stand-in.
    ranges: dict[Hashable, np.ndarray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.values = pd.DataFrame(index=range(len(self.table)))
        self.is_plot = np.full(len(self.table), False)

    @property
    def decimal(self) -> str | None:
        """The decimal mark that the file shows in its coordinates, or else in its prices."""
        if len(self.positions.columns) == 2:
            return decimal_mark(self.table[self.positions.columns[0]]) or self.register.decimal
        prices = self.table.get(self.columns.get("price"), pd.Series()).head(100)
        texts = (cell for cell in prices.tolist() if isinstance(cell, str))
        marks = {mark for text in texts for mark in re.findall(r"\d([.,])\d\d?\D*$", text)}
        return marks.pop() if len(marks) == 1 else self.register.decimal

    @property
    def is_placed(self) -> np.ndarray:
        """A postcode or a town alone is a place only in a file that has nothing better."""
        known = self.positions.known
        rough = () if known.any() else ("postcode", "town")
        return known | self.place.any_of("address", "street", "zone", *rough)

    @property
    def has_days(self) -> np.ndarray:
        """The rows that are dated to the day, in a file that does not give only months."""
        if "date" not in self.values or (self.values["date"].dropna().dt.day == 1).all():
            return np.full(len(self.table), False)
        return self.values["date"].notna().to_numpy()

    def bounds(self) -> dict[str, np.ndarray]:
        """``price_low``, ``area_high`` and so on, for the roles that have ranges."""
        found: dict[str, np.ndarray] = {}
        for role in ROLES:
            multiples = self.ranges.get(self.columns.get(role))
            if multiples is not None and np.isfinite(multiples).any():
                ends = (multiples * self.values[role].to_numpy()).round(9)
                found |= dict(zip(range_columns([role]), ends, strict=True))
        return found

    def candidates(self, role: str) -> list[pd.Series]:
        """The column named for a role, or else those with a usual name, unless they are empty."""
        if (named := getattr(self.options, role)) is not None:
            names = [require(self.table, named, role)]
        else:
            names = find_all(self.table, words.COLUMNS[role])
        return [self.table[name] for name in names if role == "price" or self.table[name].count()]

    def numbers(self, cells: pd.Series, units: dict[str, float], bare: float) -> np.ndarray:
        marks = {"decimal": self.options.decimal, "elsewhere": self.decimal}
        parse = partial(to_numbers, **marks, units=units, bare=bare)
        numbers, self.ranges[cells.name] = numbers_or_ranges(self.table, cells, parse)
        return numbers


def add_price(fields: Fields) -> None:
    """Take the price of the whole home. This needs the area to have been added."""
    candidates = fields.candidates("price")
    if not candidates:
        raise InputError(
            "No column holds the price by name. Name it with the price option. "
            f"{listing(fields.table)}"
        )
    cells = min(candidates, key=lambda each: (not each.count(), bool(_per_area(each.name))))
    name, scale = spelling(cells.name), scale_in(cells.name)
    price = fields.numbers(cells, words.SCALES_IN_CELLS, words.SCALES[scale])
    if np.isfinite(price).sum() < cells.count() / 2:
        bare, around = _without_label(cells)
        price = fields.numbers(bare, words.SCALES_IN_CELLS, words.SCALES[scale])
        name = f"{name} {around}"
    unit = [f"in {scale}"] if scale else []
    if per := _per_area(cells.name):
        unit.append(f"per {per}")
        if fields.options.price is None and "area" in fields.values:
            price = price * fields.values["area"].to_numpy() / words.AREA_UNITS[per][1]
            unit.append("and multiplied by the floor area")
        else:
            fields.notes.append(
                f"'{cells.name}' is a price per {per}, so every value will be one too."
            )
    if re.search(words.ASKING_PRICE, name):
        fields.notes.append(f"'{cells.name}' seems to hold asking prices, not prices paid.")
    fields.values["price"], fields.columns["price"] = price, cells.name
    fields.currency = _currency(cells) or fields.register.currency
    if unit:
        fields.units["price"] = " ".join(unit)


def scale_in(name: Hashable) -> str:
    """The key of `SCALES` that a column's name gives its money, such as "thousands" for k€."""
    patterns = words.SCALES_IN_NAMES.items()
    return next((each for each, pattern in patterns if re.search(pattern, spelling(name))), "")


def _without_label(cells: pd.Series) -> tuple[pd.Series, str]:
    """Prices without the words that nearly all of them have around them, and those words."""
    codes, texts = distinct_texts(cells)
    parts = texts.astype(object).str.extract(r"^([^\d€£$¥]*)(.*\d)(\D*)$")
    # A word after a small number may be a scale that we do not know.
    is_large = parts[1].str.count(r"\d").median() >= _DIGITS_OF_A_SUM
    found = []
    for end in (0, 2) if is_large else (0,):
        label = parts[end].str.strip().str.casefold()
        if label.count() and (is_usual := label == label.mode()[0])[label.notna()].mean() >= 0.8:
            found.append(label.mode()[0])
            parts[end] = parts[end].mask(is_usual, "")
    bare = (parts[0] + parts[1] + parts[2]).fillna(texts.astype(object)).astype(TEXT)
    return bare.iloc[codes].set_axis(cells.index).rename(cells.name), " ".join(found)


def add_type(fields: Fields) -> None:
    for cells in fields.candidates("dwelling_type"):
        if fields.options.dwelling_type is None and is_about_something_else(cells):
            continue
        names = fields.register.type_names
        labels = to_labels(cells).map(lambda code, names=names: names.get(code, code))
        fields.values["dwelling_type"], fields.columns["dwelling_type"] = labels.array, cells.name
        return


def is_about_something_else(cells: pd.Series) -> bool:
    """A column called just "type" may be a geocoder's, or say what kind of deal it was."""
    return plain(cells.name) == "type" and says(cells, words.OTHER_TYPES).sum() > cells.count() / 3


def spelling(name: Hashable) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|SF)|_", " ", str(name))
    return unicodedata.normalize("NFKC", spaced).lower().replace(".", "")


def area_unit(name: Hashable) -> str | None:
    for unit, (pattern, _) in words.AREA_UNITS.items():
        if re.search(rf"(?:(?<![a-z])|(?=sq))(?:{pattern})(?![a-z])", spelling(name)):
            return unit
    return None


def _per_area(name: Hashable) -> str | None:
    return "sq ft" if re.search(r"\bp?psf\b", spelling(name)) else area_unit(name)


def _currency(cells: pd.Series) -> str | None:
    """An ISO code where the name or the first cells give one, else their sign."""
    text = " ".join([spelling(cells.name), *map(str, cells.head(100).dropna())]).lower()
    code = re.search(rf"(?<![a-z])[km]?({CURRENCY_CODES})(?:os?)?(?![a-z])", text)
    found = code or re.search(f"({CURRENCY_SIGNS})", text)
    found = found or re.search("([円원])(?!.*[a-z])", text)
    return (
        {"円": "JPY", "원": "KRW", "€": "EUR", "£": "GBP"}.get(found[1], found[1].upper())
        if found
        else None
    )
