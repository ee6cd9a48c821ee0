"""One way in for CSV, Excel and plain Parquet."""

import csv
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset
from python_calamine import CalamineError

from geoposs.errors import InputError
from geoposs.io.files import PathLike, split_source
from geoposs.io.tables.cells import TEXT
from geoposs.io.tables.delimited import read_delimited
from geoposs.io.tables.header import Headerless
from geoposs.io.tables.limits import check_cells, check_size
from geoposs.io.tables.workbook import read_workbook

TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".psv", ".dat", ".data")
EXCEL_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".geoparquet", ".pq")
_DAMAGE = (OSError, EOFError, zlib.error, zipfile.BadZipFile)


def read_table(
    path: PathLike,
    *,
    encoding: str | None = None,
    categorical: bool = False,
    headerless: Headerless | None = None,
) -> pd.DataFrame:
    r"""Read a table, skipping titles above its header and empty rows.

    Cells of CSV and Excel files are text without surrounding spaces, and only empty ones are
    missing. Parquet columns keep their types. The index is the file's own line or row number,
    counted from 1, and is named "line" or "row" to match.

    Parameters
    ----------
    path
        The file. ``book.xlsx:Sheet`` names a sheet; otherwise the fullest is read.
    encoding
        Encoding of a CSV file, if neither UTF-8 nor UTF-16 with a byte-order mark.
    categorical
        Give text as categories, which takes far less memory for a long file.
    headerless
        Given a row, returns the column names if it is the first of a file with no header.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "communes.csv")
    ...     _ = file.write_text("Communes\ncode;name\n06088;Nice")
    ...     read_table(file).to_dict("index")
    {3: {'code': '06088', 'name': 'Nice'}}
    """
    file, sheet = split_source(path)
    suffix = format_suffix(file)
    if suffix in PARQUET_SUFFIXES or file.is_dir():
        parquet_schema(file)
        with reading(file, "Parquet", pa.ArrowException):
            table = pd.read_parquet(file)
        table = table.reset_index(drop=not any(table.index.names))
        return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="row"))
    if suffix in EXCEL_SUFFIXES:
        with reading(file, "a workbook", CalamineError, ValueError):
            cells, names = read_workbook(file, sheet, headerless)
    else:
        with reading(file, "CSV", csv.Error):
            cells, names = read_delimited(file, encoding, headerless)
    table = _tidy(cells, names, file)
    return table if categorical else table.astype(TEXT)


def format_suffix(file: Path) -> str:
    """The suffix that tells the format: ``.csv`` for ``sales.CSV.gz``."""
    inner = Path(file.stem).suffix.lower()
    outer = file.suffix.lower()
    return inner if outer in (".gz", ".zip") and inner in TEXT_SUFFIXES else outer


@contextmanager
def reading(file: Path, kind: str, *failures: type[Exception]) -> Iterator[None]:
    """Check the size of `file`, and turn a library's failure to read it into a message."""
    caught: tuple[type[Exception], ...] = (*_DAMAGE, *failures)
    try:
        check_size(file)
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


def parquet_schema(file: Path) -> pa.Schema:
    """The schema of a Parquet file or folder that is small enough to be read whole."""
    with reading(file, "Parquet", pa.ArrowException):
        parts = pyarrow.dataset.dataset(file)
        check_cells(file, parts.count_rows(), len(parts.schema))
        return parts.schema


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
    texts = pd.Series(column.cat.categories, dtype=TEXT).str.strip().str.rstrip("\0")
    accented = texts.str.contains(r"[^\x00-\x7f]")
    texts[accented] = texts[accented].str.normalize("NFC")
    codes, distinct = pd.factorize(texts.where(texts != ""))
    recoded = np.append(codes, -1)[column.cat.codes]
    return pd.Series(pd.Categorical.from_codes(recoded, distinct), index=column.index)
