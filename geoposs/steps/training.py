"""Training on any part of the sales, and predicting the blocks that were kept out of it."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from geoposs.errors import warn
from geoposs.learning.labels import make_labels, sale_spread, typical_class
from geoposs.learning.regressor import PossibilisticRegressor
from geoposs.possibility import sample_quantile
from geoposs.steps.calibration import Calibration
from geoposs.steps.evidence import Trial, calibrate
from geoposs.streets.blocks import block_folds
from geoposs.streets.rings import Rings
from geoposs.streets.samples import WELL_SAMPLED, Samples

log = logging.getLogger(__name__)

# Fewer segments than this neither train a model nor score one.
_ENOUGH_SEGMENTS = 30
_FOLDS = 5
# Besides whole blocks, trials hide all but these shares of the sales everywhere.
_SHOWN_RATES = (0.2, 0.6)


class HeldOut(NamedTuple):
    """Per segment, what a model and a constant predicted without any of its sales."""

    predicted: np.ndarray
    constant: np.ndarray

    def scores(self, samples: Samples, quantile: float) -> dict[str, Any]:
        """Root mean square deviations from the well-sampled segments' own figures."""
        fewest = WELL_SAMPLED
        if (well_sampled := (samples.size >= fewest).sum()) < _ENOUGH_SEGMENTS:
            fewest = 1
            warn(
                f"Only {well_sampled} segments have {WELL_SAMPLED} or more sales, so the held-out "
                "error is measured on all that have one. Their medians are noisy: it reads high."
            )
        rows = samples.size >= fewest
        actual = sample_quantile(samples.pooled[rows], quantile)
        error, baseline = rmsd(self.predicted[rows], actual), rmsd(self.constant[rows], actual)
        if error >= baseline:
            warn(
                "On held-out blocks the metrics predict no better than the mean, so the drivers "
                "say little. Add layers that may bear on price, or more sales."
            )
        return {
            "rmsd": error,
            "baseline_rmsd": baseline,
            "scored_segments": int(rows.sum()),
            "scored_from_sales": fewest,
        }


@dataclass(frozen=True)
class Training:
    """The segments' features and places. Labels come from sales, unless they are `given`."""

    frame: pd.DataFrame
    blocks: np.ndarray
    rings: Rings
    regressor: PossibilisticRegressor
    method: str
    quantile: float = 0.5
    weight: np.ndarray | None = None
    given: np.ndarray | None = None
    client: Any = None

    def fit(self, samples: Samples, rows: np.ndarray) -> PossibilisticRegressor:
        if self.given is None:
            pi, weight = make_labels(samples.pooled[rows], self.method, self.quantile)
        else:
            pi, weight = self.given[rows], np.ones(rows.sum())
        if self.weight is not None:
            weight = weight * self.weight[rows]
        return clone(self.regressor).fit(
            self.frame[rows], pi, weight, groups=self.blocks[rows], client=self.client
        )

    def validate(
        self, samples: Samples, rng: np.random.Generator
    ) -> tuple[HeldOut | None, Calibration]:
        """Predict each fold of blocks from the others, and calibrate the bounds by doing so.

        There are no held-out predictions if a fold leaves too little to learn from.
        """
        fold = block_folds(self.blocks, samples.size > 0, _FOLDS, rng)
        tests = [fold == number for number in range(_FOLDS)]
        spread = sale_spread(samples.pooled)
        no_sales = Samples(np.zeros_like(samples.own), samples.adjacency)
        if any(self._rows(samples, samples.without(t)).sum() < _ENOUGH_SEGMENTS for t in tests):
            warn(
                "The sales lie on too few blocks to hold any out, so the model is untested, and "
                "its bounds are as wide as if it explained nothing. Give more sales or streets."
            )
            constant = np.full(len(fold), sample_quantile(samples.own.sum(axis=0), self.quantile))
            trial = Trial(constant, no_sales, samples.pooled)
            return None, calibrate(self.rings, [trial], spread, self.quantile, rng)

        held_out = HeldOut(*np.empty((2, len(fold))))

        def trials() -> Iterator[Trial]:  # one at a time, since each holds a copy of the sales
            for number, test in enumerate(tests, 1):
                log.info("Testing on held-out blocks, fold %d of %d", number, _FOLDS)
                shown = samples.without(test)
                rows = self._rows(samples, shown)
                predicted = self._predict(shown, rows)
                held_out.predicted[test] = predicted[test]
                held_out.constant[test] = typical_class(shown.pooled[rows], self.quantile)
                yield Trial(predicted, shown, samples.pooled * test[:, None])
            log.info("Calibrating the bounds")
            yield Trial(held_out.predicted, no_sales, samples.pooled)
            for rate in _SHOWN_RATES:
                shown = samples.thinned(rate, rng)
                can_train = self.given is None and (shown.size > 0).sum() >= _ENOUGH_SEGMENTS
                predicted = (
                    self._predict(shown, shown.size > 0) if can_train else held_out.predicted
                )
                yield Trial(predicted, shown, samples.pooled - shown.pooled)

        return held_out, calibrate(self.rings, trials(), spread, self.quantile, rng)

    def _rows(self, samples: Samples, shown: Samples) -> np.ndarray:
        if self.given is None:
            return shown.size > 0
        # Given labels cannot be estimated again, so those that rest on a hidden sale go.
        return (shown.size == samples.size) & (shown.size > 0) & (self.given.min(axis=1) < 1)

    def _predict(self, shown: Samples, rows: np.ndarray) -> np.ndarray:
        return self.fit(shown, rows).predict(self.frame).clip(1, shown.own.shape[1])


def rmsd(predicted: np.ndarray, actual: np.ndarray) -> float:
    return float(np.sqrt(np.mean((predicted - actual) ** 2)))
