"""The charts of price classes and of the model. `words` are the options of `finish`."""

from collections.abc import Callable, Iterable
from contextvars import copy_context
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import FuncFormatter, MaxNLocator, ScalarFormatter

from geoposs.display.figures.frame import Frame, axes, inches_of, literal, wrapped
from geoposs.display.figures.style import PLAIN, Style
from geoposs.display.legends import FAINT, GREY, INK, SIGNED_RAMP, UNCERTAINTY_RAMP, VALUE_RAMP
from geoposs.display.wording import metric_labels, number
from geoposs.language import ENGLISH, current, phrase, say, say_count, translated

# More dots than this only hide one another.
_MOST_DOTS = 20_000
_SWARM_DOTS = 2_000
_DOT, _ACCENT = UNCERTAINTY_RAMP[3], VALUE_RAMP[3]
_EFFECT = phrase("Effect (SHAP value, price classes)")


def distribution(pi: np.ndarray, ax: Axes | None, style: Style = PLAIN, **words: Any) -> Axes:
    """One street's possibility distribution."""
    ax = axes(ax, (6.5, 3.6))
    look = style.drawn_with("edgecolor", "linewidth", color=UNCERTAINTY_RAMP[2])
    ax.bar(np.arange(1, len(pi) + 1), pi, label=say("What the sales allow"), **look)
    ax.set(xlim=(0.4, len(pi) + 0.6), ylim=(0, 1.05), yticks=[0, 0.5, 1])
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    return finish(
        ax, say("Median price class (1 is cheapest)"), say("Possibility"), style=style, **words
    )


def predicted_against_actual(
    predicted: np.ndarray,
    actual: np.ndarray,
    classes: int,
    ax: Axes | None,
    style: Style = PLAIN,
    **words: Any,
) -> Axes:
    ax = axes(ax, (5.2, 5.2))
    _dots(ax, predicted, actual, style)
    ax.axline(
        (1, 1), slope=1, color=INK, linewidth=1, linestyle="--", label=say("Perfect prediction")
    )
    ax.plot(*_trend(predicted, actual), label=say("Average of the sales"), **_trend_line(style))
    ax.set(xlim=(0.5, classes + 0.5), ylim=(0.5, classes + 0.5), aspect=1)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    return finish(
        ax, say("Predicted price class"), say("Price class of the sales"), style=style, **words
    )


def moran_scatter(
    values: np.ndarray,
    lag: np.ndarray,
    slope: float,
    name: str,
    ax: Axes | None,
    style: Style = PLAIN,
    **words: Any,
) -> Axes:
    ax = axes(ax, (5.6, 5.2))
    alike = np.where(values > 0, SIGNED_RAMP[-1], SIGNED_RAMP[0])
    _dots(ax, values, lag, style, np.where(values * lag > 0, alike, GREY))
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.axline((0, lag.mean()), slope=slope, color=INK, **style.drawn_with(linewidth=1.5))
    return finish(
        ax,
        say("{name}, standardised", name=name),
        say("Mean of the touching segments"),
        style=style,
        **words,
    )


def shap_summary(
    shap: pd.DataFrame,
    features: pd.DataFrame,
    top: int,
    ax: Axes | None,
    style: Style = PLAIN,
    **words: Any,
) -> Axes:
    """A row of dots per metric, the strongest first, coloured by the metric's own rank."""
    names = shap.abs().mean().nlargest(top).index
    labels = row_labels(ax, metric_labels(names).values())
    ax = axes(ax, (8, 1.4 + 0.4 * len(names)))
    rows = _spaced(len(shap), _SWARM_DOTS)
    ramp = style.colormap(LinearSegmentedColormap.from_list("rank", UNCERTAINTY_RAMP))
    ramp = ramp.with_extremes(bad=FAINT)
    for position, name in enumerate(names):
        effect, metric = shap[name].to_numpy()[rows], features[name].iloc[rows]
        rank = _as_numbers(metric).rank(pct=True).to_numpy()
        ax.scatter(
            effect,
            position + _swarm(effect),
            c=rank,
            s=style.pen.get("markersize", 7),
            cmap=ramp,
            vmin=0,
            vmax=1,
            linewidths=0,
            plotnonfinite=True,
            rasterized=True,
            **style.drawn_with(),
        )
    ax.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    ax.set_yticks(range(len(names)), labels)
    ax.set_ylim(len(names) - 0.4, -0.6)
    keys = {say("The metric is low"): ramp(0.0), say("It is high"): ramp(1.0)}
    if any(_as_numbers(features[name]).isna().any() for name in names):
        keys[say("It has no number")] = FAINT
    for label, colour in keys.items():
        ax.plot([], [], "o", color=colour, label=label)
    return finish(
        ax,
        translated(_EFFECT),
        "",
        title=say("What the model leans on, untested"),
        values="x",
        style=style,
        **words,
    )


