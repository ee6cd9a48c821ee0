"""Charts of a valuation's answers. `words` are the options of `finish`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, num2date
from matplotlib.ticker import MaxNLocator

from geoposs.display.figures.charts import finish, row_labels, spoken_ticks, tick_number
from geoposs.display.figures.frame import axes, inches_of, wrapped
from geoposs.display.figures.style import PLAIN, Style
from geoposs.display.legends import (
    CATEGORY_COLOURS,
    FAINT,
    GREY,
    INK,
    SIGNED_RAMP,
    UNCERTAINTY_RAMP,
    with_sign,
)
from geoposs.display.wording import capitalised, number, percent, titled
from geoposs.language import ENGLISH, current, say, short_month, translated

_DARK, _LIGHT = UNCERTAINTY_RAMP[3], UNCERTAINTY_RAMP[1]


def price_curve(
    prices: np.ndarray,
    possibility: np.ndarray,
    bounds: list[float],
    level: float,
    ax: Axes | None,
    style: Style = PLAIN,
    **words: Any,
) -> Axes:
    """A possibility distribution over money, cut where it gives ``[lower, value, upper]``."""
    ax = axes(ax, (6.5, 4))
    lower, value, upper = bounds
    ax.plot(prices, possibility, **style.drawn_with("linestyle", color=_DARK, linewidth=2))
    within = (prices >= lower) & (prices <= upper)
    label = say(
        "{level} range: {low} to {high}",
        level=percent(level),
        low=number(lower),
        high=number(upper),
    )
    ax.vlines(
        value, 0, 1, color=INK, linewidth=1.2, label=titled(say("Value"), number(value)), zorder=3
    )
    ax.fill_between(prices, possibility, where=within, color=_LIGHT, alpha=0.5, lw=0, label=label)
    ax.hlines(1 - level, lower, upper, color=_DARK, linewidth=1, linestyle=":")
    ax.set(xlim=(prices[0], prices[-1]), ylim=(0, 1.05), yticks=[0, 0.5, 1])
    _plain_numbers(ax.xaxis)
    return finish(ax, y_label=say("How possible"), style=style, **words)


def over_time(
    series: dict[str, pd.DataFrame],
    column: str,
    ax: Axes | None,
    style: Style = PLAIN,
    **words: Any,
) -> Axes:
    """A line for each table, whose index holds days. The index has a band for its range."""
    ax = axes(ax, (7.5, 4.4))
    is_alone = len(series) == 1
    for (name, table), colour in zip(series.items(), _palette(style, len(series)), strict=False):
        look = style.drawn_with("linestyle", "markersize", color=colour, linewidth=2)
        marker = "o" if len(table) <= 8 else None
        ax.plot(table.index, table[column], marker=marker, label=name, **look)
        if column == "index":
            band = {"alpha": 0.2, "label": say("Its range")} if is_alone else {"alpha": 0.08}
            ends = table["lower"], table["upper"]
            ax.fill_between(table.index, *ends, color=look["color"], lw=0, **band)
    ax.xaxis.set_major_locator(dates := AutoDateLocator(minticks=2, maxticks=7))
    ax.xaxis.set_major_formatter(
        ConciseDateFormatter(dates, show_offset=False)
        if current() == ENGLISH
        else spoken_ticks(lambda day: short_month(num2date(day)))
    )
    _plain_numbers(ax.yaxis)
    ax.grid(axis="y", color=FAINT, linewidth=0.6)
    ax.set_axisbelow(True)
    return finish(ax, x_label="", style=style, **words)


def banded(
    curves: Mapping[str, pd.DataFrame],
    is_sure: bool,
    ax: Axes | None,
    style: Style = PLAIN,
    **words: Any,
) -> Axes:
    """Each ``effect`` over the numbers of its index, with a band from ``low`` to ``high``.

    A curve with an empty name stands alone. Unless they are sure, the curves are dashed.
    """
    ax = axes(ax, (6.5 + 1.2 * (len(curves) > 1), 4))
    colours = [_DARK if is_sure else GREY] if "" in curves else _palette(style, len(curves))
    for (name, table), colour in zip(curves.items(), colours, strict=False):
        look = style.drawn_with(
            color=colour, linewidth=2, linestyle="-" if is_sure else "--", markersize=5
        )
        x = table.index.to_numpy(float)
        ax.plot(x, table["effect"], marker=".", label=name, **look)
        band = {"alpha": 0.13} if name else {"alpha": 0.2, "label": say("Its range")}
        ax.fill_between(x, table["low"], table["high"], color=look["color"], lw=0, **band)
    ax.axhline(0, color=INK, linewidth=0.6)
    _plain_numbers(ax.xaxis)
    x = np.unique(np.concatenate([table.index.to_numpy(float) for table in curves.values()]))
    # Distances act at their near end, which an even scale would squeeze into the margin.
    if len(x) > 8 and x[0] >= 0 and np.median(x) - x[0] < (x[-1] - x[0]) / 4:
        formatter = ax.xaxis.get_major_formatter()
        ax.set_xscale("function", functions=(lambda v: np.abs(v) ** 0.5 * np.sign(v), np.square))
        ticks = (x[0] ** 0.5 + np.array([0.06, 0.2, 0.4, 0.65, 0.9]) * np.ptp(x**0.5)) ** 2
        ax.set_xticks(sorted({float(f"{tick:.1g}") for tick in ticks}))
        ax.set_xlim(x[0], x[-1])
        ax.xaxis.set_major_formatter(formatter)
        words["x_label"] = say("{label}, on a square-root scale", label=words["x_label"])
    _plain_numbers(ax.yaxis)
    return finish(ax, style=style, **words)


def ranges(
    table: pd.DataFrame,
    kinds: Mapping[str, tuple[str, bool]],
    ax: Axes | None,
    style: Style = PLAIN,
    **words: Any,
) -> Axes:
    """A row for each ``effect``, from ``low`` to ``high``, with ticks at plus and minus ``least``.

    `kinds` gives the colour of each ``kind`` of row, and whether its dot is filled.
    """
    ax = _rows(ax, list(table.index), 8.5)
    for kind, (colour, is_filled) in kinds.items():
        if len(rows := np.flatnonzero(table["kind"] == kind)):
            figures = table.iloc[rows][["effect", "low", "high"]].to_numpy(float)
            _intervals(ax, rows, figures, translated(kind), colour, style, is_filled=is_filled)
    if "least" in table and table["least"].notna().any():
        least = table["least"].to_numpy(float) * np.where(table["effect"] < 0, -1, 1)
        label = say("Smallest effect that would probably be found")
        ax.plot(least, range(len(table)), "|", color=INK, markersize=7, label=label)
    ax.axvline(0, color=INK, linewidth=0.6)
    _plain_numbers(ax.xaxis)
    return finish(ax, y_label="", values="x", style=style, **words)


def bars(
    table: pd.DataFrame, colours: list[str], ax: Axes | None, style: Style = PLAIN, **words: Any
) -> Axes:
    """A bar for each row's figure in per cent, and a line for its range."""
    ax, rows = _rows(ax, list(table.index), 6.5, 0.4), np.arange(len(table))
    figure, low, high = table.to_numpy(float).T
    colours = colours if style.cmap is None else _palette(style, len(rows))
    ax.barh(rows, figure, 0.62, **style.drawn_with("edgecolor", color=colours, alpha=0.55))
    ax.hlines(rows, low, high, color=INK, **style.drawn_with(linewidth=1.2))
    ax.axvline(0, color=INK, linewidth=0.6)
    ax.set_xlim(min(low.min() - 2, 0), 100)
    _plain_numbers(ax.xaxis)
    return finish(ax, y_label="", values="x", style=style, **words)


