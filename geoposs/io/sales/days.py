"""Which column holds the day of the sale."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from geoposs.errors import InputError
from geoposs.io.sales import vocabulary as words
from geoposs.io.sales.fields import Fields, spelling
from geoposs.io.tables.cells import to_text
from geoposs.io.tables.columns import find, plain
from geoposs.io.tables.dates import Dates, to_dates
from geoposs.io.tables.numbers import to_numbers

# Registers of sales seldom reach back this far, and half the homes of most towns do.
_OLD, _LONG = 1965, 40
# A year with two more parts, or a day of six or eight digits. Lone numbers could be anything.
_LIKE_A_DAY = (
    r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[ T].*)?|(?:19|20)\d\d[01]\d(?:[0-3]\d)?|\d{4} ?[年년].*"
    r"|\d\d?\W+\D{3,15}\W\d{4}|\D{3,10} \d\d?,? \d{4}"
)


def add_date(fields: Fields) -> None:
    """Take the column with a usual name. Where that gives only years, look for one of days."""
    is_named = fields.options.date is not None
    name, dates = next(_usual(fields), (None, None))
    if not is_named and (dates is None or (np.isnat(dates.days).all() and not dates.note)):
        found = dict(_full_dates(fields, dates))
        telling = [each for each in found if re.search(words.DATE_OF_SALE, spelling(each))]
        if telling or len(found) == 1 or (found and dates is not None):
            name = (telling or list(found))[0]
            if dates is None and len(telling) != 1:
                fields.notes.append(
                    f"The sales were dated by '{name}'. If that is not the day of the sale, name "
                    "another column with the date option."
                )
            dates = found[name]
    if dates is None:
        empty = find(fields.table, words.COLUMNS["date"][:-1])
        fields.notes.append(
            "The sales have no date, so all years rank together. Values will be at "
            "the mean price level of those years. "
            + (
                "If a column holds it, name that with the date option."
                if empty is None or fields.table[empty].count()
                else f"Column '{empty}' is empty: check that these are sales, not asking prices."
            )
        )
        return
    fields.values["year"], fields.values["date"] = dates.years, dates.days
    fields.columns["date"], fields.day_first = name, dates.day_first
    fields.notes += filter(None, [dates.note])


def are_years_built(years: np.ndarray) -> bool:
    """Whether years are spread as those in which homes were built."""
    known = years[np.isfinite(years) & ~np.isin(years, [1800, 1899, 1900, 1901])]
    if len(known) < 5:
        return False
    early, late = np.quantile(known, [0.1, 0.9])
    return bool(early < _OLD and late - early > _LONG)


def holds_days(cells: pd.Series) -> bool:
    """Whether the first filled cells are written as days."""
    first = cells.dropna().head(50)
    if cells.dtype.kind == "M" or first.empty:
        return not first.empty
    return (
        cells.dtype.name != "geometry"
        and first.astype(str).str.removesuffix(".0").str.fullmatch(_LIKE_A_DAY).mean() > 0.6
    )


def _usual(fields: Fields) -> Iterator[tuple[object, Dates]]:
    for cells in fields.candidates("date"):
        dates = _read(fields, cells)
        if fields.options.date is None:
            # A column called month may hold 2024-03, or only the 3.
            if plain(cells.name) == "month" and np.isnan(dates.years).all():
                continue
            if np.isnat(dates.days).all() and are_years_built(dates.years):
                fields.notes.append(
                    f"Column '{cells.name}' goes back to {np.nanmin(dates.years):.0f}, so it was "
                    "taken for the year of building, not of the sale."
                )
                continue
        yield cells.name, dates


def _read(fields: Fields, cells: pd.Series) -> Dates:
    """The column's dates, completed by any columns of months or quarters, and of days."""
    options = fields.options
    day_first = fields.register.day_first if options.day_first is None else options.day_first
    dates = to_dates(cells, date_format=options.date_format, day_first=day_first)
    years, days, note, _ = dates
    table = fields.table
    month, day = find(table, words.MONTH_COLUMNS), find(table, words.DAY_COLUMNS)
    for name, length in ((month, 1), (find(table, words.QUARTER_COLUMNS), 3)):
        if np.isnat(days).all() and not note and name not in (None, cells.name):
            period = to_numbers(table[name], decimal=".", units={"[qtk]": 1})
            parts = {"year": years, "month": length * (period - 1) + 1, "day": 1}
            days = pd.to_datetime(pd.DataFrame(parts), errors="coerce").to_numpy("datetime64[s]")
    months = days.astype("datetime64[M]")
    if day not in (None, cells.name) and (days == months)[~np.isnat(days)].all():
        later = np.nan_to_num(to_numbers(to_text(table[day]), decimal=".") - 1).clip(0, 31)
        exact = days + later.astype("timedelta64[D]")
        days = np.where(exact.astype("datetime64[M]") == months, exact, days)
    return dates._replace(days=days)


def _full_dates(fields: Fields, known: Dates | None) -> Iterator[tuple[object, Dates]]:
    """Columns that give most rows a day, not all the same, and agree with any `known` years."""
    for name, cells in fields.table.items():
        spelled = spelling(name)
        if name in fields.columns.values() or not holds_days(cells):
            continue
        if re.search(f"{words.NOT_DATE_OF_SALE}|{words.CANCELLED}", spelled):
            continue
        try:
            dates = _read(fields, cells)
        except InputError:  # in doubt, and nobody asked for it
            continue
        agrees = dates.years == (dates.years if known is None else known.years)
        if (
            agrees.mean() > (0.6 if known is None else 0.8)
            and cells.nunique() > 1
            and not are_years_built(dates.years)
        ):
            yield name, dates
