"""Which columns of a file say where a row is in words: its address, street, number and zones."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from geoposs.io.sales.options import Options
from geoposs.io.tables.cells import TEXT, says, to_text
from geoposs.io.tables.columns import find, find_all, plain, require

#: For each role, the first of these that a file has and fills is taken.
USUAL = {
    "address": "address full_address street_address property_address site_address situs_address "
    "situs premise_address address1 address_line_1 addr adresse anschrift direccion domicilio "
    "indirizzo adres endereco morada osoite adress 地址 住所 土地位置建物門牌 "
    "土地區段位置建物區段門牌 土地區段位置或建物區門牌 所在地 location",
    "street": "street street_name st_name addr_street road road_name thoroughfare adresse_nom_voie "
    "nom_voie voie rue strasse straße calle via rua logradouro straat straatnaam ulica gata 도로명",
    "number": "house_number house_no house_num street_number street_no street_num st_num "
    "address_number addr_housenumber paon adresse_numero no_voie numero hausnummer huisnummer "
    "civico number blk_no",
    "zone": "zone neighbourhood neighborhood quartier barrio bairro stadtteil ortsteil buurt wijk "
    "suburb ward census_tract district area",
    "postcode": "postcode post_code postal_code zip zip_code zipcode addr_postcode code_postal plz "
    "postleitzahl codigo_postal cep postal",
    "town": "town city town_city addr_city municipality nom_commune commune ville ort stadt "
    "gemeinde municipio ciudad comune cidade woonplaats",
}
# Registers may keep these parts of a name or number in columns of their own.
_BEFORE = {"street": "street_direction street_predirection street_prefix type_de_voie tipo_via"}
_AFTER = {
    "street": "street_type street_suffix st_type street_designation street_postdirection",
    "number": "adresse_suffixe b/t/q house_number_suffix huisletter",
}
# What a column called street or road holds where it describes the street and does not name it.
_NO_NAME = (
    r"^(?:(?:un)?paved?|gravel|grvl|dirt|asphalt\w*|tarmac|concrete|cobble\w*|(?:un)?sealed|earth"
    r"|no access|private|public|main|side|busy|quiet|wide|narrow|y(?:es)?|no?|true|false|none|ja"
    r"|nein|oui|non|si|(?:un)?befestigt|asfalt\w*|pavimentad.|tierra|terra|goudron\w*|schotter)$"
)


class Words(NamedTuple):
    """By role, the cells and the columns that they came from."""

    cells: dict[str, pd.Series]
    columns: dict[str, list[Hashable]]

    def any_of(self, *roles: str) -> np.ndarray | bool:
        filled = [self.cells[role].notna().to_numpy() for role in roles if role in self.cells]
        return np.any(filled, axis=0) if filled else False

    @property
    def name_a_place(self) -> bool:
        return bool(self.cells.keys() - {"number"})


def find_words(table: pd.DataFrame, options: Options) -> Words:
    columns = {role: _columns(table, role, options) for role in USUAL}
    # A flat's block is its house number in some registers, and a block of the cadastre in others.
    block = find(table, ["block"])
    is_bare = not columns["number"] and not columns["address"] and not find(table, ["lot"])
    if columns["street"] and block and is_bare:
        columns["number"] = [block]
    if not columns["street"] and not columns["address"]:
        columns["number"] = []
    columns = {role: names for role, names in columns.items() if names}
    return Words({role: _joined(table, names) for role, names in columns.items()}, columns)


def _columns(table: pd.DataFrame, role: str, options: Options) -> list[Hashable]:
    if named := getattr(options, role, None):
        names = [named] if named in table.columns else named.split(",")
        return [require(table, name.strip(), role) for name in names]
    for name in find_all(table, USUAL[role].split()):
        cells = table[name]
        if not cells.count() or (role in ("address", "street") and not _are_worded(cells, role)):
            continue
        if role == "zone" and plain(name) == "area" and not _are_names(cells):
            continue
        if name == role:
            return [name]
        before, after = (find_all(table, each.get(role, "").split()) for each in (_BEFORE, _AFTER))
        return [*before, name, *after]
    return []


def _are_worded(cells: pd.Series, role: str) -> bool:
    """A "location" may hold coordinates, or "central", and a "street" its surface."""
    first = cells.dropna().head(200).astype(str)
    if role == "street" and says(first, _NO_NAME).mean() > 0.5:
        return False
    is_named = says(first, r"[^\d\s.,()+-]") & ~says(first, r"^point ?\(")
    needs_number = role == "address" and str(cells.name).lower() == "location"
    return bool(np.mean(is_named & (says(first, r"\d") | (not needs_number))) > 0.5)


def _are_names(cells: pd.Series) -> bool:
    first = cells.dropna().head(200).astype(str)
    return bool(np.mean(says(first, r"^[^\d<>]{3}") & ~says(first, r"\d{2}")) > 0.8)


def _joined(table: pd.DataFrame, names: list[Hashable]) -> pd.Series:
    parts = [to_text(table[name]).reset_index(drop=True) for name in names]
    if len(parts) > 1:
        whole = parts[0].fillna("").str.cat([part.fillna("") for part in parts[1:]], sep=" ")
        whole = whole.str.replace(r"\s+", " ", regex=True).str.strip()
        parts = [whole.where(whole != "").astype(TEXT)]
    return parts[0].astype("category")
