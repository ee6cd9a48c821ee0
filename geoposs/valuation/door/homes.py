"""The checks at the door of `homes`: read as the sales were, with one bad cell costing one row."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from geoposs.errors import InputError, warn
from geoposs.io.sales.areas import SIZES, in_square_metres
from geoposs.io.tables.cells import BLANKS, to_text
from geoposs.io.tables.dates import to_dates
from geoposs.market.dwellings import AREA, TYPE, Number
from geoposs.screening.traits import as_numbers, by_rule
from geoposs.streets.dates import as_dates, dates_of

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

# Real homes reach three times the 99.9th percentile of the sold areas. Square feet multiply by 11.
_BEYOND_ANY_HOME = 5.0
# The more homes there are, the less far beyond the sold areas most must lie to show another unit.
_BEYOND_BY_COUNT = {3: 3.0, 10: 1.0}
_NO_NUMBER = "area is no number, so not valued"


class ScreenedHomes(NamedTuple):
    #: The columns that the valuation reads, under its names and in its units.
    traits: pd.DataFrame
    dates: pd.Series
    #: For each row, why it can get no value, and why its value deserves less trust; or empty text.
    faults: np.ndarray
    doubts: np.ndarray


def screen_homes(valuation: "Valuation", homes: pd.DataFrame, *, dated: bool) -> ScreenedHomes:
    """`dated` says whether the homes' own dates are wanted."""
    market, rules = valuation.market, valuation.parameters["value"].get("rules", {})
    homes = _as_sold(valuation, pd.DataFrame(homes))
    assessed = [each.name for each in market.assessments]
    traits = homes.filter([*market.dwellings.names, *assessed]).reset_index(drop=True)
    faults, doubts = np.full((2, len(homes)), "", object)
    numbers = {each.name: each for each in market.dwellings.traits if isinstance(each, Number)}
    for name, cells in traits.items():
        rule = rules.get(name, {})
        if name in (*numbers, *assessed) and cells.dtype.kind != "M":
            is_word = np.isnan(as_numbers(cells)) & _is_filled(cells)
            if name == AREA:
                traits[name] = in_square_metres(cells, "m²")
                faults[is_word & traits[name].isna()] = _NO_NUMBER
                continue
            doubts[is_word] = f"{name} is no number"
            rule = rule | {"number": True}
        traits[name] = by_rule(cells, rule)
    if AREA in traits:
        area = traits[AREA].to_numpy()
        source = valuation.summary.get("reading", {}).get("columns", {}).get(AREA, AREA)
        if (source := f"{AREA}_in_file" if source == AREA else source) in homes:
            faults[np.isnan(area) & _is_filled(homes[source])] = _NO_NUMBER
        faults[area <= 0] = "area is zero or less, so not valued"
        faults[_in_another_unit(area, numbers[AREA])] = "area seems not to be in m², so not valued"

    dates = pd.Series(pd.NaT, traits.index, "datetime64[s]")
    if dated and "date" in homes:
        dates = _dates(homes["date"].reset_index(drop=True))
        faults[dates.isna() & _is_filled(homes["date"])] = "date cannot be read, so not valued"
    return ScreenedHomes(traits, dates, faults, doubts)


def _as_sold(valuation: "Valuation", homes: pd.DataFrame) -> pd.DataFrame:
    """Homes in the layout of the sales' file gain the area and the type that its columns gave."""
    reading, rules = (
        valuation.summary.get("reading", {}),
        valuation.parameters["value"].get("rules", {}),
    )
    columns, unit = reading.get("columns", {}), reading.get("units", {}).get(AREA, "m²")
    if TYPE not in homes and columns.get(TYPE) in homes:
        homes = homes.assign(**{TYPE: homes[columns[TYPE]]})
    # The file's own column called area was something else, or in another unit.
    other = f"{AREA}_in_file"
    is_raw = other in rules and AREA in homes and other not in homes
    if (source := columns.get(AREA)) == AREA:
        if (
            is_raw
            and unit != "m²"
            and _fits_better(valuation, as_numbers(homes[AREA]), SIZES[unit])
        ):
            warn(f"The homes' areas were taken to be in {unit}, as the sales' were.")
            return homes.assign(**{AREA: in_square_metres(homes[AREA], unit)})
    elif source in homes and (is_raw or AREA not in homes):
        return homes.assign(**{AREA: in_square_metres(homes[source], unit)})
    elif is_raw and to_text(homes[AREA]).dropna().isin(rules[other]["zones"]).all():
        return homes.drop(columns=AREA)
    return homes


def _fits_better(valuation: "Valuation", areas: np.ndarray, factor: float) -> bool:
    """Whether the areas lie nearer the middle of the sold ones once they are converted."""
    dwellings = valuation.market.dwellings
    if AREA not in dwellings.names or not (areas > 0).any():
        return False
    at, middle = dwellings.names.index(AREA), np.median(areas[areas > 0])
    sold = dwellings.sample[:, at][np.isfinite(dwellings.sample[:, at])]
    sizes = dwellings.traits[at].encode(pd.Series([middle, middle * factor], name=AREA))
    given, converted = (abs((sold < size).mean() - 0.5) for size in sizes)
    return bool(converted < given)


def _in_another_unit(area: np.ndarray, sold: Number) -> np.ndarray:
    """Mark areas that no home has, or all of them if most lie beyond those that were sold."""
    known = area > 0
    beyond = np.zeros(len(area))
    beyond[known] = np.maximum(area[known] / sold.high, sold.low / area[known])
    for fewest, factor in _BEYOND_BY_COUNT.items():
        if known.sum() >= fewest and (beyond[known] > factor).mean() > 0.5:
            return known
    return beyond > _BEYOND_ANY_HOME


def _dates(cells: pd.Series) -> pd.Series:
    try:
        return dates_of(cells.to_frame())
    except InputError:
        years, days, _ = to_dates(cells)
        return pd.Series(days).fillna(as_dates(pd.Series(years)))


def _is_filled(cells: pd.Series) -> np.ndarray:
    if cells.dtype.kind in "iufbM":
        return cells.notna().to_numpy()
    return ~to_text(cells).str.lower().fillna("-").isin(BLANKS).to_numpy()
