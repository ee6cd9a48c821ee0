"""The days of sales and of valuations."""

import datetime
from typing import TypeAlias

import numpy as np
import pandas as pd

from geoposs.errors import InputError

Date: TypeAlias = str | int | datetime.date | np.datetime64 | pd.Period

YEAR = pd.Timedelta(days=365.25)


def dates_of(sales: pd.DataFrame) -> pd.Series:
    """Each row's day, by position: its ``date``, or else the middle of its ``year``, or missing."""
    found = {}
    for name in ("date", "year"):
        if name in sales.columns or name in sales.index.names:
            values = sales[name] if name in sales.columns else sales.index.get_level_values(name)
            found[name] = pd.Series(values.array, name=name)
    dates = pd.Series(pd.NaT, pd.RangeIndex(len(sales)), "datetime64[s]")
    if "date" in found:
        dates = as_dates(found["date"])
    if "year" in found and dates.isna().any():
        years = pd.to_numeric(found["year"]).astype(float)
        is_other = ((years - dates.dt.year).dropna().abs() > 1).mean() > 0.5  # the year built, say
        dates = dates if is_other else dates.fillna(as_dates(years.where(dates.isna())))
    return dates


def as_dates(values: pd.Series) -> pd.Series:
    """Days from dates, from ISO text, or from years, which stand for their first of July."""
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.start_time
    if values.dtype.kind in "iuf":
        years = values.astype(float)
        if ((years < 1700) | (years > 2200)).any():
            wrong = years[(years < 1700) | (years > 2200)].iloc[0]
            raise InputError(
                f"'{values.name}' holds {wrong:g}, which is no year. Give years or dates."
            )
        months = pd.to_datetime({"year": years.fillna(2000) // 1, "month": 7, "day": 1})
        return months.where(years.notna()).astype("datetime64[s]")
    try:
        dates = pd.to_datetime(values, format="ISO8601")
    except (TypeError, ValueError) as error:
        raise InputError(
            f"'{values.name}' must hold dates, or text such as 2024-03-31. Convert it with "
            "pandas.to_datetime, or read the file with geoposs.read_sales."
        ) from error
    return dates.dt.tz_localize(None).dt.normalize().astype("datetime64[s]")


def years_after(dates: pd.Series, latest: pd.Timestamp | None) -> np.ndarray:
    """The field's time. A missing date counts as the latest."""
    if latest is None:
        return np.zeros(len(dates))
    return ((dates - latest) / YEAR).fillna(0).to_numpy(float)


def as_date(date: Date) -> pd.Timestamp:
    """One day, from a date, from text such as ``2024-03-31``, or from a year."""
    is_year = isinstance(date, str) and date.isdigit() and len(date) == 4
    return as_dates(pd.Series([int(str(date)) if is_year else date], name="date")).iloc[0]
