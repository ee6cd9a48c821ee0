"""A simulated town whose prices have known causes, for the demo, the study and the benchmarks."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.special import ndtr

from geoposs.errors import InputError
from geoposs.possibility.samples import quantile_class
from geoposs.streets import segments
from geoposs.streets.layout import Layout
from geoposs.streets.samples import Samples

# What moves prices, with each one's effect on the log price per standard deviation.
DRIVERS = {
    "landscape_green_distance": -0.15,
    "fabric_height": -0.14,
    "landscape_water_distance": -0.12,
}
# Standard deviations of the log price that no metric can explain.
_DISTRICT_SPREAD, _STREET_SPREAD, _SALE_SPREAD = 0.06, 0.04, 0.12
# Of the log floor area: between districts, and between the homes of one street and type.
_DISTRICT_SIZES, _HOME_SIZES = 0.1, 0.24
_ELASTICITY, _HOUSE_PREMIUM, _DECADE_PREMIUM = 0.85, 0.08, 0.015
_FLAT_AREA, _HOUSE_AREA, _BUILT, _BUILT_SPREAD = 60, 95, 1970, 25
_FIRST_DAY, _LAST_DAY = pd.Timestamp("2020-01-01"), pd.Timestamp("2024-12-31")
_YEARLY_RISE, _LOCAL_RISES, _CYCLE, _TYPICAL_PRICE = 0.04, 0.012, 0.03, 280_000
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
    """The town's layers, with the truth in columns that start with ``true_``.

    A street's ``true_value`` is the typical price of a flat of 60 m², built in 1970, on the last
    day of 2024. ``true_rise`` is its yearly rise in the log price, and ``true_median`` the class
    that endless raw sales would show. A sale's ``true_value`` is its price without luck.
    """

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
    unrelated to price, and turnover varies so much that most segments sell twice or less. Homes are
    larger in some districts than in others, and some districts rise faster from 2020 to 2024.

    The same `seed` gives the same town.

    >>> import geoposs
    >>> list(geoposs.simulate_town(size=200).sales)
    ['price', 'date', 'year', 'dwelling_type', 'area', 'built', 'true_value', 'geometry']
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
    points = shapely.points(middles)
    causes = [np.sqrt(_distance(points, parks)), heights, np.sqrt(_distance(points, rivers))]
    level = (
        sum(effect * _standard(c) for effect, c in zip(DRIVERS.values(), causes, strict=True))
        + _DISTRICT_SPREAD * _smooth_field(middles, 350, rng)
        + _STREET_SPREAD * rng.normal(size=len(lines))
    )
    turnover = np.exp(0.8 * _smooth_field(middles, 600, rng) + 0.6 * rng.normal(size=len(lines)))
    turnover /= turnover.sum()
    kinds = ["green"] * len(parks) + ["water"] * len(rivers)
    places = _places(lines, rng)
    sizes = _DISTRICT_SIZES * _smooth_field(middles, 400, rng)
    rises = _YEARLY_RISE + _LOCAL_RISES * _smooth_field(middles, 900, rng)
    streets = streets.assign(
        true_median=_true_medians(streets, level + _ELASTICITY * sizes, turnover),
        true_value=_TYPICAL_PRICE * np.exp(level + _market(rises, _LAST_DAY)),
        true_rise=rises,
    )
    streets.attrs["simulated"] = True
    street = rng.choice(len(lines), 3 * len(lines) if sales is None else sales, p=turnover)
    return Town(
        streets=streets,
        buildings=buildings,
        places=places,
        landscape=_layer(np.append(parks, rivers), kind=kinds),
        sales=_sales(lines[street], level[street], sizes[street], rises[street], rng),
    )


def _layer(geometry: np.ndarray, **columns: object) -> gpd.GeoDataFrame:
    return gpd.GeoDataFrame(columns, geometry=geometry, crs=_CRS)


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std()


def _smooth_field(xy: np.ndarray, scale: float, rng: np.random.Generator) -> np.ndarray:
    """A random surface of unit variance that changes over about `scale` metres."""
    waves = (np.cos(xy @ rng.normal(0, 1 / scale, 2) + rng.uniform(0, 7)) for _ in range(40))
    return _standard(sum(waves, np.zeros(len(xy))))


def _distance(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return shapely.STRtree(targets).query_nearest(points, return_distance=True, all_matches=False)[
        1
    ]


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
    """Many, and of all sizes. With few, the share of green would be collinear with distance."""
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


def _market(rises: np.ndarray, date: pd.Timestamp | pd.DatetimeIndex) -> np.ndarray:
    """The log price's move since the middle of the period: a local trend, and a city's cycle."""
    years = np.asarray((date - _FIRST_DAY).days) / 365.25 - 2.5
    return rises * years + _CYCLE * np.sin(years * np.pi / 2.5)


def _sales(
    lines: np.ndarray,
    level: np.ndarray,
    sizes: np.ndarray,
    rises: np.ndarray,
    rng: np.random.Generator,
) -> gpd.GeoDataFrame:
    """One sale on each of `lines`, whose streets have that level, size of homes and yearly rise."""
    count = len(lines)
    positions, _ = _beside(lines, rng.uniform(0.3, 0.7, count), rng.choice([-12, 12], count))
    date = _FIRST_DAY + pd.to_timedelta(
        rng.integers((_LAST_DAY - _FIRST_DAY).days + 1, size=count), "D"
    )
    is_house = rng.random(count) < 0.3
    area = (np.where(is_house, _HOUSE_AREA, _FLAT_AREA) * rng.lognormal(sizes, _HOME_SIZES)).round()
    built = rng.normal(_BUILT, _BUILT_SPREAD, count).clip(max=2019).round().astype(int)
    dwelling = (
        _ELASTICITY * np.log(area / _FLAT_AREA)
        + _HOUSE_PREMIUM * is_house
        + _DECADE_PREMIUM * (built - _BUILT) / 10
    )
    value = _TYPICAL_PRICE * np.exp(level + dwelling + _market(rises, date))
    return _layer(
        _points(positions),
        price=(value * rng.lognormal(0, _SALE_SPREAD, count)).round(-2),
        date=date,
        year=date.year.astype(int),
        dwelling_type=np.where(is_house, "house", "flat"),
        area=area,
        built=built,
        true_value=value,
    )


def _true_medians(streets: gpd.GeoDataFrame, level: np.ndarray, turnover: np.ndarray) -> np.ndarray:
    """The median ventile of the population that each segment's pooled sample is drawn from."""
    age = _DECADE_PREMIUM * _BUILT_SPREAD / 10
    spread = np.linalg.norm([_SALE_SPREAD, _ELASTICITY * _HOME_SIZES, age])
    grid = np.linspace(level.min() - 1, level.max() + 1, 400)
    share, bins = np.histogram(level, 400, weights=turnover)
    market = ndtr((grid[:, None] - (bins[1:] + bins[:-1]) / 2) / spread) @ share
    edges = np.interp(np.arange(1, 20) / 20, market, grid)
    masses = np.diff(ndtr((edges - level[:, None]) / spread), prepend=0, append=1)
    return quantile_class(
        Samples(turnover[:, None] * masses, Layout(streets).adjacency).pooled, 0.5
    )
