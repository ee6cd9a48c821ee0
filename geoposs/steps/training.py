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
from geoposs.learning.cross_validation import cross_validate, folds_of
from geoposs.learning.encoding import Encoding
from geoposs.learning.labels import Labels, make_labels, typical_class
from geoposs.learning.regressor import PossibilisticRegressor
from geoposs.learning.threads import side_by_side
from geoposs.possibility import sample_quantile
from geoposs.streets.blocks import block_folds
from geoposs.streets.samples import WELL_SAMPLED, Samples

log = logging.getLogger(__name__)

# Fewer segments than this neither train a model nor score one.
ENOUGH_SEGMENTS = 30
FOLDS = 5
# The most segments that a fold trains on. Neighbours share their sales, so more would add little.
_MOST_LABELS = 10_000


class HeldOut(NamedTuple):
    """Per segment, what a model and a constant predicted without any of its sales."""

    predicted: np.ndarray
    constant: np.ndarray

    def scores(self, samples: Samples, quantile: float) -> dict[str, Any]:
        """Root mean square deviations from the well-sampled segments' own figures."""
        fewest = WELL_SAMPLED
        if (well_sampled := (samples.size >= fewest).sum()) < ENOUGH_SEGMENTS:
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
    """The segments' features and blocks. Labels come from sales, unless they are `given`.

    If the `regressor` `is_default`, the folds choose its number of trees. Any other is trained
    with its own settings, once for each fold.
    """

    frame: pd.DataFrame
    blocks: np.ndarray
    regressor: PossibilisticRegressor
    is_default: bool
    method: str
    quantile: float
    weight: np.ndarray | None
    given: np.ndarray | None
    client: Any

    def fit_and_test(
        self, samples: Samples, rows: np.ndarray, rng: np.random.Generator
    ) -> tuple[PossibilisticRegressor, HeldOut | None]:
        """Fit on `rows`, and predict each fold of blocks from the others."""
        fold = block_folds(self.blocks, samples.size > 0, FOLDS, rng)
        shown = [samples.without(fold == number) for number in range(FOLDS)]
        known = [self._rows(samples, each) for each in shown]
        if min(map(np.sum, known)) < ENOUGH_SEGMENTS:
            if samples.own.any():
                warn(
                    "The sales lie on too few blocks to hold any out, so the model of the metrics "
                    "is untested. Give more sales."
                )
            return self._fit(samples, rows), None
        log.info("Testing on %d folds of held-out blocks", FOLDS)
        constants = [
            typical_class(s.pooled[k], self.quantile) for s, k in zip(shown, known, strict=True)
        ]
        if self.is_default:
            predicted, rounds = self._in_step(samples, rows, fold, shown, known)
            del shown  # a region's are large
            final = partial(
                self._fit, samples, rows, n_estimators=rounds, early_stopping_rounds=None
            )
            regressor = side_by_side([final], len(rows))[0] if self.client is None else final()
        else:
            regressor, predicted = self._one_by_one(samples, rows, fold, shown, known)
        return regressor, HeldOut(predicted.clip(1, samples.own.shape[1]), np.take(constants, fold))

    def _in_step(
        self,
        samples: Samples,
        rows: np.ndarray,
        fold: np.ndarray,
        shown: list[Samples],
        known: list[np.ndarray],
    ) -> tuple[np.ndarray, int]:
        """The held-out predictions, and the best number of trees."""
        is_used = np.column_stack(known) | (rows[:, None] & (fold[:, None] == np.arange(FOLDS)))
        is_used &= thinned(rows, _MOST_LABELS)[:, None]
        label, segment, counts = pooled_by_fold(samples, shown, fold, is_used)
        folds = folds_of(fold, label, self._labels(counts, segment), smooth=self.regressor.smooth)
        encoding = Encoding.from_frame(self.frame)
        test = partial(cross_validate, self.regressor, encoding.matrix(self.frame), encoding, folds)
        ((predicted, rounds),) = side_by_side([test], _MOST_LABELS)
        return folds.own(predicted), rounds

    def _one_by_one(
        self,
        samples: Samples,
        rows: np.ndarray,
        fold: np.ndarray,
        shown: list[Samples],
        known: list[np.ndarray],
    ) -> tuple[PossibilisticRegressor, np.ndarray]:
        predicted = np.empty(len(rows))

        def try_on(number: int) -> None:
            test = fold == number
            predicted[test] = self._fit(shown[number], known[number]).predict(self.frame[test])

        jobs: list[Callable[[], Any]] = [partial(self._fit, samples, rows)]
        jobs += [partial(try_on, number) for number in np.unique(fold)]
        # A cluster trains one model at a time, and a user's learner may have threads of its own.
        if self.client is None and self.regressor.estimator is None:
            regressor, *_ = side_by_side(jobs, len(rows))
        else:
            regressor, *_ = [job() for job in jobs]
        return regressor, predicted

    def _fit(self, samples: Samples, rows: np.ndarray, **changes: Any) -> PossibilisticRegressor:
        labels = self._labels(samples.pooled[rows], rows)
        regressor = clone(self.regressor).set_params(**changes)
        return regressor.fit(
            self.frame[rows], *labels, groups=self.blocks[rows], client=self.client
        )

    def _labels(self, counts: np.ndarray, segments: np.ndarray) -> Labels:
        if self.given is None:
            pi, weight = make_labels(counts, self.method, self.quantile)
        else:
            pi, weight = self.given[segments], np.ones(len(counts))
        return Labels(pi, weight if self.weight is None else weight * self.weight[segments])

    def _rows(self, samples: Samples, shown: Samples) -> np.ndarray:
        if self.given is None:
            return shown.size > 0
        # Given labels cannot be estimated again, so those that rest on a hidden sale go.
        return (shown.size == samples.size) & (shown.size > 0) & (self.given.min(axis=1) < 1)


def pooled_by_fold(
    samples: Samples, shown: list[Samples], fold: np.ndarray, is_used: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pooled samples of each segment (row) in each fold (column), where it `is_used`.

    A segment is trained on the sales that are `shown` in a fold, and scored against all of its
    sample. Only a sample that loses sales at a fold's border is listed a second time. Returns each
    cell's place in the list or -1, and each listed sample's segment and counts.
    """
    is_listed = is_used.any(axis=1)
    label = np.where(is_used, is_listed.cumsum()[:, None] - 1, -1)
    segments, counts = [np.flatnonzero(is_listed)], [samples.pooled[is_listed]]
    for number, each in enumerate(shown):
        cut = np.flatnonzero(is_used[:, number] & (fold != number) & (each.size < samples.size))
        label[cut, number] = sum(map(len, segments)) + np.arange(len(cut))
        segments.append(cut)
        counts.append(each.pooled[cut])
    return label, np.concatenate(segments), np.vstack(counts)


def thinned(rows: np.ndarray, most: int) -> np.ndarray:
    """Mark at most so many of the marked `rows`, evenly through their order."""
    kept = np.floor(rows.cumsum() * min(most / max(rows.sum(), 1), 1))
    return np.diff(kept, prepend=0) > 0


def rmsd(predicted: np.ndarray, actual: np.ndarray) -> float:
    return float(np.sqrt(np.mean((predicted - actual) ** 2)))
