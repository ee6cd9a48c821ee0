"""The trial behind a partition: the blocks that are held out, and what each model predicts there.

Form is the paper's regressor under the possibilistic loss. Its labels are the possibility
distributions of each segment's own addresses. Pooling the neighbours' sales would blur the very
differences between neighbours by which form can be told from location, and without it no sale is
on both sides of a fold.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import erfcx

from geoposs.errors import InputError
from geoposs.learning.cross_validation import Folds, cross_validate, folds_of
from geoposs.learning.encoding import Encoding
from geoposs.learning.labels import Labels, make_labels
from geoposs.learning.regressor import PossibilisticRegressor, street_regressor
from geoposs.learning.threads import side_by_side
from geoposs.possibility import sample_quantile
from geoposs.steps.partition.kriging import kriged
from geoposs.steps.partition.means import LEAST_FREEDOM, Means, means_of, noise_variances
from geoposs.steps.training import ENOUGH_SEGMENTS, FOLDS, thinned
from geoposs.streets.blocks import block_folds, spatial_blocks, squares

LOSSES = ("possibilistic", "squared")
NEIGHBOURHOOD_METRES = 250.0
# In a large city the trees learn from an even sample, and a region is scored on some blocks.
# The segments around those are kept for kriging, and the rest are not needed.
_MOST_LABELS, _MOST_SCORED, _MOST_AROUND = 6_000, 12_000, 18_000
_FEWEST_BLOCKS = 10


@dataclass(frozen=True)
class Settings:
    """Those of the paper's model, as `fit` and `attach` take them."""

    method: str = "tempered"
    classes: int = 20
    block_size: float | None = None
    directions: Mapping[str, int] | None = None
    seed: int = 0
    loss: str = LOSSES[0]


