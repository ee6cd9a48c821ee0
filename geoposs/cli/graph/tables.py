"""What the graph commands share: their table, its options, and the files that they write."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from geoposs.io.files import check_distinct, check_writable, replacing

if TYPE_CHECKING:
    import pandas as pd

Table = Annotated[
    Path, typer.Argument(help="CSV, Excel or Parquet. A cell is a value, a set {a|b}, or unknown.")
]
Columns = Annotated[
    list[str] | None, typer.Option("--column", "-c", help="Use only this column. Repeatable.")
]
Dropped = Annotated[
    list[str] | None, typer.Option("--drop", help="Leave out a column. Repeatable.")
]
Unknown = Annotated[str, typer.Option(help="Marks an unknown value, as an empty cell does.")]
Weights = Annotated[str | None, typer.Option(help="The column that holds each row's weight.")]
Encoding = Annotated[str | None, typer.Option(help="The CSV file's encoding, if not UTF-8.")]
AsWritten = Annotated[
    bool,
    typer.Option("--as-written", help="Keep rows of units or totals, and read n/a as a value."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def check_outputs(outputs: list[Path | None], *, inputs: list[Path | None]) -> None:
    check_distinct(inputs, outputs)
    for path in filter(None, outputs):
        check_writable(path)


def read_cases(path: Path, encoding: str | None, unknown: str, as_written: bool) -> "pd.DataFrame":
    from geoposs.graphs.data.screening import screened
    from geoposs.io.tables import read_table

    frame = read_table(path, encoding=encoding)
    return frame if as_written else screened(frame, unknown)


def chosen_columns(
    frame: "pd.DataFrame", columns: list[str] | None, drop: list[str] | None, *keep: str | None
) -> "pd.DataFrame":
    dropped = {match(name, frame) for name in drop or []}
    wanted = [*columns, *filter(None, keep)] if columns else frame.columns
    names = dict.fromkeys(match(name, frame) for name in wanted)
    return frame[[name for name in names if name not in dropped]]


def match(text: str, known: Iterable[Any], what: str = "column") -> Any:
    """Find the name or value that was typed, in any letter case if that leaves no doubt."""
    from geoposs.graphs.limits import not_found

    items = list(known)
    for form in (str, lambda item: str(item).strip().casefold()):
        found = [item for item in items if form(item) == form(text)]
        if len(found) == 1:
            return found[0]
    raise not_found(what, text, items)


def write_csv(frame: "pd.DataFrame", path: Path) -> None:
    def as_text(cell: Any) -> Any:
        """Keep a spreadsheet from running a cell as a formula; numbers stay numbers."""
        is_formula = isinstance(cell, str) and re.match(r"[=@].|[-+](?![\d.,]*$)", cell)
        return f"'{cell}" if is_formula else cell

    with replacing(path) as draft:
        frame.map(as_text).rename(columns=as_text).to_csv(draft, index=False)
