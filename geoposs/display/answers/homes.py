"""The answer of `homes`."""

from typing import Any

import geopandas as gpd
import pandas as pd

from geoposs.data_schemas import geopackage as schemas
from geoposs.display.answers.question import (
    PRICES,
    Printed,
    Question,
    heading,
    in_round_money,
    price_legend,
    stated,
)
from geoposs.display.legends import Legend
from geoposs.display.qgis.tips import Cell, Line, filled, labelled, price_lines
from geoposs.display.wording import Caption, date_in_words
from geoposs.language import say
from geoposs.sales.identifiers import addresses_of
from geoposs.streets.columns import moved_aside
from geoposs.streets.frontage import street_names
from geoposs.valuation.questions.groups import telling_text
from geoposs.valuation.units import area_column, with_own_areas

# A text column names the homes if this share of its cells are distinct. Flats share an address, so
# the share is low, but a trait has far fewer values still.
_MOSTLY = 0.3


def beside_homes(homes: gpd.GeoDataFrame, valued: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """The homes' own columns, and then their values."""
    added = valued.rename(columns={"date": "valued_on"})
    layer = schemas.LAND if valued.attrs.get("question") == "land" else schemas.HOMES
    ours = {"placed_by", *(column.name for column in layer.columns)}
    added = added[[name for name in added if name in ours]]
    kept = moved_aside(homes, added.columns, "homes")
    joined = kept.assign(**{name: values.array for name, values in added.items()})
    joined[joined.geometry.name] = valued.geometry.array  # homes with an address gain a point
    joined.attrs = valued.attrs
    return joined


def home_names(homes: pd.DataFrame, valued: pd.DataFrame, streets: pd.DataFrame) -> list[str]:
    """Each home's address, or else its street."""
    on = street_names(streets).set_axis(streets.index.to_flat_index()).reindex(valued["segment"])
    return [
        words
        or (
            say("A home on {street}", street=street)
            if street
            else say("Home {label}", label=str(label))
        )
        for label, words, street in zip(homes.index, addresses_of(homes), on, strict=True)
    ]


def when_valued(answer: pd.DataFrame, caption: Caption) -> str:
    day = stated(answer, "valued_on" if "valued_on" in answer else "date")
    note = say("Each on its own date") if day is None else say("On {day}", day=date_in_words(day))
    return caption.date and note


def _legend(answer: pd.DataFrame, caption: Caption, column: Any) -> Legend | None:
    note = when_valued(answer, caption)
    return price_legend(answer, caption, column or "value", say("Value of each home"), note)


def home_label(answer: pd.DataFrame) -> Any:
    """A text such as an address."""
    own = answer.drop(
        columns=["dwelling_type", "assumed", "flag", "segment", "placed_by"], errors="ignore"
    )
    return telling_text(own, _MOSTLY)


def _printed(answer: pd.DataFrame, caption: Caption) -> Printed:
    notes = [name for name in ("assumed", "flag") if answer[name].notna().any()]
    unit = caption.naming.unit
    shown = [home_label(answer), "dwelling_type", area_column(unit), *PRICES, *notes]
    sentences = [
        *heading(_legend(answer, caption, None)),
        say("The {level} ranges are for one sale", level=caption.level),
    ]
    return Printed(sentences, in_round_money(with_own_areas(answer, unit).filter(shown)))


def _tip(caption: Caption) -> list[Line]:
    return [
        *price_lines(say("Value"), say("Range for one sale"), caption.unit),
        filled(say("Valued on {day}"), day=Cell("valued_on", "day")),
        labelled(say("Assumed"), Cell("assumed")),
        labelled(say("Warning"), Cell("flag")),
    ]


HOMES = Question(
    columns=("value",),
    legend=_legend,
    printed=_printed,
    tip=_tip,
    layer=schemas.HOMES,
    label=home_label,
)
