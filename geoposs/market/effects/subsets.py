"""Effects on parts of the sales: whether verdicts hold without some, and whether groups differ."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from geoposs.market.effects.curves import Curve, Effects
from geoposs.market.effects.fitting import Fit, fit_effects
from geoposs.market.effects.location import halves
from geoposs.market.effects.sample import Sample

_BLOCK_CUTS, _PERIODS = 3, 4
# With a larger error than this, in log price, a group says nothing about a metric.
_HOPELESS = 0.5


def blocks_of(sample: Sample) -> np.ndarray:
    """For each sale, one of eight compact blocks with equally many sold segments."""
    block = np.empty(len(sample.xy), int)
    for number, rows in enumerate(halves(sample.xy, _BLOCK_CUTS)):
        block[rows] = number
    return block[sample.sales["segment"]]


def periods_of(dates: pd.Series) -> np.ndarray:
    """For each sale, one of four periods with about equally many. Without dates, there is one."""
    return np.nan_to_num((dates.rank() - 0.5) / dates.count() * _PERIODS).astype(int)


def support_without(fit: Fit, part: np.ndarray) -> pd.Series:
    """The share of the fits that support each metric, when each `part` of the sales is left out."""
    names, parts = pd.Index(list(fit.sample.values)), np.unique(part)
    if len(parts) < 2:
        return pd.Series(np.nan, names)
    held = [list(fit.with_sales(part != each).held) for each in parts]
    return pd.Series(np.mean([np.isin(range(len(names)), each) for each in held], axis=0), names)


def steps_within(sample: Sample, effects: Effects) -> pd.DataFrame:
    """Each metric's quoted ``step`` in one group's `sample`, with its ``error``.

    A supported curve keeps its shape and gets a size of its own. Any other metric is taken to act
    steadily, so that opposite effects in two groups are found although they cancel in the whole.
    """
    found = pd.DataFrame(np.nan, list(effects.curves), ["step", "error"])
    if not sample.values:
        return found
    evidence, names = fit_effects(sample, {}).evidence, list(sample.values)
    held: dict[int, np.ndarray] = {}
    chosen = [at for at, name in enumerate(names) if effects.curves[name].supported]
    for _ in range(2):
        information, score = evidence.beside(held)
        held = {at: evidence.prior(at, information[at], score[at]) for at in chosen}
    information, score = evidence.beside(held)
    for at, name in enumerate(names):
        shape, knots = np.zeros(len(score[at])), evidence.axes[at].knots
        shape[: len(knots)] = _unit_shape(effects.curves[name], knots)
        known = shape @ information[at] @ shape
        doubt = evidence.widening[at] @ evidence.chances
        if known * _HOPELESS**2 > doubt:
            found.loc[name] = shape @ score[at] / known, np.sqrt(doubt / known)
    return found


def p_of_difference(steps: pd.DataFrame, errors: pd.DataFrame) -> pd.Series:
    """Cochran's test that the columns of each row estimate one and the same thing."""
    weights = errors**-2
    mean = (steps * weights).sum(axis=1) / weights.sum(axis=1)
    squares, freedom = (steps.sub(mean, axis=0) ** 2 * weights).sum(axis=1), steps.count(axis=1) - 1
    return chdtrc(freedom.clip(lower=1), squares).where(freedom > 0)


def _unit_shape(curve: Curve, values: np.ndarray) -> np.ndarray:
    """Heights at `values` that rise by 1 from the curve's start to its end."""
    heights = curve.heights if curve.supported else np.arange(len(curve.knots))
    start, end = np.interp([curve.start, curve.end], curve.knots, heights)
    if start == end or not curve.is_tested:
        return np.zeros(len(values))
    return (np.interp(values, curve.knots, heights) - start) / (end - start)
