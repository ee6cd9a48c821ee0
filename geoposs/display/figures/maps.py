"""Streets, areas or homes drawn by a legend, on matplotlib axes."""

from typing import Any, NamedTuple

import geopandas as gpd
import matplotlib as mpl
import numpy as np
import shapely
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from pyproj import CRS, Geod, Transformer
from shapely.plotting import patch_from_polygon

from geoposs.display.figures.frame import MUTED, Frame, axes, inches_of, shortened
from geoposs.display.legends import FAINT, INK, Legend
from geoposs.errors import InputError

# Many segments share one path, which is far faster than a path each. Agg limits a path's size.
_POINTS_PER_PATH = 20_000
_QUIET_WIDTH = 0.45
_POINT, _LINE, _POLYGON = 0, 1, 2
_MOST_NAMED, _HATCH = 30, "////"


class Stress(NamedTuple):
    """A relative width for each row's line, and what each means. A thin area is hatched."""

    widths: np.ndarray
    keys: dict[str, float]


def draw_map(
    shapes: gpd.GeoDataFrame,
    legend: Legend,
    ax: Axes | None = None,
    *,
    cmap: Any = None,
    with_legend: bool = True,
    credits: str = "",
    stress: Stress | None = None,
    streets: gpd.GeoSeries | None = None,
) -> Axes:
    """Draw a map with its legend and scale bar. `streets` are drawn faintly, for bearings."""
    geometry, entries = shapes.geometry.to_numpy(), legend.entries(shapes)
    kinds = np.where(shapely.is_empty(geometry), -1, shapely.get_dimensions(geometry))
    if not (kinds >= 0).any():
        raise InputError("There is nothing to map: no row has a geometry.")
    colours, kind = _colours(legend, cmap), kinds.max()
    lines = geometry if streets is None else streets.to_crs(shapes.crs).to_numpy()
    west, south, east, north = shapely.total_bounds(np.append(geometry, lines))
    in_degrees = shapes.crs is not None and shapes.crs.is_geographic
    aspect = 1 / np.cos(np.radians((south + north) / 2)) if in_degrees else 1
    ax = axes(ax, _figure_size(aspect * (north - south + 1e-9) / (east - west + 1e-9)))
    inches = np.sqrt(inches_of(ax).prod())
    points = float(np.clip(23 * inches / np.sqrt(len(lines)), 0.2, 2.5))

    if streets is not None:
        is_over = kind == _POLYGON
        look = {"colors": "white", "alpha": 0.3, "zorder": 1.5} if is_over else {"colors": FAINT}
        _draw_lines(ax, lines, linewidths=points * _QUIET_WIDTH, **look)
    widths = np.ones(len(shapes)) if stress is None else stress.widths
    is_thin = widths < 1
    widths = np.where(np.take(legend.quiet, entries), _QUIET_WIDTH, widths)
    for entry in sorted(np.unique(entries), key=lambda entry: not legend.quiet[entry]):
        for width in np.unique(widths[entries == entry]):
            rows = (entries == entry) & (widths == width) & (kinds == _LINE)
            _draw_lines(ax, geometry[rows], colors=colours[entry], linewidths=points * width)
    fills = mpl.colors.to_rgba_array(colours)[entries]
    if (rows := kinds == _POLYGON).any():
        _draw_areas(ax, shapes[rows], fills[rows], is_thin[rows], inches)
    if (rows := kinds == _POINT).any():
        _draw_points(ax, geometry[rows], fills[rows], inches)
    ax.margins(0.01)
    ax.autoscale_view()
    ax.set_aspect(aspect)
    ax.set_axis_off()

    drawn = np.unique(entries)
    if len(ranges := drawn[drawn < len(legend.bounds) - 1]):  # a scale has no gaps
        drawn = np.union1d(drawn, np.arange(ranges[0], ranges[-1]))
    keys = [
        (_key(kind, colours[entry], 1.5 if legend.quiet[entry] else 4), legend.labels[entry])
        for entry in drawn
    ]
    for label, width in stress.keys.items() if stress else ():
        area = Patch(facecolor=MUTED, edgecolor="white", hatch=_HATCH if width < 1 else None)
        keys.append((area if kind == _POLYGON else _key(_LINE, INK, 2.2 * width), label))
    metres = _metres_per_unit(shapes.crs, (west + east) / 2, (south + north) / 2)
    Frame(ax, legend.title, legend.note, credits, keys if with_legend else (), metres)
    return ax


