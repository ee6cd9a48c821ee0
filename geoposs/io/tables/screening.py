"""What a saved table holds besides its cases: units, totals, notes, and marks for "no value"."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from geoposs.errors import warn
from geoposs.io.tables.numbers import to_numbers

NO_VALUE = re.compile(
    r"-?nan|nat|<na>|null|#?n/a|n\.a\.|#nv|#[\w¡¿/ ]+[!?]|#{3,}|err:\d+|#(name|value|num|ref)", re.I
)
# Among words these can be values, such as NA for North America. Among numbers they cannot.
NO_NUMBER = re.compile(r"na|[-\u2013\u2014.]+", re.I)
NUMBER = re.compile(r"[-+]?[€$£]? ?\d[\d\s.,']*(e[-+]?\d+)? ?[%€$£]?", re.I)
SUMMARY = re.compile(
    r"(grand |sub-?|sous-)?(totals?|totale|totaal|sum|summe|somme|gesamt|average|mean)\b.*"
    r"|.* (sub-?)?total",
    re.I,
)
UNIT = re.compile(
    r"[(\[].*[)\]]|-|%|°[cf]?|k?[€$£]|eur|usd|gbp|[kcm]?m[²³23]?|(sq ?)?ft|[km]?g|kwh?|units?"
    r"|years?|months?|days?|hours?|min|sec|count|number|text",
    re.I,
)


class Extras(NamedTuple):
    #: The rows that are no cases, by what they hold.
    rows: dict[str, pd.Index]
    #: For the cases and the columns of text, the cells that stand for no value.
    blanks: pd.DataFrame


def find_extras(frame: pd.DataFrame, unknown: str = "?") -> Extras:
    """Look through the columns of text. `unknown` is the user's own mark for no value."""
    texts = frame.loc[:, [pd.api.types.is_string_dtype(dtype) for dtype in frame.dtypes]]
    if texts.empty:
        return Extras({}, texts.isna())
    texts = texts.astype("string").replace(unknown, pd.NA)
    numbers, blanks = _matching(texts, NUMBER), _matching(texts, NO_VALUE)
    dashes = _matching(texts, NO_NUMBER)
    words = texts.notna() & ~numbers & ~blanks & ~dashes

    units, notes = _units_row(texts, numbers, words), _notes_rows(frame, texts, words)
    others = units.union(notes)
    totals = _totals_rows(texts.drop(others), numbers.drop(others), words.drop(others))
    cases = frame.index.difference(others.union(totals), sort=False)
    numeric = numbers.loc[cases].any() & ~words.loc[cases].any()
    rows = {"units": units, "totals": totals, "a note": notes}
    return Extras(rows, (blanks | dashes & numeric).loc[cases])


def _matching(texts: pd.DataFrame, pattern: re.Pattern[str]) -> pd.DataFrame:
    return texts.apply(
        lambda cells: cells.isin([*filter(pattern.fullmatch, cells.dropna().unique())])
    )


def _units_row(texts: pd.DataFrame, numbers: pd.DataFrame, words: pd.DataFrame) -> pd.Index:
    """The first row, if it holds only units or labels above numbers, and no case repeats them."""
    first = texts.iloc[0].dropna()
    numeric = (numbers.iloc[1:].any() & ~words.iloc[1:].any())[first.index]
    is_unit = _matching(texts.iloc[:1], UNIT).iloc[0][first.index]
    is_label = numeric & words.iloc[0][first.index]
    repeated = any(texts[name].iloc[1:].eq(cell).any() for name, cell in first.items())
    # Of a single column of numbers, a first word such as "none" is more likely a value.
    is_clear = len(texts) > 2 and (is_unit.any() or (is_label.any() and texts.shape[1] > 1))
    return texts.index[: int(is_clear and (is_unit | is_label).all() and not repeated)]


def _notes_rows(frame: pd.DataFrame, texts: pd.DataFrame, words: pd.DataFrame) -> pd.Index:
    """Rows at the end that fill only their first cell, with words that no other row has."""
    first = frame.columns[0]
    if frame.shape[1] < 3 or first not in texts:
        return frame.index[:0]
    is_note = (
        words[first] & ~texts[first].duplicated(keep=False) & frame.iloc[:, 1:].isna().all(axis=1)
    )
    return frame.index[is_note[::-1].cummin()[::-1] & ~is_note.all()]


def _totals_rows(texts: pd.DataFrame, numbers: pd.DataFrame, words: pd.DataFrame) -> pd.Index:
    """Rows of numbers that are called totals, and a last row of numbers that adds the others up.

    "Total" can be a value too, as of damage. So each row that says it must either add up, or
    leave empty a column that the cases fill with words.
    """
    labels = _matching(texts, SUMMARY)
    bare = ~(words & ~labels).any(axis=1)
    labels = labels.loc[:, ~labels[~bare].any()]
    called = labels.any(axis=1)
    suspect = bare & (called | (np.arange(len(texts)) == len(texts) - 1))
    if not suspect.any():
        return texts.index[:0]
    amounts = texts.where(numbers).apply(
        lambda cells: to_numbers(cells.str.strip("€$£% "), decimal=".")
    )
    parts = amounts.fillna(0).mul(~suspect, axis=0)
    sums = [
        parts.sum().to_frame().T,
        parts.groupby(suspect.shift(fill_value=False).cumsum()).cumsum(),
    ]
    adds_up = (np.isclose(amounts, sums[0]) | np.isclose(amounts, sums[1])) & (amounts != 0)
    # A row that merely repeats one other row's amount is not a total.
    adds_up &= amounts.abs() > parts.abs().max()
    has_gap = (~words).loc[:, words[~suspect].any()].any(axis=1)
    is_alone = ~numbers.any(axis=1) & (texts.shape[1] > 1)
    passes = adds_up.any(axis=1) | has_gap | is_alone
    named = called & passes[called].all()
    unnamed = suspect & ~called & has_gap & adds_up.any(axis=1)
    if called.sum() == 1 and called.iloc[-1] and not named.any():
        warn(
            f"The last row says {texts.iloc[-1][labels.iloc[-1]].iloc[0]!r} but does not add up "
            "the others, so it was kept. If it is a total, delete it."
        )
    return texts.index[named | unnamed]
