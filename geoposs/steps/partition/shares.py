"""Shares of the variance between streets, net of their sales' noise, and their ranges.

For held-out predictions p of the centred means y, whose noise has the variances v,

    share = (Σ y² - Σ (y - p)²) / (Σ y² - Σ v)

This is the out-of-sample R² of the streets' true prices, since the noise cancels in the numerator.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from geoposs.market.effects.location import halves
from geoposs.steps.partition.means import noise_variances
from geoposs.steps.partition.trial import Trial, group_means
from geoposs.steps.training import FOLDS
from geoposs.streets.blocks import squares

PLACEBOS = 5
SCALES = ("districts", "neighbourhoods", "streets")
_DISTRICT_METRES = 1000.0
# The jackknife leaves out one of 2 ** 4 compact regions at a time, since near blocks are alike.
_REGION_CUTS = 4
# Folds share their training sales, so their errors are correlated, which a jackknife cannot see.
# Its variance is raised by the ratio of test to training sales. Simulated towns bear that out.
_INFLATION = 1 + 1 / (FOLDS - 1)
# Turns of one map are alike, so in their mean they count as about this many separate maps.
_SEPARATE_PLACEBOS = 2


@dataclass(frozen=True)
class Estimate:
    """A share, and its jackknife `deviations`, whose squares add up to its variance.

    `spread` is its standard error by the placebos, which shows how far chance alignment moves it.
    """

    share: float
    deviations: np.ndarray
    spread: float = 0.0

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.share - other.share, self.deviations - other.deviations)


@dataclass(frozen=True)
class Scale:
    """The differences between `fine` groups of the scored segments, within `coarse` ones.

    Without `coarse` groups it includes those from the mean.
    The jackknife leaves out each `region` in turn.
    """

    trial: Trial
    region: np.ndarray
    fine: np.ndarray
    coarse: np.ndarray | None = None

    def part(self, values: np.ndarray) -> np.ndarray:
        around = 0 if self.coarse is None else group_means(values, self.coarse)
        return group_means(values, self.fine) - around

    def variance(self) -> float:
        """The sum of squares of the streets' true prices at this scale."""
        return max(float(self._net_squares[0]), 0.0)

    def is_clear(self) -> bool:
        """Whether the streets differ at this scale by clearly more than their sales' noise."""
        return bool(self.variance() > self._least_variance())

    def share(self, predicted: np.ndarray) -> Estimate:
        """Where the streets do not clearly differ, it is of the least variance that would show."""
        target = self.part(self.trial.target)
        gain = self._sums(target**2 - (target - self.part(predicted)) ** 2)
        whole = self._net_squares
        if not self.is_clear():
            whole = self._least_variance() * self._sums(np.ones(len(target))) / len(target)
        return self._estimate(gain / whole.clip(0.1 * whole[0]))

    @cached_property
    def _net_squares(self) -> np.ndarray:
        """The sum of squares less its noise, as `_sums` lays it out."""
        means, rows = self.trial.means, self.trial.scored
        kept = 1 / np.bincount(self.fine)[self.fine]  # the part of a segment's noise at this scale
        if self.coarse is not None:
            kept -= 1 / np.bincount(self.coarse)[self.coarse]
        loadings = self._sums(kept[:, None] * means.loadings[rows])
        variances = noise_variances(self._sums(means.squares[rows]))
        noise = np.sum(loadings * variances, axis=1).clip(0)
        return self._sums(self.part(self.trial.target) ** 2) - noise

    def _least_variance(self) -> float:
        """Three standard errors of the net sum of squares, if it were all noise."""
        noise = np.sum(self.part(self.trial.target) ** 2) - self._net_squares[0]
        groups = self.fine.max() - (-1 if self.coarse is None else self.coarse.max())
        repeats = self.trial.means.freedom(self.trial.scored)
        return max(3 * noise * np.sqrt(2 / max(groups, 1) + 2 / max(repeats, 1)), 1e-12)

    def _sums(self, values: np.ndarray) -> np.ndarray:
        """The sum of all the rows, and then those without each region."""
        by_region = (self.region == np.arange(self.region.max() + 1)[:, None]) @ values
        return by_region.sum(axis=0) - np.insert(by_region, 0, 0, axis=0)

    def _estimate(self, figures: np.ndarray) -> Estimate:
        whole, count = figures[0], len(figures) - 1
        deviations = (figures[1:] - figures[1:].mean()) * np.sqrt(_INFLATION * (count - 1) / count)
        return Estimate(float(whole), deviations)


