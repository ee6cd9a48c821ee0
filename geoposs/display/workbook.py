"""Tables as a formatted Excel workbook, in which text is never taken for a formula."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from geoposs.display.answers.catalogue import asked
from geoposs.display.summary import summary_text
from geoposs.display.wording import OUR_WORDS, credits_of
from geoposs.errors import LimitError
from geoposs.io.files import PathLike, replacing
from geoposs.io.sales.fields import spelling
from geoposs.language import ENGLISH, current, in_language, say, translated
from geoposs.sales import Reading
from geoposs.sales.identifiers import identifying
from geoposs.storage.fields import flattened, free_name
from geoposs.streets.frontage import name_column
from geoposs.valuation.questions.partition import with_partition
from geoposs.valuation.units import unit_of, with_own_areas

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

Tables: TypeAlias = Mapping[str, pd.DataFrame] | pd.DataFrame | pd.Series

# Excel's own limits.
_MOST_ROWS, _MOST_COLUMNS, _MOST_LETTERS, _LONGEST_NAME = 1_048_575, 16_384, 32_767, 31
_MOST_DIGITS = 15
# Whole numbers under such names are codes, whose digits are not grouped.
_CODES = re.compile(
    r"\b(?:id|year|built|segment|sale|home|row|number|no|num|code|unit|fips|tract|block|ward)$"
    r"|postcode|postal|zip|plz|insee|^id\b|^year\b"
)
_COORDINATES = re.compile(r"\b(?:lat|lon|lng|long|latitude|longitude|x|y|easting|northing)\b")
_OF_A_SEGMENT = ["value_money", "lower_money", "upper_money", "yearly_change", "own_sales"]


@in_language
def to_excel(
    valuation: "Valuation",
    path: PathLike,
    answers: Tables | None = None,
    *,
    language: str | None = None,
) -> None:
    """Write a workbook to `path`: the summary, and then the streets, the drivers and the index.

    With `answers`, which is one table or a dict of them by the name of their sheets, those take
    the place of the usual ones. Areas are also given in the valuation's unit. `language` is that
    of the summary, the sheets' names and our own words in the cells.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     valuation.to_excel(f"{folder}/value.xlsx")
    ...     valuation.to_excel(f"{folder}/homes.xlsx", valuation.homes(town.sales.head()))
    """
    tables = _named(_usual(valuation) if answers is None else answers)
    tables = {name: with_own_areas(t, unit_of(valuation.summary)) for name, t in tables.items()}
    summary = summary_text(with_partition(valuation) if answers is None else valuation.summary)
    about = [*summary.splitlines(), "", credits_of(valuation.parameters)]
    write_excel(tables, path, about=about)


def write_excel(tables: Tables, path: PathLike, *, about: Sequence[str] = ()) -> None:
    """Write `tables`, one or a dict of them, to `path` as a workbook. Shapes are left out.

    The lines of `about` go on a last sheet.

    >>> import geoposs, pandas, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     geoposs.write_excel(pandas.DataFrame({"note": ["=1+1"]}), f"{folder}/notes.xlsx")
    """
    flat = {name: _checked(name, table) for name, table in _named(tables).items()}
    with replacing(path) as draft:
        book, names = (
            xlsxwriter.Workbook(draft, {"constant_memory": True}),
            [say("About"), "History"],
        )
        for name, table in flat.items():
            allowed = re.sub(r"[][:*?/\\']", " ", str(translated(name)))[
                : _LONGEST_NAME - 4
            ].strip()
            names.append(free_name(allowed or "table", names))
            _fill(book, book.add_worksheet(names[-1]), table)
        if about:
            sheet, fixed = (
                book.add_worksheet(say("About")),
                book.add_format({"font_name": "Consolas"}),
            )
            for row, line in enumerate(about):
                sheet.write_string(row, 0, line, fixed)
        try:
            book.close()
        except FileCreateError as error:
            raise OSError(str(error)) from error


def _named(tables: Tables) -> Mapping[str, pd.DataFrame]:
    if isinstance(tables, Mapping):
        return tables
    return {asked(tables) or "table": tables.to_frame() if tables.ndim == 1 else tables}


def _usual(valuation: "Valuation") -> dict[str, pd.DataFrame]:
    streets, name = valuation.streets, name_column(valuation.streets)
    tables = {} if name is None else {"streets": valuation.summarise()}
    tables["segments"] = streets.filter([name, *_OF_A_SEGMENT, "fronted", "leading_reason"])
    tables["drivers"] = valuation.drivers()
    has_index = valuation.market.span and valuation.sales is not None
    return tables | ({"index": valuation.index()} if has_index else {})


def _checked(name: str, table: pd.DataFrame) -> pd.DataFrame:
    if len(table) > _MOST_ROWS or table.shape[1] + table.index.nlevels > _MOST_COLUMNS:
        raise LimitError(
            f"The table {name!r} has {len(table):,} rows and {table.shape[1]:,} columns, and a "
            f"sheet holds {_MOST_ROWS:,} and {_MOST_COLUMNS:,}. Write it as CSV or Parquet."
        )
    flat = pd.DataFrame(flattened(table)).select_dtypes(exclude="geometry")
    if current() != ENGLISH:
        flat = flat.assign(
            **{n: flat[n].astype(object).map(translated) for n in OUR_WORDS if n in flat}
        )
    for column, cells in flat.items():
        if cells.dtype.kind == "O" and any(len(str(cell)) > _MOST_LETTERS for cell in cells):
            raise LimitError(
                f"A cell of {column!r} has more than {_MOST_LETTERS:,} letters, which Excel would "
                "cut off. Drop that column, or write CSV."
            )
    return flat


def _fill(book: Any, sheet: Any, table: pd.DataFrame) -> None:
    heading = book.add_format({"bold": True, "bottom": 1, "bg_color": "#f1eee8"})
    writers = []
    for column, (name, cells) in enumerate(table.items()):
        write, values, form = _cells(sheet, str(name), cells)
        letters = [len(f"{v:,.1f}" if isinstance(v, float) else str(v)) for v in values[:200]]
        width = min(max([len(str(name)) + 2, *letters]) + 2, 12 if "yyyy" in form else 50)
        sheet.set_column(column, column, max(width, len(str(name)) + 3))
        sheet.write_string(0, column, str(name), heading)
        writers.append((write, values, book.add_format({"num_format": form})))
    for row in range(len(table)):
        for column, (write, values, style) in enumerate(writers):
            if values[row] is not None:
                write(row + 1, column, values[row], style)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(table), table.shape[1] - 1)


def _cells(sheet: Any, name: str, cells: pd.Series) -> tuple[Callable[..., int], list, str]:
    """How to write a column, its values with None for gaps, and its number format."""
    if not isinstance(cells.dtype, np.dtype) and not isinstance(cells.dtype, pd.StringDtype):
        cells = cells.astype(object).where(cells.notna(), None)
    kind, write, form = pd.api.types.infer_dtype(cells), sheet.write_string, "@"
    if kind == "boolean":
        write, form = sheet.write_boolean, "General"
    elif kind in ("date", "datetime", "datetime64"):
        write, form = sheet.write_datetime, "yyyy-mm-dd"
        cells = pd.to_datetime(cells).dt.tz_localize(None)
    elif kind == "floating" or (
        kind in ("integer", "decimal") and not (cells.astype(float).abs() >= 10**_MOST_DIGITS).any()
    ):
        cells = cells.astype(float).replace([np.inf, -np.inf], np.nan)
        write, form = sheet.write_number, _number_format(name, cells)
    else:
        cells = cells.astype(object).map(str, na_action="ignore")
    return write, cells.astype(object).where(cells.notna(), None).tolist(), form


def _number_format(name: str, numbers: pd.Series) -> str:
    words, size = spelling(name), numbers.abs().max()
    if _COORDINATES.search(words):
        return "0.000000" if size <= 360 else "0.0"
    if (numbers.dropna() % 1 == 0).all():
        is_code = _CODES.search(words) or identifying(numbers.to_frame(), Reading(), ())
        return "0" if is_code else "#,##0"
    return "#,##0" if size >= 1000 else "0.0" if size >= 10 else "0.000"
