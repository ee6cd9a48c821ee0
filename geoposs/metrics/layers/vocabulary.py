"""Read columns as people fill them: other names, units in the text, codes and synonyms."""

import re
import tomllib
from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd

_NUMBER = re.compile(r"\s*[~≈]?\s*(-?\d+(?:[.,]\d+)?)\s*(ft|feet|'|%|cm)?", re.IGNORECASE)
_UNITS = {"ft": 0.3048, "feet": 0.3048, "'": 0.3048, "%": 0.01, "cm": 0.01}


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


def read_numbers(frame: pd.DataFrame, name: str) -> np.ndarray:
    """Take each row's first readable number for `name`: 12, "12 m", "12,5", "40 ft" or "35%"."""
    numbers = np.full(len(frame), np.nan)
    for _, column in columns_for(frame, name):
        if pd.api.types.is_numeric_dtype(column):
            found = column.to_numpy(float, na_value=np.nan)
        else:
            codes, texts = _distinct(column)
            found = np.array([*map(_number, texts), np.nan])[codes]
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
        codes, texts = _distinct(column)
        known = [_translate(header, text, patterns) for text in texts]
        meanings = np.where(meanings == "", np.array([*known, ""], dtype=object)[codes], meanings)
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


def _distinct(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Number the distinct texts of a column; an empty cell gets -1."""
    codes, texts = pd.factorize(column.map(str, na_action="ignore"))
    return codes, [text.strip().lower() for text in texts]


def _number(text: str) -> float:
    match = _NUMBER.match(text)
    if match is None:
        return np.nan
    return float(match[1].replace(",", ".")) * _UNITS.get(match[2], 1.0)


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
