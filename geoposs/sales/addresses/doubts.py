"""Why a row that its address has placed may belong somewhere else."""

import re

import numpy as np

from geoposs.sales.addresses.gazetteer import Gazetteer
from geoposs.sales.addresses.records import Records
from geoposs.sales.addresses.surveying import FEWEST_TO_JUDGE, FOUND_AT_HOME
from geoposs.sales.addresses.zones import Zones

NEARLY = "its street's name only nearly matches the map's"
OTHER_TOWN = "its town or postcode is not known to be on the map"
BY_ZONE = "its street is not on the map, so only its zone is known"
# Two streets may have namesakes in another town.
_FEWEST_STREETS = 3
# With so many addresses for each known postcode, the town is unlikely to have another.
_ADDRESSES_PER_POSTCODE = 20
_BESIDE_A_TOWN = re.compile(r" (?:[a-z]{2}|cedex)$|(?:cedex)?\d+(?:e|er|eme)?$|^\d+")


def names_another_town(records: Records, gazetteer: Gazetteer, zones: Zones) -> np.ndarray:
    """Mark the rows whose town or postcode is unknown, unless one of their zones is known."""
    parts, known = records.parts, gazetteer.addresses
    streets = known[known["town"] != ""].groupby("town").agg({"street": "nunique", "x": "count"})
    towns = zones.labels("town") | {
        *streets.index[(streets["street"] >= _FEWEST_STREETS) | (streets["x"] > 0)]
    }
    towns = {_BESIDE_A_TOWN.sub("", town) for town in towns or _shown_by_names(records)} - {""}
    is_our_town = parts["town"].isin(
        [town for town in parts["town"].cat.categories if _BESIDE_A_TOWN.sub("", town) in towns]
    )

    addresses = known["postcode"][known["postcode"] != ""].value_counts()
    postcodes = zones.labels("postcode") | {*addresses.index[addresses >= _FEWEST_STREETS]}
    # The last four digits of a long ZIP code divide the short one.
    is_our_postcode = parts["postcode"].isin(
        [code for code in parts["postcode"].cat.categories if {code, code[:-4]} & postcodes]
    )
    has_all = 0 < len(addresses) * _ADDRESSES_PER_POSTCODE <= addresses.sum()

    is_known = is_our_postcode | parts["zone"].isin(zones.labels("zone")) | is_our_town
    is_stated = (parts["town"] != "") | ((parts["postcode"] != "") & has_all)
    return (is_stated & ~is_known).to_numpy(bool)


def _shown_by_names(records: Records) -> set[str]:
    """Where no town is known, one is taken to be ours if many of its streets are on the map."""
    names = records.parts[["town", "street"]].assign(found=records.is_exact).drop_duplicates()
    found = names.groupby("town", observed=True)["found"].agg(["size", "mean"])
    is_ours = (found["size"] >= FEWEST_TO_JUDGE) & (found["mean"] >= FOUND_AT_HOME)
    return set(found.index[is_ours]) - {""}
