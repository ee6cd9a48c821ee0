"""The figures of the sparsity study."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from geoposs.display.figures.charts import finish
from geoposs.display.figures.frame import axes
from geoposs.display.figures.style import Style

_STRONG = ("#1b1b1b", "#d55e00")
_OTHERS = ("#0072b2", "#56b4e9", "#009e73", "#cc79a7", "#e69f00", "#8c8c8c")


def error_ratios(
    ratios: pd.DataFrame, stressed: list[str], title: str, ax: Axes | None, style: Style
) -> Axes:
    """A line per method (row) across the thinnings (columns)."""
    ax = axes(ax, (9, 4))
    for method, colour in zip(stressed, _STRONG, strict=True):
        look = style.drawn_with("markersize", linewidth=2.5, zorder=3)
        ax.plot(ratios.loc[method], "o-", color=colour, label=method, **look)
    for number, (method, line) in enumerate(ratios.drop(index=stressed).iterrows()):
        repeat, shade = divmod(number, len(_OTHERS))
        ax.plot(line, ".--" if repeat else ".-", color=_OTHERS[shade], linewidth=1, label=method)
    ax.axhline(1, color="0.7", linewidth=0.8)
    return finish(ax, "Sales kept", "RMSD over that with all sales", title=title, style=style)


def plausibility(degrees: pd.DataFrame, ax: Axes | None, style: Style) -> Axes:
    """Box plots of `degrees`, whose columns are (method, thinning)."""
    ax = axes(ax, (9, 3))
    methods, thinnings = degrees.columns.unique(0), degrees.columns.unique(1)
    for method, colour, shift in zip(methods, _OTHERS[1::3], (-0.17, 0.17), strict=True):
        ax.boxplot(
            degrees[method][thinnings],
            positions=np.arange(len(thinnings)) + shift,
            widths=0.28,
            whis=(5, 95),
            showfliers=False,
            patch_artist=True,
            boxprops={"facecolor": colour},
            medianprops={"color": "black"},
            label=method,
        )
    ax.set_xticks(range(len(thinnings)), thinnings)
    title = "Possibility of the full-data median (5th to 95th percentile)"
    return finish(ax, "Sales kept", "Possibility", title=title, style=style)
