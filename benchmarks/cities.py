"""The five real cities, with their sales cut into earlier years and a last one."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

import geoposs

FURTHEST_METRES = 250
WORDS = {
    "Nice": {"adresse_numero": "number", "adresse_nom_voie": "street", "code_postal": "postcode"},
    "Cambridge": {"address": "address"},
    "Singapore": {"address": "address", "town": "town"},
}


@dataclass(frozen=True)
class City:
    name: str
    streets: gpd.GeoDataFrame
    sales: gpd.GeoDataFrame
    traits: list[str]
    layers: dict[str, Any]
    #: The address of each sale, where the register has one.
    words: pd.DataFrame | None = None

    def split(self, share: float = 1.0, seed: int = 0) -> tuple[gpd.GeoDataFrame, gpd.GeoDataFrame]:
        """A seeded `share` of the sales before the last year, and all the sales of that year."""
        is_later = self.sales["date"].dt.year == self.sales["date"].dt.year.max()
        return self.sales[~is_later].sample(frac=share, random_state=seed), self.sales[is_later]


def paris(folder: Path) -> City:
    def layer(name: str, **columns: str) -> gpd.GeoDataFrame:
        return gpd.read_parquet(folder / f"{name}.parquet").to_crs(2154).assign(**columns)

    rows = layer("sales").drop_duplicates().drop_duplicates("id_mutation", keep=False)
    rows = rows[(rows["surface_reelle_bati"] >= 9) & rows["prix_m2"].between(2_000, 40_000)]
    names = {
        "valeur_fonciere": "price",
        "date_mutation": "date",
        "surface_reelle_bati": "area",
        "type_local": "dwelling_type",
        "nombre_pieces_principales": "rooms",
    }
    return _city(
        "Paris",
        layer("streets"),
        rows,
        names,
        places=pd.concat([layer("amenities"), layer("metro_stops", kind="station")]),
        landscape=pd.concat([layer("parks", kind="green"), layer("rivers", kind="water")]),
    )


def washington(folder: Path) -> City:
    rows = gpd.read_parquet(folder / "sales.parquet").query("QUALIFIED == 'Q' and PRICE > 50_000")
    rows = rows[rows["SALEDATE"].dt.year.between(2010, 2021)].eval("GBA = GBA * 0.09290304")
    names = {
        "PRICE": "price",
        "SALEDATE": "date",
        "GBA": "area",
        "STRUCT_D": "dwelling_type",
        "LANDAREA": "lot",
        "BATHRM": "baths",
        "AYB": "built",
        "YR_RMDL": "remodelled",
        "GRADE": "grade",
        "CNDTN": "condition",
    }
    return _city(
        "Washington", gpd.read_parquet(folder / "streets.parquet"), rows, names, **_layers(folder)
    )


def singapore(folder: Path) -> City:
    rows = gpd.read_parquet(folder / "sales.parquet")
    rows["month"] = pd.to_datetime(rows["month"])
    rows["storey_range"] = rows["storey_range"].str[:2].astype(float) + 1
    names = {
        "resale_price": "price",
        "month": "date",
        "floor_area_sqm": "area",
        "flat_type": "dwelling_type",
        "storey_range": "storey",
        "remaining_lease_years": "lease",
    }
    return _city(
        "Singapore", gpd.read_parquet(folder / "streets.parquet"), rows, names, **_layers(folder)
    )


def nice(folder: Path) -> City:
    rows = gpd.read_parquet(folder / "sales.parquet").drop_duplicates()
    rows = rows.drop_duplicates("id_mutation", keep=False)
    per_metre = rows["valeur_fonciere"] / rows["surface_reelle_bati"]
    rows = rows[(rows["surface_reelle_bati"] >= 9) & per_metre.between(800, 25_000)]
    rows["date_mutation"] = pd.to_datetime(rows["date_mutation"])
    names = {
        "valeur_fonciere": "price",
        "date_mutation": "date",
        "surface_reelle_bati": "area",
        "type_local": "dwelling_type",
        "nombre_pieces_principales": "rooms",
    }
    streets, layers = gpd.read_parquet(folder / "streets.parquet"), _layers(folder)
    return _city("Nice", streets, rows, names, **layers, elevation=folder / "elevation.tif")


def cambridge(folder: Path) -> City:
    rows = gpd.read_parquet(folder / "sales.parquet").query("gross_sqft > 200 and price > 50_000")
    rows["sale_date"] = pd.to_datetime(rows["sale_date"])
    rows = rows[rows["sale_date"].dt.year.between(2008, 2017)]
    rows["gross_sqft"] *= 0.09290304
    rows["year_built"] = rows["year_built"].where(rows["year_built"] > 0)
    names = {
        "price": "price",
        "sale_date": "date",
        "gross_sqft": "area",
        "home_type": "dwelling_type",
        "lot_sqft": "lot",
        "year_built": "built",
    }
    streets, parcels = (gpd.read_parquet(folder / f"{n}.parquet") for n in ("streets", "parcels"))
    return _city("Cambridge", streets, rows, names, **_layers(folder), parcels=parcels)


def _layers(folder: Path) -> dict[str, gpd.GeoDataFrame]:
    paths = {name: folder / f"{name}.parquet" for name in ("buildings", "places", "landscape")}
    return {name: gpd.read_parquet(path) for name, path in paths.items() if path.exists()}


def _city(
    name: str,
    lines: gpd.GeoDataFrame,
    rows: gpd.GeoDataFrame,
    names: dict[str, str],
    **layers: Any,
) -> City:
    with warnings.catch_warnings(action="ignore", category=geoposs.GeopossWarning):
        streets = lines.poss.segments().poss.measure(**layers)
    sales = rows[[*names, "geometry"]].rename(columns=names).to_crs(streets.crs)
    near = streets.sindex.query(sales.geometry, "dwithin", distance=FURTHEST_METRES)[0]
    sales, rows = (each.iloc[np.unique(near)].reset_index(drop=True) for each in (sales, rows))
    words = rows[list(WORDS[name])].rename(columns=WORDS[name]) if name in WORDS else None
    return City(name, streets, sales, list(names.values())[4:], layers, words)


def simulated_town() -> City:
    town = geoposs.simulate_town()
    return City("town", town.streets.poss.measure(**town.layers), town.sales, ["built"], {})


CITIES = {city.__name__: city for city in (paris, washington, singapore, nice, cambridge)}
