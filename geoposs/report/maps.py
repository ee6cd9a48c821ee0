"""Streets drawn by a theme, on matplotlib axes."""

from typing import Any

import geopandas as gpd
import matplotlib.pyplot as plt
import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from geoposs.report.themes import INK, Theme, uncertainty_theme
from geoposs.report.wording import range_name

# Many segments share one path, which is far faster than a path each. Agg limits a path's size.
_POINTS_PER_PATH = 20_000
# Relative line widths, from the narrowest range of value to the widest.
SURENESS_WIDTHS = (1.4, 0.9, 0.45)
QUIET_WIDTH = 0.45


def axes(ax: Axes | None, size: tuple[float, float]) -> Axes:
    return ax if ax is not None else plt.subplots(figsize=size, layout="constrained")[1]


def literal(text: object) -> str:
    """Text that matplotlib will not take for a formula."""
    return str(text).replace("$", r"\$")


def set_title(ax: Axes, title: str) -> None:
    ax.set_title(literal(title), loc="left", fontweight="bold", fontsize=11, color=INK)


def theme_map(
    streets: gpd.GeoDataFrame, theme: Theme, ax: Axes | None = None, *, sureness: bool = False
) -> Axes:
    """Draw a theme with its legend. With `sureness`, less certain streets are thinner."""
    ax = axes(ax, (9, 6.5))
    entries, widths = theme.entries(streets), np.ones(len(streets))
    handles = [
        _key(theme.labels[entry], theme.colours[entry], 1.5 if theme.quiet[entry] else 4)
        for entry in range(len(theme.labels))
        if (entries == entry).any()
    ]
    if sureness and (doubt := sureness_theme(streets)):
        widths = np.take(SURENESS_WIDTHS, doubt.entries(streets), mode="clip")
        handles += [_key(" ", "none", 0), _key(f"Its {range_name(streets)} is", "none", 0)]
        keys = zip(doubt.labels[:-1], SURENESS_WIDTHS, strict=False)
        handles += [_key(f"{label} wide", INK, 2.6 * width) for label, width in keys]
    draw_streets(streets, theme, ax, widths)
    set_title(ax, theme.title)
    ax.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)
    return ax


def sureness_theme(streets: gpd.GeoDataFrame) -> Theme | None:
    return uncertainty_theme(streets, len(SURENESS_WIDTHS))


def draw_streets(
    streets: gpd.GeoDataFrame, theme: Theme, ax: Axes, widths: np.ndarray | float = 1.0
) -> None:
    entries, lines = theme.entries(streets), streets.geometry.to_numpy()
    widths = np.where(np.take(theme.quiet, entries), QUIET_WIDTH, widths)
    inches = ax.bbox.height / ax.figure.dpi
    points = float(np.clip(24 * inches / np.sqrt(max(len(streets), 1)), 0.2, 2.5))
    for entry in sorted(np.unique(entries), key=lambda entry: not theme.quiet[entry]):
        for width in np.unique(widths[entries == entry]):
            ax.add_collection(
                LineCollection(
                    _paths(lines[(entries == entry) & (widths == width)]),
                    colors=theme.colours[entry],
                    linewidths=points * width,
                    capstyle="round",
                )
            )
    ax.margins(0.02)
    ax.autoscale_view()
    in_degrees = streets.crs is not None and streets.crs.is_geographic
    ax.set_aspect(1 / np.cos(np.radians(np.mean(ax.get_ylim()))) if in_degrees else 1)
    ax.set_axis_off()


def _paths(lines: np.ndarray) -> list[np.ndarray]:
    """The lines' points, with a row of NaN where the pen lifts."""
    xy, part = shapely.get_coordinates(shapely.get_parts(lines), return_index=True)
    xy = np.insert(xy, np.flatnonzero(np.diff(part)) + 1, np.nan, axis=0)
    return [xy[at : at + _POINTS_PER_PATH + 1] for at in range(0, len(xy), _POINTS_PER_PATH)]


def _key(label: str, colour: str, width: float) -> Any:
    return Line2D([], [], color=colour, linewidth=width, label=literal(label))
