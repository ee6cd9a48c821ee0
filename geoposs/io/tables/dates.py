"""Dates as people write them. pandas parses; this decides which spelling a column uses."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from geoposs.errors import InputError
from geoposs.io.tables.calendars import in_english
from geoposs.io.tables.cells import distinct_texts

_FIRST_YEAR, _LAST_YEAR = 1800, 2200
_CLOCK = (
    r"(?:t|\b)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[a-z][a-z/_.]*)*"
    r"(?: ?[+-]\d\d(?::?\d\d)?)?|\.0+$"
)
# The formats below are for cells whose parts stand apart by one space, with months in 3 letters.
_TIDYING = (
    (r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*", ""),
    (r"(\d)(?:st|nd|rd|th)\b", r"\1"),
    (r"([a-z]{3})[a-z]*", r" \1 "),
    (r"^(\d{4})(\d\d)(?:(\d\d)(?:\d{6})?)?$", r"\1 \2 \3"),
    (r"[^0-9a-z]+", " "),
)
_DAYS = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y")
# Months and quarters are dated on their first day.
_MONTHS = ("%Y %m", "%m %Y", "%b %Y", "%Y %b", "%b %y")
# Counts of days from a spreadsheet's origin, and of seconds or milliseconds from 1970.
_COUNTS = (("D", "1899-12-30", 1e4, 73e3), ("s", "unix", 1e8, 4e9), ("ms", "unix", 1e10, 4e12))


class Dates(NamedTuple):
    years: np.ndarray
    #: Missing where a cell gives only its year, or leaves the order of day and month open.
    days: np.ndarray
    #: What the reader should know about how the column was understood.
    note: str = ""
    #: Whether the cells show that days come before months, or after. None if they show neither.
    day_first: bool | None = None


def to_dates(
    cells: pd.Series, *, date_format: str | None = None, day_first: bool | None = None
) -> Dates:
    """The year and the day of each cell.

    `date_format` is a pattern for `strptime`, or "minguo" for years counted from 1911. Without
    it the column's own cells and name settle the order of day and month, or else `day_first`.

    >>> import pandas as pd
    >>> to_dates(pd.Series(["02/01/2024", "31/01/2024", "Mar-15"])).days.astype("datetime64[D]")
    array(['2024-01-02', '2024-01-31', '2015-03-01'], dtype='datetime64[D]')
    """
    if isinstance(cells.array, pd.arrays.DatetimeArray):
        days = cells.dt.tz_localize(None).dt.normalize().astype("datetime64[s]")
        return _real(days.dt.year, days, slice(None))
    codes, moments = distinct_texts(cells)
    if date_format not in (None, "minguo"):
        days = _as_told(moments, str(date_format), cells)
        return _real(days.dt.year, days, codes)
    day_codes, texts = distinct_texts(_without_clock(moments))
    texts, note = _in_common_era(texts.str.normalize("NFKC"), cells, date_format)
    written, texts = texts, in_english(texts)
    parts = texts
    for pattern, replacement in _TIDYING:
        parts = parts.str.replace(pattern, replacement, regex=True).str.strip()

    days, years, doubt, day_first = _ordered(texts, parts, cells, day_first)
    days = days.fillna(_parsed(parts, *_DAYS))
    # 2013.5 is a year and a half, not May.
    days = days.fillna(_parsed(parts.mask(texts.str.fullmatch(r"\d{4}[.,]\d")), *_MONTHS))
    days = days.fillna(_quarters(parts)).fillna(_counted(texts))
    lone_year = texts.str.extract(r"(?:^|\D)((?:18|19|20)\d\d)(?:\D|$)")[0].astype(float)
    years = days.dt.year.fillna(years).fillna(lone_year)
    for text in written[texts.str.endswith(" ?")].head(1):
        doubt = doubt or (
            f"In column '{cells.name}', the words of a date such as {text!r} are not understood, "
            "so only its year was kept. Write it as 2024-01-31."
        )
    return _real(years, days, day_codes[codes])._replace(note=note or doubt, day_first=day_first)


def _without_clock(texts: pd.Series) -> pd.Series:
    """The T of 20240131T2359 begins an hour, and that of 3T2015 ends a quarter."""
    texts = texts.str.lower().str.replace(r"(\d\d)t\d{4}.*$", r"\1", regex=True)
    return texts.str.replace(_CLOCK, " ", regex=True)


def _real(years: pd.Series, days: pd.Series, rows: np.ndarray | slice) -> Dates:
    real = years.between(_FIRST_YEAR, _LAST_YEAR)
    return Dates(years.where(real).to_numpy(float)[rows], days.where(real).to_numpy()[rows])


def _parsed(texts: pd.Series, *formats: str) -> pd.Series:
    """Each text by the first format that fits it."""
    days = pd.Series(pd.NaT, index=texts.index, dtype="datetime64[s]")
    for each in formats:
        found = pd.to_datetime(texts[days.isna()].dropna(), format=each, errors="coerce")
        if "%y" in each:  # strptime ends the century in 2068; no sale lies that far ahead
            ahead = found.dt.year > pd.Timestamp.now().year + 10
            found = found.mask(ahead, found - pd.DateOffset(years=100))
        days = days.fillna(found.astype("datetime64[s]"))
    return days


def _as_told(texts: pd.Series, date_format: str, cells: pd.Series) -> pd.Series:
    for letters, code in (("yyyy", "%Y"), ("yy", "%y"), ("mmm", "%b"), ("mm", "%m"), ("dd", "%d")):
        date_format = re.sub(letters, code, date_format, flags=re.I)
    # The hour is of no use, and its time zone would move the day.
    if "%H%M" not in date_format:
        texts = _without_clock(texts).str.strip()
    day_format = re.sub(r"[T ]*%[HI]:%M(:%S)?(\.%f)?( ?%p)?( ?%?[zZ])?", " ", date_format)
    try:
        days = _parsed(texts, day_format.strip())
    except (ValueError, re.error) as error:
        raise InputError(f"The date format {date_format!r} cannot be used: {error}.") from error
    if days.isna().all() and texts.notna().any():
        raise InputError(
            f"No date in column '{cells.name}', such as {texts.dropna().iloc[0]!r}, has the format "
            f"{date_format!r}. Write it as in '%d/%m/%Y' for 31/01/2024."
        )
    return days.dt.normalize()


def _in_common_era(
    texts: pd.Series, cells: pd.Series, date_format: str | None
) -> tuple[pd.Series, str]:
    """Rewrite Taiwan's dates, in which 1110115 and 111/01/15 are 15 January 2022."""
    short = r"(0?\d\d|1\d\d)\D?(0[1-9]|1[0-2])\D?([0-3]\d)\D?"
    long = texts.str.fullmatch(short) & texts.str.contains(r"^[01]\d\d(?:\D|\d{4}$)")
    if not date_format and long.sum() <= texts.count() / 2:
        return texts, ""
    found = texts.str.extract(f"^{short}$").dropna()
    rewritten = found[0].map(lambda year: str(int(year) + 1911)) + "-" + found[1] + "-" + found[2]
    note = f"The years in '{cells.name}' were counted from 1911, as in Taiwan."
    sure = date_format or "年" in str(cells.name)
    return rewritten.astype(texts.dtype).reindex(texts.index).fillna(texts), "" if sure else note


