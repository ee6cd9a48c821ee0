"""What is added to the field's estimate, each part as far as held-out sales bear it out."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import lsq_linear

from geoposs.learning.threads import side_by_side
from geoposs.market.field.terms import ROLES
from geoposs.market.holdouts import FOLDS, earned
from geoposs.market.interplay import Interplay
from geoposs.market.premises import Premises
from geoposs.market.trees import Trees

_PARTS = ("interplay", "premises", "trees")
# What each part's share is before held-out sales speak, and the inverse of that opinion's error.
_USUAL_SHARES, _PULL = np.array([0.7, 0.5, 0.2]), 3.0
# Folds are tried with trees until they hold this many sales.
_ENOUGH_HELD_OUT, _MOST_HELD_OUT = 8_000, 60_000
_MOST_FOR_INTERPLAY, _HALF_LIFE = 30_000, 4.0
_FEWEST_WITH_PREMISES = 50


@dataclass(frozen=True)
class Corrections:
    interplay: Interplay | None
    trees: list[Trees]
    premises: Premises | None

    def estimated(self, table: pd.DataFrame, has_point: np.ndarray) -> pd.DataFrame:
        """Only a row that `has_point` has its own building. A street's typical home has none."""
        added = np.zeros(len(table))
        if self.interplay is not None:
            added += self.interplay.predict(table)
        if self.premises is not None and has_point.any():
            added[has_point] += self.premises.added(table[has_point])
        found = [trees.predict(table) for trees in self.trees]
        added += sum(trees.share * each for trees, each in zip(self.trees, found, strict=True))
        return _with_estimate(table, added, found)


class HeldOut(NamedTuple):
    """The features, with ``estimate``, and the errors of sales that the estimate never saw."""

    table: pd.DataFrame
    error: np.ndarray
    is_later: np.ndarray


