"""Applying a model to streets: predictions, bounds and explanations."""

import hashlib
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import geopandas as gpd
import numpy as np

from geoposs.errors import InputError
from geoposs.learning.explanation import Contributions, contributions
from geoposs.learning.familiarity import first_unfamiliar
from geoposs.market.distributions import check_level
from geoposs.possibility import sample_quantile
from geoposs.steps.calibration import to_classes, to_scores
from geoposs.steps.model import Model
from geoposs.streets.columns import class_columns, meaning_of, with_results
from geoposs.streets.layout import layout_of
from geoposs.streets.pooling import samples_of
from geoposs.streets.samples import Samples

if TYPE_CHECKING:
    import shap

_last_explained: WeakKeyDictionary[Model, tuple[bytes, Contributions]] = WeakKeyDictionary()


def predict(streets: gpd.GeoDataFrame, model: Model, *, level: float = 0.9) -> gpd.GeoDataFrame:
    """Value every segment, with sales or without, on the scale of the price classes.

    Adds ``predicted``, which the metrics alone explain; ``residual``, the median less that;
    ``value``, the best estimate, which joins it with the sales on and near the segment;
    ``lower`` and ``upper``, which hold the median with probability `level`; and ``unfamiliar``,
    set where a metric that matters (``unfamiliar_metric``) is outside what the model has seen.
    Money and clusters from an earlier prediction are dropped.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=300)
    >>> streets = town.streets.poss.measure(**town.layers, metrics=["landscape"])
    >>> streets = streets.poss.attach(town.sales)
    >>> valued = streets.poss.predict(streets.poss.fit())
    >>> bool(valued.eval("lower <= value <= upper").all())
    True
    """
    check_level(level)
    layout, bounds = layout_of(streets), None
    predicted, samples = model.predict(streets), _samples(streets, model)
    if model.calibration is not None:
        prior, quantile = to_scores(predicted, model.classes), model.settings["quantile"]
        scores = model.calibration.bounds(layout, samples, prior, quantile, level)
        bounds = to_classes(scores, model.classes)
    return with_predictions(streets, model, predicted, bounds, level)


def with_predictions(
    streets: gpd.GeoDataFrame,
    model: Model,
    predicted: np.ndarray,
    bounds: np.ndarray | None,
    level: float,
) -> gpd.GeoDataFrame:
    """Add the columns of `predict`. `bounds` has a row each for value, lower and upper."""
    quantile = model.settings["quantile"]
    if quantile == 0.5 and "median" in streets and class_columns(streets, "pi"):
        observed = streets["median"].to_numpy(float, na_value=np.nan)
    else:
        observed = sample_quantile(_samples(streets, model).pooled, quantile)
    columns: dict[str, Any] = {"predicted": predicted, "residual": observed - predicted}
    if bounds is not None:
        columns |= dict(zip(("value", "lower", "upper"), bounds, strict=True))
    culprit = first_unfamiliar(model.regressor, model.seen, streets)
    columns |= {"unfamiliar": culprit.astype(bool), "unfamiliar_metric": culprit}
    columns |= {"bounds_level": level, "target_quantile": quantile}
    result = with_results(streets, "predict", columns)
    result.attrs["predict"] = {"level": level, "quantile": quantile}
    return result


def explain(streets: gpd.GeoDataFrame, model: Model, *, seed: int = 0) -> "shap.Explanation":
    """Split each segment's ``predicted`` into a baseline and one SHAP value per metric.

    Rows are in the order of `streets`. The values are exact for XGBoost, and sampled with `seed`
    for other learners. They show what the model leans on, which may be a mere stand-in for
    location: `Valuation.drivers` tests for that.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=300)
    >>> streets = town.streets.poss.measure(**town.layers, metrics=["fabric_height"])
    >>> streets.poss.explain(streets.poss.attach(town.sales).poss.fit()).feature_names
    ['fabric_height']
    """
    import shap

    values, baseline = shap_of(streets, model, seed)
    return shap.Explanation(
        values.to_numpy(copy=True),
        base_values=np.full(len(streets), baseline),
        data=model.regressor.encoding_.matrix(streets),
        feature_names=model.features,
    )


def shap_of(streets: gpd.GeoDataFrame, model: Model, seed: int) -> Contributions:
    """The SHAP values. A model remembers its last ones, so that many figures cost one pass."""
    matrix = np.ascontiguousarray(model.regressor.encoding_.matrix(streets))
    key = hashlib.sha1(matrix.data, usedforsecurity=False).digest() + str(seed).encode()
    if _last_explained.get(model, [None])[0] != key:
        _last_explained[model] = key, contributions(model.regressor, streets, seed=seed)
    values, baseline = _last_explained[model][1]
    return Contributions(values.set_axis(streets.index), baseline)


def _samples(streets: gpd.GeoDataFrame, model: Model) -> Samples:
    classes = len(class_columns(streets, "own"))
    if not classes:
        no_sales = np.zeros((len(streets), model.classes), np.int32)
        return Samples(no_sales, layout_of(streets).adjacency)
    if classes != model.classes:
        raise InputError(
            f"The model has {model.classes} price classes and the streets have {classes}. "
            f"Attach the sales with classes={model.classes}."
        )
    meaning, learned = meaning_of(streets), model.settings
    if meaning.adjusted != learned.get("adjusted", False):
        raise InputError(
            f"The model learned from {'raw' if meaning.adjusted else 'adjusted'} prices, and the "
            f"streets hold the other kind. Attach the sales with adjust={not meaning.adjusted}."
        )
    # Adjusted to one home, whole prices and prices per area rank alike.
    if not meaning.adjusted and {meaning.per_area, learned.get("per_area")} == {True, False}:
        raise InputError(
            f"The model learned from {'whole prices' if meaning.per_area else 'prices per area'}, "
            "and the streets hold the other kind. "
            f"Attach the sales with per_area={not meaning.per_area}."
        )
    return samples_of(streets)
