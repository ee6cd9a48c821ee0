"""A simulated town whose prices have known causes, for the demo, the study and the benchmarks."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import shapely
from scipy.special import ndtr

from geoposs.errors import InputError
from geoposs.possibility.samples import quantile_class
from geoposs.streets import segments
from geoposs.streets.adjacency import touching
from geoposs.streets.samples import Samples

# What moves prices, with each one's effect on the log price per standard deviation.
DRIVERS = {
    "landscape_green_distance": -0.15,
    "fabric_height": -0.14,
    "landscape_water_distance": -0.12,
}
# Standard deviations of the log price that no metric can explain.
_DISTRICT_SPREAD, _STREET_SPREAD, _SALE_SPREAD = 0.06, 0.04, 0.25
_YEARS = np.arange(2020, 2025)
_YEARLY_RISE, _HOUSE_PREMIUM, _TYPICAL_PRICE = 0.04, 0.45, 240_000
_BLOCK_METRES = 90.0
# Open sea in UTM zone 29, so that nobody takes the town for a real one.
_CRS, _ORIGIN = 32629, (330_000.0, 5_000_000.0)
_PLACE_KINDS = {
    "shop": 0.55,
    "stop": 0.18,
    "leisure": 0.1,
    "health": 0.1,
    "school": 0.06,
    "station": 0.01,
}


@dataclass(frozen=True)
class Town:
    """The town's layers. The streets' ``true_median`` is what endless sales would show."""

    streets: gpd.GeoDataFrame
    buildings: gpd.GeoDataFrame
    places: gpd.GeoDataFrame
    landscape: gpd.GeoDataFrame
    sales: gpd.GeoDataFrame

    @property
    def layers(self) -> dict[str, gpd.GeoDataFrame]:
        """What to measure the streets with: ``streets.poss.measure(**town.layers)``."""
        return {"buildings": self.buildings, "places": self.places, "landscape": self.landscape}


def simulate_town(*, size: int = 4000, sales: int | None = None, seed: int = 0) -> Town:
    """Simulate a town of about `size` street segments and `sales` sales (three per segment).

    Streets are dearer near parks, near the river and among low buildings. Everything else is
    unrelated to price, and turnover varies so much that most segments sell twice or less.
    """
    if size < 200:
        raise InputError(f"A simulated town needs at least 200 segments, got {size}.")
    rng = np.random.default_rng(seed)
    side = round(np.sqrt(size / 1.6))
    width = side * _BLOCK_METRES
    streets = _streets(side, rng)
    lines = streets.geometry.to_numpy()
    middles = shapely.get_coordinates(shapely.line_interpolate_point(lines, 0.5, normalized=True))

    parks, rivers = _parks(width, rng), _rivers(width, rng)
    heights = np.exp(2.4 + 0.35 * _smooth_field(middles, 250, rng))
    buildings = _buildings(lines, middles, heights, np.append(parks, rivers), rng)
    # Amenities fade: the first hundreds of metres matter most.
    causes = [np.sqrt(_distance(lines, parks)), heights, np.sqrt(_distance(lines, rivers))]
    level = (
        sum(effect * _standard(c) for effect, c in zip(DRIVERS.values(), causes, strict=True))
        + _DISTRICT_SPREAD * _smooth_field(middles, 350, rng)
        + _STREET_SPREAD * rng.normal(size=len(lines))
    )
    turnover = np.exp(0.8 * _smooth_field(middles, 600, rng) + 0.6 * rng.normal(size=len(lines)))
    turnover /= turnover.sum()
    kinds = ["green"] * len(parks) + ["water"] * len(rivers)
    return Town(
        streets=streets.assign(true_median=_true_medians(streets, level, turnover)),
        buildings=buildings,
        places=_places(lines, rng),
        landscape=_layer(np.append(parks, rivers), kind=kinds),
        sales=_sales(lines, level, turnover, 3 * len(lines) if sales is None else sales, rng),
    )


def _layer(geometry: np.ndarray, **columns: object) -> gpd.GeoDataFrame:
    return gpd.GeoDataFrame(columns, geometry=geometry, crs=_CRS)


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std()


def _smooth_field(xy: np.ndarray, scale: float, rng: np.random.Generator) -> np.ndarray:
    """A random surface of unit variance that changes over about `scale` metres."""
    waves = (np.cos(xy @ rng.normal(0, 1 / scale, 2) + rng.uniform(0, 7)) for _ in range(40))
    return _standard(sum(waves, np.zeros(len(xy))))


def _distance(lines: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return shapely.STRtree(targets).query_nearest(lines, return_distance=True, all_matches=False)[1]


def _streets(side: int, rng: np.random.Generator) -> gpd.GeoDataFrame:
    """A bent grid with a tenth of its minor streets missing."""
    row, column = np.divmod(np.arange(side * side), side)
    xy = np.column_stack([column, row]) * _BLOCK_METRES + _ORIGIN
    bend = np.column_stack([_smooth_field(xy, 450, rng), _smooth_field(xy, 450, rng)])
    xy = xy + 45 * bend + rng.normal(0, 5, xy.shape)
    east, north = np.flatnonzero(column < side - 1), np.flatnonzero(row < side - 1)
    ends = np.column_stack([np.append(east, north), np.append(east + 1, north + side)])
    number = np.append(row[east], column[north])
    names = np.char.add(
        np.repeat(["Street ", "Avenue "], [len(east), len(north)]), (number + 1).astype(str)
    )
    is_main = number % 8 == 4
    grid = _layer(
        shapely.linestrings(xy[ends].round(2)),
        name=names,
        highway=np.where(is_main, "primary", "residential"),
    )
    return segments(grid[is_main | (rng.random(len(grid)) > 0.1)]).drop(columns="source_row")


def _parks(width: float, rng: np.random.Generator) -> np.ndarray:
    """Many, and of all sizes. With a few, the share of green nearby is a twin of their distance."""
    count = max(3, round(width**2 / 1.3e5))
    centres = shapely.points(rng.uniform(0, width, (count, 2)) + _ORIGIN)
    return shapely.buffer(centres, np.exp(rng.uniform(2.3, 4.4, count)), quad_segs=4)


def _rivers(width: float, rng: np.random.Generator) -> np.ndarray:
    """A winding river every 4 km or so, in short reaches as a survey would draw it."""
    count = max(1, round(width / 4000))
    x = np.arange(-200, width + 300, 60.0)
    phase = rng.uniform(0, 7, (2, count, 1))
    y = (np.arange(count)[:, None] + 0.5) * width / count
    y = y + min(450, width / 8) * (np.sin(x / 650 + phase[0]) + 0.35 * np.sin(x / 230 + phase[1]))
    course = np.stack([np.broadcast_to(x, y.shape), y], axis=-1) + _ORIGIN
    reaches = np.stack([course[:, :-1], course[:, 1:]], axis=2).reshape(-1, 2, 2)
    return shapely.buffer(shapely.linestrings(reaches), 22, quad_segs=2)


def _beside(
    lines: np.ndarray, along: np.ndarray | float, offset: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Points `offset` metres to the left of a fraction along each line, and the line's heading."""
    before, after = (
        shapely.get_coordinates(shapely.line_interpolate_point(lines, at, normalized=True))
        @ [1, 1j]
        for at in (along - 0.01, along + 0.01)
    )
    heading = (after - before) / np.abs(after - before)
    return (before + after) / 2 + 1j * heading * offset, heading


