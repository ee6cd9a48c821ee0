"""Coordinates that lie off the streets that their rows name, as a wrong datum puts them."""

import numpy as np
import pandas as pd
import shapely

from geoposs.sales.addresses.named import NamedStreets
from geoposs.sales.addresses.records import Records

_SAMPLE, _FEWEST, _FEWEST_STREETS = 1_000, 10, 2
_REACH_METRES = 3_000.0
# A home on a corner, or far back in an estate, is this much nearer to another street than its own.
_SLACK_METRES = 40.0
# The shares of sales off their street from which a shift is sought, and a fault is reported without
# one. The first is low, since a shift along a street leaves its sales on it.
_MANY, _MOST = 0.3, 0.75
_COMPASS = "east north-east north north-west west south-west south south-east"


def shift_of(records: Records, named: NamedStreets) -> str | None:
    """Say so if the points lie off their named streets, and how far if one shift explains it."""
    rows = np.flatnonzero(records.has_point & (records.street >= 0))
    records = records.take(rows[:: 1 + len(rows) // _SAMPLE])
    street = records.street
    told = pd.DataFrame({"point": records.xy @ [1, 1j], "street": street})
    told = told.drop_duplicates()
    # A point with several streets is the centre of a zone, which is no shift.
    is_centre = told.duplicated("point", keep=False)
    rows = told.index[~is_centre & (is_centre.mean() < 0.5)].to_numpy()
    if len(rows) < _FEWEST or len(set(street[rows])) < _FEWEST_STREETS:
        return None
    xy, street = records.xy[rows], street[rows]
    is_off = _is_off(xy, street, named)
    if is_off.mean() < _MANY:
        return None
    shift = _best_shift(xy, street, named)
    is_shifted = _is_off(xy - shift, street, named).mean() < is_off.mean() / 2
    if not is_shifted and is_off.mean() < _MOST:
        return None
    fault = f"{is_off.mean():.0%} of the sales' points lie off the street that they name."
    if is_shifted:
        heading = _COMPASS.split()[round(np.arctan2(shift[1], shift[0]) / np.pi * 4) % 8]
        fault += (
            f" They seem to be shifted by about {round(np.hypot(*shift), -1):,.0f} m to the "
            f"{heading}, as a wrong datum or a Chinese web map shifts them."
        )
    return (
        f"{fault} Correct their coordinate system, or remove the coordinates so that the addresses "
        "place the sales. If it is the names that are wrong, remove those."
    )


def _is_off(xy: np.ndarray, street: np.ndarray, named: NamedStreets) -> np.ndarray:
    nearest = named.layout.nearest(shapely.points(xy), named.among)[1]
    return ~(named.nearest(xy, street, _REACH_METRES)[1] <= nearest + _SLACK_METRES)


def _best_shift(xy: np.ndarray, street: np.ndarray, named: NamedStreets) -> np.ndarray:
    """Each point tells only how far it lies across its street, so those parts are fitted."""
    lines = named.layout.lines.geometry.to_numpy()[named.members["row"].to_numpy()]
    shift = np.zeros(2)
    for _ in range(12):
        member, metres = named.nearest(xy - shift, street, _REACH_METRES)
        is_told = metres > 0.01
        if not is_told.any():
            break
        links = shapely.shortest_line(lines[member[is_told]], shapely.points((xy - shift)[is_told]))
        ends, metres = shapely.get_coordinates(links), metres[is_told]
        across, weight = (
            (ends[1::2] - ends[::2]) / metres[:, None],
            (metres + _SLACK_METRES) ** -0.5,
        )
        shift = shift + np.linalg.lstsq(across * weight[:, None], metres * weight, rcond=0.05)[0]
    return shift
