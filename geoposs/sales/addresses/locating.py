"""Giving each row a point and its segment, or else the set of segments on which it may lie."""

from dataclasses import dataclass
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy import sparse
from scipy.spatial import KDTree

from geoposs.sales.addresses.doubts import BY_ZONE, NEARLY, OTHER_TOWN, names_another_town
from geoposs.sales.addresses.gazetteer import Gazetteer
from geoposs.sales.addresses.named import NamedStreets
from geoposs.sales.addresses.names import NEAR, Match
from geoposs.sales.addresses.numbers import located_numbers, values_of
from geoposs.sales.addresses.parts import ZONE_KINDS, distinct_rows
from geoposs.sales.addresses.records import Records
from geoposs.sales.addresses.surveying import OFF_STREET_METRES
from geoposs.sales.addresses.words import words_of
from geoposs.sales.addresses.zones import REGISTER, Zone, Zones
from geoposs.streets.layout import Layout

WAYS = ("point", "address", "street", "zone")
#: No sale is given a street that is further away than this, unless the user asks for it.
FURTHEST_METRES = 500.0
NO_LOCATION = "no location"
_UNMATCHED = "a street name that is not on the map"
_ELSEWHERE = "a town, postcode or zone that is not on the map"
_UNKNOWN_ZONE = "known only by a zone whose outline was not given"
_CENTRE = "placed only roughly, as at the centre of a town"
REMEDIES = {
    _UNMATCHED: "To correct the names, list them with `unmatched` or `geoposs check --unmatched`. "
    "The streets need theirs in a column 'name'.",
    _UNKNOWN_ZONE: "Give the zones' outlines with zones= (--zones).",
}
# The street that a row names is its street if it is no more than this further than the nearest.
_CORNER_METRES = 100.0
# A street this far from the zone that a row names is another street of that name.
_OUTSIDE_METRES = 1_000.0


@dataclass
class Located:
    """Per row. One that lies somewhere in a set has the set's middle as its point and segment.

    `sets` has a row for each set, which shares 1 out among the rows of the streets. `building` is
    the same number for the rows of one set that have one address, and otherwise 0.
    """

    way: np.ndarray
    shapes: np.ndarray
    position: np.ndarray
    distance: np.ndarray
    set: np.ndarray
    sets: sparse.csr_array
    building: np.ndarray
    #: Why a row has no place, or empty text.
    failure: np.ndarray
    #: Why the place that its address gave it may be wrong, or empty text.
    doubt: np.ndarray
    is_unmatched: np.ndarray
    is_at_centre: np.ndarray

    @classmethod
    def of_points(cls, shapes: np.ndarray, has_point: np.ndarray, segments: int) -> "Located":
        """Before any row has its segment."""
        count = len(shapes)
        return cls(
            way=np.where(has_point, WAYS.index("point"), -1).astype(np.int8),
            shapes=shapes.copy(),
            position=np.full(count, -1),
            distance=np.full(count, np.nan),
            set=np.full(count, -1),
            sets=sparse.csr_array((0, segments)),
            building=np.zeros(count, np.uint64),
            failure=np.array([NO_LOCATION, ""], object)[has_point.astype(int)],
            doubt=np.full(count, "", object),
            is_unmatched=np.zeros(count, bool),
            is_at_centre=np.zeros(count, bool),
        )

    @property
    def placed_by(self) -> pd.Categorical:
        return pd.Categorical.from_codes(self.way, WAYS)


class _Place(NamedTuple):
    """Where the rows with one street and the same zones may lie."""

    way: int = -1
    rows: np.ndarray = np.empty(0, int)
    weights: np.ndarray = np.empty(0)
    stretches: tuple[int, ...] = ()
    #: What tells it from other places with the same house numbers.
    key: str = ""


def locate(records: Records, named: NamedStreets, gazetteer: Gazetteer, reach: float) -> Located:
    """Points take the nearest segment within `reach` metres. `settle_corners` may change that."""
    had_point, records = records.has_point, records.without_centres(gazetteer.centres)
    found = Located.of_points(records.shapes, records.has_point, len(named.length))
    found.is_at_centre = had_point & ~records.has_point
    if records.has_words and (found.way < 0).any():
        _by_words(found, np.flatnonzero(found.way < 0), records, named, gazetteer)
    found.failure[found.is_at_centre & (found.way < 0)] = _CENTRE
    rows = np.flatnonzero((found.way >= 0) & (found.set < 0))
    nearest = named.layout.nearest(found.shapes[rows], named.among, reach)
    found.position[rows], found.distance[rows] = nearest
    return found