def _ordered(
    texts: pd.Series, parts: pd.Series, cells: pd.Series, day_first: bool | None
) -> tuple[pd.Series, pd.Series, str, bool | None]:
    """Days and years of dates such as 01/02/2024 and 19/03/15, whose order the column shows."""
    parts = parts.where(parts.str.fullmatch(r"\d\d? \d\d? \d\d(?:\d\d)?"))
    by_day, by_month = (_parsed(parts, f"{at} %Y", f"{at} %y") for at in ("%d %m", "%m %d"))
    by_year = _parsed(parts.where(parts.str.len() == 8).where(parts.str[2] == " "), "%y %m %d")
    told = re.search(r"\b(dd|jj|tt|mm|yy|aa)\W?(?:mm|dd)", str(cells.name).lower())
    only_day, only_month = (by_day.notna() & by_month.isna()), (by_month.notna() & by_day.isna())
    if told and told[1] in ("yy", "aa"):
        return by_year, by_year.dt.year, "", None
    shown = None
    # A rare slip of the hand does not put a column's order in doubt.
    if min(only_day.sum(), only_month.sum()) * 100 < max(only_day.sum(), only_month.sum()):
        shown = bool(only_day.sum() > only_month.sum())
        days = by_day if shown else by_month
    elif only_day.any():
        days = by_day.where(only_day | (by_day == by_month)).fillna(by_month[only_month])
    elif told:
        days = by_month if told[1] == "mm" else by_day
    elif day_first is not None:
        days = by_day if day_first else by_month
    elif texts[parts.notna()].str.contains(".", regex=False).all():
        days = by_day
    else:
        days = by_day.where(by_day == by_month)
    years = by_day.fillna(by_month).dt.year

    could_lead = (
        only_day.any() or texts[parts.notna()].str.contains("-").any() or years.isna().all()
    )
    if could_lead and not told and day_first is None and _year_leads(by_year, years, cells):
        return by_year, by_year.dt.year, "", None
    open_order = texts[days.isna() & years.notna()].dropna()
    note = "".join(
        f"In column '{cells.name}', a date such as {text!r} may begin with its day or its month, "
        "so only its year was kept. Give the date_format option, '%d/%m/%Y' or '%m/%d/%Y'."
        for text in open_order.head(1)
    )
    return days, years, note, shown