@dataclass(frozen=True)
class Trial:
    """The sold segments, each at `xy` in a `block` of some `size` that is held out in its `fold`.

    The trees learn from the `taught` ones, and the `scored` ones are predicted. Every prediction is
    of `target`, and has a row for each of those.
    """

    means: Means
    xy: np.ndarray
    size: float
    block: np.ndarray
    fold: np.ndarray
    taught: np.ndarray
    scored: np.ndarray
    settings: Settings

    @classmethod
    def of(cls, xy: np.ndarray, sales: pd.DataFrame, settings: Settings) -> "Trial":
        """`xy` has the middle of every segment, and `sales` is as `means_of` takes it."""
        sold = np.unique(sales["segment"])
        if len(sold) < 2 * ENOUGH_SEGMENTS:
            raise InputError(
                f"A partition needs {2 * ENOUGH_SEGMENTS} segments with a sale of their own, and "
                f"there are {len(sold)}. Give more sales, with their points or addresses."
            )
        xy, every = xy[sold], np.ones(len(sold), bool)
        block, size = spatial_blocks(xy, every, settings.block_size)
        fold = block_folds(block, every, FOLDS, np.random.default_rng(settings.seed))
        if block.max() < _FEWEST_BLOCKS - 1 or len(sold) - max(np.bincount(fold)) < ENOUGH_SEGMENTS:
            raise InputError(
                f"The sales lie on too few blocks of {size:,.0f} m to hold any out. Give sales "
                "from more of the town, or a smaller block_size."
            )
        is_taught, (is_scored, is_around) = thinned(every, _MOST_LABELS), _to_score(xy, block)
        kept = is_taught | is_scored | is_around
        means = means_of(sales[sales["segment"].isin(sold[kept])], settings.classes)
        if means.freedom() < LEAST_FREEDOM:
            raise InputError(
                "Too few segments have two sales, so the sales' noise cannot be told from the "
                "differences between streets. Give more sales."
            )
        taught, scored = (np.flatnonzero(each[kept]) for each in (is_taught, is_scored))
        return cls(means, xy[kept], size, block[kept], fold[kept], taught, scored, settings)

    @cached_property
    def target(self) -> np.ndarray:
        """Each scored segment's mean price, less the mean of the segments in the other folds."""
        return self._own(self._prices)

    @cached_property
    def neighbourhood_size(self) -> float:
        """So that neighbourhoods nest in blocks."""
        return self.size / np.ceil(self.size / NEIGHBOURHOOD_METRES)

    def by_form(self, matrices: Sequence[tuple[np.ndarray, Encoding]]) -> list[np.ndarray]:
        """For each matrix of the sold segments' features, what each fold's trees predict."""
        jobs = [partial(self._boosted, *each, self._folds) for each in matrices]
        return side_by_side(jobs, len(self.taught))

    def held_out(self, by_fold: np.ndarray) -> np.ndarray:
        """One of the tables of `by_form` as a prediction."""
        return self._calibrated(self._own(by_fold), self.target)

    def by_kriging(self, form: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The predictions of nearby sales alone, and together with this table of `by_form`.

        The second moves from the first towards regression kriging (form, plus its kriged
        residuals), as far as that helped in the other folds.
        """
        means = self.means
        noise = (means.loadings @ noise_variances(means.squares.sum(axis=0))).clip(0)
        between = max(means.price.var() - noise.mean(), 0.05 * means.price.var(), 1e-12)
        values = np.stack([self._prices, self._prices - form], axis=2)
        tried = kriged(values, noise / between, self.xy, self.fold, self.size, self.scored)
        nearby = self._calibrated(self._best(tried[..., 0]), self.target)
        together = self._best(tried[..., 1] + self._own(form))
        return nearby, nearby + self._calibrated(together - nearby, self.target - nearby)

    @cached_property
    def _prices(self) -> np.ndarray:
        return self._centred(np.tile(self.means.price[:, None], FOLDS))

    @cached_property
    def _folds(self) -> Folds:
        counts, settings = self.means.counts, self.settings
        labels = make_labels(counts, settings.method)
        if settings.loss == "squared":
            medians = sample_quantile(counts).astype(int)
            labels = Labels(np.eye(settings.classes)[medians - 1], labels.weight)
        label = np.full((len(counts), FOLDS), -1)
        label[self.taught] = self.taught[:, None]
        return folds_of(self.fold, label, labels, smooth=settings.method != "paper")

    def _regressor(self, encoding: Encoding) -> PossibilisticRegressor:
        told = (self.settings.directions or {}).items()
        return street_regressor(
            len(self.taught),
            monotone_constraints={name: sign for name, sign in told if name in encoding.names},
            random_state=self.settings.seed,
        )

    def _boosted(self, matrix: np.ndarray, encoding: Encoding, folds: Folds) -> np.ndarray:
        classes = cross_validate(self._regressor(encoding), matrix, encoding, folds).predicted
        prices = self.means.class_prices
        return self._centred(np.interp(classes, 1 + np.arange(len(prices)), prices))

    def _centred(self, by_fold: np.ndarray) -> np.ndarray:
        """Each fold's column, less its mean over the segments that the fold learns from."""
        return by_fold - np.mean(by_fold, axis=0, where=self.fold[:, None] != np.arange(FOLDS))

    def _own(self, by_fold: np.ndarray) -> np.ndarray:
        return by_fold[self.scored, self.fold[self.scored]]

    def _best(self, tried: np.ndarray) -> np.ndarray:
        """For each fold, the row of predictions that had the least error in the other folds."""
        fold = self.fold[self.scored]
        errors = (tried - self.target) ** 2 @ (fold[:, None] != np.arange(FOLDS))
        return tried[errors.argmin(axis=0)[fold], np.arange(len(fold))]

    def _calibrated(self, predicted: np.ndarray, target: np.ndarray) -> np.ndarray:
        """With its parts between blocks, within them and within neighbourhoods each rescaled.

        A model that knows nothing at one of these scales is thus not charged for its noise there.
        """
        rows = self.scored
        groups = self.block[rows], squares(self.xy[rows], self.neighbourhood_size)
        parts = np.diff(
            [*(group_means(predicted, each) for each in groups), predicted], axis=0, prepend=0
        )
        return np.sum([self._slopes(part, target) * part for part in parts], axis=0)

    def _slopes(self, predicted: np.ndarray, target: np.ndarray) -> np.ndarray:
        """The slope of the target on the prediction in the other folds, for each scored segment.

        It is the posterior mean under a normal prior of mean 1 and variance 1 that is cut off at
        0, with the blocks as the independent observations.
        """
        block, fold = self.block[self.scored], self.fold[self.scored]
        is_other = fold[:, None] != np.arange(FOLDS)
        products, spreads = (
            np.array([np.bincount(block, predicted * each * rows) for rows in is_other.T])
            for each in (target, predicted)
        )
        spread = spreads.sum(axis=1).clip(1e-30)
        slope = products.sum(axis=1) / spread
        squared_errors = np.sum((products - slope[:, None] * spreads) ** 2, axis=1)
        variance = (squared_errors / spread**2).clip(1e-12)
        mean, deviation = (slope + variance) / (1 + variance), np.sqrt(variance / (1 + variance))
        return (mean + deviation * np.sqrt(2 / np.pi) / erfcx(-mean / deviation / np.sqrt(2)))[fold]


def _to_score(xy: np.ndarray, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mark the segments of an even sample of the blocks, and those that lie nearest to them."""
    blocks = block.max() + 1
    count = max(blocks * _MOST_SCORED // len(xy), 5 * _FEWEST_BLOCKS)
    is_scored, is_around = thinned(np.ones(blocks, bool), count)[block], np.zeros(len(xy), bool)
    others = np.flatnonzero(~is_scored)
    metres = KDTree(xy[is_scored]).query(xy[others])[0]
    is_around[others[np.argsort(metres, kind="stable")[:_MOST_AROUND]]] = True
    return is_scored, is_around


def group_means(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """For each row, the mean of its group."""
    return (np.bincount(group, values) / np.bincount(group).clip(1))[group]
