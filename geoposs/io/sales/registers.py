"""What is particular to national registers: French DVF, UK Price Paid and Code-Point Open."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from geoposs.io.tables.cells import to_text
from geoposs.io.tables.columns import find, find_all

# The bulk files have no header. The oldest of them end before the last two columns.
_PRICE_PAID_COLUMNS = (
    *("unique_id", "price_paid", "deed_date", "postcode", "property_type", "new_build"),
    *("estate_type", "paon", "saon", "street", "locality", "town", "district", "county"),
    *("transaction_category", "record_status"),
)
PRICE_PAID_TYPES = {"D": "Detached", "S": "Semi-detached", "T": "Terraced", "F": "Flat"}
_DVF_LAND_USE = (
    *("code_nature_culture", "nature_culture", "code_nature_culture_speciale"),
    *("nature_culture_speciale", "surface_terrain"),
)
# Gifts and transfers within a family are registered at a euro or so.
_TOKEN_PRICE = 1_000.0

# The licences ask for dates that the files lack. The last sale's and this year stand in for them.
_DVF_CREDIT = "Demandes de valeurs foncières (DVF), DGFiP, up to {last}, Licence Ouverte 2.0"
_PRICE_PAID_CREDIT = (
    "Contains HM Land Registry data © Crown copyright and database right {year}. "
    "This data is licensed under the Open Government Licence v3.0"
)
_POSTCODE_CREDIT = (
    "Contains OS data © Crown copyright and database right {year}. "
    "Contains Royal Mail data © Royal Mail copyright and database right {year}. "
)
_CODE_POINT_CREDIT = "Contains National Statistics data © Crown copyright and database right {year}"
_DIRECTORY_CREDIT = (
    "Source: Office for National Statistics licensed under the Open Government Licence v3.0"
)
CODE_POINT_COLUMNS = (
    *("postcode", "positional_quality_indicator", "eastings", "northings", "country_code"),
    *("nhs_regional_ha_code", "nhs_ha_code", "admin_county_code", "admin_district_code"),
    "admin_ward_code",
)


@dataclass(frozen=True)
class Register:
    """The conventions of one kind of file."""

    #: "dvf", "price-paid", or None for any other file.
    name: str | None = None
    credit: str | None = None
    currency: str | None = None
    day_first: bool | None = None
    decimal: str | None = None
    lowest_price: float | None = None
    #: The file lists every part of a deed, so two identical rows are two identical dwellings.
    lists_parts: bool = False
    #: Columns that alone differ where one dwelling is repeated for each use of its land.
    land_use: list = field(default_factory=list)
    #: Each row's record id, and whether it adds (A), changes (C) or deletes (D) that record.
    records: pd.DataFrame | None = None
    type_names: dict[str, str] = field(default_factory=dict)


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


def code_point_header(first_row: Sequence[str]) -> Sequence[str] | None:
    """Column names for the Ordnance Survey's postcode files, which have no header."""
    start = r"[A-Z]{1,2}\d[A-Z\d]? *\d[A-Z]{2},\d0,\d+,\d+"
    fits = 4 < len(first_row) <= 10 and re.fullmatch(start, ",".join(first_row[:4]))
    return CODE_POINT_COLUMNS if fits else None


def postcode_credit(locations: pd.DataFrame | None, register: Register) -> str | None:
    """Every table of British postcodes is made from Code-Point, or from the ONS's directory."""
    if locations is None:
        return None
    if find(locations, ["pcds", "pcd", "pcd7", "pcd8"]):
        return _POSTCODE_CREDIT + _DIRECTORY_CREDIT
    is_british = register.records is not None or find(locations, CODE_POINT_COLUMNS[1:2])
    return (
        _POSTCODE_CREDIT + _CODE_POINT_CREDIT
        if is_british and find(locations, ["postcode"])
        else None
    )


def recognise(table: pd.DataFrame) -> Register:
    if find(table, ["valeur_fonciere"]):
        return _dvf(table)
    tenure, category = find(table, ["estate_type", "duration"]), find(table, ["ppd_category_type"])
    others = ["postcode", "old_new", "new_build", "transaction_category", "ppd_category"]
    return _price_paid(table) if category or (tenure and find(table, others)) else Register()


def _dvf(table: pd.DataFrame) -> Register:
    if not find(table, ["nature_mutation"]):  # someone's extract
        return Register("dvf", _DVF_CREDIT, "EUR", lowest_price=_TOKEN_PRICE)
    return Register(
        name="dvf",
        credit=_DVF_CREDIT,
        currency="EUR",
        # The geolocated edition is published with ISO dates, so any others are a spreadsheet's.
        day_first=True if find(table, ["id_mutation"]) is None else None,
        lowest_price=_TOKEN_PRICE,
        lists_parts=True,
        land_use=find_all(table, _DVF_LAND_USE),
    )


def _price_paid(table: pd.DataFrame) -> Register:
    record = find(table, ["unique_id", "transaction_unique_identifier", "transaction_id", "id"])
    status = find(table, ["record_status", "record_status_monthly_file_only"])
    records = {
        "id": to_text(table[record]).str.strip("{}").str.upper().array if record else None,
        "status": to_text(table[status]).str.upper().array if status else "A",
    }
    return Register(
        name="price-paid",
        credit=_PRICE_PAID_CREDIT,
        currency="GBP",
        decimal=".",
        lowest_price=_TOKEN_PRICE,
        records=pd.DataFrame(records, index=range(len(table))),
        type_names=PRICE_PAID_TYPES,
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
