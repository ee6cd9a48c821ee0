"""Numbers, dates and labels as people spell them. Each distinct cell is parsed once."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from geoposs.errors import InputError

TEXT = pd.StringDtype("pyarrow", na_value=np.nan)

# Multipliers such as "k" are no units: dropping them would change the number.
_UNIT = (
    r"(?:(?:us|r|a|c|nz|hk|s)?[$]|[€£¥₹₩₪₺₽]|euros?|eur|usd|gbp|chf|cad|aud|nzd|sek|nok|dkk"
    r"|pln|czk|huf|jpy|cny|inr|brl|kr|zł|kč|m2|sq\.? ?m|°)"
)
_WITH_POINT = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:,\d\d\d?)*,\d{3})(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?"
_WITH_COMMA = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?|,\d+)(?:e[+-]?\d+)?"
_MONTH_NAME = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# Leading zeros and very long runs of digits mark codes, which stay text.
_CODE = r"^(?:0\d|\d{16}|\d+[eE]\d)"
_BLANKS = ("na", "n/a", "#n/a", "nan", "null", "none", "-", "?")
_FIRST_YEAR, _LAST_YEAR = 1800, 2100
# Spreadsheets count days from here; this range of counts covers 1927 to 2099.
_SERIAL_ORIGIN, _SERIAL_DAYS = "1899-12-30", (10_000, 73_000)


def where(cells: pd.Series | pd.DataFrame, label: Hashable) -> str:
    """Name a row as its user sees it, such as "line 12"."""
    return f"{'line' if cells.index.name == 'line' else 'row'} {label}"


def distinct_texts(cells: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Codes into the distinct cells as text. The last text is missing, so that -1 finds it."""
    codes, distinct = pd.factorize(cells)
    texts = pd.Series(distinct).astype(TEXT).str.strip()
    return codes, texts.where(texts != "").reindex(range(len(texts) + 1))


def to_text(cells: pd.Series) -> pd.Series:
    """Codes as text, without the ".0" that they gain in a column of numbers."""
    codes, texts = distinct_texts(cells)
    return texts.str.removesuffix(".0").iloc[codes].set_axis(cells.index)


def fold(texts: pd.Series) -> pd.Series:
    """Texts without the differences of case, accents, spacing and a closing period."""
    plain = texts.str.normalize("NFKD").str.replace("[\u0300-\u036f]", "", regex=True)
    return plain.str.lower().str.replace("\u2019", "'").str.replace(r"\s+|\.$", "", regex=True)


def is_among(cells: pd.Series, words: tuple[str, ...]) -> np.ndarray:
    codes, texts = distinct_texts(cells)
    return fold(texts).isin(fold(pd.Series(words, dtype=TEXT))).to_numpy()[codes]


def to_labels(cells: pd.Series) -> pd.Series:
    """Give "Flat", "FLAT" and "flat." their commonest spelling."""
    codes, texts = distinct_texts(cells)
    uses = np.bincount(codes[codes >= 0], minlength=len(texts))
    by_use = texts.iloc[np.argsort(-uses, kind="stable")]
    commonest = by_use.groupby(fold(by_use)).transform("first").sort_index()
    return commonest.astype("category").iloc[codes].set_axis(cells.index)


def decimal_mark(cells: pd.Series) -> str | None:
    """The mark in a column that has no thousands marks, such as longitude."""
    if pd.api.types.is_numeric_dtype(cells):
        return None
    sample = "".join(map(str, cells.dropna().head(100)))
    return max(".,", key=sample.count) if "." in sample or "," in sample else None


