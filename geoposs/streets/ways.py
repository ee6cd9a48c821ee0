"""Which ways of a general map are streets, in OpenStreetMap's terms."""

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
