"""The figures of a valuation and of the accessor. Matplotlib is imported when one is drawn.

Every map takes `column`, `cmap`, `ax` and `legend`, as ``GeoDataFrame.plot`` does.
"""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from geoposs.errors import InputError
from geoposs.learning.explanation import main_drivers
from geoposs.possibility import sample_quantile
from geoposs.report import themes
from geoposs.report.wording import Caption, credits_of, metric_labels, money_name, range_name
from geoposs.steps.model import Model
from geoposs.steps.predicting import predict, shap_of
from geoposs.streets import clusters, moran
from geoposs.streets.columns import class_table, meaning_of
from geoposs.streets.pooling import samples_of
from geoposs.streets.samples import WELL_SAMPLED
from geoposs.valuation.outputs.choosing import (
    PREDICT_FIRST,
    chosen_theme,
    segment_named,
    with_column,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from geoposs.valuation.valuation import Valuation


def valuation_plot(
    valuation: "Valuation",
    answer: pd.DataFrame | pd.Series | str | None = None,
    *,
    column: Any = None,
    segment: Hashable | None = None,
    cmap: Any = None,
    ax: "Axes | None" = None,
    legend: bool = True,
) -> "Axes":
    """Map the values, or draw an `answer` that this valuation gave.

    Answers of `under`, `summarise`, `change`, `what_if` and `homes` become maps, as does
    ``streets.poss.deciles()``. Those of `index`, `drivers`, `reasons` and `backtest` become charts.

    `column` maps another column of the streets or of the answer, or a value for each row.
    ``"range"`` maps how wide the ranges are. `cmap` gives a map other colours. With the index label
    of a `segment`, the figure is that segment's possibility distribution.

    >>> valuation.plot().get_title("left")
    'Typical price'
    >>> ax = valuation.plot(valuation.under(300_000))
    >>> ax = valuation.plot(column="fabric_height", cmap="viridis")
    >>> ax = valuation.plot(segment=0)
    """
    from geoposs.valuation.outputs import answer_figures

    if segment is not None:
        if answer is not None or column is not None:
            raise InputError("Give a segment alone, without an answer or a column.")
        if valuation.home is None:
            return plot_distribution(valuation.streets, segment, ax=ax, legend=legend)
        return answer_figures.distribution(valuation, segment, ax=ax, legend=legend)
    if isinstance(answer, str):
        answer, column = None, answer
    answer = valuation.streets if answer is None else answer
    return answer_figures.draw(valuation, answer, column, cmap, ax=ax, legend=legend)


def plot_value(
    streets: gpd.GeoDataFrame,
    *,
    uncertainty: bool = True,
    column: Any = None,
    cmap: Any = None,
    ax: "Axes | None" = None,
    legend: bool = True,
) -> "Axes":
    """Map each segment's value, in money if the streets have it, and else in price classes.

    With `uncertainty`, a segment whose range is wider is drawn thinner. Before `predict`, the map
    shows the median of the sales. On the result of `deciles`, it shows where prices are mixed.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=200)
    >>> streets = town.streets.poss.attach(town.sales)
    >>> streets.poss.plot_value().get_title("left")
    'Median price class of the sales'
    >>> ax = streets.poss.plot_value(column="n_sales", cmap="Greens")
    """
    from geoposs.report.maps import sureness

    def usual(frame: pd.DataFrame, caption: Caption) -> themes.Theme | None:
        return themes.value_theme(frame, caption) or themes.mix_theme(frame)

    stress = sureness(streets) if uncertainty and column is None else None
    return _map(streets, column, usual, cmap=cmap, ax=ax, legend=legend, stress=stress)


def plot_uncertainty(
    streets: gpd.GeoDataFrame,
    *,
    column: Any = None,
    cmap: Any = None,
    ax: "Axes | None" = None,
    legend: bool = True,
) -> "Axes":
    """Map how wide each segment's range is: in per cent of its money, or else in price classes.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=200)
    >>> streets = town.streets.poss.measure(landscape=town.landscape, metrics=["landscape"])
    >>> streets = streets.poss.attach(town.sales)
    >>> ax = streets.poss.predict(streets.poss.fit()).poss.plot_uncertainty()
    """
    return _map(streets, column, themes.uncertainty_theme, cmap=cmap, ax=ax, legend=legend)


def plot_distribution(
    streets: gpd.GeoDataFrame, segment: Hashable, *, ax: "Axes | None" = None, legend: bool = True
) -> "Axes":
    """Draw the possibility distribution of the segment with this index label, and its value.

    On a valuation's streets it is a smooth curve in money through the value and the bounds, since
    the columns hold no more. ``valuation.plot(segment=...)`` draws its exact shape.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=200)
    >>> streets = town.streets.poss.attach(town.sales)
    >>> streets.poss.plot_distribution(0).get_ylabel()
    'Possibility'
    """
    from geoposs.report import answer_charts, charts

    street, title = segment_named(streets, segment)
    first, meaning = street.iloc[0], meaning_of(street)
    words = _words(streets, legend=legend, title=title)
    if meaning.adjusted and meaning.level and "value_money" in street:
        lower, value, upper = bounds = list(first[["lower_money", "value_money", "upper_money"]])
        steps = np.linspace(-2, 2, 201)
        prices = value * np.where(steps < 0, value / lower, upper / value) ** steps
        prices[[50, 150]] = lower, upper
        degrees = 2 * ndtr(np.abs(steps) * ndtri((1 - meaning.level) / 2))
        words |= {"x_label": money_name(street), "note": Caption().subject(street)}
        return answer_charts.price_curve(prices, degrees, bounds, meaning.level, ax, **words)
    if "n_sales" in street:
        words["title"] += f" (pooled sales: {first['n_sales']:,})"
    in_classes = list(first[["lower", "value", "upper"]]) if "lower" in street else None
    pi = class_table(street, "pi")[0]
    return charts.distribution(pi, in_classes, range_name(streets), ax, **words)


def plot_predicted(
    streets: gpd.GeoDataFrame,
    model: Model | None = None,
    *,
    ax: "Axes | None" = None,
    legend: bool = True,
) -> "Axes":
    """Draw predictions against the sales, on well-sampled segments.

    They are held-out predictions where `model` or the ``held_out`` column has them, and the title
    says which.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=200)
    >>> streets = town.streets.poss.measure(landscape=town.landscape, metrics=["landscape"])
    >>> streets = streets.poss.attach(town.sales)
    >>> ax = streets.poss.plot_predicted(streets.poss.fit())
    """
    from geoposs.report import charts

    if model is not None and (held_out := model.held_out_for(streets)) is not None:
        predicted, kind = held_out, "Held-out predictions"
    elif "held_out" in streets:
        predicted, kind = streets["held_out"], "Held-out predictions"
    elif model is not None:
        predicted, kind = predict(streets, model)["predicted"], "Predictions"
    elif "predicted" in streets:
        predicted, kind = streets["predicted"], "Predictions"
    else:
        raise InputError(f"The streets have no predictions. {PREDICT_FIRST}")
    samples = samples_of(streets)
    fewest = model.scores.get("scored_from_sales", WELL_SAMPLED) if model else WELL_SAMPLED
    if not (samples.size >= fewest).any():
        fewest = 1
    rows = samples.size >= fewest
    quantile = model.settings["quantile"] if model else meaning_of(streets).quantile
    actual = sample_quantile(samples.pooled[rows], quantile)
    note = f"Segments with {fewest} or more sales on them and their neighbours"
    words = _words(streets, legend=legend, title=kind, note=note)
    classes = samples.own.shape[1]
    return charts.predicted_against_actual(predicted.to_numpy()[rows], actual, classes, ax, **words)


def plot_moran(
    streets: gpd.GeoDataFrame, column: str = "residual", *, seed: int = 0, ax: "Axes | None" = None
) -> "Axes":
    """Draw the Moran scatter of `column`. The slope of its line is Moran's I.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=200)
    >>> streets = town.streets.poss.attach(town.sales)
    >>> ax = streets.poss.plot_moran("median")
    """
    from geoposs.report import charts

    test = moran(streets, column, seed=seed)
    values = (test.y - test.y.mean()) / test.y.std()
    words = _words(streets, title=f"Moran's I = {test.I:.2f} (p = {test.p_sim:.3f})")
    name = metric_labels([column])[column]
    return charts.moran_scatter(values, test.w.sparse @ values, test.I, name, ax, **words)


def plot_clusters(
    streets: gpd.GeoDataFrame,
    *,
    column: Any = None,
    cmap: Any = None,
    ax: "Axes | None" = None,
    legend: bool = True,
) -> "Axes":
    """Map the local Moran clusters of the residuals: the ``cluster`` column, if there is one.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=200)
    >>> streets = town.streets.poss.measure(landscape=town.landscape, metrics=["landscape"])
    >>> streets = streets.poss.attach(town.sales)
    >>> ax = streets.poss.predict(streets.poss.fit()).poss.plot_clusters()
    """
    if column is None and "cluster_p" not in streets:
        streets = streets.assign(**clusters(streets))
    column = "cluster" if column is None else column
    return _map(streets, column, themes.value_theme, cmap=cmap, ax=ax, legend=legend)


def plot_shap_summary(
    streets: gpd.GeoDataFrame,
    model: Model,
    *,
    top: int = 10,
    seed: int = 0,
    ax: "Axes | None" = None,
    legend: bool = True,
) -> "Axes":
    """Draw the SHAP values of the `top` strongest metrics, with a dot per segment.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=200)
    >>> streets = town.streets.poss.measure(landscape=town.landscape, metrics=["landscape"])
    >>> streets = streets.poss.attach(town.sales)
    >>> len(streets.poss.plot_shap_summary(streets.poss.fit(), top=3).get_yticks())
    3
    """
    from geoposs.report import charts

    if top < 1:
        raise InputError(f"top must be 1 or more, got {top}.")
    shap = _shap(streets, model, None, seed)
    return charts.shap_summary(shap, streets, top, ax, **_words(streets, legend=legend))


def plot_shap_dependence(
    streets: gpd.GeoDataFrame,
    model: Model,
    metric: str | None = None,
    *,
    seed: int = 0,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw a metric's SHAP values against the metric itself; by default, the strongest one.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=200)
    >>> streets = town.streets.poss.measure(landscape=town.landscape, metrics=["landscape"])
    >>> streets = streets.poss.attach(town.sales)
    >>> ax = streets.poss.plot_shap_dependence(streets.poss.fit(), "landscape_green_distance")
    """
    from geoposs.report import charts

    shap = _shap(streets, model, metric, seed)
    metric = shap.abs().mean().idxmax() if metric is None else metric
    return charts.shap_dependence(streets[metric], shap[metric].to_numpy(), ax, **_words(streets))


def plot_shap_map(
    streets: gpd.GeoDataFrame,
    model: Model,
    metric: str | None = None,
    *,
    seed: int = 0,
    column: str | None = None,
    cmap: Any = None,
    ax: "Axes | None" = None,
    legend: bool = True,
) -> "Axes":
    """Map one metric's SHAP values or, with none named, each segment's main driver.

    Here `column` is another name for `metric`.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=200)
    >>> streets = town.streets.poss.measure(landscape=town.landscape, metrics=["landscape"])
    >>> streets = streets.poss.attach(town.sales)
    >>> ax = streets.poss.plot_shap_map(streets.poss.fit(), "landscape_green_distance")
    """
    metric = column if metric is None else metric
    shap = _shap(streets, model, metric, seed)
    lines = streets.filter(["fronted", streets.geometry.name])
    if metric is None:
        lines = lines.assign(**main_drivers(shap))
        if (theme := themes.driver_theme(lines)) is None:
            raise InputError("The model predicts one value everywhere, so nothing drives it.")
    else:
        lines = lines.assign(effect=shap[metric].to_numpy())
        title = f"{metric_labels([metric])[metric]}: effect in price classes"
        theme = themes.effect_theme(lines, "effect", title)
    return _map(lines, None, lambda *_, **__: theme, cmap=cmap, ax=ax, legend=legend)


def _map(
    streets: gpd.GeoDataFrame, column: Any, usual: Callable[..., themes.Theme | None], **look: Any
) -> "Axes":
    from geoposs.report.maps import theme_map

    shapes, column = with_column(streets, column)
    theme = chosen_theme(shapes, column, usual, Caption())
    return theme_map(shapes, theme, **_words(streets, **look))


def _words(streets: gpd.GeoDataFrame, **others: Any) -> dict[str, Any]:
    return {"credits": credits_of(streets.attrs), **others}


def _shap(streets: gpd.GeoDataFrame, model: Model, metric: str | None, seed: int) -> pd.DataFrame:
    if metric is not None and metric not in model.features:
        raise InputError(f"The model has no metric {metric!r}. Choose one of model.features.")
    return shap_of(streets, model, seed).values
