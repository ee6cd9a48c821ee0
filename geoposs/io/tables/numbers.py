"""Numbers as people write them: with either decimal mark, a currency or a unit."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from geoposs.errors import InputError
from geoposs.io.tables.cells import BLANKS, distinct_texts, row_name

CURRENCY_CODES = (
    "eur|usd|gbp|chf|cad|aud|nzd|sgd|hkd|twd|sek|nok|dkk|pln|czk|huf|jpy|cny|krw|inr|brl|mxn|zar"
    "|aed|ils|thb|myr"
)
CURRENCY_SIGNS = "(?:us|r|a|c|nz|hk|s|nt)?[$]|[€£¥₹₩₪₺₽]"
_CURRENCY = rf"(?:{CURRENCY_SIGNS}|euros?|{CURRENCY_CODES}|kr\.?|zł|kč)"
_DIGITS = r"[+-]?[.,]?\d(?:[\d.,]|[ ']\d{3})*(?:e[+-]?\d+)?"
_WITH_POINT = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:,\d\d\d?)*,\d{3})(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?"
_WITH_COMMA = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?|,\d+)(?:e[+-]?\d+)?"
_LIKE_A_NUMBER = re.compile(r"\D{0,6}\d[\d\We]*(?:\D{1,7}2?)?")
# 1億2000万 is 12,000万.
_COMPOUND = r"(\d+)[億亿억] ?(\d,\d{3}|\d{1,4})(?:[万萬만] ?[円元원]?)?"
_FEWEST_PLAIN = 3
# Leading zeros and very long runs of digits mark codes, which stay text.
_CODE = r"^(?:0\d|\d{16}|\d+[eE]\d)"


def to_numbers(
    cells: pd.Series,
    *,
    decimal: str | None = None,
    elsewhere: str | None = None,
    units: Mapping[str, float] | None = None,
    bare: float = 1.0,
) -> np.ndarray:
    """Parse numbers, giving NaN for other cells.

    Whether 1.234 is above a thousand is settled by how the other cells are written, or else by
    `decimal`, the decimal mark, or else by how large they are.
    `elsewhere` is the decimal mark of another column: it shows
    that the other mark stands between thousands, and no more. A column in doubt is refused.

    `units` gives the factor of each unit that may stand before or after a number, as a pattern
    for its text in lower case, without spaces or periods. `bare` is the factor for no unit.

    >>> import pandas as pd
    >>> to_numbers(pd.Series(["1,250.5", "12 m", "40 ft", "tall"]), units={"m": 1, "ft": 0.3048})
    array([1250.5  ,   12.   ,   12.192,      nan])
    """
    if pd.api.types.is_numeric_dtype(cells):
        numbers = cells.to_numpy(dtype=float, na_value=np.nan)
        return np.where(np.isfinite(numbers), numbers * bare, np.nan)
    codes, texts = distinct_texts(cells)
    texts, factors = _without_units(texts.rename(cells.name), units or {}, bare)
    with_point = _parse(texts, _WITH_POINT, thousands=",", decimal=".") * factors
    if not texts.str.contains(r",|\.\d{3}(?:$|\.)").any():
        return with_point[codes]
    with_comma = _parse(texts, _WITH_COMMA, thousands=".", decimal=",") * factors
    only_point = ~np.isnan(with_point) & np.isnan(with_comma)
    only_comma = ~np.isnan(with_comma) & np.isnan(with_point)
    if only_point.any() != only_comma.any():
        decimal = "." if only_point.any() else ","
    ambiguous = np.abs(with_point - with_comma) > 0
    if decimal is None and elsewhere and not texts[ambiguous].str.contains(f"[{elsewhere}]").any():
        decimal = elsewhere
    if decimal is None and ambiguous.any():
        decimal = _by_size(with_point, with_comma, ambiguous)
    if decimal is None and ambiguous.any():
        row = int(ambiguous[codes].argmax())
        raise InputError(
            f"In column '{cells.name}', {row_name(cells, cells.index[row])}, '{cells.iloc[row]}' "
            f"may mean {with_point[codes[row]]:g} or {with_comma[codes[row]]:g}. Set the decimal "
            "option to the file's decimal mark, '.' or ','."
        )
    return np.where(only_comma | (ambiguous & (decimal == ",")), with_comma, with_point)[codes]


def _by_size(with_point: np.ndarray, with_comma: np.ndarray, ambiguous: np.ndarray) -> str | None:
    """The mark that makes a few cells in doubt as large as the many that are not."""
    plain = with_point[~ambiguous & (with_point > 0)]
    if len(plain) < max(_FEWEST_PLAIN, ambiguous.sum()):
        return None
    fits = (
        mark
        for mark, numbers in ((".", with_point), (",", with_comma))
        if (np.abs(np.log10(np.abs(numbers[ambiguous]) / np.median(plain))) < 1.3).all()
    )
    return next(fits, None)


def decimal_mark(cells: pd.Series) -> str | None:
    """The mark in a column that has no thousands marks, such as longitude."""
    if pd.api.types.is_numeric_dtype(cells):
        return None
    sample = "".join(map(str, cells.dropna().head(100)))
    return max(".,", key=sample.count) if "." in sample or "," in sample else None


def typed(cells: pd.Series, *, decimal: str | None = None) -> pd.Series:
    """Numbers if every filled cell of a text column is one. Otherwise the cells as they are."""
    is_category = isinstance(cells.dtype, pd.CategoricalDtype)
    if pd.api.types.infer_dtype(cells.cat.categories if is_category else cells) != "string":
        return cells
    # Most text shows itself in its first cells, which spares a look at the rest.
    first = (cell.strip().lower() for cell in cells.head(50).dropna())
    if not all(cell in ("", *BLANKS) or _LIKE_A_NUMBER.fullmatch(cell) for cell in first):
        return cells
    codes, texts = distinct_texts(cells)
    texts = texts.mask(texts.str.lower().isin(BLANKS))
    filled = texts.notna().to_numpy()
    if not filled.any() or texts.str.contains(_CODE).any():
        return cells
    mark = decimal or (None if texts.str.contains(",", regex=False).any() else ".")
    try:
        numbers = to_numbers(texts, decimal=mark, units={"m2|sqm|°": 1})
    except InputError:  # in doubt, and perhaps never used
        return cells
    if np.isnan(numbers[filled]).any():
        return cells
    whole = filled[codes].all() and texts.dropna().str.fullmatch(r"-?[0-9]+").all()
    return pd.Series(numbers[codes].astype("int64" if whole else float), index=cells.index)


def _without_units(
    texts: pd.Series, units: Mapping[str, float], bare: float
) -> tuple[pd.Series, np.ndarray]:
    """The digits of each text, and the factor that its unit stands for."""
    factors = np.full(len(texts), bare, dtype=float)
    dressed = texts.str.contains(r"[^0-9.,-]|-$").to_numpy(bool)
    if not dressed.any():
        return texts, factors
    signs = [sign for sign in "€£$¥" if texts.str.contains(sign, regex=False).any()]
    if len(signs) > 1:
        raise InputError(
            f"Column '{texts.name}' mixes {' and '.join(signs)}. Convert it to one currency."
        )
    plain = texts[dressed].str.normalize("NFKC").str.lower()
    for pattern, replacement in (
        ("[\u2212\u2013]", "-"),
        ("\u2019", "'"),
        (f"^{_CURRENCY} ?| ?{_CURRENCY}$", ""),
        (r"(\d[.,])-+$", r"\1"),  # 250.000,- is a round sum
        (r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2"),  # as accountants write negatives
    ):
        plain = plain.str.replace(pattern, replacement, regex=True)
    if (is_compound := plain.str.fullmatch(_COMPOUND)).any():
        large, small = (plain[is_compound].str.extract(_COMPOUND)[at] for at in (0, 1))
        plain[is_compound] = large + small.str.replace(",", "").str.zfill(4) + "万"
    parts = rf"^(\D*?)({_DIGITS})(.*)$"
    unit = plain.str.replace(parts, r"\1\3", regex=True).str.replace("[ .]", "", regex=True)
    found = [unit == "", *(unit.str.fullmatch(f"(?:{pattern})") for pattern in units)]
    factors[dressed] = np.select(np.array(found, bool), [bare, *units.values()], np.nan)
    digits = plain.str.replace(parts, r"\2", regex=True).str.replace("[ ']", "", regex=True)
    return texts.mask(dressed, digits), factors


def _parse(texts: pd.Series, pattern: str, *, thousands: str, decimal: str) -> np.ndarray:
    valid = texts.where(texts.str.fullmatch(pattern))
    plain = valid.str.replace(thousands, "").str.replace(decimal, ".")
    numbers = plain.astype("float64[pyarrow]").to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)
