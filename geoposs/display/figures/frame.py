"""A figure's title, legend, scale bar and credits, kept inside the room that its axes were given.

Matplotlib hangs these outside the axes, where a small figure cuts them off. Here the axes shrink
to make room instead, at every drawing, so that neither a layout engine nor a size is assumed.
"""

import re
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from geoposs.display.figures.style import PLAIN, Style
from geoposs.display.legends import INK
from geoposs.errors import InputError

MUTED = "#66636b"
# Type is 9 points in a room of this many inches, and shrinks with it down to the least size.
_FULL_ROOM, _FULL_POINTS, _LEAST_POINTS = (6.0, 3.4), 9.0, 5.5
_LONGEST_KEY = 40
# GeoPandas hands these `legend_kwds` to a colour bar, where a legend has other names or no use.
_OF_A_COLOUR_BAR = ("label", "orientation", "shrink", "pad", "aspect", "fraction", "extend")
_PLACING = ("loc", "bbox_to_anchor")


def axes(ax: Axes | None, size: tuple[float, float]) -> Axes:
    return ax if ax is not None else plt.subplots(figsize=size, layout="constrained")[1]


def inches_of(ax: Axes) -> np.ndarray:
    """The width and height of the room that the axes were given."""
    room = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    return _size(room) / ax.figure.dpi


def literal(text: object) -> str:
    """Text that matplotlib will not take for a formula."""
    return str(text).replace("$", r"\$")


def shortened(text: object, most: int = _LONGEST_KEY) -> str:
    words = " ".join(str(text).split())
    return literal(words if len(words) <= most else f"{words[: most - 1]}…")


def wrapped(text: object, letters: int = _LONGEST_KEY) -> str:
    """All of a label, in lines of so many `letters` at most."""
    lines = (re.sub(r"[ \t]+", " ", line.strip()) for line in str(text).splitlines())
    return literal("\n".join(textwrap.fill(line, letters) for line in lines if line))


