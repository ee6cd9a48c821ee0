"""What a row's cells say of the deal and the property, whatever their columns are called."""

import re
import unicodedata
from collections.abc import Hashable

import numpy as np
import pandas as pd

from geoposs.io.sales import vocabulary as words
from geoposs.io.sales.days import holds_days
from geoposs.io.sales.fields import Fields, spelling
from geoposs.io.tables.cells import BLANKS, YES, distinct_texts, says
from geoposs.io.tables.columns import plain

_MOST_KINDS, _SAMPLE = 60, 5_000
_NOTHING = "^(?:" + "|".join(map(re.escape, BLANKS)) + ")$"


def kind_columns(table: pd.DataFrame) -> list[pd.Series]:
    """The columns of text that sort rows into a few kinds, as categories."""
    found = []
    for _, cells in table.items():
        sample = cells.iloc[:: 1 + len(cells) // _SAMPLE].dropna()
        is_text = len(sample) and isinstance(sample.iloc[0], str)
        if (
            is_text
            and not re.search(words.ABOUT_NAMES, spelling(cells.name))
            and sample.astype(str).nunique() <= _MOST_KINDS
        ):
            is_mixed = cells.dtype == object
            found.append(
                (cells.map(str, na_action="ignore") if is_mixed else cells).astype("category")
            )
    return found


def other_deals(kinds: list[pd.Series], rows: int) -> np.ndarray:
    """Loans, rents and gifts, and every coded entry in a column that lists only such exceptions."""
    found = np.full(rows, False)
    for cells in kinds:
        marked = _says(cells, words.NO_MARKET_DEAL)
        is_sale = _says(cells, words.SALE_DEAL)
        if is_sale.any():
            marked |= _says(cells, words.OTHER_DEAL) & ~is_sale
        elif marked.any() and _filled(cells).mean() < 0.7:
            marked |= says(cells, words.CODED_CELL) & ~says(cells, words.SOUND_DEAL).any()
        found |= marked
    return found


def other_uses(fields: Fields, kinds: list[pd.Series]) -> np.ndarray:
    """Shops and land, by a column that calls other rows residential, unless typed as a home."""
    found = np.full(len(fields.table), False)
    for cells in kinds:
        is_about_it = not re.search(words.ABOUT_SURROUNDINGS, spelling(cells.name))
        if is_about_it and _says(cells, words.RESIDENTIAL).any():
            found |= _says(cells, words.NOT_RESIDENTIAL) & ~says(cells, words.HOME)
    if "dwelling_type" in fields.values and found.any():
        found &= ~says(fields.values["dwelling_type"], words.HOME)
    return found


def cancelled(fields: Fields, kinds: list[pd.Series], same_sale: np.ndarray) -> np.ndarray:
    """Contracts that fell through. `same_sale` numbers the rows of one price, day, place and size.

    In any language, a seldom filled column of days marks them if its rows are often listed again
    without one.
    """
    found = np.full(len(fields.table), False)
    for cells in kinds:
        if not re.search("status|permit|listing|policy", plain(cells.name)):
            found |= _says(cells, rf"^(?:contract |sale )?(?:{words.CANCELLED})\w*$")
    repeated = np.bincount(same_sale)[same_sale] > 1
    for name, cells in fields.table.items():
        if name in fields.columns.values() or cells.dtype.name == "geometry":
            continue
        is_named = re.search(words.CANCELLED, spelling(name)) and "lease" not in spelling(name)
        if not (is_named or (repeated.any() and holds_days(_first_filled(cells)))):
            continue
        filled = _filled(cells)
        if is_named:
            found |= filled & (
                says(cells, f"{YES}|^o$") | holds_days(cells[filled]) & ~says(cells, words.NO)
            )
        elif filled.mean() < 0.5:
            again = np.bincount(same_sale, ~filled)[same_sale] > 0
            found |= filled & (again[filled].mean() >= 0.2)
    return found


def are_rents(table: pd.DataFrame, price: Hashable, rows: np.ndarray) -> bool:
    """Whether the price's name, or a column in all these rows, says that they are rents."""
    if re.search(_folded(rf"(?:^|\W){words.RENT}(?:$|\W)"), _folded(spelling(price))):
        return True
    chosen = table[rows][:: 1 + len(table) // _SAMPLE]
    kinds = (
        cells
        for cells in kind_columns(chosen)
        if not re.search("tenure|estate|occup", plain(cells.name))
    )
    return any(_says(cells, f"^{words.RENT}$").all() for cells in kinds)


def _says(cells: pd.Series, pattern: str) -> np.ndarray:
    """As `says`, for patterns in any script, which Python's own expressions know better."""
    codes, texts = distinct_texts(cells)
    search = re.compile(_folded(pattern)).search
    return np.array([bool(search(_folded(text.lower()))) for text in texts.fillna("")])[codes]


def _folded(text: str) -> str:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.replace("_", " ")))
    return unicodedata.normalize("NFC", plain)


def _filled(cells: pd.Series) -> np.ndarray:
    return cells.notna().to_numpy() & says(cells, ".") & ~says(cells, _NOTHING)


def _first_filled(cells: pd.Series) -> pd.Series:
    first = cells.dropna()[:_SAMPLE].astype(str)
    return first[_filled(first)]
