"""What a row's cells say of the deal and the property, whatever their columns are called."""

import re
import unicodedata
from collections.abc import Hashable
from functools import lru_cache

import numpy as np
import pandas as pd

from geoposs.io.sales.days import holds_days
from geoposs.io.sales.fields import Fields, spelling
from geoposs.io.sales.vocabulary import CANCELLED
from geoposs.io.tables.cells import BLANKS, YES, says
from geoposs.io.tables.columns import plain
from geoposs.sales.screening import vocabulary as words
from geoposs.sales.status import Marks

_MOST_KINDS, _SAMPLE = 60, 5_000
# A column that lists only exceptions is filled in no more than this share of the rows.
_SPARSE = 0.7


def kind_columns(table: pd.DataFrame) -> list[pd.Series]:
    """The columns of text that sort rows into a few kinds, as categories."""
    found = []
    for name, cells in table.items():
        if cells.dtype.kind != "O" or re.search(words.ABOUT_NAMES, spelling(name)):
            continue
        sample = cells.iloc[:: 1 + len(cells) // _SAMPLE].dropna()
        is_text = len(sample) and isinstance(sample.iloc[0], str)
        if is_text and sample.astype(str).nunique() <= _MOST_KINDS:
            is_mixed = cells.dtype == object
            texts = cells.map(str, na_action="ignore") if is_mixed else cells
            found.append(texts.astype("category"))
    return found


def other_deals(kinds: list[pd.Series], among: np.ndarray) -> Marks:
    """Loans, rents and gifts, and every coded entry in a column that lists only such exceptions.

    A column speaks only by its rows `among` those marked.
    """
    for cells in kinds:
        marked = kind_says(cells, words.NO_MARKET_DEAL) & among
        is_sale = kind_says(cells, words.SALE_DEAL)
        if is_sale[among].any():
            marked |= kind_says(cells, words.OTHER_DEAL) & ~is_sale
        elif marked.any() and is_filled(cells)[among].mean() < _SPARSE:
            has_sound = kind_says(cells, words.SOUND_DEAL)[among].any()
            marked |= kind_says(cells, words.CODED_CELL) & ~has_sound
        yield cells.name, marked


def other_uses(fields: Fields, kinds: list[pd.Series]) -> Marks:
    """Shops and land, by a column that calls other rows homes, unless they are typed as one."""
    for cells in kinds:
        if re.search(words.ABOUT_SURROUNDINGS, spelling(cells.name)):
            continue
        marked = kind_says(cells, words.NO_HOME)
        if marked.any():
            marked &= (
                kind_says(cells, f"{words.HOME}|{words.A_BUILDING}")[~marked].sum()
                > (~marked).sum() / 2
            )
        if kind_says(cells, words.RESIDENTIAL).any():
            marked |= kind_says(cells, words.NOT_RESIDENTIAL) & ~kind_says(cells, words.HOME)
        if "dwelling_type" in fields.values and marked.any():
            marked &= ~says(fields.values["dwelling_type"], words.HOME)
        yield cells.name, marked


def cancelled(fields: Fields, kinds: list[pd.Series]) -> Marks:
    """Contracts that a cell calls cancelled, or that have a day or a mark of cancellation."""
    for cells in kinds:
        if not re.search("permit|listing|policy|mls|parcel|account", plain(cells.name)):
            yield cells.name, kind_says(cells, rf"^(?:contract |sale )?(?:{CANCELLED})\w*$")
    for name, cells in fields.table.items():
        is_named = re.search(CANCELLED, spelling(name)) and "lease" not in spelling(name)
        if is_named and name not in fields.columns.values():
            filled = is_filled(cells)
            is_day = holds_days(cells[filled]) & ~says(cells, words.NO)
            yield name, filled & (says(cells, f"{YES}|^o$") | is_day)


def are_rents(price: Hashable, kinds: list[pd.Series], rows: np.ndarray) -> bool:
    """Whether the price's name, or a column in all these rows, says that they are rents."""
    if _compiled(rf"(?:^|\W){words.RENT}(?:$|\W)").search(_folded(spelling(price))):
        return True
    telling = (each for each in kinds if not re.search("tenure|estate|occup", plain(each.name)))
    return bool(rows.any()) and any(
        kind_says(each, f"^{words.RENT}$")[rows].all() for each in telling
    )


def kind_says(cells: pd.Series, pattern: str) -> np.ndarray:
    """As `says`, for categories in any script, which Python's expressions know and Arrow's not."""
    search = _compiled(pattern).search
    found = [bool(search(_folded(text.strip().lower()))) for text in cells.cat.categories.tolist()]
    return np.array([*found, False])[cells.array.codes]


def is_filled(cells: pd.Series) -> np.ndarray:
    nothing = "|".join(map(re.escape, BLANKS))
    return says(cells, ".") & ~says(cells, f"^(?:{nothing})$")


@lru_cache(maxsize=64)
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(_folded(pattern))


def _folded(text: str) -> str:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.replace("_", " ")))
    return unicodedata.normalize("NFC", plain)
