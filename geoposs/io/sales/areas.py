"""Which column holds the floor area, and in which unit."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geoposs.errors import InputError
from geoposs.io.layers.coordinates import Positions
from geoposs.io.sales import vocabulary as words
from geoposs.io.sales.fields import Fields, area_unit, spelling
from geoposs.io.tables.cells import BLANKS, row_name, says, to_text
from geoposs.io.tables.columns import named_like, plain
from geoposs.io.tables.numbers import to_numbers
from geoposs.io.tables.stand_ins import stand_ins

#: The typical home of any town lies between these floor areas, in m².
SMALL_HOME, LARGE_HOME = 12.0, 500.0
SIZES = {unit: size for unit, (_, size) in words.AREA_UNITS.items()}


def add_area(fields: Fields) -> None:
    """Take the floor area, in square metres. A zero stays, for the caller to judge."""
    told = fields.options.area_unit
    if told and not area_unit(told):
        raise InputError(f"The area_unit option takes m2, sqft, sqyd or ping, not {told!r}.")
    # Sales that were read before have their area in m² beside the column that it came from.
    is_ours = "dwelling_type" in fields.table or {"price", "year", "date"} <= set(fields.table)
    usual = sorted(fields.candidates("area"), key=lambda c: not (is_ours and c.name == "area"))
    for cells in usual:
        if _take(fields, cells):
            return
    if len(others := list(_likely(fields, [cells.name for cells in usual]))) == 1:
        _take(fields, others[0])


def add_lot(fields: Fields) -> None:
    """Take the size of the land, in square metres. With no unit, it has that of the floor area."""
    for cells in fields.candidates("lot")[:1]:
        if plain(cells.name) == "lot" and not (
            fields.options.lot or "dwelling_type" in fields.table
        ):
            continue  # a lot's number in the cadastre
        name, usual = spelling(cells.name), SIZES[fields.units.get("area", "m²")]
        named = [
            size for unit, size in words.LOT_UNITS.items() if re.search(rf"\b(?:{unit})\b", name)
        ]
        bare = SIZES[unit] if (unit := area_unit(cells.name)) else next(iter(named), usual)
        marks = {"decimal": fields.options.decimal, "elsewhere": fields.decimal}
        units = dict(words.AREA_UNITS.values()) | words.LOT_UNITS
        lot = to_numbers(cells, **marks, units=units, bare=bare)
        fields.values["lot"], fields.columns["lot"] = np.where(lot > 0, lot, np.nan), cells.name


def in_square_metres(cells: pd.Series, unit: str) -> np.ndarray:
    """Areas that are in `unit` unless their cell names another."""
    return to_numbers(cells, decimal=".", units=dict(words.AREA_UNITS.values()), bare=SIZES[unit])


def _take(fields: Fields, cells: pd.Series) -> bool:
    areas, unit = _measured(fields, cells)
    if fields.options.area is None:
        is_vague = plain(cells.name) in ("area", "surface") and not unit
        doubt = "seems to name a zone" * (is_vague and _is_zone(cells, areas, fields.positions))
        if doubt := "is partly in hectares or acres" if _is_land(fields, cells) else doubt:
            fields.notes.append(
                f"Column '{cells.name}' {doubt}, so it was not taken as floor area. "
                "If it is one, name it with the area option."
            )
            return False
    if not unit and fields.are_sales and (typical := _typical(areas)) > LARGE_HOME:
        unit, areas = "sq ft", areas * SIZES["sq ft"]
        fields.notes.append(
            f"Half the areas in '{cells.name}' exceed {typical:,.0f}, so they were taken as square "
            "feet. To say which unit they are in, set the area_unit option to sqft or m2."
        )
    unit = unit or "m²"
    lost = np.isnan(areas) & cells.notna().to_numpy() & ~to_text(cells).str.lower().isin(BLANKS)
    unknown = stand_ins((areas[areas > 0] / SIZES[unit]).round(6))
    is_stand_in = np.isin((areas / SIZES[unit]).round(6), unknown)
    for rows, fault in ((lost, "cannot be read"), (is_stand_in, "stand for an unknown one")):
        for label, cell in cells[np.asarray(rows)].head(1).items():
            fields.notes.append(
                f"{rows.sum():,} of the areas in '{cells.name}' {fault}, such as '{cell}' in "
                f"{row_name(cells, label)}, and were left empty."
            )
    fields.values["area"] = np.where(is_stand_in, np.nan, areas)
    fields.columns["area"], fields.units["area"] = cells.name, unit
    return True


def _measured(fields: Fields, cells: pd.Series) -> tuple[np.ndarray, str | None]:
    """Areas in m², by the unit in their cell, in a column of units, in the options or the name."""
    unit = area_unit(fields.options.area_unit or cells.name)
    written = area_unit(next(iter(cells.dropna().head(1)), ""))
    areas = fields.numbers(cells, dict(words.AREA_UNITS.values()), SIZES[unit or written or "m²"])
    if not (unit or written):
        for units in named_like(fields.table, words.AREA_UNIT_COLUMN)[:1]:
            found = units.map(area_unit, na_action="ignore").astype(object)
            areas = areas * found.map(SIZES).astype(float).fillna(1).to_numpy()
            unit = next(iter(found.mode()), None)
    return areas, written or unit


def _typical(areas: np.ndarray) -> float:
    return float(np.median(areas[areas > 0])) if (areas > 0).any() else np.nan


def _is_land(fields: Fields, cells: pd.Series) -> bool:
    beside = named_like(fields.table, words.AREA_UNIT_COLUMN)
    return bool(
        re.search(rf"\b(?:{words.LAND_UNITS})\b", spelling(cells.name))
        or says(cells, rf"\d ?(?:{words.LAND_UNITS})$").mean() > 0.01
        or any(says(units, rf"^(?:{words.LAND_UNITS})$").any() for units in beside)
    )


def _likely(fields: Fields, tried: list) -> Iterator[pd.Series]:
    """Columns whose name speaks of an area or its unit, and whose cells are the sizes of homes."""
    for name, cells in fields.table.items():
        if name in tried or re.search(words.NOT_FLOOR, spelling(name)) or cells.dtype.kind in "bM":
            continue
        if not (area_unit(name) or re.search(words.AREA_IN_NAME, spelling(name).replace("ä", "a"))):
            continue
        try:
            areas, unit = _measured(fields, cells)
        except InputError:  # in doubt, and nobody asked for it
            continue
        is_sized = 2 * SMALL_HOME <= _typical(areas) <= LARGE_HOME and (areas > 0).mean() > 0.5
        if is_sized and (unit or not _is_zone(cells, areas, fields.positions)):
            yield cells


def _is_zone(cells: pd.Series, areas: np.ndarray, positions: Positions) -> bool:
    """Zones are words, or whole numbers that are no size for a home or that neighbours share."""
    known = areas[areas > 0]
    if len(known) < says(cells, r"[a-z1-9]").sum() / 2 or says(cells, r"^0+[1-9]\d*$").any():
        return True
    if not len(known) or (known % 1).any():
        return False
    if not SMALL_HOME <= np.median(known) <= 20 * LARGE_HOME or (known < 6).mean() > 0.1:
        return True
    places = pd.DataFrame({"x": positions.x, "y": positions.y, "area": areas}).head(20_000)
    x, y, size = places.query("area > 0").dropna().drop_duplicates(["x", "y"]).to_numpy().T
    if len(size) < 30 or np.ptp(size) == 0:
        return False
    neighbour = KDTree(np.column_stack([x, y])).query(np.column_stack([x, y]), k=2)[1][:, 1]
    return bool((size[neighbour] == size).mean() > 0.8)