def settle_corners(found: Located, records: Records, named: NamedStreets, limit: float) -> None:
    """Move each point to the street that it names, if that is near and within `limit` metres."""
    street = records.street
    rows = np.flatnonzero((found.set < 0) & (found.position >= 0) & (street >= 0))
    if not len(rows):
        return
    xy = np.where(records.has_point[:, None], records.xy, 0)[rows]
    by_address = found.way[rows] == WAYS.index("address")
    xy[by_address] = shapely.get_coordinates(found.shapes[rows[by_address]])
    twin, first = distinct_rows(*xy.T, street[rows])
    member, metres = (each[twin] for each in named.nearest(xy[first], street[rows[first]], limit))
    row = named.members["row"].to_numpy()[member]
    is_near = (metres <= found.distance[rows] + _CORNER_METRES) & named.among[row]
    is_moved = is_near & (row != found.position[rows])
    rows, row = rows[is_moved], row[is_moved]
    lines = named.layout.lines.geometry.to_numpy()[row]
    found.position[rows], found.distance[rows] = row, shapely.distance(found.shapes[rows], lines)


def named_streets(found: Located, records: Records, named: NamedStreets) -> pd.Categorical:
    """The map's name for the street that each row names, where that is the street it is on."""
    street = np.where(found.is_unmatched | (found.way < 0), -1, records.street)
    if (street < 0).all():
        return pd.Categorical([None] * len(street), pd.Index([], object))
    return pd.Categorical.from_codes(street, named.index.names).remove_unused_categories()


def shapes_for(
    layer: gpd.GeoDataFrame, found: Located, layout: Layout, among: np.ndarray | bool = True
) -> gpd.array.GeometryArray:
    """The rows' own geometry. Those `among` the marked that have none get the point found."""
    shapes = layer.geometry.array.copy()
    is_given = (found.way > 0) & ~found.is_at_centre
    shapes[is_given] = None
    if (is_given := is_given & among).any():
        given = gpd.array.from_shapely(found.shapes[is_given], layout.crs)
        shapes[is_given] = given if layer.crs == layout.crs else given.to_crs(layer.crs)
    return shapes


def _by_words(
    found: Located, rows: np.ndarray, records: Records, named: NamedStreets, gazetteer: Gazetteer
) -> None:
    """Place `rows`. The work is done once for each address, and once for each street and zone."""
    twin, first = distinct_rows(
        *(cells.cat.codes.to_numpy()[rows] for _, cells in records.parts.items())
    )
    records = records.take(rows[first])
    parts = _with_known_zones(records, named, gazetteer)
    is_elsewhere = records.lies_in(gazetteer.elsewhere)
    zones = Zones(named, gazetteer)
    place, places = _places(parts, is_elsewhere, records.matches, named, zones)

    way = np.array([each.way for each in places], np.int8)[place]
    has_name = (parts["street"] != "").to_numpy()
    has_zone = (parts[list(ZONE_KINDS)] != "").any(axis=1).to_numpy()
    reasons = np.array(["", _ELSEWHERE, _UNMATCHED, _UNKNOWN_ZONE, NO_LOCATION], object)
    failure = reasons[np.select([way >= 0, is_elsewhere, has_name, has_zone], range(4), 4)]
    is_unmatched = has_name & ~is_elsewhere & (way != WAYS.index("street"))
    cases = [way < 0, is_unmatched, way == WAYS.index("zone")]
    cases += [names_another_town(records, gazetteer, zones), ~records.is_exact]
    doubts = np.array(["", BY_ZONE, "", OTHER_TOWN, NEARLY, ""], object)
    found.doubt[rows] = doubts[np.select(cases, range(5), 5)][twin]

    xy = _numbered(parts["number"], place, places, named, gazetteer)
    has_point = np.isfinite(xy[:, 0])
    way[has_point] = WAYS.index("address")
    shapes, position = np.full(len(way), None), np.full(len(way), -1)
    shapes[has_point] = shapely.points(xy[has_point])

    vague = np.flatnonzero((way >= 0) & ~has_point)
    needed, of_row = np.unique(place[vague], return_inverse=True)
    sets, found.sets, middles = _sets([places[at] for at in needed], named)
    lines = named.layout.lines.geometry.to_numpy()[middles]
    in_set, building = np.full(len(way), -1), np.zeros(len(way), np.uint64)
    in_set[vague] = sets[of_row]
    position[vague] = middles[in_set[vague]]
    shapes[vague] = shapely.line_interpolate_point(lines, 0.5, normalized=True)[in_set[vague]]
    numbered = vague[(has_name & (parts["number"] != "").to_numpy())[vague]]
    keys = pd.Series(pd.Categorical([each.key for each in places])[place[numbered]])
    houses = pd.DataFrame({"place": keys, "number": parts["number"].array[numbered]})
    building[numbered] = pd.util.hash_pandas_object(houses, index=False)

    found.way[rows], found.shapes[rows], found.set[rows] = way[twin], shapes[twin], in_set[twin]
    found.position[rows], found.building[rows] = position[twin], building[twin]
    found.failure[rows], found.is_unmatched[rows] = failure[twin], is_unmatched[twin]


