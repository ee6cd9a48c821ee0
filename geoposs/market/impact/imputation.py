"""Difference in differences by imputation (Borusyak, Jaravel and Spiess, 2024).

The field is solved on the untreated sales alone: those of the rings, and those near the places
before their dates. It predicts what each treated sale would have fetched, and an effect is a
weighted mean of what they fetched beyond that. No treated price enters that fit, so effects may
differ freely between places, distances and periods.

The zones' levels and the cohorts' steps are fixed effects, as in a plain regression. The field's
own terms are random effects, which make the estimate generalised least squares.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from geoposs.cholesky import Factor, Fronts, dissect, factorise
from geoposs.market.field.likelihood import Observed, as_gaussian, robust_weights
from geoposs.market.field.terms import DISTRICT_METRES
from geoposs.market.impact.exposure import Exposure
from geoposs.market.impact.panel import FIXED, LOOSE, Panel

_WEIGHING_STEPS = 2


class Figures(NamedTuple):
    """Estimates in log price, with the standard errors that the model gives them."""

    estimate: np.ndarray
    error: np.ndarray

    @classmethod
    def of(cls, estimate: np.ndarray, variance: np.ndarray) -> "Figures":
        """Sales of a single day have no trend, and a single period does not differ from itself."""
        unknown = np.where((variance > 1e-15) & (variance < 1e5), 0, np.nan)
        return cls(estimate + unknown, np.sqrt(variance + unknown))


@dataclass(frozen=True)
class Counterfactual:
    """The field of the untreated sales, and what each exposed sale fetched beyond it.

    A `group` gives each sale the number of its row in the answer, or -1.
    """

    exposed: Exposure
    precision: np.ndarray
    weight: np.ndarray
    design: sparse.csr_array
    factor: Factor
    residuals: np.ndarray

    @classmethod
    def of(cls, panel: Panel, exposed: Exposure) -> "Counterfactual":
        kinds = (0, FIXED), (exposed.zone, LOOSE), (exposed.since // 1, LOOSE)
        event = [_levels(np.where(exposed.is_treated, key, -1), spread) for key, spread in kinds]
        design, fronts = _regression(panel, exposed, *event)
        price, precision = _reweighed(panel, exposed.rows, design, fronts)

        is_field = np.arange(design.shape[1]) < design.shape[1] - sum(e.shape[1] for e in event)
        design, untreated = (design * is_field).tocsr(), precision * ~exposed.is_treated
        factor = _factor(fronts, untreated)
        residuals = price - design @ factor.solve(design.T @ (untreated * price))
        weight = _weights(panel, exposed, precision)
        return cls(exposed, precision, weight, design, factor, residuals)

    def effects(self, group: np.ndarray, groups: int) -> Figures:
        """Each group's treated sales' mean residual, which has their noise and the field's."""
        weights = _columns(group, groups, self.weight)
        total = weights.sum(axis=0).clip(1e-12)
        of_field = np.sum(self.factor.whitened(self.design.T @ weights) ** 2, axis=0) / total**2
        of_noise = (self.weight / self.precision.clip(1e-12)) @ weights / total**2
        return Figures.of(self.residuals @ weights / total, of_noise + of_field)

    def trends(self, group: np.ndarray, groups: int) -> Figures:
        """The yearly slope of each group's earlier prices, beside those of the controls."""
        exposed = self.exposed
        earlier, zone = ~exposed.is_after, exposed.zone + 1
        mean = np.bincount(zone, exposed.since * earlier) / np.bincount(zone, earlier).clip(1)
        years = _columns(group, groups, (exposed.since - mean[zone]) * earlier)
        slopes, covariance = self._regressed(years)
        return Figures.of(slopes, np.diag(covariance))

    def leads(self, group: np.ndarray, groups: int) -> Figures:
        """The level of each group's earlier prices, less the weighted mean of those levels."""
        members = _columns(group, groups, 1.0 * ~self.exposed.is_after)
        levels, covariance = self._regressed(members)
        weight = self.precision @ members
        centring = np.eye(groups) - weight / max(weight.sum(), 1e-12)
        return Figures.of(centring @ levels, np.diag(centring @ covariance @ centring.T))

    def _regressed(self, columns: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
        """(Z'PZ)⁻¹ Z'Py and (Z'PZ)⁻¹, where P is the untreated prices' inverse covariance."""
        weighted = (columns * self.precision[:, None]).tocsr()
        pulls = self.factor.whitened(self.design.T @ weighted)
        information = (columns.T @ weighted).toarray() - pulls.T @ pulls
        covariance = np.linalg.inv(information + 1e-6 * np.eye(len(information)))
        return covariance @ (self.residuals @ weighted), covariance


def _weights(panel: Panel, exposed: Exposure, precision: np.ndarray) -> np.ndarray:
    """Each treated sale's weight in an effect.

    One segment's sales share the error of its level, so they count for less where few sales came
    before, as in a fixed-effects regression. Each year of each zone keeps its share of the whole.
    """
    segment, treated = panel.segment[exposed.rows], precision * exposed.is_treated
    after, before = (np.bincount(segment, each)[segment] for each in (treated, precision - treated))
    weight = treated / (1 + after / (before + panel.segment_precision))
    cell = np.unique(exposed.zone + 1j * (exposed.since // 1), return_inverse=True)[1]
    return weight * (np.bincount(cell, treated) / np.bincount(cell, weight).clip(1e-12))[cell]


def _reweighed(
    panel: Panel, rows: np.ndarray, design: sparse.csr_array, fronts: Fronts
) -> tuple[np.ndarray, np.ndarray]:
    """The prices and their robust precisions in a model that has the event, as the market has not.

    The market takes a sudden rise for outliers, and their low weights would hide a part of it.
    """
    seen = observed = Observed(*(each[rows] for each in panel.observed))
    precision = panel.precision[rows]
    for _ in range(_WEIGHING_STEPS):
        factor = _factor(fronts, precision)
        leverage = factor.leverage()[: len(precision)].clip(0, 1 - 1e-9)
        residuals = seen.price - design @ factor.solve(design.T @ (precision * seen.price))
        left_out = seen.price - residuals / (1 - leverage)
        of_fit = leverage / precision / (1 - leverage)
        seen = as_gaussian(observed, left_out, of_fit + panel.noise + observed.added)
        noise = panel.noise + seen.added
        precision = robust_weights(seen.price - left_out, of_fit, noise) / noise
    return seen.price, precision


def _regression(
    panel: Panel, exposed: Exposure, *more: sparse.csr_array
) -> tuple[sparse.csr_array, Fronts]:
    """The design of the exposed sales, and its fronts with the prior's rows beneath it."""
    field = panel.design[exposed.rows]
    # A coefficient that no sale uses, and that is tied to no other, changes nothing.
    is_kept = np.diff(panel.root.indptr) > 1
    is_kept[field.indices] = is_kept[panel.root[is_kept].indices] = True
    steps = np.where(exposed.is_after, exposed.cohort, -1)
    own = sparse.hstack([_levels(exposed.zone, FIXED), _levels(steps, FIXED), *more], "csr")
    design = sparse.hstack([field[:, is_kept], own], "csr")
    root = [panel.root[is_kept][:, is_kept], sparse.eye_array(own.shape[1])]
    of_sales, of_root = panel.points
    points = [of_sales[exposed.rows], of_root[is_kept], np.full((own.shape[1], 2), np.nan)]
    stacked = sparse.vstack([design, sparse.block_diag(root, "csr")], "csr")
    return design, dissect(stacked, np.vstack(points) / (2 * DISTRICT_METRES))


def _factor(fronts: Fronts, precision: np.ndarray) -> Factor:
    return factorise(fronts, np.append(precision, np.ones(len(fronts.order))))


def _levels(key: np.ndarray, deviation: float) -> sparse.csr_array:
    """An effect of this prior deviation for each key, but none for -1."""
    keys = np.unique(key[key >= 0])
    column = np.where(key >= 0, np.searchsorted(keys, key), -1)
    return _columns(column, len(keys), np.full(len(key), deviation))


def _columns(column: np.ndarray, columns: int, values: np.ndarray) -> sparse.csr_array:
    """Each row has its value in its own column, or nothing if that is -1."""
    has_one = (column >= 0) & (values != 0)
    starts = np.append(0, has_one.cumsum()).astype(np.int32)
    entries = values[has_one], column[has_one].astype(np.int32), starts
    return sparse.csr_array(entries, (len(column), columns))
