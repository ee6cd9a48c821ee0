"""The corrections to the field's estimate, each weighted by stacking on held-out sales."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import lsq_linear

from geoposs.learning.threads import side_by_side
from geoposs.market.buildings import BuildingForm
from geoposs.market.field.terms import ROLES
from geoposs.market.fourier import FourierRidge, RidgeFit, fit_fourier_ridge
from geoposs.market.keys import FOLDS
from geoposs.market.shrinkage import garrote
from geoposs.market.trees import MANY_SALES, Trees, fit_trees

# The prior mean of the shares of the interactions, the building and the trees, and its deviation.
_USUAL_SHARES, _SHARE_DEVIATION = np.array([0.6, 0.6, 0.15]), 1 / 3
# The share of the trees is learned from one booster within the sales' period, and is used for the
# mean of three, on later sales. In the years before those of the evidence, that earned about
# 0.3 + 0.6 times the learned share.
_LEAST_TREES, _TREES_SLOPE = 0.3, 0.6
# A sale counts half for every so many years of its age.
_HALF_LIFE = 3.0
_MOST_FOR_RIDGE, _MOST_FOR_TREES, _FEWEST_IN_BUILDINGS = 24_000, 240_000, 50
# A large market's trial is short. Trees that do not help reach about 1 standard error in it.
_TRIAL_ROUNDS, _TRIAL_THRESHOLD = 20, 1.5
_COORDINATES = ["east", "north", "rising", "falling"]


class Ridges(NamedTuple):
    """The two ridges before they are given their shares."""

    interactions: RidgeFit
    building: RidgeFit | None


@dataclass(frozen=True)
class Corrections:
    interactions: FourierRidge | None
    trees: list[Trees]
    buildings: BuildingForm | None

    def of_streets(self) -> "Corrections":
        """Those that apply to streets: no building, and only the trees of formats up to 3."""
        return Corrections(self.interactions, [t for t in self.trees if t.in_streets], None)

    def estimated(
        self,
        table: pd.DataFrame,
        has_point: np.ndarray,
        sold_here: np.ndarray,
        boosters: np.ndarray | None = None,
    ) -> pd.DataFrame:
        """The `features` with the ``estimate``. Only a row that `has_point` has its building.

        `boosters` multiplies what each of the trees adds to each row.
        """
        added, ranks = np.zeros(len(table)), table.iloc[:, :0]
        if self.interactions is not None:
            added += self.interactions.predict(table)
        if buildings := self.buildings:
            has_one, ranks = buildings.described(table, has_point)
            if buildings.effect is not None:
                effect = buildings.effect.predict(table.join(ranks)[has_one])
                added[has_one] += effect * buildings.say(sold_here[has_one])
        found = [trees.predict(table, ranks) for trees in self.trees]
        if found and boosters is not None:
            found = list(found * boosters.T)
        added += sum(trees.share * each for trees, each in zip(self.trees, found, strict=True))
        return _with_estimate(table, added, sum(map(np.abs, found)), sold_here)

    def owed_to(
        self,
        ridges: Ridges,
        groups: np.ndarray,
        case: np.ndarray,
        table: pd.DataFrame,
        has_point: np.ndarray,
    ) -> np.ndarray:
        """The part of the ridges' output at each `estimated` row due to ``groups[case]``."""

        def owed(ridge: FourierRidge | None, fit: RidgeFit, inputs: pd.DataFrame) -> np.ndarray:
            # A stored ridge is the fitted one times its share.
            whole = np.linalg.norm(fit.ridge.coefficients)
            share = np.linalg.norm(ridge.coefficients) / whole if ridge and whole else 0.0
            return share * fit.owed_to(groups, case, inputs)

        found = owed(self.interactions, ridges.interactions, table)
        if (buildings := self.buildings) and ridges.building and has_point.any():
            has_one, ranks = buildings.described(table, has_point)
            say = has_one * buildings.say(table["sold_here"].to_numpy())
            found += say * owed(buildings.effect, ridges.building, table.join(ranks))
        return found


