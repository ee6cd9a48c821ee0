"""The accessor's figures and its interactive map: each gathers its numbers, and has them drawn."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from geoposs.errors import InputError
from geoposs.learning.explanation import main_drivers
from geoposs.possibility import sample_quantile
from geoposs.report import charts, themes
from geoposs.report.maps import theme_map
from geoposs.report.wording import metric_labels, range_name
from geoposs.steps.model import Model
from geoposs.steps.predicting import predict, shap_of
from geoposs.streets import clusters, moran
from geoposs.streets.columns import class_table, meaning_of
from geoposs.streets.frontage import street_names
from geoposs.streets.pooling import samples_of
from geoposs.streets.samples import WELL_SAMPLED

if TYPE_CHECKING:
    pass

_PREDICT_FIRST = "Call streets.poss.predict(model) first."


def plot_value(
    streets: gpd.GeoDataFrame, *, uncertainty: bool = True, ax: Axes | None = None
) -> Axes:
    """Map each segment's value, in money if `in_money` was called, and else in price classes.

    With `uncertainty`, a segment whose range is wider is drawn thinner. Before `predict`, the map
    shows the median of the sales.
    """
    return theme_map(streets, _needed(themes.value_theme(streets)), ax, sureness=uncertainty)


def plot_uncertainty(streets: gpd.GeoDataFrame, *, ax: Axes | None = None) -> Axes:
    """Map the width of each segment's range, from ``lower`` to ``upper``."""
    return theme_map(streets, _needed(themes.uncertainty_theme(streets)), ax)


def plot_distribution(
    streets: gpd.GeoDataFrame, segment: Hashable, *, ax: Axes | None = None
) -> Axes:
    """Draw the possibility distribution of the segment with this index label, and its value."""
    rows = np.flatnonzero([segment == label for label in streets.index])
    if len(rows) != 1:
        raise InputError(
            f"{len(rows)} segments have the index label {segment!r}. Give the label of one."
        )
    street = streets.iloc[rows]
    pi, first = class_table(street, "pi")[0], street.iloc[0]
    title = street_names(street).iloc[0] or f"Segment {segment}"
    if "n_sales" in street:
        title += f" (pooled sales: {first['n_sales']:,})"
    bounds = list(first[["lower", "value", "upper"]]) if "lower" in street else None
    return charts.distribution(pi, title, bounds, range_name(streets), ax)


def plot_predicted(
    streets: gpd.GeoDataFrame, model: Model | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw predictions against the sales, on well-sampled segments.

    They are held-out predictions where `model` or the ``held_out`` column has them, and the title
    says which.
    """
    if model is not None and (held_out := model.held_out_for(streets)) is not None:
        predicted, kind = held_out, "Held-out predictions"
    elif "held_out" in streets:
        predicted, kind = streets["held_out"], "Held-out predictions"
    elif model is not None:
        predicted, kind = predict(streets, model)["predicted"], "Predictions"
    elif "predicted" in streets:
        predicted, kind = streets["predicted"], "Predictions"
    else:
        raise InputError(f"The streets have no predictions. {_PREDICT_FIRST}")
    samples = samples_of(streets)
    fewest = model.scores.get("scored_from_sales", WELL_SAMPLED) if model else WELL_SAMPLED
    if not (samples.size >= fewest).any():
        fewest = 1
    rows = samples.size >= fewest
    quantile = model.settings["quantile"] if model else meaning_of(streets).quantile
    actual = sample_quantile(samples.pooled[rows], quantile)
    title = f"{kind}, segments with {fewest}+ sales"
    classes = samples.own.shape[1]
    return charts.predicted_against_actual(predicted.to_numpy()[rows], actual, classes, title, ax)


def plot_moran(
    streets: gpd.GeoDataFrame, column: str = "residual", *, seed: int = 0, ax: Axes | None = None
) -> Axes:
    """Draw the Moran scatter of `column`. The slope of its line is Moran's I."""
    test = moran(streets, column, seed=seed)
    values = (test.y - test.y.mean()) / test.y.std()
    title = f"Moran's I = {test.I:.2f} (p = {test.p_sim:.3f})"
    name = metric_labels([column])[column]
    return charts.moran_scatter(values, test.w.sparse @ values, test.I, name, title, ax)


def plot_clusters(streets: gpd.GeoDataFrame, *, ax: Axes | None = None) -> Axes:
    """Map the local Moran clusters of the residuals: the ``cluster`` column, if there is one."""
    if "cluster_p" not in streets:
        streets = streets.assign(**clusters(streets))
    return theme_map(streets, _needed(themes.cluster_theme(streets)), ax)


def plot_shap_summary(
    streets: gpd.GeoDataFrame, model: Model, *, top: int = 10, seed: int = 0, ax: Axes | None = None
) -> Axes:
    """Draw the SHAP values of the `top` strongest metrics, with a dot per segment."""
    if top < 1:
        raise InputError(f"top must be 1 or more, got {top}.")
    return charts.shap_summary(_shap(streets, model, None, seed), streets, top, ax)


def plot_shap_dependence(
    streets: gpd.GeoDataFrame,
    model: Model,
    metric: str | None = None,
    *,
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw a metric's SHAP values against the metric itself; by default, the strongest one."""
    shap = _shap(streets, model, metric, seed)
    metric = shap.abs().mean().idxmax() if metric is None else metric
    return charts.shap_dependence(streets[metric], shap[metric].to_numpy(), ax)


def plot_shap_map(
    streets: gpd.GeoDataFrame,
    model: Model,
    metric: str | None = None,
    *,
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Map one metric's SHAP values or, with none named, each segment's main driver."""
    shap = _shap(streets, model, metric, seed)
    lines = streets[[streets.geometry.name]]
    if metric is None:
        lines = lines.assign(**main_drivers(shap))
        if (theme := themes.driver_theme(lines)) is None:
            raise InputError("The model predicts one value everywhere, so nothing drives it.")
        return theme_map(lines, theme, ax)
    lines = lines.assign(effect=shap[metric].to_numpy())
    title = f"{metric_labels([metric])[metric]}: effect in price classes"
    return theme_map(lines, themes.effect_theme(lines, "effect", title), ax)


def _shap(streets: gpd.GeoDataFrame, model: Model, metric: str | None, seed: int) -> pd.DataFrame:
    if metric is not None and metric not in model.features:
        raise InputError(f"The model has no metric {metric!r}. Choose one of model.features.")
    return shap_of(streets, model, seed).values


def _needed(theme: themes.Theme | None) -> themes.Theme:
    if theme is None:
        raise InputError(f"The streets have no values to map. {_PREDICT_FIRST}")
    return theme
