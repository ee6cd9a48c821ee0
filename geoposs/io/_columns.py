"""Finding a file's columns by their usual names."""

import re
import unicodedata
from collections.abc import Hashable, Iterable

import pandas as pd

from geoposs.errors import InputError

LONGITUDES = ("longitude", "lon", "lng", "long")
LATITUDES = ("latitude", "lat")

# For each role, the first of these that a file has is taken.
USUAL_NAMES = {
    "price": (
        *("price", "sale_price", "price_paid", "sold_price", "sales_price", "transaction_price"),
        *("purchase_price", "sale_amount", "valeur_fonciere", "prix", "prix_de_vente", "precio"),
        *("prezzo", "kaufpreis", "preis", "koopsom"),
    ),
    "date": (
        *("date", "sale_date", "date_of_sale", "date_sold", "sold_date", "transaction_date"),
        *("deed_date", "date_of_transfer", "date_mutation", "date_de_vente", "fecha", "datum"),
        *("year", "sale_year", "year_sold", "yr_sold", "annee", "jahr"),
    ),
    "dwelling_type": (
        *("dwelling_type", "property_type", "type_local", "house_type", "home_type"),
        *("type_de_bien", "type"),
    ),
    "area": (
        *("area", "floor_area", "living_area", "total_floor_area", "surface_reelle_bati"),
        *("surface_habitable", "surface", "wohnflache"),
    ),
    "sale_id": ("sale_id", "id_mutation", "transaction_id", "deed_id", "unique_id", "id"),
    "x": (*LONGITUDES, "x", "easting", "eastings", "x_coord", "x_coordinate", "point_x"),
    "y": (*LATITUDES, "y", "northing", "northings", "y_coord", "y_coordinate", "point_y"),
    "geometry": ("geometry", "wkt", "geom", "the_geom", "wkb_geometry", "geo_shape"),
}


def plain(name: Hashable) -> str:
    """A name without case, accents or punctuation: "Valeur foncière" is "valeur_fonciere"."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", str(name)).casefold())


def find(table: pd.DataFrame, names: Iterable[str]) -> Hashable | None:
    """The column that bears the first of these names, with or without a unit after it."""
    unit = r"\s*[(\[][^/]*[)\]]$|[ _](?:eur|usd|gbp|m2|m²|sqm)$"
    bare = {plain(re.sub(unit, "", str(name), flags=re.I)): name for name in table.columns[::-1]}
    columns = bare | {plain(name): name for name in table.columns[::-1]}
    return next((columns[key] for key in map(plain, names) if key in columns), None)


def resolve(table: pd.DataFrame, role: str, named: str | None) -> Hashable | None:
    """The column that the user named for this role, or else the one with a usual name."""
    if named is None:
        return find(table, USUAL_NAMES[role])
    column = named if named in table.columns else find(table, [named])
    if column is None:
        raise InputError(f"There is no column '{named}', given as {role}. {listing(table)}")
    return column


def listing(table: pd.DataFrame) -> str:
    names = [str(name) for name in table.columns]
    return f"The columns are: {', '.join(names[:50])}{', ...' if len(names) > 50 else ''}."
