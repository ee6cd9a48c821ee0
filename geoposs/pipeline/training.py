"""Training on any part of the sales, and predicting the blocks that were kept out of it."""

import logging
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from geoposs.errors import warn
from geoposs.learning.labels import Labels, make_labels
from geoposs.learning.regressor import PossibilisticRegressor
from geoposs.possibility import sample_quantile
from geoposs.streets.samples import WELL_SAMPLED, Samples

log = logging.getLogger(__name__)

# Fewer segments than this neither train a model nor score one.
_ENOUGH_SEGMENTS = 30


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
        return {
            "rmsd": rmsd(self.predicted[rows], actual),
            "baseline_rmsd": rmsd(self.constant[rows], actual),
            "scored_segments": int(rows.sum()),
            "scored_from_sales": fewest,
        }


@dataclass(frozen=True)
class Training:
    """The segments' features and blocks. Labels come from sales, unless they are `given`."""

    frame: pd.DataFrame
    blocks: np.ndarray
    weight: np.ndarray
    given: np.ndarray | None
    method: str
    quantile: float
    regressor: PossibilisticRegressor
    client: Any = None

    def fit(self, samples: Samples, rows: np.ndarray) -> PossibilisticRegressor:
        if self.given is None:
            labels = make_labels(samples.pooled[rows], self.method, self.quantile)
        else:
            labels = Labels(self.given[rows], np.ones(rows.sum()))
        return clone(self.regressor).fit(
            self.frame[rows],
            labels.pi,
            labels.weight * self.weight[rows],
            groups=self.blocks[rows],
            client=self.client,
        )

    def hold_out(self, samples: Samples, fold: np.ndarray) -> HeldOut | None:
        """Predict each fold from the others; None if one leaves too little to learn from."""
        result = HeldOut(*np.empty((2, len(fold))))
        for number in range(fold.max() + 1):
            log.info("Testing on held-out blocks, fold %d of %d", number + 1, fold.max() + 1)
            test = fold == number
            remaining = samples.without(test)
            rows = remaining.size > 0
            if self.given is not None:  # these cannot be estimated again without the shared sales
                rows &= (remaining.size == samples.size) & (self.given.min(axis=1) < 1)
            if rows.sum() < _ENOUGH_SEGMENTS:
                return None
            result.predicted[test] = self.fit(remaining, rows).predict(self.frame[test])
            medians = sample_quantile(remaining.pooled[rows], self.quantile)
            result.constant[test] = np.average(medians, weights=remaining.size[rows])
        return result._replace(predicted=result.predicted.clip(1, samples.own.shape[1]))


def rmsd(predicted: np.ndarray, actual: np.ndarray) -> float:
    return float(np.sqrt(np.mean((predicted - actual) ** 2)))
