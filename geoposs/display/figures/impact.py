"""The charts of an impact study. `words` are the options of `finish`."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from geoposs.display.figures.charts import finish
from geoposs.display.figures.frame import axes
from geoposs.display.figures.style import PLAIN, Style
from geoposs.display.legends import GREY, INK, UNCERTAINTY_RAMP
from geoposs.language import say

_DARK = UNCERTAINTY_RAMP[3]


def among_placebos(
    row: pd.Series, placebos: list[float], ax: Axes | None, style: Style = PLAIN, **words: Any
) -> Axes:
    """One ``effect``, from ``low`` to ``high``, above the histogram of its placebos."""
    ax = axes(ax, (7, 4.4))
    counts = ax.hist(placebos, "auto", color=GREY, edgecolor="white", label=say("Placebo events"))[
        0
    ]
    height = 1.15 * np.max(counts)
    look = style.drawn_with("linestyle", color=_DARK, linewidth=2)
    ax.plot(row[["low", "high"]].to_numpy(float), [height, height], label=say("Its range"), **look)
    dot = style.drawn_with(color=_DARK, markersize=6)
    ax.plot(row["effect"], height, "o", label=say("The effect"), **dot)
    ax.axvline(0, color=INK, linewidth=0.6)
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return finish(ax, y_label=say("Placebo events"), values="x", style=style, **words)


def over_periods(table: pd.DataFrame, ax: Axes | None, style: Style = PLAIN, **words: Any) -> Axes:
    """An event study: each period's ``effect`` and its range, at the middle of the period."""
    ax = axes(ax, (7, 4.4))
    for label, colour, part in (
        (say("Before, beside the mean of those periods"), GREY, table[table.index < 0]),
        (say("After"), _DARK, table[table.index >= 0]),
    ):
        look = style.drawn_with("linestyle", color=colour, linewidth=1.8)
        ax.vlines(part.index + 0.5, part["low"], part["high"], **look)
        look = style.drawn_with(color=colour, markersize=5)
        ax.plot(part.index + 0.5, part["effect"], "o", label=label, **look)
    ax.axhline(0, color=INK, linewidth=0.6)
    ax.axvline(0, color=INK, linewidth=0.6, linestyle="--")
    ax.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    return finish(ax, style=style, **words)
