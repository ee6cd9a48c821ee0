"""What the form of a street adds to its value: the metrics' curves, shrunk by cross-validation.

The curves are a Bayesian model average, which uses no verdict and is never shown as an effect.
Location has no free surface here, since a metric that only stands in for it still predicts.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from geoposs.market.effects.averaging import averaged
from geoposs.market.effects.curves import numbers
from geoposs.market.effects.evidence import Evidence
from geoposs.market.effects.fitting import weighed
from geoposs.market.effects.sample import Sample
from geoposs.market.effects.shapes import between
from geoposs.market.shrinkage import garrote

# Runs of so many neighbouring sold segments are held out together, in three folds.
_FOLDS, _RUN = 3, 133
# With fewer standard errors than this, curves did more harm than good in unsold districts.
_THRESHOLD = 2.5


class Form(NamedTuple):
    """What form adds to each segment's log price, and draws (segment, draw) of its error."""

    added: np.ndarray
    errors: np.ndarray | None = None


def fit_form(
    metrics: pd.DataFrame,
    xy: np.ndarray,
    sales: pd.DataFrame,
    directions: Mapping[str, int],
    slope_of: Callable[[np.ndarray], tuple[float, float]],
    draws: int,
    rng: np.random.Generator,
) -> Form:
    """The first three arguments are those of `Sample.of`.

    Curves that never saw a segment are tried on it. `slope_of` says how much of what they foretell
    is borne out beside the field, with a standard error, and the curves are shrunk accordingly.
    """
    sample = Sample.of(metrics, xy, sales)
    if not sample.values:
        return Form(np.zeros(len(metrics)))
    maps, _, evidence, _ = weighed(sample, directions, is_free=False)

    by_label = metrics.index.argsort()

    def on_segments(heights: np.ndarray) -> np.ndarray:
        added = np.zeros((len(metrics), heights.shape[2]), heights.dtype)
        for name, axis, each in zip(sample.values, evidence.axes, heights, strict=True):
            known, left, onward = between(axis.knots, numbers(metrics[name]))
            onward = onward.astype(heights.dtype)[:, None]
            curve = each[left] * (1 - onward) + each[left + 1] * onward
            added[known] += curve - curve.mean(axis=0, dtype=float)
        return added[by_label]

    average = averaged(evidence)
    added = on_segments(average.heights()[..., None])[:, 0]
    added -= added[sample.rows].mean()
    unseen, count = added.copy(), len(sample.rows)
    fold = np.arange(count) // min(_RUN, -(-count // _FOLDS)) % _FOLDS
    for number in range(_FOLDS):
        shown = fold != number
        others = evidence.maps[..., shown], evidence.price[shown], evidence.signs, evidence.widening
        heights = averaged(Evidence(evidence.axes, *others)).heights()
        foretold = np.tensordot(heights.astype(np.float32), maps)
        unseen[sample.rows[~shown]] = (foretold - foretold.mean())[~shown]

    slope, error = slope_of(unseen)
    if not (kept := garrote(slope, error, _THRESHOLD)):
        return Form(np.zeros(len(metrics)))
    # Curves from two thirds of the sales err more than the whole ones, so their slope is too low.
    share = min(kept, 2 * slope)
    errors = on_segments(share * average.errors(draws, rng).astype(np.float32)) if draws else None
    return Form((share * added).round(8), errors)
