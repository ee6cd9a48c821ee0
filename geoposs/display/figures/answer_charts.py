"""Charts of a valuation's answers. `words` are the options of `finish`."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import FuncFormatter, MaxNLocator

from geoposs.display.figures.charts import finish
from geoposs.display.figures.frame import axes, inches_of, shortened
from geoposs.display.legends import (
    CATEGORY_COLOURS,
    FAINT,
    GREY,
    INK,
    SIGNED_RAMP,
    UNCERTAINTY_RAMP,
    with_sign,
)
from geoposs.display.wording import capitalised, number

_DARK, _LIGHT = UNCERTAINTY_RAMP[3], UNCERTAINTY_RAMP[1]


def price_curve(
    prices: np.ndarray,
    possibility: np.ndarray,
    bounds: list[float],
    level: float,
    ax: Axes | None,
    **words: Any,
) -> Axes:
    """A possibility distribution over money, cut where it gives ``[lower, value, upper]``."""
    ax = axes(ax, (6.5, 4))
    lower, value, upper = bounds
    ax.plot(prices, possibility, color=_DARK, linewidth=2)
    within = (prices >= lower) & (prices <= upper)
    label = f"{100 * level:.3g}% range: {number(lower)} to {number(upper)}"
    ax.vlines(value, 0, 1, color=INK, linewidth=1.2, label=f"Value: {number(value)}", zorder=3)
    ax.fill_between(prices, possibility, where=within, color=_LIGHT, alpha=0.5, lw=0, label=label)
    ax.hlines(1 - level, lower, upper, color=_DARK, linewidth=1, linestyle=":")
    ax.set(xlim=(prices[0], prices[-1]), ylim=(0, 1.05), yticks=[0, 0.5, 1])
    _plain_numbers(ax.xaxis)
    return finish(ax, y_label="How possible", **words)


def over_time(series: dict[str, pd.DataFrame], column: str, ax: Axes | None, **words: Any) -> Axes:
    """A line for each table, whose index holds days. The index has a band for its range."""
    ax = axes(ax, (7.5, 4.4))
    is_alone = len(series) == 1
    for (name, table), colour in zip(series.items(), CATEGORY_COLOURS, strict=False):
        marker = "o" if len(table) <= 8 else None
        ax.plot(table.index, table[column], color=colour, linewidth=2, marker=marker, label=name)
        if column == "index":
            look = {"alpha": 0.2, "label": "Its range"} if is_alone else {"alpha": 0.08}
            ax.fill_between(table.index, table["lower"], table["upper"], color=colour, lw=0, **look)
    ax.xaxis.set_major_locator(dates := AutoDateLocator(minticks=2, maxticks=7))
    ax.xaxis.set_major_formatter(ConciseDateFormatter(dates, show_offset=False))
    _plain_numbers(ax.yaxis)
    ax.grid(axis="y", color=FAINT, linewidth=0.6)
    ax.set_axisbelow(True)
    return finish(ax, x_label="", **words)


def banded(table: pd.DataFrame, is_sure: bool, ax: Axes | None, **words: Any) -> Axes:
    """An ``effect`` over the numbers of its index, with a band from ``low`` to ``high``."""
    ax, x = axes(ax, (6.5, 4)), table.index.to_numpy(float)
    colour, dashes = (_DARK, "-") if is_sure else (GREY, "--")
    ax.plot(x, table["effect"], color=colour, linewidth=2, linestyle=dashes, marker=".", ms=5)
    ax.fill_between(
        x, table["low"], table["high"], color=colour, alpha=0.2, lw=0, label="Its range"
    )
    ax.axhline(0, color=INK, linewidth=0.6)
    _plain_numbers(ax.xaxis)
    # Distances act at their near end, which an even scale would squeeze into the margin.
    if len(x) > 8 and x[0] >= 0 and np.median(x) - x[0] < (x[-1] - x[0]) / 4:
        formatter = ax.xaxis.get_major_formatter()
        ax.set_xscale("function", functions=(lambda v: np.abs(v) ** 0.5 * np.sign(v), np.square))
        ticks = (x[0] ** 0.5 + np.array([0.06, 0.2, 0.4, 0.65, 0.9]) * np.ptp(x**0.5)) ** 2
        ax.set_xticks(sorted({float(f"{tick:.1g}") for tick in ticks}))
        ax.set_xlim(x[0], x[-1])
        ax.xaxis.set_major_formatter(formatter)
        words["x_label"] += ", on a square-root scale"
    _plain_numbers(ax.yaxis)
    return finish(ax, **words)


def ranges(table: pd.DataFrame, kinds: list[str], ax: Axes | None, **words: Any) -> Axes:
    """A row for each ``effect``, from ``low`` to ``high``. The last of the `kinds` is grey."""
    ax = _rows(ax, list(table.index), 8.5)
    for kind, colour in zip(kinds, (_DARK, INK, GREY), strict=True):
        if len(rows := np.flatnonzero(table["kind"] == kind)):
            effect, low, high = table.iloc[rows][["effect", "low", "high"]].to_numpy(float).T
            ax.hlines(rows, low, high, color=colour, linewidth=2)
            ax.plot(effect, rows, "o", color=colour, markersize=5, label=kind)
    ax.axvline(0, color=INK, linewidth=0.6)
    _plain_numbers(ax.xaxis)
    return finish(ax, y_label="", **words)


def waterfall(parts: pd.Series, ax: Axes | None, of: str = "street", **words: Any) -> Axes:
    """From ``typical`` to ``value`` by the parts between them, the largest first."""
    steps = parts.drop(["typical", "value"]).sort_values(key=abs, ascending=False)
    ends = parts["typical"] + steps.cumsum()
    # The running total is rounded, not each part, so that the figures shown add up.
    joints = np.append(parts["typical"], ends)
    shown = joints.round(2 - int(np.log10(parts["value"])))
    labels = [
        f"Typical of the city: {number(shown[0], 9)}",
        *(
            f"{capitalised(str(name))}: {with_sign(step, 9)}"
            for name, step in zip(steps.index, np.diff(shown), strict=True)
        ),
        f"This {of}: {number(shown[-1], 9)}",
    ]
    ax, rows = _rows(ax, labels, 7.5), np.arange(1, len(steps) + 1)
    colours = np.where(steps > 0, SIGNED_RAMP[-2], SIGNED_RAMP[1])
    ax.barh(rows, steps, 0.6, ends - steps, color=colours)
    ax.vlines(joints, np.arange(len(joints)), np.arange(len(joints)) + 1, color=GREY, lw=0.8)
    ax.plot(parts[["typical", "value"]].to_numpy(), [0, len(steps) + 1], "o", color=INK)
    ax.use_sticky_edges = False
    _plain_numbers(ax.xaxis)
    return finish(ax, y_label="", **words)


def side_by_side(
    series: dict[str, np.ndarray],
    labels: list[str],
    band: tuple[float, float] | None,
    ax: Axes | None,
    **words: Any,
) -> Axes:
    """A dot with its interval for each series in each row. A series has those three columns."""
    ax = _rows(ax, labels, 7.5)
    shifts = np.linspace(-0.3, 0.3, len(series) + 2)[1:-1] * 1.5
    for (name, figures), shift, colour in zip(
        series.items(), shifts, CATEGORY_COLOURS, strict=False
    ):
        rows, (figure, low, high) = np.arange(len(labels)) + shift, figures.T
        ax.hlines(rows, low, high, color=colour, linewidth=1.5)
        ax.plot(figure, rows, "o", color=colour, markersize=4.5, label=name)
    if band is not None:
        ax.axvspan(*band, color=FAINT, alpha=0.5, lw=0, zorder=0, label="Within the standard")
    ax.use_sticky_edges = False
    _plain_numbers(ax.xaxis)
    return finish(ax, y_label="", **words)


def rows_that_fit(ax: Axes | None, wanted: int) -> int:
    return wanted if ax is None else int(np.clip((inches_of(ax)[1] - 1.2) / 0.12, 4, wanted))


def _rows(ax: Axes | None, labels: list[str], inches: float) -> Axes:
    ax = axes(ax, (inches, 1.9 + max(0.24 * len(labels), 1.4)))
    letters = int(np.clip(10 * inches_of(ax)[0], 26, 64))
    ax.set_yticks(range(len(labels)), [shortened(label, letters) for label in labels])
    ax.set_ylim(len(labels) - 0.4, -0.6)
    return ax


class _RoomyTicks(MaxNLocator):
    """Matplotlib allows for labels of three letters, and money takes more."""

    axis: Any

    def __call__(self) -> Any:
        self.set_params(nbins=int(np.clip(self.axis.get_tick_space() // 2, 1, 7)))
        return super().__call__()


def _plain_numbers(axis: Any) -> None:
    axis.set_major_locator(_RoomyTicks(steps=[1, 2, 5, 10]))
    axis.set_major_formatter(
        FuncFormatter(lambda value, _: number(value + 0.0, 9).replace("-", "\N{MINUS SIGN}"))
    )
