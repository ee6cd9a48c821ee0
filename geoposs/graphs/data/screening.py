"""Reading a file of cases as people save it."""

from collections.abc import Iterable

import pandas as pd

from geoposs.errors import warn
from geoposs.graphs.limits import listing
from geoposs.io.tables.screening import find_extras

KEEP = "To read the file as it is written, use --as-written (as_written=True in Python)."


def screened(
    frame: pd.DataFrame, unknown: str, declared: Iterable[str] | None = None
) -> pd.DataFrame:
    """Drop the rows of a file that are no cases, and empty the cells that hold no value.

    Each change is named in a warning. Columns that are not text, as in Parquet, are left alone,
    and so are the cells of columns whose values the user has `declared`.
    """
    extras, blanks = find_extras(frame, unknown)
    for what, rows in extras.items():
        if len(rows):
            where = f"{frame.index.name or 'row'} {listing(rows.tolist())}"
            warn(f"Left out {where}, which holds {what} and not a case. {KEEP}")
    cases = frame.loc[blanks.index]
    blanks = blanks.drop(columns=list(declared or ()), errors="ignore")
    if count := blanks.to_numpy().sum():
        marks = dict.fromkeys(cases[blanks.columns].to_numpy()[blanks.to_numpy()])
        warn(
            f"Read {listing(marks)} as unknown, in {count:,} of the cells of "
            f"{listing(blanks.columns[blanks.any()])}. {KEEP}"
        )
    return cases.mask(blanks.reindex(columns=frame.columns, fill_value=False))
