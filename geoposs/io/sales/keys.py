"""The keys by which rows find their match in another table."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from geoposs.io.tables.cells import distinct_texts, fold
from geoposs.io.tables.columns import require


def named_keys(
    sales: pd.DataFrame, other: pd.DataFrame, key: str | Sequence[str], option: str
) -> list[tuple[Hashable, Hashable]]:
    parts = [part.partition("=") for part in (key.split(",") if isinstance(key, str) else key)]
    return [
        (
            require(sales, own, f"the sales' {option}"),
            require(other, theirs or own, f"the other table's {option}"),
        )
        for own, _, theirs in parts
    ]


def keys_of(table: pd.DataFrame, columns: list[Hashable]) -> pd.Series:
    """One text per row, blind to case, spacing and the leading zeros that spreadsheets lose."""
    parts = []
    for column in columns:
        codes, texts = distinct_texts(table[column])
        plain = fold(texts.str.removesuffix(".0")).str.replace(",", "")
        plain = plain.str.replace(r"^0+(.)", r"\1", regex=True)
        parts.append(plain.fillna("").iloc[codes].reset_index(drop=True) + "|")
    keys = sum(parts[1:], start=parts[0])
    return keys.where(np.asarray(keys.str.len() > len(columns)))


def example(cells: pd.Series) -> str:
    return next((f"'{cell}'" for cell in cells.dropna().head(1)), "none")
