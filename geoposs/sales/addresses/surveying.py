"""Where a register's house numbers, zones and towns lie, learned from its own rows."""

from collections.abc import Mapping
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from geoposs.errors import InputError
from geoposs.sales.addresses.gazetteer import Gazetteer, names_table, zones_table
from geoposs.sales.addresses.named import NamedStreets
from geoposs.sales.addresses.parts import ZONE_KINDS, distinct_rows
from geoposs.sales.addresses.records import Records, read_records
from geoposs.sales.addresses.zones import REGISTER

#: A point further than this from the street that it names is not on that street.
OFF_STREET_METRES = 250.0
# A street that is no longer than this marks a spot.
_SHORT_STREET_METRES = 500.0
_MARK_METRES = 100.0
# A point is a zone's centre if it lies this near the middle and has so many of the zone's sales.
_CENTRE_METRES, _FEWEST_AT_CENTRE, _MOST_OF_ZONE = 2.0, 5, 0.8
# Zones smaller than this are as good as points.
_SMALL_ZONE_METRES = 300.0
_FEWEST_STRAY_STREETS = 3
# The share of a town's street names that are on its own map, and on the map of another town.
FOUND_AT_HOME, _FOUND_ELSEWHERE = 0.7, 0.2
FEWEST_TO_JUDGE = 20


def given_places(
    named: NamedStreets,
    addresses: gpd.GeoDataFrame | None = None,
    zones: gpd.GeoDataFrame | None = None,
    names: pd.DataFrame | Mapping[str, str] | None = None,
) -> Gazetteer:
    """Check and keep what the user gave."""
    gazetteer = Gazetteer()
    if names is not None:
        gazetteer = replace(gazetteer, names=names_table(names))
        for name in gazetteer.names["name"]:
            if not named.index.exact(name).streets:
                alike = " or ".join(map(repr, named.index.suggestions(name)))
                raise InputError(
                    f"The table of names gives {name!r}, but no street of the map is called that. "
                    f"{f'Write {alike}' if alike else 'Correct it'}, or leave the cell empty."
                )
    if zones is not None:
        gazetteer = replace(gazetteer, zones=zones_table(zones, named.layout))
    if addresses is not None:
        points = read_records(addresses, named, gazetteer, "addresses")
        known = _buildings(points, named).dropna(subset="x")
        if known.empty:
            raise InputError(
                "None of the address points has a house number and lies by the street that it "
                "names. They need the columns 'street' and 'number', or 'address'. Their columns "
                f"are: {', '.join(map(str, addresses.columns))}."
            )
        marks = _marks(points, named).query("kind != @REGISTER")
        gazetteer = replace(gazetteer, addresses=known, marks=marks)
    return gazetteer


def surveyed(gazetteer: Gazetteer, sales: Records, named: NamedStreets) -> Gazetteer:
    """Add what the sales show."""
    if not sales.has_words and gazetteer.zones.empty:
        return gazetteer
    gazetteer = with_centres(gazetteer, sales, named)
    sales = sales.without_centres(gazetteer.centres)
    elsewhere = _joined(gazetteer.elsewhere, _elsewhere(sales, named))
    sales = sales.take(~sales.lies_in(elsewhere) | sales.has_point)
    return replace(
        gazetteer,
        addresses=_joined(gazetteer.addresses, _buildings(sales, named)),
        marks=_joined(gazetteer.marks, _marks(sales, named)),
        elsewhere=elsewhere,
    )


def _joined(*tables: pd.DataFrame) -> pd.DataFrame:
    """In an order that does not depend on that of the rows."""
    table = pd.concat([each for each in tables if len(each)] or tables[:1]).drop_duplicates()
    return table.sort_values(list(table), ignore_index=True)


def _buildings(records: Records, named: NamedStreets) -> pd.DataFrame:
    rows = np.flatnonzero((records.street >= 0) & records.is_exact)
    parts = records.parts.iloc[rows].assign(street=records.street[rows])
    table = parts.assign(x=records.xy[rows, 0].round(2), y=records.xy[rows, 1].round(2))
    table.loc[table["number"] == "", ["x", "y"]] = np.nan
    table = table.drop_duplicates(ignore_index=True)
    xy, street = table[["x", "y"]].to_numpy(), table["street"].to_numpy()
    is_kept = np.isnan(xy[:, 0])
    is_kept[~is_kept] = named.nearest(xy[~is_kept], street[~is_kept], OFF_STREET_METRES)[0] >= 0
    table["street"] = np.array(named.index.names, object)[street]
    return table[is_kept].astype(dict.fromkeys(parts, object))


def _marks(records: Records, named: NamedStreets) -> pd.DataFrame:
    """The rows' own points, and the middles of the short streets that they name beyond doubt."""
    outlines = named.outlines
    short = outlines[["x", "y"]].where(outlines["extent"] <= _SHORT_STREET_METRES).to_numpy(float)
    middle = np.vstack([short, [np.nan, np.nan]])[np.where(records.is_exact, records.street, -1)]
    xy = np.where(records.has_point[:, None], records.xy, middle)
    rows = np.flatnonzero(np.isfinite(xy[:, 0]))
    x, y = ((xy[rows] / _MARK_METRES).round() * _MARK_METRES).T
    labels = records.parts.iloc[rows][list(ZONE_KINDS)].assign(**{REGISTER: REGISTER}, x=x, y=y)
    labels = labels.drop_duplicates().astype(dict.fromkeys(ZONE_KINDS, object))
    marks = labels.melt(["x", "y"], var_name="kind", value_name="label").query("label != ''")
    return marks[["kind", "label", "x", "y"]].drop_duplicates()