def whole_scale(trial: Trial) -> Scale:
    rows = trial.scored
    return Scale(trial, _regions(trial.xy[rows], trial.size), np.arange(len(rows)))


def nested_scales(trial: Trial) -> dict[str, tuple[float, Scale]]:
    """The three `SCALES`, each with the width of its squares. Their parts add up to the whole."""
    whole, xy, near = whole_scale(trial), trial.xy[trial.scored], trial.neighbourhood_size
    wide = near * max(round(_DISTRICT_METRES / near), 2)
    district, neighbourhood = squares(xy, wide), squares(xy, near)
    scales = [
        (wide, Scale(trial, _regions(xy, wide), district)),
        (near, Scale(trial, whole.region, neighbourhood, district)),
        (np.nan, Scale(trial, whole.region, whole.fine, neighbourhood)),
    ]
    return dict(zip(SCALES, scales, strict=True))


def _regions(xy: np.ndarray, width: float) -> np.ndarray:
    """Compact groups of whole squares of this `width`."""
    square = squares(xy, width)
    first = np.unique(square, return_index=True)[1]
    region = np.empty(len(first), int)
    cuts = min(_REGION_CUTS, int(np.log2(len(first))))
    for number, members in enumerate(halves(np.floor(xy[first] / width), cuts)):
        region[members] = number
    return region[square]


def against_placebos(
    form: Estimate, placebos: Sequence[Estimate]
) -> tuple[Estimate, Estimate, Estimate]:
    """Form, the placebos' mean, and form beyond that, each with its `spread`."""
    shares = [each.share for each in placebos]
    spread, deviations = float(np.std(shares, ddof=1)), np.mean([p.deviations for p in placebos], 0)
    mean = Estimate(float(np.mean(shares)), deviations, spread / np.sqrt(_SEPARATE_PLACEBOS))
    beyond = form - mean
    return (
        Estimate(form.share, form.deviations, spread),
        mean,
        Estimate(beyond.share, beyond.deviations, spread * np.sqrt(1 + 1 / len(shares))),
    )


def table_of(estimates: Mapping[str, Estimate]) -> pd.DataFrame:
    """What `ranges` needs, at any level, with a row for each ``part``."""
    rows = [
        (each.share, np.linalg.norm(each.deviations), len(each.deviations) - 1, each.spread)
        for each in estimates.values()
    ]
    columns = ["share", "error", "freedom", "spread"]
    return pd.DataFrame(rows, pd.Index(list(estimates), name="part"), columns)


def ranges(table: pd.DataFrame, level: float) -> pd.DataFrame:
    """With ``low`` and ``high``, from the wider of the jackknife's and the placebos' t ranges.

    Netting out the noise can carry an estimate past 1, which no true share is, so it stops there.
    """
    tail = (1 + level) / 2
    by_regions = stdtrit(table["freedom"], tail) * table["error"]  # NaN for a single region
    reach = np.maximum(by_regions.fillna(np.inf), stdtrit(PLACEBOS - 1, tail) * table["spread"])
    share = table["share"].clip(-1, 1)
    found = pd.DataFrame({"share": share, "low": share - reach, "high": share + reach}).clip(-1, 1)
    return pd.concat([found, table.drop(columns=["share", "error", "freedom", "spread"])], axis=1)
