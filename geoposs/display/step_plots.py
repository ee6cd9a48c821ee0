"""The figures of the paper's steps, in price classes.

Each takes `ax`, and the `language` and `options` that `Valuation.plot` describes.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Unpack

import geopandas as gpd
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from geoposs.display.answers.kinds import profiles_chart
from geoposs.display.figures import charts
from geoposs.display.figures.choosing import chosen_legend, segment_named, with_column
from geoposs.display.figures.maps import draw_map
from geoposs.display.figures.style import Options, Style
from geoposs.display.street_legends import effect_legend, importance_legend
from geoposs.display.wording import Caption, credits_of, metric_labels
from geoposs.errors import InputError
from geoposs.language import in_language, say
from geoposs.learning.explanation import contributions
from geoposs.metrics.kinds import profiles
from geoposs.possibility import sample_quantile
from geoposs.steps.model import Model
from geoposs.streets import clusters, moran
from geoposs.streets.columns import class_table
from geoposs.streets.layout import Layout
from geoposs.streets.pooling import samples_of
from geoposs.streets.samples import WELL_SAMPLED


@in_language
def plot_distribution(
    streets: gpd.GeoDataFrame,
    segment: Hashable,
    *,
    ax: Axes | None = None,
    legend: bool = True,
    language: str | None = None,
    **options: Unpack[Options],
) -> Axes:
    """Draw the possibility distribution over the classes, for the segment with this index label.

    For its distribution in money, use ``valuation.plot(segment=...)``.

    `ax`, `legend`, `language` and the other `options` are as in `Valuation.plot`.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=200)
    >>> streets = town.streets.poss.attach(town.sales)
    >>> streets.poss.plot_distribution(0).get_ylabel()
    'Possibility'
    """
    street, title = segment_named(streets, segment)
    pi = class_table(street, "pi")[0]
    if "n_sales" in street:
        title += " " + say("(pooled sales: {sales:,})", sales=street["n_sales"].iloc[0])
    return charts.distribution(pi, title=title, **_look(streets, ax, options, legend=legend))


@in_language
def plot_predicted(
    streets: gpd.GeoDataFrame,
    model: Model | None = None,
    *,
    ax: Axes | None = None,
    legend: bool = True,
    language: str | None = None,
    **options: Unpack[Options],
) -> Axes:
    """Draw predictions against the sales, on well-sampled segments.

    They are held-out predictions where `model` or the ``held_out`` column has them, and the title
    says which.

    `ax`, `legend`, `language` and the other `options` are as in `Valuation.plot`.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=200)
    >>> streets = town.streets.poss.measure(landscape=town.landscape, metrics=["landscape"])
    >>> streets = streets.poss.attach(town.sales)
    >>> ax = streets.poss.plot_predicted(streets.poss.fit())
    """
    if model is not None and (held_out := model.held_out_for(streets)) is not None:
        predicted, kind = held_out, say("Held-out predictions")
    elif "held_out" in streets:
        predicted, kind = streets["held_out"], say("Held-out predictions")
    elif model is not None:
        predicted, kind = pd.Series(model.predict(streets)), say("Predictions")
    elif "predicted" in streets:
        predicted, kind = streets["predicted"], say("Predictions")
    else:
        raise InputError("The streets have no predictions. Call streets.poss.predict(model) first.")
    samples = samples_of(streets, Layout(streets))
    fewest = model.scores.get("scored_from_sales", WELL_SAMPLED) if model else WELL_SAMPLED
    if not (samples.size >= fewest).any():
        fewest = 1
    rows = samples.size >= fewest
    quantile = (model.settings if model else streets.attrs.get("predict", {})).get("quantile", 0.5)
    actual = sample_quantile(samples.pooled[rows], quantile)
    note = say("Segments with {fewest} or more sales on them and their neighbours", fewest=fewest)
    words = _look(streets, ax, options, legend=legend)
    words |= {"title": kind, "note": note}
    classes = samples.own.shape[1]
    return charts.predicted_against_actual(predicted.to_numpy()[rows], actual, classes, **words)


@in_language
def plot_moran(
    streets: gpd.GeoDataFrame,
    column: str = "residual",
    *,
    seed: int = 0,
    ax: Axes | None = None,
    language: str | None = None,
    **options: Unpack[Options],
) -> Axes:
    """Draw the Moran scatter of `column`. The slope of its line is Moran's I.

    The title has the one p-value of `moran`, which for pooled sales is that of shuffled sales.

    The `seed` sets its shuffles. `ax`, `language` and the other `options` are as in
    `Valuation.plot`.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=200)
    >>> streets = town.streets.poss.attach(town.sales)
    >>> ax = streets.poss.plot_moran("median")
    """
    test = moran(streets, column, seed=seed)
    values = (test.y - test.y.mean()) / test.y.std()
    title = say("Moran's I = {i:.2f} (p = {p:.3f})", i=test.I, p=test.p_sim)
    note = (
        say("With the sales shuffled among the segments, I is {i:z.2f} on average", i=test.EI_sim)
        if np.isnan(test.p_norm)
        else say(
            "With the values shuffled among the segments, I is {i:z.2f} on average", i=test.EI_sim
        )
    )
    name = metric_labels([column])[column]
    if column == "residual" and "held_out" in streets:
        name = say("Fitted residual")
        note += "\n" + say("Fitted residuals flatter a model, so the summary tests held-out ones")
    words = _look(streets, ax, options)
    words |= {"title": title, "note": note}
    return charts.moran_scatter(values, test.w.sparse @ values, test.I, name, **words)


@in_language
def plot_clusters(
    streets: gpd.GeoDataFrame,
    *,
    column: Any = None,
    cmap: Any = None,
    ax: Axes | None = None,
    legend: bool = True,
    language: str | None = None,
    **options: Unpack[Options],
) -> Axes:
    """Map the local Moran clusters of the residuals: the ``cluster`` column, if there is one.

    `ax`, `cmap`, `legend`, `language` and the other `options` are as in `Valuation.plot`.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=200)
    >>> streets = town.streets.poss.measure(landscape=town.landscape, metrics=["landscape"])
    >>> streets = streets.poss.attach(town.sales)
    >>> ax = streets.poss.predict(streets.poss.fit()).poss.plot_clusters()
    """
    if column is None and "cluster_p" not in streets:
        streets = streets.assign(**clusters(streets))
    shapes, column = with_column(streets, "cluster" if column is None else column)
    look = _look(streets, ax, options, cmap=cmap, legend=legend)
    return draw_map(shapes, chosen_legend(shapes, column, Caption()), **look)


@in_language
def plot_shap_summary(
    streets: gpd.GeoDataFrame,
    model: Model,
    *,
    top: int = 10,
    seed: int = 0,
    ax: Axes | None = None,
    legend: bool = True,
    language: str | None = None,
    **options: Unpack[Options],
) -> Axes:
    """Draw the SHAP values of the `top` strongest metrics, with a dot per segment.

    `model` and `seed` are as in `explain`. `ax`, `legend`, `language` and the other `options` are
    as in `Valuation.plot`.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=200)
    >>> streets = town.streets.poss.measure(landscape=town.landscape, metrics=["landscape"])
    >>> streets = streets.poss.attach(town.sales)
    >>> len(streets.poss.plot_shap_summary(streets.poss.fit(), top=3).get_yticks())
    3
    """
    if top < 1:
        raise InputError(f"top must be 1 or more, got {top}.")
    shap = _shap(streets, model, None, seed)
    return charts.shap_summary(shap, streets, top, **_look(streets, ax, options, legend=legend))


@in_language
def plot_shap_dependence(
    streets: gpd.GeoDataFrame,
    model: Model,
    metric: str | None = None,
    *,
    seed: int = 0,
    ax: Axes | None = None,
    language: str | None = None,
    **options: Unpack[Options],
) -> Axes:
    """Draw a metric's SHAP values against the metric itself; by default, the strongest one.

    `model` and `seed` are as in `explain`. `ax`, `language` and the other `options` are as in
    `Valuation.plot`.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=200)
    >>> streets = town.streets.poss.measure(landscape=town.landscape, metrics=["landscape"])
    >>> streets = streets.poss.attach(town.sales)
    >>> ax = streets.poss.plot_shap_dependence(streets.poss.fit(), "landscape_green_distance")
    """
    shap = _shap(streets, model, metric, seed)
    metric = shap.abs().mean().idxmax() if metric is None else metric
    look = _look(streets, ax, options)
    return charts.shap_dependence(streets[metric], shap[metric].to_numpy(), **look)


@in_language
def plot_shap_map(
    streets: gpd.GeoDataFrame,
    model: Model,
    metric: str | None = None,
    *,
    seed: int = 0,
    column: str | None = None,
    cmap: Any = None,
    ax: Axes | None = None,
    legend: bool = True,
    language: str | None = None,
    **options: Unpack[Options],
) -> Axes:
    """Map one metric's SHAP values or, with none named, each segment's most important metric.

    Here `column` is another name for `metric`.

    `model` and `seed` are as in `explain`. `ax`, `cmap`, `legend`, `language` and the other
    `options` are as in `Valuation.plot`.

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
        size = shap.abs()
        lines = lines.assign(metric=size.idxmax(axis=1).where(size.max(axis=1) > 0).array)
        if (colours := importance_legend(lines)) is None:
            raise InputError("The model predicts one value everywhere, so no metric matters to it.")
    else:
        lines = lines.assign(effect=shap[metric].to_numpy())
        title = say("{label}: effect in price classes", label=metric_labels([metric])[metric])
        colours = effect_legend(lines, "effect", title)
    return draw_map(lines, colours, **_look(streets, ax, options, cmap=cmap, legend=legend))


