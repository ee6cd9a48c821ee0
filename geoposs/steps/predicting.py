"""Applying a model to streets: predictions and explanations."""

from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np

from geoposs.errors import InputError
from geoposs.learning.explanation import contributions
from geoposs.learning.familiarity import first_unfamiliar
from geoposs.possibility import sample_quantile
from geoposs.steps.model import Model
from geoposs.streets.columns import class_columns, with_results
from geoposs.streets.layout import Layout, layout_for
from geoposs.streets.pooling import samples_of

if TYPE_CHECKING:
    import shap


def predict(
    streets: gpd.GeoDataFrame, model: Model, *, layout: Layout | None = None
) -> gpd.GeoDataFrame:
    """Give every segment, with sales or without, the price class that its metrics suggest.

    Adds ``predicted``; ``residual``, the median of the sales less that; and ``unfamiliar``, set
    where a metric that matters (``unfamiliar_metric``) is outside what the model has seen.
    Clusters of earlier residuals are dropped. For money and ranges, use `value`.

    Give the `layout` of these streets to spare working it out again.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=300)
    >>> streets = town.streets.poss.measure(**town.layers, metrics=["landscape"])
    >>> streets = streets.poss.attach(town.sales)
    >>> predicted = streets.poss.predict(streets.poss.fit())
    >>> bool(predicted["predicted"].corr(predicted["median"]) > 0.5)
    True
    """
    _check_ranked_alike(streets, model)
    return with_predictions(streets, layout_for(streets, layout), model)


def with_predictions(streets: gpd.GeoDataFrame, layout: Layout, model: Model) -> gpd.GeoDataFrame:
    quantile, predicted = model.settings["quantile"], model.predict(streets)
    observed = np.full(len(streets), np.nan)
    if quantile == 0.5 and "median" in streets and class_columns(streets, "pi"):
        observed = streets["median"].to_numpy(float, na_value=np.nan)
    elif class_columns(streets, "own"):
        observed = sample_quantile(samples_of(streets, layout).pooled, quantile)
    culprit = first_unfamiliar(model.regressor, model.seen, streets)
    columns = {
        "predicted": predicted,
        "residual": observed - predicted,
        "unfamiliar": culprit.astype(bool),
        "unfamiliar_metric": culprit,
    }
    result = with_results(streets, "predict", columns)
    result.attrs["predict"] = {"quantile": quantile}
    return result


def explain(streets: gpd.GeoDataFrame, model: Model, *, seed: int = 0) -> "shap.Explanation":
    """Split each segment's ``predicted`` into a baseline and one SHAP value per metric.

    Rows are in the order of `streets`. The values are exact for XGBoost, and sampled with `seed`
    for other learners. They show a metric's importance to the model, in which it may be a mere
    stand-in for location: `Valuation.drivers` tests for that.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=300)
    >>> streets = town.streets.poss.measure(**town.layers, metrics=["fabric_height"])
    >>> streets.poss.explain(streets.poss.attach(town.sales).poss.fit()).feature_names
    ['fabric_height']
    """
    import shap

    values, baseline = contributions(model.regressor, streets, seed=seed)
    return shap.Explanation(
        values.to_numpy(copy=True),
        base_values=np.full(len(streets), baseline),
        data=model.regressor.encoding_.matrix(streets),
        feature_names=model.features,
    )


def _check_ranked_alike(streets: gpd.GeoDataFrame, model: Model) -> None:
    """Residuals mean nothing if the sales were ranked otherwise than the model's own."""
    if (classes := len(class_columns(streets, "own"))) not in (0, model.classes):
        raise InputError(
            f"The model has {model.classes} price classes and the streets have {classes}. "
            f"Attach the sales with classes={model.classes}."
        )
    attached, learned = streets.attrs.get("attach", {}), model.settings
    adjusted, per_area = attached.get("adjust"), attached.get("per_area")
    if {adjusted, learned.get("adjusted")} == {True, False}:
        raise InputError(
            f"The model learned from {'raw' if adjusted else 'adjusted'} prices, and the "
            f"streets hold the other kind. Attach the sales with adjust={not adjusted}."
        )
    # Adjusted to one home, whole prices and prices per area rank alike.
    if not adjusted and {per_area, learned.get("per_area")} == {True, False}:
        raise InputError(
            f"The model learned from {'whole prices' if per_area else 'prices per area'}, "
            "and the streets hold the other kind. "
            f"Attach the sales with per_area={not per_area}."
        )
