"""Numbers, metrics and markets in words, the same in every output."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import pandas as pd

from geoposs.data_schemas.sales import KIND, LOT, ORDINARY, PLOT
from geoposs.data_schemas.schema import Column
from geoposs.data_schemas.streets import STREETS, VALUED_STREETS
from geoposs.language import (
    ENGLISH,
    after_amount,
    currency_sign,
    current,
    formatted,
    long_date,
    per_cent,
    phrase,
    say,
    say_count,
    translated,
)
from geoposs.metrics import describe
from geoposs.sales.account import source_in_words
from geoposs.valuation.units import METRIC, in_unit, unit_of

# Units that add nothing to a label.
_SILENT_UNITS = ("", "ratio", "share", "rank", "places", "pairs", "segments", "streets", "rooms")
_COUNTED = {
    "pairs": (phrase("route"), phrase("routes")),
    "places": (phrase("place"), phrase("places")),
    "rooms": (phrase("room"), phrase("rooms")),
    **dict.fromkeys(["segments", "streets"], (phrase("street"), phrase("streets"))),
}
_PLAIN_NAMES = {
    "date": phrase("the date"),
    "area": phrase("floor area"),
    "dwelling_type": phrase("dwelling type"),
    "kind_of_sale": phrase("kind of sale"),
    "location": phrase("location"),
    "rooms": phrase("rooms"),
    "bedrooms": phrase("bedrooms"),
    "floor": phrase("floor"),
    "built": phrase("built"),
    "lot": phrase("lot"),
    "nombre_pieces_principales": "rooms",
    "surface_terrain": phrase("plot area"),
}
_PLAIN_KINDS = {
    "flat": phrase("flat"),
    "house": phrase("house"),
    "plot": phrase("plot"),
    "ordinary": phrase("ordinary"),
    "appartement": "flat",
    "maison": "house",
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

    @property
    def unit_in_words(self) -> str:
        return translated(self.unit)

    def trait(self, name: Any) -> str:
        key = str(name).strip().casefold()
        plain = translated(_PLAIN_NAMES.get(key))
        return self.labels.get(key) or plain or str(name).replace("_", " ")

    def kind(self, value: Any) -> str:
        """A dwelling type, or the value of any other trait."""
        if isinstance(value, float):
            return formatted(value, ".0f" if abs(value) >= 1000 else "g")
        if type(value) is not str:
            return f"{value}"
        key = value.strip().casefold()
        return self.labels.get(key) or translated(_PLAIN_KINDS.get(key)) or value

    def area(self, square_metres: float) -> str:
        return f"{number(in_unit(square_metres, self.unit), 4)} {self.unit_in_words}"

    def home(self, home: Mapping[str, Any]) -> str:
        """Such as "flat of 60 m² (3 rooms)". It takes no article, which would need its gender."""
        words = self.kind(home["dwelling_type"]) if "dwelling_type" in home else say("home")
        if str(home.get("dwelling_type")).strip().casefold() == PLOT and LOT in home:
            return say("{kind} of {area}", kind=words, area=self.area(home[LOT]))
        if "area" in home:
            words = say("{kind} of {area}", kind=words, area=self.area(home["area"]))
        return f"{words} ({', '.join(others)})" if (others := self.others(home)) else words

    def others(self, home: Mapping[str, Any]) -> list[str]:
        """The traits beside its type and size. That a sale is an ordinary one goes unsaid."""
        return [
            self._having(name, value)
            for name, value in home.items()
            if name not in _NAMING and (name, str(value)) != (KIND, ORDINARY)
        ]

    def _having(self, name: Any, value: Any) -> str:
        trait = self.trait(name)
        if isinstance(value, Real) and float(value).is_integer():
            if trait == say("rooms"):
                return say_count("{count} room", "{count} rooms", int(float(value)))
            if trait == say("bedrooms"):
                return say_count("{count} bedroom", "{count} bedrooms", int(float(value)))
        return f"{trait} {self.kind(value)}"


@dataclass(frozen=True)
class Caption:
    """What a valuation knows of its numbers beyond their columns, in words. Any may be empty."""

    home: str = ""
    date: str = ""
    currency: str = ""
    credits: str = ""
    #: What ``value_money`` holds, and the level of its bounds.
    price: str = field(default_factory=lambda: say("Value"))
    level: str = ""
    naming: Naming = field(default_factory=Naming)
    #: The themes that have a driver which is unstable.
    unstable: frozenset[str] = frozenset()

    @property
    def unit(self) -> str:
        """What follows an amount of money."""
        return after_amount(self.currency)

    @property
    def range(self) -> str:
        return say("{level} range", level=self.level) if self.level else say("range")

    @property
    def subject(self) -> str:
        """Which home and date the values are for."""
        home = capitalised(self.home)
        return say("{what}, on {date}", what=home, date=self.date) if self.date else home

    def theme(self, name: str) -> str:
        return marked(translated(name), name in self.unstable)

    def priced(self, title: str) -> str:
        return f"{title} ({currency_sign(self.currency)})" if self.currency else title


UNSAID = Caption()
#: The columns and index levels whose cells are our own English words.
OUR_WORDS = (
    *("verdict", "pace", "flag", "dwelling_type", "part", "theme", "method", "by", "family"),
    *("scale", "label", "unit", "leading_reason", "outcome", "status", "group"),
)


def marked(driver: str, is_unstable: bool) -> str:
    """The name of a driver, or of its theme, wherever it is shown."""
    return say("{driver} (unstable)", driver=driver) if is_unstable else driver


def caption_of(summary: Mapping[str, Any], parameters: Mapping[str, Any]) -> Caption:
    currency, credits = str(summary.get("currency") or ""), credits_of(parameters)
    if "home" not in summary:
        return Caption(currency=currency, credits=credits)
    naming, level = Naming.of(summary), percent(summary["level"])
    price = say("Typical rent") if summary.get("rents") else say("Typical price")
    if summary["per_area"]:
        price = say("{amount} per {unit}", amount=price, unit=naming.unit_in_words)
    return Caption(
        naming=naming,
        unstable=frozenset(summary.get("unstable_themes", ())),
        home=naming.home(summary["home"]),
        date=date_in_words(summary["date"]) if summary["date"] else "",
        currency=currency,
        credits=credits,
        price=price,
        level=level,
    )


def date_in_words(date: str | pd.Timestamp) -> str:
    return long_date(pd.Timestamp(date))


def on_date(what: str, date: str | pd.Timestamp | None) -> str:
    return say("{what}, on {date}", what=what, date=date_in_words(date)) if date else what


def credits_of(noted: Mapping[Any, Any]) -> str:
    """One line from the ``sources`` and ``simulated`` of some parameters or attrs."""
    sources = noted.get("sources") or []
    sources = [sources] if isinstance(sources, str) else map(str, sources)
    named = "; ".join(dict.fromkeys(map(source_in_words, sources)))
    simulated = say("Simulated data") if noted.get("simulated") else ""
    return ". ".join(filter(None, [simulated, named and say("Sources: {names}", names=named)]))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def number(value: float, digits: int = 3) -> str:
    """Round to significant digits, with no exponent: 412,000 or 0.0412."""
    rounded = float(f"{value:.{digits}g}")
    decimals = len(f"{rounded:.10f}".rstrip("0").partition(".")[2])
    return formatted(rounded, f"z,.{decimals}f")


def money(amount: float, currency: str) -> str:
    return number(amount) + after_amount(currency)


def percent(share: float) -> str:
    return formatted(share * 100, ".3g") + per_cent()


def signed_percent(per_hundred: float) -> str:
    return formatted(per_hundred / 100, "+z.1%").replace("-", "\N{MINUS SIGN}")


def titled(label: str, figure: str) -> str:
    return say("{label}: {figure}", label=label, figure=figure)


def between(low: str, high: str) -> str:
    return say("{low} to {high}", low=low, high=high)


def share_and_range(row: Mapping[str, float]) -> str:
    share, low, high = (formatted(row[name], "z.0%") for name in ("share", "low", "high"))
    return f"{share} ({between(low, high)})"


def distance(metres: float) -> str:
    return f"{number(metres / 1000)} km" if metres >= 1000 else f"{number(metres)} m"


def p_in_words(p_value: float) -> str:
    return say("under {least}", least=0.001) if p_value < 0.001 else number(p_value, 2)


def quantity(value: float, unit: str) -> str:
    """A metric's value as people say it: 300 m, 1.4 or, for a share, 12%."""
    if unit in ("share", "%"):
        return number(value * (100 if unit == "share" else 1), 2) + per_cent()
    return f"{number(value, 2)} {spoken_unit(unit)}".strip()