def to_numbers(
    cells: pd.Series, *, decimal: str | None = None, elsewhere: str | None = None
) -> np.ndarray:
    """Parse numbers, giving NaN for other cells.

    Whether 1.234 is above a thousand is settled by the column's other cells, or else by
    `decimal`, the decimal mark. `elsewhere` is the decimal mark of another column: it shows
    that the other mark stands between thousands, and no more. A column in doubt is refused.
    """
    if pd.api.types.is_numeric_dtype(cells):
        numbers = cells.to_numpy(dtype=float, na_value=np.nan)
        return np.where(np.isfinite(numbers), numbers, np.nan)
    codes, texts = distinct_texts(cells)
    texts = _bare_numbers(texts, cells.name)
    with_point = _parse(texts, _WITH_POINT, thousands=",", decimal=".")
    if not texts.str.contains(r",|\.\d{3}(?:$|\.)").any():
        return with_point[codes]
    with_comma = _parse(texts, _WITH_COMMA, thousands=".", decimal=",")
    only_point = ~np.isnan(with_point) & np.isnan(with_comma)
    only_comma = ~np.isnan(with_comma) & np.isnan(with_point)
    if only_point.any() != only_comma.any():
        decimal = "." if only_point.any() else ","
    ambiguous = np.abs(with_point - with_comma) > 0
    if decimal is None and elsewhere and not texts[ambiguous].str.contains(f"[{elsewhere}]").any():
        decimal = elsewhere
    if decimal is None and ambiguous.any():
        row = int(ambiguous[codes].argmax())
        raise InputError(
            f"In column '{cells.name}', {where(cells, cells.index[row])}, '{cells.iloc[row]}' may "
            f"mean {with_point[codes[row]]:g} or {with_comma[codes[row]]:g}. Set the decimal "
            "option to the file's decimal mark, '.' or ','."
        )
    return np.where(only_comma | (ambiguous & (decimal == ",")), with_comma, with_point)[codes]


def typed(cells: pd.Series, *, decimal: str | None = None) -> pd.Series:
    """Numbers if every filled cell of a text column is one. Otherwise the cells as they are."""
    is_category = isinstance(cells.dtype, pd.CategoricalDtype)
    if pd.api.types.infer_dtype(cells.cat.categories if is_category else cells) != "string":
        return cells
    codes, texts = distinct_texts(cells)
    texts = texts.mask(texts.str.lower().isin(_BLANKS))
    filled = texts.notna().to_numpy()
    if not filled.any() or texts.str.contains(_CODE).any():
        return cells
    try:
        mark = decimal or (None if texts.str.contains(",").any() else ".")
        numbers = to_numbers(texts, decimal=mark)
    except InputError:  # in doubt, and perhaps never used
        return cells
    if np.isnan(numbers[filled]).any():
        return cells
    whole = filled[codes].all() and texts.dropna().str.fullmatch(r"-?[0-9]+").all()
    return pd.Series(numbers[codes].astype("int64" if whole else float), index=cells.index)


def currency_of(cells: pd.Series) -> str | None:
    """The currency that a column's name or its first cells give, as an ISO code or a sign."""
    text = " ".join(map(str, [cells.name, *cells.dropna().head(100)])).upper()
    codes = "EUR|USD|GBP|CHF|CAD|AUD|NZD|SGD|SEK|NOK|DKK|PLN|CZK|HUF|JPY|CNY|INR|BRL"
    found = re.search(rf"(?<![A-Z])(?:{codes})|[€£$¥₹₩₪₺₽]", text)
    return found and {"€": "EUR", "£": "GBP"}.get(found[0], found[0])


def _bare_numbers(texts: pd.Series, column: Hashable) -> pd.Series:
    """Drop the unit, and the spaces and apostrophes between thousands."""
    dressed = texts.str.contains(r"[^0-9.,-]")
    if not dressed.any():
        return texts
    plain = texts[dressed].str.normalize("NFKC").str.lower().str.replace("\u2212", "-")
    plain = plain.str.replace(rf"^{_UNIT} ?| ?{_UNIT}$", "", regex=True)
    signs = [sign for sign in "€£$¥" if texts.str.contains(sign, regex=False).any()]
    if len(signs) > 1:
        raise InputError(
            f"Column '{column}' mixes {' and '.join(signs)}. Convert it to one currency."
        )
    return texts.mask(dressed, plain.str.replace("[ '\u2019](\\d{3})", r"\1", regex=True))


