"""What can be reached on foot from a segment, and what goes on along it."""

import geopandas as gpd
import numpy as np
import shapely
from scipy.special import entr

from geoposs.metrics.builtin import Edge, Site, declare
from geoposs.metrics.kernels import edge
from geoposs.metrics.kernels.arrays import Columns, mean_by, ratio
from geoposs.metrics.kernels.graph import arcs_from, distance_from
from geoposs.metrics.kernels.lines import shapes
from geoposs.metrics.kernels.nearby import belonging, nearest_streets
from geoposs.metrics.kernels.paths import sum_within

_SERVICES, _TRANSPORT = "shops and services", "transport"
# For each kind: its theme; one of them and many, in a label; one and many, in full.
_DAILY_KINDS = {
    "shop": (_SERVICES, "a shop", "Shops", "shop", "Shops"),
    "school": (_SERVICES, "a school", "Schools", "school", "Schools"),
    "health": (_SERVICES, "health care", "Health care",
               "doctor, pharmacy or hospital", "Places of health care"),
    "leisure": (_SERVICES, "leisure", "Leisure",
                "place of sport, culture or eating out", "Places of leisure"),
    "stop": (_TRANSPORT, "a stop", "Stops", "bus or tram stop", "Bus and tram stops"),
    "station": (_TRANSPORT, "a station", "Stations", "railway or metro station", "Station points"),
}  # fmt: skip
_REGIONAL_KINDS = ("centre", "motorway_junction")
_LONGEST_WALK = 2_000.0
_CHOICE_RADIUS = 600.0
_DAILY_LINK = 200.0
_REGIONAL_LINK = 5_000.0


class _Walks:
    """The network with a vertex at the middle of every segment, and one for every place.

    A place is linked in a straight line to its nearest segment. No path leads through it.
    """

    def __init__(self, scene: Site, places: gpd.GeoDataFrame, longest_link: float) -> None:
        lines, points = shapes(scene.network), shapes(places)
        graph = scene.graph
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


def _of_kinds(scene: Site, kinds: tuple[str, ...]) -> tuple[gpd.GeoDataFrame, np.ndarray]:
    """Return the places of these kinds, and for each kind a mask of them."""
    places = scene.layers["places"]
    places = places[places["kind"].isin(kinds)]
    return places, np.array([(places["kind"] == kind).to_numpy() for kind in kinds])


def access(scene: Site) -> Columns:
    places, is_kind = _of_kinds(scene, tuple(_DAILY_KINDS))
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


_walk = declare(access, _SERVICES, reach=_LONGEST_WALK + _DAILY_LINK, edge=Edge(edge.nearest))
_choice = declare(
    access, _SERVICES, reach=_CHOICE_RADIUS + _DAILY_LINK, edge=Edge(edge.total, _CHOICE_RADIUS)
)
ACCESS = [
    *(_walk(f"function_{kind}_distance", "m", f"Walk to {one}",
            f"Walk to the nearest {in_full}, up to 2,000 m", needs=f"places.{kind}", theme=theme)
      for kind, (theme, one, _, in_full, _) in _DAILY_KINDS.items()),
    *(_choice(f"function_{kind}_count", "places", f"{many} nearby",
              f"{in_full} within a walk of 600 m", needs=f"places.{kind}", theme=theme)
      for kind, (theme, _, many, _, in_full) in _DAILY_KINDS.items()),
    _choice("function_mix", "nats", "Mix of places",
            "Shannon entropy of the six kinds of place within a walk of 600 m", needs="places",
            edge=Edge(edge.average, _CHOICE_RADIUS, levelled=True, most=np.log(len(_DAILY_KINDS)))),
]  # fmt: skip


def regional_access(scene: Site) -> Columns:
    places, is_kind = _of_kinds(scene, _REGIONAL_KINDS)
    walks = _Walks(scene, places, _REGIONAL_LINK)
    return {
        f"function_{kind}_distance": walks.to_nearest(wanted, np.inf)
        for kind, wanted in zip(_REGIONAL_KINDS, is_kind, strict=True)
    }


# Centres are few, so the distance to one is valid beyond the area that their layer covers.
_regional = declare(regional_access, _TRANSPORT, beyond_coverage=True)
REGIONAL_ACCESS = [
    _regional("function_centre_distance", "m", "Distance to the centre",
              "Distance by street to the nearest centre",
              needs="places.centre", theme="centrality"),
    _regional("function_motorway_junction_distance", "m", "Distance to a motorway junction",
              "Distance by street to the nearest motorway junction",
              needs="places.motorway_junction"),
]  # fmt: skip


def frontage(scene: Site) -> np.ndarray:
    shops, _ = _of_kinds(scene, ("shop",))
    _, street, share = belonging(scene, shapes(shops))
    return 100 * np.bincount(street, share, len(scene.rows)) / shapely.length(shapes(scene.streets))


def specialisation(scene: Site) -> np.ndarray:
    buildings = scene.layers["buildings"].dropna(subset="non_residential")
    building, street, share = belonging(scene, shapes(buildings))
    footprint = shapely.area(shapes(buildings)[building]) * share
    use = buildings["non_residential"].to_numpy()[building]
    return mean_by(street, use, len(scene.rows), footprint)


USES = [
    declare(frontage, _SERVICES, needs="places.shop", reach=200)(
        "function_active_frontage", "per 100 m", "Shops on the street",
        "Shops that belong to the segment per length of street"),
    declare(specialisation, _SERVICES, needs="buildings.non_residential", reach=200)(
        "function_specialisation", "share", "Non-residential buildings",
        "Non-residential share of the footprint of its buildings of known use"),
]  # fmt: skip
