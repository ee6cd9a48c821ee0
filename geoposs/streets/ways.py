"""Which ways of a general map are streets, in OpenStreetMap's terms and in Overture's."""

import json
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

#: For each key, the values that count; None stands for any value but "no".
Rule = dict[str, tuple[str, ...] | None]

ROADS = (
    *("trunk", "primary", "secondary", "tertiary", "unclassified", "residential", "road"),
    *("trunk_link", "primary_link", "secondary_link", "tertiary_link"),
    *("motorway", "motorway_link", "living_street", "pedestrian"),
)
# Without a name these are yard entrances and park paths, which would take sales from the street.
STREETS_IF_NAMED = ("service", "footway", "path", "steps", "track")
NOT_STREETS: Rule = {
    "service": ("driveway", "parking_aisle", "drive-through", "emergency_access", "slipway"),
    "footway": ("sidewalk", "crossing", "traffic_island", "link", "access_aisle"),
    "path": ("sidewalk", "crossing"),
    "is_sidepath": None,
    "indoor": None,
    **dict.fromkeys(("proposed", "abandoned", "disused"), ("yes",)),
}
_OVERTURE_FLAGS = {
    "bridge": "is_bridge",
    "tunnel": "is_tunnel",
    "indoor": "is_indoor",
    "abandoned": "is_abandoned",
    "proposed": "is_under_construction",
}
_OVERTURE_KINDS = {"road", "rail", "water"}


def fits(features: pd.DataFrame, rule: Rule) -> np.ndarray:
    """Which features have any of the rule's tags."""
    found = np.zeros(len(features), dtype=bool)
    for key, values in rule.items():
        tags = features[key]
        found |= (tags.notna() & (tags != "no") if values is None else tags.isin(values)).to_numpy()
    return found


def is_street(ways: pd.DataFrame) -> np.ndarray:
    alley = fits(ways, {"highway": STREETS_IF_NAMED}) & fits(ways, {"service": ("alley",)})
    road = fits(ways, {"highway": ROADS}) | alley
    named = fits(ways, {"highway": STREETS_IF_NAMED}) & ways["name"].notna().to_numpy()
    minor = fits(ways, {"highway": ("pedestrian", *STREETS_IF_NAMED)})
    underground = minor & fits(ways, {"tunnel": ("yes",)})
    return (road | named) & ~fits(ways, NOT_STREETS) & ~underground


def from_overture(lines: gpd.GeoDataFrame) -> tuple[gpd.GeoDataFrame, np.ndarray]:
    """Give Overture's lines OpenStreetMap's columns, and mark which lines are streets."""
    is_overture = {"class", "subtype"} <= set(lines) or {"class", "names"} <= set(lines)
    kinds = lines["subtype"] if "subtype" in lines else pd.Series("road", lines.index)
    if not is_overture or "highway" in lines or not kinds.isin(_OVERTURE_KINDS).all():
        return lines, np.full(len(lines), True)

    def column(name: str) -> pd.Series:
        return lines.get(name, pd.Series(None, lines.index, object)).astype(object)

    names = [(_nested(cell) or {}).get("primary") for cell in column("names")]
    flags = [_mostly(cell, "values") for cell in column("road_flags")]
    part, highway = column("subclass"), column("class").replace("unknown", "road")
    is_link = (part == "link") & (highway.astype(str) + "_link").isin(ROADS)
    ways = pd.DataFrame(None, lines.index, [*NOT_STREETS], object).assign(
        name=column("name").combine_first(column("names.primary")).where(pd.isna(names), names),
        highway=highway.mask(is_link, highway.astype(str) + "_link").where(kinds == "road"),
        service=part,
        footway=part.replace({"crosswalk": "crossing", "cycle_crossing": "crossing"}).mask(is_link),
        layer=[next(iter(_mostly(cell, "value")), np.nan) for cell in column("level_rules")],
        **{
            tag: np.where([flag in each for each in flags], "yes", "no")
            for tag, flag in _OVERTURE_FLAGS.items()
        },
    )
    ways["path"] = ways["footway"]
    added = {name: ways[name].array for name in ("name", "highway", "bridge", "tunnel", "layer")}
    return lines.assign(**added), is_street(ways)


def _nested(cell: Any) -> Any:
    """Parquet gives dictionaries and arrays, and GDAL's formats the same as JSON."""
    if isinstance(cell, str):
        return json.loads(cell) if cell[:1] in "[{" and cell else None
    return (
        list(cell)
        if isinstance(cell, np.ndarray)
        else cell
        if isinstance(cell, dict | list)
        else None
    )


def _mostly(cell: Any, key: str) -> list:
    """The values of Overture's rules that hold for at least half of a line's length."""
    shares: dict[Any, float] = {}
    for rule in _nested(cell) or []:
        start, end = (0, 1) if rule.get("between") is None else rule["between"]
        for value in np.atleast_1d(rule.get(key)).tolist():
            shares[value] = shares.get(value, 0) + end - start
    return [value for value, share in shares.items() if share >= 0.5]
