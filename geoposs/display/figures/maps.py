"""Streets, areas or homes drawn by a legend, on matplotlib axes."""

from dataclasses import replace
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

from geoposs.display.figures.frame import MUTED, Frame, axes, inches_of, wrapped
from geoposs.display.figures.style import PLAIN, Style
from geoposs.display.legends import FAINT, INK, Legend, known_values, with_breaks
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
    style: Style = PLAIN,
    credits: str = "",
    stress: Stress | None = None,
    streets: gpd.GeoSeries | None = None,
) -> Axes:
    """Draw a map with its legend and scale bar. `streets` are drawn faintly, for bearings."""
    legend = _cut_as_asked(legend, shapes, style)
    geometry, entries = shapes.geometry.to_numpy(), legend.entries(shapes)
    kinds = np.where(shapely.is_empty(geometry), -1, shapely.get_dimensions(geometry))
    if not (kinds >= 0).any():
        raise InputError("There is nothing to map: no row has a geometry.")
    colours, kind = _colours(legend, style), kinds.max()
    lines = geometry if streets is None else streets.to_crs(shapes.crs).to_numpy()
    west, south, east, north = shapely.total_bounds(np.append(geometry, lines))
    in_degrees = shapes.crs is not None and shapes.crs.is_geographic
    aspect = 1 / np.cos(np.radians((south + north) / 2)) if in_degrees else 1
    ax = axes(ax, _figure_size(aspect * (north - south + 1e-9) / (east - west + 1e-9)))
    inches = np.sqrt(inches_of(ax).prod())
    usual = float(np.clip(23 * inches / np.sqrt(len(lines)), 0.2, 2.5))
    points = style.pen.get("linewidth", usual) if kind == _LINE else usual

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
            look = style.drawn_with("linestyle")
            _draw_lines(
                ax, geometry[rows], colors=colours[entry], linewidths=points * width, **look
            )
    fills = mpl.colors.to_rgba_array(colours)[entries]
    if (rows := kinds == _POLYGON).any():
        _draw_areas(ax, shapes[rows], fills[rows], is_thin[rows], inches, style)
    if (rows := kinds == _POINT).any():
        _draw_points(ax, geometry[rows], fills[rows], inches, style)
    ax.margins(0.01)
    ax.autoscale_view()
    ax.set_aspect(aspect)
    ax.set_axis_off()

    # Maps that were given one scale get one legend, whichever of its classes each of them uses.
    drawn = np.union1d(entries, np.arange(len(legend.bounds) - 1 if style.sets_classes else 0))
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
    Frame(ax, legend.title, legend.note, credits, keys, metres, style)
    return ax


def _cut_as_asked(legend: Legend, shapes: gpd.GeoDataFrame, style: Style) -> Legend:
    """The legend with the classes, the form of numbers and the entry for gaps that were asked."""
    form = (style.legend_kwds or {}).get("fmt")
    if style.sets_classes:
        if not legend.bounds:
            raise InputError(
                "vmin, vmax, norm, scheme and k cut numbers into classes, and this map shows "
                "categories. Leave them out, or name a numeric column."
            )
        if not len(breaks := style.breaks(known_values(legend, shapes, legend.masked))):
            raise InputError(
                "That leaves one class. Give vmin and vmax on each side of the values."
            )
        legend = with_breaks(legend, breaks.tolist(), form)
    elif form and len(legend.bounds) > 2:
        legend = with_breaks(legend, legend.bounds[1:-1], form)
    labels = list(legend.labels)
    labels[legend.other] = (style.missing_kwds or {}).get("label", labels[legend.other])
    return replace(legend, labels=labels)


def _colours(legend: Legend, style: Style) -> list[Any]:
    """The legend's colours, with the user's in place of all but the background."""
    colours, count = list(legend.colours), legend.quiet.count(False)
    ramp = ListedColormap([style.pen["color"]]) if "color" in style.pen else style.colormap()
    if ramp is not None:
        is_palette = (
            legend.categories and isinstance(ramp, ListedColormap) and count <= ramp.N <= 20
        )
        new = iter(ramp(np.arange(count) if is_palette else np.linspace(0, 1, count)))
        colours = [
            old if quiet else next(new) for old, quiet in zip(colours, legend.quiet, strict=True)
        ]
    colours[legend.other] = (style.missing_kwds or {}).get("color", colours[legend.other])
    return colours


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
    ax: Axes,
    areas: gpd.GeoDataFrame,
    fills: np.ndarray,
    is_hatched: np.ndarray,
    inches: float,
    style: Style,
) -> None:
    polygons = areas.geometry.to_numpy()
    parts, row = shapely.get_parts(shapely.orient_polygons(polygons), return_index=True)
    is_polygon = shapely.get_dimensions(parts) == _POLYGON
    patches, row = np.array(list(map(patch_from_polygon, parts[is_polygon]))), row[is_polygon]
    edge = float(np.clip(inches / np.sqrt(len(areas)), 0.1, 1))
    for hatch, kept in ((None, ~is_hatched[row]), (_HATCH, is_hatched[row])):
        look = style.drawn_with("linestyle", edgecolor="white", linewidth=edge)
        ax.add_collection(
            PatchCollection(patches[kept], hatch=hatch, facecolors=fills[row[kept]], **look)
        )
    if len(areas) <= _MOST_NAMED and inches > 4.5 and areas.index.dtype.kind == "O":
        halo = [withStroke(linewidth=2, foreground="white")]
        look = {"ha": "center", "va": "center", "color": INK, "path_effects": halo, "clip_on": True}
        for name, point in zip(areas.index, shapely.point_on_surface(polygons), strict=True):
            ax.text(point.x, point.y, wrapped(name, 18), fontsize=style.fontsize or 7, **look)


def _draw_points(
    ax: Axes, points: np.ndarray, fills: np.ndarray, inches: float, style: Style
) -> None:
    xy, row = shapely.get_coordinates(points, return_index=True)
    size = float(np.clip(300 * inches**2 / len(xy), 1.5, 7 * inches))
    size = style.pen.get("markersize", size)  # an area, as in GeoPandas
    look = style.drawn_with(edgecolor="white", linewidth=0.5 if size > 15 else 0, zorder=3)
    ax.scatter(xy[:, 0], xy[:, 1], s=size, c=fills[row], **look)


def _key(kind: int, colour: Any, width: float) -> Artist:
    if kind == _POLYGON:
        return Patch(color=colour)
    if kind == _POINT:
        return Line2D([], [], color=colour, marker="o", linestyle="")
    return Line2D([], [], color=colour, linewidth=width, solid_capstyle="butt")
