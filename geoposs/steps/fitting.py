"""Fitting a model to streets, and trying it on blocks that it has not seen."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from geoposs.errors import InputError
from geoposs.learning.familiarity import what_was_seen
from geoposs.learning.regressor import PossibilisticRegressor, street_regressor
from geoposs.metrics import FAMILIES
from geoposs.possibility.measures import as_distributions
from geoposs.steps.model import Model
from geoposs.steps.training import Training
from geoposs.streets.adjacency import centres, spatial_order, touching
from geoposs.streets.blocks import spatial_blocks
from geoposs.streets.pooling import class_columns, class_table, samples_of
from geoposs.streets.rings import Rings
from geoposs.streets.samples import Samples

log = logging.getLogger(__name__)


def fit(
    streets: gpd.GeoDataFrame,
    *,
    features: Sequence[str] | None = None,
    method: str = "tempered",
    quantile: float = 0.5,
    estimator: BaseEstimator | None = None,
    sample_weight: str | None = None,
    block_size: float | None = None,
    seed: int = 0,
    client: Any = None,
) -> Model:
    """Learn what the metrics say about a segment's median price.

    The model is also tried on five folds of spatial blocks that share no sale with its training,
    which gives its `scores` and calibrates the bounds of `predict`.

    Parameters
    ----------
    features
        Columns to learn from. By default, every metric.
    method
        How sales become labels: ``"tempered"``, ``"paper"`` (Tettamanzi et al., exactly) or
        ``"sign"``, all from the ``own_`` counts; or ``"given"``, the ``pi_`` columns as they are.
    quantile
        The target: 0.5 for the median, 0.1 for d1, 0.9 for d9.
    estimator
        A `PossibilisticRegressor` with settings of your own, or any scikit-learn regressor.
    sample_weight
        A column of weights for the segments.
    block_size
        In metres. By default 1,000, halved until 30 blocks hold sales.
    client
        A `dask.distributed.Client` to train on.
    """
    frame = feature_frame(streets, features)
    given = as_distributions(class_table(streets, "pi")) if method == "given" else None
    if given is not None and not class_columns(streets, "own"):
        samples = Samples(np.zeros(given.shape, np.int32), touching(streets))
    else:
        samples = samples_of(streets)
    has_label = samples.size > 0 if given is None else given.min(axis=1) < 1
    if not has_label.any():
        raise InputError("None of these segments has a sale, so there is nothing to learn from.")

    # Sorted by place, the rows meet the same random draws however they arrived.
    xy = centres(streets)
    order = spatial_order(xy)
    frame, samples, has_label = frame.iloc[order], samples.take(order), has_label[order]
    blocks, block_size = spatial_blocks(xy[order], has_label, block_size)
    training = Training(
        frame=frame,
        blocks=blocks,
        rings=Rings(samples, xy[order]),
        regressor=_regressor(estimator, method, int(has_label.sum()), seed),
        method=method,
        quantile=quantile,
        weight=None if sample_weight is None else _weights(streets, sample_weight)[order],
        given=None if given is None else given[order],
        client=client,
    )
    log.info("Training on %s segments", f"{has_label.sum():,}")
    regressor = training.fit(samples, has_label)
    held_out = calibration = None
    if samples.own.any():
        held_out, calibration = training.validate(samples, np.random.default_rng(seed))
    return Model(
        regressor=regressor,
        calibration=calibration,
        seen=what_was_seen(regressor, training.frame[has_label]),
        settings={
            "method": method,
            "quantile": quantile,
            "segments": int(has_label.sum()),
            "block_size": block_size,
            "seed": seed,
            "mean_prediction": float(regressor.predict(frame).mean()),
            "learner": " ".join(repr(training.regressor).split()),
        },
        scores={} if held_out is None else held_out.scores(samples, quantile),
        held_out=None
        if held_out is None
        else pd.Series(held_out.predicted[np.argsort(order)], streets.index, name="held_out"),
    )


def metric_names(columns: Iterable[str]) -> list[str]:
    prefixes = tuple(f"{family}_" for family in FAMILIES)
    return [name for name in columns if str(name).startswith(prefixes)]


def feature_frame(streets: gpd.GeoDataFrame, features: Sequence[str] | None) -> pd.DataFrame:
    """The named columns, or every metric, with numbers in the precision that XGBoost uses."""
    if features is None:
        features = metric_names(streets.columns)
    names = [features] if isinstance(features, str) else list(features)
    if not names:
        raise InputError(
            "The streets have no metrics to learn from. Call streets.poss.measure() first, "
            "or name columns of your own with features=[...]."
        )
    if absent := [name for name in names if name not in streets.columns]:
        raise InputError(f"The streets have no column {absent}. Check the names in `features`.")
    frame = pd.DataFrame(streets[names])
    return frame.astype(dict.fromkeys(frame.select_dtypes("float64").columns, np.float32))


def _weights(streets: gpd.GeoDataFrame, column: str) -> np.ndarray:
    if not isinstance(column, str) or column not in streets.select_dtypes("number"):
        raise InputError("sample_weight must be the name of a numeric column of the streets.")
    return streets[column].to_numpy(float, na_value=np.nan)


def _regressor(
    estimator: BaseEstimator | None, method: str, labels: int, seed: int
) -> PossibilisticRegressor:
    if isinstance(estimator, PossibilisticRegressor):
        return estimator
    if estimator is not None:
        return PossibilisticRegressor(estimator, random_state=seed)
    return street_regressor(labels, smooth=method != "paper", random_state=seed)