def _with_known_zones(records: Records, named: NamedStreets, gazetteer: Gazetteer) -> pd.DataFrame:
    """An address that leaves out its zones takes those of the one known building that has it."""
    parts, known = records.parts.copy(), gazetteer.addresses
    for kind in ZONE_KINDS:
        lacking = np.flatnonzero((parts[kind] == "").to_numpy() & (records.street >= 0))
        stated = known.loc[known[kind] != "", ["street", "number", kind]]
        if len(lacking) and len(stated):
            sole = stated.drop_duplicates().drop_duplicates(["street", "number"], keep=False)
            street = np.array(named.index.names, object)[records.street[lacking]]
            wanted = parts[["number"]].iloc[lacking].astype(object).assign(street=street)
            labels = np.array(parts[kind], object)
            labels[lacking] = wanted.merge(sole, how="left")[kind].fillna("")
            parts[kind] = pd.Categorical(labels)
    return parts


def _places(
    parts: pd.DataFrame,
    is_elsewhere: np.ndarray,
    matches: list[Match],
    named: NamedStreets,
    zones: Zones,
) -> tuple[np.ndarray, list[_Place]]:
    """The distinct places, and which of them each row has."""
    codes, choices = [], []
    for kind in ZONE_KINDS:
        labelled = [zones.get(kind, label) for label in parts[kind].cat.categories]
        code = parts[kind].cat.codes.to_numpy()
        codes.append(np.where(np.array([each is not None for each in labelled])[code], code, -1))
        choices.append([*labelled, None])
    street, written = parts["street"].cat.codes.to_numpy(), parts["street"].cat.categories
    place, first = distinct_rows(street, is_elsewhere, *codes)
    register, places = zones.get(REGISTER, REGISTER), []
    for row in first:
        of_row = zip(ZONE_KINDS, choices, codes, strict=True)
        stated = {kind: zone for kind, each, code in of_row if (zone := each[code[row]])}
        match, where = matches[street[row]], None
        if match.streets and not match.is_a_guess and not is_elsewhere[row]:
            where = _on_street(match, stated, register, zones, named)
        usable = [zone for zone in stated.values() if zone.is_drawn or not is_elsewhere[row]]
        places.append(where or _in_zone(usable, written[street[row]], named))
    return place, places


