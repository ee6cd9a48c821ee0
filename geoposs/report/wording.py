"""Numbers, metrics and markets in words, the same in every output."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from geoposs.metrics import describe

# Units that add nothing to a label.
_SILENT_UNITS = ("", "ratio", "share", "rank", "places", "pairs", "segments", "streets", "rooms")
_TARGETS = {0.1: "Lower-decile", 0.5: "Median", 0.9: "Upper-decile"}
# As OpenStreetMap and common public street files call them.
_NAME_COLUMNS = ("name", "street_name", "street", "name_1", "fullname", "nom", "l_longmin")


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


def market(money: dict[str, Any] | None) -> str:
    """What the prices are prices of, such as "price per m², flat, 2024"."""
    money = money or {}
    amount = "price per m²" if money.get("per_area") else "price"
    parts = (amount, money.get("dwelling_type"), money.get("year"))
    return ", ".join(str(part) for part in parts if part)


def target_quantile(streets: pd.DataFrame) -> float:
    return streets.attrs.get("predict", {}).get("quantile", 0.5)


def target_name(streets: pd.DataFrame) -> str:
    """Which of a street's prices its value stands for, as in "Median price"."""
    quantile = target_quantile(streets)
    return _TARGETS.get(quantile, f"{percent(quantile)}-quantile")


def range_name(streets: pd.DataFrame) -> str:
    level = streets.attrs.get("predict", {}).get("level")
    return f"{percent(level)} range" if level else "likely range"


def name_column(streets: pd.DataFrame) -> Any:
    """The column that seems to hold the streets' names, or None."""
    columns = {str(column).lower(): column for column in streets.columns}
    return next((columns[name] for name in _NAME_COLUMNS if name in columns), None)


def street_names(streets: pd.DataFrame) -> pd.Series:
    """Each segment's name, or empty text."""
    if (column := name_column(streets)) is None:
        return pd.Series("", streets.index)
    names = streets[column].astype(object).map(_joined)
    return names.where(names.notna(), "").astype(str)


def _joined(name: Any) -> Any:
    """OSMnx lists the names of the ways that it merged."""
    return " / ".join(map(str, name)) if isinstance(name, list) else name
