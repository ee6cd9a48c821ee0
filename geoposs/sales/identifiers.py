"""The columns by which users know their homes: the parcel, the unit, the address and other ids."""

import re
from collections.abc import Collection, Hashable

import pandas as pd

from geoposs.io.sales.addresses import USUAL
from geoposs.io.sales.fields import spelling
from geoposs.io.sales.vocabulary import PARCEL_COLUMNS, UNIT_COLUMNS
from geoposs.io.tables.cells import to_text
from geoposs.io.tables.columns import find, find_all
from geoposs.sales.addresses.words import LISTS
from geoposs.sales.record import Reading

# A register's plot may hold several of its parcels, so these only name a home, and join no rows.
_OTHER_PARCELS = (
    *("id_parcelle", "parcelle", "parcela", "referencia_catastral", "particella", "flurstuck"),
    *("perceel", "fastighet", "tax_lot", "map_lot", "title_number", "地號", "地号", "地番"),
)
_PLACES = [
    *" ".join(USUAL[role] for role in ("address", "number", "street", "postcode", "town")).split()
]
_AN_ID = r"(?:^|[\W_])(?:id|ref|reference|key|account|acct)(?:[\W_]?(?:no|num|number))?$|^id[\W_]"
_UNIT_WORD = rf"\b(?:{'|'.join(LISTS['before_unit'].split())})\b\.? *#?"
_UNIT_IN_ADDRESS = r"# *([a-z]{0,2}-?\d[\w/.-]*|[a-z]{1,2}\b)"


def parcel_column(table: pd.DataFrame) -> Hashable | None:
    return find(table, [*PARCEL_COLUMNS, *_OTHER_PARCELS])


def unit_column(table: pd.DataFrame) -> Hashable | None:
    return find(table, UNIT_COLUMNS)


def addresses_of(table: pd.DataFrame) -> list[str]:
    """Each row's address, or its number and street, or empty text."""
    address, *parts = (find(table, USUAL[role].split()) for role in ("address", "number", "street"))
    names = [address] if address is not None else parts if parts[1] is not None else []
    texts = [texts_of(table, name) for name in names]
    return [" ".join(text[row] for text in texts).strip() for row in range(len(table))]


def texts_of(table: pd.DataFrame, name: Hashable | None) -> list[str]:
    """A column as text, which is empty for a gap, and throughout if there is no such column."""
    if name not in table:
        return [""] * len(table)
    return to_text(table[name].convert_dtypes()).fillna("").tolist()


def identifying(table: pd.DataFrame, reading: Reading, traits: Collection[str]) -> list[Hashable]:
    """In the table's order. A column that is one of the `traits` describes a home instead."""
    words = [name for names in reading.words.values() for name in names]
    known = find_all(table, [*PARCEL_COLUMNS, *_OTHER_PARCELS, *UNIT_COLUMNS, *_PLACES, *words])
    return [
        name
        for name, kind in table.dtypes.items()
        if (name in known or is_called_an_id(name)) and name not in traits and kind != "geometry"
    ]


def is_called_an_id(name: Hashable) -> bool:
    return bool(re.search(_AN_ID, spelling(name)))


def units_of(table: pd.DataFrame) -> pd.DataFrame:
    """The end of each row's ``unit``, and the ``wing`` before it. Either may be missing.

    "Apt 04" and "57-4" are both unit "4", and the second is in wing "57". With no column of units,
    they are read from the address, as in "12 Elm St #4".
    """
    if (name := unit_column(table)) is None:
        units = _address_lines(table).str.extract(_UNIT_IN_ADDRESS)[0].astype(object)
    else:
        units = to_text(table[name]).str.lower().reset_index(drop=True).astype(object)
    parts = units.str.replace(_UNIT_WORD, "", regex=True).str.extract(
        r"(?:\b0*(?P<wing>\d+(?=[\W_](?![^\W\d_]\W*$))|[a-z](?![a-z]))[\W_]*)?"
        r"0*(?P<unit>\d+[\W_]?[^\W\d_]?|[^\W\d_]+)\W*$"
    )
    return parts.assign(unit=parts["unit"].str.replace(r"[\W_]", "", regex=True))


def door_names(table: pd.DataFrame) -> pd.DataFrame:
    """Each row's ``parcel``, ``address`` less its unit, and house ``number``, for comparing.

    A parcel or an address with no number in it names no door, and is missing.
    """
    parcels = pd.Series(texts_of(table, parcel_column(table)), dtype="string").str.lower()
    lines = _address_lines(table).str.replace(_UNIT_IN_ADDRESS, "", regex=True)
    numbers = lines.str.extract(r"\b(\d+[a-z]?)\b")[0]
    return pd.DataFrame(
        {
            "parcel": parcels.str.strip().where(parcels.str.contains("[1-9]")),
            "address": lines.str.replace(r"[\s,.]+", " ", regex=True).str.strip()[numbers.notna()],
            "number": numbers,
        }
    )


def _address_lines(table: pd.DataFrame) -> pd.Series:
    """In lower case, with "#" before a unit, and empty where the table names only streets."""
    if find(table, f"{USUAL['address']} {USUAL['number']}".split()) is None:
        return pd.Series("", pd.RangeIndex(len(table)), "string")
    lines = pd.Series(addresses_of(table), dtype="string").str.lower()
    return lines.str.replace(rf"{_UNIT_WORD}([a-z]?\d|[a-z]\b)", r"#\1", regex=True)
