"""The smallest effect that the test of a metric would probably have found."""

import numpy as np
from scipy.special import ndtr, ndtri

from geoposs.market.effects.evidence import Evidence, combined

#: The chance that an effect of the detectable size is supported.
POWER = 0.8
_Z = np.linspace(1, 8, 29)


def detectable(evidence: Evidence, information: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """For each metric, the multiple of its `unit` curve that passes with the chance `POWER`.

    It is the usual minimum detectable effect, (z at the threshold + z at the power) times the
    standard error. The first z is that of the best-fitting shape at which the p-value of all
    shapes together meets the threshold. `information` is that beside the supported metrics.
    """
    slopes, precision = evidence.slopes(information, (information @ unit[:, :, None])[..., 0])
    expected = np.abs(slopes) * np.sqrt(precision)  # each shape's z under an effect of one unit
    best = expected.max(axis=1).clip(1e-12)
    p = combined(2 * ndtr(-_Z[:, None, None] * expected / best[:, None]), evidence.chances)
    needed = [np.interp(-np.log(evidence.threshold), -np.log(each), _Z) for each in p.T]
    return (needed + ndtri(POWER)) / best