def _year_leads(by_year: pd.Series, last: pd.Series, cells: pd.Series) -> bool:
    """Whether two-digit years stand first. Days taken for years scatter, and reach the future."""
    first, now = by_year.dt.year, pd.Timestamp.now().year
    past_first, past_last = (first <= now).sum(), (last <= now).sum()
    if past_first != past_last or not past_first or first.equals(last):
        return bool(past_first > past_last)
    narrow, wide = sorted([first.max() - first.min(), last.max() - last.min()])
    if wide >= max(10, 4 * narrow) and by_year.count() >= 12:
        return bool(first.max() - first.min() == narrow)
    raise InputError(
        f"In column '{cells.name}', the year of '{cells.dropna().iloc[0]}' may stand first or "
        "last. Give the date_format option, such as '%y/%m/%d' or '%d/%m/%y', or save the dates "
        "with years of four digits."
    )


def _quarters(parts: pd.Series) -> pd.Series:
    turned = parts.str.replace(r"^([1-4]) ?[qt] ?(\d+)$", r"q\1 \2", regex=True)
    turned = turned.str.replace(r"^[qt]([1-4]) ([0-4]\d)$", r"q\1 20\2", regex=True)
    turned = turned.str.replace(r"^[qt]([1-4]) ?(\d{4})$", r"\2q\1", regex=True)
    found = turned.str.extract(r"^(\d{4}) ?[qt]([1-4])$").dropna()
    firsts = [f"{year} {3 * int(quarter) - 2}" for year, quarter in found.to_numpy()]
    return _parsed(pd.Series(firsts, index=found.index, dtype=parts.dtype), "%Y %m")


def _counted(texts: pd.Series) -> pd.Series:
    numbers = texts.str.replace(",", ".").str.replace(r"^/date\((\d+)\)/$", r"\1", regex=True)
    counts = numbers.where(numbers.str.fullmatch(r"[1-9]\d{4,12}(?:\.\d+)?")).astype(float)
    found = (
        pd.to_datetime(counts[counts.between(low, high)], unit=unit, origin=origin)
        for unit, origin, low, high in _COUNTS
    )
    return pd.concat([days.dt.normalize().astype("datetime64[s]") for days in found])
