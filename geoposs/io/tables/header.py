"""Finding a table's header among the first rows of its file."""

import csv
from collections.abc import Callable, Sequence
from pathlib import Path

from geoposs.errors import InputError

HEAD_LINES = 200
# Titles and rows of group names fill fewer cells than this share of the fullest row.
_HEADER_FILL = 0.75

#: The first rows that hold anything, by the line on which each ends.
Head = dict[int, list[str]]
#: Given a row, returns the column names if it is the first of a file that has no header.
Headerless = Callable[[Sequence[str]], Sequence[str] | None]


def find_header(
    rows: Head, file: Path, headerless: Headerless | None, separator: str = ","
) -> tuple[Sequence[str], int]:
    """The column names, and the number of lines above the data."""
    if not rows:
        raise InputError(f"{file} is empty. Export or download it again.")
    # A header may leave its first cell empty, above row labels.
    filled = {line: len(row) if all(row[1:]) else sum(map(bool, row)) for line, row in rows.items()}
    # The second fullest row is the standard, since the fullest may be damaged.
    fullest = sorted(filled.values())[-2:]
    needed = _HEADER_FILL * (fullest[0] if len(rows) > 2 else fullest[-1])
    for line, row in rows.items():
        if headerless and (names := headerless(row)):
            return names, line - 1
        if filled[line] >= needed:
            break
    # A spreadsheet that took the header for one cell has wrapped it in quotes.
    wrapped = next(csv.reader(rows.get(line - 1, [""])[:1], delimiter=separator))
    if len(wrapped) == len(row) and any(cell.lstrip("-")[:1].isdigit() for cell in row[1:]):
        return [name.strip() for name in wrapped], line - 1
    return row, line
