"""Tables as people save them: CSV, Excel and plain Parquet."""

import csv
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from geoposs.errors import InputError
from geoposs.io import _csv
from geoposs.io.files import PathLike, split_source

TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".psv", ".dat", ".data")
EXCEL_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".geoparquet", ".pq")

# Titles and rows of group names fill fewer cells than this share of the fullest row.
_HEADER_FILL = 0.75

Headerless = Callable[[Sequence[str]], Sequence[str] | None]


def read_table(
    path: PathLike,
    *,
    encoding: str | None = None,
    categorical: bool = False,
    headerless: Headerless | None = None,
) -> pd.DataFrame:
    """Read a table, skipping titles above its header and empty rows.

    Cells of CSV and Excel files are text without surrounding spaces, and only empty ones are
    missing. Parquet columns keep their types. The index is the file's own line or row number,
    counted from 1, and is named "line" or "row" to match.

    Parameters
    ----------
    path
        The file. ``book.xlsx:Sheet`` names a sheet; otherwise the fullest is read.
    encoding
        Encoding of a CSV file, if not UTF-8.
    categorical
        Give text as categories, which takes far less memory for a long file.
    headerless
        Given a row, returns the column names if it is the first of a file with no header.
    """
    file, sheet = split_source(path)
    suffix = format_suffix(file)
    if suffix in PARQUET_SUFFIXES or file.is_dir():
        return _read_parquet(file)
    if suffix in EXCEL_SUFFIXES:
        table = _read_excel(file, sheet, headerless)
    else:
        table = _read_csv(file, encoding, headerless)
    return table if categorical else table.astype(pd.StringDtype(na_value=np.nan))


def format_suffix(file: Path) -> str:
    """The suffix that tells the format: ``.csv`` for ``sales.CSV.gz``."""
    inner = Path(file.stem).suffix.lower()
    outer = file.suffix.lower()
    return inner if outer in (".gz", ".zip") and inner in TEXT_SUFFIXES else outer


@contextmanager
def reading(file: Path, kind: str, *failures: type[Exception]) -> Iterator[None]:
    """Turn a library's failure to read `file` into a message for the user."""
    caught: tuple[type[Exception], ...] = (OSError, *failures)
    try:
        yield
    except InputError:
        raise
    except caught as error:
        # GDAL goes on to suggest a syntax for drivers, which is of no use here.
        cause = str(error).partition("; It might help")[0].strip().rstrip(".")
        raise InputError(
            f"Cannot read {file} as {kind}: {cause}. "
            "Check that the file is whole and that its extension tells its format."
        ) from error


def _read_parquet(file: Path) -> pd.DataFrame:
    with reading(file, "Parquet", pa.ArrowException):
        table = pd.read_parquet(file)
    table = table.reset_index(drop=not any(table.index.names))
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="row"))


def _read_csv(file: Path, encoding: str | None, headerless: Headerless | None) -> pd.DataFrame:
    with reading(file, "CSV", csv.Error, EOFError, zlib.error, zipfile.BadZipFile):
        try:
            layout = _csv.find_layout(file, encoding or "utf-8-sig")
            names, skipped = _find_header(layout.head, file, headerless)
            cells = _csv.read_cells(layout, skipped)
        except UnicodeError as error:
            raise InputError(
                f"{file} is not {encoding or 'UTF-8'} text. Save it as 'CSV UTF-8', or name its "
                "encoding with the encoding option (Excel on Windows often writes cp1252)."
            ) from error
        except LookupError as error:
            raise InputError(
                f"The encoding {encoding!r} is unknown. Give one such as utf-8, cp1252 or utf-16."
            ) from error
    return _tidy(cells, names, file)


def _find_header(
    rows: _csv.Head, file: Path, headerless: Headerless | None
) -> tuple[Sequence[str], int]:
    """The column names, and the number of lines above the data."""
    if not rows:
        raise InputError(f"{file} is empty. Export or download it again.")
    # A header may leave its first cell empty, above row labels.
    filled = {line: len(row) if all(row[1:]) else sum(map(bool, row)) for line, row in rows.items()}
    # The fullest row may be a damaged one, so it takes two to set the standard.
    fullest = sorted(filled.values())[-2:]
    needed = _HEADER_FILL * (fullest[0] if len(rows) > 2 else fullest[-1])
    for line, row in rows.items():
        if headerless and (names := headerless(row)):
            return names, line - 1
        if filled[line] >= needed:
            break
    return rows[line], line


def _read_excel(file: Path, sheet: str | None, headerless: Headerless | None) -> pd.DataFrame:
    from python_calamine import CalamineError

    with reading(file, "a workbook", CalamineError, ValueError):
        sheets = pd.read_excel(
            file, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine"
        )
    if sheet is not None and sheet not in sheets:
        raise InputError(f"{file} has no sheet '{sheet}'. Its sheets are: {', '.join(sheets)}.")
    texts = {name: sheets[name].map(_cell_text) for name in sheets if sheet in (None, name)}
    heads = {name: _sheet_head(cells) for name, cells in texts.items()}
    fullest = max(texts, key=lambda name: (texts[name] != "").to_numpy().sum())
    names, skipped = _find_header(heads[fullest], file, headerless)
    alike = [name for name, head in heads.items() if names in head.values()]
    if len(alike) > 1:
        raise InputError(
            f"{file} has several sheets with the same columns: {', '.join(alike)}. "
            f"Name the one to read, as in {file}:{alike[0]}"
        )
    cells = texts[fullest].iloc[skipped:].astype("category")
    return _tidy(cells.set_axis((cells.index + 1).rename("row")), names, file)


def _sheet_head(cells: pd.DataFrame) -> _csv.Head:
    rows = cells.head(_csv.HEAD_LINES).to_numpy().tolist()
    return {number: row for number, row in enumerate(rows, start=1) if any(row)}


def _cell_text(cell: object) -> str:
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    text = "" if pd.isna(cell) else str(cell).strip()
    # As text, 1.234 could be taken for a thousand and more; 1.2340 cannot.
    if isinstance(cell, float) and re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text):
        return text + "0"
    return text


def _tidy(cells: pd.DataFrame, names: Sequence[str], file: Path) -> pd.DataFrame:
    """Name the columns, and drop what is empty."""
    columns: dict[str, pd.Series] = {}
    for position, (_, raw) in enumerate(cells.items()):
        column = _stripped(raw)
        name = names[position] if position < len(names) else ""
        if not name and column.isna().all():
            continue
        if position >= len(names):
            raise InputError(
                f"{file}, line {column.first_valid_index()}, has more cells than the header has "
                f"names ({len(names)}). Put quotes around any cell that holds the separator."
            )
        name = name or f"column {position + 1}"
        columns[f"{name} (column {position + 1})" if name in columns else name] = column
    return pd.DataFrame(columns, index=cells.index).dropna(how="all")


def _stripped(column: pd.Series) -> pd.Series:
    texts = pd.Series(column.cat.categories.astype(str)).str.strip().str.rstrip("\0")
    accented = ~texts.str.isascii()
    texts[accented] = texts[accented].str.normalize("NFC")
    codes, distinct = pd.factorize(texts.where(texts != ""))
    # Cells that a short row lacks have the code -1, which must stay -1.
    recoded = np.append(codes, -1)[column.cat.codes]
    return pd.Series(pd.Categorical.from_codes(recoded, distinct), index=column.index)
