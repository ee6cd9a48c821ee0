"""What is particular to national registers: French DVF and UK Price Paid."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from geoposs.io._columns import find
from geoposs.io._values import is_among, to_text

# The bulk files have no header. The oldest of them end before the last two columns.
_PRICE_PAID_COLUMNS = (
    *("unique_id", "price_paid", "deed_date", "postcode", "property_type", "new_build"),
    *("estate_type", "paon", "saon", "street", "locality", "town", "district", "county"),
    *("transaction_category", "record_status"),
)
_PRICE_PAID_TYPES = {"D": "Detached", "S": "Semi-detached", "T": "Terraced", "F": "Flat"}
_DVF_NOT_MARKET = ("Echange", "Adjudication", "Expropriation")
_DVF_LAND_USE = (
    *("code_nature_culture", "nature_culture", "code_nature_culture_speciale"),
    *("nature_culture_speciale", "surface_terrain"),
)
# Gifts and transfers within a family are registered at a euro or so.
_TOKEN_PRICE = 1_000.0

NOT_MARKET = "not an ordinary sale (exchange, auction, repossession or the like)"
NO_DWELLING = "no dwelling in the sale"


@dataclass(frozen=True)
class Register:
    """The conventions of one kind of file."""

    currency: str | None = None
    day_first: bool = False
    decimal: str | None = None
    lowest_price: float = 0.0
    #: The file lists every part of a deed, so two identical rows are two identical dwellings.
    lists_parts: bool = False
    #: Columns that alone differ where one dwelling is repeated for each use of its land.
    land_use: list = field(default_factory=list)
    #: Rows that the register itself marks as unusable, by reason.
    excluded: dict[str, np.ndarray] = field(default_factory=dict)
    type_names: dict[str, str] = field(default_factory=dict)
    how_to_locate: str = ""


def price_paid_header(first_row: Sequence[str]) -> Sequence[str] | None:
    """Column names for a Price Paid file that starts with a sale."""
    identifier = r"\{?[0-9A-F]{8}(-[0-9A-F]{4}){3}-[0-9A-F]{12}\}?"
    if len(first_row) < 14 or not re.fullmatch(identifier, first_row[0], flags=re.I):
        return None
    if first_row[0].startswith("{"):
        return _PRICE_PAID_COLUMNS
    # The search tool, which leaves out the braces, orders and ends its columns differently.
    bulk = _PRICE_PAID_COLUMNS
    return (*bulk[:7], "saon", "paon", *bulk[9:15], "linked_data_uri")


def recognise(table: pd.DataFrame) -> Register:
    if find(table, ["valeur_fonciere"]) and (nature := find(table, ["nature_mutation"])):
        return _dvf(table, table[nature])
    if find(table, ["postcode"]) and find(table, ["estate_type", "duration"]):
        return _price_paid(table)
    return Register()


def _dvf(table: pd.DataFrame, nature: pd.Series) -> Register:
    building_land = is_among(nature, ("Vente terrain à bâtir",))
    return Register(
        currency="EUR",
        # The geolocated edition is published with ISO dates, so any others are a spreadsheet's.
        day_first=find(table, ["id_mutation"]) is None,
        lowest_price=_TOKEN_PRICE,
        lists_parts=True,
        land_use=[column for name in _DVF_LAND_USE if (column := find(table, [name]))],
        excluded={NO_DWELLING: building_land, NOT_MARKET: is_among(nature, _DVF_NOT_MARKET)},
        how_to_locate="Use the geolocated edition of DVF, which has them, or give the cadastre's "
        "parcels with the locations option.",
    )


def _price_paid(table: pd.DataFrame) -> Register:
    marks = {
        "deleted from the register": (["record_status"], "D"),
        NO_DWELLING: (["property_type"], "O"),
        NOT_MARKET: (["transaction_category", "ppd_category_type"], "B"),
    }
    return Register(
        currency="GBP",
        decimal=".",
        lowest_price=_TOKEN_PRICE,
        excluded={
            reason: is_among(table[column], (mark,))
            for reason, (names, mark) in marks.items()
            if (column := find(table, names))
        },
        type_names=_PRICE_PAID_TYPES,
        how_to_locate="Give a table of postcodes and their coordinates, such as the ONS Postcode "
        "Directory, with the locations option.",
    )


def with_parcel_id(table: pd.DataFrame) -> pd.DataFrame:
    """Give raw DVF the cadastre's parcel id, which it spreads over five columns."""
    names = ("code_departement", "code_commune", "prefixe_de_section", "section", "no_plan")
    columns = [find(table, [name]) for name in names]
    if None in columns or find(table, ["id_parcelle"]):
        return table
    department, commune, prefix, section, plan = (to_text(table[column]) for column in columns)
    # Overseas departments have three digits, the last of which opens the commune's code.
    commune = commune.str.zfill(3)
    overseas = department.str.len() == 3
    commune = commune.mask(overseas, commune.str[1:])
    plan = plan.str.replace(r"\D", "", regex=True)
    parts = (commune, prefix.fillna("").str.zfill(3), section.str.zfill(2), plan.str.zfill(4))
    return table.assign(id_parcelle=sum(parts, start=department.str.zfill(2)))