def _on_street(
    match: Match, stated: dict[str, Zone], register: Zone | None, zones: Zones, named: NamedStreets
) -> _Place | None:
    """The part of a street that lies in its zones, or None if they put the row somewhere else."""
    rows, stretch = named.rows_of(match.streets)
    weights, centres = np.ones(len(rows)), named.layout.centres
    is_confirmed = False
    for kind, zone in stated.items():
        inside = zone.weights(rows)
        if not (zone.is_drawn or zones.divide(kind, match.streets[0])):
            inside = _by_stretch(inside, stretch)
        if (weights * (inside == 1)).any():
            weights, is_confirmed = weights * inside, True
        elif (inside < 1).all() and (zone.is_drawn or match.cost >= NEAR):
            metres = KDTree(centres[rows]).query(centres[zone.rows])[0].min()
            if metres > (OFF_STREET_METRES if match.may_be_another else _OUTSIDE_METRES):
                return None
    if register is not None and not is_confirmed:
        weights = register.weights(rows)
    if match.may_be_another and not is_confirmed and not (register and weights.max() == 1):
        return None
    weights *= _by_stretch(weights, stretch) == weights.max()
    likely = np.unique(stretch[weights > 0])
    key = "|".join(named.index.names[each] for each in match.streets)
    if len(likely) < len(np.unique(stretch)):
        key += str(np.searchsorted(np.unique(stretch), likely).tolist())
    weights, kept = weights * named.length[rows], weights > 0
    return _Place(WAYS.index("street"), rows[kept], weights[kept], tuple(likely.tolist()), key)


def _by_stretch(weights: np.ndarray, stretch: np.ndarray) -> np.ndarray:
    """Give each segment the largest weight in its stretch."""
    distinct, which = np.unique(stretch, return_inverse=True)
    largest = np.zeros(len(distinct))
    np.maximum.at(largest, which, weights)
    return largest[which]


def _in_zone(stated: list[Zone], street: str, named: NamedStreets) -> _Place:
    if not stated:
        return _Place()
    rows = min(stated, key=lambda zone: (not zone.is_drawn, len(zone.rows))).rows
    if not len(rows := rows[named.among[rows]]):
        return _Place()
    return _Place(WAYS.index("zone"), rows, named.length[rows], (), " ".join(words_of(street)))


def _numbered(
    numbers: pd.Series,
    place: np.ndarray,
    places: list[_Place],
    named: NamedStreets,
    gazetteer: Gazetteer,
) -> np.ndarray:
    """The point of each house number. Of several stretches, all others must plainly lack it."""
    xy, known = np.full((len(place), 2), np.nan), gazetteer.addresses.dropna(subset="x")
    if known.empty:
        return xy
    street = pd.Index(named.index.names).get_indexer(known["street"])
    known, street = known[street >= 0], street[street >= 0]
    member = named.nearest(known[["x", "y"]].to_numpy(), street, OFF_STREET_METRES)[0]
    known = known.assign(
        stretch=named.members["stretch"].to_numpy()[member],
        value=values_of(known["number"].astype("category")),
    )[member >= 0]
    choices = pd.Series([each.stretches for each in places], name="stretch").explode().dropna()
    choices = choices.astype(int)
    choices = choices[choices.isin(known["stretch"]).groupby(level=0).transform("all")]
    wanted = pd.DataFrame(
        {"place": place, "number": numbers.astype(object), "value": values_of(numbers)}
    )
    wanted = wanted.dropna().join(choices, on="place", how="inner")
    points = pd.DataFrame(located_numbers(wanted, known), wanted.index).dropna()
    points = points[~points.index.duplicated(keep=False)]
    xy[points.index] = points.to_numpy()
    return xy


def _sets(
    places: list[_Place], named: NamedStreets
) -> tuple[np.ndarray, sparse.csr_array, np.ndarray]:
    """Which set each place is, the distinct sets, and the segment in the middle of each."""
    keys = np.array([each.rows.tobytes() + each.weights.tobytes() for each in places], object)
    which, first = distinct_rows(keys)
    distinct, middles = [places[at] for at in first], []
    for each in distinct:
        xy = named.layout.centres[each.rows]
        metres = np.hypot(*(xy - np.average(xy, axis=0, weights=each.weights)).T).round(2)
        middles.append(each.rows[np.lexsort((*xy.T, metres))[0]])
    shares = np.concatenate([[], *(each.weights / each.weights.sum() for each in distinct)])
    rows = np.concatenate([np.empty(0, int), *(each.rows for each in distinct)])
    starts = np.cumsum([0, *(len(each.rows) for each in distinct)])
    sets = sparse.csr_array((shares, rows, starts), shape=(len(distinct), len(named.length)))
    sets.sum_duplicates()
    return which, sets, np.array(middles, int)
