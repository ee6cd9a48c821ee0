"""Numbers, metrics and markets in words, the same in every output."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from geoposs.data_schemas.schema import Column
from geoposs.data_schemas.streets import STREETS, VALUED_STREETS
from geoposs.metrics import describe
from geoposs.valuation.asking import is_a_plot
from geoposs.valuation.units import METRIC, in_unit, unit_of

# Units that add nothing to a label.
_SILENT_UNITS = ("", "ratio", "share", "rank", "places", "pairs", "segments", "streets", "rooms")
_PLAIN_NAMES = {
    "date": "the date",
    "area": "floor area",
    "nombre_pieces_principales": "rooms",
    "surface_terrain": "plot area",
}
_NAMING = ("area", "dwelling_type")


@dataclass(frozen=True)
class Naming:
    """Traits, types and areas as the user calls them."""

    labels: Mapping[str, str] = field(default_factory=dict)
    unit: str = METRIC

    @classmethod
    def of(cls, summary: Mapping[str, Any]) -> "Naming":
        return cls(summary.get("labels", {}), unit_of(summary))

    def trait(self, name: Any) -> str:
        key = str(name).strip().casefold()
        return self.labels.get(key) or _PLAIN_NAMES.get(key) or str(name).replace("_", " ")

    def kind(self, value: Any) -> str:
        """A dwelling type, or the value of any other trait."""
        if isinstance(value, float):
            return f"{value:.0f}" if abs(value) >= 1000 else f"{value:g}"
        return (
            self.labels.get(value.strip().casefold(), value) if type(value) is str else f"{value}"
        )

    def area(self, square_metres: float) -> str:
        return f"{number(in_unit(square_metres, self.unit), 4)} {self.unit}"

    def home(self, home: Mapping[str, Any]) -> str:
        """Such as "flat of 60 m² (rooms 3)"."""
        words = self.kind(home.get("dwelling_type", "home"))
        if is_a_plot(home) and "lot" in home:
            return f"{words} of {self.area(home['lot'])}"
        words += f" of {self.area(home['area'])}" if "area" in home else ""
        return f"{words} ({', '.join(others)})" if (others := self.others(home)) else words

    def others(self, home: Mapping[str, Any]) -> list[str]:
        """The traits beside its type and size."""
        return [f"{self.trait(n)} {self.kind(v)}" for n, v in home.items() if n not in _NAMING]


@dataclass(frozen=True)
class Caption:
    """What a valuation knows of its numbers beyond their columns, in words. Any may be empty."""

    home: str = ""
    date: str = ""
    currency: str = ""
    credits: str = ""
    #: What ``value_money`` holds, and what lies between its bounds.
    price: str = "Value"
    range: str = "range"
    naming: Naming = field(default_factory=Naming)
    #: The themes that have a driver which is unstable.
    unstable: frozenset[str] = frozenset()

    @property
    def unit(self) -> str:
        """What follows an amount of money."""
        return self.currency and f" {self.currency}"

    @property
    def subject(self) -> str:
        """Which home and date the values are for."""
        return capitalised(self.home) + (self.date and f", on {self.date}")

    def theme(self, name: str) -> str:
        return marked(name, name in self.unstable)

    def priced(self, title: str) -> str:
        return f"{title} ({self.currency})" if self.currency else title


UNSAID = Caption()


def marked(driver: str, is_unstable: bool) -> str:
    """The name of a driver, or of its theme, wherever it is shown."""
    return f"{driver} (unstable)" if is_unstable else driver


def caption_of(summary: Mapping[str, Any], parameters: Mapping[str, Any]) -> Caption:
    currency, credits = str(summary.get("currency") or ""), credits_of(parameters)
    if "home" not in summary:
        return Caption(currency=currency, credits=credits)
    naming = Naming.of(summary)
    return Caption(
        naming=naming,
        unstable=frozenset(summary.get("unstable_themes", ())),
        home=naming.home(summary["home"]),
        date=date_in_words(summary["date"]) if summary["date"] else "",
        currency=currency,
        credits=credits,
        price=f"Typical {'rent' if summary.get('rents') else 'price'}"
        + f" per {naming.unit}" * summary["per_area"],
        range=f"{percent(summary['level'])} range",
    )


def date_in_words(date: str | pd.Timestamp) -> str:
    day = pd.Timestamp(date)
    return f"{day.day} {day:%B %Y}"


def credits_of(noted: Mapping[Any, Any]) -> str:
    """One line from the ``sources`` and ``simulated`` of some parameters or attrs."""
    sources = noted.get("sources") or []
    sources = [sources] if isinstance(sources, str) else map(str, sources)
    named = "; ".join(dict.fromkeys(sources))
    parts = ["Simulated data" * bool(noted.get("simulated")), named and f"Sources: {named}"]
    return ". ".join(filter(None, parts))


def listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def number(value: float, digits: int = 3) -> str:
    """Round to significant digits, with no exponent: 412,000 or 0.0412."""
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:z,.10f}".rstrip("0").rstrip(".")


def percent(share: float) -> str:
    return f"{share * 100:.3g}%"


def p_in_words(p_value: float) -> str:
    return "under 0.001" if p_value < 0.001 else number(p_value, 2)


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


def column_label(name: Any, caption: Caption = UNSAID) -> str:
    """A column of the streets in plain words, with its unit."""
    column = VALUED_STREETS.column(name) or STREETS.column(name)
    if column is None:
        return metric_labels([name], units=True)[name]
    if column.unit != "money":
        return declared_label(column, name)
    bound = {"lower_money": ", lower bound", "upper_money": ", upper bound"}.get(name, "")
    return caption.priced(caption.price + bound)


def declared_label(column: Column, name: str) -> str:
    if column.name.endswith("_*"):
        return f"{column.label} {name.rpartition('_')[2].lstrip('0')}"
    return with_unit(column.label, "" if column.unit in column.label.lower() else column.unit)


def with_unit(label: str, unit: str) -> str:
    return f"{label} ({unit})" if spoken_unit(unit) else label


def spoken_unit(unit: str) -> str:
    return "" if unit in _SILENT_UNITS else unit