def spelt_out(value: float, unit: str) -> str:
    """As `quantity`, for a sentence: a count says what it counts, and a ratio that it is one."""
    figure = number(value, 2)
    if unit == "ratio":
        return say("a ratio of {figure}", figure=figure)
    if unit == "rank":
        return say("a rank of {figure}", figure=figure)
    return (
        f"{figure} {counted_unit(unit, figure == '1')}"
        if unit in _COUNTED
        else quantity(value, unit)
    )


def counted_unit(unit: str, is_one: bool = False) -> str:
    """As `spoken_unit`, but a count says what it counts."""
    return translated(_COUNTED[unit][not is_one]) if unit in _COUNTED else spoken_unit(unit)


def span(start: float, end: float, unit: str) -> str:
    """Such as "from 18 to 300 m"."""
    first = quantity(start, unit).partition(" ")[0]
    return say("from {start} to {end}", start=first, end=quantity(end, unit))


def metric_labels(names: Iterable[Any], *, units: bool = False) -> dict[Any, str]:
    described = describe(list(names))
    return {
        name: with_unit(translated(label), unit if units else "")
        for name, label, unit in described[["label", "unit"]].itertuples()
    }


def kind_of_street(name: Any) -> str:
    """A name that `types` gave, such as "2. Tall, narrow", word by word."""
    place, dot, words = str(name).partition(". ")
    if current() == ENGLISH or not (dot and place.isdecimal()):
        return name
    return f"{place}. {capitalised(', '.join(map(translated, words.lower().split(', '))))}"


def column_label(name: Any, caption: Caption = UNSAID) -> str:
    """A column of the streets in plain words, with its unit."""
    column = VALUED_STREETS.column(name) or STREETS.column(name)
    if column is None:
        return metric_labels([name], units=True)[name]
    if column.unit != "money":
        return declared_label(column, name)
    return caption.priced(bound_of(caption.price, name.removesuffix("_money")))


def bound_of(title: str, column: str) -> str:
    """The title of the column ``value``, ``lower`` or ``upper``."""
    if column == "lower":
        return say("{title}, lower bound", title=title)
    return say("{title}, upper bound", title=title) if column == "upper" else title


def declared_label(column: Column, name: str) -> str:
    label = translated(column.label)
    if column.name.endswith("_*"):
        return f"{label} {name.rpartition('_')[2].lstrip('0')}"
    return with_unit(label, "" if column.unit in column.label.lower() else column.unit)


def with_unit(label: str, unit: str) -> str:
    return f"{label} ({spoken})" if (spoken := spoken_unit(unit)) else label


def spoken_unit(unit: str) -> str:
    return "" if unit in _SILENT_UNITS else translated(unit)
