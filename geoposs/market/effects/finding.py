"""From metrics and adjusted prices to a curve and a verdict for each metric."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from geoposs.learning.threads import plain_algebra
from geoposs.market.effects import curves as verdicts
from geoposs.market.effects.curves import RISK, Curve, Effects, numbers
from geoposs.market.effects.fitting import LEAST_DISTINCT, Fit, fit_effects
from geoposs.market.effects.power import detectable
from geoposs.market.effects.sample import Sample
from geoposs.market.effects.shapes import knots_of
from geoposs.market.effects.stability import agreement_on_drivers
from geoposs.market.effects.themes import theme_p_values

# A smooth metric is untestable if the standard error of its linear effect exceeds this.
_BLIND = 0.03
# A relative is a metric that a driver masks. It has at least this share of the driver's strength.
_CLOSE = 0.15
# The two also rank the streets alike, with this correlation at least.
_ALIKE = 0.3
# The quantiles between which an effect may be quoted if the deciles miss most of it. There are few,
# to limit the selection bias of taking the largest difference.
_QUOTED = np.array([0.1, 0.3, 0.5, 0.7, 0.9]), np.array([0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99])


@plain_algebra()
def find_effects(
    metrics: pd.DataFrame,
    xy: np.ndarray,
    sales: pd.DataFrame,
    directions: Mapping[str, int],
    themes: Mapping[str, str] | None = None,
) -> Effects:
    """Test the numeric `metrics`, and each of their `themes` as a whole.

    The first three arguments are those of `Sample.of`.
    """
    sample, found, joint = Sample.of(metrics, xy, sales), {}, {}
    if sample.values:
        fit = fit_effects(sample, directions)
        found = curves_of(fit)
        if themes is not None:
            joint = theme_p_values(fit.evidence, fit.held, [themes[name] for name in found])
    curves = {name: found.get(name) or _untested(metrics[name]) for name in metrics}
    return Effects(curves, dict(directions), joint)


def curves_of(fit: Fit) -> dict[str, Curve]:
    evidence, names = fit.evidence, list(fit.sample.values)
    information, score = evidence.beside(fit.held)
    p_values, drawn = evidence.p_values(evidence.z(information, score)), fit.drawn()
    relatives, is_blind = _relatives(fit), _is_blind(fit, information, score)
    stability, curves = agreement_on_drivers(fit), {}
    for at, name in enumerate(names):
        knots, heights, errors = drawn.get(at) or (
            evidence.axes[at].knots,
            *evidence.fitted_singly(at, information[at], score[at]),
        )
        heights, errors = ((each - each[0])[: len(knots)] for each in (heights, errors))
        if sign := evidence.signs[at]:
            heights = isotonic_regression(heights, increasing=sign > 0).x
        cases = {
            verdicts.UNSTABLE: (stability[:, at] < verdicts.LEAST_STABLE).any(),
            verdicts.SUPPORTED: at in fit.held,
            verdicts.LOCAL: at in fit.barred,
            verdicts.RELATED: at in relatives,
            verdicts.SUGGESTIVE: p_values[at] <= RISK,
            verdicts.LIKE_LOCATION: is_blind[at],
        }
        curve = Curve(
            knots,
            heights,
            errors.astype(np.float32),
            *_deciles(fit.sample.values[name]),
            supported=at in fit.held,
            verdict=next((each for each in cases if cases[each]), verdicts.UNDETECTED),
            p_value=float(p_values[at]),
            relative=names[relatives[at]] if at in relatives else None,
            stability=tuple(stability[:, at].tolist()),
        )
        curves[name] = _quoted_where_it_acts(curve, fit.sample.values[name])
    unit = np.zeros(score.shape)
    for row, axis, curve in zip(unit, evidence.axes, curves.values(), strict=True):
        row[: len(axis.knots)] = curve.unit_shape(axis.knots)
    least = detectable(evidence, information, unit).tolist()
    return {n: replace(curves[n], detectable=size) for n, size in zip(names, least, strict=True)}


def _quoted_where_it_acts(curve: Curve, values: np.ndarray) -> Curve:
    """Quote the difference with the largest lower bound, if the deciles miss most of the effect."""
    if curve.start == curve.end:
        curve = replace(curve, start=float(curve.knots[0]), end=float(curve.knots[-1]))
    if curve.p_value > RISK:
        return curve
    for quantiles in _QUOTED:
        choices = knots_of(values, quantiles)
        heights, errors = curve.read(choices)
        deviations = np.linalg.norm(errors[:, None] - errors, axis=2)
        sure = np.triu(np.abs(heights[:, None] - heights) - 2 * deviations)
        (start, end), (step, error) = np.unravel_index(sure.argmax(), sure.shape), curve.step()
        if sure[start, end] > max(2.5 * (abs(step) - 2 * error), 0):
            curve = replace(curve, start=float(choices[start]), end=float(choices[end]))
    return curve


def _relatives(fit: Fit) -> dict[int, int]:
    """For each metric that would pass but for a supported one, and is close to it, that one."""
    evidence, held = fit.evidence, fit.held
    values = pd.DataFrame(np.transpose([*fit.sample.values.values()]))
    found: dict[int, tuple[float, int]] = {}
    for at in held:
        z = evidence.z(*evidence.beside({other: held[other] for other in held if other != at}))
        strength = np.max(z**2 * evidence.widening, axis=1)
        passes = (evidence.p_values(z) <= evidence.threshold) & (strength >= _CLOSE * strength[at])
        others = sorted(set(np.flatnonzero(passes).tolist()) - {*held, *fit.barred})
        for other, likeness in values[[at, *others]].rank().corr()[at][others].items():
            if abs(likeness) >= _ALIKE:
                found[other] = max(found.get(other, (0, at)), (strength[other], at))
    return {other: at for other, (_, at) in found.items()}


def _is_blind(fit: Fit, information: np.ndarray, score: np.ndarray) -> np.ndarray:
    """Mark the metrics so confounded with location that a linear effect could go undetected."""
    ranks = fit.evidence.shapes[:, 0]
    usual = np.average(ranks, axis=1, weights=fit.maps.sum(axis=2), keepdims=True)
    maps = ((ranks - usual)[:, None].astype(np.float32) @ fit.maps)[:, 0]
    error = fit.evidence.slopes(information, score)[1][:, 0] ** -0.5
    return (fit.location.distinct(maps) < LEAST_DISTINCT) & (error > _BLIND)


def _deciles(values: np.ndarray) -> tuple[float, float]:
    if np.isnan(values).all():
        return 0.0, 0.0
    deciles = knots_of(values, np.array([0.1, 0.9]))
    return float(deciles[0]), float(deciles[-1])


def _untested(values: pd.Series) -> Curve:
    return Curve(
        np.arange(2.0), np.zeros(2), np.zeros((2, 0), np.float32), *_deciles(numbers(values))
    )