@in_language
def plot_profiles(
    streets: gpd.GeoDataFrame,
    kinds: pd.DataFrame | pd.Series,
    columns: Sequence[str] | None = None,
    *,
    cmap: Any = None,
    ax: Axes | None = None,
    legend: bool = True,
    language: str | None = None,
    **options: Unpack[Options],
) -> Axes:
    """Draw the table of `profiles`, with each median coloured by its rank in the city.

    `kinds` and `columns` are as in `profiles`. `ax`, `cmap`, `legend`, `language` and the other
    `options` are as in `Valuation.plot`.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=300)
    >>> streets = town.streets.poss.measure(buildings=town.buildings)
    >>> len(streets.poss.plot_profiles(streets.poss.types(3)).get_xticks())
    4
    """
    look = _look(streets, ax, options, cmap=cmap, legend=legend)
    return profiles_chart(profiles(streets, kinds, columns), streets, Caption(), None, **look)


def _look(
    streets: gpd.GeoDataFrame, ax: Axes | None, options: Mapping[str, Any], **more: Any
) -> dict[str, Any]:
    style = Style.of(options, **more)
    return {"ax": style.axes(ax), "credits": credits_of(streets.attrs), "style": style}


def _shap(streets: gpd.GeoDataFrame, model: Model, metric: str | None, seed: int) -> pd.DataFrame:
    if metric is not None and metric not in model.features:
        raise InputError(f"The model has no metric {metric!r}. Choose one of model.features.")
    return contributions(model.regressor, streets, seed=seed)[0]
