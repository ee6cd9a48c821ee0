"""What each row says of its place, as categories, so that work is done once for each text."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from geoposs.sales.addresses.names import NameIndex
from geoposs.sales.addresses.numbers import normal_number
from geoposs.sales.addresses.splitting import split_many
from geoposs.sales.addresses.words import folded

ZONE_KINDS = ("zone", "postcode", "town")
#: The columns that can place a row that has no point.
PLACE_COLUMNS = ("address", "street", "number", *ZONE_KINDS)
#: The map's name for the street of a placed sale, which is stored where its address is not.
NAMED = "named_street"


def parts_of(records: pd.DataFrame, index: NameIndex | None) -> pd.DataFrame:
    """Each row's ``street`` as written, and its ``number`` and zones in one spelling.

    A column of its own comes before what a one-line address says. Empty text stands for a gap.
    """
    # Many files have the number in the street's column, or more than the name.
    split = [_split(texts_of(records, name), index) for name in ("street", "address") if index]
    parts = {"street": _first(*(each["street"] for each in split), texts_of(records, NAMED))}
    for name in ("number", *ZONE_KINDS):
        spell = normal_number if name == "number" else zone_label
        given = [texts_of(records, name), *(each[name] for each in split if name in each)]
        parts[name] = _first(*(mapped(texts, spell) for texts in given))
    return pd.DataFrame(parts)


def texts_of(frame: pd.DataFrame, column: str) -> pd.Categorical:
    """A column as text, in which the number 6000.0 is "6000"."""
    if column not in frame.columns:
        return _categories(np.zeros(len(frame), int), [""])
    cells = frame[column]
    if cells.dtype == object:  # it may hold lists
        cells = cells.map(str, na_action="ignore")
    codes, distinct = pd.factorize(cells)
    texts = [str(cell).strip().removesuffix(".0") for cell in np.asarray(distinct, object)]
    return _categories(codes, [*texts, ""])


def zone_label(text: str) -> str:
    """One spelling of a zone's name or code, without the zeros that spreadsheets lose."""
    words = re.findall(r"[^\s\x00-/:-@\[-`{-\x7f]+", folded(text))
    if any(map(str.isdecimal, text)):
        return re.sub(r"^0+(?=.)", "", "".join(words))
    return " ".join(words)


def mapped(texts: pd.Categorical, change: Callable[[str], str]) -> pd.Categorical:
    return _categories(texts.codes, [change(text) if text else "" for text in texts.categories])


def distinct_rows(*columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct rows of some columns of codes. Returns them, and each one's first row."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        more, distinct = pd.factorize(column, use_na_sentinel=False)
        codes = pd.factorize(codes * len(distinct) + more)[0]
    first = np.empty(codes.max(initial=-1) + 1, np.int64)
    first[codes[::-1]] = np.arange(len(codes))[::-1]
    return codes, first


def _categories(codes: np.ndarray, texts: Sequence[str] | np.ndarray) -> pd.Categorical:
    merged, distinct = pd.factorize(np.array(texts, object))
    return pd.Categorical.from_codes(merged[codes], pd.Index(distinct, object))


def _split(lines: pd.Categorical, index: NameIndex) -> dict[str, pd.Categorical]:
    table = split_many(lines.categories.to_numpy(object), index)
    return {name: _categories(lines.codes, texts) for name, texts in table.items()}


def _first(*choices: pd.Categorical) -> pd.Categorical:
    """The first text that is not empty, row by row."""
    codes, texts = np.zeros(len(choices[0]), np.int64), [""]
    for choice in reversed(choices):
        codes = np.where(choice == "", codes, choice.codes.astype(np.int64) + len(texts))
        texts += list(choice.categories)
    codes, used = pd.factorize(codes)
    return _categories(codes, np.array(texts, object)[used])
