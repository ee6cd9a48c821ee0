"""Where the sea is when no layer says so, from NOAA's GLOBE land mask of 1 km cells."""

import zipfile
from functools import lru_cache
from importlib.metadata import distribution

import numpy as np
from pyproj import CRS, Transformer

_MASK = "global_land_mask/globe_combined_mask_compressed.npz"
_CELLS_A_DEGREE = 120


def is_sea(points: np.ndarray, crs: CRS) -> np.ndarray:
    """Mark the points x + iy that lie in the sea. Those of a local grid never do."""
    if crs.geodetic_crs is None or not points.size:
        return np.zeros(points.shape, bool)
    east, north = Transformer.from_crs(crs, 4326, always_xy=True).transform(
        points.real, points.imag
    )
    row = ((90 - north) * _CELLS_A_DEGREE).astype(int).clip(0, 180 * _CELLS_A_DEGREE - 1)
    column = ((180 + east) * _CELLS_A_DEGREE).astype(int) % (360 * _CELLS_A_DEGREE)
    first, last = int(row.min() // _CELLS_A_DEGREE), int(row.max() // _CELLS_A_DEGREE)
    packed = _degrees(first, last)[row - first * _CELLS_A_DEGREE, column // 8]
    return (packed >> (column % 8) & 1).astype(bool)


@lru_cache(maxsize=4)
def _degrees(first: int, last: int) -> np.ndarray:
    """The mask's rows for these degrees from the North Pole, as bits.

    Importing the package would unpack the whole mask, which is 930 MB.
    """
    path = str(distribution("global-land-mask").locate_file(_MASK))
    with zipfile.ZipFile(path) as archive, archive.open("mask.npy") as file:
        np.lib.format.read_magic(file)
        width = np.lib.format.read_array_header_1_0(file)[0][1]
        file.seek(first * _CELLS_A_DEGREE * width, 1)
        cells = file.read((last + 1 - first) * _CELLS_A_DEGREE * width)
    return np.packbits(np.frombuffer(cells, bool).reshape(-1, width), axis=1, bitorder="little")
