"""All the layers of one call: which needs they meet, and where."""

import re
from collections.abc import Mapping
from typing import Any

import geopandas as gpd
import numpy as np
import shapely

from geoposs.errors import InputError
from geoposs.metrics.kernels.lines import as_points, shapes
from geoposs.metrics.layers.cleaning import rows_for
from geoposs.metrics.layers.coverage import covered
from geoposs.metrics.layers.raster import open_raster
from geoposs.metrics.layers.sea import is_sea
from geoposs.metrics.layers.sources import Mapper, Source, Survey, open_layer
from geoposs.metrics.metric import Metric, input_of, layer_of

_COAST, _WATER = "landscape.coast", "landscape.water"
_SAMPLED_STREETS = 200


def given_layers(own: Mapping[str, Any], **standard: Any) -> dict[str, Any]:
    for name in own:
        if name == "streets" or name in standard or not re.fullmatch(r"\w+", str(name)):
            raise InputError(
                f"'{name}' cannot name a layer of your own. Use letters, digits and underscores, "
                f"and none of: streets, {', '.join(standard)}."
            )
    return {name: layer for name, layer in {**standard, **own}.items() if layer is not None}


class Surroundings:
    """Opens the layers that some metrics need, and the coast and waters that bound a town.

    Attributes
    ----------
    sources, surveys
        By layer.
    outposts
        For each need that a vector layer meets, the outermost points of the rows that meet it.
    possible, left_out
        The metrics that can be measured; the names of the others, by the input that they lack.
    """

    def __init__(
        self, given: dict[str, Any], metrics: list[Metric], network: gpd.GeoDataFrame, run: Mapper
    ) -> None:
        needs = sorted({_COAST, _WATER, *(need for metric in metrics for need in metric.needs)})
        self._network = network
        self.sources: dict[str, Source] = {}
        self.surveys: dict[str, Survey] = {}
        self.outposts: dict[str, np.ndarray] = {}
        met = {n for n in needs if layer_of(n) == "streets" and rows_for(n, network).any()}
        for name, layer in given.items():
            own = [need for need in needs if layer_of(need) == name]
            if own and name == "elevation":
                self.sources[name] = open_raster(layer, network)
                met.update(own)
            elif own:
                self.sources[name], survey = open_layer(name, layer, network, own, run)
                self.surveys[name] = survey
                self.outposts |= {n: survey.outposts[n] for n in own if survey.features[n]}
                survey.tally.announce(name)
        met.update(self.outposts)

        self.possible = [metric for metric in metrics if met.issuperset(metric.needs)]
        self.left_out: dict[str, list[str]] = {}
        for metric in metrics:
            if lacking := next((need for need in metric.needs if need not in met), None):
                layer = layer_of(lacking)
                cause = input_of(lacking) if layer in {"streets", *given} else layer
                self.left_out.setdefault(cause, []).append(metric.name)

    def coverage(self, points: np.ndarray) -> dict[str, np.ndarray]:
        """For each need of a possible metric, mark the points that its layer covers."""
        needs = sorted(self.outposts.keys() & {n for m in self.possible for n in m.needs})
        return {
            n: covered(layer_of(n), self.surveys[layer_of(n)].features[n], self.outposts[n], points)
            for n in needs
        }

    def coast(self) -> np.ndarray:
        if _COAST not in self.outposts:
            return np.empty(0, object)
        return shapes(self.sources["landscape"].load().query("kind == 'coast'"))

    def is_open_water(self, points: np.ndarray) -> np.ndarray:
        """Mark the points x + iy in the landscape's waters or, if it has no coast, in the sea."""
        found, network = np.zeros(points.shape, bool), self._network
        if _WATER in self.outposts:
            waters = shapes(self.sources["landscape"].load().query("kind == 'water'"))
            inside = shapely.STRtree(as_points(points.ravel())).query(waters, "contains")[1]
            found.flat[inside] = True
        if _COAST in self.outposts:
            return found
        some = shapely.centroid(shapes(network)[:: 1 + len(network) // _SAMPLED_STREETS])
        # The mask knows nothing of a town that it takes for sea, such as a simulated one.
        is_known = is_sea(shapely.get_coordinates(some) @ [1, 1j], network.crs).mean() < 0.5
        return found | (is_known & is_sea(points, network.crs))
