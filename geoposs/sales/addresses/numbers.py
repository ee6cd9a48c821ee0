"""House numbers: one spelling for each, and a place among the numbers whose place is known."""

import re

import numpy as np
import pandas as pd

from geoposs.sales.addresses.words import folded

# Two numbers further apart than this say too little of where those between them lie.
_WIDEST_GAP_METRES = 300.0
# The points of one number, scattered more widely than this, are not one building.
_ONE_BUILDING_METRES = 100.0
_LARGEST = 10**6
_SUFFIXES = {"bis": "b", "ter": "t", "quater": "q", "1/2": "h", ".5": "h"}
_NUMBER = re.compile(r"([a-z]?)0*([1-9]\d{0,5})(?!\d)\s*(bis|ter|quater|1/2|\.5|-?[a-z]\b)?(.*)")
_SECOND = re.compile(r"\s*([-/])\s*(\d{1,6})")


def normal_number(text: str) -> str:
    """One spelling for each house number, or empty text for what is none.

    >>> [normal_number(text) for text in ("12 bis", "012B", "No. 12-14", "37-02", "s/n")]
    ['12b', '12b', '12', '37-2', '']
    """
    text = folded(text.replace("½", " 1/2"))
    if not (found := _NUMBER.search(re.sub(r"[a-z]{2,}\.?\s*(?=\d)", "", text, count=1))):
        return ""
    block, first, suffix, rest = found.groups(default="")
    number = block + first + _SUFFIXES.get(suffix, suffix.lstrip("-"))
    if second := _SECOND.match(rest):
        # "12-14" is a building with two doors. In Queens, "37-02" is house 2 of block 37.
        step = int(second[2]) - int(first)
        if not (0 < step <= 8 and step % 2 == 0):
            number += f"{second[1]}{int(second[2])}"
    return number


def values_of(numbers: pd.Series) -> np.ndarray:
    """Where in its street each of these categories comes: 12 for "12b", and NaN for none."""
    digits = pd.Series(numbers.cat.categories, dtype=object).str.extract(r"(\d+)", expand=False)
    return digits.to_numpy(float)[numbers.cat.codes]


def located_numbers(wanted: pd.DataFrame, known: pd.DataFrame) -> np.ndarray:
    """The point of each `wanted` number: its own among the `known`, or one between its neighbours.

    Both have ``stretch``, within which numbers run in order, ``number`` and its ``value``, and the
    known have ``x`` and ``y``. NaN stands for a number whose place cannot be told.
    """
    buildings = known.groupby(["stretch", "number"], sort=False)
    middle = buildings[["x", "y"]].transform("median")
    astray = np.hypot(known["x"] - middle["x"], known["y"] - middle["y"]) > _ONE_BUILDING_METRES
    known = known.assign(astray=astray).groupby(["stretch", "number"], as_index=False)
    known = known.agg({"value": "first", "x": "median", "y": "median", "astray": "mean"})
    own = wanted[["stretch", "number"]].merge(known, how="left")
    xy = own[["x", "y"]].to_numpy(float, copy=True)
    known = known[known["astray"] < 0.5]
    # Odd and even numbers face each other but may be far out of step, so its own side comes first.
    for sides in (2, 1):
        lacking = np.isnan(xy[:, 0])
        xy[lacking] = _between(wanted[lacking], known, sides)
    xy[(own["astray"] >= 0.5).to_numpy()] = np.nan
    return xy


def _between(wanted: pd.DataFrame, known: pd.DataFrame, sides: int) -> np.ndarray:
    def ranks(frame: pd.DataFrame) -> np.ndarray:
        value = frame["value"].to_numpy(np.int64)
        return (frame["stretch"].to_numpy(np.int64) * 2 + value % sides) * _LARGEST + value

    order = np.argsort(ranks(known), kind="stable")
    rank, at = np.append(ranks(known)[order], -1), ranks(wanted)
    points = np.vstack([known[["x", "y"]].to_numpy(float)[order], [np.nan, np.nan]])
    low, high = np.searchsorted(rank[:-1], at, "right") - 1, np.searchsorted(rank[:-1], at)
    share = (at - rank[low]) / np.maximum(rank[high] - rank[low], 1)
    step = points[high] - points[low]
    is_flanked = (rank[low] // _LARGEST == at // _LARGEST) & (
        rank[high] // _LARGEST == at // _LARGEST
    )
    is_sure = is_flanked & (np.hypot(*step.T) <= _WIDEST_GAP_METRES)
    return np.where(is_sure[:, None], points[low] + share[:, None] * step, np.nan)
