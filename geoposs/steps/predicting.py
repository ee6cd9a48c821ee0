"""Applying a model to streets: predictions, bounds and explanations."""

from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np

from geoposs.errors import InputError
from geoposs.learning.explanation import contributions
from geoposs.learning.familiarity import first_unfamiliar
from geoposs.possibility import sample_quantile
from geoposs.steps.evidence import estimates
from geoposs.steps.model import Model
from geoposs.streets.adjacency import centres, touching
from geoposs.streets.pooling import class_columns, samples_of, with_columns
from geoposs.streets.rings import Rings
from geoposs.streets.samples import Samples

if TYPE_CHECKING:
    import shap


def predict(streets: gpd.GeoDataFrame, model: Model, *, level: float = 0.9) -> gpd.GeoDataFrame:
    """Value every segment, with sales or without, on the scale of the price classes.

    Adds ``predicted``, which the metrics alone explain; ``residual``, the median less that;
    ``value``, the best estimate, which joins it with the sales on and near the segment;
    ``lower`` and ``upper``, which hold the median with probability `level`; and ``unfamiliar``,
    set where a metric that matters (``unfamiliar_metric``) is outside what the model has seen.
    """
    predicted = model.predict(streets)
    samples, quantile = _samples(streets, model), model.settings["quantile"]
    if quantile == 0.5 and "median" in streets:
        observed = streets["median"].to_numpy(float, na_value=np.nan)
    else:
        observed = sample_quantile(samples.pooled, quantile)
    columns: dict[str, Any] = {"predicted": predicted, "residual": observed - predicted}
    if model.calibration is not None:
        rings = Rings(samples, centres(streets))
        columns |= estimates(model.calibration, rings, samples, predicted, quantile, level)
    culprit = first_unfamiliar(model.regressor, model.seen, streets)
    columns |= {"unfamiliar": culprit.astype(bool), "unfamiliar_metric": culprit}
    result = with_columns(streets, columns)
    result.attrs["predict"] = {"level": level, "quantile": quantile}
    return result


def explain(streets: gpd.GeoDataFrame, model: Model, *, seed: int = 0) -> "shap.Explanation":
    """Split each segment's ``predicted`` into a baseline and one SHAP value per metric.

    Rows are in the order of `streets`. The values are exact for XGBoost, and sampled with `seed`
    for other learners.
    """
    import shap

    values, baseline = contributions(model.regressor, streets, seed=seed)
    return shap.Explanation(
        values.to_numpy(),
        base_values=np.full(len(streets), baseline),
        data=model.regressor.encoding_.matrix(streets),
        feature_names=model.features,
    )


def _samples(streets: gpd.GeoDataFrame, model: Model) -> Samples:
    classes = len(class_columns(streets, "own"))
    if not classes:
        return Samples(np.zeros((len(streets), model.classes), np.int32), touching(streets))
    if classes != model.classes:
        raise InputError(
            f"The model has {model.classes} price classes and the streets have {classes}. "
            f"Attach the sales with classes={model.classes}."
        )
    return samples_of(streets)
