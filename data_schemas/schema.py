"""What a layer's declaration holds, and its check."""

import re
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from geoposs.errors import InputError


@dataclass(frozen=True)
class Column:
    """One column. A name that ends in ``_*`` stands for the numbered columns of the classes."""

    name: str
    kind: Literal["number", "integer", "text", "boolean", "date", "any"]
    label: str
    meaning: str
    unit: str = ""
    minimum: float | None = None
    maximum: float | None = None
    required: bool = False

    def matches(self, name: object) -> bool:
        if self.name.endswith("_*"):
            return bool(re.fullmatch(rf"{self.name[:-1]}(\d{{2,3}}|1000)", str(name)))
        return name == self.name


@dataclass(frozen=True)
class Layer:
    name: str
    geometry: str
    meaning: str
    columns: tuple[Column, ...] = ()

    def column(self, name: object) -> Column | None:
        return next((column for column in self.columns if column.matches(name)), None)

    def validate(self, frame: pd.DataFrame) -> None:
        """Raise one error that lists every declared column that is absent or out of range."""
        import pandera.pandas as pa

        absent = [
            f"it has no column '{column.name}' ({column.meaning})"
            for column in self.columns
            if column.required and not any(map(column.matches, frame.columns))
        ]
        numeric = {
            name: column
            for name in frame.columns
            if (column := self.column(name)) and column.kind in ("number", "integer")
        }
        schema = pa.DataFrameSchema(
            {
                name: pa.Column(float, _range_checks(column), nullable=True, coerce=True)
                for name, column in numeric.items()
            }
        )
        wrong = []
        try:
            schema.validate(pd.DataFrame(frame[list(numeric)]).reset_index(drop=True), lazy=True)
        except pa.errors.SchemaErrors as errors:
            cases = errors.failure_cases.dropna(subset="index").drop_duplicates(["column", "index"])
            wrong = [
                f"column '{name}' must hold {_expectation(numeric[name])}, but {len(rows)} "
                f"row(s) do not, such as {rows['failure_case'].iloc[0]!r} in row "
                f"{frame.index[int(rows['index'].iloc[0])]}"
                for name, rows in cases.groupby("column")
            ]
        if problems := absent + wrong:
            raise InputError(
                f"The {self.name} layer cannot be used: {'; '.join(problems)}. "
                "Correct or rename these columns, and try again."
            )


def _range_checks(column: Column) -> list:
    import pandera.pandas as pa

    bounds = ((pa.Check.ge, column.minimum), (pa.Check.le, column.maximum))
    return [check(bound) for check, bound in bounds if bound is not None]


def _expectation(column: Column) -> str:
    low = "" if column.minimum is None else f" from {column.minimum:g}"
    high = "" if column.maximum is None else f" up to {column.maximum:g}"
    return f"numbers{low}{high}"