def _points(positions: np.ndarray) -> np.ndarray:
    return shapely.points(positions.real, positions.imag)


def _buildings(
    lines: np.ndarray,
    middles: np.ndarray,
    heights: np.ndarray,
    open_land: np.ndarray,
    rng: np.random.Generator,
) -> gpd.GeoDataFrame:
    """Up to two buildings on each side of each segment."""
    street = np.repeat(np.arange(len(lines)), 4)
    along, side = np.tile([[0.39, 0.61, 0.39, 0.61], [1, 1, -1, -1]], len(lines))
    scale = np.exp(0.25 * _smooth_field(middles, 250, rng)).clip(0.5, 1.3)[street]
    frontage, depth = scale * rng.uniform(9, 14, (2, len(street)))
    setback = (8 + 2.5 * _smooth_field(middles, 250, rng)).clip(4, 12)[street]
    centre, heading = _beside(lines[street], along, side * (setback + depth / 2))
    half = np.outer(frontage, [-1, 1, 1, -1]) / 2 + 1j * np.outer(depth, [-1, -1, 1, 1]) / 2
    corners = centre[:, None] + heading[:, None] * half
    footprints = shapely.polygons(np.stack([corners.real, corners.imag], axis=-1).round(2))
    built = rng.random(len(street)) > 0.15
    built[shapely.STRtree(footprints).query(open_land, "intersects")[1]] = False
    height = heights[street] * rng.lognormal(0, 0.08, len(street))
    return _layer(footprints[built], height=height[built].round(1))


def _places(lines: np.ndarray, rng: np.random.Generator) -> gpd.GeoDataFrame:
    count = len(lines) // 4
    positions, _ = _beside(
        rng.choice(lines, count), rng.uniform(0.1, 0.9, count), rng.choice([-8, 8], count)
    )
    kind = rng.choice(list(_PLACE_KINDS), count, p=list(_PLACE_KINDS.values()))
    return _layer(_points(positions), kind=kind)


def _sales(
    lines: np.ndarray, level: np.ndarray, turnover: np.ndarray, count: int, rng: np.random.Generator
) -> gpd.GeoDataFrame:
    street = rng.choice(len(lines), count, p=turnover)
    positions, _ = _beside(
        lines[street], rng.uniform(0.3, 0.7, count), rng.choice([-12, 12], count)
    )
    year, is_house = rng.choice(_YEARS, count), rng.random(count) < 0.3
    log_price = (
        level[street]
        + _YEARLY_RISE * (year - _YEARS[0])
        + _HOUSE_PREMIUM * is_house
        + _SALE_SPREAD * rng.normal(size=count)
    )
    return _layer(
        _points(positions),
        price=(_TYPICAL_PRICE * np.exp(log_price)).round(-2),
        year=year,
        dwelling_type=np.where(is_house, "house", "flat"),
    )


def _true_medians(streets: gpd.GeoDataFrame, level: np.ndarray, turnover: np.ndarray) -> np.ndarray:
    """The median ventile of the population that each segment's pooled sample is drawn from."""
    grid = np.linspace(level.min() - 1, level.max() + 1, 400)
    share, bins = np.histogram(level, 400, weights=turnover)
    market = ndtr((grid[:, None] - (bins[1:] + bins[:-1]) / 2) / _SALE_SPREAD) @ share
    edges = np.interp(np.arange(1, 20) / 20, market, grid)
    masses = np.diff(ndtr((edges - level[:, None]) / _SALE_SPREAD), prepend=0, append=1)
    return quantile_class(Samples(turnover[:, None] * masses, touching(streets)).pooled, 0.5)
