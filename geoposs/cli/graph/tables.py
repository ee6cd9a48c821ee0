"""What the graph commands share: their table, its options, and the files that they write."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from geoposs.io.files import check_distinct, check_writable

if TYPE_CHECKING:
    import pandas as pd

    from geoposs.graphs import ImpreciseTable

Table = Annotated[
    Path, typer.Argument(help="CSV, Excel or Parquet. A cell is a value, a set {a|b}, or unknown.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


@dataclass(frozen=True)
class Reading:
    """How a table is read."""

    columns: Annotated[
        list[str] | None, typer.Option("--column", "-c", help="Use only this column. Repeatable.")
    ] = None
    drop: Annotated[list[str] | None, typer.Option(help="Leave out a column. Repeatable.")] = None
    unknown: Annotated[str, typer.Option(help="The mark for an unknown value.")] = "?"
    weights: Annotated[str | None, typer.Option(help="The column of the rows' weights.")] = None
    encoding: Annotated[str | None, typer.Option(help="A CSV's encoding, if not UTF-8.")] = None
    as_written: Annotated[
        bool,
        typer.Option("--as-written", help="Keep rows of units or totals, and read n/a as a value."),
    ] = False

    def rows(self, path: Path) -> "pd.DataFrame":
        from geoposs.graphs.data.screening import screened
        from geoposs.io.tables import read_table

        frame = read_table(path, encoding=self.encoding)
        return frame if self.as_written else screened(frame, self.unknown)

    def chosen(self, frame: "pd.DataFrame", *keep: str) -> "pd.DataFrame":
        dropped = {match(name, frame) for name in self.drop or []}
        wanted = [*self.columns, *keep, self.weights] if self.columns else frame.columns
        names = dict.fromkeys(match(name, frame) for name in wanted if name is not None)
        return frame[[name for name in names if name not in dropped]]

    def cases(self, path: Path) -> "ImpreciseTable":
        from geoposs.graphs import ImpreciseTable

        frame = self.chosen(self.rows(path))
        return ImpreciseTable(
            frame, self.unknown, weights=self.weights and match(self.weights, frame)
        )


def check_outputs(outputs: list[Path | None], *, inputs: list[Path | None]) -> None:
    check_distinct(inputs, outputs)
    for path in filter(None, outputs):
        check_writable(path)


def match(text: str, known: Iterable[Any], what: str = "column") -> Any:
    """Find the name or value that was typed, in any letter case if that leaves no doubt."""
    from geoposs.graphs.limits import not_found

    items = list(known)
    for form in (str, lambda item: str(item).strip().casefold()):
        found = [item for item in items if form(item) == form(text)]
        if len(found) == 1:
            return found[0]
    raise not_found(what, text, items)
