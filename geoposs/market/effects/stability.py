"""Whether the verdicts hold when a part of the city, or of the period, is left out."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from geoposs.market.effects.fitting import Fit
from geoposs.market.effects.location import halves
from geoposs.market.effects.sample import Sample

_BLOCK_CUTS, _PERIODS = 3, 4
# A metric with a larger p-value than this, alone and beside the drivers, is left out of the refits.
_RIVAL_P = 0.01


def agreement(fit: Fit, metrics: Collection[int]) -> np.ndarray:
    """The share of the refits that agree on whether each metric is supported.

    The first row is for leaving out each eighth of the city, and the second for each quarter of
    the period, which is NaN without dates. Only the `metrics` take part in the refits.
    """
    chosen = sorted(metrics)
    fewer, found = fit.with_metrics(chosen), np.full((2, len(fit.maps)), np.nan)
    is_held = np.isin(chosen, list(fit.held))
    for shares, part in zip(found, (_blocks(fit.sample), _periods(fit.sample)), strict=True):
        if len(parts := np.unique(part)) > 1:
            refits = (list(fewer.with_sales(part != each).held) for each in parts)
            agree = [np.isin(range(len(chosen)), held) == is_held for held in refits]
            shares[chosen] = np.mean(agree, axis=0)
    return found


def agreement_on_drivers(fit: Fit) -> np.ndarray:
    """As `agreement`, for the supported metrics alone, refitted with any that could oust them."""
    found = np.full((2, len(fit.maps)), np.nan)
    if fit.held:
        evidence, drivers = fit.evidence, list(fit.held)
        p = [evidence.p_values(evidence.z(*evidence.beside(held))) for held in ({}, fit.held)]
        rivals = np.flatnonzero(np.min(p, axis=0) <= _RIVAL_P).tolist()
        found[:, drivers] = agreement(fit, {*drivers, *rivals})[:, drivers]
    return found


def _blocks(sample: Sample) -> np.ndarray:
    """For each sale, one of eight compact blocks with equally many sold segments."""
    block = np.empty(len(sample.xy), int)
    for number, rows in enumerate(halves(sample.xy, _BLOCK_CUTS)):
        block[rows] = number
    return block[sample.sales["segment"]]


def _periods(sample: Sample) -> np.ndarray:
    """For each sale, one of four periods with about equally many. Without dates, there is one."""
    dates = sample.sales.get("date", pd.Series(np.nan, sample.sales.index))
    return np.nan_to_num((dates.rank() - 0.5) / dates.count() * _PERIODS).astype(int)