def fit_corrections(
    within: pd.DataFrame,
    forward: pd.DataFrame,
    sales: pd.DataFrame,
    premises: Premises | None,
    seed: int,
    without: Collection[str],
) -> tuple[Corrections, HeldOut]:
    """Learn from the features of each sale `within` its fold, and of the later ones, `forward`.

    `sales` has each one's ``observed`` log price, ``weight``, ``key``, ``fold`` and ``later``.
    """

    def labelled(table: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        observed, weight = sales[["observed", "weight"]].to_numpy()[table.index].T
        return table, observed - table[list(ROLES)].to_numpy(float).sum(axis=1), weight

    def sampled(table: pd.DataFrame, most: int) -> pd.DataFrame:
        return table[
            sales["key"].to_numpy()[table.index] % 1_000 < 1_000 * most / (len(table) or 1)
        ]

    earlier, forward = within[~sales["later"]], sampled(forward, _MOST_HELD_OUT)
    fold = sales["fold"].to_numpy()[earlier.index]
    folds = range(min(FOLDS, math.ceil(FOLDS * _ENOUGH_HELD_OUT / len(within))))
    tested = [sampled(earlier[fold == number], _MOST_HELD_OUT) for number in folds]
    table = pd.concat([*tested, forward])
    is_later = np.arange(len(table)) >= len(table) - len(forward)

    def trees_without(number: int, rounds: int | None = None) -> Trees:
        shown, watched = labelled(earlier[fold != number]), labelled(tested[number])[:2]
        return Trees.fitted(*shown, seed, rounds=rounds, watched=watched)

    # The first fold finds how many rounds help, and the others take its word.
    tried = side_by_side([partial(trees_without, 0)], len(within))
    rounds = tried[0].booster.num_boosted_rounds()
    tried += side_by_side([partial(trees_without, n, rounds) for n in folds[1:]], len(within))
    by_trees = [trees.predict(each) for trees, each in zip(tried, tested, strict=True)]
    by_trees.append(np.mean([trees.predict(forward) for trees in tried], axis=0))

    def smooth_parts(shown: pd.DataFrame, asked: pd.DataFrame) -> tuple[list, np.ndarray]:
        return _smooth_parts(*labelled(sampled(shown, _MOST_FOR_INTERPLAY)), premises, asked)

    found = np.column_stack([smooth_parts(earlier, table)[1], np.concatenate(by_trees)])
    _, missed, weight = labelled(table)

    def levelled(values: np.ndarray) -> np.ndarray:
        """Less the later sales' median: the market's own move is allowed for elsewhere."""
        move = np.median(values[is_later], axis=0) if len(forward) else 0 * values[0]
        return values - np.multiply.outer(is_later, move)

    is_used = [part not in without for part in _PARTS]
    emphasis = weight * np.where(is_later, 1.0, 0.5)
    shares = _shares(levelled(found) * is_used, levelled(missed), emphasis) * is_used
    interplay, worth = (
        part and replace(part, coefficients=share * part.coefficients)
        for part, share in zip(smooth_parts(within, table[:0])[0], shares, strict=False)
    )
    final = partial(Trees.fitted, *labelled(within), seed, rounds=rounds, steady=True)
    trees = [
        replace(t, share=shares[2]) for t in side_by_side([final] * bool(shares[2]), len(within))
    ]
    premises = replace(premises, worth=worth) if premises and worth else None
    table = _with_estimate(table, found @ shares, [found[:, 2]] * len(trees))
    held_out = HeldOut(table, levelled(missed - found @ shares), is_later)
    return Corrections(interplay, trees, premises), held_out


def _smooth_parts(
    table: pd.DataFrame,
    error: np.ndarray,
    weight: np.ndarray,
    premises: Premises | None,
    asked: pd.DataFrame,
) -> tuple[list[Interplay | None], np.ndarray]:
    """The interplay and the premises' worth, and what each says of `asked`, having not seen it."""
    if "time" in table:
        weight = weight * 0.5 ** (-table["time"].to_numpy(float) / _HALF_LIFE)

    def unseen(part: Interplay, left_out: pd.Series, rows: pd.DataFrame) -> np.ndarray:
        known = left_out.reindex(rows.index).to_numpy(copy=True)
        known[np.isnan(known)] = part.predict(rows[np.isnan(known)])
        return known

    found, worth = np.zeros((len(asked), 2)), None
    inputs = table.drop(columns=["east", "north", "rising", "falling"])
    interplay, left_out = Interplay.fitted(inputs, error, weight)
    found[:, 0] = unseen(interplay, pd.Series(left_out, table.index), asked)
    if premises is not None:
        has_one, described = premises.described(table)
        if len(described) >= _FEWEST_WITH_PREMISES:
            rest = (error - left_out)[has_one]
            worth, left_out = Interplay.fitted(described, rest, weight[has_one])
            has_one, rows = premises.described(asked)
            found[has_one, 1] = unseen(worth, pd.Series(left_out, described.index), rows)
    return [interplay, worth], found


def _shares(found: np.ndarray, error: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The shares that best foresee the errors. Trees are unsteady, so theirs must be clear."""
    root = np.sqrt(weight / (np.mean(weight * error**2) / np.mean(weight) + 1e-12))
    left = np.vstack([found * root[:, None], _PULL * np.eye(len(_PARTS))])
    right = np.append(error * root, _PULL * _USUAL_SHARES)
    best = lsq_linear(left, right, bounds=(0, 1.5)).x
    trees = earned(best[-1], np.sqrt(np.linalg.inv(left.T @ left)[-1, -1]))
    others = lsq_linear(left[:, :-1], right - trees * left[:, -1], bounds=(0, 1.5)).x
    return np.append(others, trees)


def _with_estimate(
    table: pd.DataFrame, added: np.ndarray, by_trees: list[np.ndarray]
) -> pd.DataFrame:
    """``discord`` is how far the trees differ from the field, which foretells errors."""
    estimate = table[list(ROLES)].to_numpy(float).sum(axis=1) + added
    return table.assign(estimate=estimate, discord=sum(map(np.abs, by_trees), np.zeros(len(table))))
