"""How large a file may be. The checks come before the reading that would fill the memory."""

import bz2
import gzip
import zipfile
from pathlib import Path

from geoposs.errors import LimitError

# The whole of Price Paid since 1995 is under 6 GB of text and 500 million cells.
MAX_BYTES = 10 * 10**9
MAX_CELLS = 2 * 10**9
# A sheet is held as a full grid of Python objects, however few of its cells are filled.
MAX_SHEET_CELLS = 10**8
# Real tables shrink 5 to 30 times. Archives that unpack to less than the allowance always pass.
MAX_PACKING, PACKING_ALLOWANCE = 200, 250 * 10**6


def check_size(file: Path) -> None:
    """Refuse a file, or the contents of an archive, that is too large to be read whole."""
    size, suffix = file.stat().st_size, file.suffix.lower()
    limit = min(MAX_BYTES, max(PACKING_ALLOWANCE, MAX_PACKING * size))
    if size <= limit and suffix in (".gz", ".bz2"):
        with (gzip if suffix == ".gz" else bz2).open(file) as stream:
            size = stream.seek(limit + 1)  # stops at the end, and keeps nothing
    elif suffix in (".zip", ".kmz", ".xlsx", ".xlsm", ".xlsb", ".ods") and zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            size = sum(member.file_size for member in archive.infolist())
    if size > limit:
        raise LimitError(
            f"{file} holds more than {limit / 1e6:,.0f} MB of data. The limit is "
            f"{MAX_BYTES / 1e9:g} GB, or for an archive {MAX_PACKING} times its own size. "
            "Unpack it, or cut it down to the area and the years that you need."
        )


def check_cells(file: Path, rows: int, columns: int, limit: int | None = None) -> None:
    if rows * columns > (limit := limit or MAX_CELLS):
        raise LimitError(
            f"{file} spans {rows:,} rows by {columns:,} columns, and the limit is {limit:,} "
            "cells. Delete the rows and columns that you do not need, empty ones included."
        )