def heat_map(
    shades: pd.DataFrame, texts: pd.DataFrame, ax: Axes | None, style: Style = PLAIN, **words: Any
) -> Axes:
    """A table of `texts`, whose cells are coloured by their `shades`, which run from 0 to 100."""
    rows, columns = shades.shape
    ax = _rows(ax, list(shades.index), 3 + 1.05 * columns, 0.3)
    ramp = style.colormap(LinearSegmentedColormap.from_list("signed", SIGNED_RAMP))
    norm = Normalize(style.vmin or 0, 100 if style.vmax is None else style.vmax)
    edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
    look = style.drawn_with(edgecolor="white", linewidth=1)
    mesh = ax.pcolormesh(*edges, shades.to_numpy(float), cmap=ramp, norm=norm, **look)
    inches = 0.6 * inches_of(ax)[0] / columns
    points = style.fontsize or float(np.clip(12 * inches, 4, 8.5))
    for (row, column), shade in np.ndenumerate(shades.to_numpy(float)):
        is_dark = np.dot(mesh.to_rgba(shade)[:3], [0.3, 0.6, 0.1]) < 0.5 and np.isfinite(shade)
        look = {"ha": "center", "va": "center", "color": "white" if is_dark else INK}
        ax.text(column, row, wrapped(texts.iat[row, column]), fontsize=points, **look)
    if inches < 0.55:
        ax.set_xticks(range(columns), [wrapped(each, 22) for each in shades], rotation=90)
    else:
        ax.set_xticks(range(columns), [wrapped(each, int(17 * inches)) for each in shades])
    ax.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))
    for label, end in (
        (say("Low for the city"), 0.1),
        (say("Usual"), 0.5),
        (say("High for the city"), 0.9),
    ):
        ax.plot([], [], "s", color=ramp(end), markersize=9, label=label)
    ax = finish(ax, "", "", values=None, style=style, **words)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    return ax


