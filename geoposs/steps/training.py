"""Training on any part of the sales, and predicting the blocks that were kept out of it."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from geoposs.errors import warn
from geoposs.learning.labels import make_labels, typical_class
from geoposs.learning.regressor import PossibilisticRegressor
from geoposs.learning.threads import side_by_side
from geoposs.possibility import sample_quantile
from geoposs.streets.blocks import block_folds
from geoposs.streets.samples import WELL_SAMPLED, Samples

log = logging.getLogger(__name__)

# Fewer segments than this neither train a model nor score one.
_ENOUGH_SEGMENTS = 30
_FOLDS = 5
# A fold with more labels than this is not trained again on those that stopped it early.
_MANY_LABELS = 5_000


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
    """The segments' features and blocks. Labels come from sales, unless they are `given`."""

    frame: pd.DataFrame
    blocks: np.ndarray
    regressor: PossibilisticRegressor
    method: str
    quantile: float
    weight: np.ndarray | None
    given: np.ndarray | None
    client: Any

    def fit(self, samples: Samples, rows: np.ndarray, **changes: Any) -> PossibilisticRegressor:
        if self.given is None:
            pi, weight = make_labels(samples.pooled[rows], self.method, self.quantile)
        else:
            pi, weight = self.given[rows], np.ones(rows.sum())
        if self.weight is not None:
            weight = weight * self.weight[rows]
        return (
            clone(self.regressor)
            .set_params(**changes)
            .fit(self.frame[rows], pi, weight, groups=self.blocks[rows], client=self.client)
        )

    def fit_and_test(
        self, samples: Samples, rows: np.ndarray, rng: np.random.Generator
    ) -> tuple[PossibilisticRegressor, HeldOut | None]:
        """Fit on `rows`, and predict each fold of blocks from the others."""
        tests = self._tests(samples, rng) if samples.own.any() else []
        found = HeldOut(*np.empty((2, len(rows))))

        def try_on(test: np.ndarray) -> None:
            shown = samples.without(test)
            known = self._rows(samples, shown)
            refit = self.regressor.refit and known.sum() <= _MANY_LABELS
            predicted = self.fit(shown, known, refit=bool(refit)).predict(self.frame[test])
            found.predicted[test] = predicted.clip(1, shown.own.shape[1])
            found.constant[test] = typical_class(shown.pooled[known], self.quantile)

        jobs: list[Callable[[], Any]] = [partial(self.fit, samples, rows)]
        jobs += [partial(try_on, test) for test in tests if test.any()]
        # A cluster trains one model at a time, and a user's learner may have threads of its own.
        if self.client is None and self.regressor.estimator is None:
            regressor, *_ = side_by_side(jobs, len(rows))
        else:
            regressor, *_ = [job() for job in jobs]
        return regressor, found if tests else None

    def _tests(self, samples: Samples, rng: np.random.Generator) -> list[np.ndarray]:
        """The folds of blocks, or none if one of them leaves too little to learn from."""
        fold = block_folds(self.blocks, samples.size > 0, _FOLDS, rng)
        tests = [fold == number for number in range(_FOLDS)]
        if any(self._rows(samples, samples.without(t)).sum() < _ENOUGH_SEGMENTS for t in tests):
            warn(
                "The sales lie on too few blocks to hold any out, so the model of the metrics is "
                "untested. Give more sales."
            )
            return []
        log.info("Testing on %d folds of held-out blocks", _FOLDS)
        return tests

    def _rows(self, samples: Samples, shown: Samples) -> np.ndarray:
        if self.given is None:
            return shown.size > 0
        # Given labels cannot be estimated again, so those that rest on a hidden sale go.
        return (shown.size == samples.size) & (shown.size > 0) & (self.given.min(axis=1) < 1)


def rmsd(predicted: np.ndarray, actual: np.ndarray) -> float:
    return float(np.sqrt(np.mean((predicted - actual) ** 2)))
