"""A city of any size with every layer, made by mirroring a square of Paris' 11th arrondissement.

Streets, buildings, places and parks are real, and mirroring joins the streets of one copy to the
next. Parcels, dwellings, census areas, terrain and the rarer kinds of feature are simulated.
"""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
import shapely

from geoposs.data_schemas.surroundings import CENSUS

CRS = "EPSG:32631"
SIDE = 1300
CORNER = np.array([453_700, 5_411_300])


def mirrored_city(
    data: Path, columns: int, rows: int, folder: Path
) -> tuple[gpd.GeoDataFrame, dict]:
    """Return the streets and the other layers of a city of `columns` by `rows` squares."""
    rng = np.random.default_rng(0)

    def copies(name: str) -> gpd.GeoDataFrame:
        square = shapely.box(*CORNER, *(CORNER + SIDE))
        layer = gpd.read_parquet(data / "paris" / f"{name}.parquet").to_crs(CRS)
        layer = layer.set_geometry(layer.make_valid(method="structure")).clip(
            square, keep_geom_type=True
        )
        layer = layer.explode().filter(["hauteur", "TYPEQU", "tag", "geometry"])
        squares = [_mirror(layer, np.array(at)) for at in np.ndindex(columns, rows)]
        return pd.concat(squares, ignore_index=True)

    def pick(values: object, count: int) -> np.ndarray:
        return rng.choice(values, count)

    streets, buildings = copies("segments"), copies("buildings_11e")
    streets["highway"] = pick(["primary"] + 9 * ["residential"], len(streets))
    buildings["use"] = pick(["residential", "retail"], len(buildings))
    centres, count = buildings.centroid, len(buildings)

    rare_places = centres.sample(columns * rows * 20, random_state=0).to_frame("geometry")
    kinds = ["stop"] * 16 + ["station", "station", "centre", "motorway_junction"]
    rare_places["kind"] = np.resize(kinds, len(rare_places))
    rare_land = rare_places[::5].buffer(60).to_frame("geometry")
    rare_land["kind"] = np.resize(["water", "coast", "railway", "industry"], len(rare_land))

    cells = CORNER + np.array(list(np.ndindex(4 * columns, 4 * rows))) * SIDE / 4
    shares = {column.name: rng.random(len(cells)) for column in CENSUS.columns}
    dwellings = {
        "count": pick(range(1, 20), count),
        "dwelling_type": pick(["house", "flat"], count),
        "area": pick(range(20, 150), count),
        "rooms": pick(range(1, 6), count),
        "year_built": pick(range(1850, 2020), count),
    }
    return streets, {
        "buildings": buildings,
        "places": pd.concat([copies("amenities"), rare_places]),
        "landscape": pd.concat([copies("parks"), rare_land]),
        "dwellings": gpd.GeoDataFrame(dwellings, geometry=centres),
        "census": gpd.GeoDataFrame(
            shares, geometry=shapely.box(*cells.T, *(cells + SIDE / 4).T), crs=CRS
        ),
        "parcels": buildings.convex_hull.to_frame("geometry"),
        "elevation": _hills(folder / "hills.tif", columns, rows),
    }


def _mirror(layer: gpd.GeoDataFrame, at: np.ndarray) -> gpd.GeoDataFrame:
    def move(xy: np.ndarray) -> np.ndarray:
        local = (xy - CORNER).round(3)
        return CORNER + at * SIDE + np.where(at % 2, SIDE - local, local)

    return layer.set_geometry(layer.geometry.transform(move))


def _hills(path: Path, columns: int, rows: int) -> Path:
    y, x = np.ogrid[: rows * SIDE : 10, : columns * SIDE : 10]
    heights = (60 + 50 * np.sin(x / 200) * np.cos(y / 150)).astype("float32")
    transform = rasterio.Affine(10, 0, CORNER[0], 0, -10, CORNER[1] + rows * SIDE)
    size = {"height": heights.shape[0], "width": heights.shape[1], "count": 1}
    with rasterio.open(path, "w", **size, dtype="float32", crs=CRS, transform=transform) as file:
        file.write(heights, 1)
    return path
