"""Correct the metrics whose reach passes the edge of the data, and say which they are.

This follows the tiles and sees the whole area, so it cannot depend on how that was cut.
"""

from collections.abc import Mapping

import numpy as np

from geoposs.metrics.builtin import Builtin, Edge
from geoposs.metrics.kernels import edge
from geoposs.metrics.kernels.lines import Lines
from geoposs.metrics.layers.outline import Town, Water, find_towns
from geoposs.metrics.metric import Metric

NEAR = 300
# Junctions this close to the edge may have lost streets to it.
_RIM = 65.0
# The usual ratio of straight-line distance to walking distance.
_DIRECTNESS = 0.8
# A layer that goes on this far beyond the streets has no edge there. Walks reach that far into it.
_BEYOND = 200.0
# Any other layer still holds what stands beside the outermost streets.
_BESIDE = 20.0


class Edges:
    """Where some segments lie against the edge of their data.

    Attributes
    ----------
    middles
        Of each segment.
    rim
        Whether the start and the end of each lie at the very edge, shape (2, segments).
    near
        Whether its middle is within `NEAR` metres of the edge.
    """

    def __init__(self, geometry: np.ndarray, coast: np.ndarray, is_water: Water) -> None:
        lines = Lines(geometry)
        self.middles, ends = lines.midpoints(), np.array([lines.start, lines.end])
        self._towns = find_towns(geometry, self.middles, coast, is_water)
        self.rim, self.near = np.zeros(ends.shape, bool), np.zeros(len(lines), bool)
        for town in self._towns:
            self.rim[:, town.rows] = town.near_edge(_RIM, ends[:, town.rows])
            self.near[town.rows] = town.near_edge(NEAR, self.middles[town.rows])

    def correct(
        self,
        values: np.ndarray,
        metrics: list[Metric],
        outposts: Mapping[str, np.ndarray],
        *,
        only_mark: bool,
    ) -> np.ndarray:
        """Correct a row of values per metric, in place. Mark those whose reach passes the edge."""
        affected = np.zeros(values.shape, bool)
        rules = _rules(metrics)
        for town in self._towns:
            radii = (r.radius or values[row, town.rows] for row, r in rules.items() if r.found)
            limit = max((np.nanmax(radius, initial=0) for radius in radii), default=0)
            rays = edge.distances_to_edge(self.middles[town.rows], town.edge, limit)
            gap = rays.min(axis=1)
            for row, rule in rules.items():
                if rule.found is None:
                    affected[row] = self.rim.any(axis=0)
                    continue
                own, more = values[row, town.rows], _more_room(town, metrics[row], rule, outposts)
                straight = _DIRECTNESS if rule.on_foot else 1.0
                radius = straight * np.where(np.isnan(own), 0, rule.radius or own)
                cut = gap + more < radius
                affected[row, town.rows] = cut
                if cut.any() and not only_mark:
                    clear = np.minimum((rays[cut] + more) / radius[cut, None], 1)
                    own[cut] /= rule.found(clear)
                    own[cut] /= _slope_left(own, cut, clear) if rule.levelled else 1
                    values[row, town.rows[cut]] = np.minimum(own[cut], rule.most)
        return affected


def buffer_for(metrics: list[Metric]) -> int:
    """Metres of data around a study area that keep the edge out of its neighbourhoods."""
    return int(max([NEAR, *(rule.radius or 0 for rule in _rules(metrics).values())]))


def _rules(metrics: list[Metric]) -> dict[int, Edge]:
    return {row: m.edge for row, m in enumerate(metrics) if isinstance(m, Builtin) and m.edge}


def _more_room(town: Town, metric: Metric, rule: Edge, outposts: Mapping[str, np.ndarray]) -> float:
    """How far beyond the streets a metric still finds what it looks for."""
    layers = [outposts[need] for need in metric.needs if need in outposts]
    if any(town.is_passed_by(layer, _BEYOND) for layer in layers):
        return _BEYOND if rule.on_foot else np.inf
    return _BESIDE if layers else 0.0


def _slope_left(values: np.ndarray, cut: np.ndarray, clear: np.ndarray) -> np.ndarray:
    """Factors for the trend towards the edge that the geometric correction leaves.

    The formulas are right to a few per cent. Where streets differ by less than that, trees could
    still locate the edge from the remainder. The ridge penalty is the values' sum of squares, so
    this does little in a town whose districts really differ.
    """
    known = ~np.isnan(values)
    usual = np.clip(values[known], *np.quantile(values[known], [0.01, 0.99]))
    if not usual.any():
        return np.ones(len(clear))
    room = [edge.area(clear), edge.area(np.minimum(4 * clear, 1)), (1 + clear.min(axis=1)) / 2]
    exposure = np.zeros((len(values), len(room)))
    exposure[cut] = 1 - np.transpose(room)
    x, y = exposure[known] - exposure[known].mean(axis=0), usual / usual.mean() - 1
    slopes = np.linalg.solve(x.T @ x + (y @ y + 1e-9) * np.eye(len(room)), x.T @ y)
    return np.exp(exposure[cut] @ slopes)
