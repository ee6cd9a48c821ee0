"""Numbers, metrics and markets in words, the same in every output."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from geoposs.metrics import describe
from geoposs.streets.columns import Meaning, meaning_of

# Units that add nothing to a label.
_SILENT_UNITS = ("", "ratio", "share", "rank", "places", "pairs", "segments", "streets", "rooms")
_TARGETS = {0.1: "Lower-decile", 0.5: "Median", 0.9: "Upper-decile"}


def number(value: float, digits: int = 3) -> str:
    """Round to significant digits, with no exponent: 412,000 or 0.0412."""
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,.10f}".rstrip("0").rstrip(".")


def percent(share: float) -> str:
    return f"{share * 100:.3g}%"


def metric_labels(names: Iterable[Any], *, units: bool = False) -> dict[Any, str]:
    described = describe(list(names))
    return {
        name: with_unit(label, unit) if units else label
        for name, label, unit in described[["label", "unit"]].itertuples()
    }


def with_unit(label: str, unit: str) -> str:
    return f"{label} ({unit})" if spoken_unit(unit) else label


def spoken_unit(unit: str) -> str:
    return "" if unit in _SILENT_UNITS else unit


def market(meaning: Meaning) -> str:
    """What the prices are prices of, such as "price per m², flat, 2024"."""
    amount = "price per m²" if meaning.per_area else "price"
    return ", ".join(str(part) for part in (amount, meaning.money_type, meaning.money_year) if part)


def target_name(streets: pd.DataFrame) -> str:
    """Which of a street's prices its value stands for, as in "Median price"."""
    quantile = meaning_of(streets).quantile
    return _TARGETS.get(quantile, f"{percent(quantile)}-quantile")


def range_name(streets: pd.DataFrame) -> str:
    level = meaning_of(streets).level
    return f"{percent(level)} range" if level else "likely range"