def waterfall(
    parts: pd.Series, ax: Axes | None, of: str = "street", style: Style = PLAIN, **words: Any
) -> Axes:
    """From ``typical`` to ``value`` by the parts between them, the largest first."""
    steps = parts.drop(["typical", "value"]).sort_values(key=abs, ascending=False)
    ends = parts["typical"] + steps.cumsum()
    # The running total is rounded, not each part, so that the figures shown add up.
    joints = np.append(parts["typical"], ends)
    places = 2 - int(np.log10(parts["value"]))
    shown = joints.round(places)
    if not np.allclose(np.diff(shown), steps, rtol=0.05):  # too coarse for some part
        shown = joints.round(places + 1)
    labels = [
        titled(say("Typical of the city"), number(shown[0], 9)),
        *(
            titled(capitalised(str(name)), with_sign(step, 9))
            for name, step in zip(steps.index, np.diff(shown), strict=True)
        ),
        titled(say("This home") if of == "home" else say("This street"), number(shown[-1], 9)),
    ]
    ax, rows = _rows(ax, labels, 7.5), np.arange(1, len(steps) + 1)
    colours = np.where(steps > 0, SIGNED_RAMP[-2], SIGNED_RAMP[1])
    ax.barh(rows, steps, 0.6, ends - steps, **style.drawn_with("edgecolor", color=colours))
    ax.vlines(joints, np.arange(len(joints)), np.arange(len(joints)) + 1, color=GREY, lw=0.8)
    ax.plot(parts[["typical", "value"]].to_numpy(), [0, len(steps) + 1], "o", color=INK)
    ax.use_sticky_edges = False
    _plain_numbers(ax.xaxis)
    return finish(ax, y_label="", values="x", style=style, **words)


def side_by_side(
    series: dict[str, np.ndarray],
    labels: list[str],
    band: tuple[float, float] | None,
    ax: Axes | None,
    colours: Sequence[str] = (),
    style: Style = PLAIN,
    **words: Any,
) -> Axes:
    """A dot with its interval for each series in each row. A series has those three columns."""
    ax = _rows(ax, labels, 7.5, max(0.24, 0.15 * len(series)))
    shifts = np.linspace(-0.3, 0.3, len(series) + 2)[1:-1] * 1.5
    colours = colours if colours and style.cmap is None else _palette(style, len(series))
    for (name, figures), shift, colour in zip(series.items(), shifts, colours, strict=False):
        _intervals(ax, np.arange(len(labels)) + shift, figures, name, colour, style)
    if band is not None:
        ax.axvspan(*band, color=FAINT, alpha=0.5, lw=0, zorder=0, label=say("Within the standard"))
    elif ax.get_xlim()[0] < 0 < ax.get_xlim()[1]:
        ax.axvline(0, color=INK, linewidth=0.6, zorder=0)
    ax.use_sticky_edges = False
    _plain_numbers(ax.xaxis)
    return finish(ax, y_label="", values="x", style=style, **words)


def rows_that_fit(ax: Axes | None, wanted: int, labels: Sequence[str] = ()) -> int:
    """How many of the `wanted` rows the axes have room for, with all the lines of their labels."""
    if ax is None:
        return wanted
    height = 0.02 + 0.1 * _most_lines(row_labels(ax, labels))
    return int(np.clip((inches_of(ax)[1] - 1.3) / height, 3, wanted))


def _rows(ax: Axes | None, labels: list[str], inches: float, height: float = 0.24) -> Axes:
    """Axes of so many `inches` across, with a row of at least this `height` for each label."""
    labels = row_labels(ax, labels)
    height = max(height, 0.05 + 0.15 * _most_lines(labels))
    ax = axes(ax, (inches, 1.9 + max(height * len(labels), 1.4)))
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    return ax


def _most_lines(labels: Sequence[str]) -> int:
    return 1 + max((label.count("\n") for label in labels), default=0)


def _intervals(
    ax: Axes,
    rows: np.ndarray,
    figures: np.ndarray,
    label: str,
    colour: Any,
    style: Style,
    *,
    is_filled: bool = True,
) -> None:
    figure, low, high = np.asarray(figures, float).T
    ax.hlines(rows, low, high, **style.drawn_with("linestyle", color=colour, linewidth=1.8))
    look = style.drawn_with(color=colour, markersize=5)
    ax.plot(figure, rows, "o", label=label, mfc=look["color"] if is_filled else "white", **look)


def _palette(style: Style, count: int) -> list[Any]:
    """A colour for each of so many series."""
    if (ramp := style.colormap()) is None:
        return [CATEGORY_COLOURS[at % len(CATEGORY_COLOURS)] for at in range(count)]
    return list(ramp(np.arange(count) if count <= ramp.N <= 20 else np.linspace(0, 1, count)))


class _RoomyTicks(MaxNLocator):
    """Matplotlib allows for labels of three letters, and money takes more."""

    axis: Any

    def __call__(self) -> Any:
        self.set_params(nbins=int(np.clip(self.axis.get_tick_space() // 2, 1, 7)))
        return super().__call__()


def _plain_numbers(axis: Any) -> None:
    axis.set_major_locator(_RoomyTicks(steps=[1, 2, 5, 10]))
    axis.set_major_formatter(spoken_ticks(tick_number))
