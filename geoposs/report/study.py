"""The figures of the sparsity study."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

_STRONG = ("#1b1b1b", "#d55e00")
_OTHERS = ("#0072b2", "#56b4e9", "#009e73", "#cc79a7", "#e69f00", "#8c8c8c")


def error_ratios(ratios: pd.DataFrame, stressed: list[str], title: str, ax: Axes | None) -> Axes:
    """A line per method (row) across the thinnings (columns)."""
    ax = ax or plt.subplots(figsize=(9, 4), layout="constrained")[1]
    for method, colour in zip(stressed, _STRONG, strict=True):
        ax.plot(ratios.loc[method], "o-", color=colour, linewidth=2.5, label=method, zorder=3)
    for number, (method, line) in enumerate(ratios.drop(index=stressed).iterrows()):
        repeat, shade = divmod(number, len(_OTHERS))
        ax.plot(line, ".--" if repeat else ".-", color=_OTHERS[shade], linewidth=1, label=method)
    ax.axhline(1, color="0.7", linewidth=0.8)
    ax.set(title=title, xlabel="Sales kept", ylabel="RMSD over that with all sales")
    ax.legend(frameon=False, fontsize="small", loc="center left", bbox_to_anchor=(1, 0.5))
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def plausibility(degrees: pd.DataFrame, ax: Axes | None) -> Axes:
    """Box plots of `degrees`, whose columns are (method, thinning)."""
    ax = ax or plt.subplots(figsize=(9, 3), layout="constrained")[1]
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
    ax.set(
        title="Possibility of the full-data median (5th to 95th percentile)", xlabel="Sales kept"
    )
    ax.legend(frameon=False, loc="lower left")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def predicted_against_actual(
    predicted: pd.Series, actual: pd.Series, title: str, ax: Axes | None
) -> Axes:
    ax = ax or plt.subplots(figsize=(4.5, 4.5), layout="constrained")[1]
    top = actual.max() + 0.5
    edges = np.arange(0.5, top + 1)
    ax.hist2d(actual, predicted.fillna(0), bins=[edges, edges], cmap="Blues")
    ax.plot([0.5, top], [0.5, top], color="0.3", linewidth=0.8)
    ax.locator_params(integer=True)
    ax.set(xlabel="Median of all sales", ylabel="Predicted", aspect="equal")
    ax.set_title(title, fontsize="medium")
    return ax