def shap_dependence(
    metric: pd.Series, effect: np.ndarray, ax: Axes | None, style: Style = PLAIN, **words: Any
) -> Axes:
    ax = axes(ax, (6.5, 4.2))
    known = metric.notna().to_numpy()
    if pd.api.types.is_numeric_dtype(metric):
        values = _as_numbers(metric).to_numpy()[known]
        ax.plot(*_trend(values, effect[known]), **_trend_line(style))
    else:
        values, kinds = pd.factorize(metric[known], sort=True)
        ax.set_xticks(range(len(kinds)), map(wrapped, kinds), rotation=30, ha="right")
    _dots(ax, values, effect[known], style)
    ax.axhline(0, color=GREY, linewidth=0.8, zorder=0)
    name = metric.name
    label = metric_labels([name], units=True)[name]
    if not known.all():
        label += "; " + say_count(
            "unknown on {count} segment", "unknown on {count} segments", (~known).sum()
        )
    return finish(
        ax, label, translated(_EFFECT), title=metric_labels([name])[name], style=style, **words
    )


def _trend(x: np.ndarray, y: np.ndarray, steps: int = 16) -> tuple[np.ndarray, np.ndarray]:
    """The median of `x` and the mean of `y`, in groups of about equal size along `x`."""
    pairs = pd.DataFrame({"x": x, "y": y})[np.isfinite(x)]
    groups = pairs.groupby(np.ceil(pairs["x"].rank(pct=True) * steps))
    return groups["x"].median().to_numpy(), groups["y"].mean().to_numpy()


def _as_numbers(metric: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(metric):
        return pd.Series(metric.to_numpy(float, na_value=np.nan))
    return pd.Series(np.full(len(metric), np.nan))


def _spaced(count: int, most: int) -> slice:
    return slice(None, None, 1 + max(count - 1, 0) // most)


def _swarm(values: np.ndarray) -> np.ndarray:
    """Offsets that pile dots up on both sides of their row, where their values are alike."""
    bins = np.digitize(values, np.linspace(values.min(), values.max(), 60))
    place = pd.Series(bins).groupby(bins).cumcount().to_numpy()
    return 0.38 * place / max(place.max(), 1) * (-1.0) ** place


def _trend_line(style: Style) -> dict[str, Any]:
    return {"color": _ACCENT} | style.drawn_with("linestyle", linewidth=2)


def _dots(ax: Axes, x: np.ndarray, y: np.ndarray, style: Style, colours: Any = _DOT) -> None:
    rows = _spaced(len(x), _MOST_DOTS)
    look = style.drawn_with(
        color=colours if isinstance(colours, str) else colours[rows],
        alpha=float(np.clip(12 / np.sqrt(len(x[rows]) + 1), 0.08, 0.7)),
    )
    size = style.pen.get("markersize", 12)
    ax.scatter(x[rows], y[rows], s=size, linewidths=0, rasterized=True, **look)


def row_labels(ax: Axes | None, labels: Iterable[str]) -> list[str]:
    """Broken into lines that leave at least half of the axes' room to the data."""
    letters = 56 if ax is None else int(np.clip(8.5 * inches_of(ax)[0], 24, 56))
    return [wrapped(label, letters) for label in labels]


def spoken_ticks(write: Callable[[float], str]) -> FuncFormatter:
    """Ticks are written when the figure is drawn, and so must keep the language of this moment."""
    context = copy_context()
    return FuncFormatter(lambda value, _: context.copy().run(write, value))


def tick_number(value: float) -> str:
    return number(value + 0.0, 9).replace("-", "\N{MINUS SIGN}")


def finish(
    ax: Axes,
    x_label: str,
    y_label: str,
    *,
    title: str,
    note: str = "",
    credits: str = "",
    values: str | None = "y",
    style: Style = PLAIN,
) -> Axes:
    """Label a chart. What was drawn with a label goes into its legend.

    `values` names the axis that ``vmin`` and ``vmax`` bound.
    """
    style.check_for_chart()
    ax.set_xlabel(literal(x_label) if style.xlabel is None else style.xlabel)
    ax.set_ylabel(literal(y_label) if style.ylabel is None else style.ylabel)
    if values and (style.vmin, style.vmax) != (None, None):
        ax.set(**{f"{values}lim": (style.vmin, style.vmax)})
    for axis in (ax.xaxis, ax.yaxis) if current() != ENGLISH else ():
        if isinstance(axis.get_major_formatter(), ScalarFormatter):
            axis.set_major_formatter(spoken_ticks(tick_number))
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params(color=GREY)
    keys = list(zip(*ax.get_legend_handles_labels(), strict=True))
    Frame(ax, title, note, credits, keys, style=style)
    return ax