def _elsewhere(sales: Records, named: NamedStreets) -> pd.DataFrame:
    """Every town has a Church Street, so a town is on the map only if most of its streets are."""
    rows = ~sales.has_point & (sales.parts["street"] != "").to_numpy()
    table = sales.parts[rows].assign(found=sales.is_exact[rows])
    names = table.drop_duplicates("street")["found"]
    on_map = names.sum() / max(len(named.index.names), 1)
    is_foreign = len(names) >= FEWEST_TO_JUDGE and max(names.mean(), on_map) < _FOUND_ELSEWHERE
    if is_foreign and not sales.has_point.any() and named.index.names:
        raise InputError(
            f"Only {names.sum():,} of the sales' {len(names):,} street names are on the map, which "
            f"has names such as {named.index.names[len(named.index.names) // 2]!r} where the sales "
            f"have {table.loc[~table['found'], 'street'].iloc[0]!r}. Check that both cover the "
            "same town, and that the right column was taken for the street."
        )
    if_found = np.log(FOUND_AT_HOME / _FOUND_ELSEWHERE)
    if_not = np.log((1 - FOUND_AT_HOME) / (1 - _FOUND_ELSEWHERE))
    found = []
    for kind in ZONE_KINDS:
        pairs = table[table[kind] != ""].drop_duplicates([kind, "street"])
        evidence = pd.Series(np.where(pairs["found"], if_found, if_not), pairs.index)
        odds = evidence.groupby(pairs[kind], observed=True).sum()
        # The prior log odds come from the clear cases, and decide for a town with few street names.
        odds += np.log(((odds > 3).sum() + 1) / ((odds < -3).sum() + 0.05))
        with_points = sales.parts.loc[sales.has_point & (sales.street >= 0), kind].unique()
        labels = odds.index[(odds < 0) & ~odds.index.isin(with_points)]
        found.append(pd.DataFrame({"kind": kind, "label": np.asarray(labels, object)}))
    return pd.concat(found)


def with_centres(gazetteer: Gazetteer, sales: Records, named: NamedStreets) -> Gazetteer:
    """Find the points at which a geocoder left the sales that it could place only roughly."""
    sales = sales.take(sales.has_point)
    point, first = distinct_rows(*sales.xy.T)
    xy, count = sales.xy[first], np.bincount(point)
    zones = gazetteer.zones
    if zones.empty:
        zones = _cells(sales, point, xy)
    zone = np.full(len(xy), None, object)
    zone[_is_astray(sales, point, named)] = ""
    outlines = zones["outline"].to_numpy(object)
    is_large = shapely.area(outlines) > _SMALL_ZONE_METRES**2
    inside, at = shapely.STRtree(shapely.points(xy)).query(outlines, "contains")
    middles = [middle(outlines)[inside] for middle in (shapely.centroid, shapely.point_on_surface)]
    is_central = shapely.distance(middles, shapely.points(xy[at])).min(axis=0) <= _CENTRE_METRES
    has_most = count[at] >= _MOST_OF_ZONE * np.bincount(inside, count[at])[inside]
    # One building may hold most sales of a zone, so this counts only if it holds in most zones.
    has_most &= 2 * has_most.sum() > len(np.unique(inside))
    is_centre = is_large[inside] & (has_most | (is_central & (count[at] >= _FEWEST_AT_CENTRE)))
    zone[at[is_centre]] = zones["zone"].to_numpy()[inside[is_centre]]
    centres = pd.DataFrame({"zone": zone, "x": xy[:, 0], "y": xy[:, 1]}).dropna()
    return replace(gazetteer, zones=zones, centres=_joined(gazetteer.centres, centres))


def _is_astray(sales: Records, point: np.ndarray, named: NamedStreets) -> np.ndarray:
    """Mark the points whose sales name several streets that are nowhere near."""
    points = point.max(initial=-1) + 1
    rows = distinct_rows(point, sales.street)[1]
    rows = rows[sales.street[rows] >= 0]
    streets = np.bincount(point[rows], minlength=points)
    rows = rows[streets[point[rows]] >= _FEWEST_STRAY_STREETS]
    is_far = named.nearest(sales.xy[rows], sales.street[rows], OFF_STREET_METRES)[0] < 0
    far = np.bincount(point[rows], is_far, points)
    return (far >= _FEWEST_STRAY_STREETS) & (2 * far >= streets)


def _cells(sales: Records, point: np.ndarray, xy: np.ndarray) -> pd.DataFrame:
    """Where each zone has one point for all its sales, it reaches halfway to the next."""
    for kind in ZONE_KINDS:
        labels = sales.parts[kind]
        pairs = pd.DataFrame({"zone": labels, "point": point})[labels != ""].drop_duplicates()
        is_one_to_one = pairs["zone"].is_unique and pairs["point"].is_unique
        if not is_one_to_one or not 2 <= len(pairs) <= (labels != "").sum() / _FEWEST_AT_CENTRE:
            continue
        centres = xy[pairs["point"]]
        spacing = KDTree(centres).query(centres, [2])[0].ravel()
        if np.median(spacing) > _SMALL_ZONE_METRES:
            discs = shapely.buffer(shapely.points(centres), 2 * spacing)
            around = shapely.geometrycollections(discs)
            cells = shapely.voronoi_polygons(
                shapely.multipoints(centres), extend_to=around, ordered=True
            )
            outlines = shapely.intersection(shapely.get_parts(cells), discs)
            return pd.DataFrame({"zone": pairs["zone"].to_numpy(object), "outline": outlines})
    return Gazetteer().zones
