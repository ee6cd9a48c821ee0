"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Sequence
from datetime import datetime, time
from functools import reduce
from pathlib import Path

import pandas as pd

from geoposs.errors import InputError
from geoposs.io.tables import limits
from geoposs.io.tables.header import HEAD_LINES, Head, Headerless, find_header


def read_workbook(
    file: Path, sheet: str | None, headerless: Headerless | None
) -> tuple[pd.DataFrame, Sequence[str]]:
    """The cells below the header, as categories indexed by row, and the column names."""
    _check_spans(file)
    sheets = pd.read_excel(
        file, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine"
    )
    if sheet is not None and sheet not in sheets:
        raise InputError(f"{file} has no sheet '{sheet}'. Its sheets are: {', '.join(sheets)}.")
    texts = {name: sheets[name].map(_cell_text) for name in sheets if sheet in (None, name)}
    heads = {name: _head(cells) for name, cells in texts.items()}
    fullest = max(texts, key=lambda name: (texts[name] != "").to_numpy().sum())
    names, skipped = find_header(heads[fullest], file, headerless)
    alike = [name for name, head in heads.items() if names in head.values()]
    if len(alike) > 1:
        raise InputError(
            f"{file} has several sheets with the same columns: {', '.join(alike)}. "
            f"Name the one to read, as in {file}:{alike[0]}"
        )
    cells = texts[fullest].iloc[skipped:].astype("category")
    return cells.set_axis((cells.index + 1).rename("row")), names


def _check_spans(file: Path) -> None:
    """One stray cell in a far corner makes a small file into billions of empty cells."""
    if not zipfile.is_zipfile(file):
        return
    with zipfile.ZipFile(file) as archive:
        for name in archive.namelist():
            with archive.open(name) as part:
                span = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
            if span:
                columns = reduce(lambda total, letter: total * 26 + letter - 64, span[1], 0)
                limits.check_cells(file, int(span[2]), columns, limits.MAX_SHEET_CELLS)


def _head(cells: pd.DataFrame) -> Head:
    rows = cells.head(HEAD_LINES).to_numpy().tolist()
    return {number: row for number, row in enumerate(rows, start=1) if any(row)}


def _cell_text(cell: object) -> str:
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    text = "" if pd.isna(cell) else str(cell).strip()
    # As text, 1.234 could be taken for a thousand and more; 1.2340 cannot.
    if isinstance(cell, float) and re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text):
        return text + "0"
    return text
