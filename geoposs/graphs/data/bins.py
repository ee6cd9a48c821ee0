"""Attributes whose values are bins of a measurement, and evidence on them given in numbers."""

import math
import re
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from geoposs.errors import InputError, warn
from geoposs.graphs.limits import listing

NUMBER = r"[-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?"
FORMS = [
    rf"(?:<=?|within|under|\.\.) *(?P<high>{NUMBER})",
    rf"(?:>=?|over) *(?P<low>{NUMBER})",
    rf"(?P<low>{NUMBER}) *(?:\.\.|to) *(?P<high>{NUMBER})?",
    rf"(?P<low>(?P<high>{NUMBER}))",
]


@dataclass(frozen=True)
class Bins:
    """Named bins between `edges`. A number on an edge belongs to the bin below it."""

    names: tuple[Any, ...]
    edges: tuple[float, ...]
    unit: str = ""

    def __post_init__(self) -> None:
        rising = all(low <= high for low, high in pairwise(self.edges))
        if len(self.edges) != len(self.names) + 1 or not rising:
            raise InputError(
                f"The bins {listing(self.names)} need {len(self.names) + 1} rising edges, but "
                f"have {listing(self.edges)}."
            )

    def to_frame(self) -> pd.DataFrame:
        columns = {"from": self.edges[:-1], "to": self.edges[1:], "unit": self.unit}
        return pd.DataFrame(columns, index=list(self.names))

    def read(self, attribute: Hashable, observed: Any) -> Any:
        """Turn a number or a range into the bins that it meets; leave other evidence as it is."""
        ends = self._ends(attribute, observed)
        if ends is None:
            return observed
        low, high = ends
        if not low <= high:
            raise InputError(f"Give the range of {attribute!r} from low to high; got {observed!r}.")
        inner = self.edges[1:-1]
        last = int(np.searchsorted(inner, high))
        first = last if low == high else int(np.searchsorted(inner, low, "right"))
        start, end = self.edges[first], self.edges[last + 1]
        outside = high < self.edges[0] or low > self.edges[-1]
        if outside or (low < high and (low > start or high < end)):
            why = "lies outside the data" if outside else "ends inside a bin"
            warn(
                f"The evidence {observed!r} on {attribute!r} {why}, so the answer is for "
                f"{f'{figure(start)} to {figure(end)} {self.unit}'.strip()}."
            )
        return list(self.names[first : last + 1])

    def _ends(self, attribute: Hashable, observed: Any) -> tuple[float, float] | None:
        if isinstance(observed, pd.Interval):
            observed = observed.left, observed.right
        elif isinstance(observed, Real) and not pd.isna(observed):
            observed = observed, observed
        elif isinstance(observed, str) and re.search(r"\d", observed):
            observed = self._written_ends(attribute, observed)
        is_pair = isinstance(observed, tuple | list) and len(observed) == 2
        if not is_pair or not all(end is None or isinstance(end, Real) for end in observed):
            return None
        low, high = observed
        return -math.inf if low is None else low, math.inf if high is None else high

    def _written_ends(self, attribute: Hashable, text: str) -> list[float | None]:
        for form in FORMS:
            if found := re.fullmatch(rf" *{form} *(?:{re.escape(self.unit)})? *", text, re.I):
                ends = map(found.groupdict().get, ["low", "high"])
                return [None if end is None else float(end) for end in ends]
        raise InputError(
            f"Cannot read {text!r} as evidence on {attribute!r}, whose unit is "
            f"{self.unit or 'not recorded'}. Write a number or a range without commas, such as "
            f"200, <200, >200 or 100..300, or one of {listing(self.names)}."
        )


def figure(number: float) -> str:
    """Write a number for people: whole if large, else to three digits."""
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"
