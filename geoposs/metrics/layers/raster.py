"""The elevation raster, read a window at a time."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely
from pyproj import CRS, Transformer

from geoposs.errors import InputError, import_extra
from geoposs.io.files import PathLike
from geoposs.metrics.layers.sources import digest_of
from geoposs.streets.crs import align

# Points are read in squares of this many pixels, so memory does not grow with the raster.
_WINDOW = 2048


@dataclass(frozen=True, eq=False)
class Raster:
    path: Path
    files: tuple[str, ...]
    crs: CRS  # of the points asked for

    def heights(self, points: np.ndarray) -> np.ndarray:
        """Interpolate the height at complex points x + iy; missing where the raster has none."""
        from scipy.ndimage import map_coordinates

        flat = points.ravel()
        heights = np.full(len(flat), np.nan)
        with import_extra("rasterio", "terrain").open(self.path) as raster:
            to_raster = Transformer.from_crs(self.crs, raster.crs, always_xy=True)
            x, y = to_raster.transform(flat.real, flat.imag)
            column, row, _ = np.reshape(~raster.transform, (3, 3)) @ [x, y, np.ones(len(x))]
            size = np.array([[raster.height], [raster.width]])
            pixel = np.array([row, column])
            inside = np.flatnonzero(((pixel >= 0) & (pixel <= size)).all(axis=0))
            pixel = np.clip(pixel[:, inside] - 0.5, 0, size - 1)
            square = pixel.astype(np.int64) // _WINDOW
            window_of = square[0] * raster.width + square[1]
            for window in np.unique(window_of):
                here = pixel[:, window_of == window]
                low = here.min(axis=1).astype(int)
                high = np.minimum(here.max(axis=1).astype(int) + 2, size[:, 0])
                cells = raster.read(1, window=tuple(zip(low, high, strict=True)), masked=True)
                grid = cells.astype(float).filled(np.nan) * raster.scales[0] + raster.offsets[0]
                heights[inside[window_of == window]] = map_coordinates(
                    grid, here - low[:, None], order=1, mode="nearest"
                )
        return heights.reshape(points.shape)

    def within(self, box: np.ndarray) -> "Raster":
        return self

    def for_builtins(self) -> "Raster":
        return self

    def fingerprint(self) -> str:
        return self._digest

    def load(self) -> "Raster":
        return self

    @cached_property
    def _digest(self) -> str:
        return " ".join(map(digest_of, self.files))


def open_raster(path: PathLike, streets: gpd.GeoDataFrame) -> Raster:
    rasterio = import_extra("rasterio", "terrain")
    try:
        file = Path(path).resolve(strict=True)
        with rasterio.open(file) as raster:
            extent = gpd.GeoDataFrame(geometry=[shapely.box(*raster.bounds)], crs=raster.crs)
            files = tuple(raster.files)
    except (OSError, TypeError) as error:
        raise InputError(
            f"Cannot read the elevation raster: {error}. Give the path of a raster file, such as "
            "a GeoTIFF."
        ) from error
    if extent.crs is None:
        raise InputError(
            f"The elevation raster {path} has no coordinate system (CRS). Declare it in your GIS, "
            "or with `gdal_edit -a_srs`."
        )
    # Compared in the raster's own system: a continent does not fit in the streets' one.
    if (
        not streets.iloc[:: len(streets) // 1000 + 1]
        .to_crs(extent.crs)
        .intersects(extent.geometry[0])
        .any()
    ):
        align(extent, streets, "elevation")
    return Raster(file, files, streets.crs)
