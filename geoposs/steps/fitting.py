"""Fitting a model to streets, and trying it on blocks that it has not seen."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from geoposs.errors import GeopossError, InputError, warn
from geoposs.learning.familiarity import what_was_seen
from geoposs.learning.regressor import PossibilisticRegressor, street_regressor
from geoposs.learning.storage import check_storable
from geoposs.metrics import FAMILIES, catalogue
from geoposs.possibility.measures import as_distributions
from geoposs.steps.model import Model
from geoposs.steps.training import Training
from geoposs.streets.blocks import spatial_blocks
from geoposs.streets.columns import STEPS, class_columns, class_table, our_columns
from geoposs.streets.layout import Layout, layout_for
from geoposs.streets.pooling import samples_of
from geoposs.streets.samples import Samples

# Numbers that are plainly no trait of a street.
_BOOKKEEPING = r"(?i)(.*id|source_row|index.*|layer|u|v|key|true_.*|near_edge|fronted)"

log = logging.getLogger(__name__)


def fit(
    streets: gpd.GeoDataFrame,
    *,
    features: Sequence[str] | None = None,
    method: str = "tempered",
    quantile: float = 0.5,
    estimator: BaseEstimator | None = None,
    directions: Mapping[str, int] | None = None,
    sample_weight: str | None = None,
    block_size: float | None = None,
    seed: int = 0,
    client: Any = None,
    layout: Layout | None = None,
) -> Model:
    """Learn what the metrics say about a segment's median price.

    The model is also tried on five folds of spatial blocks that share no sale with its training,
    which gives its `scores`.

    Parameters
    ----------
    features
        Columns to learn from. By default, every metric. Name your own columns here too.
    method
        How sales become labels: ``"tempered"``, ``"paper"`` (Tettamanzi et al., exactly) or
        ``"sign"``, all from the ``own_`` counts; or ``"given"``, the ``pi_`` columns as they are.
    quantile
        The target: 0.5 for the median, 0.1 for d1, 0.9 for d9.
    estimator
        A `PossibilisticRegressor` with settings of your own, or any scikit-learn regressor.
    directions
        Metrics that can only raise (1) or only lower (-1) a price.
    sample_weight
        A column of weights for the segments.
    block_size
        In metres. By default 1,000, halved until 30 blocks hold sales.
    client
        A `dask.distributed.Client` to train on.
    seed
        It sets the folds of the blocks, and the rows and columns that each tree sees.
    layout
        The `Layout` of these streets, which spares working it out again.

    Examples
    --------
    >>> import geoposs
    >>> town = geoposs.simulate_town(size=300)
    >>> streets = town.streets.poss.measure(**town.layers, metrics=["landscape"])
    >>> model = streets.poss.attach(town.sales).poss.fit(seed=0)
    >>> model.scores["rmsd"] < model.scores["baseline_rmsd"]
    True
    """
    layout = layout_for(streets, layout)
    if features is None:
        _mention_own_columns(streets)
    frame = feature_frame(streets, features)
    given = as_distributions(class_table(streets, "pi")) if method == "given" else None
    if given is not None and not class_columns(streets, "own"):
        samples = Samples(np.zeros(given.shape, np.int32), layout.adjacency)
    else:
        samples = samples_of(streets, layout)
    has_label = samples.size > 0 if given is None else given.min(axis=1) < 1
    if not has_label.any():
        raise InputError("None of these segments has a sale, so there is nothing to learn from.")

    # Sorted by place, the rows meet the same random draws however they arrived.
    order = layout.order
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(float), np.float32))  # as it is learned
    frame, samples, has_label = frame.iloc[order], samples.take(order), has_label[order]
    blocks, block_size = spatial_blocks(layout.centres[order], has_label, block_size)
    training = Training(
        frame=frame,
        blocks=blocks,
        regressor=_regressor(estimator, method, int(has_label.sum()), directions, seed),
        is_default=estimator is None,
        method=method,
        quantile=quantile,
        weight=None if sample_weight is None else _weights(streets, sample_weight)[order],
        given=None if given is None else given[order],
        client=client,
    )
    log.info("Training on %s segments", f"{has_label.sum():,}")
    regressor, held_out = training.fit_and_test(samples, has_label, np.random.default_rng(seed))
    predicted = None
    if held_out is not None:
        predicted = pd.Series(held_out.predicted[np.argsort(order)], streets.index, name="held_out")
    attached = streets.attrs.get("attach", {})
    edges = streets.attrs.get("measure", {}).get("near_edge", {})
    return Model(
        regressor=regressor,
        seen=what_was_seen(regressor, training.frame[has_label]),
        settings={
            "method": method,
            "quantile": quantile,
            "per_area": attached.get("per_area"),
            "adjusted": attached.get("adjust"),
            "corrected_edges": edges.get("corrected", True),
            "dwelling_type": attached.get("dwelling_type"),
            "segments": int(has_label.sum()),
            "block_size": block_size,
            "seed": seed,
            "mean_prediction": float(regressor.predict(frame).mean()),
            "learner": " ".join(repr(regressor).split()),
        },
        scores={} if held_out is None else held_out.scores(samples, quantile),
        held_out=predicted,
    )


def metric_names(columns: Iterable[str]) -> list[str]:
    """The metrics among `columns`, in an order that does not depend on theirs."""
    prefixes = tuple(f"{family}_" for family in FAMILIES)
    names, place = [name for name in columns if str(name).startswith(prefixes)], _catalogue_order()
    return sorted(names, key=lambda name: (place.get(name, len(place)), name))


@cache
def _catalogue_order() -> dict[str, int]:
    return {name: position for position, name in enumerate(catalogue().index)}


def _mention_own_columns(streets: gpd.GeoDataFrame) -> None:
    known = {*metric_names(streets.columns), *our_columns(streets)}
    numeric = [name for name, kind in streets.dtypes.items() if kind.kind in "iuf"]
    own = [str(n) for n in numeric if n not in known and not re.fullmatch(_BOOKKEEPING, str(n))]
    if own and metric_names(streets.columns):
        warn(
            f"Only the metrics are learned from, and not your columns {', '.join(own[:8])}. To "
            "include one, list it with the metrics in features=[...] (--feature), or start its "
            f"name with a family, as in landscape_{own[0]}."
        )


def feature_frame(streets: gpd.GeoDataFrame, features: Sequence[str] | None) -> pd.DataFrame:
    """The named columns, or every metric."""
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
    if taken := set(names) & {*STEPS["predict"].columns.split()} - {*our_columns(streets)}:
        raise InputError(f"`predict` adds a column called {min(taken)!r}. Rename your feature.")
    return pd.DataFrame(streets, copy=False)[names]


def _weights(streets: gpd.GeoDataFrame, column: str) -> np.ndarray:
    if not isinstance(column, str) or column not in streets.select_dtypes("number"):
        raise InputError("sample_weight must be the name of a numeric column of the streets.")
    return streets[column].to_numpy(float, na_value=np.nan)


def _regressor(
    estimator: BaseEstimator | None,
    method: str,
    labels: int,
    directions: Mapping[str, int] | None,
    seed: int,
) -> PossibilisticRegressor:
    """The learner, with the options of `fit` applied, so that none is recorded and ignored."""
    if estimator is None:
        regressor = street_regressor(labels)
    elif isinstance(estimator, PossibilisticRegressor):
        regressor = clone(estimator)
    else:
        regressor = PossibilisticRegressor(estimator)
    if regressor.random_state in (0, None):
        regressor.set_params(random_state=seed)
    elif seed not in (0, regressor.random_state):
        warn("The estimator keeps its own random_state, so `seed` only deals out the blocks.")
    if method == "paper":
        regressor.set_params(smooth=False)
    if directions:
        regressor.set_params(monotone_constraints=dict(directions))
    try:
        check_storable(regressor)
    except GeopossError as error:
        warn(f"This model can be used, but not saved. {error}")
    return regressor
