"""Homes to be valued, read as the sales were. One bad cell costs one row."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from geoposs.data_schemas.ranges import range_columns, with_stand_ins
from geoposs.data_schemas.sales import AREA, KIND, ORDINARY, TYPE
from geoposs.errors import InputError, warn
from geoposs.io.sales.areas import SIZES, in_square_metres
from geoposs.io.sales.registers import PRICE_PAID_TYPES
from geoposs.io.tables.cells import BLANKS, TEXT, fold, to_text
from geoposs.io.tables.dates import to_dates
from geoposs.io.tables.ranges import with_ranges
from geoposs.sales.frames import with_our_names
from geoposs.sales.patterns.levels import Kind
from geoposs.sales.patterns.markets import kinds_of
from geoposs.sales.patterns.traits import as_numbers, by_rule
from geoposs.sales.record import Reading
from geoposs.streets.dates import as_dates, dates_of

# Real homes reach three times the 99.9th percentile of the sold areas. Square feet multiply by 11.
_BEYOND_ANY_HOME = 5.0
# With at least 3 or 10 homes, the unit is wrong if most lie beyond the sold areas by this factor.
_BEYOND_BY_COUNT = {3: 3.0, 10: 1.0}
_NO_NUMBER = "area is no number, so not valued"


class Sold(NamedTuple):
    """What a market knows of the homes that it was fitted to."""

    #: The columns that it reads, and those of them that are numbers.
    traits: Sequence[str]
    numbers: Sequence[str]
    types: Sequence[str] = ()
    #: A sample of the floor areas, and the least and greatest that are not rare.
    areas: np.ndarray = np.empty(0)
    area_range: tuple[float, float] = (0.0, np.inf)


class Homes(NamedTuple):
    #: The columns that the market reads, under its names and in its units, with any bounds.
    traits: pd.DataFrame
    dates: pd.Series
    #: For each row, why it can get no value, and why its value deserves less trust; or empty text.
    faults: np.ndarray
    doubts: np.ndarray


def prepare_homes(homes: pd.DataFrame, reading: Reading, sold: Sold, *, dated: bool) -> Homes:
    """Homes may have our columns, or those of the sales' file. `dated` asks for their own dates."""
    homes = with_our_names(pd.DataFrame(homes), [*sold.traits, "date"])
    homes = _as_sold(with_stand_ins(with_ranges(homes, sold.numbers), sold.numbers), reading, sold)
    homes = homes.reset_index(drop=True)
    faults, doubts = np.full((2, len(homes)), "", object)
    if reading.kinds:
        homes[KIND] = kinds = kinds_of(homes, [Kind(*each) for each in reading.kinds])
        doubts[kinds != ORDINARY] = [
            f"valued as the sales where {k}" for k in kinds[kinds != ORDINARY]
        ]
    traits = homes.filter(sold.traits)
    for name, cells in traits.items():
        rule = dict(reading.rules.get(name, {}))
        if name in sold.numbers and cells.dtype.kind != "M":
            is_word = np.isnan(as_numbers(cells)) & _is_filled(cells)
            if name == AREA:
                traits[name] = in_square_metres(cells, "m²")
                faults[is_word & traits[name].isna()] = _NO_NUMBER
                continue
            doubts[is_word] = f"{name} is no number"
            rule["number"] = True
        traits[name] = _spelt_as(cells, sold.types) if name == TYPE else by_rule(cells, rule)
    if AREA in traits:
        area, source = traits[AREA].to_numpy(), reading.columns.get(AREA, AREA)
        if (source := f"{AREA}_in_file" if source == AREA else source) in homes:
            # As among the sales, a file's zero stands for an area that is not known.
            is_stated = _is_filled(homes[source]) & (as_numbers(homes[source]) != 0)
            faults[np.isnan(area) & is_stated] = _NO_NUMBER
        faults[area <= 0] = "area is zero or less, so not valued"
        faults[_in_another_unit(area, *sold.area_range)] = (
            "area seems not to be in m², so not valued"
        )

    dates = pd.Series(pd.NaT, traits.index, "datetime64[s]")
    if dated and "date" in homes:
        dates = _dates(homes["date"])
        faults[dates.isna() & _is_filled(homes["date"])] = "date cannot be read, so not valued"
    bounds = homes.filter(range_columns(traits)).drop(columns=traits.columns, errors="ignore")
    return Homes(traits.join(bounds), dates, faults, doubts)


def _as_sold(homes: pd.DataFrame, reading: Reading, sold: Sold) -> pd.DataFrame:
    """Homes in the layout of the sales' file gain the area and the type that its columns gave."""
    source, unit = reading.columns.get(AREA), reading.units.get(AREA, "m²")
    if TYPE not in homes and reading.columns.get(TYPE) in homes:
        homes = homes.assign(**{TYPE: homes[reading.columns[TYPE]]})
    # The file's own column called area was something else, or in another unit.
    other = f"{AREA}_in_file"
    is_raw = other in reading.rules and AREA in homes and other not in homes
    if source == AREA:
        if is_raw and fits_better(as_numbers(homes[AREA]), SIZES[unit], sold.areas):
            warn(f"The homes' areas were taken to be in {unit}, as the sales' were.")
            return homes.assign(**{AREA: in_square_metres(homes[AREA], unit)})
    elif source in homes and (is_raw or AREA not in homes):
        return homes.assign(**{AREA: in_square_metres(homes[source], unit)})
    elif is_raw and to_text(homes[AREA]).dropna().isin(reading.rules[other]["zones"]).all():
        return homes.drop(columns=AREA)
    return homes


def fits_better(areas: np.ndarray, factor: float, sold: np.ndarray) -> bool:
    """Whether the areas lie nearer the middle of the `sold` ones once they are multiplied."""
    if not len(sold) or not (areas > 0).any():
        return False
    middle = np.median(areas[areas > 0])
    given, converted = (abs((sold < size).mean() - 0.5) for size in (middle, middle * factor))
    return bool(converted < given)


def _spelt_as(types: pd.Series, known: Sequence[str]) -> pd.Series:
    """A type that differs from a known one only in case, accents or spacing is that one."""
    spellings = dict(zip(fold(pd.Series(known, dtype=TEXT)), known, strict=True))
    codes = {code.lower(): name.lower() for code, name in PRICE_PAID_TYPES.items()}
    spellings = {code: name for code, name in codes.items() if name in known} | spellings
    labels = to_text(types)
    return fold(labels).map(spellings).astype(TEXT).fillna(labels)


def _in_another_unit(area: np.ndarray, low: float, high: float) -> np.ndarray:
    """Mark areas that no home has, or all of them if most lie beyond those that were sold."""
    known = area > 0
    beyond = np.zeros(len(area))
    beyond[known] = np.maximum(area[known] / high, low / area[known])
    for fewest, factor in _BEYOND_BY_COUNT.items():
        if known.sum() >= fewest and (beyond[known] > factor).mean() > 0.5:
            return known
    return beyond > _BEYOND_ANY_HOME


def _dates(cells: pd.Series) -> pd.Series:
    try:
        return dates_of(cells.to_frame())
    except InputError:
        years, days, *_ = to_dates(cells)
        return pd.Series(days).fillna(as_dates(pd.Series(years)))


def _is_filled(cells: pd.Series) -> np.ndarray:
    if cells.dtype.kind in "iufbM":
        return cells.notna().to_numpy()
    return ~to_text(cells).str.lower().fillna("-").isin(BLANKS).to_numpy()
