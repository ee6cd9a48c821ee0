"""Read columns as people fill them: other names, units in the text, codes and synonyms."""

import re
import tomllib
from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd

from geoposs.io.tables.cells import distinct_texts
from geoposs.io.tables.numbers import to_numbers

# Mappers write "~12", "12;15" and "12 m (estimated)": the first number counts, with its unit.
_FIRST_NUMBER = (
    r"(?i)^[~≈]?\s*(-?(?:\d{1,3}(?:[.,\s]\d{3})+(?!\d)|\d+)(?:[.,]\d+)?\s*(?:ft|feet|'|%|cm)?)"
)
_UNITS = {"ft|feet|'": 0.3048, "%|cm": 0.01}


@cache
def _vocabulary() -> dict[str, dict[str, str]]:
    text = files("geoposs.metrics.layers").joinpath("templates/vocabulary.toml").read_text("utf-8")
    return tomllib.loads(text)


def columns_for(frame: pd.DataFrame, name: str) -> list[tuple[str, pd.Series]]:
    """Return the columns that may hold `name`, the most trusted first, in any letter case."""
    return [
        (synonym, frame.iloc[:, position])
        for synonym in _vocabulary()["columns"].get(name, name).split()
        for position, column in enumerate(frame.columns)
        if str(column).strip().lower() == synonym
    ]


def read_numbers(frame: pd.DataFrame, name: str, most: float) -> np.ndarray:
    """Take each row's first readable number for `name`: 12, "12 m", "12,5", "40 ft" or "35%".

    Where a column leaves "1,250" in doubt, it is above a thousand if `most` allows that.
    """
    numbers = np.full(len(frame), np.nan)
    for _, column in columns_for(frame, name):
        found = to_numbers(column) if pd.api.types.is_numeric_dtype(column) else _read(column, most)
        numbers = np.where(np.isnan(numbers), found, numbers)
    return numbers


def read_words(frame: pd.DataFrame, name: str, topic: str) -> np.ndarray:
    """Translate each row's first known word for `name`; an empty string where there is none."""
    patterns = {
        meaning: re.compile("|".join(words.split()))
        for meaning, words in _vocabulary()[topic].items()
    }
    meanings = np.full(len(frame), "", dtype=object)
    for header, column in columns_for(frame, name):
        codes, texts = distinct_texts(_as_text(column))
        known = [_translate(header, text.lower(), patterns) for text in texts.fillna("")]
        meanings = np.where(meanings == "", np.array(known, dtype=object)[codes], meanings)
    return meanings


def read_ranks(frame: pd.DataFrame, name: str, topic: str) -> np.ndarray:
    """Like `read_words`, for a topic whose meanings are numbers."""
    words = read_words(frame, name, topic)
    return np.where(words == "", np.nan, words).astype(float)


def is_filled(frame: pd.DataFrame, name: str) -> np.ndarray:
    filled = np.zeros(len(frame), bool)
    for _, column in columns_for(frame, name):
        filled |= column.notna().to_numpy()
    return filled


def _as_text(column: pd.Series) -> pd.Series:
    """Cells may hold lists, as those of OSMnx do."""
    return column.map(str, na_action="ignore")


def _read(column: pd.Series, most: float) -> np.ndarray:
    codes, texts = distinct_texts(_as_text(column))
    first = texts.str.extract(_FIRST_NUMBER)[0].str.strip()
    small, large = np.sort([to_numbers(first, decimal=mark, units=_UNITS) for mark in ".,"], axis=0)
    return np.where(large <= most, large, small)[codes]


def _translate(header: str, text: str, patterns: dict[str, re.Pattern[str]]) -> str:
    """A cell may hold a tag ("leisure = park") or a list ("['primary', 'trunk']", "a;b")."""
    words = []
    for item in re.split(r"[;,|\[\]'\"]", text):
        key, _, value = (part.strip() for part in item.rpartition("="))
        if value:
            words += [f"{key or header}={value}", value]
    for meaning, pattern in patterns.items():
        if any(map(pattern.fullmatch, words)):
            return meaning
    return ""
