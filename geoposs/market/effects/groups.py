"""Each group's curves, as departures from those of the whole city.

A group's sales are fitted with a location of their own, after the city's curves are taken out.
What they say of each metric is then measured from the groups' precision-weighted mean. The city's
curve is thus the mean of the groups' at every point, and the two cannot contradict each other.

The exception is Simpson's paradox. If that mean departure is far beyond chance, part of the city's
effect lies between the groups and not within them, and the departures are kept as they are.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from geoposs.market.effects.curves import Curve, Effects
from geoposs.market.effects.evidence import Evidence
from geoposs.market.effects.fitting import fit_effects
from geoposs.market.effects.sample import Sample

# With a larger standard error than this, in log price, a group says nothing about a metric.
_HOPELESS = 0.5
# The prior deviation of the size of a group's departure, which is so wide that none is shrunk.
_FREE = 3.0
# A mean departure of more standard errors than this is not chance (p < 0.001).
_MIXED = 3.3


class Compared(NamedTuple):
    """One metric's curve in each group (None for too few streets), and Cochran's test of them."""

    curves: list[Curve | None]
    p_differs: float = np.nan
    is_mixed: bool = False


def compare_groups(
    samples: Sequence[Sample], effects: Effects, names: Collection[str], groups: int
) -> dict[str, Compared]:
    """The curves of the metrics with these `names`, in the first so many `groups`.

    Between them, the `samples` hold all the sales.
    """
    departures = [_departures(sample, effects, names) for sample in samples]
    return {
        name: _compared(effects.curves[name], [each.get(name) for each in departures], groups)
        for name in names
    }


def _departures(sample: Sample, effects: Effects, names: Collection[str]) -> dict[str, Curve]:
    """How far one group's curves lie from the city's, on the city's knots."""
    if not sample.values:
        return {}
    explained = effects.contributions(pd.DataFrame(sample.values), np.ones(len(sample.xy)))
    rest = sample.sales["price"] - explained.sum(axis=1).to_numpy()[sample.sales["segment"]]
    evidence = fit_effects(replace(sample, sales=sample.sales.assign(price=rest)), {}).evidence
    curves = [effects.curves[name] for name in sample.values]
    held: dict[int, np.ndarray] = {}
    for _ in range(2):  # each driver's departure is estimated with the others' unknown
        information, score = evidence.beside(held)
        drivers = (at for at, curve in enumerate(curves) if curve.supported)
        held = {at: evidence.prior(at, information[at], score[at]) for at in drivers}
    information, score = evidence.beside(held)
    found = {
        name: _departure(curves[at], evidence, at, information[at], score[at])
        for at, name in enumerate(sample.values)
        if name in names and curves[at].is_tested
    }
    return {name: curve for name, curve in found.items() if 0 < curve.step()[1] < _HOPELESS}


def _departure(
    city: Curve, evidence: Evidence, at: int, information: np.ndarray, score: np.ndarray
) -> Curve:
    """One curve's departure: unpenalised along the city's shape, and shrunk in any other."""
    knots, widening = evidence.axes[at].knots, evidence.widening[at] @ evidence.chances
    unit = np.zeros(len(score))
    unit[: len(knots)] = city.unit_shape(knots)
    pull = information @ unit
    known = unit @ pull + widening / _FREE**2
    other = information - np.outer(pull, pull) / known, score - pull * (unit @ score) / known
    root = np.column_stack([_FREE * unit, evidence.prior(at, *other)])
    heights, errors = evidence.posterior(at, root, information, score)
    own = replace(city, knots=knots, heights=heights[: len(knots)], errors=errors[: len(knots)])
    heights, errors = own.read(city.knots)
    return replace(city, heights=heights - heights[0], errors=errors - errors[0])


def _compared(city: Curve, departures: list[Curve | None], groups: int) -> Compared:
    known = {at: each for at, each in enumerate(departures) if each is not None}
    if not known:
        return Compared(departures[:groups])
    steps, errors = np.transpose([each.step() for each in known.values()])
    precision = errors**-2
    # A curve that is not supported was not taken out of the prices, so it leaves a departure.
    is_mixed = city.supported and bool(abs(precision @ steps) > _MIXED * precision.sum() ** 0.5)
    curves, contrasts = list(departures), np.eye(len(known)) - precision / precision.sum()
    for at, contrast in zip(known, contrasts, strict=True):
        terms = [(1.0, known[at])] if is_mixed else [*zip(contrast, known.values(), strict=True)]
        heights = city.heights + sum(share * each.heights for share, each in terms)
        sources = [share * each.errors for share, each in terms] + [city.errors] * (not is_mixed)
        curves[at] = replace(city, heights=heights, errors=np.hstack(sources))
    is_asked = np.array(list(known)) < groups
    return Compared(curves[:groups], _cochran(steps[is_asked], precision[is_asked]), is_mixed)


def _cochran(steps: np.ndarray, precision: np.ndarray) -> float:
    """The p-value of Cochran's Q, for the hypothesis that all the `steps` estimate one number."""
    if len(steps) < 2:
        return np.nan
    squares = precision @ (steps - np.average(steps, weights=precision)) ** 2
    return float(chdtrc(len(steps) - 1, squares))
