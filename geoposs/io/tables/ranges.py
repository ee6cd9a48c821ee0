"""Numbers that are written as ranges: "700-799", "10 TO 12", "before 1900" or "over 250,000"."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd

from geoposs.errors import InputError
from geoposs.io.tables.cells import BLANKS, TEXT, distinct_texts
from geoposs.io.tables.numbers import CURRENCY_CODES, CURRENCY_SIGNS, to_numbers

Frame = TypeVar("Frame", bound=pd.DataFrame)

_MONEY = rf"(?:(?:{CURRENCY_SIGNS}|{CURRENCY_CODES}) ?)?"
_NUMBER = rf"{_MONEY}\d(?:[\d.,]|[ ']\d{{3}})*"
_AMOUNT = rf"({_NUMBER}(?:\D{{1,12}}?2?)??)"
_BELOW = (
    "<=?|≤|before|pre|under|below|(?:less|fewer) than|up to|at most|max|avant|moins de|jusqu'à|"
    "unter|vor|bis(?: zu)?|menos de|antes de|hasta|até|meno di|prima del|fino a|voor|tot"
)
_ABOVE = (
    ">=?|≥|after|post|over|above|(?:more|greater) than|at least|min|since|from|après|plus de|über|"
    "ab|nach|más de|después de|mais de|oltre|più di|dopo il|na|vanaf"
)
_AND_BELOW = r"(?:or|and|&) (?:less|fewer|under|below|earlier|before|older)|ou moins|以下|未満|以前"
_AND_ABOVE = (
    r"\+|plus|onwards?|(?:or|and|&) (?:more|over|above|up|later|after|newer|greater)|et plus|"
    "(?:und|oder) mehr|o más|以上|以降"
)
_TO = "[-\u2010-\u2015~\u301c]|\\.\\.+|to|and|à|a|et|bis|und|y|tot|t/m|至"
_BETWEEN = re.compile(
    rf"(?:(?:between|from|de|entre|von|zwischen|da) )?({_NUMBER})(\D{{0,6}}?2??) ?(?:{_TO}) ?<?"
    rf"({_NUMBER})(\D{{0,12}}2?)"
)
_UP_TO = re.compile(rf"(?:{_BELOW})[ .-]?{_AMOUNT}|{_AMOUNT} ?(?:{_AND_BELOW})")
_FROM = re.compile(rf"(?:{_ABOVE})[ .-]?{_AMOUNT}|{_AMOUNT} ?(?:{_AND_ABOVE})(\D{{0,8}}2?)")
_DECADE = re.compile(r"((?:1[5-9]|20)\d)0'?s")
# A column has few bands. One with more different cells like "80-96" holds identifiers.
_MOST_BANDS = 100


def to_ranges(
    cells: pd.Series, parse: Callable[[pd.Series], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The bounds of each cell that is a range, read by `parse`. NaN is an open end, or no range.

    >>> cells = pd.Series(["700-799", "10 TO 12", "before 1900", "over 2,500.0", "12"])
    >>> np.column_stack(to_ranges(cells, to_numbers)).tolist()
    [[700.0, 799.0], [10.0, 12.0], [nan, 1900.0], [2500.0, nan], [nan, nan]]
    """
    low, high = np.full((2, len(cells)), np.nan)
    if pd.api.types.is_numeric_dtype(cells):
        return low, high
    codes, texts = distinct_texts(cells)
    is_worded = texts.str.contains(r"\d") & ~texts.str.fullmatch(r"[€£$]? ?[\d.,]+")
    ends = texts[is_worded].astype(object).map(_ends).dropna()
    if ends.empty:
        return low, high
    # The exact cells are read along with them, since they may show which mark is the decimal one.
    bounds = pd.Series([end for pair in ends for end in pair], np.repeat(ends.index, 2), TEXT)
    together = pd.concat([bounds, texts.drop(ends.index).dropna()])
    first = pd.Series(cells.index, codes)[lambda labels: ~labels.index.duplicated()]
    labels = pd.Index(first[together.index], name=cells.index.name)
    numbers = parse(together.set_axis(labels).rename(cells.name))[: len(bounds)].reshape(-1, 2)
    is_read = (np.isnan(numbers) == bounds.isna().to_numpy().reshape(-1, 2)).all(axis=1)
    is_read &= ~(numbers[:, 0] > numbers[:, 1])
    found = np.full((len(texts), 2), np.nan)
    found[ends.index[is_read]] = numbers[is_read]
    return found[codes, 0], found[codes, 1]


def with_ranges(frame: Frame, names: Iterable[Hashable], decimal: str | None = None) -> Frame:
    """Add ``NAME_low`` and ``NAME_high`` for those of the text columns `names` that hold ranges.

    An exact number among them is both of its bounds.
    """
    parse = partial(_plain_numbers, decimal=decimal)
    added: dict[str, np.ndarray] = {}
    for name in names:
        cells = frame.get(name)
        if cells is None or cells.dtype.kind != "O" or f"{name}_low" in frame:
            continue
        if not _starts_with_numbers(cells):
            continue
        try:
            low, high = to_ranges(cells, parse)
            is_range = np.isfinite(low) | np.isfinite(high)
            if not is_range.any() or cells[is_range].nunique() > _MOST_BANDS:
                continue
            exact = parse(cells.mask(is_range))
        except InputError:  # in doubt, and perhaps never used
            continue
        unread = cells[~is_range & np.isnan(exact)].dropna().astype(str)
        if not unread.str.contains(r"\d").any() and len(unread) <= len(cells) / 2:
            added |= {f"{name}_low": np.fmax(low, exact), f"{name}_high": np.fmax(high, exact)}
    return frame.assign(**added) if added else frame


def _starts_with_numbers(cells: pd.Series) -> bool:
    """Most text shows itself in its first cells, which spares a look at the rest."""
    first = [str(cell).strip().lower() for cell in cells.dropna().head(50)]
    first = [cell for cell in first if re.search(r"\d", cell) and cell not in BLANKS]
    return bool(first) and all(re.fullmatch(_AMOUNT, cell) or _ends(cell) for cell in first)


def _plain_numbers(cells: pd.Series, decimal: str | None) -> np.ndarray:
    units = {"m2|sqm|sqft|years?|yrs?|rooms?|beds?|floors?|min|階|年": 1.0}
    return to_numbers(cells, decimal=decimal, elsewhere=".", units=units)


def _ends(text: str) -> tuple[str | None, str | None] | None:
    """The texts of the two bounds. A unit that follows only the second belongs to both."""
    text = " ".join(unicodedata.normalize("NFKC", text).lower().rpartition(": ")[2].split())
    if found := _BETWEEN.fullmatch(text):
        low, own_unit, high, unit = found.groups()
        if re.fullmatch(r"(?:1[5-9]|20)\d\d-\d\d", text):  # 1930-49
            high = low[:2] + high
        return low + (own_unit.strip() or unit), high + unit
    if found := _UP_TO.fullmatch(text):
        return None, found[1] or found[2]
    if found := _FROM.fullmatch(text):
        return found[1] or found[2] + found[3], None
    found = _DECADE.fullmatch(text)
    return (f"{found[1]}0", f"{found[1]}9") if found else None
