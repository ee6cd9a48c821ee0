"""A table as a CSV file that is safe to open in a spreadsheet."""

import re

import pandas as pd

from geoposs.io.files import PathLike, replacing

_FORMULA = re.compile(r"\s*(?:[=@].|[-+](?![\d.,]*$))")


def write_csv(table: pd.DataFrame, path: PathLike) -> None:
    """Write a table without its index. Text that would run as a formula gains an apostrophe."""
    safe = pd.DataFrame(table).apply(
        lambda cells: cells.map(_as_text) if cells.dtype.kind == "O" else cells
    )
    with replacing(path) as draft:
        # Without the byte-order mark, Excel garbles accents.
        safe.rename(columns=_as_text).to_csv(draft, index=False, encoding="utf-8-sig")


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
