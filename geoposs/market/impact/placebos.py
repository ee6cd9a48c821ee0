"""Placebo events, and the ranges and p-values that are calibrated on them.

A placebo is the whole event, rotated, moved and given other dates, among sales that the real one
never reached. Its estimate over its standard error shows how far the model misjudges such a
comparison. This is randomisation inference on t-statistics (MacKinnon and Webb, 2020).
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely
from scipy.special import expit, logit, ndtr, ndtri

from geoposs.market.impact.exposure import Event, Exposure, Located, exposure
from geoposs.market.impact.imputation import Figures

# Of this many candidates for each placebo, those are kept whose numbers of sales are most alike.
_CANDIDATES = 3
# Placebos need no finer outline than this, and the search for their sales is quicker for it.
_OUTLINE_METRES = 5.0


class Inference(NamedTuple):
    low: np.ndarray
    high: np.ndarray
    p_value: np.ndarray


def placebo_exposures(
    sales: Located, event: Event, real: Exposure, seed: int, count: int
) -> Iterator[Exposure]:
    """Enough to take `count` from, with those first that have about as many sales as the real."""
    rng, reached = np.random.default_rng(seed), sales.reached(event)
    sales = replace(sales, is_free=sales.latest < reached)
    points = (shapely.get_coordinates(sales.tree.geometries) @ [1, 1j])[sales.point]
    counted, first, last = np.unique(real.place), sales.earliest.min(), sales.latest.max()
    shapes = shapely.simplify(event.shapes, _OUTLINE_METRES)
    odds = logit((event.times - first) / (last - first))

    def candidate(origin: complex, target: complex) -> Event:
        """The event, moved so that a sale near the real places lands on a sale far from them."""
        turn = np.exp(2j * np.pi * rng.random())

        def move(xy: np.ndarray) -> np.ndarray:
            moved = target + (xy @ [1, 1j] - origin) * turn
            return np.column_stack([moved.real, moved.imag])

        # Shifting the log odds keeps the dates in their order, and within the period.
        times = first + (last - first) * expit(odds[counted] + rng.uniform(-1, 1))
        moved = shapely.transform(shapes[counted], move)
        return replace(event, shapes=moved, times=times, studied=np.ones(len(counted), bool))

    origins = rng.choice(points[real.rows[real.is_near]], _CANDIDATES * count)
    targets = rng.choice(points[np.isinf(reached)], _CANDIDATES * count)
    candidates = list(map(candidate, origins, targets))
    size = np.array([_size(sales, each) for each in candidates]).clip(1e-9)
    wanted = _balance(real.is_after[real.is_near])
    for at in np.argsort(np.abs(np.log(size / wanted)), kind="stable"):
        exposed = exposure(sales, candidates[at])
        yield exposed._replace(place=counted[exposed.place])


def inferred(figures: Figures, placebos: np.ndarray, level: float) -> Inference:
    """`placebos` has the t-statistics (placebo, row), which may be missing.

    Placebos in a small town overlap, and may all be small by chance. So a range is never narrower
    than the model's own. It excludes zero exactly if its p-value is at most 1 - `level`.
    """
    estimate, error = figures
    reach, p_value = np.full((2, len(estimate)), np.nan)
    for row, t in enumerate(np.abs(estimate / error)):
        own = np.abs(placebos[:, row])
        # A row that most placebos lack, such as the last period, borrows those of all rows.
        others = own if 2 * np.isfinite(own).sum() >= len(own) else np.abs(placebos.ravel())
        others = -np.sort(-others[np.isfinite(others)])
        if np.isfinite(t) and (rank := int((1 - level) * (len(others) + 1) + 1e-9)):
            reach[row] = max(others[rank - 1], ndtri((1 + level) / 2))
            p_value[row] = max((1 + np.sum(others >= t)) / (len(others) + 1), 2 * ndtr(-t))
    return Inference(estimate - reach * error, estimate + reach * error, p_value)


def _size(sales: Located, event: Event) -> float:
    reached = sales.reached(replace(event, ring=(event.bands[-1], event.ring[1])))
    is_near = np.isfinite(reached) & sales.is_free
    return _balance(sales.earliest[is_near] >= reached[is_near])


def _balance(is_after: np.ndarray) -> float:
    """The information in a difference between the means of some sales, before and after."""
    return is_after.sum() * (~is_after).sum() / max(len(is_after), 1)
