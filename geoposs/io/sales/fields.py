"""Which column holds the price, the date, the type and the area, and in which unit."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geoposs.errors import InputError
from geoposs.io.layers.coordinates import Positions
from geoposs.io.sales import vocabulary as words
from geoposs.io.sales.options import Options
from geoposs.io.sales.registers import Register
from geoposs.io.tables.cells import says, to_labels, to_text
from geoposs.io.tables.columns import find, find_all, listing, plain, require
from geoposs.io.tables.dates import to_dates
from geoposs.io.tables.numbers import CURRENCY_CODES, CURRENCY_SIGNS, decimal_mark, to_numbers

# The typical home of any town lies between these floor areas, in m².
_SMALL_HOME, _LARGE_HOME = 12.0, 500.0


@dataclass
class Fields:
    """The columns of one table under our names and in our units, with how each was understood."""

    table: pd.DataFrame
    positions: Positions
    register: Register
    options: Options
    values: pd.DataFrame = field(init=False)
    columns: dict[str, Hashable] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    currency: str | None = None

    def __post_init__(self) -> None:
        self.values = pd.DataFrame(index=range(len(self.table)))

    @property
    def decimal(self) -> str | None:
        """The decimal mark that the file shows in its coordinates."""
        if len(self.positions.columns) == 2:
            return decimal_mark(self.table[self.positions.columns[0]]) or self.register.decimal
        return self.register.decimal

    def candidates(self, role: str) -> list[pd.Series]:
        """The column named for a role, or else those with a usual name, unless they are empty."""
        if (named := getattr(self.options, role)) is not None:
            names = [require(self.table, named, role)]
        else:
            names = find_all(self.table, words.COLUMNS[role])
        return [self.table[name] for name in names if role == "price" or self.table[name].count()]

    def numbers(self, cells: pd.Series, units: dict[str, float], bare: float) -> np.ndarray:
        decimal = self.options.decimal
        return to_numbers(cells, decimal=decimal, elsewhere=self.decimal, units=units, bare=bare)


def add_price(fields: Fields) -> None:
    """Take the price of the whole home. This needs the area to have been added."""
    candidates = fields.candidates("price")
    if not candidates:
        raise InputError(
            "No column holds the price by name. Name it with the price option. "
            f"{listing(fields.table)}"
        )
    cells = min(candidates, key=lambda each: (not each.count(), bool(_per_area(each.name))))
    name = _spelling(cells.name)
    scales = (each for each, pattern in words.SCALES_IN_NAMES.items() if re.search(pattern, name))
    scale = next(scales, "")
    price = fields.numbers(cells, words.SCALES_IN_CELLS, words.SCALES[scale])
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


def add_date(fields: Fields) -> None:
    options = fields.options
    for cells in fields.candidates("date"):
        years, days, note = to_dates(
            cells, date_format=options.date_format, day_first=fields.register.day_first
        )
        # A column called month may hold 2024-03, or only the 3.
        if options.date is None and plain(cells.name) == "month" and np.isnan(years).all():
            continue
        month = find(fields.table, words.MONTH_COLUMNS)
        if np.isnat(days).all() and not note and month not in (None, cells.name):
            parts = {"year": years, "month": to_numbers(fields.table[month], decimal="."), "day": 1}
            days = pd.to_datetime(pd.DataFrame(parts), errors="coerce").to_numpy("datetime64[s]")
        fields.values["year"], fields.values["date"] = years, days
        fields.columns["date"] = cells.name
        fields.notes += filter(None, [note])
        return
    empty = find(fields.table, words.COLUMNS["date"][:-1])
    fields.notes.append(
        "The sales have no date, so all years rank together. "
        + (
            "If a column holds it, name that with the date option."
            if empty is None
            else f"Column '{empty}' is empty: check that these are sales, not asking prices."
        )
    )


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


def add_area(fields: Fields) -> None:
    """Take the floor area, in square metres."""
    told = fields.options.area_unit
    if told and not _area_unit(told):
        raise InputError(f"The area_unit option takes m2, sqft, sqyd or ping, not {told!r}.")
    in_cells = dict(words.AREA_UNITS.values())
    # Sales that were read before have their area in m² beside the column that it came from.
    is_ours = "dwelling_type" in fields.table or {"price", "year", "date"} <= set(fields.table)
    for cells in sorted(
        fields.candidates("area"), key=lambda c: not (is_ours and c.name == "area")
    ):
        unit = _area_unit(told or cells.name)
        written = _area_unit(next(iter(cells.dropna().head(1)), ""))
        areas = fields.numbers(cells, in_cells, words.AREA_UNITS[unit or written or "m²"][1])
        areas = np.where(areas > 0, areas, np.nan)
        unit = written or unit
        is_vague = fields.options.area is None and plain(cells.name) in ("area", "surface")
        if is_vague and not unit and _is_zone(cells, areas, fields.positions):
            fields.notes.append(
                f"Column '{cells.name}' seems to name a zone, so it was not taken as floor area. "
                "If it is one, name it with the area option."
            )
            continue
        if not unit and (typical := pd.Series(areas).median()) > _LARGE_HOME:
            fields.notes.append(
                f"The areas in '{cells.name}' were taken as m², but half exceed {typical:,.0f}. "
                "If they are square feet, set the area_unit option to sqft."
            )
        fields.values["area"], fields.columns["area"] = areas, cells.name
        fields.units["area"] = unit or "m²"
        return


def add_id(fields: Fields) -> None:
    for cells in fields.candidates("sale_id")[:1]:
        fields.values["sale_id"], fields.columns["sale_id"] = to_text(cells).array, cells.name


def _spelling(name: Hashable) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|SF)|_", " ", str(name))
    return spaced.lower().replace("²", "2").replace(".", "")


def _area_unit(name: Hashable) -> str | None:
    for unit, (pattern, _) in words.AREA_UNITS.items():
        if re.search(rf"(?<![a-z])(?:{pattern})(?![a-z])", _spelling(name)):
            return unit
    return None


def _per_area(name: Hashable) -> str | None:
    return "sq ft" if re.search(r"\bp?psf\b", _spelling(name)) else _area_unit(name)


def _currency(cells: pd.Series) -> str | None:
    """An ISO code where the name or the first cells give one, else their sign."""
    text = " ".join([_spelling(cells.name), *map(str, cells.head(100).dropna())]).lower()
    code = re.search(rf"(?<![a-z])[km]?({CURRENCY_CODES})(?:os?)?(?![a-z])", text)
    found = code or re.search(f"({CURRENCY_SIGNS})", text)
    return {"€": "EUR", "£": "GBP"}.get(found[1], found[1].upper()) if found else None


def _is_zone(cells: pd.Series, areas: np.ndarray, positions: Positions) -> bool:
    """Zones are words, or whole numbers that are no size for a home or that neighbours share."""
    known = areas[np.isfinite(areas)]
    if len(known) < says(cells, r"[a-z1-9]").sum() / 2 or says(cells, r"^0+[1-9]\d*$").any():
        return True
    if not len(known) or (known % 1).any():
        return False
    if not _SMALL_HOME <= np.median(known) <= 20 * _LARGE_HOME or (known < 6).mean() > 0.1:
        return True
    places = pd.DataFrame({"x": positions.x, "y": positions.y, "area": areas}).head(20_000)
    x, y, size = places.dropna().drop_duplicates(["x", "y"]).to_numpy().T
    if len(size) < 30 or np.ptp(size) == 0:
        return False
    neighbour = KDTree(np.column_stack([x, y])).query(np.column_stack([x, y]), k=2)[1][:, 1]
    return bool((size[neighbour] == size).mean() > 0.8)
