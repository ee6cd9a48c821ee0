"""Which sales an event reached, and which are their controls."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely

from geoposs.streets.sharing import radius

#: A figure needs this many sales on each side of the date, near the places and in their rings.
FEWEST_SALES = 10
#: The `band` of a control.
RING = -1
# A place with under `FEWEST_SALES` earlier sales is kept if it has at most so many later for each.
_MOST_AFTER_PER_BEFORE = 3


@dataclass(frozen=True)
class Event:
    """Places in the order of their `times`, with distances from them in metres.

    A sale is near if it lies within the last of the `bands`, and is a control if it lies in the
    `ring`. Places whose times lie outside the period of the sales are not `studied`.
    """

    shapes: np.ndarray
    times: np.ndarray
    studied: np.ndarray
    bands: np.ndarray
    ring: tuple[float, float]


@dataclass(frozen=True)
class Located:
    """Sales, each within its `radius` of a `point` of the `tree`, and between two times.

    Only those that are free take part in a comparison.
    """

    tree: shapely.STRtree
    point: np.ndarray
    radius: np.ndarray
    earliest: np.ndarray
    latest: np.ndarray
    is_free: np.ndarray

    @classmethod
    def of(cls, sales: pd.DataFrame) -> "Located":
        point, points = pd.factorize(sales[["x", "y"]].to_numpy() @ [1, 1j])
        tree = shapely.STRtree(shapely.points(points.real, points.imag))
        vagueness, earliest, latest = sales[["vagueness", "earliest", "latest"]].to_numpy().T
        return cls(tree, point, radius(vagueness), earliest, latest, np.ones(len(point), bool))

    def reached(self, event: Event) -> np.ndarray:
        """When the first place that is too near for a control had its event. Infinite if never."""
        place, point = self.tree.query(event.shapes, "dwithin", distance=event.ring[0])
        first = np.full(len(self.tree), np.inf)
        np.minimum.at(first, point, event.times[place])
        return first[self.point]


class Exposure(NamedTuple):
    """The `rows` of the sales that are compared, each with its nearest `place`.

    Each lies in a `band`, and `since` years after that place's time. A `zone` is one band of one
    place, and a `cohort` is all the places of one time.
    """

    rows: np.ndarray
    place: np.ndarray
    band: np.ndarray
    since: np.ndarray
    zone: np.ndarray
    cohort: np.ndarray

    @property
    def is_near(self) -> np.ndarray:
        return self.band != RING

    @property
    def is_after(self) -> np.ndarray:
        return self.since >= 0

    @property
    def is_treated(self) -> np.ndarray:
        return self.is_near & self.is_after

    def only(self, kept: np.ndarray) -> "Exposure":
        return Exposure(*(each[kept] for each in self))


def exposure(sales: Located, event: Event) -> Exposure:
    """The sales near the places and in their rings, where both have sales before and after.

    A sale is left out if it may lie on either side of the date or of the border, or if an earlier
    place has reached it. So no treated sale is ever a control.
    """
    place, metres = (each[sales.point] for each in _nearest(sales.tree, event))
    rows = np.flatnonzero(place >= 0)
    place, metres, slack = place[rows], metres[rows], sales.radius[rows]
    earliest, latest, reached = sales.earliest[rows], sales.latest[rows], sales.reached(event)[rows]
    is_near, in_ring = metres + slack <= event.bands[-1], metres - slack > event.ring[0]
    onset = event.times[place]
    is_untouched = (latest < reached) & ((latest < onset) | (earliest >= onset))
    is_treated = is_near & (earliest >= onset) & (reached >= onset)

    band = np.where(is_near, np.searchsorted(event.bands, metres), RING)
    zone = np.where(is_near, place * len(event.bands) + band, -1)
    since, cohort = (earliest + latest) / 2 - onset, np.searchsorted(event.times, onset)
    exposed = Exposure(rows, place, band, since, zone, cohort)
    kept = (is_near | in_ring) & (is_untouched | is_treated) & sales.is_free[rows]
    return _comparable(exposed.only(kept))


def undecided(sales: Located, event: Event) -> int:
    """How many sales seem near, but may lie on either side of the border or of the date."""
    place, metres = (each[sales.point] for each in _nearest(sales.tree, event))
    onset, edge = event.times[place], event.bands[-1]
    is_vague = (metres + sales.radius > edge) | (sales.earliest < onset) & (onset <= sales.latest)
    return int(np.sum((metres <= edge) & is_vague))


def _comparable(exposed: Exposure) -> Exposure:
    after, is_near = exposed.is_after, exposed.is_near

    def has_both_sides(group: np.ndarray, among: np.ndarray) -> np.ndarray:
        earlier, later = (np.bincount(group, among & side)[group] for side in (~after, after))
        return (later > 0) & (earlier >= np.minimum(FEWEST_SALES, later / _MOST_AFTER_PER_BEFORE))

    kept = has_both_sides(exposed.zone + 1, is_near)
    kept |= ~is_near & np.isin(exposed.place, exposed.place[kept])
    return exposed.only(kept & has_both_sides(exposed.cohort, kept & ~is_near))


def _nearest(tree: shapely.STRtree, event: Event) -> tuple[np.ndarray, np.ndarray]:
    """Each point's nearest studied place, or -1 beyond the ring, and its distance.

    Of places equally near, the earliest is taken. Inside a polygon, the distance is negative.
    """
    studied, reach = np.flatnonzero(event.studied), event.ring[1]
    shapes, points = event.shapes[studied], tree.geometries
    boxes = shapely.box(*(shapely.bounds(shapes) + reach * np.array([-1, -1, 1, 1])).T)
    close = np.flatnonzero(np.bincount(tree.query(boxes)[1]))
    pairs, distance = shapely.STRtree(shapes).query_nearest(points[close], reach, True)
    point, place = close[pairs[0]], studied[pairs[1]]
    inside = (distance == 0) & (shapely.get_dimensions(event.shapes) == 2)[place]
    borders = shapely.boundary(event.shapes)[place[inside]]
    distance[inside] = -shapely.distance(points[point[inside]], borders)

    first = np.lexsort((place, point))
    first = first[np.unique(point[first], return_index=True)[1]]
    nearest, metres = np.full(len(points), -1), np.full(len(points), np.inf)
    nearest[point[first]], metres[point[first]] = place[first], distance[first]
    return nearest, metres