class Frame:
    """An axes locator. With `metres`, the length of a unit of x, the axes get a scale bar."""

    def __init__(
        self,
        ax: Axes,
        title: str,
        note: str = "",
        credits: str = "",
        keys: Sequence[tuple[Artist, str]] = (),
        metres: float | None = None,
        style: Style = PLAIN,
    ) -> None:
        self._ax, self._keys, self._metres = ax, keys if style.legend else (), metres
        title = title if style.title is None else style.title
        note = note if style.note is None else style.note
        self._style, self._margins = style, np.zeros(2)
        self._outer: Callable[..., Bbox] | None = ax.get_axes_locator()
        if isinstance(earlier := self._outer, Frame):
            self._outer = earlier._outer
            for part in earlier._parts:
                part.set_visible(False)
        self._title = ax.set_title(title, loc="left", y=1, fontweight="bold", color=INK)
        self._note, self._credits, self._distance = (
            ax.text(0, 0, text, color=MUTED) for text in (note, credits, "")
        )
        self._bar = Line2D([], [], color=INK, linewidth=1, clip_on=False, gid="scale bar")
        if metres:
            ax.add_artist(self._bar)
        self._parts: list[Artist] = [self._note, self._credits, self._distance, self._bar]
        self._wrapped: dict[Text, tuple[str, str]] = {}
        self._legend: Legend | None = None
        self._is_beside, self._fitted_to = True, np.zeros(2)
        ax.set_axes_locator(self)
        ax.apply_aspect(self(ax, None))

    def get_subplotspec(self) -> Any:
        """`tight_layout` asks a locator for this."""
        return None if self._outer else self._ax.get_subplotspec()

    def __call__(self, ax: Any, renderer: Any) -> Bbox:
        cell = self._outer(ax, renderer) if self._outer else ax.get_position(original=True)
        if self._note not in ax.texts:  # the axes were cleared
            return cell
        to_pixels = ax.figure.transSubfigure
        room = cell.transformed(to_pixels)
        inches = _size(room) / ax.figure.dpi
        # A layout engine changes the room a little, and must not undo the user's own changes.
        is_resized = (
            not (0.85 * self._fitted_to <= inches).all() or (inches > 1.5 * self._fitted_to).any()
        )
        if is_resized:
            self._set_sizes(inches)
        em = self._points * ax.figure.dpi / 72
        room = room.padded(-0.2 * em)

        def put(text: Text, x: float, y: float) -> None:
            text.set(transform=to_pixels, va="top", position=to_pixels.inverted().transform((x, y)))

        top = room.y1
        for text in (self._title, self._note):
            put(text, room.x0, top)
            top -= self._wrap(text, room.width, renderer) + 0.35 * em * bool(text.get_text())
        self._title.set_alpha(0 if ax.get_title() else None)  # the user's own takes its place
        foot = self._wrap(self._credits, room.width, renderer) + 0.5 * em
        foot += 1.5 * em * bool(self._metres)
        free = Bbox.from_extents(room.x0, room.y0 + foot, room.x1, top - 0.4 * em)
        ticks = self._overhang(renderer)
        if is_resized and self._keys and self._legend in (None, ax.get_legend()):
            self._choose_legend(free, ticks, renderer)

        is_placed = any(name in (self._style.legend_kwds or {}) for name in _PLACING)
        legend = self._legend if self._legend is ax.get_legend() and not is_placed else None
        size = _size(legend.get_window_extent(renderer)) + 0.6 * em if legend else np.zeros(2)
        box = self._level_with_others(self._box(free, ticks, size, self._is_beside), room)
        bottom = box.y0 - ticks[1]
        if legend:
            corner = (box.x1 + ticks[2] + 0.6 * em, box.y1)
            corner = corner if self._is_beside else (room.x0, bottom - 0.6 * em)
            legend.set_bbox_to_anchor(tuple(to_pixels.inverted().transform(corner)), to_pixels)
            bottom = min(bottom, corner[1] - size[1] + 0.6 * em)
        bottom -= 0.5 * em
        if self._metres:
            words, pixels = _round_distance(
                self._metres * abs(np.diff(ax.get_xlim())[0]), box.width
            )
            x = box.x0 + np.array([0, 0, pixels, pixels])
            y = bottom - em * np.array([0.3, 0.75, 0.75, 0.3])
            self._bar.set_data(*to_pixels.inverted().transform(np.column_stack([x, y])).T)
            self._bar.set_transform(to_pixels)
            self._distance.set_text(words)
            put(self._distance, x[-1] + 0.5 * em, bottom - 0.1 * em)
            bottom -= 1.5 * em
        put(self._credits, room.x0, bottom)
        return box.transformed(to_pixels.inverted())

    def _level_with_others(self, box: Bbox, room: Bbox) -> Bbox:
        """Panels that share their y axis get the same margins, so that heights can be compared."""
        ax, dpi = self._ax, self._ax.figure.dpi
        self._margins = np.array([box.y0 - room.y0, room.y1 - box.y1]) / dpi
        frames = [each.get_axes_locator() for each in ax.get_shared_y_axes().get_siblings(ax)]
        if len(frames) < 2 or ax.get_aspect() != "auto":
            return box
        margins = [each._margins for each in (self, *frames) if isinstance(each, Frame)]
        below, above = dpi * np.max(margins, axis=0)
        return Bbox.from_extents(
            box.x0, room.y0 + below, box.x1, max(room.y1 - above, room.y0 + below + 1)
        )

    def _set_sizes(self, inches: np.ndarray) -> None:
        shrink = np.sqrt(min(1, *(inches / _FULL_ROOM)))
        self._fitted_to = inches
        self._points = self._style.fontsize or max(_LEAST_POINTS, _FULL_POINTS * shrink)
        texts = (self._title, self._note, self._credits, self._distance)
        for text, ratio in zip(texts, (1.25, 1, 0.8, 0.9), strict=True):
            text.set(fontsize=ratio * self._points, parse_math=False)
        self._ax.tick_params(labelsize=self._points)
        for axis in (self._ax.xaxis, self._ax.yaxis):
            axis.label.set(fontsize=self._points, wrap=True)

    def _wrap(self, text: Text, pixels: float, renderer: Any) -> float:
        """Break a text into lines that fit, and return their height."""
        whole, shown = self._wrapped.get(text, ("", ""))
        whole = whole if text.get_text() == shown else text.get_text()
        text.set_text(whole)
        letters = max(map(len, whole.splitlines()), default=0)
        while (width := text.get_window_extent(renderer).width) > pixels and letters > 8:
            letters = max(8, min(letters - 1, int(letters * pixels / width) + 1))
            text.set_text("\n".join(textwrap.fill(line, letters) for line in whole.splitlines()))
        self._wrapped[text] = whole, text.get_text()
        return text.get_window_extent(renderer).height if whole else 0

    def _overhang(self, renderer: Any) -> np.ndarray:
        """How far the ticks and labels reach to the left, below and to the right."""
        ax = self._ax
        if not ax.axison:
            return np.zeros(3)
        below, left = (axis.get_tightbbox(renderer) or ax.bbox for axis in (ax.xaxis, ax.yaxis))
        ends = [label.get_window_extent(renderer).width for label in ax.get_xticklabels()[-1:]]
        return np.array([ax.bbox.x0 - left.x0, ax.bbox.y0 - below.y0, sum(ends) / 2])

    def _box(self, free: Bbox, ticks: np.ndarray, legend: np.ndarray, is_beside: bool) -> Bbox:
        """The axes' place in the `free` room, beside or above a `legend` of this size."""
        size = _size(free) - [ticks[0] + ticks[2], ticks[1]] - legend * [is_beside, not is_beside]
        width, height = np.maximum(size, 1)
        if (aspect := self._ax.get_aspect()) != "auto":
            shape = aspect * self._ax.get_data_ratio()
            width, height = min(width, height / shape), min(height, width * shape)
        return Bbox.from_bounds(free.x0 + ticks[0], free.y1 - height, width, height)

    def _choose_legend(self, free: Bbox, ticks: np.ndarray, renderer: Any) -> None:
        """Of the places and numbers of columns that fit, take what leaves the axes most room."""

        asked = dict(self._style.legend_kwds or {})
        of_a_bar = {name: asked.pop(name) for name in _OF_A_COLOUR_BAR if name in asked}
        labels = asked.pop("labels", [label for _, label in self._keys])
        if len(labels) != len(self._keys):
            raise InputError(f"This legend has {len(self._keys)} entries. Give as many labels.")
        asked.pop("fmt", None)  # the labels have been written with it
        asked |= {"ncols": asked.pop("ncol")} if "ncol" in asked else {}
        usual = {
            "title": of_a_bar.get("label"),
            "loc": "upper left",
            "fontsize": self._points,
            "title_fontsize": self._points,
            "alignment": "left",
            "frameon": False,
            "borderpad": 0,
            "borderaxespad": 0,
            "markerscale": self._points / _FULL_POINTS,
            "handlelength": 1.5,
            "handletextpad": 0.6,
            "labelspacing": 0.4,
            "columnspacing": 1.2,
        }
        if is_placed := any(name in asked for name in _PLACING):
            usual |= {"borderpad": 0.4, "borderaxespad": 0.5}

        def legend(columns: int) -> Legend:
            keys, texts = [key for key, _ in self._keys], [*map(wrapped, labels)]
            return self._ax.legend(keys, texts, **usual | {"ncols": columns} | asked)

        if is_placed:
            self._legend = legend(1)
            return
        sides = {"horizontal": [False], "vertical": [True]}.get(of_a_bar.get("orientation", ""))
        choices = []
        for columns in range(1, min(len(self._keys), 5) + 1):
            size = _size(legend(columns).get_window_extent(renderer))
            for is_beside in sides or (True, False):
                area = _size(self._box(free, ticks, size, is_beside)).prod()
                choices.append((min(1, *(_size(free) / size)), area, is_beside, -columns))
        *_, self._is_beside, columns = max(choices)
        self._legend = legend(-columns)


def _size(box: Bbox) -> np.ndarray:
    return np.asarray(box.size)


def _round_distance(metres: float, pixels: float) -> tuple[str, float]:
    """A round distance of up to a quarter of a map this wide, and its length in pixels."""
    power = 10 ** np.floor(np.log10(metres / 4))
    length = power * max(step for step in (1, 2, 5) if step * power <= metres / 4 + 1e-9)
    words = f"{length / 1000:g} km" if length >= 1000 else f"{length:g} m"
    return words, pixels * length / metres
