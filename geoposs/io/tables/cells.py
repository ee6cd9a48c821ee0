"""Cells as text and as labels. Each distinct cell is looked at once."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
#: What programs and people write in a cell that they mean to leave empty.
BLANKS = ("na", "n/a", "#n/a", "nan", "null", "none", "-", "?", "#div/0!", "#value!", "#ref!")
YES = r"^(?:y|yes|t|true|1|x|oui|vrai|ja|wahr|si|\*+)$"


def row_name(cells: pd.Series | pd.DataFrame, label: Hashable) -> str:
    """Name a row as its user sees it, such as "line 12"."""
    return f"{'line' if cells.index.name == 'line' else 'row'} {label}"


def distinct_texts(cells: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Codes into the distinct cells as text. The last text is missing, so that -1 finds it."""
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError:  # cells that hold lists
        codes, distinct = pd.factorize(cells.map(str, na_action="ignore"))
    texts = pd.Series(distinct).astype(TEXT).str.strip()
    return codes, texts.where(texts != "").reindex(range(len(texts) + 1))


def to_text(cells: pd.Series) -> pd.Series:
    """Codes as text, without the ".0" that they gain in a column of numbers."""
    codes, texts = distinct_texts(cells)
    return texts.str.removesuffix(".0").iloc[codes].set_axis(cells.index)


def fold(texts: pd.Series, space: str = "") -> pd.Series:
    """Texts without the differences of case, accents, spacing and a closing period."""
    plain = texts.str.normalize("NFKD").str.replace("[\u0300-\u036f]", "", regex=True)
    plain = plain.str.lower().str.replace("\u2019", "'").str.removesuffix(".")
    return plain.str.replace(r"\s+", space, regex=True)


def says(cells: pd.Series, pattern: str) -> np.ndarray:
    """Which cells hold the pattern, once in lower case, without accents or underscores."""
    codes, texts = distinct_texts(cells)
    words = fold(texts.str.removesuffix(".0").str.replace("_", " "), " ")
    return words.str.contains(pattern).to_numpy(bool)[codes]


def to_labels(cells: pd.Series) -> pd.Series:
    """Give "Flat", "FLAT" and "flat." their commonest spelling."""
    codes, texts = distinct_texts(cells)
    uses = np.bincount(codes[codes >= 0], minlength=len(texts))
    by_use = texts.iloc[np.argsort(-uses, kind="stable")]
    commonest = by_use.groupby(fold(by_use)).transform("first").sort_index()
    return commonest.astype("category").iloc[codes].set_axis(cells.index)
