"""Turn layers as they come into layers that can be measured, counting what had to be done."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS, Transformer

from geoposs.data_schemas.surroundings import CENSUS
from geoposs.errors import InputError, LimitError
from geoposs.metrics.kernels.lines import outline_pieces, shapes, vertices
from geoposs.metrics.layers.tally import REMOTE, STRAY, Tally, longest_side
from geoposs.metrics.layers.vocabulary import is_filled, read_numbers, read_ranks, read_words
from geoposs.streets.crs import MAX_REACH_METRES

_STOREY_HEIGHT = 3.0
_TALLEST = 1_000.0
_SMALLEST_AREA = 0.01
_BATCH = 100_000
MOST_SEGMENTS = 20_000_000

# The columns that cleaning gives each layer. Built-in metrics read no others.
CLEAN_COLUMNS = {
    "streets": ["road_class", "_rim_start", "_rim_end"],
    "buildings": ["height", "levels", "non_residential"],
    "places": ["kind"],
    "landscape": ["kind"],
    "dwellings": ["count", "house", "area", "rooms", "year_built"],
    "census": [column.name for column in CENSUS.columns],
    "parcels": [],
}
_POLYGON_LAYERS = ("buildings", "parcels", "census")


def clean_streets(
    streets: gpd.GeoDataFrame, crs: CRS
) -> tuple[gpd.GeoDataFrame, np.ndarray, Tally]:
    """Return the measurable segments, and for each row of the input its segment, or -1.

    They come in an order and a direction that depend on their geometry alone, so that no tie is
    ever decided by how the file was written. Rows with the same line, such as the two ways of a
    street in a routing graph, are one segment.
    """
    if len(streets) > MOST_SEGMENTS:
        raise LimitError(
            f"There are {len(streets):,} street segments, and the limit is {MOST_SEGMENTS:,}. "
            "Measure the area region by region."
        )
    tally = Tally(len(streets))
    network = _in_metres("streets", streets.reset_index(drop=True), crs, tally)
    lines = shapes(network).copy()
    several = (shapely.get_num_geometries(lines) > 1) | (shapely.get_dimensions(lines) != 1)
    if several.any():
        raise InputError(
            f"{several.sum()} of the streets are not single lines, such as the "
            f"{lines[several][0].geom_type} in row {streets.index[network.index[several][0]]}. "
            "Turn them into segments first, with streets.poss.segments()."
        )
    multi = shapely.get_type_id(lines) != shapely.GeometryType.LINESTRING
    lines[multi] = shapely.get_geometry(lines[multi], 0)
    backwards = _runs_backwards(lines)
    lines[backwards] = shapely.reverse(lines[backwards])
    network = _with_shapes(network, lines)
    network["road_class"] = read_ranks(network, "highway", "road_class")
    network = tally.keep(network, shapely.length(lines) > 0, "no length")
    if network.empty:
        raise InputError(f"The streets layer has no line that can be measured ({tally.reasons}).")
    signature = _signature(shapes(network))
    middle = np.quantile(signature[1:], 0.5, axis=1, keepdims=True, method="lower")
    is_close = np.hypot(*(signature[1:] - middle)) <= MAX_REACH_METRES
    network, signature = tally.keep(network, is_close, REMOTE), signature[:, is_close]
    tally.announce("streets")

    network = network.iloc[np.lexsort([-network["road_class"], *signature])]
    segment, distinct = pd.factorize(shapely.to_wkb(shapes(network)))
    tally.mended["repeated line measured once"] += len(network) - len(distinct)
    segment_of_row = np.full(len(streets), -1)
    segment_of_row[network.index] = segment
    return network.iloc[np.unique(segment, return_index=True)[1]], segment_of_row, tally


def clean(name: str, layer: gpd.GeoDataFrame, crs: CRS) -> tuple[gpd.GeoDataFrame, Tally]:
    """Give a layer valid, flat geometry in metres, and the columns of `CLEAN_COLUMNS`."""
    tally = Tally(len(layer))
    layer = _in_metres(name, layer.reset_index(drop=True), crs, tally)
    geometry = shapes(layer).copy()
    invalid = ~shapely.is_valid(geometry)
    geometry[invalid] = shapely.make_valid(geometry[invalid], method="structure")
    tally.mended["invalid geometry repaired"] += int(invalid.sum())
    layer = _with_shapes(layer, geometry)

    if name in _POLYGON_LAYERS:
        layer = tally.keep(layer, shapely.area(geometry) >= _SMALLEST_AREA, "no area")
    if name == "buildings":
        layer = _read_buildings(layer, tally)
    elif name in ("places", "landscape"):
        layer = layer.assign(kind=read_words(layer, "kind", name))
        layer = tally.keep(layer, (layer["kind"] != "").to_numpy(), "no known kind")
    elif name == "dwellings":
        layer = _read_dwellings(layer, tally)
    elif name == "census":
        shares = {share: read_numbers(layer, share, 1) for share in CLEAN_COLUMNS[name]}
        layer = layer.assign(**shares)
        CENSUS.validate(layer)

    if name in ("places", "dwellings"):
        layer = _with_shapes(layer, shapely.centroid(shapes(layer)))
    elif name in ("landscape", *_POLYGON_LAYERS):
        layer = _single_parts(layer)
    if name in _POLYGON_LAYERS:
        layer = layer[shapely.area(shapes(layer)) >= _SMALLEST_AREA]
    return settle(name, layer, tally), tally


def settle(name: str, layer: gpd.GeoDataFrame, tally: Tally) -> gpd.GeoDataFrame:
    """Put a cleaned layer in its fixed order, keeping one (the tallest) of repeated outlines."""
    signature = _signature(shapes(layer))
    tallest_first = [-layer["height"].to_numpy()] if name == "buildings" else []
    order = np.lexsort([*tallest_first, *signature])
    layer = layer.iloc[order]
    if name in ("buildings", "parcels"):
        first = np.count_nonzero(np.diff(signature[:, order], prepend=np.inf), axis=0) > 0
        layer = tally.keep(layer, first, "repeated outline")
    return layer.reset_index(drop=True)


def rows_for(need: str, layer: gpd.GeoDataFrame) -> np.ndarray:
    """Mark the rows that serve a need: those of its kind, or with a value in its column."""
    name, _, part = need.partition(".")
    if not part:
        return np.ones(len(layer), bool)
    if name in ("places", "landscape"):
        return (layer["kind"] == part).to_numpy()
    return layer[part].notna().to_numpy() if part in layer else np.zeros(len(layer), bool)


def _runs_backwards(lines: np.ndarray) -> np.ndarray:
    """Mark lines that start east of their end; for a loop, its next vertices decide."""
    points = vertices(lines)[0].round(3)
    counts = shapely.get_num_coordinates(lines)
    last = np.cumsum(counts) - 1
    first = last - counts + 1
    is_loop = points[first] == points[last]
    return points[first + is_loop] > points[last - is_loop]  # complex numbers: by x, then by y


def _signature(geometry: np.ndarray) -> np.ndarray:
    """Rows of length, centroid y and centroid x, to the millimetre: keys to sort shapes by."""
    batches = np.array_split(geometry, len(geometry) // _BATCH + 1)
    x, y = np.vstack([shapely.get_coordinates(shapely.centroid(batch)) for batch in batches]).T
    return np.round([shapely.length(geometry), y, x], 3)


def _with_shapes(layer: gpd.GeoDataFrame, geometry: np.ndarray) -> gpd.GeoDataFrame:
    return layer.set_geometry(gpd.array.GeometryArray(geometry, crs=layer.crs))


def _in_metres(name: str, layer: gpd.GeoDataFrame, crs: CRS, tally: Tally) -> gpd.GeoDataFrame:
    if shapely.has_z(shapes(layer)).any():
        layer = _with_shapes(layer, shapely.force_2d(shapes(layer)))
    if layer.crs != crs:
        project = Transformer.from_crs(layer.crs, crs, always_xy=True).transform
        # To the micrometre, so that what was exactly in line or of equal length is so again.
        moved = shapely.transform(shapes(layer), lambda xy: np.round(project(*xy.T), 6).T)
        layer = layer.set_geometry(gpd.array.GeometryArray(moved, crs=crs))
    geometry = shapes(layer)
    located = np.isfinite(shapely.bounds(geometry)).all(axis=1)
    layer = tally.keep(layer, located & np.isfinite(shapely.length(geometry)), "no geometry")

    geometry, longest = shapes(layer), longest_side(name)
    long = np.flatnonzero(shapely.length(geometry) > longest)
    sound = np.ones(len(layer), bool)
    sound[long] = [shapely.length(outline_pieces(geometry[[n]])).max() <= longest for n in long]
    return tally.keep(layer, sound, STRAY)


def _single_parts(layer: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    while (shapely.get_type_id(shapes(layer)) >= shapely.GeometryType.MULTIPOINT).any():
        layer = layer.explode(ignore_index=True)
    return layer[~shapely.is_empty(shapes(layer))]


def _read_within(
    layer: gpd.GeoDataFrame, name: str, low: float, high: float, tally: Tally
) -> np.ndarray:
    """Read numbers. Registers write 0, -1 or 9999 for "unknown", so those become missing."""
    numbers = read_numbers(layer, name, high)
    numbers[~((numbers > low) & (numbers <= high))] = np.nan
    unusable = is_filled(layer, name) & np.isnan(numbers)
    tally.mended[f"unusable {name} left missing"] += int(unusable.sum())
    return numbers


def _read_buildings(layer: gpd.GeoDataFrame, tally: Tally) -> gpd.GeoDataFrame:
    height = _read_within(layer, "height", 0, _TALLEST, tally)
    levels = _read_within(layer, "levels", 0, _TALLEST / _STOREY_HEIGHT, tally)
    tally.mended["height taken from storeys"] += int((np.isnan(height) & ~np.isnan(levels)).sum())
    return layer.assign(
        height=np.where(np.isnan(height), levels * _STOREY_HEIGHT, height),
        levels=np.where(np.isnan(levels), np.maximum(height // _STOREY_HEIGHT, 1), levels),
        non_residential=read_ranks(layer, "use", "non_residential"),
    )


def _read_dwellings(layer: gpd.GeoDataFrame, tally: Tally) -> gpd.GeoDataFrame:
    layer = layer.assign(
        count=np.nan_to_num(_read_within(layer, "count", -1, 9_000, tally), nan=1.0),
        house=read_ranks(layer, "dwelling_type", "house"),
        area=_read_within(layer, "area", 0, 9_000, tally),
        rooms=_read_within(layer, "rooms", 0, 90, tally),
        year_built=_read_within(layer, "year_built", 100, 2_200, tally),
    )
    return tally.keep(layer, (layer["count"] > 0).to_numpy(), "no dwelling")
