"""CSV files, whatever their separator, plain or compressed."""

import codecs
import csv
import gzip
import io
import re
import zipfile
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from geoposs.errors import InputError
from geoposs.io.tables.header import HEAD_LINES, Head, Headerless, find_header
from geoposs.io.tables.limits import check_cells

_CHUNK_CELLS = 2_000_000


def read_delimited(
    file: Path, encoding: str | None, headerless: Headerless | None
) -> tuple[pd.DataFrame, Sequence[str]]:
    """The cells below the header, as categories indexed by line, and the column names."""
    try:
        with _open(file, encoding) as text:
            lines = [_shortened(line) for line in islice(text, HEAD_LINES)]
        separator = max(",;\t|", key=lambda mark: _regularity(_split(lines, mark)))
        head = _split(lines, separator)
        names, skipped = find_header(head, file, headerless, separator)
        with _open(file, encoding) as text:
            for _ in range(skipped):
                text.readline()
            # One spare column shows the rows that have more cells than the header.
            cells = _read_cells(text, separator, max(map(len, head.values())) + 1, file)
    except UnicodeError as error:
        raise InputError(
            f"{file} is not {encoding or 'UTF-8'} text. Save it as 'CSV UTF-8', or name its "
            "encoding with the encoding option (Excel on Windows often writes cp1252)."
        ) from error
    except LookupError as error:
        raise InputError(
            f"The encoding {encoding!r} is unknown. Give one such as utf-8, cp1252 or utf-16."
        ) from error
    except pd.errors.ParserError as error:
        cause = re.sub(r"(?<=line )\d+", lambda line: str(int(line[0]) + skipped), str(error))
        cause = re.sub(r"row (\d+)", lambda row: f"line {int(row[1]) + skipped + 1}", cause)
        raise InputError(
            f"Cannot read {file} as CSV: {cause.split('error: ')[-1].strip()}. Look there for a "
            f"quote that is never closed, or a {separator!r} in a cell without quotes."
        ) from error
    return _by_line(cells, skipped, separator, len(names), file), names


def _open(file: Path, encoding: str | None) -> io.TextIOWrapper:
    stream: Any
    if file.suffix.lower() == ".zip":
        with zipfile.ZipFile(file) as archive:
            members = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
            if len(members) != 1:
                raise InputError(f"{file} holds {len(members)} files. Unzip it and name one.")
            stream = archive.open(members[0])
    else:
        stream = gzip.open(file) if file.suffix.lower() == ".gz" else file.open("rb")  # noqa: SIM115
    marked = stream.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return io.TextIOWrapper(stream, "utf-16" if marked else encoding or "utf-8-sig")


def _shortened(line: str) -> str:
    """The csv module refuses the very long cells that outlines make."""
    line = line.removeprefix("\ufeff")
    return re.sub(r'"[^"]*"', lambda cell: cell[0] if len(cell[0]) < 10_000 else '"..."', line)


def _split(lines: list[str], separator: str) -> Head:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
    return {line: row for line, row in rows if any(row)}


def _regularity(head: Head) -> tuple[int, int]:
    """How many rows share the commonest width. Titles and decimal commas fool `csv.Sniffer`."""
    widths = Counter(len(row) for row in head.values() if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 1))


def _read_cells(text: io.TextIOWrapper, separator: str, width: int, file: Path) -> pd.DataFrame:
    chunks = pd.read_csv(
        text,
        sep=separator,
        names=range(width),
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
        chunksize=_CHUNK_CELLS // width + 1,
    )
    parts = []
    for chunk in chunks:
        columns = [pa.array(cells, pa.string()).dictionary_encode() for _, cells in chunk.items()]
        parts.append(pa.table(columns, names=list(map(str, range(width)))))
        check_cells(file, sum(map(len, parts)), width)
    return pa.concat_tables(parts).to_pandas()


def _by_line(
    cells: pd.DataFrame, skipped: int, separator: str, width: int, file: Path
) -> pd.DataFrame:
    """Label rows by their first line, and refuse a cell of several lines that are really rows."""
    spans, strays = np.ones(len(cells), dtype=np.int64), np.full(len(cells), False)
    for position, (_, column) in enumerate(cells.items()):
        texts = column.cat.categories
        if len(texts) and texts.str.contains("\n", regex=False).any():
            spans += texts.str.count("\n").to_numpy()[column.cat.codes]
            swallowed = [_holds_rows(text, separator, position, width) for text in texts]
            strays |= np.array(swallowed)[column.cat.codes]
    lines = spans.cumsum() - spans + 1 + skipped
    if strays.any():
        raise InputError(
            f"{file}, line {lines[strays.argmax()]}, opens a quote that is not closed on that "
            "line, so the rows below it would be read as one cell. Close or delete the quote."
        )
    return cells.set_axis(pd.Index(lines, name="line"))


def _holds_rows(text: str, separator: str, position: int, width: int) -> bool:
    first, *others = (line.count(separator) for line in text.split("\n"))
    if not others or first != width - 1 - position:
        return False
    return set(others[:-1]) == {width - 1} or (width > 2 and others == [position])
