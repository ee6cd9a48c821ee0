"""Cutting delimited text into cells, for `geoposs.io.tables`."""

import csv
import gzip
import io
import re
import zipfile
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from geoposs.errors import InputError

HEAD_LINES = 200
_SEPARATORS = ",;\t|"

#: The first rows that hold anything, by the line on which each ends.
Head = dict[int, list[str]]


@dataclass(frozen=True)
class Layout:
    file: Path
    encoding: str
    separator: str
    head: Head
    spaces_before_quotes: bool


def find_layout(file: Path, encoding: str) -> Layout:
    """Take the separator that cuts the most of the first lines into as many cells."""
    with io.TextIOWrapper(_open(file), encoding=encoding) as text:
        lines = [_shorten_cells(line) for line in islice(text, HEAD_LINES)]
    separator = max(_SEPARATORS, key=lambda mark: _regularity(_split(lines, mark)))
    spaced = any(f'{separator} "' in line for line in lines)
    return Layout(file, encoding, separator, _split(lines, separator), spaced)


def read_cells(layout: Layout, skipped: int) -> pd.DataFrame:
    """The cells below the first `skipped` lines, as categories, indexed by line."""
    cells = _read_regular(layout, skipped)
    if cells is None:
        cells = _read_ragged(layout, skipped)
    return cells.set_axis(pd.Index(_first_lines(cells) + skipped, name="line"))


def _open(file: Path) -> IO[bytes] | gzip.GzipFile:
    if file.suffix.lower() == ".gz":
        return gzip.open(file)
    if file.suffix.lower() == ".zip":
        with zipfile.ZipFile(file) as archive:
            members = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
            if len(members) != 1:
                raise InputError(f"{file} holds {len(members)} files. Unzip it and name one.")
            return archive.open(members[0])
    return file.open("rb")


def _shorten_cells(line: str) -> str:
    """The csv module refuses the very long cells that outlines make."""
    return re.sub(r'"[^"]*"', lambda cell: cell[0] if len(cell[0]) < 10_000 else '"..."', line)


def _split(lines: list[str], separator: str) -> Head:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
    return {line: row for line, row in rows if any(row)}


def _regularity(head: Head) -> tuple[int, int]:
    """How many rows share the commonest width above one, and that width."""
    widths = Counter(len(row) for row in head.values() if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 1))


def _read_regular(layout: Layout, skipped: int) -> pd.DataFrame | None:
    """Arrow is many times faster than pandas, but takes only rows of one width."""
    if layout.spaces_before_quotes:
        return None
    names = [str(position) for position in range(_regularity(layout.head)[1])]
    # Arrow skips a byte-order mark itself, and recodes nothing when told "utf8".
    encoding = layout.encoding.replace("utf-8-sig", "utf8")
    text = pa.dictionary(pa.int32(), pa.string())
    try:
        with _open(layout.file) as stream:
            table = pyarrow.csv.read_csv(
                stream,
                pyarrow.csv.ReadOptions(
                    column_names=names,
                    skip_rows=skipped,
                    block_size=1 << 24,
                    encoding=encoding,
                    use_threads=False,
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=layout.separator, newlines_in_values=True, ignore_empty_lines=False
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, text)),
            )
    except pa.ArrowInvalid:
        return None
    # Arrow lets a quote that is never closed swallow the rest of the file.
    if not len(table) or "\n" in table[-1][-1].as_py():
        return None
    return table.to_pandas(self_destruct=True)


def _read_ragged(layout: Layout, skipped: int) -> pd.DataFrame:
    # One spare column shows the rows that have more cells than the header.
    width = max(map(len, layout.head.values())) + 1
    try:
        with io.TextIOWrapper(_open(layout.file), encoding=layout.encoding) as text:
            for _ in range(skipped):
                text.readline()
            # Asked for categories, pandas would take 06088 for a number.
            cells = pd.read_csv(
                text,
                sep=layout.separator,
                names=range(width),
                dtype=str,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
    except pd.errors.ParserError as error:
        cause = re.sub(r"(?<=line )\d+", lambda line: str(int(line[0]) + skipped), str(error))
        cause = re.sub(r"row (\d+)", lambda row: f"line {int(row[1]) + skipped + 1}", cause)
        raise InputError(
            f"Cannot read {layout.file} as CSV: {cause.split('error: ')[-1].strip()}. Look there "
            f"for a quote that is never closed, or a {layout.separator!r} in a cell without quotes."
        ) from error
    return cells.astype("category")


def _first_lines(cells: pd.DataFrame) -> np.ndarray:
    """The line on which each row starts, given that a quoted cell may span several."""
    spans = np.ones(len(cells), dtype=np.int64)
    for _, column in cells.items():
        texts = column.cat.categories.astype(str)
        if texts.str.contains("\n", regex=False).any():
            spans += texts.str.count("\n").to_numpy()[column.cat.codes]
    return spans.cumsum() - spans + 1