def _parse(texts: pd.Series, pattern: str, *, thousands: str, decimal: str) -> np.ndarray:
    valid = texts.where(texts.str.fullmatch(pattern))
    plain = valid.str.replace(thousands, "").str.replace(decimal, ".")
    numbers = plain.astype("float64[pyarrow]").to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def to_dates(cells: pd.Series, *, day_first: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The year and the day of each cell.

    Only the year bears on prices, so a cell that gives no sure day (2021Q3, or 01/02/2024 in a
    column where no day exceeds 12) still gives its year. `day_first` settles the latter case.
    """
    codes, moments = distinct_texts(cells)
    clock = r"[T ,]+\d{1,2}:\d\d.*$|T\d{4}.*$|\.0+$"
    day_codes, texts = distinct_texts(moments.str.replace(clock, "", regex=True))
    texts = texts.str.normalize("NFKC").str.lower()

    parts = texts.str.extract(r"^(\d{4})[-/.]?(\d\d)[-/.]?(\d\d)$").astype(float)
    parts = parts.fillna(texts.str.extract(r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$").astype(float))
    parts = parts.fillna(_year_last(texts, cells.name, day_first))
    parts = parts.set_axis(["year", "month", "day"], axis=1)
    days = pd.to_datetime(parts.dropna(), errors="coerce").reindex(parts.index)
    days = days.astype("datetime64[s]").fillna(_named_months(texts)).fillna(_serial_days(texts))
    months = pd.to_datetime(texts, format="%Y-%m", errors="coerce")
    days = days.fillna(months.astype("datetime64[s]"))

    lone_year = texts.str.extract(r"(?:^|\D)((?:18|19|20)\d\d)(?:\D|$|0[1-9]$|1[012]$)")[0]
    years = days.dt.year.fillna(parts["year"]).fillna(lone_year.astype(float))
    real = years.between(_FIRST_YEAR, _LAST_YEAR)
    rows = day_codes[codes]
    return years.where(real).to_numpy(dtype=float)[rows], days.where(real).to_numpy()[rows]


def _year_last(texts: pd.Series, column: Hashable, day_first: bool) -> pd.DataFrame:
    """Year, month and day of dates such as 31/01/2024 and 1/31/24."""
    found = texts.str.extract(r"^(\d\d?)[-/. ]+(\d\d?)[-/. ]+(\d{4}|\d\d)$").astype(float)
    first, second, year = found[0], found[1], found[2]
    either_end = texts[texts.str.fullmatch(r"\d\d-\d\d-\d\d")]
    if len(either_end) and not (day_first or (year > 31).any() or (second > 12).any()):
        raise InputError(
            f"In column '{column}', the year of '{either_end.iloc[0]}' may stand first or last. "
            "Save the dates with years of four digits."
        )
    year = year.mask(year < 100, year + np.where(year < 69, 2000, 1900))
    shows_day_first, shows_month_first = (first > 12).any(), (second > 12).any()
    if shows_day_first != shows_month_first:
        day_first = shows_day_first
    elif shows_day_first or not day_first:
        return pd.DataFrame({0: year, 1: np.nan, 2: np.nan})
    month, day = (second, first) if day_first else (first, second)
    return pd.DataFrame({0: year, 1: month, 2: day})


def _named_months(texts: pd.Series) -> pd.Series:
    day = r"\d\d?(?:st|nd|rd|th)?"
    spelling = rf"(?:[a-z]+,? )?(?:{day}\W*{_MONTH_NAME}\W*|{_MONTH_NAME}\W*{day}\W+)\d\d(?:\d\d)?"
    named = texts.where(texts.str.fullmatch(spelling))
    days = pd.to_datetime(named, format="mixed", dayfirst=True, errors="coerce")
    return days.astype("datetime64[s]")


def _serial_days(texts: pd.Series) -> pd.Series:
    counts = texts.str.extract(r"^(\d{5})(?:[.,]\d+)?$")[0].astype(float)
    counts = counts.where(counts.between(*_SERIAL_DAYS))
    return pd.to_datetime(counts, unit="D", origin=_SERIAL_ORIGIN).astype("datetime64[s]")