def fit_corrections(
    table: pd.DataFrame, sales: pd.DataFrame, buildings: BuildingForm | None, absorption: float
) -> tuple[Corrections, pd.DataFrame, np.ndarray]:
    """Learn from the `features` that each sale would have had, had the field not seen it.

    `sales` has each one's left-out ``error``, ``weight``, ``key``, ``fold``, ``has_point`` and
    ``sold_here``. For the sales that were held out of every part, also returns what
    `Corrections.estimated` would give, and their weight in the ridges.
    """
    age = -table["time"].to_numpy(float) if "time" in table else 0.0
    sales = sales.assign(weight=sales["weight"] * 0.5 ** (age / _HALF_LIFE))
    is_used = _sample(sales, _MOST_FOR_TREES)
    is_held = _sample(sales, _MOST_FOR_RIDGE)[is_used]
    table, sales = table[is_used], sales[is_used]
    ranks = table.iloc[:, :0]
    if buildings is not None:
        buildings = replace(buildings, absorption=absorption)
        ranks = buildings.described(table, sales["has_point"].to_numpy())[1]

    error, weight, sold_here = sales[["error", "weight", "sold_here"]].to_numpy(float)[is_held].T
    held, found = table[is_held], np.zeros((is_held.sum(), 3))
    ridges, found[:, :2] = fit_ridges(held, sales[is_held], buildings)
    interactions = ridges.interactions.ridge
    effect = ridges.building.ridge if ridges.building else None
    del ridges  # their rows are large

    fold = sales["fold"].to_numpy()
    trained = partial(
        fit_trees, table, ranks, sales["error"].to_numpy(), sales["weight"].to_numpy()
    )

    def tried(number: int, rounds: int | None) -> Trees:
        trees, rows = trained(fold == number, rounds), fold[is_held] == number
        found[rows, 2] = trees.predict(held[rows], ranks[is_held][rows])
        return trees

    # The first fold shows whether trees are worth their time, and finds the number of rounds.
    is_large, trees = len(table) >= MANY_SALES, []
    first = side_by_side([partial(tried, 0, _TRIAL_ROUNDS if is_large else None)], len(table))
    if _shares(found, error, weight, threshold=_TRIAL_THRESHOLD if is_large else 1)[1]:
        trees = side_by_side([partial(tried, 0, None)], len(table)) if is_large else first
        rounds = trees[0].booster.num_boosted_rounds()
        trees += side_by_side([partial(tried, n, rounds) for n in range(1, FOLDS)], len(table))
    else:
        found[:, 2] = 0
    shares, kept = _shares(found, error, weight, threshold=2)
    of_each = (kept * _LEAST_TREES + _TREES_SLOPE * shares[2]) / FOLDS
    trees = [replace(each, share=of_each) for each in trees if of_each]

    if buildings is not None:
        buildings = replace(buildings, effect=effect and _scaled(effect, shares[1]))
    corrections = Corrections(_scaled(interactions, shares[0]), trees, buildings)
    discord = len(trees) * np.abs(found[:, 2])
    return corrections, _with_estimate(held, found @ shares, discord, sold_here), weight


def fit_ridges(
    table: pd.DataFrame, sales: pd.DataFrame, buildings: BuildingForm | None
) -> tuple[Ridges, np.ndarray]:
    """Also returns what each of the two would add to each sale, had it been left out."""
    error, weight, sold_here = sales[["error", "weight", "sold_here"]].to_numpy(float).T
    interactions = fit_fourier_ridge(table.drop(columns=_COORDINATES), error, weight)
    building, found = None, np.column_stack([interactions.left_out, np.zeros(len(table))])
    if buildings is not None:
        rows, ranks = buildings.described(table, sales["has_point"].to_numpy())
        if rows.sum() >= _FEWEST_IN_BUILDINGS:
            say, rest = buildings.say(sold_here[rows]), error - _USUAL_SHARES[0] * found[:, 0]
            inputs = table.filter(regex="^(size|place|address|kind_|number_)").join(ranks)[rows]
            building = fit_fourier_ridge(inputs, rest[rows] / say, weight[rows] * say**2)
            found[rows, 1] = building.left_out * say
    return Ridges(interactions, building), found


def _sample(sales: pd.DataFrame, most: int) -> np.ndarray:
    """By each sale's own key, so that one sale more or less hardly changes the sample."""
    return sales["key"].to_numpy() % 10_000 < 10_000 * most / len(sales)


def _shares(
    found: np.ndarray, error: np.ndarray, weight: np.ndarray, threshold: float
) -> tuple[np.ndarray, float]:
    """The three shares by stacking (Breiman, 1996), and the garrote's factor in the trees' one."""
    root = np.sqrt(weight / (np.mean(weight * error**2) + 1e-12))
    left = np.vstack([found * root[:, None], np.eye(3) / _SHARE_DEVIATION])
    right = np.append(error * root, _USUAL_SHARES / _SHARE_DEVIATION)
    best = lsq_linear(left, right, bounds=(0, 1.5)).x
    kept = garrote(best[2], np.sqrt(np.linalg.inv(left.T @ left)[2, 2]), threshold)
    trees = kept * best[2]
    others = lsq_linear(left[:, :2], right - trees * left[:, 2], bounds=(0, 1.5)).x
    return np.append(others, trees), kept


def _scaled(ridge: FourierRidge, share: float) -> FourierRidge:
    return replace(ridge, coefficients=share * ridge.coefficients)


def _with_estimate(
    table: pd.DataFrame, added: np.ndarray, discord: np.ndarray | float, sold_here: np.ndarray
) -> pd.DataFrame:
    """``discord`` is how far the trees differ from the field, which foretells errors."""
    estimate = table[list(ROLES)].to_numpy(float).sum(axis=1) + added
    return table.assign(estimate=estimate, discord=discord, sold_here=sold_here)
