"""Numbers, metrics and markets in words, the same in every output."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from geoposs.data_schemas.schema import Column
from geoposs.data_schemas.streets import STREETS, VALUED_STREETS
from geoposs.metrics import describe
from geoposs.streets.columns import Meaning, meaning_of

# Units that add nothing to a label.
_SILENT_UNITS = ("", "ratio", "share", "rank", "places", "pairs", "segments", "streets", "rooms")
_TARGETS = {0.1: "Lower-decile", 0.5: "Median", 0.9: "Upper-decile"}


@dataclass(frozen=True)
class Caption:
    """What a valuation knows of its numbers beyond their columns, in words. Any may be empty."""

    home: str = ""
    date: str = ""
    currency: str = ""
    credits: str = ""

    @property
    def unit(self) -> str:
        """What follows an amount of money."""
        return self.currency and f" {self.currency}"

    def priced(self, title: str) -> str:
        return f"{title} ({self.currency})" if self.currency else title

    def subject(self, streets: pd.DataFrame) -> str:
        """Which home and date the values are for, as far as this or the columns can tell."""
        if self.home:
            return capitalised(self.home) + (self.date and f", on {self.date}")
        meaning = meaning_of(streets)
        known = [str(part) for part in (meaning.money_type, meaning.money_year) if part]
        return ", ".join(["The reference home", *known]) if meaning.adjusted else ""


UNSAID = Caption()


def credits_of(noted: Mapping[Any, Any]) -> str:
    """One line from the ``sources`` and ``simulated`` of some parameters or attrs."""
    sources = noted.get("sources") or []
    sources = [sources] if isinstance(sources, str) else map(str, sources)
    named = "; ".join(dict.fromkeys(sources))
    parts = ["Simulated data" * bool(noted.get("simulated")), named and f"Sources: {named}"]
    return ". ".join(filter(None, parts))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def number(value: float, digits: int = 3) -> str:
    """Round to significant digits, with no exponent: 412,000 or 0.0412."""
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:z,.10f}".rstrip("0").rstrip(".")


def percent(share: float) -> str:
    return f"{share * 100:.3g}%"


def quantity(value: float, unit: str) -> str:
    """A metric's value as people say it: 300 m, 1.4 or, for a share, 12%."""
    if unit in ("share", "%"):
        return f"{number(value * (100 if unit == 'share' else 1), 2)}%"
    return f"{number(value, 2)} {spoken_unit(unit)}".strip()


def span(start: float, end: float, unit: str) -> str:
    """Such as "from 18 to 300 m"."""
    first = quantity(start, unit).partition(" ")[0]
    return f"from {first} to {quantity(end, unit)}"


def metric_labels(names: Iterable[Any], *, units: bool = False) -> dict[Any, str]:
    described = describe(list(names))
    return {
        name: with_unit(label, unit) if units else label
        for name, label, unit in described[["label", "unit"]].itertuples()
    }


def column_label(streets: pd.DataFrame, name: Any, caption: Caption = UNSAID) -> str:
    """A column of the streets in plain words, with its unit."""
    column = VALUED_STREETS.column(name) or STREETS.column(name)
    if column is None:
        return metric_labels([name], units=True)[name]
    if column.unit != "money":
        return declared_label(column, name)
    bound = {"lower_money": ", lower bound", "upper_money": ", upper bound"}.get(name, "")
    return caption.priced(money_name(streets) + bound)


def declared_label(column: Column, name: str) -> str:
    if column.name.endswith("_*"):
        return f"{column.label} {name.rpartition('_')[2].lstrip('0')}"
    return with_unit(column.label, "" if column.unit in column.label.lower() else column.unit)


def with_unit(label: str, unit: str) -> str:
    return f"{label} ({unit})" if spoken_unit(unit) else label


def spoken_unit(unit: str) -> str:
    return "" if unit in _SILENT_UNITS else unit


def market(meaning: Meaning) -> str:
    """What the prices are prices of, such as "price per m², flat, 2024"."""
    amount = "price per m²" if meaning.per_area else "price"
    return ", ".join(str(part) for part in (amount, meaning.money_type, meaning.money_year) if part)


def money_name(streets: pd.DataFrame) -> str:
    """What ``value_money`` holds: "Typical price", or "Median price, flat, 2024" if raw."""
    meaning = meaning_of(streets)
    if meaning.adjusted:
        return "Typical price per m²" if meaning.per_area else "Typical price"
    return f"{target_name(streets)} {market(meaning)}"


def target_name(streets: pd.DataFrame) -> str:
    """Which of a street's prices its value stands for, as in "Median price"."""
    quantile = meaning_of(streets).quantile
    return _TARGETS.get(quantile, f"{percent(quantile)}-quantile")


def range_name(streets: pd.DataFrame) -> str:
    level = meaning_of(streets).level
    return f"{percent(level)} range" if level else "likely range"