def _colours(legend: Legend, cmap: Any) -> list[Any]:
    """The legend's colours, with those of `cmap` for all but the background."""
    if cmap is None:
        return legend.colours
    try:
        ramp = mpl.colormaps.get_cmap(cmap)
    except (TypeError, ValueError) as error:
        raise InputError(f"cmap names a colour map, such as 'viridis'; got {cmap!r}.") from error
    count = legend.quiet.count(False)
    is_palette = legend.categories and isinstance(ramp, ListedColormap) and count <= ramp.N <= 20
    new = iter(ramp(np.arange(count) if is_palette else np.linspace(0, 1, count)))
    return [
        old if quiet else next(new) for old, quiet in zip(legend.colours, legend.quiet, strict=True)
    ]


def _figure_size(height_over_width: float) -> tuple[float, float]:
    width = float(np.clip(6 / height_over_width, 4.4, 7.5))
    return width + 2.1, float(np.clip(width * height_over_width, 2.4, 6)) + 1.05


def _metres_per_unit(crs: CRS | None, x: float, y: float) -> float | None:
    """On the ground at this point: a unit of Web Mercator is not a metre."""
    if crs is None:
        return None
    if crs.geodetic_crs is not None:
        step = 1e-3 if crs.is_geographic else 100
        lon, lat = Transformer.from_crs(crs, 4326, always_xy=True).transform([x, x + step], [y, y])
        if (metres := Geod(ellps="WGS84").line_length(lon, lat) / step) > 0:
            return metres
    return crs.axis_info[0].unit_conversion_factor


def _draw_lines(ax: Axes, lines: np.ndarray, **look: Any) -> None:
    xy, part = shapely.get_coordinates(shapely.get_parts(lines), return_index=True)
    xy = np.insert(xy, np.flatnonzero(np.diff(part)) + 1, np.nan, axis=0)  # the pen lifts at NaN
    paths = [xy[at : at + _POINTS_PER_PATH + 1] for at in range(0, len(xy), _POINTS_PER_PATH)]
    if paths:
        ax.add_collection(LineCollection(paths, capstyle="round", **look))


def _draw_areas(
    ax: Axes, areas: gpd.GeoDataFrame, fills: np.ndarray, is_hatched: np.ndarray, inches: float
) -> None:
    polygons = areas.geometry.to_numpy()
    parts, row = shapely.get_parts(shapely.orient_polygons(polygons), return_index=True)
    is_polygon = shapely.get_dimensions(parts) == _POLYGON
    patches, row = np.array(list(map(patch_from_polygon, parts[is_polygon]))), row[is_polygon]
    edge = float(np.clip(inches / np.sqrt(len(areas)), 0.1, 1))
    for hatch, kept in ((None, ~is_hatched[row]), (_HATCH, is_hatched[row])):
        look = {"facecolors": fills[row[kept]], "edgecolors": "white", "linewidths": edge}
        ax.add_collection(PatchCollection(patches[kept], hatch=hatch, **look))
    if len(areas) <= _MOST_NAMED and inches > 4.5 and areas.index.dtype.kind == "O":
        halo = [withStroke(linewidth=2, foreground="white")]
        look = {"ha": "center", "va": "center", "color": INK, "path_effects": halo, "clip_on": True}
        for name, point in zip(areas.index, shapely.point_on_surface(polygons), strict=True):
            ax.text(point.x, point.y, shortened(name, 18), fontsize=7, **look)


def _draw_points(ax: Axes, points: np.ndarray, fills: np.ndarray, inches: float) -> None:
    xy, row = shapely.get_coordinates(points, return_index=True)
    size = float(np.clip(300 * inches**2 / len(xy), 1.5, 7 * inches))
    edge = 0.5 if size > 15 else 0
    ax.scatter(
        xy[:, 0], xy[:, 1], s=size, c=fills[row], edgecolors="white", linewidths=edge, zorder=3
    )


def _key(kind: int, colour: Any, width: float) -> Artist:
    if kind == _POLYGON:
        return Patch(color=colour)
    if kind == _POINT:
        return Line2D([], [], color=colour, marker="o", linestyle="")
    return Line2D([], [], color=colour, linewidth=width, solid_capstyle="butt")
