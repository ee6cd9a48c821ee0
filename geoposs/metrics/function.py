"""What can be reached on foot from a segment, and what goes on along it."""

import geopandas as gpd
import numpy as np
import shapely
from scipy.special import entr

from geoposs.metrics.arrays import mean_by, ratio
from geoposs.metrics.centrality import sum_within
from geoposs.metrics.graph import StreetGraph, arcs_from, distance_from
from geoposs.metrics.lines import shapes
from geoposs.metrics.metric import Columns, Scene
from geoposs.metrics.nearby import belonging, nearest_streets

_DAILY_KINDS = ("shop", "school", "health", "leisure", "stop", "station")
_REGIONAL_KINDS = ("centre", "motorway_junction")
_LONGEST_WALK = 2_000.0
_CHOICE_RADIUS = 600.0
_DAILY_LINK = 200.0
_REGIONAL_LINK = 5_000.0


class _Walks:
    """The network with a vertex at the middle of every segment, and one for every place.

    A place is linked in a straight line to its nearest segment. No path leads through it.
    """

    def __init__(self, scene: Scene, places: gpd.GeoDataFrame, longest_link: float) -> None:
        lines, points = shapes(scene.network), shapes(places)
        graph = StreetGraph(lines)
        middle = len(graph.degree) + np.arange(len(lines))
        half = graph.lines.length / 2
        self.middles = middle[scene.rows]
        self.places = middle[-1] + 1 + np.arange(len(places))
        self.size = middle[-1] + 1 + len(places)

        place, line, gap = nearest_streets(scene, points, longest_link)
        along = shapely.line_locate_point(lines[line], points[place])
        from_middle = np.abs(along - half[line])
        nearer_end = graph.ends[(along > half[line]).astype(int), line]
        links = [
            *((end, middle, half) for end in graph.ends),
            *((middle, end, half) for end in graph.ends),
            (middle[line], self.places[place], gap + from_middle),
            (nearer_end, self.places[place], gap + half[line] - from_middle),
        ]
        tail, head, cost = (np.concatenate(column) for column in zip(*links, strict=True))
        self.outward = arcs_from(tail, head, cost, self.size)
        self._homeward = arcs_from(head, tail, cost, self.size)

    def to_nearest(self, wanted: np.ndarray, limit: float) -> np.ndarray:
        if not wanted.any():
            return np.full(len(self.middles), np.nan)
        return distance_from(self._homeward, self.places[wanted], limit)[self.middles]


def _of_kinds(scene: Scene, kinds: tuple[str, ...]) -> tuple[gpd.GeoDataFrame, np.ndarray]:
    """Return the places of these kinds, and for each kind a mask of them."""
    places = scene.layers["places"]
    places = places[places["kind"].isin(kinds)]
    return places, np.array([(places["kind"] == kind).to_numpy() for kind in kinds])


def access(scene: Scene) -> Columns:
    places, is_kind = _of_kinds(scene, _DAILY_KINDS)
    walks = _Walks(scene, places, _DAILY_LINK)
    on_vertices = np.zeros((walks.size, len(_DAILY_KINDS)))
    on_vertices[walks.places] = is_kind.T
    nothing = np.zeros((len(walks.outward.head), 0))
    counts = sum_within(
        walks.outward, walks.middles, _CHOICE_RADIUS, on_vertices, nothing, scene.threads
    )
    columns = {"function_mix": entr(ratio(counts, counts.sum(axis=1, keepdims=True))).sum(axis=1)}
    for kind, wanted, count in zip(_DAILY_KINDS, is_kind, counts.T, strict=True):
        columns[f"function_{kind}_distance"] = walks.to_nearest(wanted, _LONGEST_WALK)
        columns[f"function_{kind}_count"] = count
    return columns


def regional_access(scene: Scene) -> Columns:
    places, is_kind = _of_kinds(scene, _REGIONAL_KINDS)
    walks = _Walks(scene, places, _REGIONAL_LINK)
    return {
        f"function_{kind}_distance": walks.to_nearest(wanted, np.inf)
        for kind, wanted in zip(_REGIONAL_KINDS, is_kind, strict=True)
    }


def frontage(scene: Scene) -> np.ndarray:
    shops, _ = _of_kinds(scene, ("shop",))
    _, street, share = belonging(scene, shapes(shops))
    return 100 * np.bincount(street, share, len(scene.rows)) / shapely.length(shapes(scene.streets))


def specialisation(scene: Scene) -> np.ndarray:
    buildings = scene.layers["buildings"].dropna(subset="non_residential")
    building, street, share = belonging(scene, shapes(buildings))
    footprint = shapely.area(shapes(buildings)[building]) * share
    use = buildings["non_residential"].to_numpy()[building]
    return mean_by(street, use, len(scene.rows), footprint)
